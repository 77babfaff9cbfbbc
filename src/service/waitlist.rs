//! Joining and leaving a show's waitlist, and ending offers that have run out.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use foldhash::HashSet;
use serde::Deserialize;
use utoipa::ToSchema;

use super::Result;
use super::booking::{BookingDetails, Bookings};
use super::catalog::Saved;
use super::inventory::Inventory;
use super::supervisor::{Next, Worker};
use crate::domain::change::Action;
use crate::domain::{
    Caller, Contact, Line, MAX_BOOKING_SEATS, Mark, Origin, Refusal, Role, RoomTokens,
    ShowWithLayout, UserId, WaitlistEntry, WaitlistState, within,
};
use crate::ledger::{Ledger, waitlist};

const OFFERS_A_LOOK: i64 = 100;
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub struct Waitlists {
    pub(super) ledger: Ledger,
    pub(super) inventory: Arc<Inventory>,
    pub(super) bookings: Arc<Bookings>,
    pub(super) room_tokens: Arc<RoomTokens>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitlistRequest {
    #[schema(minimum = 1, maximum = 1000)]
    count: u32,
    /// By default any.
    category: Option<Line>,
    /// From the show's waiting room, if it has one.
    admission_token: Option<String>,
    /// Where to tell the fan of an offer.
    contact: Option<Contact>,
}

pub struct WaitlistStanding {
    pub entry: WaitlistEntry,
    pub position: Option<i64>,
    pub offer: Option<BookingDetails>,
}

impl WaitlistStanding {
    pub fn state(&self) -> WaitlistState {
        let unserved = if self.position.is_some() {
            WaitlistState::Waiting
        } else {
            WaitlistState::Lapsed
        };
        self.offer
            .as_ref()
            .map_or(unserved, |offer| offer.booking.waitlist_state())
    }
}

impl Waitlists {
    async fn find(&self, show: &ShowWithLayout, user: &UserId) -> Result<Option<WaitlistStanding>> {
        let read = self.ledger.run(async |db| {
            let Some(entry) = waitlist::get(db, show.key, user).await? else {
                return Ok(None);
            };
            let is_waiting = entry.offer.is_none() && !show.has_stopped_selling(Utc::now());
            let mut position = None;
            if is_waiting {
                position = Some(waitlist::position(db, show.key, &entry).await?);
            }
            Ok(Some((entry, position)))
        });
        let Some((entry, position)) = read.await? else {
            return Ok(None);
        };
        let offer = match entry.offer {
            Some(offer) => Some(self.bookings.find(&Caller::SYSTEM, offer).await?),
            None => None,
        };
        Ok(Some(WaitlistStanding {
            entry,
            position,
            offer,
        }))
    }

    pub async fn get(&self, caller: &Caller, show: &ShowWithLayout) -> Result<WaitlistStanding> {
        Ok(self
            .find(show, caller.fan()?)
            .await?
            .ok_or(Refusal::NotFound("entry on the waitlist"))?)
    }

    pub async fn join(
        &self,
        caller: &Caller,
        show: &ShowWithLayout,
        request: &WaitlistRequest,
    ) -> Result<Saved<WaitlistStanding>> {
        let user = caller.fan()?;

        let now = Utc::now();
        if !show.terms.waitlist {
            return Err(Refusal::WaitlistNotOpen("the show has no waitlist").into());
        }
        within("count", request.count, 1..=MAX_BOOKING_SEATS)?;
        show.check_hold(request.count as usize, Origin::Fan, now)?;
        if request.count > show.terms.max_seats_per_user {
            return Err(show.over_cap().into());
        }
        let category = request
            .category
            .as_ref()
            .map(|name| show.layout.find_category(name))
            .transpose()?;
        let created = match self.find(show, user).await? {
            Some(standing) if standing.state() == WaitlistState::Offered => {
                return Ok(Saved {
                    created: false,
                    item: standing,
                });
            }
            Some(standing) if standing.state() == WaitlistState::Waiting => false,
            ended => {
                if caller.role != Role::Admin {
                    let token = request.admission_token.as_deref();
                    self.room_tokens.require_admission(show, user, token, now)?;
                }
                self.check_too_few(show, request.count, category).await?;
                if let Some(ended) = ended {
                    self.end(&ended).await?;
                }
                true
            }
        };
        let category = category.map(|index| &show.layout.categories[usize::from(index)]);
        self.ledger
            .run(async |db| {
                waitlist::put(
                    db,
                    show.key,
                    user,
                    request.count as i32,
                    category,
                    request.contact.as_ref(),
                )
                .await
            })
            .await?;
        Ok(Saved {
            created,
            item: self.get(caller, show).await?,
        })
    }

    /// Held seats may still come to the public. Those on offer do not, nor accessible ones unasked.
    async fn check_too_few(
        &self,
        show: &ShowWithLayout,
        count: u32,
        category: Option<u8>,
    ) -> Result<()> {
        let map = self.inventory.latest_seat_map(show).await?;
        let on_offer = self
            .ledger
            .run(async |db| waitlist::seats_on_offer(db, show.key).await)
            .await?;
        let on_offer: HashSet<_> = on_offer.into_iter().collect();
        let unsold = (0..).zip(&show.layout.seats).filter(|(number, seat)| {
            matches!(map.bitmaps.mark(*number), Mark::Available | Mark::Held)
                && category.is_none_or(|category| seat.category == category)
                && !seat.accessible
                && !on_offer.contains(number)
        });
        if unsold.take(count as usize).count() < count as usize {
            return Ok(());
        }
        Err(Refusal::WaitlistNotOpen(
            "that many seats are still unsold; hold them, or wait for holds to lapse",
        )
        .into())
    }

    /// Declines the offer, if there is one.
    pub async fn leave(&self, caller: &Caller, show: &ShowWithLayout) -> Result<()> {
        while let Some(standing) = self.find(show, caller.fan()?).await? {
            self.end(&standing).await?;
        }
        Ok(())
    }

    /// Does nothing to an entry that has been made an offer since it was read.
    async fn end(&self, standing: &WaitlistStanding) -> Result<()> {
        if let Some(offer) = standing.entry.offer {
            self.bookings
                .writer
                .submit(&Caller::SYSTEM, offer, Action::DeclineOffer)
                .await?;
        }
        self.ledger
            .run(async |db| waitlist::delete(db, &standing.entry).await)
            .await?;
        Ok(())
    }

    pub fn worker(self: &Arc<Self>) -> Worker {
        Worker::new("offers", LOOK_EVERY, self, Self::end_due_offers)
    }

    /// Their seats go to the next fans on the list.
    async fn end_due_offers(self: Arc<Self>) -> Result<Next> {
        let due = self
            .ledger
            .run(async |db| waitlist::due_offers(db, OFFERS_A_LOOK).await)
            .await?;
        let has_more = due.len() as i64 == OFFERS_A_LOOK;
        self.bookings.change_all(due, || Action::Expire).await?;
        Ok(Next::now_if(has_more))
    }
}

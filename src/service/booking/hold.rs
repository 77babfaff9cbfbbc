//! Making a hold.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;

use super::request::Wanted;
use super::{BookingDetails, Bookings, HoldRequest};
use crate::domain::{
    Booking, BookingId, Caller, Id, Line, Refusal, Role, ShowWithLayout, Status, UserId,
};
use crate::ledger::bookings;
use crate::live::{Answer, Intent};
use crate::service::catalog::Saved;
use crate::service::inventory::{Outcome, Task};
use crate::service::{Error, Result};

/// How long a request waits, between tries, for a booking that is on its way to Postgres.
const PAUSES_MS: [u64; 6] = [5, 10, 20, 50, 100, 200];

impl Bookings {
    pub async fn hold(
        &self,
        caller: &Caller,
        show: &Id,
        key: &Line,
        request: &HoldRequest,
    ) -> Result<Saved<BookingDetails>> {
        let box_office = caller.role == Role::Admin;
        let block = request.block_id.as_ref();
        if block.is_some() && !box_office {
            return Err(Refusal::Forbidden("the admin key, since it names a block").into());
        }
        let user = if box_office {
            caller.user.clone().unwrap_or(UserId::BOX_OFFICE)
        } else {
            caller.fan()?.clone()
        };
        let show = self.catalog.show(show).await?;
        let now = Utc::now();
        let admission = if box_office {
            None
        } else {
            self.room_tokens
                .admission_to(&show.show, &user, request.admission_token.as_deref())?
        };

        let show = self.inventory.at_current_prices(show).await?;
        let Wanted {
            seats,
            wish,
            fingerprint,
        } = request.wanted(&show)?;
        let party = wish.map_or(seats.len(), |wish| wish.count as usize);
        let mut draft = Booking {
            box_office,
            ..Booking::draft(BookingId::new(&user, key), user, &show, seats, fingerprint)
        };
        draft.set_contact(request.contact.as_ref());
        let mut allowed = show.check_hold(party, box_office, now);
        if wish.is_none() {
            allowed = allowed.and(draft.check_amount(request.max_amount));
        }
        if let Some(pass) = admission {
            allowed = allowed.and(pass.check_time(now));
            Arc::make_mut(&mut draft.extras).admission = Some(pass.admission);
        }
        let task = || match wish {
            Some(wish) => Some(Task::Find {
                wanted: wish,
                max_amount: request.max_amount,
            }),
            None => show
                .show
                .terms
                .prevent_orphans
                .then(|| Task::LeaveNoOrphan { own: vec![] }),
        };
        for pause_ms in PAUSES_MS {
            let made = match (box_office, &allowed, wish) {
                (true, Ok(()), None) => {
                    Box::pin(self.hold_at_box_office(&show, &draft, block)).await?
                }
                (true, Ok(()), Some(wish)) => {
                    Box::pin(self.find_at_box_office(&show, &draft, wish, request.max_amount))
                        .await?
                }
                (true, Err(refusal), _) => Some(
                    Box::pin(self.replay(&draft))
                        .await?
                        .ok_or_else(|| refusal.clone())?,
                ),
                (false, Ok(()), _) => self.hold_for_fan(&show, &draft, task(), None).await?,
                (false, Err(refusal), _) => {
                    Box::pin(self.hold_for_fan(&show, &draft, None, Some(refusal))).await?
                }
            };
            if let Some(Saved {
                created,
                item: booking,
            }) = made
            {
                return Ok(Saved {
                    created,
                    item: self.details(booking, show),
                });
            }
            Box::pin(tokio::time::sleep(Duration::from_millis(pause_ms))).await;
        }
        Err(Error::Unavailable(
            "an earlier request for these seats has not finished",
        ))
    }

    /// `None` means that the answer depends on a request that has not finished.
    async fn hold_for_fan(
        &self,
        show: &ShowWithLayout,
        draft: &Booking,
        task: Option<Task>,
        objection: Option<&Refusal>,
    ) -> Result<Option<Saved<Booking>>> {
        // A retry must get its booking even if the show's terms have changed since, so Redis is asked either way.
        let intent = if objection.is_none() {
            Intent::Hold
        } else {
            Intent::Probe
        };
        let refusal = match self
            .inventory
            .request(show, intent, draft.clone(), task)
            .await?
        {
            Outcome::Committed(booking) => {
                return Ok(Some(Saved {
                    created: true,
                    item: booking,
                }));
            }
            Outcome::NotMade(tried) => {
                return Box::pin(self.explain_miss(show, &tried, draft.seats.is_empty())).await;
            }
            Outcome::Answered(Answer::Known) => return Box::pin(self.replay(draft)).await,
            Outcome::Answered(Answer::Same(own)) => {
                return Box::pin(self.own_hold(draft, own)).await;
            }
            Outcome::Lost(refusal) => refusal,
            Outcome::Answered(_) => show.over_cap(),
        };
        Err(objection.cloned().unwrap_or(refusal).into())
    }

    /// Postgres did not make the draft: its key is in use, or Redis was wrong about a seat.
    pub(super) async fn explain_miss(
        &self,
        show: &ShowWithLayout,
        draft: &Booking,
        others_will_do: bool,
    ) -> Result<Option<Saved<Booking>>> {
        let taken = self
            .inventory
            .withdraw(show, draft.id, &draft.seats)
            .await?;
        let replay = self.replay(draft).await?;
        if replay.is_some() || taken.is_empty() {
            return Ok(replay);
        }
        metrics::counter!("hotseat_backstop_refusals_total").increment((!draft.box_office).into());
        if others_will_do {
            Ok(None)
        } else {
            Err(show.unavailable(&taken, None).into())
        }
    }

    pub(super) async fn replay(&self, draft: &Booking) -> Result<Option<Saved<Booking>>> {
        match self
            .ledger
            .run(async |db| bookings::get(db, draft.id).await)
            .await?
        {
            Some(first)
                if (first.fingerprint, first.show_key) != (draft.fingerprint, draft.show_key) =>
            {
                Err(Refusal::IdempotencyKeyReused.into())
            }
            first => Ok(first.map(|booking| Saved {
                created: false,
                item: booking,
            })),
        }
    }

    /// The user asked again, under a new key, for exactly the seats that they hold.
    async fn own_hold(&self, draft: &Booking, id: BookingId) -> Result<Option<Saved<Booking>>> {
        if let Some(replay) = self.replay(draft).await? {
            return Ok(Some(replay));
        }
        let own = self
            .ledger
            .run(async |db| bookings::get(db, id).await)
            .await?;
        Ok(own
            .filter(|own| own.status == Status::PendingPayment)
            .map(|item| Saved {
                created: false,
                item,
            }))
    }
}

//! Making a hold.

use std::time::Duration;

use chrono::Utc;
use compact_str::CompactString;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Bookings, Seated};
use crate::domain::{
    Booking, BookingId, Caller, House, Id, Line, Refusal, Role, Status, UserId, fingerprint,
};
use crate::ledger::bookings;
use crate::live::{Answer, Intent};
use crate::service::catalog::Saved;
use crate::service::inventory::Outcome;
use crate::service::{Error, Result};

/// How long a request waits, between tries, for a booking that is on its way to Postgres.
const PAUSES_MS: [u64; 6] = [5, 10, 20, 50, 100, 200];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct HoldRequest {
    /// In any letter case.
    #[schema(value_type = Vec<String>, example = json!(["A11", "A12"]))]
    pub seats: Vec<CompactString>,
    /// Refuse the hold, naming its amount, if it would cost more than this.
    pub max_amount: Option<i64>,
    /// For an admin: take the seats straight from this block.
    pub block_id: Option<Id>,
}

impl Bookings {
    pub async fn hold(
        &self,
        caller: &Caller,
        show: &Id,
        key: &Line,
        request: &HoldRequest,
    ) -> Result<Saved<Seated>> {
        let (box_office, block) = (caller.role == Role::Admin, request.block_id.as_ref());
        if block.is_some() && !box_office {
            return Err(Refusal::Forbidden("the admin key, since it names a block").into());
        }
        let user = if box_office {
            caller.user.clone().unwrap_or(UserId::BOX_OFFICE)
        } else {
            caller.fan()?.clone()
        };
        let house = self.inventory.at_current_prices(self.catalog.house(show).await?).await?;
        let seats = house.choose(&request.seats)?;
        let fingerprint = fingerprint(show, &seats, block);
        let draft = Booking {
            box_office,
            ..Booking::draft(BookingId::new(&user, key), user, &house, seats, fingerprint)
        };

        let is_too_dear = request.max_amount.is_some_and(|most| draft.amount > most);
        let price = if is_too_dear { Err(Refusal::PriceChanged { amount: draft.amount }) } else { Ok(()) };
        let allowed = house.show.check_hold(draft.seats.len(), box_office, Utc::now()).and(price);

        for pause_ms in PAUSES_MS {
            let made = match (box_office, &allowed) {
                (true, Ok(())) => Box::pin(self.hold_at_box_office(&house, &draft, block)).await?,
                (true, Err(refusal)) => {
                    Some(Box::pin(self.replay(&draft)).await?.ok_or_else(|| refusal.clone())?)
                }
                (false, _) => self.hold_for_fan(&house, &draft, allowed.as_ref().err()).await?,
            };
            if let Some(Saved { created, item: booking }) = made {
                return Ok(Saved { created, item: Seated { booking, house } });
            }
            Box::pin(tokio::time::sleep(Duration::from_millis(pause_ms))).await;
        }
        Err(Error::Unavailable("an earlier request for these seats has not finished"))
    }

    /// `None` means that the answer depends on a request that has not finished.
    async fn hold_for_fan(
        &self,
        house: &House,
        draft: &Booking,
        objection: Option<&Refusal>,
    ) -> Result<Option<Saved<Booking>>> {
        // A retry must get its booking even if the show's terms have changed since, so Redis is asked either way.
        let intent = if objection.is_none() { Intent::Hold } else { Intent::Probe };
        let refusal = match self.inventory.request(house, intent, draft.clone()).await? {
            Outcome::Committed(booking) => return Ok(Some(Saved { created: true, item: booking })),
            Outcome::NotMade => return Box::pin(self.explain_miss(house, draft)).await,
            Outcome::Answered(Answer::Known) => return Box::pin(self.replay(draft)).await,
            Outcome::Answered(Answer::Same(own)) => return Box::pin(self.own_hold(draft, own)).await,
            Outcome::Answered(Answer::Taken { seats, yours }) => house.unavailable(&seats, yours),
            Outcome::Answered(Answer::OverCap | Answer::Free | Answer::Won) => house.over_cap(),
        };
        Err(objection.cloned().unwrap_or(refusal).into())
    }

    /// Postgres did not make the draft: its key is in use, or Redis was wrong about a seat.
    pub(super) async fn explain_miss(
        &self,
        house: &House,
        draft: &Booking,
    ) -> Result<Option<Saved<Booking>>> {
        let taken = self.inventory.withdraw(house, draft.id, &draft.seats).await?;
        let replay = self.replay(draft).await?;
        if replay.is_some() || taken.is_empty() {
            return Ok(replay);
        }
        metrics::counter!("hotseat_backstop_refusals_total").increment((!draft.box_office).into());
        Err(house.unavailable(&taken, None).into())
    }

    pub(super) async fn replay(&self, draft: &Booking) -> Result<Option<Saved<Booking>>> {
        match self.ledger.run(async |db| bookings::get(db, draft.id).await).await? {
            Some(first) if (first.fingerprint, first.show_key) != (draft.fingerprint, draft.show_key) => {
                Err(Refusal::IdempotencyKeyReused.into())
            }
            first => Ok(first.map(|booking| Saved { created: false, item: booking })),
        }
    }

    /// The user asked again, under a new key, for exactly the seats that they hold.
    async fn own_hold(&self, draft: &Booking, id: BookingId) -> Result<Option<Saved<Booking>>> {
        if let Some(replay) = self.replay(draft).await? {
            return Ok(Some(replay));
        }
        let own = self.ledger.run(async |db| bookings::get(db, id).await).await?;
        Ok(own.filter(|own| own.status == Status::PendingPayment).map(|item| Saved { created: false, item }))
    }
}

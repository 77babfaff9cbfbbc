//! Swapping, extending and releasing.

use chrono::Utc;
use compact_str::CompactString;

use super::{BookingDetails, Bookings};
use crate::domain::{BookingId, Caller, Refusal, Role};
use crate::live::{Answer, Intent};
use crate::service::inventory::{Outcome, Task};
use crate::service::{Error, Result};

impl Bookings {
    pub async fn swap(
        &self,
        caller: &Caller,
        id: BookingId,
        seat_ids: &[CompactString],
        admission_token: Option<&str>,
    ) -> Result<BookingDetails> {
        let BookingDetails {
            mut booking, show, ..
        } = self.find(caller, id).await?;
        if booking.box_office && caller.role != Role::Admin {
            return Err(
                Refusal::Forbidden("the admin key, since the box office made the hold").into(),
            );
        }
        let show = self.inventory.at_current_prices(show).await?;
        let seats = show.choose(seat_ids)?;
        if !booking.box_office && seats.len() > booking.seats.len() {
            show.check_party(seats.len())?;
        }
        let own = booking.seats.clone();
        if caller.role != Role::Admin
            && seats.iter().any(|seat| !own.contains(seat))
            && let Some(pass) =
                self.room_tokens
                    .admission_to(&show.show, &booking.user_id, admission_token)?
        {
            pass.check_time(Utc::now())?;
        }
        // A trial, so that a swap which cannot happen takes no seat from anyone even for a moment.
        if booking.swap(&show, &seats, Utc::now())?.is_none() {
            return Ok(self.details(booking, show));
        }
        let is_fans = !booking.box_office;
        if is_fans {
            let task = show
                .show
                .terms
                .prevent_orphans
                .then_some(Task::LeaveNoOrphan { own });
            match self
                .inventory
                .request(&show, Intent::Swap, booking, task)
                .await?
            {
                Outcome::Answered(Answer::Won) => {}
                Outcome::Lost(refusal) => return Err(refusal.into()),
                _ => return Err(show.over_cap().into()),
            }
        }
        let swapped = self
            .apply_rule(caller, id, |booking, _, now| {
                booking.swap(&show, &seats, now)
            })
            .await;
        if let Err(Error::Refused(refusal)) = &swapped {
            let redis_was_wrong = is_fans && matches!(refusal, Refusal::SeatsUnavailable { .. });
            metrics::counter!("hotseat_backstop_refusals_total").increment(redis_was_wrong.into());
            self.inventory.withdraw(&show, id, &seats).await?;
        }
        swapped
    }

    pub async fn extend(
        &self,
        caller: &Caller,
        id: BookingId,
        payment_pending: bool,
    ) -> Result<BookingDetails> {
        if payment_pending {
            caller.require_backend()?;
        }
        match self
            .apply_rule(caller, id, |booking, show, now| {
                booking.extend(&show.show, payment_pending, now)
            })
            .await
        {
            // It ran out, and a seat went, between the lock and the claim.
            Err(Error::Refused(Refusal::SeatsUnavailable { .. })) => Err(Refusal::HoldEnded.into()),
            extended => extended,
        }
    }

    pub async fn release(&self, caller: &Caller, id: BookingId) -> Result<BookingDetails> {
        self.apply_rule(caller, id, |booking, _, _| booking.release())
            .await
    }
}

//! The changes that callers ask for, each checked and handed to the writer as a command.

use std::sync::Arc;

use chrono::Utc;
use compact_str::CompactString;

use super::{BookingDetails, Bookings};
use crate::domain::change::{Action, Outcome};
use crate::domain::{
    Booking, BookingId, Caller, CancelOrder, Contact, Line, MAX_TOTAL, Money, Origin, Refusal,
    Role, SeatNo, ShowWithLayout, promo_code, within,
};
use crate::live::Intent;
use crate::service::inventory::RedisDecision;
use crate::service::{Error, Result};

impl Bookings {
    pub async fn change(
        &self,
        caller: &Caller,
        id: BookingId,
        action: Action,
    ) -> Result<BookingDetails> {
        let Outcome { booking, show, .. } = self.writer.submit(caller, id, action).await?;
        Ok(self.details(booking, show))
    }

    /// For a payment that the caller took.
    pub async fn confirm(
        &self,
        caller: &Caller,
        id: BookingId,
        reference: Line,
        amount: Money,
        contact: Option<Contact>,
    ) -> Result<BookingDetails> {
        caller.require_backend()?;
        within("amount", amount, 0..=MAX_TOTAL)?;
        let action = Action::Confirm {
            reference,
            amount,
            contact: contact.map(Arc::new),
        };
        let outcome = self.writer.submit(caller, id, action).await?;
        let verdict = outcome.payment.and_then(|payment| payment.outcome);
        verdict
            .expect("a confirm settles its payment")
            .require_accepted(&outcome.booking)?;
        Ok(self.details(outcome.booking, outcome.show))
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
        self.change(caller, id, Action::Extend { payment_pending })
            .await
    }

    pub async fn apply_promo(
        &self,
        caller: &Caller,
        id: BookingId,
        spelling: &str,
    ) -> Result<BookingDetails> {
        let code = promo_code(spelling).ok_or(Refusal::UnknownPromoCode)?;
        self.change(caller, id, Action::ApplyPromo(code)).await
    }

    pub async fn cancel(
        &self,
        caller: &Caller,
        id: BookingId,
        seats: Option<Vec<CompactString>>,
        order: CancelOrder,
    ) -> Result<BookingDetails> {
        let overrides_policy = order.refund_percent.is_some() || order.all_charges;
        if overrides_policy && caller.role != Role::Admin {
            return Err(
                Refusal::Forbidden("the admin key, since it overrides the show's policy").into(),
            );
        }
        self.change(caller, id, Action::Cancel { seats, order })
            .await
    }

    /// A fan wins the new seats in Redis first, as for a hold.
    pub async fn swap(
        &self,
        caller: &Caller,
        id: BookingId,
        seat_ids: &[CompactString],
        admission_token: Option<&str>,
    ) -> Result<BookingDetails> {
        let BookingDetails { booking, show, .. } = self.find(caller, id).await?;
        let is_fans = booking.origin != Origin::BoxOffice;
        if !is_fans && caller.role != Role::Admin {
            return Err(
                Refusal::Forbidden("the admin key, since the box office made the hold").into(),
            );
        }
        let show = self.inventory.at_current_prices(show).await?;
        let seats = show.choose(seat_ids)?;
        if is_fans && seats.len() > booking.items.len() {
            show.check_party(seats.len())?;
        }
        if caller.role != Role::Admin && booking.lacks_any(&seats) {
            self.room_tokens.require_admission(
                &show,
                &booking.user_id,
                admission_token,
                Utc::now(),
            )?;
        }
        // A trial, so that a swap which cannot happen takes no seat from anyone even for a moment.
        if booking.clone().swap(&show, &seats, Utc::now())?.is_none() {
            return Ok(self.details(booking, show));
        }
        if is_fans {
            self.win_for_swap(&show, &booking, &seats).await?;
        }

        let action = Action::Swap {
            seats: seats.clone(),
            priced: show.clone(),
        };
        let swapped = self.change(caller, id, action).await;
        if let Err(Error::Refused(refusal)) = &swapped {
            if is_fans && matches!(refusal, Refusal::SeatsUnavailable { .. }) {
                metrics::counter!("hotseat_backstop_refusals_total").increment(1);
            }
            self.inventory.withdraw(&show, id, &seats).await?;
        }
        swapped
    }

    async fn win_for_swap(
        &self,
        show: &ShowWithLayout,
        booking: &Booking,
        seats: &[SeatNo],
    ) -> Result<()> {
        if show.terms.prevent_orphans
            && let Some(refusal) = self
                .inventory
                .object_to_orphans(show, seats, &booking.seats())
                .await?
        {
            return Err(refusal.into());
        }
        match self
            .inventory
            .request_seats(show, Intent::Swap, booking.id, seats)
            .await?
        {
            RedisDecision::Granted(_) => Ok(()),
            RedisDecision::Refused(refusal) => Err(refusal.into()),
            RedisDecision::Known | RedisDecision::SameAs(_) => {
                Err(Error::Internal("hold.lua took a swap for a retry".into()))
            }
        }
    }
}

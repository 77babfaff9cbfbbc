//! Turning a payment into a sale, or into an answer that says to refund it.

use super::transition::Transition;
use super::{Bookings, Seated};
use crate::domain::{BookingId, Caller, Line, MAX_TOTAL, Money, Payment, Refusal, Status, Verdict, within};
use crate::ledger::{self, Db, bookings, payments};
use crate::service::{Error, Result};

impl Bookings {
    pub async fn confirm(
        &self,
        caller: &Caller,
        id: BookingId,
        reference: &Line,
        amount: Money,
    ) -> Result<Seated> {
        caller.require_backend()?;
        within("amount", amount, 0..=MAX_TOTAL)?;
        let attempt = |seats_are_lost| {
            self.transition(caller, id, async move |db, locked| {
                settle(db, locked, reference, amount, seats_are_lost).await
            })
        };
        let (Seated { booking, house }, verdict) = match attempt(false).await {
            // That was rolled back, and the refusal has to be remembered.
            Err(Error::Refused(Refusal::SeatsUnavailable { .. })) => attempt(true).await?,
            settled => settled?,
        };
        Ok(Seated { booking: verdict.answer(booking)?, house })
    }
}

async fn settle(
    db: &mut Db,
    locked: &mut Transition,
    reference: &Line,
    amount: Money,
    seats_are_lost: bool,
) -> ledger::Result<Verdict> {
    let booking_id = locked.booking.id;
    match payments::get(db, reference).await? {
        Some(settled) if settled.booking_id == booking_id => return Ok(settled.outcome),
        Some(_) => return Err(Refusal::PaymentReferenceReused.into()),
        None => {}
    }
    let mut outcome = locked.booking.judge(amount);
    if outcome == Verdict::Accepted && (seats_are_lost || exceeds_cap(db, locked).await?) {
        outcome = Verdict::HoldLost;
    }
    let event = locked.booking.settle(reference.clone(), amount, outcome);
    locked.record(db, event).await?;
    let payment =
        Payment { booking_id, payment_reference: reference.clone(), amount, outcome, settled_at: locked.now };
    payments::insert(db, &payment).await?;
    Ok(outcome)
}

/// Redis keeps the cap for holds, but can lose it, and never saw a late payment coming.
async fn exceeds_cap(db: &mut Db, Transition { booking, house, .. }: &Transition) -> ledger::Result<bool> {
    if booking.box_office {
        return Ok(false);
    }
    let (held, sold) = bookings::lock_user_seats(db, booking).await?;
    // A live hold was within the cap when made, and must not lose to one that may never be paid.
    let others = if booking.status == Status::Expired { held + sold } else { sold };
    Ok(others + booking.seats.len() as i64 > house.show.terms.max_seats_per_user.into())
}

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
        let attempt = |is_lost| {
            self.transition(caller, id, async move |db, locked| {
                self.settle(db, locked, reference, amount, is_lost).await
            })
        };
        let (Seated { booking, house }, verdict) = match attempt(false).await {
            // That was rolled back, and the refusal has to be remembered.
            Err(Error::Refused(Refusal::SeatsUnavailable { .. } | Refusal::SeatLimitReached { .. })) => {
                attempt(true).await?
            }
            settled => settled?,
        };
        Ok(Seated { booking: verdict.answer(booking)?, house })
    }

    async fn settle(
        &self,
        db: &mut Db,
        locked: &mut Transition,
        reference: &Line,
        amount: Money,
        is_lost: bool,
    ) -> ledger::Result<Verdict> {
        let booking_id = locked.booking.id;
        match payments::get(db, reference).await? {
            Some(settled) if settled.booking_id == booking_id => return Ok(settled.outcome),
            Some(_) => return Err(Refusal::PaymentReferenceReused.into()),
            None => {}
        }
        let outcome = match locked.booking.judge(amount) {
            Verdict::Accepted if is_lost => Verdict::HoldLost,
            verdict => verdict,
        };
        if outcome == Verdict::Accepted {
            self.release_own_rivals(db, locked).await?;
            check_cap(db, locked).await?;
        }
        let event = locked.booking.settle(reference.clone(), amount, outcome);
        locked.record(db, event).await?;
        let payment = Payment {
            booking_id,
            payment_reference: reference.clone(),
            amount,
            outcome,
            settled_at: locked.now,
        };
        payments::insert(db, &payment).await?;
        Ok(outcome)
    }

    /// A fan whose hold ran out while they paid may well have held the seats again. That hold gives way.
    async fn release_own_rivals(&self, db: &mut Db, late: &mut Transition) -> ledger::Result<()> {
        if late.booking.status != Status::Expired || late.booking.box_office {
            return Ok(());
        }
        for id in bookings::own_overlapping_holds(db, &late.booking).await? {
            let mut rival = self.open(db, &Caller::SYSTEM, id).await?;
            if let Ok(Some(released)) = rival.booking.release() {
                rival.record(db, released).await?;
                late.absorb(rival);
            }
        }
        Ok(())
    }
}

/// Redis keeps the cap for holds, but can lose it, and never saw a late payment coming.
async fn check_cap(db: &mut Db, Transition { booking, house, .. }: &Transition) -> ledger::Result<()> {
    if booking.box_office {
        return Ok(());
    }
    let (held, sold) = bookings::lock_user_seats(db, booking).await?;
    // A live hold was within the cap when made, and must not lose to one that may never be paid.
    let others = if booking.status == Status::Expired { held + sold } else { sold };
    let cap = i64::from(booking.user_cap).max(house.show.terms.max_seats_per_user.into());
    if others + booking.seats.len() as i64 > cap { Err(house.over_cap().into()) } else { Ok(()) }
}

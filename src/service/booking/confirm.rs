//! Turning money that has arrived into a sale, or into a refund.

use super::transition::Transition;
use super::{BookingDetails, Bookings};
use crate::domain::{
    Booking, BookingId, Caller, Contact, Line, MAX_TOTAL, Money, Payment, Provider, Refusal,
    Status, Verdict, within,
};
use crate::ledger::{self, Db, bookings, payments, promos};
use crate::service::{Error, Result};

impl Bookings {
    /// For a payment that the caller took.
    pub async fn confirm(
        &self,
        caller: &Caller,
        id: BookingId,
        reference: &Line,
        amount: Money,
        contact: Option<&Contact>,
    ) -> Result<BookingDetails> {
        caller.require_backend()?;
        within("amount", amount, 0..=MAX_TOTAL)?;
        let settling = self.settle(caller, id, false, async |db, locked| {
            match payments::find(db, Provider::External, reference, None).await? {
                Some(known) if known.booking_id == id => Ok(known),
                Some(_) => Err(Refusal::PaymentReferenceReused.into()),
                None => {
                    let payment = Payment::open(
                        id,
                        Provider::External,
                        amount,
                        locked.show.terms.currency,
                        locked.now,
                    );
                    // A second payer does not get the first one's tickets.
                    if locked.booking.judge(&locked.show.show, &payment) == Verdict::Accepted {
                        locked.booking.set_contact(contact);
                    }
                    Ok(Payment {
                        reference: Some(reference.clone()),
                        ..payment
                    })
                }
            }
        });
        let (details, payment) = settling.await?;
        Ok(BookingDetails {
            booking: payment
                .outcome
                .unwrap_or(Verdict::HoldLost)
                .answer(details.booking)?,
            ..details
        })
    }

    /// Decides, once, what the payment that `find` returns has bought. `find` runs under the booking's lock.
    pub async fn settle(
        &self,
        caller: &Caller,
        id: BookingId,
        is_refunded: bool,
        find: impl AsyncFnOnce(&mut Db, &mut Transition) -> ledger::Result<Payment> + Copy,
    ) -> Result<(BookingDetails, Payment)> {
        let attempt = |is_lost| {
            self.transition(caller, id, async move |db, locked| {
                let mut payment = find(db, locked).await?;
                if payment.outcome.is_none() {
                    self.decide(db, locked, &mut payment, is_lost).await?;
                }
                Ok(payment)
            })
        };
        match attempt(is_refunded).await {
            // That was rolled back, and the refusal has to be remembered.
            Err(Error::Refused(Refusal::SeatsUnavailable { .. } | Refusal::HoldLost)) => {
                attempt(true).await
            }
            settled => settled,
        }
    }

    async fn decide(
        &self,
        db: &mut Db,
        locked: &mut Transition,
        payment: &mut Payment,
        is_lost: bool,
    ) -> ledger::Result<()> {
        let verdict = match locked.booking.judge(&locked.show.show, payment) {
            Verdict::Accepted if is_lost => Verdict::HoldLost,
            verdict => verdict,
        };
        if verdict == Verdict::Accepted {
            self.release_own_rivals(db, locked).await?;
            check_may_buy(db, locked).await?;
        }
        let event = locked.booking.settle(&locked.show, payment, verdict);
        locked.record(db, event).await?;
        payment.settle(verdict, locked.now);
        if payment.gateway.is_gateway() && locked.booking.status == Status::PendingPayment {
            // The seats were being kept for this money, so someone has to look when the fan's time is up.
            payment.check_at = Some(locked.booking.fans_deadline());
        }
        payments::save(db, payment).await?;
        if payment.owed > 0 {
            locked.update_refunds(db, payment, |_| Ok(())).await?;
        }
        Ok(())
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
async fn check_may_buy(
    db: &mut Db,
    Transition {
        booking, show, now, ..
    }: &Transition,
) -> ledger::Result<()> {
    let bookings::Standing {
        held,
        sold,
        show_is_cancelled,
    } = bookings::lock_standing(db, booking).await?;
    // A live hold was within the cap when made, and must not lose to one that may never be paid.
    let others = if booking.status == Status::Expired {
        held + sold
    } else {
        sold
    };
    let cap = i64::from(booking.user_cap).max(show.terms.max_seats_per_user.into());
    let is_over_cap = !booking.box_office && others + booking.seats.len() as i64 > cap;
    let is_too_late = booking.status == Status::Expired
        && !booking.box_office
        && (show.is_over(*now) || has_spent_its_code(db, booking).await?);
    if is_over_cap || show_is_cancelled || is_too_late {
        Err(Refusal::HoldLost.into())
    } else {
        Ok(())
    }
}

/// An expired hold gave its use back. If the same user has taken it again, paying late would get them two.
async fn has_spent_its_code(db: &mut Db, booking: &Booking) -> ledger::Result<bool> {
    let Some(applied) = &booking.extras.promo else {
        return Ok(false);
    };
    let Some(most) = promos::lock(db, &applied.code)
        .await?
        .and_then(|promo| promo.max_uses_per_user)
    else {
        return Ok(false);
    };
    Ok(promos::uses(db, &applied.code, booking, 0).await?.1 >= most.into())
}

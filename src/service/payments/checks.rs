//! Asking the gateway about payments that no webhook has settled. Unknown is not failed: seats are
//! freed early only on the gateway's word that nothing is in flight.

use std::sync::Arc;
use std::time::Duration;

use chrono::{TimeDelta, Utc};
use futures_util::future::join_all;
use uuid::Uuid;

use super::{Error, Payments, Result};
use crate::domain::{Booking, Caller, Moment, Payment, PaymentStatus, Provider, Refusal, Status};
use crate::gateway::Progress;
use crate::ledger::payments;
use crate::service::booking::BookingDetails;
use crate::service::relay::report;

const CHECKS_AT_ONCE: i64 = 16;
const IDLE_PAUSE: Duration = Duration::from_millis(500);
/// Also the wait after a check that failed.
const LEASE: Duration = Duration::from_secs(10);
/// Razorpay may authorise a failed payment days later. After this, that is left to webhooks and `reconcile`.
const WATCHED_FOR: TimeDelta = TimeDelta::days(7);

impl Payments {
    /// The fan is back from paying.
    pub async fn check(&self, caller: &Caller, id: Uuid) -> Result<(BookingDetails, Payment)> {
        let payment = self
            .ledger
            .run(async |db| payments::get(db, id).await)
            .await?;
        self.bookings.find(caller, payment.booking_id).await?;
        let (payment, _) = self.ask_gateway(payment).await?;
        Ok((
            self.bookings.find(caller, payment.booking_id).await?,
            payment,
        ))
    }

    /// Settles the payment if it turns out to be captured. If not, also says how far it has come.
    pub(super) async fn ask_gateway(
        &self,
        payment: Payment,
    ) -> Result<(Payment, Option<Progress>)> {
        let progress = match &payment.reference {
            _ if payment.outcome.is_some() => return Ok((payment, None)),
            Some(reference) => self.gateway(payment.gateway)?.look_up(reference).await?,
            // The fan was never told how to pay it.
            None => Progress::Unpaid,
        };
        match progress {
            Progress::Captured(capture) => {
                Ok((self.settle_unheard(payment, &capture).await?, None))
            }
            progress => Ok((payment, Some(progress))),
        }
    }

    /// Ever less often, but always when the fan's time runs out.
    pub(super) fn next_check(
        &self,
        payment: &Payment,
        booking: &Booking,
        now: Moment,
    ) -> Option<Moment> {
        let age = now - payment.created_at;
        let next = (now + self.setup.check_after).max(now + age / 2);
        let deadline = Some(booking.fans_deadline())
            .filter(|&deadline| deadline > now && booking.status == Status::PendingPayment);
        (age < WATCHED_FOR).then(|| deadline.map_or(next, |deadline| deadline.min(next)))
    }

    pub(super) async fn check_overdue(self: Arc<Self>, gateway: Provider) {
        loop {
            let due = self
                .ledger
                .run(async |db| payments::claim_due(db, gateway, CHECKS_AT_ONCE, LEASE).await)
                .await
                .unwrap_or_default();
            if due.is_empty() {
                tokio::time::sleep(IDLE_PAUSE).await;
            }
            for error in join_all(due.into_iter().map(|payment| self.follow_up(payment)))
                .await
                .into_iter()
                .filter_map(Result::err)
            {
                report("payment_checks", &error);
            }
        }
    }

    async fn follow_up(&self, payment: Payment) -> Result<()> {
        // Read first, so that the gateway's word is younger than the end of the fan's time.
        let booking = self
            .bookings
            .find(&Caller::SYSTEM, payment.booking_id)
            .await?
            .booking;
        let now = Utc::now();
        if payment.outcome.is_some() {
            // It was refused while its hold lived on.
            return self
                .abandon(
                    &payment,
                    (now < booking.fans_deadline()).then(|| booking.fans_deadline()),
                )
                .await;
        }
        let id = payment.id;
        let next = self.next_check(&payment, &booking, now);
        let look_again = async || {
            Ok(self
                .ledger
                .run(async |db| payments::schedule_check(db, id, next).await)
                .await?)
        };
        let (payment, progress) = match self.ask_gateway(payment).await {
            Ok((payment, Some(progress))) => (payment, progress),
            Ok(_) => return Ok(()),
            // As after a change of account: asking again soon will not help.
            Err(error @ Error::Refused(Refusal::GatewayRefused(_))) => {
                return look_again().await.and(Err(error));
            }
            Err(error) => return Err(error),
        };
        let is_unwanted = booking.require_held(now).is_err();
        match (progress, &payment.reference) {
            (Progress::Cancelled, _) => {
                self.abandon(&payment, if is_unwanted { None } else { next })
                    .await
            }
            (Progress::Unpaid, None) if is_unwanted => self.abandon(&payment, next).await,
            (Progress::Unpaid, Some(reference)) if is_unwanted => {
                let is_closed = self.gateway(payment.gateway)?.cancel(reference).await?;
                self.abandon(&payment, next.filter(|_| !is_closed)).await
            }
            _ => look_again().await,
        }
    }

    /// Frees the booking's seats if its time is up and this was its last open payment.
    async fn abandon(&self, payment: &Payment, check_at: Option<Moment>) -> Result<()> {
        let abandoning =
            self.bookings
                .transition(&Caller::SYSTEM, payment.booking_id, async |db, locked| {
                    let mut all = payments::of_booking(db, payment.booking_id).await?;
                    if let Some(stored) = all
                        .iter_mut()
                        .find(|stored| stored.id == payment.id && stored.outcome == payment.outcome)
                    {
                        stored.check_at = check_at;
                        if stored.outcome.is_none() {
                            stored.status = PaymentStatus::Abandoned;
                        }
                        payments::save(db, stored).await?;
                    }
                    let is_waiting = all.iter().any(|other| {
                        other.status == PaymentStatus::Open && other.gateway.is_gateway()
                    });
                    let expired = if is_waiting {
                        None
                    } else {
                        locked.booking.stop_waiting_for_payment(locked.now)
                    };
                    locked.record_any(db, expired).await
                });
        abandoning.await.map(drop)
    }
}

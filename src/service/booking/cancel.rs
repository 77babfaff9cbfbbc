//! Cancelling sales: some seats, a booking, or a whole show's.

use std::sync::Arc;

use compact_str::CompactString;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::transition::Transition;
use super::{BookingDetails, Bookings};
use crate::domain::{
    BookingId, Caller, CancelOrder, Decimal, Event, Moment, Provider, Refusal, Role, SeatNo, Status,
};
use crate::ledger::outbox::{Job, Queue};
use crate::ledger::{self, Db, bookings, payments, tickets};
use crate::service::Result;
use crate::service::relay::{Step, relay};

const BOOKINGS_A_STEP: i64 = 500;
/// Leaves most of the pool to the shows that are still selling.
const BOOKINGS_AT_ONCE: usize = 4;

impl Bookings {
    pub async fn cancel(
        &self,
        caller: &Caller,
        id: BookingId,
        seats: Option<&[CompactString]>,
        order: &CancelOrder,
    ) -> Result<BookingDetails> {
        if caller.role != Role::Admin && (order.refund_percent.is_some() || order.all_charges) {
            return Err(
                Refusal::Forbidden("the admin key, since it overrides the show's policy").into(),
            );
        }
        let cancelling = self.transition(caller, id, async |db, locked| {
            let seats = seats.map(|seats| locked.show.choose(seats)).transpose()?;
            // Whoever gets in before the worker must not be worse off for it.
            let order = if bookings::show_is_cancelled(db, &locked.booking).await? {
                in_full()
            } else {
                order.clone()
            };
            let by = if order.show_cancelled {
                Role::System
            } else {
                caller.role
            };
            cancel_sale(db, locked, by, &CancelOrder { seats, ..order }).await
        });
        Ok(cancelling.await?.0)
    }

    pub async fn wind_up_cancelled_shows(self: Arc<Self>) {
        let this = &*self;
        relay(&this.ledger, Queue::CancelledShows, async move |job| {
            this.wind_up_some(job).await
        })
        .await;
    }

    /// A payment that is still in flight finds the show cancelled when it arrives, and is refunded then.
    async fn wind_up_some(&self, job: &Job) -> Result<Step> {
        let live = self
            .ledger
            .run(async |db| bookings::live_of_show(db, &job.subject, BOOKINGS_A_STEP).await)
            .await?;
        let step = if live.is_empty() {
            Step::Done
        } else {
            Step::Continue
        };
        stream::iter(live)
            .map(Ok)
            .try_for_each_concurrent(BOOKINGS_AT_ONCE, |id| self.wind_up(id))
            .await?;
        Ok(step)
    }

    async fn wind_up(&self, id: BookingId) -> Result<()> {
        let ending = self.transition(&Caller::SYSTEM, id, async |db, locked| {
            if locked.booking.status == Status::Confirmed {
                return cancel_sale(db, locked, Role::System, &in_full()).await;
            }
            let Some(released) = locked.booking.release()? else {
                return Ok(());
            };
            locked.record(db, released).await?;
            locked.record(db, Event::ShowCancelled).await
        });
        ending.await.map(drop)
    }
}

fn in_full() -> CancelOrder {
    CancelOrder {
        seats: None,
        reason: "the show was cancelled".parse().ok(),
        refund_percent: Some(Decimal::HUNDRED),
        all_charges: true,
        show_cancelled: true,
    }
}

async fn cancel_sale(
    db: &mut Db,
    locked: &mut Transition,
    by: Role,
    order: &CancelOrder,
) -> ledger::Result<()> {
    if matches!(by, Role::Fan | Role::Booking) {
        let is_used = |(seat, at): &(SeatNo, Option<Moment>)| {
            at.is_some()
                && order
                    .seats
                    .as_ref()
                    .is_none_or(|seats| seats.contains(seat))
        };
        if tickets::check_ins(db, &locked.booking, true)
            .await?
            .iter()
            .any(is_used)
        {
            return Err(Refusal::CancellationNotAllowed("a seat has been checked in").into());
        }
    }
    let Some(event @ Event::Cancelled { refund_amount, .. }) =
        locked.booking.cancel(&locked.show, by, order, locked.now)?
    else {
        return Ok(());
    };
    let mut payment = payments::accepted(db, locked.booking.id).await?;
    if by == Role::Fan && payment.gateway == Provider::External {
        return Err(Refusal::CancellationNotAllowed(
            "it was paid for outside hotseat, so only the seller can refund it",
        )
        .into());
    }
    locked.record(db, event).await?;
    payment.owed += refund_amount;
    payments::save(db, &payment).await?;
    locked
        .update_refunds(db, &payment, |_| Ok(()))
        .await
        .map(drop)
}

//! Sending refunds, following them to their end, and what an operator can do about one.

use std::sync::Arc;

use metrics::gauge;
use uuid::Uuid;

use super::{Payments, Result};
use crate::domain::{
    BookingId, Caller, GatewayRefund, Moment, Payment, Provider, Refund, RefundStatus, Refusal,
    absorb_refund,
};
use crate::gateway;
use crate::ledger::outbox::{Job, Queue};
use crate::ledger::{self, payments, refunds};
use crate::service::page::timed_cursor;
use crate::service::relay::{REPORT_EVERY, Step, relay};
use crate::service::{Error, Page, Paging};

/// Stripe replays a key's first result, even a 500. After this many tries over many minutes, with no
/// such refund in its list, the key is changed.
const TRIES_A_KEY: i32 = 12;

impl Payments {
    pub(super) async fn send_refunds(self: Arc<Self>, gateway: Provider) {
        let this = &*self;
        relay(&this.ledger, Queue::Refunds(gateway), async move |job| {
            this.advance(job).await
        })
        .await;
    }

    async fn advance(&self, job: &Job) -> Result<Step> {
        let id = job.subject.parse().unwrap_or_default();
        let read = self.ledger.run(async |db| {
            let refund = refunds::get(db, id).await?;
            Ok((payments::get(db, refund.payment_id).await?, refund))
        });
        let (payment, refund) = match read.await {
            Ok((payment, refund)) if refund.status == RefundStatus::Pending => (payment, refund),
            // It is over, or went with its test show.
            Ok(_) | Err(ledger::Error::Refused(_)) => return Ok(Step::Done),
            Err(error) => return Err(error.into()),
        };
        let as_it_stands = |changed: Vec<Refund>, old: Refund| {
            changed.into_iter().find(|new| new.id == id).unwrap_or(old)
        };

        // An earlier try may have got through, and someone may have refunded in the dashboard.
        let mut refund = as_it_stands(self.sync_refunds(&payment).await?, refund);
        if let (true, Some(charge)) = (refund.is_unsent(), &payment.charge) {
            let key = format!(
                "{}-{}-{}",
                refund.tag(),
                refund.amount,
                job.attempts / TRIES_A_KEY
            );
            let changed = match self
                .gateway(payment.gateway)?
                .refund(charge, &refund, &key)
                .await
            {
                Ok(report) => self.absorb(&payment, &[report]).await?,
                Err(gateway::Error::Rejected(why)) => self.give_up(&payment, &refund, &why).await?,
                Err(error) => return Err(error.into()),
            };
            refund = as_it_stands(changed, refund);
        }
        Ok(if refund.status == RefundStatus::Pending {
            Step::Wait
        } else {
            Step::Done
        })
    }

    /// Unless what the gateway now lists explains the refusal.
    async fn give_up(&self, payment: &Payment, refused: &Refund, why: &str) -> Result<Vec<Refund>> {
        let mut changed = self.sync_refunds(payment).await?;
        let failing = self.change_refunds(
            &Caller::SYSTEM,
            payment.booking_id,
            payment.id,
            |refunds, _, _| {
                if let Some(refund) = refunds.iter_mut().find(|refund| *refund == refused) {
                    refund.status = RefundStatus::Failed;
                    refund.failure = Some(why.into());
                }
                Ok(())
            },
        );
        changed.extend(failing.await?);
        Ok(changed)
    }

    /// Brings the ledger up to date with the gateway's refunds of a payment. Returns those that changed.
    pub(super) async fn sync_refunds(&self, payment: &Payment) -> Result<Vec<Refund>> {
        let Some(charge) = &payment.charge else {
            return Ok(vec![]);
        };
        let reports = self
            .gateway(payment.gateway)?
            .refunds_of(charge, payment.currency)
            .await?;
        if reports.is_empty() {
            Ok(vec![])
        } else {
            self.absorb(payment, &reports).await
        }
    }

    async fn absorb(&self, payment: &Payment, reports: &[GatewayRefund]) -> Result<Vec<Refund>> {
        let absorbing = self.change_refunds(
            &Caller::SYSTEM,
            payment.booking_id,
            payment.id,
            |refunds, payment, now| {
                reports
                    .iter()
                    .for_each(|report| absorb_refund(refunds, payment, report, now));
                Ok(())
            },
        );
        absorbing.await
    }

    async fn change_refunds(
        &self,
        caller: &Caller,
        booking: BookingId,
        payment: Uuid,
        change: impl Fn(&mut Vec<Refund>, &Payment, Moment) -> Result<(), Refusal> + Sync,
    ) -> Result<Vec<Refund>> {
        let changing = self
            .bookings
            .transition(caller, booking, async |db, locked| {
                let payment = payments::get(db, payment).await?;
                let now = locked.now;
                locked
                    .update_refunds(db, &payment, |refunds| change(refunds, &payment, now))
                    .await
            });
        let changed = changing.await?.1;
        for failed in changed
            .iter()
            .filter(|refund| refund.status == RefundStatus::Failed)
        {
            tracing::error!(refund = %failed.id, booking = %failed.booking_id, why = failed.failure, "a refund has failed");
        }
        Ok(changed)
    }

    pub async fn refunds(
        &self,
        status: Option<RefundStatus>,
        paging: &Paging,
    ) -> Result<Page<Refund>> {
        let after = paging.after_time()?;
        let rows = paging.rows_to_fetch()?;
        let found = self
            .ledger
            .run(async |db| refunds::list(db, status, after, rows).await)
            .await?;
        Ok(Page::new(found, rows, |refund| {
            timed_cursor(refund.created_at, refund.id)
        }))
    }

    pub async fn retry_refund(&self, caller: &Caller, id: Uuid) -> Result<Refund> {
        self.move_refund(caller, id, RefundStatus::Pending, &[RefundStatus::Failed])
            .await
    }

    /// The caller has given the money back in some way of its own.
    pub async fn mark_refund_paid(&self, caller: &Caller, id: Uuid) -> Result<Refund> {
        self.move_refund(
            caller,
            id,
            RefundStatus::Succeeded,
            &[RefundStatus::Owed, RefundStatus::Failed],
        )
        .await
    }

    async fn move_refund(
        &self,
        caller: &Caller,
        id: Uuid,
        to: RefundStatus,
        from: &[RefundStatus],
    ) -> Result<Refund> {
        let read = async || {
            Ok::<_, Error>(
                self.ledger
                    .run(async |db| refunds::get(db, id).await)
                    .await?,
            )
        };
        let Refund {
            booking_id,
            payment_id,
            ..
        } = read().await?;
        let moving = self.change_refunds(caller, booking_id, payment_id, |refunds, _, _| {
            match refunds.iter_mut().find(|refund| refund.id == id) {
                Some(refund) if from.contains(&refund.status) => refund.begin_again(to),
                Some(refund) if [to, RefundStatus::Succeeded].contains(&refund.status) => {}
                _ => return Err(Refusal::WrongRefundStatus),
            }
            Ok(())
        });
        moving.await?;
        read().await
    }

    pub(super) async fn report_refunds(self: Arc<Self>) {
        loop {
            for (status, count) in self
                .ledger
                .run(async |db| refunds::count_open(db).await)
                .await
                .unwrap_or_default()
            {
                gauge!("hotseat_refunds", "status" => status).set(count as f64);
            }
            tokio::time::sleep(REPORT_EVERY).await;
        }
    }
}

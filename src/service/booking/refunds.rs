//! The one way in which a payment's refunds change.

use super::transition::Transition;
use crate::domain::{Payment, Refund, RefundStatus, Refusal, balance_refunds};
use crate::ledger::outbox::{self, Queue};
use crate::ledger::{self, Db, refunds};

impl Transition {
    /// Applies `change`, makes the refunds add up to what is owed, and queues those that are to be sent.
    /// Returns those that changed.
    pub async fn update_refunds(
        &mut self,
        db: &mut Db,
        payment: &Payment,
        change: impl FnOnce(&mut Vec<Refund>) -> Result<(), Refusal>,
    ) -> ledger::Result<Vec<Refund>> {
        let before = refunds::of_payment(db, payment.id).await?;
        let mut after = before.clone();
        let mut changed = Vec::new();
        change(&mut after)?;
        balance_refunds(&mut after, payment, self.now);

        for (index, refund) in after
            .into_iter()
            .enumerate()
            .filter(|(index, refund)| before.get(*index) != Some(refund))
        {
            refunds::save(db, &refund).await?;
            if before
                .get(index)
                .is_none_or(|old| old.status != refund.status)
            {
                if refund.status == RefundStatus::Pending {
                    outbox::add(db, Queue::Refunds(refund.gateway), &refund.id.to_string()).await?;
                }
                if let Some(event) = refund.event() {
                    self.record(db, event).await?;
                }
            }
            changed.push(refund);
        }
        Ok(changed)
    }
}

//! Hearing that money has arrived.

use chrono::Utc;
use reqwest::header::HeaderMap;

use super::{Payments, Result};
use crate::domain::change::Action;
use crate::domain::{Capture, Line, Money, Payment, Provider, RefundStatus, Refusal};
use crate::gateway::Notice;
use crate::ledger::payments::Mention;

impl Payments {
    /// An error makes the gateway send the event again.
    pub async fn receive_webhook(
        &self,
        provider: Provider,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Result<()> {
        let gateway = self
            .gateway(provider)
            .map_err(|_| Refusal::NotFound("gateway"))?;
        let notice = gateway.verify_webhook(headers, body, Utc::now());
        let outcome = if notice.is_ok() {
            "verified"
        } else {
            "bad_signature"
        };
        metrics::counter!("hotseat_webhooks_total", "gateway" => provider.name(), "outcome" => outcome)
            .increment(1);
        match notice? {
            Some(Notice::Captured(capture)) => {
                if let Some(payment) = self.payment_of(provider, &capture).await? {
                    self.settle(payment, &capture, false).await?;
                }
            }
            Some(Notice::RefundsChanged { reference }) => {
                if let Some(payment) = self.find(provider, &reference).await? {
                    // The refund may have overtaken the news of the payment itself.
                    let payment = self.ask_gateway(payment).await?.0;
                    self.sync_refunds(&payment).await?;
                }
            }
            None => {}
        }
        Ok(())
    }

    /// By the gateway's id of it or of its charge.
    pub(super) async fn find(
        &self,
        gateway: Provider,
        reference: &Line,
    ) -> Result<Option<Payment>> {
        self.by_mention
            .get(Mention {
                gateway,
                reference: reference.clone(),
                id: None,
            })
            .await
    }

    /// `None` if it is another shop's on the same account, whatever id that shop put on it.
    pub(super) async fn payment_of(
        &self,
        provider: Provider,
        capture: &Capture,
    ) -> Result<Option<Payment>> {
        let mention = Mention {
            gateway: provider,
            reference: capture.reference.clone(),
            id: capture.payment_id,
        };
        let found = self.by_mention.get(mention).await?;
        Ok(found.filter(|payment| {
            payment
                .reference
                .as_ref()
                .is_none_or(|reference| *reference == capture.reference)
        }))
    }

    /// For a capture that no webhook told of in time. Someone may have given the money back by hand since.
    pub(super) async fn settle_unheard(
        &self,
        payment: Payment,
        capture: &Capture,
    ) -> Result<Payment> {
        if payment.outcome.is_some() {
            return Ok(payment);
        }
        let refunds = self
            .gateway(payment.gateway)?
            .refunds_of(&capture.charge, capture.currency)
            .await?;
        let refunded: Money = refunds
            .iter()
            .filter(|refund| refund.status != RefundStatus::Failed)
            .map(|refund| refund.amount)
            .sum();
        self.settle(payment, capture, refunded >= capture.amount)
            .await
    }

    async fn settle(
        &self,
        payment: Payment,
        capture: &Capture,
        is_refunded: bool,
    ) -> Result<Payment> {
        if payment.outcome.is_some() {
            return Ok(payment);
        }
        let capture = Box::new(capture.clone());
        self.change(
            &payment,
            Action::Capture {
                payment: payment.id,
                capture,
                is_refunded,
            },
        )
        .await
    }
}

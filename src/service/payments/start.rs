//! Starting a payment.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Payments, Result, payment_in};
use crate::domain::change::{Action, PaymentOrder};
use crate::domain::{BookingId, Caller, Id, Line, Payment, PaymentStatus, Provider};
use crate::ledger::payments;
use crate::service::catalog::Saved;

/// After this, the first call is taken to have failed.
const FIRST_CALL_TIME: TimeDelta = TimeDelta::seconds(2);

/// How long a repeat waits, between looks, for the first call to hear from the gateway.
const PAUSES_MS: [u64; 6] = [20, 50, 100, 200, 500, 1_000];

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentRequest {
    /// By default the first that is set up.
    pub gateway: Option<Provider>,
    /// In the gateway's own words, such as `card` or `upi`. By default the fan chooses.
    pub method: Option<Id>,
}

/// Whether its gateway has yet to say how it can be paid.
fn is_unstarted(payment: &Payment) -> bool {
    payment.reference.is_none() && payment.status == PaymentStatus::Open
}

impl Payments {
    pub async fn start(
        &self,
        caller: &Caller,
        booking: BookingId,
        key: Line,
        request: &PaymentRequest,
    ) -> Result<Saved<Payment>> {
        let order = PaymentOrder {
            idempotency_key: key,
            gateway: request.gateway,
            method: request.method.clone(),
            gateways: self.terms.clone(),
            check_after: self.setup.check_after,
        };
        let action = Action::StartPayment(Box::new(order));
        let outcome = self.bookings.writer.submit(caller, booking, action).await?;
        let created = outcome.is_new_payment;
        let hold = outcome.booking.clone();
        let mut payment = payment_in(outcome);
        if !created {
            payment = self.wait_for_first_call(payment).await?;
        }
        if is_unstarted(&payment) {
            if !created {
                hold.require_held(Utc::now())?;
            }
            let gateway = self.gateway(payment.gateway)?;
            let started = gateway
                .start(&payment, request.method.as_deref(), !created)
                .await?;
            let action = Action::NoteCheckout {
                payment: payment.id,
                reference: started.reference,
                checkout: started.checkout,
            };
            payment = self.change(&payment, action).await?;
        }
        Ok(Saved {
            created,
            item: payment,
        })
    }

    async fn wait_for_first_call(&self, mut payment: Payment) -> Result<Payment> {
        for pause_ms in PAUSES_MS {
            if !is_unstarted(&payment) || Utc::now() - payment.created_at >= FIRST_CALL_TIME {
                break;
            }
            tokio::time::sleep(Duration::from_millis(pause_ms)).await;
            payment = self
                .ledger
                .run(async |db| payments::get(db, payment.id).await)
                .await?;
        }
        Ok(payment)
    }
}

//! Taking money through gateways. A row is committed before any gateway is called, and every captured
//! payment is settled once, as a sale or as a refund.

mod capture;
mod checks;
mod reconcile;
mod refunds;
mod start;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;

pub use self::reconcile::Reconciliation;
pub use self::start::PaymentRequest;
use super::booking::Bookings;
use super::lookups::Lookups;
use super::supervisor::Worker;
use super::{Error, Result, relay, request_id};
use crate::domain::change::{Action, Outcome};
use crate::domain::{Caller, GatewayTerms, Payment, Provider, Refusal};
use crate::gateway::{self, Gateway};
use crate::ledger::Ledger;
use crate::ledger::outbox::Queue;
use crate::ledger::payments::{self, Mention};

#[derive(Clone, Default)]
pub struct PaymentSetup {
    /// The first is the default.
    pub gateways: Vec<Arc<dyn Gateway>>,
    /// How long a payment may go without a webhook before the gateway is asked.
    pub check_after: Duration,
}

pub struct Payments {
    ledger: Ledger,
    bookings: Arc<Bookings>,
    by_mention: Arc<Lookups<Mention, Payment>>,
    setup: PaymentSetup,
    /// Of each of the setup's gateways.
    terms: Arc<[GatewayTerms]>,
}

impl Payments {
    pub fn new(ledger: &Ledger, bookings: Arc<Bookings>, setup: PaymentSetup) -> Self {
        Self {
            ledger: ledger.clone(),
            bookings,
            by_mention: Lookups::new(ledger, |db, mentions| {
                payments::find_many(db, mentions).boxed()
            }),
            terms: setup
                .gateways
                .iter()
                .map(|gateway| gateway.terms())
                .collect(),
            setup,
        }
    }

    pub fn workers(self: &Arc<Self>) -> Vec<Worker> {
        let mut workers = vec![Worker::new(
            "refund_gauges",
            relay::REPORT_EVERY,
            self,
            Self::report_refunds,
        )];
        for gateway in self.providers() {
            let check = move |this: Arc<Self>| this.check_overdue(gateway);
            workers.push(Worker::new(
                checks::worker_name(gateway),
                checks::IDLE_PAUSE,
                self,
                check,
            ));
            workers.push(relay::worker(
                &self.ledger,
                Queue::Refunds(gateway),
                self,
                Self::advance_refund,
            ));
        }
        workers
    }

    pub fn providers(&self) -> impl Iterator<Item = Provider> {
        self.terms.iter().map(|terms| terms.provider)
    }

    fn gateway(&self, provider: Provider) -> Result<&dyn Gateway, Refusal> {
        let index = self.providers().position(|set_up| set_up == provider);
        let index = index.ok_or(Refusal::NoGateway("that gateway is not set up"))?;
        Ok(&*self.setup.gateways[index])
    }

    /// Submits an action on the payment's booking, and returns the payment as it then stands.
    async fn change(&self, payment: &Payment, action: Action) -> Result<Payment> {
        let outcome = self
            .bookings
            .writer
            .submit(&Caller::SYSTEM, payment.booking_id, action)
            .await?;
        Ok(payment_in(outcome))
    }
}

fn payment_in(outcome: Outcome) -> Payment {
    outcome.payment.expect("an action on a payment returns it")
}

impl From<gateway::Error> for Error {
    fn from(error: gateway::Error) -> Self {
        match error {
            gateway::Error::Rejected(why) => Refusal::GatewayRefused(why).into(),
            gateway::Error::Unavailable(why) => {
                tracing::debug!(
                    request_id = request_id::current().as_deref(),
                    why,
                    "a gateway is unavailable"
                );
                Self::Unavailable("the payment gateway is unavailable")
            }
        }
    }
}

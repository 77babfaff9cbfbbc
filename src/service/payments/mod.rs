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
use futures_util::future::BoxFuture;

pub use self::reconcile::Reconciliation;
pub use self::start::PaymentRequest;
use super::booking::Bookings;
use super::{Error, Result};
use crate::domain::{Provider, Refusal};
use crate::gateway::{self, Gateway};
use crate::ledger::Ledger;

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
    setup: PaymentSetup,
}

impl Payments {
    pub fn new(ledger: &Ledger, bookings: Arc<Bookings>, setup: PaymentSetup) -> Self {
        Self {
            ledger: ledger.clone(),
            bookings,
            setup,
        }
    }

    pub fn loops(self: &Arc<Self>) -> Vec<BoxFuture<'static, ()>> {
        let of_gateway = |gateway: Provider| {
            [
                self.clone().check_overdue(gateway).boxed(),
                self.clone().send_refunds(gateway).boxed(),
            ]
        };
        self.providers()
            .flat_map(of_gateway)
            .chain([self.clone().report_refunds().boxed()])
            .collect()
    }

    pub fn providers(&self) -> impl Iterator<Item = Provider> {
        self.setup.gateways.iter().map(|gateway| gateway.provider())
    }

    fn gateway(&self, provider: Provider) -> Result<&dyn Gateway, Refusal> {
        let found = self
            .setup
            .gateways
            .iter()
            .find(|gateway| gateway.provider() == provider);
        found
            .map(Arc::as_ref)
            .ok_or(Refusal::NoGateway("that gateway is not set up"))
    }
}

impl From<gateway::Error> for Error {
    fn from(error: gateway::Error) -> Self {
        match error {
            gateway::Error::Rejected(why) => Refusal::GatewayRefused(why).into(),
            gateway::Error::Unavailable(why) => {
                tracing::debug!(why, "a gateway is unavailable");
                Self::Unavailable("the payment gateway is unavailable")
            }
        }
    }
}

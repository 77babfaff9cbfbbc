//! Telling fans and other systems what has happened. One worker puts committed events in order and queues
//! a delivery for each channel; each channel has a worker of its own, so a dead one delays no other.

mod admin;
mod send;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::booking::Bookings;
use super::catalog::Catalog;
use super::relay::report;
use super::tickets::Tickets;
use crate::domain::Contact;
pub use crate::ledger::deliveries::{Delivery, DeliveryStatus};
use crate::ledger::{self, Db, Ledger, feed, outbox};
use crate::notify::{Channel, Endpoint, Sender};

const EVENTS_A_STEP: i64 = 1_000;
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct NotificationSetup {
    /// Who the messages and tickets are from.
    pub operator: String,
    pub senders: Vec<Box<dyn Sender>>,
    pub endpoints: Vec<Endpoint>,
    /// After this many a delivery is parked.
    pub attempts: i32,
}

pub struct Notifications {
    /// For callers.
    ledger: Ledger,
    workers: Ledger,
    catalog: Arc<Catalog>,
    bookings: Arc<Bookings>,
    tickets: Arc<Tickets>,
    setup: NotificationSetup,
}

impl Notifications {
    pub fn new(
        ledger: &Ledger,
        catalog: Arc<Catalog>,
        bookings: Arc<Bookings>,
        tickets: Arc<Tickets>,
        setup: NotificationSetup,
    ) -> Self {
        Self {
            ledger: ledger.clone(),
            workers: ledger.separate_pool(3, ledger.deadline()),
            catalog,
            bookings,
            tickets,
            setup,
        }
    }

    pub fn loops(self: &Arc<Self>) -> Vec<BoxFuture<'static, ()>> {
        let messages =
            (0..self.setup.senders.len()).map(|sender| self.clone().send_messages(sender).boxed());
        let webhooks = (0..self.setup.endpoints.len())
            .map(|endpoint| self.clone().send_webhooks(endpoint).boxed());
        messages
            .chain(webhooks)
            .chain([self.clone().publish_events().boxed()])
            .collect()
    }

    pub fn queues(&self) -> impl Iterator<Item = &str> {
        self.setup
            .senders
            .iter()
            .map(|sender| sender.channel().into())
            .chain(self.endpoints())
    }

    fn endpoints(&self) -> impl Iterator<Item = &str> {
        self.setup.endpoints.iter().map(|endpoint| &*endpoint.name)
    }

    fn channels_to(&self, contact: &Contact) -> impl Iterator<Item = &'static str> {
        let is_set_up = |channel: &Channel| {
            self.setup
                .senders
                .iter()
                .any(|sender| sender.channel() == *channel)
        };
        let by_phone = contact
            .whatsapp
            .then_some(Channel::WhatsApp)
            .into_iter()
            .chain([Channel::Sms])
            .find(is_set_up);
        let by_mail = Some(Channel::Email).filter(is_set_up);
        [
            contact.email.as_ref().and(by_mail),
            contact.phone.as_ref().and(by_phone),
        ]
        .into_iter()
        .flatten()
        .map(Into::into)
    }

    async fn publish_events(self: Arc<Self>) {
        loop {
            let published = self
                .workers
                .transact(async |db| self.publish_some(db).await)
                .await;
            if published.map_err(|error| report("events", &error.into())) != Ok(EVENTS_A_STEP) {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    async fn publish_some(&self, db: &mut Db) -> ledger::Result<i64> {
        let events = feed::place_new(db, EVENTS_A_STEP).await?;
        let mut jobs = Vec::new();
        for event in &events {
            jobs.extend(self.endpoints().map(|queue| (queue, event.position)));
            if let Some(contact) = event
                .contact
                .as_ref()
                .filter(|_| event.doc.is_told_to_the_fan())
            {
                jobs.extend(
                    self.channels_to(contact)
                        .map(|queue| (queue, event.position)),
                );
            }
        }
        if !jobs.is_empty() {
            outbox::add_deliveries(db, &jobs).await?;
        }
        Ok(events.len() as i64)
    }
}

//! Telling fans and other systems what has happened. One worker puts committed events in order and queues
//! a delivery for each channel; each channel has a worker of its own, so a dead one delays no other.

mod admin;
mod send;

use std::sync::Arc;
use std::time::Duration;

use super::booking::Bookings;
use super::catalog::Catalog;
use super::supervisor::{Next, Worker};
use super::tickets::Tickets;
use super::{Result, relay};
use crate::domain::Contact;
pub use crate::ledger::deliveries::{Delivery, DeliveryStatus};
use crate::ledger::outbox::{self, NewDelivery, Queue};
use crate::ledger::{self, Db, Ledger, Patience, feed};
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
    background: Ledger,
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
            background: ledger.separate_pool(3, ledger.deadline()),
            catalog,
            bookings,
            tickets,
            setup,
        }
    }

    pub fn workers(self: &Arc<Self>) -> Vec<Worker> {
        let mut workers = vec![Worker::new("events", PAUSE, self, Self::publish_events)];
        for (index, sender) in self.setup.senders.iter().enumerate() {
            let queue = Queue::Deliveries(sender.channel().into());
            let send = move |this: Arc<Self>, job| this.send_message(index, job);
            workers.push(relay::worker(&self.background, queue, self, send));
        }
        for (index, endpoint) in self.setup.endpoints.iter().enumerate() {
            let queue = Queue::Deliveries(&endpoint.name);
            let send = move |this: Arc<Self>, job| this.send_webhook(index, job);
            workers.push(relay::worker(&self.background, queue, self, send));
        }
        workers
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

    async fn publish_events(self: Arc<Self>) -> Result<Next> {
        let publish = self
            .background
            .transact_by_index(Patience::Long, async |db| self.publish_some(db).await);
        Ok(Next::now_if(publish.await? >= EVENTS_A_STEP))
    }

    /// Returns how many.
    async fn publish_some(&self, db: &mut Db) -> ledger::Result<i64> {
        let Some(placed) = feed::place_new(db, EVENTS_A_STEP).await? else {
            return Ok(0);
        };
        let mut deliveries = Vec::new();
        for queue in self.endpoints() {
            let positions = placed.positions.clone();
            deliveries.extend(positions.map(|position| NewDelivery {
                queue,
                position,
                booking: None,
            }));
        }
        for told in placed
            .for_fans
            .iter()
            .filter(|told| told.event.is_told_to_the_fan())
        {
            for queue in self.channels_to(&told.contact) {
                deliveries.push(NewDelivery {
                    queue,
                    position: told.position,
                    booking: Some(told.booking),
                });
            }
        }
        outbox::add_deliveries(db, &deliveries).await?;
        Ok(placed.positions.count() as i64)
    }
}

//! Working off the queues. A job names only its event, so the outbox holds nobody's address.

use std::sync::Arc;

use super::Notifications;
use crate::domain::{Contact, Event, PublishedEvent};
use crate::formats::letter::Letter;
use crate::ledger::outbox::{Job, Queue};
use crate::ledger::{bookings, feed};
use crate::notify::{Channel, Message, Undelivered};
use crate::service::booking::BookingDetails;
use crate::service::relay::{Step, relay};
use crate::service::tickets::Tickets;
use crate::service::{Error, Result};

impl Notifications {
    pub(super) async fn send_webhooks(self: Arc<Self>, endpoint: usize) {
        let this = &*self;
        let endpoint = &self.setup.endpoints[endpoint];
        let send = async move |job: &Job| {
            let Some(event) = this.event_of(job).await? else {
                return Ok(Step::Done);
            };
            Ok(this.conclude(&endpoint.name, job, endpoint.send(&event).await))
        };
        relay(&this.workers, Queue::Deliveries(&endpoint.name), send).await;
    }

    pub(super) async fn send_messages(self: Arc<Self>, sender: usize) {
        let this = &*self;
        let sender = &*self.setup.senders[sender];
        let send = async move |job: &Job| {
            let sent = match this.write(job, sender.channel()).await {
                Ok(Some(message)) => sender.send(message).await,
                Ok(None) => return Ok(Step::Done),
                Err(Error::Internal(why)) => Err(Undelivered {
                    why: format!("hotseat could not write it: {why}"),
                    is_final: false,
                }),
                Err(outage) => return Err(outage),
            };
            Ok(this.conclude(sender.channel().into(), job, sent))
        };
        relay(
            &this.workers,
            Queue::Deliveries(sender.channel().into()),
            send,
        )
        .await;
    }

    async fn event_of(&self, job: &Job) -> Result<Option<PublishedEvent>> {
        Ok(self
            .workers
            .run(async |db| feed::at(db, job.subject.parse().unwrap_or_default()).await)
            .await?)
    }

    /// `None` if there is no longer anything to say, or anyone to say it to.
    async fn write(&self, job: &Job, channel: Channel) -> Result<Option<Message>> {
        let Some(PublishedEvent {
            id,
            booking_id,
            show_id,
            entry,
            ..
        }) = self.event_of(job).await?
        else {
            return Ok(None);
        };
        let Some(booking) = self
            .workers
            .run(async |db| bookings::get(db, booking_id).await)
            .await?
        else {
            return Ok(None);
        };
        let is_reachable = |to: &Contact| {
            if channel == Channel::Email {
                to.email.is_some()
            } else {
                to.phone.is_some()
            }
        };
        let Some(to) = booking.extras.contact.clone().filter(is_reachable) else {
            return Ok(None);
        };
        let show = match entry.event {
            Event::ShowMoved { .. } => self.catalog.latest_show(&show_id).await?,
            _ => self.catalog.show(&show_id).await?,
        };
        let names = Tickets::names(&self.workers, &show_id).await?;
        let Some(letter) = Letter::about(
            &entry.event,
            &booking,
            &show,
            &names,
            &self.tickets.operator,
        ) else {
            return Ok(None);
        };
        let tickets_pdf = match (channel, entry.event) {
            (Channel::Email, Event::Confirmed { .. } | Event::ShowMoved { .. }) => {
                let BookingDetails { show, tickets, .. } = self.bookings.details(booking, show);
                Some(self.tickets.print(names, show, tickets).await?)
            }
            _ => None,
        };
        Ok(Some(Message {
            id,
            to,
            letter,
            tickets_pdf,
        }))
    }

    fn conclude(&self, queue: &str, job: &Job, sent: Result<(), Undelivered>) -> Step {
        let (outcome, step) = match sent {
            Ok(()) => ("sent", Step::Done),
            Err(Undelivered { why, is_final })
                if is_final || job.attempts >= self.setup.attempts =>
            {
                tracing::warn!(queue, delivery = job.id, why, "a delivery is parked");
                ("parked", Step::Park(why))
            }
            Err(Undelivered { why, .. }) => ("failed", Step::Failed(why)),
        };
        metrics::counter!("hotseat_deliveries_total", "queue" => queue.to_owned(), "outcome" => outcome)
            .increment(1);
        step
    }
}

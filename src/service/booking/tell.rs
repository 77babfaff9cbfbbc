//! What follows a batch's commit: telling Redis, the callers and the metrics.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use futures_util::future::join_all;
use metrics::counter;

use super::writer::{Job, Reply};
use crate::domain::change::Batch;
use crate::domain::{Event, SeatRow, ShowKey, ShowWithLayout};
use crate::service::inventory::Inventory;

/// Callers wait for Redis only if their show has a seat that cannot wait to be gathered.
pub(super) fn tell(inventory: &Arc<Inventory>, batch: &Batch, jobs: Vec<Job>, replies: Vec<Reply>) {
    count_events(batch);
    for (show, seat) in &batch.effects.stopped_double_sales {
        let show = &*batch.stored.shows[show].id;
        tracing::error!(
            show,
            seat,
            "ticket_seat stopped a double sale that show_seat let through"
        );
    }
    let mut urgent: HashMap<ShowKey, UrgentCopy> = HashMap::default();
    for changed in batch.changed_seats() {
        if changed.can_wait {
            inventory.copy_soon(changed.show, changed.rows);
        } else {
            let copy = UrgentCopy {
                show: changed.show.clone(),
                rows: changed.rows,
                waiting: Vec::new(),
            };
            urgent.insert(changed.show.key, copy);
        }
    }
    for (job, reply) in jobs.into_iter().zip(replies) {
        let copy = match &reply {
            Reply::Answer(Ok(outcome)) => urgent.get_mut(&outcome.show.key),
            _ => None,
        };
        match copy {
            Some(copy) => copy.waiting.push((job, reply)),
            None => _ = job.reply.send(reply),
        }
    }
    if !urgent.is_empty() {
        let inventory = inventory.clone();
        tokio::spawn(async move {
            join_all(urgent.into_values().map(|copy| copy.send(&inventory))).await
        });
    }
}

/// Seats that Redis must have before their callers are answered.
struct UrgentCopy {
    show: ShowWithLayout,
    rows: Vec<SeatRow>,
    waiting: Vec<(Job, Reply)>,
}

impl UrgentCopy {
    async fn send(self, inventory: &Inventory) {
        inventory.copy_now(&self.show, &self.rows).await;
        for (job, reply) in self.waiting {
            _ = job.reply.send(reply);
        }
    }
}

fn count_events(batch: &Batch) {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    for new in &batch.effects.events {
        *counts.entry(new.event.name()).or_default() += 1;
    }
    for (event, count) in counts {
        counter!("hotseat_transitions_total", "event" => event).increment(count);
        if event == Event::Expired.name() {
            counter!("hotseat_expiries_total").increment(count);
        }
    }
}

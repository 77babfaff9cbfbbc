//! The one way in which a booking changes. Commands gather in a queue; a writer takes what has
//! gathered, and in one transaction locks, loads, decides and writes. Then it tells Redis, and the
//! callers.

use std::collections::hash_map::Entry;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use metrics::{counter, gauge, histogram};
use tokio::sync::{Semaphore, oneshot};

use super::tell::tell;
use crate::domain::change::{Action, Batch, Command, NoEffect, Outcome, Snapshot};
use crate::domain::{BookingId, Caller, ShowKey, ShowWithLayout};
use crate::ledger::{self, Db, Ledger, Patience, changes};
use crate::service::batcher::{Batcher, Bounds};
use crate::service::catalog::Catalog;
use crate::service::inventory::Inventory;
use crate::service::supervisor::{Next, Worker};
use crate::service::{Error, Result};

/// Each command takes a slot of Postgres's lock table until its batch commits.
static BOUNDS: Bounds<Job> = Bounds::by_count("change_writer", 2, 256);

/// Queued, being written, or put off.
const MAX_UNANSWERED: usize = 4_096;
const LONGEST_PUT_OFF: Duration = Duration::from_millis(50);
/// For a command that is alone, and whose rows keep changing under it.
const MAX_CONFLICTS: u32 = 3;

pub struct Writer {
    writers: Ledger,
    /// For the parts of a batch that has failed, so that the writers can go on.
    retries: Ledger,
    catalog: Arc<Catalog>,
    inventory: Arc<Inventory>,
    queue: Batcher<Job>,
    unanswered: Semaphore,
}

pub(super) struct Job {
    command: Arc<Command>,
    give_up_at: Instant,
    pub reply: oneshot::Sender<Reply>,
}

#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub(super) enum Reply {
    Answer(Result<Outcome>),
    /// Someone else has a lock that the command needs.
    PutOff,
}

/// Which try at a batch this is.
#[derive(Clone, Copy, PartialEq)]
enum Try {
    First,
    /// It is a part of one that failed.
    Again {
        conflicts: u32,
    },
}

impl Writer {
    pub fn new(ledger: &Ledger, catalog: Arc<Catalog>, inventory: Arc<Inventory>) -> Self {
        Self {
            writers: ledger.separate_pool(BOUNDS.workers, ledger.deadline()),
            retries: ledger.clone(),
            catalog,
            inventory,
            queue: Batcher::new(&BOUNDS),
            unanswered: Semaphore::new(MAX_UNANSWERED),
        }
    }

    /// Answers once the change is durable, and any seat that it freed can be held on every instance.
    pub async fn submit(
        self: &Arc<Self>,
        caller: &Caller,
        booking: BookingId,
        action: Action,
    ) -> Result<Outcome> {
        let _place = self
            .unanswered
            .try_acquire()
            .map_err(|_| Error::OVERLOADED)?;
        let command = Arc::new(Command {
            booking,
            caller: caller.clone(),
            action,
        });
        let give_up_at = Instant::now() + self.writers.deadline();
        let mut pause = Duration::from_millis(1);
        loop {
            let (reply, replied) = oneshot::channel();
            if self.queue.push(Job {
                command: command.clone(),
                give_up_at,
                reply,
            }) {
                let this = self.clone();
                tokio::spawn(async move { this.queue.work(|jobs| this.take_batch(jobs)).await });
            }
            if let Reply::Answer(answer) = replied.await? {
                return answer;
            }
            counter!("hotseat_changes_put_off_total").increment(1);
            // At random, so that two who want the same locks drift apart.
            tokio::time::sleep(pause.mul_f64(rand::random_range(0.5..1.0))).await;
            pause = LONGEST_PUT_OFF.min(2 * pause);
            if Instant::now() > give_up_at {
                return Err(Error::CONTENDED);
            }
        }
    }

    async fn take_batch(self: &Arc<Self>, mut jobs: Vec<Job>) {
        let started = Instant::now();
        fail(
            jobs.extract_if(.., |job| job.give_up_at < started),
            &Error::OVERLOADED,
        );
        if !jobs.is_empty() {
            histogram!("hotseat_change_batch_size").record(jobs.len() as f64);
            self.commit(jobs, Try::First).await;
            histogram!("hotseat_change_seconds").record(started.elapsed());
        }
    }

    async fn commit(self: &Arc<Self>, jobs: Vec<Job>, attempt: Try) {
        let (pool, patience) = match attempt {
            Try::First => (&self.writers, Patience::Brief),
            Try::Again { .. } if jobs.len() > 1 => (&self.retries, Patience::Brief),
            Try::Again { .. } => (&self.retries, Patience::Long),
        };
        let commands: Vec<_> = jobs.iter().map(|job| &*job.command).collect();
        let transaction =
            pool.transact_by_index(patience, async |db| self.run(db, &commands, attempt).await);
        match transaction.await {
            Ok((batch, replies)) => tell(&self.inventory, &batch, jobs, replies),
            Err(error) => self.recover(jobs, attempt, error),
        }
    }

    async fn run(
        &self,
        db: &mut Db,
        commands: &[&Command],
        attempt: Try,
    ) -> ledger::Result<(Batch, Vec<Reply>)> {
        let mut ids: Vec<_> = commands.iter().map(|command| command.booking).collect();
        // They stay in their order, since those beyond a batch's bound wait for the next.
        let mut seen = HashSet::default();
        ids.retain(|&id| seen.insert(id));
        let mut snapshot = Snapshot::default();
        changes::lock(db, &mut snapshot, &ids).await?;
        changes::load(db, &mut snapshot, commands, attempt != Try::First).await?;
        snapshot.shows = self.shows_of(&snapshot).await?;

        let mut batch = Batch::new(snapshot);
        let replies = commands
            .iter()
            .map(|command| decide(&mut batch, command))
            .collect();
        changes::make_offers(db, &mut batch).await?;
        changes::write(db, &batch).await?;
        Ok((batch, replies))
    }

    async fn shows_of(
        &self,
        snapshot: &Snapshot,
    ) -> ledger::Result<HashMap<ShowKey, ShowWithLayout>> {
        let mut shows = HashMap::default();
        for record in snapshot.records.values() {
            let key = record.booking.show_key;
            if let Entry::Vacant(entry) = shows.entry(key) {
                entry.insert(self.catalog.show_with_key(key).await?);
            }
        }
        Ok(shows)
    }

    /// One command may be at fault, so a batch is tried again in halves until that one is alone.
    fn recover(self: &Arc<Self>, mut jobs: Vec<Job>, attempt: Try, error: ledger::Error) {
        let is_outage = error.is_transient() && !error.is_conflict() && !error.is_lock_timeout();
        let again = Try::Again { conflicts: 0 };
        match attempt {
            // It may have committed. Every command is safe to repeat.
            _ if is_outage => fail(jobs, &error.into()),
            _ if jobs.len() > 1 => {
                counter!("hotseat_change_batches_split_total").increment(1);
                self.retry(jobs.split_off(jobs.len() / 2), again);
                self.retry(jobs, again);
            }
            Try::First => self.retry(jobs, again),
            Try::Again { conflicts } if error.is_conflict() && conflicts < MAX_CONFLICTS => {
                self.retry(
                    jobs,
                    Try::Again {
                        conflicts: conflicts + 1,
                    },
                );
            }
            Try::Again { .. } => fail(jobs, &error.into()),
        }
    }

    fn retry(self: &Arc<Self>, jobs: Vec<Job>, attempt: Try) {
        let this = self.clone();
        tokio::spawn(async move { this.commit(jobs, attempt).await });
    }

    pub(super) fn gauge_worker(self: &Arc<Self>) -> Worker {
        Worker::new(
            "change_queue",
            Duration::from_secs(1),
            self,
            async |this: Arc<Self>| {
                gauge!("hotseat_queue_depth", "queue" => "change").set(this.queue.len() as f64);
                Ok(Next::AfterPause)
            },
        )
    }
}

/// A rule changes the batch only when it has succeeded, so even its panic harms no other command.
fn decide(batch: &mut Batch, command: &Command) -> Reply {
    match catch_unwind(AssertUnwindSafe(|| batch.decide(command))) {
        Ok(Ok(outcome)) => Reply::Answer(Ok(outcome)),
        Ok(Err(NoEffect::Refused(refusal))) => Reply::Answer(Err(refusal.into())),
        Ok(Err(NoEffect::Busy)) => Reply::PutOff,
        Err(_) => Reply::Answer(Err(Error::Internal("a rule panicked".into()))),
    }
}

fn fail(jobs: impl IntoIterator<Item = Job>, error: &Error) {
    for job in jobs {
        _ = job.reply.send(Reply::Answer(Err(error.clone())));
    }
}

//! Group commit: a writer takes whichever winners have gathered, and never waits for more.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use metrics::histogram;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::active::ActiveShow;
use super::{Inventory, Outcome, Request};
use crate::domain::SeatRow;
use crate::ledger::holds;
use crate::service::Error;

const MAX_BATCH_HOLDS: usize = 512;
const MAX_BATCH_SEATS: usize = 4_096;
/// Two batches: a longer queue would add delay and no throughput.
const MAX_QUEUED: usize = 2 * MAX_BATCH_HOLDS;
/// A show with fewer than this waiting gets in past that bound, so a storm on another refuses nobody.
const QUIET_SHARE: usize = 64;
/// Leaves a commit the time to finish before the hold's grants lapse.
const MAX_WAIT: Duration = Duration::from_secs(2);

struct Winner {
    active: Arc<ActiveShow>,
    request: Request,
    won_at: Instant,
}

#[derive(Default)]
pub(super) struct CommitQueue {
    winners: Mutex<VecDeque<Winner>>,
    arrival: Notify,
}

impl CommitQueue {
    pub fn len(&self) -> usize {
        self.winners.lock().len()
    }

    /// Asked before seats are granted. Winners are then never turned away, so the queue can pass its
    /// bound by the scripts under way.
    pub fn has_room(&self, show: &ActiveShow) -> bool {
        self.len()
            < if show.queued.load(Relaxed) < QUIET_SHARE {
                2 * MAX_QUEUED
            } else {
                MAX_QUEUED
            }
    }

    pub fn push(&self, active: Arc<ActiveShow>, request: Request) {
        active.queued.fetch_add(1, Relaxed);
        let mut winners = self.winners.lock();
        winners.push_back(Winner {
            active,
            request,
            won_at: Instant::now(),
        });
        if winners.len() == 1 {
            self.arrival.notify_one();
        }
    }

    async fn next_batch(&self) -> Vec<Winner> {
        loop {
            {
                let mut winners = self.winners.lock();
                let mut seats = 0;
                let fits = |winner: &&Winner| {
                    seats += winner.request.draft.seats.len();
                    seats <= MAX_BATCH_SEATS
                };
                let count = winners
                    .iter()
                    .take(MAX_BATCH_HOLDS)
                    .take_while(fits)
                    .count();
                if count < winners.len() {
                    self.arrival.notify_one();
                }
                if count > 0 {
                    return winners
                        .drain(..count)
                        .inspect(|winner| _ = winner.active.queued.fetch_sub(1, Relaxed))
                        .collect();
                }
            }
            self.arrival.notified().await;
            // Lets the winners that Redis named in the same breath join this batch.
            tokio::task::yield_now().await;
        }
    }
}

impl Inventory {
    pub(super) async fn write_holds(self: Arc<Self>) {
        loop {
            let mut batch = self.queue.next_batch().await;
            histogram!("hotseat_commit_wait_seconds").record(batch[0].won_at.elapsed());
            let now = Instant::now();
            let is_up = self.commits.is_up();
            for late in batch.extract_if(.., |winner| !is_up || now - winner.won_at > MAX_WAIT) {
                self.turn_away(
                    late,
                    if is_up {
                        Error::OVERLOADED
                    } else {
                        Error::POSTGRES_DOWN
                    },
                );
            }
            if !batch.is_empty() {
                self.commit(batch).await;
            }
        }
    }

    async fn commit(self: &Arc<Self>, batch: Vec<Winner>) {
        let started = Instant::now();
        let drafts: Vec<_> = batch.iter().map(|winner| &winner.request.draft).collect();
        let result = self
            .commits
            .write(async |db| holds::commit(db, &drafts).await)
            .await;
        histogram!("hotseat_commit_seconds").record(started.elapsed());
        histogram!("hotseat_commit_batch_size").record(batch.len() as f64);

        match result.map_err(Error::from) {
            Ok(mut committed) => {
                for Winner {
                    active,
                    request:
                        Request {
                            mut draft, reply, ..
                        },
                    ..
                } in batch
                {
                    let outcome = match committed.take(&mut draft) {
                        Some(rows) => {
                            self.copy_soon(active, rows);
                            Outcome::Committed(draft)
                        }
                        None => Outcome::NotMade(draft),
                    };
                    _ = reply.send(Ok(outcome));
                }
            }
            // The commit may have happened, so nothing is undone: the retry or the next sync settles it.
            Err(error) => batch
                .into_iter()
                .for_each(|winner| winner.request.answer(Err(error.clone()))),
        }
    }

    /// For a winner that was never sent to Postgres, whose seats can therefore go back at once.
    fn turn_away(
        self: &Arc<Self>,
        Winner {
            active, request, ..
        }: Winner,
        error: Error,
    ) {
        let this = self.clone();
        self.copying.spawn(async move {
            let rows: Vec<_> = request
                .draft
                .seats
                .iter()
                .copied()
                .map(SeatRow::never_claimed)
                .collect();
            _ = this
                .live
                .apply(&active.live, &rows, Some(request.draft.id))
                .await;
            request.answer(Err(error));
        });
    }
}

//! Committing the holds that Redis has granted, those of all shows in one statement.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use metrics::histogram;
use tokio::sync::oneshot;

use super::active::ActiveShow;
use super::{Grant, Inventory};
use crate::domain::timings::MAX_COMMIT_WAIT;
use crate::domain::{Booking, SeatRow, ShowWithLayout};
use crate::ledger::holds;
use crate::service::batcher::Bounds;
use crate::service::{Error, Result};

pub(super) static BOUNDS: Bounds<Winner> = Bounds {
    name: "hold_writer",
    workers: 2,
    batch_items: 512,
    batch_weight: 4_096,
    weigh: |winner| winner.draft.items.len(),
};

/// Two batches: a longer queue would add delay and no throughput.
const MAX_QUEUED: usize = 1_024;
/// A show with fewer than this waiting gets in past that bound, so a storm on another refuses nobody.
const QUIET_SHARE: usize = 64;

pub(super) struct Winner {
    active: Arc<ActiveShow>,
    draft: Booking,
    are_seats_new: bool,
    won_at: Instant,
    reply: oneshot::Sender<Result<Commit>>,
}

#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum Commit {
    Made(Booking),
    /// Its id is in use, or Redis was wrong about a seat or the show. Its grants still stand.
    NotMade,
}

impl Inventory {
    /// Asked before seats are granted. Winners are then never turned away, so the queue can
    /// exceed its bound by the scripts under way.
    pub(super) fn has_room_to_commit(&self, show: &ActiveShow) -> bool {
        let is_quiet = show.queued.load(Relaxed) < QUIET_SHARE;
        self.winners.len() < if is_quiet { 2 * MAX_QUEUED } else { MAX_QUEUED }
    }

    pub async fn commit_hold(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        grant: &Grant,
        draft: Booking,
    ) -> Result<Commit> {
        let active = self.active(show);
        active.queued.fetch_add(1, Relaxed);
        let (reply, commit) = oneshot::channel();
        let winner = Winner {
            active,
            draft,
            are_seats_new: grant.are_new,
            won_at: Instant::now(),
            reply,
        };
        if self.winners.push(winner) {
            let this = self.clone();
            tokio::spawn(async move { this.winners.work(|batch| this.write_holds(batch)).await });
        }
        commit.await?
    }

    async fn write_holds(self: &Arc<Self>, mut batch: Vec<Winner>) {
        let started = Instant::now();
        histogram!("hotseat_commit_wait_seconds").record(started - batch[0].won_at);
        for winner in &batch {
            winner.active.queued.fetch_sub(1, Relaxed);
        }
        if !self.commits.is_up() {
            return self.turn_away(batch, Error::POSTGRES_DOWN);
        }
        let is_late = |winner: &mut Winner| started - winner.won_at > MAX_COMMIT_WAIT;
        self.turn_away(batch.extract_if(.., is_late).collect(), Error::OVERLOADED);
        if batch.is_empty() {
            return;
        }

        let drafts: Vec<_> = batch.iter().map(|winner| &winner.draft).collect();
        let look_new = batch.iter().all(|winner| winner.are_seats_new);
        let result = self
            .commits
            .write(async |db| holds::commit(db, &drafts, look_new).await)
            .await;
        histogram!("hotseat_commit_seconds").record(started.elapsed());
        histogram!("hotseat_commit_batch_size").record(batch.len() as f64);

        // After an error the commit may have happened, so nothing is undone. The retry or the next
        // sync finds out.
        let mut result = result.map_err(Error::from);
        for Winner {
            active,
            mut draft,
            reply,
            ..
        } in batch
        {
            let commit = match &mut result {
                Ok(committed) => match committed.take(&mut draft) {
                    Some(rows) => {
                        self.gather_copies(active, rows);
                        Ok(Commit::Made(draft))
                    }
                    None => Ok(Commit::NotMade),
                },
                Err(error) => Err(error.clone()),
            };
            _ = reply.send(commit);
        }
    }

    /// For winners that were never sent to Postgres, whose seats can therefore go back at once.
    fn turn_away(self: &Arc<Self>, winners: Vec<Winner>, error: Error) {
        for Winner {
            active,
            draft,
            reply,
            ..
        } in winners
        {
            let this = self.clone();
            let error = error.clone();
            self.copying.spawn(async move {
                let rows: Vec<_> = draft
                    .seats()
                    .into_iter()
                    .map(SeatRow::never_claimed)
                    .collect();
                _ = this.live.apply(&active.live, &rows, Some(draft.id)).await;
                _ = reply.send(Err(error));
            });
        }
    }
}

//! Telling Redis what Postgres has committed. A copy that is lost is sent again by the next sync.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use super::Inventory;
use super::active::ActiveShow;
use crate::domain::{BookingId, SeatNo, SeatRow, SeatState, ShowWithLayout};
use crate::ledger::seats;
use crate::service::{Error, Result};

/// Grants keep a new hold's seats meanwhile, so only seat maps wait for this.
const GATHER: Duration = Duration::from_millis(110);
const TICK: Duration = Duration::from_millis(5);
const TRIES: usize = 3;

impl Inventory {
    /// For a change that must be in force on every instance before it is answered.
    pub async fn copy_now(&self, show: &ShowWithLayout, rows: &[SeatRow]) {
        let active = self.active(show);
        self.copy(&active, rows, None).await;
        active.seat_chooser.lock().note(rows);
    }

    /// For new holds, which are sent together.
    pub(super) fn copy_soon(&self, active: Arc<ActiveShow>, mut rows: Vec<SeatRow>) {
        let mut uncopied = active.uncopied.lock();
        if uncopied.is_empty() {
            std::mem::swap(&mut *uncopied, &mut rows);
            drop(uncopied);
            self.gathering
                .lock()
                .push_back((Instant::now() + GATHER, active));
        } else {
            uncopied.extend(rows);
        }
    }

    /// The shows that fall due in one tick share a task, and a pipeline.
    pub(super) async fn copy_in_time(self: Arc<Self>) {
        loop {
            tokio::time::sleep(TICK).await;
            self.copy_due(Instant::now());
        }
    }

    fn copy_due(self: &Arc<Self>, by: Instant) {
        let mut gathering = self.gathering.lock();
        let due = gathering.partition_point(|(at, _)| *at <= by);
        if due > 0 {
            let this = self.clone();
            let shows = gathering.drain(..due).collect::<Vec<_>>();
            self.copying.spawn(async move {
                join_all(shows.iter().map(|(_, active)| this.copy_gathered(active))).await
            });
        }
    }

    /// Waits until Redis has been told of every hold that was committed.
    pub async fn flush_copies(self: &Arc<Self>) {
        self.copy_due(Instant::now() + GATHER);
        self.copying.close();
        self.copying.wait().await;
    }

    pub(super) async fn copy_gathered(&self, active: &ActiveShow) {
        let rows = std::mem::take(&mut *active.uncopied.lock());
        self.copy(active, &rows, None).await;
    }

    /// Replaces a booking's grants with the true rows. Returns the seats that someone else has.
    pub async fn withdraw(
        &self,
        show: &ShowWithLayout,
        booking: BookingId,
        seats: &[SeatNo],
    ) -> Result<Vec<SeatNo>> {
        let rows = self
            .ledger
            .run(async |db| seats::read(db, show.key, seats).await)
            .await?;
        let active = self.active(show);
        self.copy(&active, &rows, Some(booking)).await;
        active.seat_chooser.lock().note(&rows);
        let taken = rows
            .iter()
            .filter(|row| row.state != SeatState::Free && row.owner != booking);
        Ok(taken.map(|row| row.seat).collect())
    }

    async fn copy(&self, active: &ActiveShow, rows: &[SeatRow], withdrawn: Option<BookingId>) {
        // A cluster's client gives up on a slot that keeps moving. A Redis that is down refuses at once.
        for _ in 0..TRIES {
            match self
                .live
                .apply(&active.live, rows, withdrawn)
                .await
                .map_err(Error::from)
            {
                Ok(()) => return,
                Err(Error::Internal(error)) => {
                    return tracing::error!(%error, "seats could not be copied to Redis");
                }
                Err(_) => {}
            }
        }
    }
}

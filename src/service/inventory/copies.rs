//! Telling Redis what Postgres has committed. A copy that is lost is sent again by the next sync.

use std::sync::Arc;
use std::time::Duration;

use super::Inventory;
use super::active::ActiveShow;
use crate::domain::{BookingId, House, SeatNo, SeatRow, SeatState};
use crate::ledger::seats;
use crate::service::{Error, Result};

/// Grants keep a new hold's seats meanwhile, so only seat maps wait for this.
const GATHER: Duration = Duration::from_millis(80);

impl Inventory {
    /// For a change that must be in force on every instance before it is answered.
    pub async fn copy_now(&self, house: &House, rows: &[SeatRow]) {
        self.copy(&self.active(house), rows, None).await;
    }

    /// For new holds, which are sent together.
    pub(super) fn copy_soon(self: &Arc<Self>, active: Arc<ActiveShow>, rows: Vec<SeatRow>) {
        let mut uncopied = active.uncopied.lock();
        let is_first = uncopied.is_empty();
        uncopied.extend(rows);
        drop(uncopied);
        if is_first {
            let this = self.clone();
            self.copying.spawn(async move {
                tokio::time::sleep(GATHER).await;
                this.copy_gathered(&active).await;
            });
        }
    }

    pub(super) async fn copy_gathered(&self, active: &ActiveShow) {
        let rows = std::mem::take(&mut *active.uncopied.lock());
        self.copy(active, &rows, None).await;
    }

    /// Replaces a booking's grants with the true rows. Returns the seats that someone else has.
    pub async fn withdraw(&self, house: &House, booking: BookingId, seats: &[SeatNo]) -> Result<Vec<SeatNo>> {
        let rows = self.ledger.run(async |db| seats::read(db, house.show.key, seats).await).await?;
        self.copy(&self.active(house), &rows, Some(booking)).await;
        let taken = rows.iter().filter(|row| row.state != SeatState::Free && row.owner != booking);
        Ok(taken.map(|row| row.seat).collect())
    }

    async fn copy(&self, active: &ActiveShow, rows: &[SeatRow], withdrawn: Option<BookingId>) {
        if let Err(Error::Internal(error)) =
            self.live.apply(&active.live, rows, withdrawn).await.map_err(Error::from)
        {
            tracing::error!(%error, "seats could not be copied to Redis");
        }
    }
}

//! Seats across both stores. A hold goes through [`hold_batcher`] (Redis), [`hold_writer`]
//! (Postgres) and [`copies`] (back to Redis); [`sync`] mends whatever a fault left between them.

mod active;
mod blocks;
mod choosing;
mod copies;
mod hold_batcher;
mod hold_writer;
mod hot_shows;
mod maps;
mod sync;
mod watchers;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio_util::task::TaskTracker;

use self::active::ActiveShow;
pub use self::blocks::Block;
use self::hold_batcher::HoldBatcher;
pub use self::hold_batcher::{Grant, RedisDecision};
pub use self::hold_writer::Commit;
use self::hold_writer::Winner;
pub use self::hot_shows::HotShow;
pub use self::maps::{Rendered, SeatMap, View};
pub use self::watchers::Frame;
use super::Stores;
use super::batcher::Batcher;
use super::supervisor::Worker;
use crate::domain::{ShowKey, timings};
use crate::ledger::Ledger;
use crate::live::Live;

const MAX_ACTIVE_SHOWS: usize = 20_000;
const SYNCS_AT_ONCE: usize = 3;
/// A block may be a whole stadium.
const BULK_DEADLINE: Duration = Duration::from_secs(30);

pub struct Inventory {
    live: Arc<Live>,
    ledger: Ledger,
    commits: Ledger,
    syncs: Ledger,
    bulk: Ledger,
    active: Cache<ShowKey, Arc<ActiveShow>>,
    asks: Arc<HoldBatcher>,
    winners: Batcher<Winner>,
    /// Shows with seats to copy, and when each is due.
    gathering: Mutex<VecDeque<(Instant, Arc<ActiveShow>)>>,
    /// Copies on their way to Redis, which a shutdown waits for.
    copying: TaskTracker,
}

impl Inventory {
    pub fn new(Stores { ledger, live }: &Stores) -> Self {
        Self {
            live: live.clone(),
            ledger: ledger.clone(),
            commits: ledger.separate_pool(hold_writer::BOUNDS.workers, ledger.deadline()),
            syncs: ledger.separate_pool(SYNCS_AT_ONCE, ledger.deadline()),
            bulk: ledger.separate_pool(1, BULK_DEADLINE),
            active: Cache::new(MAX_ACTIVE_SHOWS),
            asks: Arc::new(Batcher::new(&hold_batcher::SHARED_QUEUE)),
            winners: Batcher::new(&hold_writer::BOUNDS),
            gathering: Mutex::default(),
            copying: TaskTracker::new(),
        }
    }

    pub fn workers(self: &Arc<Self>) -> [Worker; 2] {
        [
            Worker::new("copies", timings::COPY_TICK, self, Self::copy_what_is_due),
            Worker::new("activity", active::TICK, self, Self::review_activity),
        ]
    }
}

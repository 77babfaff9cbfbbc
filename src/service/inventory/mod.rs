//! Seats across both stores. A hold passes through [`gate`] (Redis), [`writer`] (Postgres) and
//! [`copies`] (back to Redis); [`sync`] mends whatever a fault left between them.

mod active;
mod blocks;
mod copies;
mod hold_batcher;
mod hot_shows;
mod maps;
mod seat_chooser;
mod sync;
mod watchers;
mod writer;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use quick_cache::sync::Cache;
use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;

use self::active::ActiveShow;
pub use self::blocks::Block;
pub use self::hot_shows::HotShow;
pub use self::maps::{Rendered, SeatMap, View};
use self::seat_chooser::SeatSearch;
pub use self::seat_chooser::Task;
pub use self::watchers::Frame;
use self::writer::CommitQueue;
use super::{Result, Stores};
use crate::domain::{Booking, Refusal, ShowKey};
use crate::ledger::Ledger;
use crate::live::{Answer, Intent, Limits, Live};

const MAX_ACTIVE_SHOWS: usize = 20_000;
const WRITERS: usize = 2;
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
    queue: CommitQueue,
    /// Shows with new holds to copy, and when each is due.
    gathering: Mutex<VecDeque<(Instant, Arc<ActiveShow>)>>,
    /// Copies on their way to Redis, which a shutdown waits for.
    copying: TaskTracker,
}

/// What became of a request for seats.
pub enum Outcome {
    /// Postgres has committed the hold.
    Committed(Booking),
    /// Redis granted the seats and Postgres did not make the booking. The grants still stand.
    NotMade(Booking),
    /// Redis would not give these seats.
    Lost(Refusal),
    /// Redis had some other last word.
    Answered(Answer),
}

/// A request on its way. It is served to the end whether or not its caller still waits.
struct Request {
    intent: Intent,
    draft: Booking,
    limits: Limits,
    errand: Option<Box<SeatSearch>>,
    reply: oneshot::Sender<Result<Outcome>>,
}

impl Request {
    fn answer(self, outcome: Result<Outcome>) {
        _ = self.reply.send(outcome);
    }
}

impl Inventory {
    pub fn new(Stores { ledger, live }: &Stores) -> Self {
        Self {
            live: live.clone(),
            ledger: ledger.clone(),
            commits: ledger.separate_pool(WRITERS, ledger.deadline()),
            syncs: ledger.separate_pool(SYNCS_AT_ONCE, ledger.deadline()),
            bulk: ledger.separate_pool(1, BULK_DEADLINE),
            active: Cache::new(MAX_ACTIVE_SHOWS),
            queue: CommitQueue::default(),
            gathering: Mutex::default(),
            copying: TaskTracker::new(),
        }
    }

    pub fn loops(self: &Arc<Self>) -> Vec<BoxFuture<'static, ()>> {
        let writers = (0..WRITERS).map(|_| self.clone().write_holds().boxed());
        writers
            .chain([
                self.clone().copy_in_time().boxed(),
                self.clone().watch_activity().boxed(),
            ])
            .collect()
    }
}

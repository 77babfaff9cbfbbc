//! Live seat maps. One loop a show reads Redis for all of an instance's watchers. Only the latest frame
//! is kept, so a watcher that falls behind finds that it has missed one, and needs a snapshot.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, MissedTickBehavior};

use super::active::ActiveShow;
use super::{Inventory, SeatMap, View};
use crate::domain::ShowWithLayout;
use crate::ledger;
use crate::service::Result;
use crate::service::catalog::Catalog;
use crate::service::supervisor::{report_job, survive};

const READ_EVERY: Duration = Duration::from_millis(80);
/// Keeps proxies from closing a quiet stream, and finds the watchers that have gone.
const HEARTBEAT: Duration = Duration::from_secs(15);

pub struct Frame {
    pub number: u64,
    pub map: Arc<SeatMap>,
    /// The same map, if nothing has changed.
    pub previous: Arc<SeatMap>,
    messages: Mutex<HashMap<(View, bool), Bytes>>,
}

impl Frame {
    fn new(number: u64, previous: Arc<SeatMap>, map: Arc<SeatMap>) -> Arc<Self> {
        Arc::new(Self {
            number,
            map,
            previous,
            messages: Mutex::default(),
        })
    }

    /// Rendered once for all who want it.
    pub fn message(&self, view: View, is_snapshot: bool, render: impl FnOnce() -> Bytes) -> Bytes {
        self.messages
            .lock()
            .entry((view, is_snapshot))
            .or_insert_with(render)
            .clone()
    }
}

impl Inventory {
    /// The frames end if the show is deleted, or its seats are numbered anew.
    pub async fn watch(
        self: &Arc<Self>,
        catalog: &Arc<Catalog>,
        show: &ShowWithLayout,
    ) -> Result<watch::Receiver<Arc<Frame>>> {
        let map = self.seat_map(show).await?;
        let active = self.active(show);
        let mut frames = active.frames.lock();
        let frames = frames.get_or_insert_with(|| {
            let frames = watch::Sender::new(Frame::new(0, map.clone(), map));
            let broadcast = self
                .clone()
                .broadcast(catalog.clone(), active.clone(), frames.clone());
            let active = active.clone();
            tokio::spawn(async move {
                if survive("watchers", broadcast).await.is_none() {
                    // Ends the streams, whose clients then begin again.
                    active.frames.lock().take();
                }
            });
            frames
        });
        Ok(frames.subscribe())
    }

    async fn broadcast(
        self: Arc<Self>,
        catalog: Arc<Catalog>,
        active: Arc<ActiveShow>,
        frames: watch::Sender<Arc<Frame>>,
    ) {
        let mut ticks = tokio::time::interval(READ_EVERY);
        let mut sent_at = Instant::now();
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            ticks.tick().await;
            let show = catalog.show(&active.id).await;
            let is_gone = show.as_ref().map_or_else(
                |error| matches!(error, ledger::Error::Refused(_)),
                |show| show.key != active.key,
            );
            if active
                .frames
                .lock()
                .take_if(|frames| is_gone || frames.is_closed())
                .is_some()
            {
                return;
            }
            // A browser does not reconnect after an error, so the stream waits out an outage.
            let last = frames.borrow().clone();
            let map = async { self.latest_seat_map(&show?).await }
                .await
                .unwrap_or_else(|error| {
                    report_job("watchers", &error);
                    last.map.clone()
                });
            if !Arc::ptr_eq(&map, &last.map) || sent_at.elapsed() > HEARTBEAT {
                frames.send_replace(Frame::new(last.number + 1, last.map.clone(), map));
                sent_at = Instant::now();
            }
        }
    }
}

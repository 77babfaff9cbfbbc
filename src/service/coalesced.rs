//! Work that many callers want and one should do.

use parking_lot::RwLock;
use tokio::sync::Mutex;
use tokio::time::Instant;

pub(super) struct Coalesced<T> {
    latest: RwLock<Option<Run<T>>>,
    turn: Mutex<()>,
}

#[derive(Clone)]
pub(super) struct Run<T> {
    pub began: Instant,
    pub result: T,
}

impl<T> Default for Coalesced<T> {
    fn default() -> Self {
        Self {
            latest: RwLock::new(None),
            turn: Mutex::new(()),
        }
    }
}

impl<T: Clone> Coalesced<T> {
    /// The result of a run that began at `oldest` or later, which is `work` if there is no other.
    pub async fn since(&self, oldest: Instant, work: impl AsyncFnOnce(Option<Run<T>>) -> T) -> T {
        let recent = || {
            self.latest
                .read()
                .as_ref()
                .filter(|run| run.began >= oldest)
                .map(|run| run.result.clone())
        };
        if let Some(result) = recent() {
            return result;
        }
        let _turn = self.turn.lock().await;
        if let Some(result) = recent() {
            return result;
        }
        let began = Instant::now();
        let previous = self.latest.read().clone();
        // Boxed, so that callers who only wait do not carry the work's state.
        let result = Box::pin(work(previous)).await;
        *self.latest.write() = Some(Run {
            began,
            result: result.clone(),
        });
        result
    }
}

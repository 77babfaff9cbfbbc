//! Works off the outbox.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::outbox::{self, Job, Queue};

const JOBS_AT_ONCE: i64 = 16;
const IDLE_PAUSE: Duration = Duration::from_millis(250);
/// How long the jobs of an instance that dies wait. A job that takes longer may run twice at once.
const LEASE: Duration = Duration::from_secs(15);
const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

pub(super) enum Step {
    Done,
    /// There is more to do now.
    Continue,
    /// Ask again later, as after a failure.
    Wait,
}

pub(super) async fn relay(
    ledger: &Ledger,
    queue: Queue,
    work: impl AsyncFnOnce(&Job) -> Result<Step> + Copy,
) {
    loop {
        let jobs = ledger
            .run(async |db| outbox::claim(db, queue, JOBS_AT_ONCE, LEASE).await)
            .await
            .unwrap_or_default();
        if jobs.is_empty() {
            sleep(IDLE_PAUSE).await;
        }
        let mut running = Vec::new();
        for job in jobs {
            running.push(async move {
                let step = work(&job).await.unwrap_or_else(|error| {
                    report(&queue.name(), &error);
                    Step::Wait
                });
                let note = ledger.run(async |db| match step {
                    Step::Done => outbox::finish(db, &job).await,
                    Step::Continue => outbox::postpone(db, &job, Duration::ZERO).await,
                    Step::Wait => outbox::postpone(db, &job, backoff(job.attempts)).await,
                });
                // If that is lost, the job comes up again when its lease ends.
                _ = note.await;
            });
        }
        join_all(running).await;
    }
}

/// Outages show in the metrics, and would flood the log.
pub(super) fn report(worker: &str, error: &Error) {
    match error {
        Error::Unavailable(_) => tracing::debug!(worker, %error, "a job has to wait"),
        _ => tracing::error!(worker, %error, "a job failed"),
    }
}

fn backoff(attempts: i32) -> Duration {
    Duration::from_millis(250 << attempts.clamp(1, 20))
        .min(LONGEST_BACKOFF)
        .mul_f64(rand::random_range(0.7..1.0))
}

//! Works off the outbox.

use std::time::Duration;

use futures_util::future::join_all;
use metrics::gauge;
use tokio::time::sleep;

use super::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::outbox::{self, Backlog, Job, Queue};

const JOBS_AT_ONCE: i64 = 16;
const NOTE_TRIES: usize = 4;
pub(super) const REPORT_EVERY: Duration = Duration::from_secs(2);
const IDLE_PAUSE: Duration = Duration::from_millis(250);
/// How long the jobs of an instance that dies wait. A job that takes longer may run twice at once.
const LEASE: Duration = Duration::from_secs(15);
/// A mail may first have to wait for its PDF, and no key stops it from going out twice.
const DELIVERY_LEASE: Duration = Duration::from_secs(60);
const LONGEST_BACKOFF_MS: u64 = 600_000;

pub(super) enum Step {
    Done,
    /// There is more to do now.
    Continue,
    /// Ask again later, as after a failure.
    Wait,
    /// Waits, and keeps why for an admin.
    Failed(String),
    /// Waits for an admin.
    Park(String),
}

pub(super) async fn relay(
    ledger: &Ledger,
    queue: Queue<'_>,
    work: impl AsyncFnOnce(&Job) -> Result<Step> + Copy,
) {
    let lease = if matches!(queue, Queue::Deliveries(_)) {
        DELIVERY_LEASE
    } else {
        LEASE
    };
    loop {
        let jobs = ledger
            .run(async |db| outbox::claim(db, queue, JOBS_AT_ONCE, lease).await)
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
                let note = || {
                    ledger.run(async |db| match &step {
                        Step::Done => outbox::finish(db, &job).await,
                        Step::Continue => {
                            outbox::postpone(db, &job, Some(Duration::ZERO), None).await
                        }
                        Step::Wait => {
                            outbox::postpone(db, &job, Some(backoff(job.attempts)), None).await
                        }
                        Step::Failed(why) => {
                            outbox::postpone(db, &job, Some(backoff(job.attempts)), Some(why)).await
                        }
                        Step::Park(why) => outbox::postpone(db, &job, None, Some(why)).await,
                    })
                };
                // If that is lost, the job comes up again when its lease ends.
                for _ in 0..NOTE_TRIES {
                    let Err(error) = note().await else { break };
                    report(&queue.name(), &error.into());
                    sleep(IDLE_PAUSE).await;
                }
            });
        }
        join_all(running).await;
    }
}

/// `queues` are those that are reported even when empty.
pub(super) async fn report_backlog(ledger: Ledger, mut queues: Vec<String>) {
    loop {
        if let Ok(backlog) = ledger.run(async |db| outbox::backlog(db).await).await {
            let new: Vec<_> = backlog
                .iter()
                .map(|found| found.queue.clone())
                .filter(|queue| !queues.contains(queue))
                .collect();
            queues.extend(new);
            for queue in &queues {
                let empty = Backlog::default();
                let found = backlog
                    .iter()
                    .find(|found| found.queue == *queue)
                    .unwrap_or(&empty);
                gauge!("hotseat_outbox_jobs", "queue" => queue.clone()).set(found.jobs as f64);
                gauge!("hotseat_outbox_parked", "queue" => queue.clone()).set(found.parked as f64);
                gauge!("hotseat_outbox_age_seconds", "queue" => queue.clone())
                    .set(found.oldest_seconds);
            }
        }
        sleep(REPORT_EVERY).await;
    }
}

/// Outages show in the metrics, and would flood the log.
pub(super) fn report(worker: &str, error: &Error) {
    match error {
        Error::Unavailable(_) => tracing::debug!(worker, %error, "a job has to wait"),
        _ => tracing::error!(worker, %error, "a job failed"),
    }
}

/// In whole milliseconds: Postgres takes no interval with nanoseconds.
fn backoff(attempts: i32) -> Duration {
    let longest_ms = LONGEST_BACKOFF_MS.min(250 << attempts.clamp(1, 20));
    Duration::from_millis(rand::random_range(longest_ms * 7 / 10..longest_ms))
}

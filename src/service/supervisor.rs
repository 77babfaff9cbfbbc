//! Runs every background loop. A loop is one step, which is repeated; its failures and panics are
//! logged and counted here, and it goes on.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::JoinSet;

use super::{Error, Result};

/// What follows a step that has worked.
pub enum Next {
    /// There is more to do.
    Now,
    AfterPause,
    /// The instance cannot go on.
    ShutDown(anyhow::Error),
}

pub struct Worker {
    name: String,
    /// After a failure too.
    pause: Duration,
    step: Box<dyn FnMut() -> BoxFuture<'static, Result<Next>> + Send>,
}

impl Next {
    pub fn now_if(has_more: bool) -> Self {
        if has_more {
            Self::Now
        } else {
            Self::AfterPause
        }
    }
}

impl Worker {
    pub fn new<S, F>(
        name: impl Into<String>,
        pause: Duration,
        service: &Arc<S>,
        step: impl Fn(Arc<S>) -> F + Send + 'static,
    ) -> Self
    where
        S: Send + Sync + 'static,
        F: Future<Output = Result<Next>> + Send + 'static,
    {
        let service = service.clone();
        Self {
            name: name.into(),
            pause,
            step: Box::new(move || step(service.clone()).boxed()),
        }
    }

    async fn run(mut self) -> anyhow::Error {
        count_errors(&self.name, 0);
        let mut last_failure = None;
        loop {
            match survive(&self.name, (self.step)()).await {
                Some(Ok(Next::ShutDown(why))) => return why,
                Some(Ok(next)) => {
                    if last_failure.take().is_some() {
                        tracing::info!(worker = self.name, "a worker has recovered");
                    }
                    if matches!(next, Next::Now) {
                        continue;
                    }
                }
                Some(Err(error)) => self.report(&error, &mut last_failure),
                None => {}
            }
            tokio::time::sleep(self.pause).await;
        }
    }

    /// An outage fails every step alike, and is logged once.
    fn report(&self, error: &Error, last_failure: &mut Option<String>) {
        count_errors(&self.name, 1);
        let failure = Some(error.to_string());
        if failure == *last_failure {
            return;
        }
        *last_failure = failure;
        match error {
            Error::Unavailable(why) => {
                tracing::warn!(worker = self.name, error = why, "a worker failed")
            }
            _ => tracing::error!(worker = self.name, %error, "a worker failed"),
        }
    }
}

/// The workers run until it is dropped.
#[derive(Default)]
pub struct Supervisor(JoinSet<anyhow::Error>);

impl Supervisor {
    pub fn start(&mut self, workers: impl IntoIterator<Item = Worker>) {
        for worker in workers {
            self.0.spawn(worker.run());
        }
    }

    /// Waits until a worker says that the instance cannot go on.
    pub async fn fatal_error(&mut self) -> anyhow::Error {
        match self.0.join_next().await {
            Some(ended) => ended.unwrap_or_else(Into::into),
            None => std::future::pending().await,
        }
    }
}

fn count_errors(worker: &str, count: u64) {
    metrics::counter!("hotseat_worker_errors_total", "worker" => worker.to_owned())
        .increment(count);
}

/// For one of the many jobs of a step, whose failure does not stop the others.
pub(super) fn report_job(worker: &str, error: &Error) {
    count_errors(worker, 1);
    match error {
        // A dead gateway would flood the log.
        Error::Unavailable(_) => tracing::debug!(worker, %error, "a job has to wait"),
        _ => tracing::error!(worker, %error, "a job failed"),
    }
}

/// Gives `None` if `work` panics. The panic's own message is on standard error.
pub(super) async fn survive<T>(worker: &str, work: impl Future<Output = T>) -> Option<T> {
    let result = AssertUnwindSafe(work).catch_unwind().await;
    if result.is_err() {
        count_errors(worker, 1);
        tracing::error!(worker, "a worker panicked");
    }
    result.ok()
}

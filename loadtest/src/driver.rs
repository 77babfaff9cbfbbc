//! Sends a workload's requests, in a closed or an open loop, and tallies the answers.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use hdrhistogram::Histogram;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::client::{Connection, Endpoint};
use crate::owners::Win;
use crate::workload::{Ask, RequestWriter, Workload, booking_id};

/// How long answers are waited for after the run's end.
const STRAGGLERS: Duration = Duration::from_secs(5);
/// The status under which a request that got no answer is counted.
pub const NO_ANSWER: u16 = 0;
const UNANSWERED: (u16, &[u8]) = (NO_ANSWER, &[]);

#[derive(Clone, Copy)]
pub struct Pace {
    pub connections: usize,
    /// Requests a second. Without it, each connection sends as soon as it has its answer.
    pub rate: Option<f64>,
    pub warm_up: Duration,
    pub measured: Duration,
    pub threads: usize,
}

pub struct Tally {
    /// Of the measured part: microseconds by status, from when each request was meant to be sent.
    /// A sale has its confirm's status, or its hold's if that failed.
    pub latencies: BTreeMap<u16, Histogram<u32>>,
    /// When the last measured answer came, from the start of the measured part.
    pub elapsed: Duration,
    /// Of the whole run.
    pub wins: Vec<Win>,
    /// Of the whole run: the bookings whose confirm got a 200.
    pub sales: Vec<Uuid>,
}

impl Tally {
    fn new() -> Self {
        Self {
            latencies: BTreeMap::new(),
            elapsed: Duration::ZERO,
            wins: Vec::new(),
            sales: Vec::new(),
        }
    }

    fn of_status(&mut self, status: u16) -> &mut Histogram<u32> {
        self.latencies
            .entry(status)
            .or_insert_with(|| Histogram::new(2).expect("two digits are allowed"))
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        for (status, latencies) in other.latencies {
            self.of_status(status).add(latencies)?;
        }
        self.elapsed = self.elapsed.max(other.elapsed);
        self.wins.extend(other.wins);
        self.sales.extend(other.sales);
        Ok(())
    }
}

struct Run {
    writer: RequestWriter,
    pace: Pace,
    start: Instant,
    next_slot: AtomicU64,
    stop: CancellationToken,
}

/// Runs on threads of its own. `stop` ends the run early.
pub async fn drive(
    endpoint: &Endpoint,
    writer: RequestWriter,
    pace: Pace,
    stop: CancellationToken,
) -> Result<Tally> {
    let endpoint = endpoint.clone();
    let work = move || -> Result<Tally> {
        runtime(pace.threads)?.block_on(generate(&endpoint, writer, pace, stop))
    };
    tokio::task::spawn_blocking(work).await?
}

/// With one thread, an answer is read where it arrives, and wakes no other thread.
pub fn runtime(threads: usize) -> Result<Runtime> {
    let mut builder = if threads > 1 {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    Ok(builder.worker_threads(threads).enable_all().build()?)
}

pub async fn connect(endpoint: &Endpoint, count: usize) -> Result<Vec<Connection>> {
    let mut connections: Vec<_> = (0..count).map(|_| Connection::new(endpoint)).collect();
    futures_util::future::try_join_all(connections.iter_mut().map(Connection::connect)).await?;
    Ok(connections)
}

async fn generate(
    endpoint: &Endpoint,
    writer: RequestWriter,
    pace: Pace,
    stop: CancellationToken,
) -> Result<Tally> {
    let connections = connect(endpoint, pace.connections).await?;
    let run = Arc::new(Run {
        writer,
        pace,
        start: Instant::now(),
        next_slot: AtomicU64::new(0),
        stop,
    });
    let mut fans = JoinSet::new();
    for (index, connection) in connections.into_iter().enumerate() {
        let run = run.clone();
        fans.spawn(async move {
            let mut tally = Tally::new();
            let cut_off = run.start + pace.warm_up + pace.measured + STRAGGLERS;
            if timeout_at(cut_off, run.converse(index, connection, &mut tally))
                .await
                .is_err()
            {
                *tally.of_status(NO_ANSWER) += STRAGGLERS.as_micros() as u64;
            }
            tally
        });
    }
    let mut total = Tally::new();
    for tally in fans.join_all().await {
        total.merge(tally)?;
    }
    Ok(total)
}

impl Run {
    async fn converse(&self, index: usize, mut connection: Connection, tally: &mut Tally) {
        let measured_from = self.start + self.pace.warm_up;
        let end = measured_from + self.pace.measured;
        let mut random = SmallRng::seed_from_u64(index as u64);
        let stop = self.stop.child_token();
        let mut request = Vec::new();
        let mut body = Vec::new();
        let mut now = Instant::now();
        while !stop.is_cancelled() {
            let due = match self.pace.rate {
                Some(rate) => {
                    self.start
                        + Duration::from_secs_f64(
                            self.next_slot.fetch_add(1, Relaxed) as f64 / rate,
                        )
                }
                None => now,
            };
            if due >= end {
                return;
            } else if due > now {
                if stop.run_until_cancelled(sleep_until(due)).await.is_none() {
                    return;
                }
                now = Instant::now();
            }
            let Some(ask) = self
                .writer
                .next(index, &mut random, &mut request, &mut body)
            else {
                return;
            };
            let (mut status, answer) = connection.exchange(&request).await.unwrap_or(UNANSWERED);
            let sent = std::mem::replace(&mut now, Instant::now());
            if let (Ask::Hold(seats), 201) = (ask, status) {
                tally.wins.push(Win {
                    seats,
                    sent: sent - self.start,
                    answered: now - self.start,
                });
            }
            if self.writer.workload == Workload::Sale && matches!(status, 200 | 201) {
                status = NO_ANSWER;
                if let Some(booking) = booking_id(answer) {
                    self.writer.confirm(booking, &mut request, &mut body);
                    status = connection.exchange(&request).await.unwrap_or(UNANSWERED).0;
                    if status == 200 {
                        tally.sales.push(booking);
                    }
                }
                now = Instant::now();
            }
            if now >= measured_from && self.writer.measures(index) {
                *tally.of_status(status) += (now - due).as_micros() as u64;
                tally.elapsed = now - measured_from;
            }
            if status == NO_ANSWER {
                sleep(Duration::from_millis(20)).await;
                now = Instant::now();
            }
        }
    }
}

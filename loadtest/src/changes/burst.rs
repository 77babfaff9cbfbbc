//! Sends requests that were written beforehand, as fast as they are answered.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures_util::future::try_join_all;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use crate::client::{Connection, Endpoint};
use crate::driver;
use crate::workload::booking_id;

/// A 503 asks for a repeat. One stall of the disk must not end a long test.
const TRIES: usize = 10;
const PAUSE: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(1_800);

pub struct Answers {
    /// The booking that each answer named, in the order of the requests.
    pub bookings: Vec<Uuid>,
    /// Without the first tenth of the requests, which warm the server up.
    pub per_second: f64,
}

/// Fails unless each request succeeds. Runs on a thread of its own.
pub async fn send(endpoint: &Endpoint, requests: Vec<String>, connections: u32) -> Result<Answers> {
    let endpoint = endpoint.clone();
    let work = move || -> Result<Answers> {
        driver::runtime(1)?.block_on(async {
            timeout(
                PATIENCE,
                warm_up_and_time(&endpoint, &requests, connections),
            )
            .await
            .context("the requests were not all answered")?
        })
    };
    tokio::task::spawn_blocking(work).await?
}

async fn warm_up_and_time(
    endpoint: &Endpoint,
    requests: &[String],
    connections: u32,
) -> Result<Answers> {
    let mut connections = driver::connect(endpoint, connections as usize).await?;
    let (warm_up, timed) = requests.split_at(requests.len() / 10);
    let mut bookings = send_on_all(&mut connections, warm_up).await?;
    let started = Instant::now();
    bookings.extend(send_on_all(&mut connections, timed).await?);
    Ok(Answers {
        bookings,
        per_second: timed.len() as f64 / started.elapsed().as_secs_f64(),
    })
}

async fn send_on_all(connections: &mut [Connection], requests: &[String]) -> Result<Vec<Uuid>> {
    let next = Cell::new(0);
    let bookings = vec![Cell::new(Uuid::nil()); requests.len()];
    let senders = connections
        .iter_mut()
        .map(|connection| send_until_none_is_left(connection, requests, &next, &bookings));
    try_join_all(senders).await?;
    Ok(bookings.iter().map(Cell::get).collect())
}

async fn send_until_none_is_left(
    connection: &mut Connection,
    requests: &[String],
    next: &Cell<usize>,
    bookings: &[Cell<Uuid>],
) -> Result<()> {
    while next.get() < requests.len() {
        let index = next.get();
        next.set(index + 1);
        let booking = send_one(connection, &requests[index]).await?;
        bookings[index].set(booking);
    }
    Ok(())
}

async fn send_one(connection: &mut Connection, request: &str) -> Result<Uuid> {
    for _ in 0..TRIES {
        let (status, answer) = connection.exchange(request.as_bytes()).await?;
        match status {
            200 | 201 => return booking_id(answer).context("an answer names no booking"),
            503 => sleep(PAUSE).await,
            _ => bail!(
                "{} got {status}: {}",
                request.lines().next().unwrap_or_default(),
                String::from_utf8_lossy(answer)
            ),
        }
    }
    bail!("a request got 503 {TRIES} times")
}

//! How soon the watchers on one instance see holds that are made on another.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use hdrhistogram::Histogram;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use crate::api::Api;
use crate::cpu::resident_mb;
use crate::report::Goal;
use crate::stack::{Build, Stack};
use crate::venue::{SeatId, Venue};

const HOLDS_A_SECOND: u32 = 50;

pub async fn measure(stack: &Stack, watchers: u32, seconds: u32) -> Result<[Goal; 2]> {
    let seller = stack.serve(Build::HOTSEAT)?;
    let watched = stack.serve(Build::HOTSEAT)?;
    let holds = HOLDS_A_SECOND * seconds;
    let venue = Venue::new(1, holds, 3_600);
    let mut watching = JoinSet::new();
    venue.publish(&seller.target).await?;
    let request = format!(
        "GET {}/seatmap/stream HTTP/1.1\r\nhost: test\r\n\r\n",
        venue.show_path(0)
    );
    for _ in 0..watchers {
        let mut stream = TcpStream::connect(watched.instance.api).await?;
        stream.write_all(request.as_bytes()).await?;
        stream.readable().await?;
        watching.spawn(watch(stream, holds));
    }
    let mut api = Api::new(&seller.target);
    let mut ticks = tokio::time::interval(Duration::from_secs(1) / HOLDS_A_SECOND);
    let mut answered = Vec::new();
    for seat in (0..holds).map(|seat| SeatId(seat).to_string()) {
        ticks.tick().await;
        let (status, answer) = api
            .for_fan(
                &seat,
                "only",
                "POST",
                &(venue.show_path(0) + "/holds"),
                &json!({"seats": [seat]}),
            )
            .await?;
        ensure!(status == 201, "a hold got {status}: {answer}");
        answered.push(Instant::now());
    }
    let megabytes = resident_mb(watched.instance.process.pid());
    let mut delays = Histogram::<u64>::new(2)?;
    for seen in tokio::time::timeout(Duration::from_secs(30), watching.join_all())
        .await
        .context("a watcher never saw the last hold")?
    {
        seen?.iter().zip(&answered).for_each(|(seen, answered)| {
            delays += seen.duration_since(*answered).as_micros() as u64
        });
    }
    Ok([
        Goal::at_most(
            "watchers: p99 from a hold to seeing it",
            delays.value_at_quantile(0.99) as f64 / 1e3,
            250.0,
            " ms",
        ),
        Goal::at_most("watchers: the instance's memory", megabytes, 150.0, " MB"),
    ])
}

/// When each hold was first seen. They are made one at a time, so the count of held seats tells which.
async fn watch(mut stream: TcpStream, holds: u32) -> Result<Vec<Instant>> {
    let mut received = Vec::with_capacity(2_048);
    let mut seen = Vec::with_capacity(holds as usize);
    while seen.len() < holds as usize {
        ensure!(stream.read_buf(&mut received).await? > 0, "a stream ended");
        let counts = str::from_utf8(&received)?
            .rsplit_once(r#""counts":"#)
            .and_then(|(_, rest)| rest.split_once(r#""held":"#));
        if let Some((held, _)) = counts.and_then(|(_, rest)| rest.split_once(',')) {
            seen.resize(held.parse()?, Instant::now());
            received.clear();
        }
    }
    Ok(seen)
}

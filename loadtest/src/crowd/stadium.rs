//! Sells a stadium by best available, to the last seat.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use rand::prelude::*;
use serde_json::json;

use crate::api::Api;
use crate::report::{Findings, Goal};
use crate::stack::{Build, Stack};
use crate::venue::{ROW_SEATS, SeatId, Venue};

const LARGEST_PARTY: u32 = 6;

struct Asked {
    count: u32,
    sent: Instant,
    answered: Instant,
    /// None, if it was refused.
    seats: Vec<String>,
}

pub async fn sell(stack: &Stack, seats: u32, connections: u32, found: &mut Findings) -> Result<()> {
    let server = stack.serve(Build::HOTSEAT)?;
    let venue = Venue::new(1, seats, 3_600);
    venue.publish(&server.target).await?;
    stack.redis.nodes[0].command::<()>(&["CONFIG", "RESETSTAT"])?;
    let path = venue.show_path(0) + "/holds";
    let fans = AtomicU32::new(0);
    let started = Instant::now();
    let seller = async |number: u32| {
        let mut api = Api::new(&server.target);
        let mut random = SmallRng::seed_from_u64(number.into());
        let mut largest = LARGEST_PARTY;
        let mut all = Vec::new();
        while largest > 0 {
            let count = random.random_range(1..=largest);
            let fan = format!("fan-{}", fans.fetch_add(1, Relaxed));
            let sent = Instant::now();
            let (status, mut answer) = api
                .for_fan(&fan, "only", "POST", &path, &json!({"count": count}))
                .await?;
            ensure!(
                status == 201 || answer["error"] == "NOT_ENOUGH_SEATS",
                "a hold got {status}: {answer}"
            );
            largest = if status == 201 { largest } else { count - 1 };
            let seats = serde_json::from_value(answer["seats"].take()).unwrap_or_default();
            all.push(Asked {
                count,
                sent,
                answered: Instant::now(),
                seats,
            });
        }
        Ok(all)
    };
    let all: Vec<_> = try_join_all((0..connections).map(seller))
        .await?
        .into_iter()
        .flatten()
        .collect();
    let seconds = started.elapsed().as_secs_f64();
    found.goals.extend([
        Goal::at_most("a stadium by best available", seconds, 3.0, " s"),
        Goal::at_most("p99 of its scripts", stack.script_p99_ms()?, 10.0, " ms"),
    ]);
    found.breaches.extend(judge(&all, seats));
    Ok(())
}

/// Nothing is ever given back, so a seat that was asked for after a refusal, or never, was free at that refusal.
fn judge(all: &[Asked], seats: u32) -> Vec<String> {
    let mut asked_at = std::collections::HashMap::new();
    let mut breaches = Vec::new();
    for (seat, sent) in all
        .iter()
        .flat_map(|asked| asked.seats.iter().map(|seat| (&**seat, asked.sent)))
    {
        breaches.extend(
            asked_at
                .insert(seat, sent)
                .map(|_| format!("seat {seat} was given twice")),
        );
    }
    let asked_at: Vec<_> = (0..seats)
        .map(|seat| asked_at.get(&*SeatId(seat).to_string()))
        .collect();
    for count in 1..=LARGEST_PARTY {
        let refusals = all
            .iter()
            .filter(|asked| asked.count == count && asked.seats.is_empty());
        let Some(refused) = refusals.map(|asked| asked.answered).min() else {
            continue;
        };
        let mut runs = asked_at
            .chunks(ROW_SEATS as usize)
            .flat_map(|row| row.windows(count as usize));
        if runs.any(|run| {
            run.iter()
                .all(|sent| sent.is_none_or(|&sent| sent > refused))
        }) {
            breaches.push(format!(
                "a party of {count} was refused while there were seats for it"
            ));
        }
    }
    breaches
}

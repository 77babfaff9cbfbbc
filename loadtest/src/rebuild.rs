//! How long a sold-out stadium takes to come back after Redis loses it.

use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde_json::json;

use crate::api::{Api, Target};
use crate::stack::{Build, Stack};
use crate::venue::{SeatId, Venue};

const PARTY: u32 = 4;
const SELLERS: u32 = 16;

pub struct Rebuild {
    pub seconds: f64,
    /// By Redis's own measure.
    pub script_p99_ms: f64,
}

pub async fn measure(stack: &Stack, seats: u32, times: u32) -> Result<Vec<Rebuild>> {
    stack.reset().await?;
    let server = stack.serve(Build::HOTSEAT)?;
    let venue = Venue::new(1, seats, 3_600);
    venue.publish(&server.target).await?;
    try_join_all((0..SELLERS).map(|seller| sell(&server.target, &venue, seller))).await?;

    let mut api = Api::new(&server.target);
    let mut rebuilds = Vec::new();
    for _ in 0..times {
        stack.redis.nodes[0].command::<()>(&["FLUSHALL"])?;
        stack.redis.nodes[0].command::<()>(&["CONFIG", "RESETSTAT"])?;
        let started = Instant::now();
        let last_seat = json!({"seats": [SeatId(seats - 1).to_string()]});
        let (status, answer) = api
            .for_fan(
                "latecomer",
                "late",
                "POST",
                &(venue.show_path(0) + "/holds"),
                &last_seat,
            )
            .await?;
        let seconds = started.elapsed().as_secs_f64();
        ensure!(
            status == 409,
            "a hold on a sold-out show got {status}: {answer}"
        );

        rebuilds.push(Rebuild {
            seconds,
            script_p99_ms: stack.script_p99_ms()?,
        });
    }
    Ok(rebuilds)
}

async fn sell(target: &Target, venue: &Venue, seller: u32) -> Result<()> {
    let mut api = Api::new(target);
    for first in (seller * PARTY..venue.seats).step_by((SELLERS * PARTY) as usize) {
        let seats: Vec<_> = (first..venue.seats.min(first + PARTY))
            .map(|seat| SeatId(seat).to_string())
            .collect();
        api.buy(
            &format!("fan-{first}"),
            &venue.show_path(0),
            &json!({"seats": seats}),
        )
        .await?;
    }
    Ok(())
}

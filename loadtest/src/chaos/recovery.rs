//! Refusing everything is no pass: after a fault seats must sell again, and in the end none may be stranded.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::json;
use tokio::time::{Instant, sleep, timeout};

use super::checker::Breach;
use super::fans;
use super::stores::{self, StoredBooking};
use crate::api::{Api, Target};
use crate::stack::Stack;
use crate::venue::{SeatId, Venue};

/// What promise 5 allows.
const LIMIT: Duration = Duration::from_secs(15);

async fn by<T>(deadline: Instant, mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    loop {
        match timeout(Duration::from_secs(3), attempt())
            .await
            .context("no answer")
            .flatten()
        {
            Err(_) if Instant::now() < deadline => sleep(Duration::from_millis(100)).await,
            Ok(_) if Instant::now() > deadline => anyhow::bail!("it took over {LIMIT:?}"),
            result => return result,
        }
    }
}

/// Buys a seat that nobody else wants, on each instance.
pub struct Prober {
    doors: Vec<Api>,
    venue: Venue,
    next_seat: u32,
}

impl Prober {
    pub fn new(doors: &[Target], venue: &Venue) -> Self {
        Self {
            doors: doors.iter().map(Api::new).collect(),
            venue: venue.clone(),
            next_seat: fans::SEATS,
        }
    }

    async fn buy_on_each(&mut self, show: u32, deadline: Instant) -> Result<()> {
        let show = self.venue.show_path(show);
        for door in &mut self.doors {
            let seat = SeatId(self.next_seat).to_string();
            self.next_seat += 1;
            let buy = async || door.buy(&seat, &show, &json!({"seats": [seat]})).await;
            by(deadline, buy).await.context("no seat could be bought")?;
        }
        Ok(())
    }
}

/// Until both instances sell seats of the show that suffered, and the stores agree.
pub async fn wait(prober: &mut Prober, show: u32, stack: &Stack, keys: &[String]) -> Result<()> {
    let healed = Instant::now();
    prober.buy_on_each(show, healed + LIMIT).await?;
    agreement(stack, keys, healed).await
}

/// Until Redis has every change that Postgres has now.
pub async fn agreement(stack: &Stack, keys: &[String], healed: Instant) -> Result<()> {
    let versions = stores::seat_versions(&mut stack.connect().await?, keys).await?;
    let agrees = async || {
        let behind =
            tokio::task::block_in_place(|| stores::seats_behind(&stack.redis, keys, &versions))?;
        ensure!(behind == 0, "Redis is behind Postgres on {behind} seats");
        Ok(())
    };
    by(healed + LIMIT, agrees).await
}

/// When the fans have gone, every seat that is not sold can be held, and none that is.
pub async fn stranded_seats(
    doors: &[Target],
    venue: &Venue,
    ledger: &[StoredBooking],
) -> Result<Vec<Breach>> {
    let sales = ledger
        .iter()
        .filter(|booking| booking.status == "CONFIRMED");
    let sold: HashSet<_> = sales
        .flat_map(|sale| {
            sale.seats()
                .into_iter()
                .map(|seat| (sale.show as u32, seat))
        })
        .collect();
    let (mut doors, mut breaches): (Vec<_>, _) = (doors.iter().map(Api::new).collect(), Vec::new());
    for (show, seat) in (0..venue.shows)
        .flat_map(|show| (0..venue.seats).map(move |seat| (show, SeatId(seat).to_string())))
    {
        let user = format!("last-{show}-{seat}");
        let path = venue.show_path(show) + "/holds";
        let is_sold = sold.contains(&(show, seat.clone()));
        doors.rotate_left(1);
        let door = &mut doors[0];
        let deadline = Instant::now()
            + if breaches.is_empty() {
                LIMIT
            } else {
                LIMIT / 15
            };
        let hold = async || {
            let (status, _) = door
                .for_fan(&user, "only", "POST", &path, &json!({"seats": [seat]}))
                .await?;
            ensure!(
                status < 300 || (is_sold && status == 409),
                "a hold got {status}"
            );
            Ok(status)
        };
        match by(deadline, hold).await {
            Ok(200 | 201) if is_sold => breaches.push(Breach::new(
                1,
                Utc::now(),
                format!("sold seat {seat} of show {show} was held again"),
            )),
            Err(error) => breaches.push(Breach::new(
                5,
                Utc::now(),
                format!("seat {seat} of show {show} is stranded: {error}"),
            )),
            Ok(_) => {}
        }
    }
    Ok(breaches)
}

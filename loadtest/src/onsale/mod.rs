//! `loadtest onsale`: a whole on-sale on a compressed clock, with a report to look at.

mod fans;
mod page;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use chrono::{TimeDelta, Utc};
use clap::value_parser;
use hotseat::live::Mode;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use self::fans::Sale;
use crate::api::{Api, Deployment, Target};
use crate::line;
use crate::report::{self, Report};
use crate::stack::{Build, Stack};
use crate::venue::Venue;

const SAMPLE_EVERY: Duration = Duration::from_millis(500);
/// A minute of a real on-sale takes about a second.
const HOLD_SECONDS: u32 = 8;
const DOORS_OPEN_AFTER: Duration = Duration::from_secs(4);

#[derive(clap::Args)]
pub struct Settings {
    #[command(flatten)]
    deployment: Deployment,
    /// Buy this show's seats, through its own room, and keep the sales. Only a test show, or one on loopback
    #[arg(long, requires = "url", conflicts_with = "seats")]
    show: Option<hotseat::domain::Id>,
    #[arg(long, default_value_t = 20_000, value_parser = value_parser!(u32).range(1..=500_000))]
    fans: u32,
    #[arg(long, default_value_t = 20_000, value_parser = value_parser!(u32).range(1..=200_000))]
    seats: u32,
    /// Stop after this long, if the fans have not all left
    #[arg(long, default_value_t = 120, value_parser = value_parser!(u64).range(1..=3_000))]
    seconds: u64,
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(1..=50_000))]
    connections: u32,
    /// Where the report goes
    #[arg(long, default_value = "onsale.html")]
    report: PathBuf,
}

#[derive(Serialize)]
struct Sample {
    seconds: f64,
    waiting: f64,
    inside: f64,
    held: f64,
    sold: f64,
    /// Of the holds answered since the last sample.
    p50_ms: Option<f64>,
    p99_ms: Option<f64>,
}

#[derive(Serialize)]
pub struct OnSale {
    fans: u32,
    admitted: usize,
    buyers: usize,
    seats_sold: usize,
    /// Requests that got no answer, a 429 or a 5xx, and were repeated.
    retries: u64,
    samples: Vec<Sample>,
    report: PathBuf,
    breaches: Vec<String>,
}

pub async fn run(settings: &Settings) -> Result<OnSale> {
    let played = match (settings.deployment.target(), &settings.show) {
        (Some(target), Some(show)) => {
            let path = format!("/v1/shows/{show}");
            let terms = Api::new(&target).admin("GET", &path, &Value::Null).await?;
            ensure!(
                terms["test"] == true || target.endpoint.is_loopback(),
                "{show} is not a test show"
            );
            let room = terms["waiting_room_id"]
                .as_str()
                .context("the show has no waiting room")?;
            play(settings, &target, path, format!("/v1/waiting-rooms/{room}")).await
        }
        (Some(target), None) => stage(settings, &target).await,
        (None, _) => {
            let stack = Stack::start(Mode::Standalone)?;
            stack.reset().await?;
            stage(settings, &stack.serve(Build::HOTSEAT)?.target).await
        }
    }?;
    std::fs::write(&settings.report, page::render(&played))
        .with_context(|| format!("writing {}", settings.report.display()))?;
    Ok(played)
}

async fn stage(settings: &Settings, target: &Target) -> Result<OnSale> {
    let venue = Venue::new(1, settings.seats, HOLD_SECONDS);
    let played = async {
        let room = json!({
            "opens_at": Utc::now() + TimeDelta::from_std(DOORS_OPEN_AFTER)?, "admission_seconds": 2 * HOLD_SECONDS,
            "admit_per_minute": settings.seats.max(600), "max_active": (settings.seats / 6).max(100),
        });
        Api::new(target)
            .admin("PUT", &venue.room_path(), &room)
            .await?;
        venue
            .publish_with(target, &json!({"waiting_room_id": venue.name}))
            .await?;
        play(settings, target, venue.show_path(0), venue.room_path()).await
    };
    let played = played.await;
    let deleted = venue.delete(target).await;
    played.and_then(|played| deleted.map(|()| played))
}

async fn play(settings: &Settings, target: &Target, show: String, room: String) -> Result<OnSale> {
    let mut api = Api::new(target);
    let sale = Arc::new(Sale::new(target, settings.connections, show, room));
    let interrupt = sale.stop.clone();
    let started = Instant::now();
    let progress = report::progress(settings.fans.into());
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| interrupt.cancel()) });
    let mut samples = vec![sample(&mut api, &sale, started).await?];
    let mut playing: JoinSet<_> = (0..settings.fans)
        .map(|fan| sale.clone().play(fan))
        .collect();
    let mut visits = Vec::new();
    while !playing.is_empty() {
        tokio::time::sleep(SAMPLE_EVERY).await;
        visits.extend(std::iter::from_fn(|| playing.try_join_next()).flatten());
        progress.set_position(visits.len() as u64);
        let sample = sample(&mut api, &sale, started).await?;
        if sample.seconds > settings.seconds as f64 {
            sale.stop.cancel();
        }
        samples.push(sample);
    }
    tokio::time::sleep(SAMPLE_EVERY).await;
    let last = sample(&mut api, &sale, started).await?;
    let front = api.admin("GET", &sale.room, &Value::Null).await?["admitted"].as_u64();
    let (stories, bought): (Vec<_>, Vec<_>) = visits.into_iter().unzip();
    let mut breaches = [
        line::moved_places(&stories),
        line::shared_places(&stories),
        line::setbacks(&stories),
        line::early_entries(&stories, front.unwrap_or(0)),
    ]
    .concat();
    let mut sold = HashSet::new();
    breaches.extend(
        bought
            .iter()
            .flatten()
            .filter(|&seat| !sold.insert(seat))
            .map(|seat| format!("seat {seat} was sold twice")),
    );
    if last.sold - samples[0].sold < sold.len() as f64 {
        breaches.push(format!(
            "fans bought {} seats, and the seat map has {} more sold",
            sold.len(),
            last.sold - samples[0].sold
        ));
    }
    samples.push(last);
    Ok(OnSale {
        fans: settings.fans,
        admitted: stories
            .iter()
            .filter(|story| story.iter().any(|told| told.admission_token.is_some()))
            .count(),
        buyers: bought.iter().filter(|seats| !seats.is_empty()).count(),
        seats_sold: sold.len(),
        retries: sale.retries.load(std::sync::atomic::Ordering::Relaxed),
        samples,
        report: settings.report.clone(),
        breaches,
    })
}

async fn sample(api: &mut Api, sale: &Sale, started: Instant) -> Result<Sample> {
    let room = api.admin("GET", &sale.room, &Value::Null).await?;
    let map = api
        .admin(
            "GET",
            &format!("{}/seatmap?format=bitmap", sale.show),
            &Value::Null,
        )
        .await?;
    let number = |value: &Value| value.as_f64().unwrap_or_default();
    let latencies = sale.take_hold_latencies();
    let [p50_ms, p99_ms] = [50, 99].map(|percent| {
        latencies
            .get(latencies.len() * percent / 100)
            .map(|took| took.as_secs_f64() * 1e3)
    });
    Ok(Sample {
        seconds: started.elapsed().as_secs_f64(),
        waiting: (number(&room["joined"]) - number(&room["admitted"])).max(0.0),
        inside: number(&room["active"]),
        held: number(&map["counts"]["held"]),
        sold: number(&map["counts"]["sold"]),
        p50_ms,
        p99_ms,
    })
}

impl OnSale {
    fn figures(&self) -> [(&'static str, String); 6] {
        [
            ("fans", self.fans.to_string()),
            ("admitted", self.admitted.to_string()),
            ("bought", self.buyers.to_string()),
            ("seats sold", self.seats_sold.to_string()),
            ("retries", self.retries.to_string()),
            (
                "seconds",
                format!(
                    "{:.0}",
                    self.samples.last().map_or(0.0, |last| last.seconds)
                ),
            ),
        ]
    }
}

impl Report for OnSale {
    fn text(&self) -> String {
        let (names, values): (Vec<_>, Vec<_>) = self.figures().into_iter().unzip();
        format!(
            "{}\nreport: {}",
            report::table(names, [values]),
            self.report.display()
        )
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }
}

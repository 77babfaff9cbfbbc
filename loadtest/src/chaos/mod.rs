//! `loadtest chaos`: fans use two instances while faults are injected, and a checker judges what they saw.
//!
//! The fans speak HTTP and the checker reads the stores itself. Neither uses any of the engine's code.

mod buyers;
mod checker;
mod fans;
mod faults;
mod history;
mod money;
mod queuers;
mod recovery;
mod stores;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use clap::value_parser;
use hotseat::live::Mode;
use serde::Serialize;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use self::buyers::Buyers;
use self::fans::Crowd;
use self::faults::{Fault, Rig};
use self::history::Disturbance;
use self::money::Money;
use self::queuers::Queuers;
use crate::api::Api;
use crate::baseline::Design;
use crate::line;
use crate::report::{self, Report};
use crate::stack::Build;
use crate::venue::Venue;

/// Between one fault's recovery and the next fault, so that refusals are also checked for exactness.
const CALM: Duration = Duration::from_millis(700);

/// After a timeout an instance leaves a show's Redis node alone for up to this long, and its copies are lost.
const AFTERSHOCK: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Settings {
    /// How many faults to inject, one at a time
    #[arg(long, default_value_t = 20, value_parser = value_parser!(u32).range(1..=2_000))]
    faults: u32,
    /// The same seed gives the same schedule
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, value_enum, default_value_t)]
    redis: Mode,
    /// By default every kind that the topology can have
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<Fault>,
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u32).range(1..=1_000))]
    fans: u32,
    /// A baseline can only hold, and is only checked for double holds
    #[arg(long, default_value = "hotseat")]
    design: Design,
}

#[derive(Serialize)]
pub struct Verdict {
    seed: u64,
    faults: Vec<Injected>,
    /// By kind of request and status; 0 is no answer.
    answers: BTreeMap<String, usize>,
    exact_refusals_checked: usize,
    money: Money,
    breaches: Vec<String>,
}

#[derive(Serialize)]
struct Injected {
    kind: Fault,
    /// At the instant when it struck.
    requests_in_flight: usize,
    breaches: usize,
    /// From the fault's end until both instances sold a seat and Redis agreed with Postgres.
    recovery_seconds: f64,
}

pub async fn run(settings: &Settings) -> Result<Verdict> {
    let schedule = faults::schedule(
        settings.seed,
        settings.faults as usize,
        &settings.kinds,
        settings.redis,
    )?;
    let build = Build {
        design: settings.design,
        pool: 8,
        threads: None,
    };
    let mut rig = Rig::start(settings.redis, build).await?;
    // The fans keep to the first seats, and each recovery buys two of the others.
    let venue = Venue::new(4, fans::SEATS + 2 * settings.faults, 3);
    venue.publish(&rig.doors[0]).await?;
    crate::baseline::prepare(settings.design, &mut rig.stack.connect().await?).await?;
    let keys = stores::redis_keys(&mut rig.stack.connect().await?, &venue).await?;

    let is_hotseat = settings.design == Design::Hotseat;
    let crowd = Arc::new(Crowd::new(
        &rig.doors,
        &venue,
        is_hotseat,
        CancellationToken::new(),
    ));
    let mut fans = JoinSet::new();
    for fan in 0..settings.fans {
        fans.spawn(crowd.clone().play(fan, settings.seed));
    }

    let (shop, terms) = buyers::venue();
    shop.publish_with(&rig.doors[0], &terms).await?;
    let doors = rig.doors.clone();
    let sandbox = rig.sandbox.clone();
    let stop = crowd.stop.clone();
    let buyers = Arc::new(Buyers {
        doors,
        venue: shop.clone(),
        sandbox,
        visits: 0.into(),
        stop,
    });
    let buying: JoinSet<_> = (0..settings.fans)
        .filter(|_| is_hotseat)
        .map(|buyer| buyers.clone().play(buyer, settings.seed))
        .collect();

    let queuers = Arc::new(Queuers::publish(&rig.doors, crowd.stop.clone()).await?);
    let queuing: JoinSet<_> = (0..settings.fans)
        .filter(|_| is_hotseat)
        .map(|fan| queuers.clone().play(fan, settings.seed))
        .collect();
    let progress = report::progress(schedule.len() as u64);
    let mut prober = recovery::Prober::new(&rig.doors, &venue);
    let mut disturbances = Vec::new();
    let mut breaches = Vec::new();
    let mut failure = None;
    for step in &schedule {
        sleep(CALM).await;
        progress.set_message(step.fault.to_string());
        let show = step.victim % keys.len();
        let began = match tokio::task::block_in_place(|| rig.inject(step, &keys[show])) {
            Ok(began) => began,
            Err(error) => {
                failure = Some(error.context(format!("injecting {}", step.fault)));
                break;
            }
        };
        let healed = Utc::now();
        let mut recovery = if is_hotseat {
            recovery::wait(&mut prober, show as u32, &rig.stack, &keys).await
        } else {
            Ok(())
        };
        let recovered = Utc::now();
        // A failover that the fault set off may still be under way.
        failure = tokio::task::block_in_place(|| rig.stack.redis.wait_until_whole()).err();
        if is_hotseat && recovery.is_ok() {
            sleep(
                (healed + AFTERSHOCK - Utc::now())
                    .to_std()
                    .unwrap_or_default(),
            )
            .await;
            recovery = recovery::agreement(&rig.stack, &keys, tokio::time::Instant::now()).await;
        }
        breaches.extend(
            recovery.err().map(|why| {
                checker::Breach::new(5, healed, format!("after {}: {why:#}", step.fault))
            }),
        );
        disturbances.push(Disturbance {
            began,
            healed,
            recovered,
            calm: Utc::now(),
        });
        progress.inc(1);
        if failure.is_some() {
            break;
        }
    }
    sleep(CALM).await;
    crowd.stop.cancel();
    let visits: Vec<_> = fans.join_all().await.into_iter().flatten().collect();

    breaches.extend(checker::double_owners(&visits));
    let (stories, queued): (Vec<_>, Vec<_>) =
        queuing.join_all().await.into_iter().flatten().unzip();
    breaches.extend(checker::double_owners(&queued));
    let mut exact_refusals_checked = 0;
    let mut money = Money::default();
    // If the rig itself broke, what was seen until then still counts, but proves nothing clean.
    if let Some(failure) = failure {
        anyhow::ensure!(!breaches.is_empty(), failure);
    } else if is_hotseat {
        let ledger = stores::read_ledger(&mut rig.stack.connect().await?, &venue).await?;
        breaches.extend(checker::against_ledger(&visits, &ledger));
        let (checked, inexact) = checker::inexact_refusals(&visits, &disturbances);
        exact_refusals_checked = checked;
        breaches.extend(inexact);
        breaches.extend(recovery::stranded_seats(&rig.doors, &venue, &ledger).await?);

        let admitted = stores::admitted(&mut rig.stack.connect().await?).await?;
        let unfair = [
            line::moved_places(&stories),
            line::early_entries(&stories, admitted),
        ]
        .concat();
        breaches.extend(
            unfair
                .into_iter()
                .map(|what| checker::Breach::of_the_line(Utc::now(), what)),
        );
        // One of the shows is cancelled while its last payments may still be in flight.
        Api::new(&rig.doors[0])
            .admin(
                "POST",
                &(shop.show_path(0) + "/cancel"),
                &serde_json::Value::Null,
            )
            .await?;
        buying.join_all().await;
        let unbalanced;
        (money, unbalanced) =
            money::balance(&mut rig.stack.connect().await?, &rig.sandbox, &shop).await?;
        breaches.extend(unbalanced);
    }

    let requests = || {
        visits
            .iter()
            .chain(&queued)
            .flat_map(|visit| &visit.requests)
    };
    let mut answers = BTreeMap::new();
    requests().for_each(|request| {
        *answers
            .entry(format!("{} {}", request.ask.name(), request.status))
            .or_default() += 1
    });
    let blamed = |breach: &checker::Breach| {
        disturbances
            .iter()
            .rposition(|fault| fault.began <= breach.at)
            .unwrap_or(0)
    };
    let injected = schedule
        .iter()
        .zip(&disturbances)
        .enumerate()
        .map(|(index, (step, fault))| Injected {
            kind: step.fault,
            requests_in_flight: requests()
                .filter(|request| (request.sent..=request.answered).contains(&fault.began))
                .count(),
            breaches: breaches
                .iter()
                .filter(|breach| blamed(breach) == index)
                .count(),
            recovery_seconds: (fault.recovered - fault.healed).as_seconds_f64(),
        });
    let faults = injected.collect();
    let breaches = breaches.iter().map(ToString::to_string).collect();
    Ok(Verdict {
        seed: settings.seed,
        faults,
        answers,
        exact_refusals_checked,
        money,
        breaches,
    })
}

impl Report for Verdict {
    fn text(&self) -> String {
        let mut kinds: BTreeMap<_, Vec<_>> = BTreeMap::new();
        self.faults
            .iter()
            .for_each(|fault| kinds.entry(fault.kind).or_default().push(fault));
        let rows = kinds.iter().map(|(kind, faults)| {
            let recoveries = || faults.iter().map(|fault| fault.recovery_seconds);
            [
                kind.to_string(),
                faults.len().to_string(),
                faults
                    .iter()
                    .filter(|fault| fault.requests_in_flight > 0)
                    .count()
                    .to_string(),
                faults
                    .iter()
                    .map(|fault| fault.breaches)
                    .sum::<usize>()
                    .to_string(),
                format!("{:.1} s", report::median(recoveries())),
                format!("{:.1} s", recoveries().fold(0.0, f64::max)),
            ]
        });
        let table = report::table(
            [
                "fault",
                "count",
                "with requests in flight",
                "breaches",
                "median recovery",
                "slowest",
            ],
            rows,
        );
        let requests: usize = self.answers.values().sum();
        let Money {
            payments,
            captured,
            sold,
            refunded,
        } = self.money;
        format!(
            "{table}\nseed {}: {requests} requests, {} refusals checked for exactness\n\
             {payments} payments: captured {captured}, sold {sold}, refunded {refunded}",
            self.seed, self.exact_refusals_checked
        )
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }
}

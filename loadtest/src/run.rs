//! `loadtest run`: one workload, once.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::value_parser;
use hdrhistogram::Histogram;
use hotseat::live::Mode;
use serde::Serialize;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::api::{Api, Deployment, Target};
use crate::baseline::{self, Design};

use crate::cpu::Cpu;
use crate::driver::{self, NO_ANSWER, Pace, Tally};
use crate::owners;
use crate::report::{self, Report};
use crate::stack::{Build, Stack};
use crate::stored;
use crate::venue::Venue;
use crate::workload::{RequestWriter, Workload};

/// More answers than this share that decide nothing void a run.
const MAX_UNDECIDED: f64 = 0.001;

const FANS_WITH_TOKENS: u32 = 50_000;

#[derive(clap::Args)]
pub struct Settings {
    workload: Workload,
    #[command(flatten)]
    load: Load,
    #[command(flatten)]
    deployment: Deployment,
    /// What the local stack runs
    #[arg(long, default_value = "hotseat", conflicts_with = "url")]
    design: Design,
    /// A baseline's connections to each store
    #[arg(long, default_value_t = 32, conflicts_with = "url", value_parser = value_parser!(u16).range(1..=256))]
    pool: u16,
    /// The local server's threads; by default one a core
    #[arg(long, conflicts_with = "url")]
    server_threads: Option<usize>,
    /// The local stack's topology
    #[arg(long, value_enum, default_value_t, conflicts_with = "url")]
    redis: Mode,
    /// Delay each way to the local stack's Postgres, and to its Redis if that is one server
    #[arg(long, conflicts_with = "url")]
    store_delay_ms: Option<u64>,
    /// Flush the local stack's Redis half-way
    #[arg(long, conflicts_with = "url")]
    flush: bool,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Load {
    /// How long to measure
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u32).range(1..=3_000))]
    pub seconds: u32,
    /// How long to send before measuring
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(0..=300))]
    pub warm_up: u32,
    #[arg(long, default_value_t = 256, value_parser = value_parser!(u32).range(2..=50_000))]
    pub connections: u32,
    /// Open loop: this many requests a second, each timed from when it was due
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub rate: Option<u32>,
    /// Stop early, after this many requests
    #[arg(long)]
    pub requests: Option<u64>,
    /// Hold with the tokens of 50,000 fans, and not the booking key
    #[arg(long)]
    pub fan_tokens: bool,
    /// Seats a hold
    #[arg(long, default_value_t = 2, value_parser = value_parser!(u32).range(1..=10))]
    pub party: u32,
    /// Shows in the spread and sale workloads
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(1..=100_000))]
    pub shows: u32,
    /// Threads that send
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    pub senders: u16,
}

impl Load {
    fn pace(self) -> Pace {
        let [warm_up, measured] =
            [self.warm_up, self.seconds].map(|seconds| Duration::from_secs(seconds.into()));
        Pace {
            connections: self.connections as usize,
            rate: self.rate.map(f64::from),
            warm_up,
            measured,
            threads: self.senders.into(),
        }
    }

    pub fn venue(self, workload: Workload) -> Venue {
        workload.venue(
            self.shows,
            self.party,
            f64::from(self.warm_up + self.seconds),
        )
    }

    pub async fn send(
        self,
        workload: Workload,
        venue: &Venue,
        target: &Target,
        stop: CancellationToken,
    ) -> Result<Tally> {
        let queue_tokens = match workload {
            Workload::Join => venue.open_room(target, 0).await?,
            Workload::Poll => venue.open_room(target, 300).await?,
            _ => vec![],
        };
        let mut writer = RequestWriter::new(workload, venue, self.party, target, &queue_tokens);
        if self.fan_tokens {
            writer.fan_tokens = Api::new(target).fan_tokens(FANS_WITH_TOKENS).await?;
        }
        writer.most = self.requests.unwrap_or(u64::MAX);
        driver::drive(&target.endpoint, writer, self.pace(), stop).await
    }
}

#[derive(Clone, Serialize)]
pub struct Outcome {
    pub workload: Workload,
    /// Answers that decided something: 201 and 409, or 200 for a read or a sale.
    pub per_second: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub p999_ms: f64,
    /// By status; 0 is no answer.
    pub answers: BTreeMap<u16, u64>,
    pub is_void: bool,
    pub cpu_micros_per_request: Option<Cpu>,
    pub breaches: Vec<String>,
}

impl Outcome {
    pub fn new(workload: Workload, venue: &Venue, tally: &Tally) -> Result<Self> {
        let mut decided = Histogram::<u32>::new(2)?;
        for (_, latencies) in tally
            .latencies
            .iter()
            .filter(|(status, _)| workload.is_decided_by(**status))
        {
            decided.add(latencies)?;
        }
        let answers: BTreeMap<_, _> = tally
            .latencies
            .iter()
            .map(|(&status, latencies)| (status, latencies.len()))
            .collect();
        let undecided = answers.values().sum::<u64>() - decided.len();
        let [p50_ms, p99_ms, p999_ms] =
            [0.5, 0.99, 0.999].map(|quantile| decided.value_at_quantile(quantile) as f64 / 1e3);
        Ok(Self {
            workload,
            per_second: decided.len() as f64 / tally.elapsed.as_secs_f64().max(1e-6),
            p50_ms,
            p99_ms,
            p999_ms,
            is_void: decided.is_empty()
                || undecided as f64 > MAX_UNDECIDED * (decided.len() + undecided) as f64,
            answers,
            cpu_micros_per_request: None,
            breaches: owners::double_holds(venue, &tally.wins),
        })
    }
}

pub async fn run(settings: &Settings) -> Result<Outcome> {
    let Settings {
        workload,
        load,
        design,
        pool,
        flush,
        ..
    } = *settings;
    let _progress = report::timed_progress(load.warm_up + load.seconds);
    let Some(target) = settings.deployment.target() else {
        let build = Build {
            design,
            pool: pool.into(),
            threads: settings.server_threads,
        };
        let mut stack = Stack::start(settings.redis)?;
        if let Some(delay_ms) = settings.store_delay_ms {
            stack.move_away(Duration::from_millis(delay_ms))?;
        }
        return run_locally(
            &stack,
            Trial {
                build,
                workload,
                load,
                flush,
            },
        )
        .await;
    };
    run_against(&target, workload, load).await
}

/// Deletes its shows whatever happens, also after Ctrl-C.
async fn run_against(target: &Target, workload: Workload, load: Load) -> Result<Outcome> {
    let venue = load.venue(workload);
    let stop = CancellationToken::new();
    let interrupt = stop.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| interrupt.cancel()) });
    let tally = async {
        venue.publish(target).await?;
        load.send(workload, &venue, target, stop).await
    };
    let tally = tally.await;
    let deleted = venue.delete(target).await;
    let outcome = Outcome::new(workload, &venue, &tally?)?;
    ensure!(
        deleted.is_ok() || !outcome.breaches.is_empty(),
        "the shows {}-* were not all deleted: {deleted:?}",
        venue.name
    );
    Ok(outcome)
}

#[derive(Clone, Copy)]
pub struct Trial {
    pub build: Build,
    pub workload: Workload,
    pub load: Load,
    pub flush: bool,
}

pub async fn run_locally(
    stack: &Stack,
    Trial {
        build,
        workload,
        load,
        flush,
    }: Trial,
) -> Result<Outcome> {
    stack.reset().await?;
    let server = stack.serve(build)?;
    let venue = load.venue(workload);
    let pace = load.pace();
    venue.publish(&server.target).await?;
    let mut db = stack.connect().await?;
    baseline::prepare(build.design, &mut db).await?;

    let beside = async {
        sleep(pace.warm_up).await;
        let cpu = stack.cpu(&server);
        if flush {
            sleep(pace.measured / 2).await;
            stack.redis.on_every_primary(&["FLUSHALL"])?;
        }
        Ok(cpu)
    };
    let (tally, cpu_before) = tokio::try_join!(
        load.send(workload, &venue, &server.target, CancellationToken::new()),
        beside
    )?;
    let cpu_after = stack.cpu(&server);

    let mut outcome = Outcome::new(workload, &venue, &tally)?;
    let requests = outcome.answers.values().sum();
    outcome.cpu_micros_per_request = cpu_after
        .zip(cpu_before)
        .map(|(after, before)| after.per_request(before, requests));
    let lost = stored::lost(&mut db, build.design, &tally).await?;
    outcome.breaches.extend(lost);
    Ok(outcome)
}

impl Report for Outcome {
    fn text(&self) -> String {
        let status = |&status: &u16| {
            if status == NO_ANSWER {
                "none".into()
            } else {
                status.to_string()
            }
        };
        let answers: Vec<_> = self
            .answers
            .iter()
            .map(|(code, count)| format!("{}: {count}", status(code)))
            .collect();
        let (rate, cpu) = match self.workload {
            Workload::Sale => ("sales a second", "CPU a sale, µs"),
            _ => ("answers a second", "CPU a request, µs"),
        };
        let mut rows = vec![
            [rate.into(), format!("{:.0}", self.per_second)],
            [
                "p50, p99, p99.9".into(),
                format!(
                    "{:.1}, {:.1}, {:.1} ms",
                    self.p50_ms, self.p99_ms, self.p999_ms
                ),
            ],
            ["by status".into(), answers.join(", ")],
        ];
        if let Some(Cpu {
            server,
            redis,
            postgres,
            generator,
        }) = self.cpu_micros_per_request
        {
            let parts = format!(
                "server {server:.1}, Redis {redis:.1}, Postgres {postgres:.1}; generator {generator:.1}"
            );
            rows.push([cpu.into(), parts]);
        }
        let void = if self.is_void {
            "\nVOID: over 0.1% of the answers decided nothing"
        } else {
            ""
        };
        report::table(
            [format!("{:?}", self.workload).to_lowercase(), String::new()],
            rows,
        ) + void
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }

    fn meets_targets(&self) -> bool {
        !self.is_void
    }
}

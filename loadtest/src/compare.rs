//! `loadtest compare`: hotseat and the baselines take turns, so that a noisy machine slows them alike.

use anyhow::{Result, bail};
use clap::value_parser;
use hotseat::live::Mode;
use indicatif::ProgressBar;
use serde::Serialize;

use crate::baseline::Design;
use crate::rebuild;
use crate::report::{self, Goal, Report, median, median_ratio};
use crate::run::{Load, Outcome, Trial, run_locally};
use crate::stack::{Build, Stack};
use crate::workload::Workload;

/// A void run is made again, this many times in all.
const TRIES: usize = 3;

#[derive(clap::Args)]
pub struct Settings {
    #[command(flatten)]
    load: Load,
    /// Runs of each design; the median counts
    #[arg(long, default_value_t = 5, value_parser = value_parser!(u32).range(1..=99))]
    rounds: u32,
    /// The pool sizes from which each baseline's best is chosen
    #[arg(long, value_delimiter = ',', default_value = "4,8,16,32,64,128", value_parser = value_parser!(u16).range(1..=256))]
    pools: Vec<u16>,
    /// Give every design this many threads, and not its best number
    #[arg(long)]
    server_threads: Option<usize>,
    /// Seats of the show that is rebuilt
    #[arg(long, default_value_t = 60_000, value_parser = value_parser!(u32).range(1..=200_000))]
    stadium: u32,
}

#[derive(Serialize)]
pub struct Comparison {
    series: Vec<Series>,
    targets: Vec<Goal>,
    breaches: Vec<String>,
}

/// The runs of one design on one workload.
#[derive(Serialize)]
struct Series {
    name: String,
    design: Design,
    pool: Option<usize>,
    threads: Option<usize>,
    runs: Vec<Outcome>,
}

impl Series {
    fn median(&self, figure: impl Fn(&Outcome) -> f64) -> f64 {
        median(self.runs.iter().map(figure))
    }

    fn over(&self, other: &Self, figure: impl Fn(&Outcome) -> f64) -> f64 {
        median_ratio(
            self.runs.iter().map(&figure),
            other.runs.iter().map(&figure),
        )
    }
}

struct Bench<'a> {
    settings: &'a Settings,
    stack: Stack,
    progress: ProgressBar,
}

impl Bench<'_> {
    async fn run(&self, trial: Trial) -> Result<Outcome> {
        self.progress
            .set_message(format!("{:?}, {:?}", trial.workload, trial.build.design).to_lowercase());
        let mut answers = Default::default();
        for _ in 0..TRIES {
            let outcome = run_locally(&self.stack, trial).await?;
            if !outcome.is_void || !outcome.breaches.is_empty() {
                self.progress.inc(1);
                return Ok(outcome);
            }
            answers = outcome.answers;
        }
        bail!(
            "{:?} on {:?} was void {TRIES} times; its answers by status: {answers:?}",
            trial.workload,
            trial.build.design
        )
    }

    /// The quickest of `builds`, from a brief run of each.
    async fn best_of(&self, builds: Vec<Build>, workload: Workload) -> Result<Build> {
        let load = Load {
            seconds: self.settings.load.seconds.min(2),
            ..self.settings.load
        };
        let mut best = (0.0, builds[0]);
        for &build in builds.iter().filter(|_| builds.len() > 1) {
            self.progress.inc_length(1);
            let rate = self
                .run(Trial {
                    build,
                    workload,
                    load,
                    flush: false,
                })
                .await?
                .per_second;
            best = if rate > best.0 { (rate, build) } else { best };
        }
        Ok(best.1)
    }

    /// Every design gets its best pool size, and its best number of threads: the cores are shared.
    async fn trial(&self, design: Design, workload: Workload) -> Result<Trial> {
        let pools = if design == Design::Hotseat {
            &self.settings.pools[..1]
        } else {
            &self.settings.pools
        };
        let build = self
            .best_of(
                pools
                    .iter()
                    .map(|&pool| Build {
                        design,
                        pool: pool.into(),
                        threads: None,
                    })
                    .collect(),
                workload,
            )
            .await?;
        let cores = std::thread::available_parallelism()?.get();
        let threads = self
            .settings
            .server_threads
            .map_or([cores, cores.div_ceil(2)].repeat(2), |threads| {
                vec![threads]
            });
        let build = self
            .best_of(
                threads
                    .into_iter()
                    .map(|threads| Build {
                        threads: Some(threads),
                        ..build
                    })
                    .collect(),
                workload,
            )
            .await?;
        Ok(Trial {
            build,
            workload,
            load: self.settings.load,
            flush: false,
        })
    }

    async fn in_turns<const N: usize>(&self, trials: [Trial; N]) -> Result<[Series; N]> {
        let mut series = trials.map(
            |Trial {
                 build:
                     Build {
                         design,
                         pool,
                         threads,
                     },
                 workload,
                 load,
                 ..
             }| {
                let rate = load
                    .rate
                    .map(|rate| format!(" at {rate}/s"))
                    .unwrap_or_default();
                let pool = (design != Design::Hotseat).then_some(pool);
                Series {
                    name: format!("{workload:?}{rate}").to_lowercase(),
                    design,
                    pool,
                    threads,
                    runs: Vec::new(),
                }
            },
        );
        for round in 0..self.settings.rounds as usize {
            for index in (0..N).map(|place| (place + round) % N) {
                series[index].runs.push(self.run(trials[index]).await?);
            }
        }
        Ok(series)
    }
}

pub async fn run(settings: &Settings) -> Result<Comparison> {
    use Design::{Hotseat, Postgres, Redis};
    use Workload::{Healthz, Sale, Seatmap, Spread, Storm};

    let bench = Bench {
        settings,
        stack: Stack::start(Mode::Standalone)?,
        progress: report::progress(13 * u64::from(settings.rounds)),
    };
    let all_designs = async |workload| {
        anyhow::Ok([
            bench.trial(Hotseat, workload).await?,
            bench.trial(Redis, workload).await?,
            bench.trial(Postgres, workload).await?,
        ])
    };
    let rate = |run: &Outcome| run.per_second;

    let storm = bench.in_turns(all_designs(Storm).await?).await?;
    let trials = all_designs(Spread).await?;
    let spread = bench.in_turns(trials).await?;
    let load = Load {
        rate: Some((0.9 * spread[1].median(rate)).ceil() as u32),
        ..settings.load
    };
    let paced = bench
        .in_turns([trials[0], trials[1]].map(|trial| Trial { load, ..trial }))
        .await?;
    let sale = bench.in_turns(all_designs(Sale).await?).await?;
    let healthz = bench.trial(Hotseat, Healthz).await?;
    let reads = bench
        .in_turns([
            Trial {
                workload: Seatmap,
                ..healthz
            },
            healthz,
        ])
        .await?;
    bench.progress.set_message("rebuild");
    let rebuilds = rebuild::measure(&bench.stack, settings.stadium, settings.rounds).await?;

    let seat_maps = reads[0].over(&reads[1], rate);
    let p99 = paced[0].over(&paced[1], |run| run.p99_ms);
    let rebuild_seconds = median(rebuilds.iter().map(|rebuild| rebuild.seconds));
    let targets = vec![
        Goal::at_least(
            "storm, over baseline redis",
            storm[0].over(&storm[1], rate),
            2.5,
            "x",
        )
        .aiming_at(4.0),
        Goal::at_least(
            "spread, over baseline redis",
            spread[0].over(&spread[1], rate),
            2.5,
            "x",
        )
        .aiming_at(4.0),
        Goal::at_least(
            "spread, over baseline postgres",
            spread[0].over(&spread[2], rate),
            3.5,
            "x",
        )
        .aiming_at(6.0),
        Goal::at_least(
            "sale, over baseline redis",
            sale[0].over(&sale[1], rate),
            2.5,
            "x",
        )
        .aiming_at(4.0),
        Goal::at_least(
            "seat map, as a share of /healthz",
            100.0 * seat_maps,
            75.0,
            "%",
        )
        .aiming_at(90.0),
        Goal::at_most(
            "p99 of paced spread, as a share of baseline redis's",
            100.0 * p99,
            50.0,
            "%",
        )
        .aiming_at(20.0),
        Goal::at_most("rebuild of a sold-out stadium", rebuild_seconds, 1.0, " s").aiming_at(0.5),
        Goal::at_most(
            "p99 of its scripts",
            median(rebuilds.iter().map(|rebuild| rebuild.script_p99_ms)),
            10.0,
            " ms",
        ),
    ];
    let series: Vec<_> = storm
        .into_iter()
        .chain(spread)
        .chain(paced)
        .chain(sale)
        .chain(reads)
        .collect();
    let breaches = series.iter().flat_map(|series| {
        let found = series.runs.iter().flat_map(|run| &run.breaches);
        found.map(|breach| format!("{}, {:?}: {breach}", series.name, series.design))
    });
    Ok(Comparison {
        breaches: breaches.collect(),
        series,
        targets,
    })
}

impl Report for Comparison {
    fn text(&self) -> String {
        let figures = self.series.iter().map(|series| {
            let cpu = |part: fn(crate::cpu::Cpu) -> f64| {
                series.median(|run| run.cpu_micros_per_request.map_or(f64::NAN, part))
            };
            let pool = series
                .pool
                .map(|pool| format!(", pool {pool}"))
                .unwrap_or_default();
            [
                series.name.clone(),
                format!("{:?}{pool}", series.design).to_lowercase(),
                series.threads.unwrap_or_default().to_string(),
                format!("{:.0}", series.median(|run| run.per_second)),
                format!("{:.1}", series.median(|run| run.p50_ms)),
                format!("{:.1}", series.median(|run| run.p99_ms)),
                format!(
                    "{:.1} = {:.1} + {:.1} + {:.1}",
                    cpu(|cpu| cpu.serving()),
                    cpu(|cpu| cpu.server),
                    cpu(|cpu| cpu.redis),
                    cpu(|cpu| cpu.postgres)
                ),
                format!("{:.1}", cpu(|cpu| cpu.generator)),
            ]
        });
        let header = [
            "workload",
            "design",
            "threads",
            "a second",
            "p50 ms",
            "p99 ms",
            "CPU µs: server + Redis + Postgres",
            "generator µs",
        ];
        format!(
            "{}\n\n{}",
            report::table(header, figures),
            report::goals(&self.targets)
        )
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }

    fn meets_targets(&self) -> bool {
        self.targets.iter().all(Goal::is_met)
    }
}

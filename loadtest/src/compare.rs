//! `loadtest compare`: hotseat and the baselines take turns, so that a noisy machine slows them alike.

use anyhow::{Result, bail};
use clap::value_parser;
use indicatif::ProgressBar;
use serde::Serialize;

use crate::baseline::Design;
use crate::rebuild;
use crate::report::{self, Report};
use crate::run::{Load, Outcome, Trial, run_locally};
use crate::stack::Stack;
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
    #[arg(long, value_delimiter = ',', default_value = "4,8,16,32,64,128,256", value_parser = value_parser!(u16).range(1..=256))]
    pools: Vec<u16>,
    /// Seats of the show that is rebuilt
    #[arg(long, default_value_t = 60_000, value_parser = value_parser!(u32).range(1..=200_000))]
    stadium: u32,
}

#[derive(Serialize)]
pub struct Comparison {
    series: Vec<Series>,
    targets: Vec<Target>,
    breaches: Vec<String>,
}

/// The runs of one design on one workload.
#[derive(Serialize)]
struct Series {
    name: String,
    design: Design,
    pool: Option<usize>,
    runs: Vec<Outcome>,
}

#[derive(Serialize)]
struct Target {
    name: &'static str,
    measured: f64,
    must: f64,
    aim: f64,
    unit: &'static str,
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

impl Series {
    fn median(&self, figure: impl Fn(&Outcome) -> f64) -> f64 {
        median(self.runs.iter().map(figure))
    }

    /// The median of each round's ratio.
    fn over(&self, other: &Self, figure: impl Fn(&Outcome) -> f64) -> f64 {
        median(self.runs.iter().zip(&other.runs).map(|(ours, theirs)| figure(ours) / figure(theirs)))
    }
}

struct Bench<'a> {
    settings: &'a Settings,
    stack: Stack,
    progress: ProgressBar,
}

impl Bench<'_> {
    async fn run(&self, trial: Trial) -> Result<Outcome> {
        self.progress.set_message(format!("{:?}, {:?}", trial.workload, trial.design).to_lowercase());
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
            trial.design
        )
    }

    /// For a baseline, at its best pool size.
    async fn trial(&self, design: Design, workload: Workload) -> Result<Trial> {
        let load = self.settings.load;
        let mut best = (0.0, self.settings.pools[0].into());
        if design != Design::Hotseat && self.settings.pools.len() > 1 {
            for pool in self.settings.pools.iter().map(|&pool| pool.into()) {
                let brief = Load { seconds: load.seconds.min(2), ..load };
                let rate =
                    self.run(Trial { design, pool, workload, load: brief, flush: false }).await?.per_second;
                best = if rate > best.0 { (rate, pool) } else { best };
            }
        }
        Ok(Trial { design, pool: best.1, workload, load, flush: false })
    }

    async fn in_turns<const N: usize>(&self, trials: [Trial; N]) -> Result<[Series; N]> {
        let mut series = trials.map(|Trial { design, pool, workload, load, .. }| {
            let rate = load.rate.map(|rate| format!(" at {rate}/s")).unwrap_or_default();
            let pool = (design != Design::Hotseat).then_some(pool);
            Series { name: format!("{workload:?}{rate}").to_lowercase(), design, pool, runs: Vec::new() }
        });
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
    use Workload::{Healthz, Seatmap, Spread, Storm};

    let tuning = if settings.pools.len() > 1 { 4 * settings.pools.len() as u64 } else { 0 };
    let bench = Bench {
        settings,
        stack: Stack::start()?,
        progress: report::progress(tuning + 10 * u64::from(settings.rounds)),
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
    let load = Load { rate: Some((0.9 * spread[1].median(rate)).ceil() as u32), ..settings.load };
    let paced = bench.in_turns([trials[0], trials[1]].map(|trial| Trial { load, ..trial })).await?;
    let reads =
        bench.in_turns([bench.trial(Hotseat, Seatmap).await?, bench.trial(Hotseat, Healthz).await?]).await?;
    bench.progress.set_message("rebuild");
    let rebuilds = rebuild::measure(&bench.stack, settings.stadium, settings.rounds).await?;

    let target = |name, measured, must, aim, unit| Target { name, measured, must, aim, unit };
    let targets = vec![
        target("storm, over baseline redis", storm[0].over(&storm[1], rate), 2.5, 4.0, "x"),
        target("spread, over baseline redis", spread[0].over(&spread[1], rate), 2.0, 4.0, "x"),
        target("spread, over baseline postgres", spread[0].over(&spread[2], rate), 3.5, 6.0, "x"),
        target("seat map, as a share of /healthz", 100.0 * reads[0].over(&reads[1], rate), 75.0, 90.0, "%"),
        target(
            "p99 of paced spread, as a share of baseline redis's",
            100.0 * paced[0].over(&paced[1], |run| run.p99_ms),
            50.0,
            20.0,
            "%",
        ),
        target(
            "rebuild of a sold-out stadium",
            median(rebuilds.iter().map(|rebuild| rebuild.seconds)),
            1.0,
            0.5,
            " s",
        ),
        target(
            "p99 of its scripts",
            median(rebuilds.iter().map(|rebuild| rebuild.script_p99_ms)),
            10.0,
            5.0,
            " ms",
        ),
    ];
    let series: Vec<_> = storm.into_iter().chain(spread).chain(paced).chain(reads).collect();
    let breaches = series.iter().flat_map(|series| {
        let found = series.runs.iter().flat_map(|run| &run.breaches);
        found.map(|breach| format!("{}, {:?}: {breach}", series.name, series.design))
    });
    Ok(Comparison { breaches: breaches.collect(), series, targets })
}

impl Report for Comparison {
    fn text(&self) -> String {
        let figures = self.series.iter().map(|series| {
            let cpu = |part: fn(crate::cpu::Cpu) -> f64| {
                series.median(|run| run.cpu_micros_per_request.map_or(f64::NAN, part))
            };
            let pool = series.pool.map(|pool| format!(", pool {pool}")).unwrap_or_default();
            [
                series.name.clone(),
                format!("{:?}{pool}", series.design).to_lowercase(),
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
        let verdicts = self.targets.iter().map(|&Target { name, measured, must, aim, unit }| {
            let reaches = |goal: f64| if aim > must { measured >= goal } else { measured <= goal };
            let verdict = if reaches(aim) {
                "aim met"
            } else if reaches(must) {
                "must met"
            } else {
                "MISSED"
            };
            let digits = if unit == "%" { 0 } else { 2 };
            [
                name.into(),
                format!("{measured:.digits$}{unit}"),
                format!("{must}{unit}"),
                format!("{aim}{unit}"),
                verdict.into(),
            ]
        });
        let header = [
            "workload",
            "design",
            "a second",
            "p50 ms",
            "p99 ms",
            "CPU µs: server + Redis + Postgres",
            "generator µs",
        ];
        format!(
            "{}\n\n{}",
            report::table(header, figures),
            report::table(["target", "measured", "must", "aim", ""], verdicts)
        )
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }
}

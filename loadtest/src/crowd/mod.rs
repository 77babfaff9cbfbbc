//! `loadtest crowd`: best available, live maps and the waiting room, on a local stack.

mod stadium;
mod watchers;

use anyhow::{Context, Result};
use clap::value_parser;
use hotseat::live::Mode;

use crate::report::{self, Findings, Goal, median};
use crate::run::{Load, Trial, run_locally};
use crate::stack::{Build, Stack};
use crate::workload::Workload;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Case {
    Stadium,
    Watchers,
    Line,
    Memory,
}

#[derive(clap::Args)]
pub struct Settings {
    /// By default all
    cases: Vec<Case>,
    #[command(flatten)]
    load: Load,
    /// Runs of each side of a comparison; the median counts
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=99))]
    rounds: u32,
    #[arg(long, default_value_t = 60_000, value_parser = value_parser!(u32).range(1..=200_000))]
    stadium: u32,
    #[arg(long, default_value_t = 5_000, value_parser = value_parser!(u32).range(1..=19_000))]
    watchers: u32,
    /// In the room whose memory is measured
    #[arg(long, default_value_t = 2_000_000)]
    fans: u64,
}

pub async fn run(settings: &Settings) -> Result<Findings> {
    let stack = Stack::start(Mode::Standalone)?;
    let mut found = Findings::default();
    let cases = if settings.cases.is_empty() {
        clap::ValueEnum::value_variants()
    } else {
        &settings.cases[..]
    };
    let progress = report::progress(cases.len() as u64);
    for case in cases {
        stack.reset().await?;
        match case {
            Case::Stadium => {
                stadium::sell(
                    &stack,
                    settings.stadium,
                    settings.load.connections,
                    &mut found,
                )
                .await?
            }
            Case::Watchers => found
                .goals
                .extend(watchers::measure(&stack, settings.watchers, settings.load.seconds).await?),
            Case::Line => found.goals.extend(line(&stack, settings).await?),
            Case::Memory => found.goals.push(memory(&stack, settings).await?),
        }
        progress.inc(1);
    }
    Ok(found)
}

async fn rate(stack: &Stack, workload: Workload, load: Load) -> Result<f64> {
    let outcome = run_locally(
        stack,
        Trial {
            build: Build::HOTSEAT,
            workload,
            load,
            flush: false,
        },
    )
    .await?;
    anyhow::ensure!(
        !outcome.is_void,
        "{workload:?} was void; its answers by status: {:?}",
        outcome.answers
    );
    Ok(outcome.per_second)
}

async fn line(stack: &Stack, &Settings { load, rounds, .. }: &Settings) -> Result<[Goal; 2]> {
    let mut shares = Vec::new();
    for _ in 0..rounds {
        let joins = rate(stack, Workload::Join, load).await?;
        let healthz = rate(stack, Workload::Healthz, load).await?;
        shares.push(
            [joins, rate(stack, Workload::Poll, load).await?].map(|rate| 100.0 * rate / healthz),
        );
    }
    let share = |which: usize| median(shares.iter().map(|round| round[which]));
    Ok([
        Goal::at_least("joins, as a share of /healthz", share(0), 40.0, "%"),
        Goal::at_least("polls, as a share of /healthz", share(1), 70.0, "%"),
    ])
}

async fn memory(stack: &Stack, settings: &Settings) -> Result<Goal> {
    rate(
        stack,
        Workload::Join,
        Load {
            requests: Some(settings.fans),
            seconds: 3_000,
            warm_up: 0,
            rate: None,
            ..settings.load
        },
    )
    .await?;
    let info: String = stack.redis.nodes[0].command(&["INFO", "memory"])?;
    let bytes: f64 = info
        .lines()
        .find_map(|line| line.strip_prefix("used_memory_rss:"))
        .context("Redis does not say")?
        .parse()?;
    Ok(Goal::at_most(
        "a full room: Redis's memory",
        bytes / 1e6,
        200.0,
        " MB",
    ))
}

//! `loadtest changes`: how fast bookings change, on a local stack, alone or in turns with another build.

mod background;
mod burst;
mod calls;
mod fans;
mod figures;
mod rates;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{ValueEnum, value_parser};
use hotseat::dev::sandbox::Sandbox;
use hotseat::live::Mode;
use sqlx::Executor;

use self::figures::{Changes, Sample, Side};
use crate::checkout;
use crate::report;
use crate::run::Load;
use crate::stack::{Build, Server, Stack};

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Measure {
    /// Checkouts a second, through the sandbox gateway
    Checkouts,
    /// Releases a second
    Releases,
    /// Swaps a second
    Swaps,
    /// Cancellations a second
    Cancellations,
    /// Reads of a sale a second
    Reads,
    /// The time to cancel a show's sales
    CancelShow,
    /// The time to record holds that expire at once
    Expiry,
    /// The latency of each call on an idle instance
    Calls,
}

#[derive(clap::Args)]
pub struct Settings {
    /// By default all
    measures: Vec<Measure>,
    #[command(flatten)]
    load: Load,
    /// Another build's `hotseat` binary, to take turns with
    #[arg(long, value_name = "PATH")]
    against: Option<PathBuf>,
    /// Runs of each measure on each build; the median counts
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u32).range(1..=99))]
    rounds: u32,
    /// Bookings that are released, swapped, cancelled or read
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    bookings: u32,
    /// Sales of the show that is cancelled
    #[arg(long, default_value_t = 30_000, value_parser = value_parser!(u32).range(1..=50_000))]
    sales: u32,
    /// Holds that expire at once
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..=1_000_000))]
    holds: u32,
    /// Seconds in which their deadlines are moved and their tables vacuumed
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u64).range(1..=600))]
    expire_in: u64,
    /// Calls of each kind on the idle instance
    #[arg(long, default_value_t = 300, value_parser = value_parser!(u32).range(1..=5_000))]
    calls: u32,
}

/// One measure's run on one build.
pub struct Run<'a> {
    settings: &'a Settings,
    stack: &'a Stack,
    server: &'a Server,
    sandbox: &'a Sandbox,
}

impl Run<'_> {
    /// So that plans fit the tables' sizes, and autovacuum does not start in the measured time. Other
    /// tables are left alone: one that is analysed while empty gets plans that scan all of it.
    async fn vacuum(&self) -> Result<()> {
        let mut db = self.stack.connect().await?;
        db.execute("VACUUM ANALYZE booking, show_seat").await?;
        Ok(())
    }
}

pub async fn run(settings: &Settings) -> Result<Changes> {
    let mut builds: Vec<(Side, Option<PathBuf>)> = vec![(Side::This, None)];
    if let Some(path) = &settings.against {
        let program = path
            .canonicalize()
            .with_context(|| format!("--against {}", path.display()))?;
        builds.push((Side::Other, Some(program)));
    }
    let measures = if settings.measures.is_empty() {
        Measure::value_variants()
    } else {
        &settings.measures[..]
    };
    let runs = measures.len() * settings.rounds as usize * builds.len();
    let progress = report::progress(runs as u64);

    let stack = Stack::start(Mode::Standalone)?;
    let mut changes = Changes::default();
    for &measure in measures {
        for _ in 0..settings.rounds {
            for (side, program) in &builds {
                let name = format!("{measure:?} on {side}");
                progress.set_message(name.clone());
                let sample = run_once(settings, &stack, measure, program.as_deref())
                    .await
                    .with_context(|| name.clone())?;
                changes.add(&name, *side, sample);
                progress.inc(1);
            }
            // Neither build always goes first.
            builds.reverse();
        }
    }
    changes.set_goals();
    Ok(changes)
}

/// Without `program`, on this build.
async fn run_once(
    settings: &Settings,
    stack: &Stack,
    measure: Measure,
    program: Option<&Path>,
) -> Result<Sample> {
    stack.reset().await?;
    // A new one, or it would take this run's payments for repeats of the last run's.
    let (sandbox, _sandbox_runs) = checkout::start_sandbox()?;
    let server = match program {
        Some(program) => stack.serve_other(program, &sandbox.settings())?,
        None => stack.serve_with(Build::HOTSEAT, &sandbox.settings())?,
    };
    let run = Run {
        settings,
        stack,
        server: &server,
        sandbox: &sandbox,
    };
    match measure {
        Measure::Checkouts => rates::checkouts(&run).await,
        Measure::Releases => rates::releases(&run).await,
        Measure::Swaps => rates::swaps(&run).await,
        Measure::Cancellations => rates::cancellations(&run).await,
        Measure::Reads => rates::reads(&run).await,
        Measure::CancelShow => background::cancel_show(&run).await,
        Measure::Expiry => background::expiry(&run).await,
        Measure::Calls => calls::measure(&run).await,
    }
}

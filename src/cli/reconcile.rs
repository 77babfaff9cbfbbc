//! `hotseat reconcile`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use chrono::{Days, NaiveDate, NaiveTime, Utc};

use super::gateways::GatewaySettings;
use super::settings::StoreSettings;
use crate::service::{Engine, Setup};

#[derive(clap::Args)]
pub struct ReconcileSettings {
    /// In UTC. By default yesterday and today
    day: Option<NaiveDate>,
    #[command(flatten)]
    stores: StoreSettings,
    #[command(flatten)]
    gateways: GatewaySettings,
}

pub async fn run(settings: &ReconcileSettings) -> Result<ExitCode> {
    let setup = settings.gateways.open()?;
    ensure!(
        !setup.gateways.is_empty(),
        "no gateway is set up; set HOTSEAT_STRIPE_SECRET_KEY or HOTSEAT_RAZORPAY_SECRET_KEY"
    );
    let engine = Engine::new(
        settings.stores.open_both().await?,
        Setup {
            payments: setup,
            ..Setup::default()
        },
    );
    let today = Utc::now().date_naive();
    let (first, last) = settings
        .day
        .map_or((today - Days::new(1), today), |day| (day, day));
    let midnight = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc();
    let span = midnight(first)..midnight(last.succ_opt().context("that day is out of range")?);

    let mut problems = 0;
    for provider in engine.payments.providers() {
        let name = provider.name();
        let found = engine.payments.reconcile(provider, &span).await;
        // What was mended before a failure must reach Redis too.
        engine.inventory.flush_copies().await;
        let found = found.context(name)?;
        found
            .mended
            .iter()
            .for_each(|what| println!("{name}: mended: {what}"));
        found
            .problems
            .iter()
            .for_each(|what| println!("{name}: PROBLEM: {what}"));
        println!(
            "{name}: captured: {}, mended: {}, problems: {}",
            found.captures,
            found.mended.len(),
            found.problems.len()
        );
        problems += found.problems.len();
    }
    Ok(if problems == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

//! How many of one change are made a second. The bookings are made first, untimed.

use anyhow::Result;

use super::Run;
use super::fans::Fans;
use super::figures::{Kind, Sample};
use crate::{checkout, stored};

pub async fn checkouts(run: &Run<'_>) -> Result<Sample> {
    let checkouts =
        checkout::measure(run.stack, run.server, run.sandbox, run.settings.load).await?;
    let mut sample = Sample::default();
    sample.add("checkouts a second", Kind::Rate, checkouts.per_second);
    sample.breaches = checkouts.breaches;
    Ok(sample)
}

pub async fn releases(run: &Run<'_>) -> Result<Sample> {
    let fans = publish(run).await?;
    let holds = fans.hold().await?;
    let requests = fans.on_bookings(&holds, "POST", "/release", "");
    time(
        run,
        "releases a second",
        &fans,
        requests,
        "status = 'RELEASED'",
    )
    .await
}

pub async fn swaps(run: &Run<'_>) -> Result<Sample> {
    let fans = publish(run).await?;
    let holds = fans.hold().await?;
    let requests = fans.swaps(&holds)?;
    let has_moved = format!("{} <= ALL (seats)", fans.first_spare_seat());
    time(run, "swaps a second", &fans, requests, &has_moved).await
}

pub async fn cancellations(run: &Run<'_>) -> Result<Sample> {
    let fans = publish(run).await?;
    let sales = fans.buy().await?;
    let requests = fans.on_bookings(&sales, "POST", "/cancel", "");
    time(
        run,
        "cancellations a second",
        &fans,
        requests,
        "status = 'CANCELLED'",
    )
    .await
}

pub async fn reads(run: &Run<'_>) -> Result<Sample> {
    let fans = publish(run).await?;
    let sales = fans.buy().await?;
    let requests = fans.on_bookings(&sales, "GET", "", "");
    time(
        run,
        "reads of a sale a second",
        &fans,
        requests,
        "status = 'CONFIRMED'",
    )
    .await
}

async fn publish(run: &Run<'_>) -> Result<Fans> {
    Fans::publish(run, run.settings.bookings, run.settings.load.shows).await
}

/// Afterwards every booking must meet `condition`, which is SQL.
async fn time(
    run: &Run<'_>,
    name: &'static str,
    fans: &Fans,
    requests: Vec<String>,
    condition: &str,
) -> Result<Sample> {
    run.vacuum().await?;
    let answers = fans.send(requests).await?;
    let mut sample = Sample::default();
    sample.add(name, Kind::Rate, answers.per_second);
    let breach = stored::miscount(run.stack, condition, run.settings.bookings).await?;
    sample.breaches.extend(breach);
    Ok(sample)
}

//! How long work in the background takes, and what it does to the sales of another show.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, SubsecRound, Utc};
use serde_json::Value;
use sqlx::{Executor, PgConnection};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::Run;
use super::fans::Fans;
use super::figures::{Kind, Sample};
use crate::api::Api;
use crate::run::{Load, Outcome};
use crate::stored;
use crate::venue::Venue;
use crate::workload::Workload;

const POLL: Duration = Duration::from_millis(20);
const PATIENCE_SECONDS: u32 = 900;
const OTHER_SALES_A_SECOND: u32 = 100;
/// The other show's sales end early if these run out.
const OTHER_SEATS: u32 = 40_000;
/// The other show sells for at least this long, so that it has a p99 however quick the work is.
const SHORTEST_SAMPLE: Duration = Duration::from_secs(1);

pub async fn cancel_show(run: &Run<'_>) -> Result<Sample> {
    let sales = run.settings.sales;
    let other_show = publish_other_show(run).await?;
    let fans = Fans::publish(run, sales, 1).await?;
    fans.buy().await?;
    run.vacuum().await?;
    let mut db = connect_for_polling(run).await?;
    let show_key: i64 = sqlx::query_scalar("SELECT show_key FROM booking LIMIT 1")
        .fetch_one(&mut db)
        .await?;

    let path = fans.venue.show_path(0) + "/cancel";
    let mut api = Api::new(&run.server.target);
    let work = async {
        api.admin("POST", &path, &Value::Null).await?;
        wait_until_none_is_confirmed(&mut db, show_key).await
    };
    let start = Instant::now() + warm_up(run);
    let names = [
        "cancelling a show",
        "p99 of other sales while a show is cancelled",
    ];
    let mut sample = time_beside_sales(run, names, &other_show, start, work).await?;
    let breach = stored::miscount(run.stack, "status = 'CANCELLED'", sales).await?;
    sample.breaches.extend(breach);
    Ok(sample)
}

pub async fn expiry(run: &Run<'_>) -> Result<Sample> {
    let holds = run.settings.holds;
    let other_show = publish_other_show(run).await?;
    let fans = Fans::publish(run, holds, run.settings.load.shows).await?;
    fans.hold().await?;
    let mut db = connect_for_polling(run).await?;

    let lead = Duration::from_secs(run.settings.expire_in) + warm_up(run);
    let start = Instant::now() + lead;
    // hotseat's own deadlines are whole milliseconds.
    let deadline = (Utc::now() + lead).trunc_subsecs(3);
    move_deadlines(run, deadline).await?;
    run.vacuum().await?;
    ensure!(
        Instant::now() + warm_up(run) < start,
        "moving the deadlines took too long; raise --expire-in"
    );

    let work = wait_until_none_is_due(&mut db, deadline);
    let names = ["expiring holds", "p99 of other sales while holds expire"];
    let mut sample = time_beside_sales(run, names, &other_show, start, work).await?;
    let breach = stored::miscount(run.stack, "status = 'EXPIRED'", holds).await?;
    sample.breaches.extend(breach);
    Ok(sample)
}

fn warm_up(run: &Run<'_>) -> Duration {
    Duration::from_secs(run.settings.load.warm_up.into())
}

async fn publish_other_show(run: &Run<'_>) -> Result<Venue> {
    let venue = Venue::new(1, OTHER_SEATS, 3_600);
    venue.publish(&run.server.target).await?;
    Ok(venue)
}

/// Of every hold there is, so before the other show has any.
async fn move_deadlines(run: &Run<'_>, deadline: DateTime<Utc>) -> Result<()> {
    let mut db = run.stack.connect().await?;
    for update in [
        "UPDATE booking SET expires_at = $1",
        "UPDATE show_seat SET taken_until = $1",
    ] {
        sqlx::query(update).bind(deadline).execute(&mut db).await?;
    }
    Ok(())
}

/// Begins `work` at `start`, once the other show's sales are warm. The names are of its time and their p99.
async fn time_beside_sales(
    run: &Run<'_>,
    [time_name, p99_name]: [&'static str; 2],
    other_show: &Venue,
    start: Instant,
    work: impl Future<Output = Result<()>>,
) -> Result<Sample> {
    let load = Load {
        rate: Some(run.settings.load.rate.unwrap_or(OTHER_SALES_A_SECOND)),
        seconds: PATIENCE_SECONDS,
        connections: 32,
        requests: None,
        fan_tokens: false,
        ..run.settings.load
    };
    let stop = CancellationToken::new();
    let sales = load.send(Workload::Sale, other_show, &run.server.target, stop.clone());
    let timed = async {
        let _stop_sales = stop.clone().drop_guard();
        sleep_until(start).await;
        timeout(Duration::from_secs(PATIENCE_SECONDS.into()), work)
            .await
            .context("the work was never finished")??;
        let seconds = start.elapsed().as_secs_f64();
        sleep_until(start + SHORTEST_SAMPLE).await;
        anyhow::Ok(seconds)
    };
    sleep_until(start - warm_up(run)).await;
    let (tally, seconds) = tokio::try_join!(sales, timed)?;

    let outcome = Outcome::new(Workload::Sale, other_show, &tally)?;
    let mut sample = Sample::default();
    sample.add(time_name, Kind::Time, seconds);
    sample.add(p99_name, Kind::OtherSalesP99, outcome.p99_ms);
    sample.is_void = outcome.is_void;
    sample.breaches = outcome.breaches;
    Ok(sample)
}

/// The statistics say that nearly every row matches a poll, so the planner would scan the table for one.
async fn connect_for_polling(run: &Run<'_>) -> Result<PgConnection> {
    let mut db = run.stack.connect().await?;
    db.execute("SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off")
        .await?;
    Ok(db)
}

/// No index has the status, so each poll begins where the last one found a sale.
async fn wait_until_none_is_confirmed(db: &mut PgConnection, show_key: i64) -> Result<()> {
    let mut from = DateTime::<Utc>::UNIX_EPOCH;
    loop {
        let oldest: Option<DateTime<Utc>> = sqlx::query_scalar(
            "SELECT created_at FROM booking
             WHERE show_key = $1 AND created_at >= $2 AND status = 'CONFIRMED'
             ORDER BY created_at LIMIT 1",
        )
        .bind(show_key)
        .bind(from)
        .fetch_optional(&mut *db)
        .await?;
        let Some(oldest) = oldest else {
            return Ok(());
        };
        from = oldest;
        sleep(POLL).await;
    }
}

async fn wait_until_none_is_due(db: &mut PgConnection, deadline: DateTime<Utc>) -> Result<()> {
    loop {
        let is_any_due: bool = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM booking WHERE status = 'PENDING_PAYMENT' AND expires_at <= $1)",
        )
        .bind(deadline)
        .fetch_one(&mut *db)
        .await?;
        if !is_any_due {
            return Ok(());
        }
        sleep(POLL).await;
    }
}

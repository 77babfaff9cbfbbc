//! The latency of each call, made one at a time on an instance that has nothing else to do.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use uuid::Uuid;

use super::Run;
use super::fans::Fans;
use super::figures::{Kind, Sample};
use crate::api::Api;
use crate::client::Connection;
use crate::report::median;
use crate::workload::booking_id;

pub async fn measure(run: &Run<'_>) -> Result<Sample> {
    let mut timer = Timer {
        connection: Connection::new(&run.server.target.endpoint),
        sample: Sample::default(),
    };
    change_holds(run, &mut timer).await?;
    buy_and_cancel(run, &mut timer).await?;
    // Last, since open payments give the instance work in the background.
    start_payments(run, &mut timer).await?;
    Ok(timer.sample)
}

async fn change_holds(run: &Run<'_>, timer: &mut Timer) -> Result<()> {
    let mut api = Api::new(&run.server.target);
    api.admin("PUT", "/v1/promo-codes/TENOFF", &json!({"percent_off": 10}))
        .await?;
    let fans = Fans::publish(run, run.settings.calls, 1).await?;
    let holds = timer.time("hold", fans.holds()?).await?;
    timer.time("swap", fans.swaps(&holds)?).await?;
    let promos = fans.on_bookings(&holds, "PUT", "/promo", r#"{"code":"TENOFF"}"#);
    timer.time("promo", promos).await?;
    let extensions = fans.on_bookings(&holds, "POST", "/extend", "");
    timer.time("extend", extensions).await?;
    let releases = fans.on_bookings(&holds, "POST", "/release", "");
    timer.time("release", releases).await?;
    Ok(())
}

async fn buy_and_cancel(run: &Run<'_>, timer: &mut Timer) -> Result<()> {
    let fans = Fans::publish(run, run.settings.calls, 1).await?;
    let wish = json!({"count": run.settings.load.party}).to_string();
    let wishes = fans.on_show("POST", "/holds", &wish);
    let holds = timer.time("best available", wishes).await?;
    let sales = timer.time("confirm", fans.confirms(&holds)).await?;
    let reads = fans.on_bookings(&sales, "GET", "", "");
    timer.time("read", reads).await?;
    let maps = fans.on_show("GET", "/seatmap", "");
    timer.time("seat map", maps).await?;
    let cancellations = fans.on_bookings(&sales, "POST", "/cancel", "");
    timer.time("cancel", cancellations).await?;
    Ok(())
}

async fn start_payments(run: &Run<'_>, timer: &mut Timer) -> Result<()> {
    let fans = Fans::publish(run, run.settings.calls, 1).await?;
    let holds = fans.hold().await?;
    let payments = fans.on_bookings(&holds, "POST", "/payments", r#"{"gateway":"stripe"}"#);
    timer.time("start payment", payments).await?;
    Ok(())
}

struct Timer {
    connection: Connection,
    sample: Sample,
}

impl Timer {
    /// Notes the requests' median latency, and returns the bookings that their answers named.
    async fn time(&mut self, name: &'static str, requests: Vec<String>) -> Result<Vec<Uuid>> {
        let mut latencies_ms = Vec::new();
        let mut bookings = Vec::new();
        for request in requests {
            let started = Instant::now();
            let (status, answer) = self.connection.exchange(request.as_bytes()).await?;
            latencies_ms.push(started.elapsed().as_secs_f64() * 1e3);
            ensure!(
                status < 300,
                "{name} got {status}: {}",
                String::from_utf8_lossy(answer)
            );
            bookings.extend(booking_id(answer));
        }
        let median_ms = median(latencies_ms.into_iter());
        self.sample.add(name, Kind::Call, median_ms);
        Ok(bookings)
    }
}

//! `loadtest checkout`: hold, start a payment, pay at the sandbox, webhook, confirmed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use hdrhistogram::Histogram;
use hotseat::dev::sandbox::{Action, Behaviour, Sandbox};
use hotseat::domain::Provider;
use hotseat::live::Mode;
use serde::Serialize;
use serde_json::json;
use tokio_util::sync::DropGuard;

use crate::api::{Api, Target};
use crate::cpu::Cpu;
use crate::report::{self, Goal, Report};
use crate::run::Load;
use crate::stack::{Build, Server, Stack};
use crate::stored;
use crate::venue::Venue;
use crate::workload::{Seats, Workload};

#[derive(clap::Args)]
pub struct Settings {
    #[command(flatten)]
    load: Load,
    /// By default one a core
    #[arg(long)]
    server_threads: Option<usize>,
    /// The server's HOTSEAT_POSTGRES_POOL
    #[arg(long, default_value_t = 16)]
    postgres_pool: u16,
}

#[derive(Serialize)]
pub struct Checkouts {
    pub per_second: f64,
    p50_ms: f64,
    p99_ms: f64,
    /// The generator's share includes the sandbox.
    cpu_micros_per_checkout: Option<Cpu>,
    pub breaches: Vec<String>,
}

pub async fn run(
    &Settings {
        load,
        server_threads,
        postgres_pool,
    }: &Settings,
) -> Result<Checkouts> {
    let stack = Stack::start(Mode::Standalone)?;
    let (sandbox, _sandbox_runs) = start_sandbox()?;
    stack.reset().await?;
    let settings = [
        sandbox.settings(),
        vec![("HOTSEAT_POSTGRES_POOL", postgres_pool.to_string())],
    ]
    .concat();
    let server = stack.serve_with(
        Build {
            threads: server_threads,
            ..Build::HOTSEAT
        },
        &settings,
    )?;
    let _progress = report::timed_progress(load.warm_up + load.seconds);
    measure(&stack, &server, &sandbox, load).await
}

/// It serves until the guard is dropped.
pub fn start_sandbox() -> Result<(Arc<Sandbox>, DropGuard)> {
    let (sandbox, guard) = Sandbox::start()?;
    // Each fan carries its own webhook, and so knows when its booking is confirmed.
    sandbox.behave(Behaviour {
        webhook_copies: 0,
        ..Behaviour::default()
    });
    Ok((sandbox, guard))
}

/// `server` has an empty database, and pays through `sandbox`.
pub async fn measure(
    stack: &Stack,
    server: &Server,
    sandbox: &Sandbox,
    load: Load,
) -> Result<Checkouts> {
    let venue = load.venue(Workload::Spread);
    venue.publish(&server.target).await?;

    let buyers = Buyers {
        target: &server.target,
        venue: &venue,
        sandbox,
        party: load.party,
        next: AtomicU32::new(0),
    };
    buyers.buy_for(load.warm_up, load.connections).await?;
    let cpu_before = stack.cpu(server);
    let started = Instant::now();
    let latencies = buyers.buy_for(load.seconds, load.connections).await?;
    let per_second = latencies.len() as f64 / started.elapsed().as_secs_f64();
    let cpu = stack
        .cpu(server)
        .zip(cpu_before)
        .map(|(after, before)| after.per_request(before, latencies.len()));

    let paid = buyers.next.into_inner();
    let breach = stored::miscount(stack, "status = 'CONFIRMED'", paid).await?;
    let [p50_ms, p99_ms] =
        [0.5, 0.99].map(|quantile| latencies.value_at_quantile(quantile) as f64 / 1e3);
    Ok(Checkouts {
        per_second,
        p50_ms,
        p99_ms,
        cpu_micros_per_checkout: cpu,
        breaches: breach.into_iter().collect(),
    })
}

struct Buyers<'a> {
    target: &'a Target,
    venue: &'a Venue,
    sandbox: &'a Sandbox,
    party: u32,
    next: AtomicU32,
}

impl Buyers<'_> {
    async fn buy_for(&self, seconds: u32, fans: u32) -> Result<Histogram<u32>> {
        let end = Instant::now() + Duration::from_secs(seconds.into());
        let fan = async |_| {
            let mut api = Api::new(self.target);
            let mut micros = Vec::new();
            while let Some(started) = Some(Instant::now()).filter(|&now| now < end) {
                self.check_out(&mut api).await?;
                micros.push(started.elapsed().as_micros() as u64);
            }
            anyhow::Ok(micros)
        };
        let mut latencies = Histogram::new(2)?;
        try_join_all((0..fans).map(fan))
            .await?
            .into_iter()
            .flatten()
            .for_each(|micros| latencies += micros);
        Ok(latencies)
    }

    async fn check_out(&self, api: &mut Api) -> Result<()> {
        let number = self.next.fetch_add(1, Relaxed);
        let fan = format!("fan-{number}");
        let seats =
            Seats::of_party(number.into(), self.venue, self.party).context("the seats ran out")?;
        let holds = self.venue.show_path(seats.show) + "/holds";
        let headers = self.target.fan_headers(&fan, "only");
        let (_, hold) = api
            .send("POST", &holds, &headers, &seats.to_string())
            .await?;
        let payments = format!(
            "/v1/bookings/{}/payments",
            hold["booking_id"]
                .as_str()
                .with_context(|| hold.to_string())?
        );
        let (_, payment) = api
            .for_fan(
                &fan,
                "only",
                "POST",
                &payments,
                &json!({"gateway": "stripe"}),
            )
            .await?;
        let intent = payment["payment_reference"]
            .as_str()
            .with_context(|| payment.to_string())?;

        self.sandbox
            .books()
            .act(intent, Action::Pay)
            .map_err(anyhow::Error::msg)?;
        let paid = self.sandbox.books().orders[intent].clone();
        for event in Sandbox::events(&(paid, None)) {
            let (header, signature) = self.sandbox.sign(Provider::Stripe, &event);
            let (status, answer) = api
                .send(
                    "POST",
                    "/v1/webhooks/stripe",
                    &format!("{header}: {signature}\r\n"),
                    &event,
                )
                .await?;
            ensure!(status == 200, "a webhook got {status}: {answer}");
        }
        Ok(())
    }
}

impl Checkouts {
    fn goal(&self) -> Goal {
        Goal::at_least("checkouts a second", self.per_second, 1_000.0, "")
    }
}

impl Report for Checkouts {
    fn text(&self) -> String {
        let Cpu {
            server,
            redis,
            postgres,
            generator,
        } = self.cpu_micros_per_checkout.unwrap_or_default();
        format!(
            "{}\np50 {:.0} ms, p99 {:.0} ms. CPU a checkout, µs: server {server:.0}, Redis {redis:.0}, Postgres {postgres:.0}; \
             generator and sandbox {generator:.0}",
            report::goals(&[self.goal()]),
            self.p50_ms,
            self.p99_ms,
        )
    }

    fn breaches(&self) -> &[String] {
        &self.breaches
    }

    fn meets_targets(&self) -> bool {
        self.goal().is_met()
    }
}

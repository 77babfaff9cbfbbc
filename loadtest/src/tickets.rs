//! `loadtest tickets`: scanning at the door, and holds while the mail goes out, on a local stack.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use futures_util::future::try_join_all;
use hotseat::live::Mode;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::api::{Api, Target};
use crate::report::{Findings, Goal};
use crate::run::{Load, Outcome};
use crate::stack::{Build, Stack};
use crate::venue::Venue;
use crate::workload::Workload;

const SELLERS: u32 = 32;

#[derive(clap::Args)]
pub struct Settings {
    #[command(flatten)]
    load: Load,
    /// Sales of two seats, each of which makes a mail
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(1..=100_000))]
    sales: u32,
}

pub async fn run(&Settings { load, sales }: &Settings) -> Result<Findings> {
    let stack = Stack::start(Mode::Standalone)?;
    let mail_server = TcpListener::bind("127.0.0.1:0").await?;
    stack.reset().await?;
    let mail = [
        (
            "HOTSEAT_SMTP_URL",
            format!("smtp://{}", mail_server.local_addr()?),
        ),
        (
            "HOTSEAT_MAIL_FROM",
            "Load test <tickets@example.com>".into(),
        ),
    ];
    let server = stack.serve_with(Build::HOTSEAT, &mail)?;
    let venue = Venue::new(1, 2 * sales, 3_600);
    // A test show would send nothing.
    venue
        .publish_with(&server.target, &json!({"test": false}))
        .await?;
    let codes = try_join_all((0..SELLERS).map(|seller| {
        sell(
            &server.target,
            &venue,
            (seller..sales).step_by(SELLERS as usize),
        )
    }))
    .await?
    .concat();

    // The mail server has not been answering, so the mail is still queued.
    let _mail_is_taken = AbortOnDropHandle::new(tokio::spawn(take_mail(mail_server)));
    let stormed = load.venue(Workload::Storm);
    let mut db = stack.connect().await?;
    let mut queued = async || {
        sqlx::query_scalar::<_, i64>("SELECT count(*) FROM outbox")
            .fetch_one(&mut db)
            .await
    };
    stormed.publish(&server.target).await?;
    let before = queued().await?;
    let started = Instant::now();
    let storm = Outcome::new(
        Workload::Storm,
        &stormed,
        &load
            .send(
                Workload::Storm,
                &stormed,
                &server.target,
                CancellationToken::new(),
            )
            .await?,
    )?;
    ensure!(
        !storm.is_void,
        "the storm was void; its answers by status: {:?}",
        storm.answers
    );
    let mails_a_second = (before - queued().await?) as f64 / started.elapsed().as_secs_f64();
    while queued().await? > 0 {
        ensure!(
            started.elapsed() < Duration::from_secs(900),
            "the mail has not all gone out"
        );
        tokio::time::sleep(Duration::from_millis(200)).await;
    }

    let show = format!("{}-0", venue.name);
    let started = Instant::now();
    try_join_all(
        codes
            .chunks(codes.len().div_ceil(load.connections as usize))
            .map(|codes| scan(&server.target, &show, codes)),
    )
    .await?;
    let goals = vec![
        Goal::at_least(
            "scans a second",
            codes.len() as f64 / started.elapsed().as_secs_f64(),
            3_000.0,
            "",
        ),
        Goal::at_most(
            "p99 of a storm while the mail goes out",
            storm.p99_ms,
            50.0,
            " ms",
        ),
        Goal::at_least("mails a second during it", mails_a_second, 1.0, ""),
    ];
    Ok(Findings {
        goals,
        breaches: storm.breaches,
    })
}

/// Returns the tickets' codes.
async fn sell(
    target: &Target,
    venue: &Venue,
    fans: impl Iterator<Item = u32>,
) -> Result<Vec<Value>> {
    let mut api = Api::new(target);
    let mut codes = Vec::new();
    for fan in fans.map(|fan| format!("fan-{fan}")) {
        let wish = json!({"count": 2, "together": false, "contact": {"email": format!("{fan}@example.com")}});
        let sale = api.buy(&fan, &venue.show_path(0), &wish).await?;
        codes.extend(
            sale["tickets"]
                .as_array()
                .context("a sale has no tickets")?
                .iter()
                .map(|ticket| ticket["code"].clone()),
        );
    }
    Ok(codes)
}

async fn scan(target: &Target, show: &str, codes: &[Value]) -> Result<()> {
    let mut api = Api::new(target);
    for code in codes {
        api.admin(
            "POST",
            "/v1/check-ins",
            &json!({"code": code, "show_id": show, "scan_id": rand::random::<u64>().to_string()}),
        )
        .await?;
    }
    Ok(())
}

/// Says yes to everything, and keeps nothing.
async fn take_mail(listener: TcpListener) -> Result<()> {
    async fn converse(stream: TcpStream) -> Result<()> {
        let mut stream = BufReader::new(stream);
        let mut line = Vec::new();
        let mut is_in_data = false;
        stream.write_all(b"220 sink\r\n").await?;
        while stream.read_until(b'\n', &mut line).await? > 0 {
            if !is_in_data || line == b".\r\n" {
                is_in_data = line == b"DATA\r\n";
                stream
                    .write_all(if is_in_data {
                        b"354 ok\r\n"
                    } else {
                        b"250 ok\r\n"
                    })
                    .await?;
            }
            line.clear();
        }
        Ok(())
    }
    loop {
        tokio::spawn(converse(listener.accept().await?.0));
    }
}

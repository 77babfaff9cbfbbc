//! `hotseat import-layout`.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::Url;

use crate::domain::{Id, Layout, Line, Plan, Screen};
use crate::formats::plans::{self, Imported};
use crate::gateway::client_for;

const MAX_FILE_BYTES: u64 = 128 << 20;

#[derive(clap::Args)]
pub struct ImportSettings {
    /// A pretix seating plan, or a CSV with the columns section, row, number, category and accessible
    file: PathBuf,
    /// Publish it as this screen
    #[arg(long, requires_all = ["theatre", "admin_key"])]
    screen: Option<Id>,
    #[arg(long, requires = "screen")]
    theatre: Option<Id>,
    /// The screen's name; by default its id
    #[arg(long, requires = "screen")]
    name: Option<Line>,
    #[arg(long, env = "HOTSEAT_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    #[arg(long, env = "HOTSEAT_ADMIN_KEY", hide_env_values = true)]
    admin_key: Option<String>,
}

pub async fn run(settings: &ImportSettings) -> Result<()> {
    let read = || {
        let mut file = Vec::new();
        std::fs::File::open(&settings.file)?
            .take(MAX_FILE_BYTES + 1)
            .read_to_end(&mut file)?;
        ensure!(
            file.len() as u64 <= MAX_FILE_BYTES,
            "it is over the limit of 128 MB"
        );
        Ok(plans::import(&file)?)
    };
    let Imported {
        plan,
        layout,
        notes,
    } = read().with_context(|| settings.file.display().to_string())?;
    eprintln!("{}", [summary(&layout), notes].concat().join("\n"));
    writeln!(std::io::stdout(), "{}", serde_json::to_string(&plan)?)?;
    if let (Some(screen), Some(theatre)) = (&settings.screen, &settings.theatre) {
        publish(settings, screen, theatre, plan)
            .await
            .with_context(|| format!("publishing screen {screen}"))?;
        eprintln!("published as screen {screen}");
    }
    Ok(())
}

fn summary(layout: &Layout) -> Vec<String> {
    let seats = &layout.seats;
    let rows = layout.rows.len();
    let aisles = seats
        .windows(2)
        .filter(|pair| pair[0].row == pair[1].row && pair[1].column > pair[0].column + 1)
        .count();
    let accessible = seats.iter().filter(|seat| seat.accessible).count();
    let mut lines = vec![format!(
        "{} seats in {rows} rows; {accessible} accessible; {aisles} gaps for aisles",
        seats.len()
    )];
    for section in &layout.sections {
        let [first, last] =
            [section.seats.start, section.seats.end - 1].map(|seat| &layout.seat(seat).id);
        lines.push(format!(
            "section {}: {} seats, {first} to {last}",
            section.name,
            section.seats.len()
        ));
    }
    for (name, index) in layout.categories.iter().zip(0..) {
        lines.push(format!(
            "category {name}: {} seats",
            seats.iter().filter(|seat| seat.category == index).count()
        ));
    }
    lines
}

async fn publish(settings: &ImportSettings, id: &Id, theatre: &Id, layout: Plan) -> Result<()> {
    let name = settings
        .name
        .clone()
        .map_or_else(|| id.parse().map_err(anyhow::Error::msg), Ok)?;
    let key = settings
        .admin_key
        .iter()
        .flat_map(|keys| keys.split(','))
        .next()
        .unwrap_or_default()
        .trim();
    let url = format!(
        "{}/v1/screens/{id}",
        settings.url.as_str().trim_end_matches('/')
    );
    let request = client_for(&settings.url, Duration::from_secs(120))?
        .put(url)
        .bearer_auth(key);
    let answer = request
        .json(&Screen {
            theatre_id: theatre.clone(),
            name,
            layout,
        })
        .send()
        .await?;
    let status = answer.status();
    ensure!(status.is_success(), "{status}: {}", answer.text().await?);
    Ok(())
}

//! `hotseat rebuild`.

use std::time::Instant;

use anyhow::{Context, Result};

use super::settings::StoreSettings;
use crate::domain::Id;
use crate::service::{Engine, Setup};

pub async fn run(stores: &StoreSettings, shows: Vec<Id>) -> Result<()> {
    let engine = Engine::new(stores.open_both().await?, Setup::default());
    for id in if shows.is_empty() {
        engine.catalog.current_shows().await?
    } else {
        shows
    } {
        let started = Instant::now();
        let show = engine
            .catalog
            .show(&id)
            .await
            .with_context(|| format!("show {id}"))?;
        engine
            .inventory
            .rebuild(&show)
            .await
            .with_context(|| format!("show {id}"))?;
        println!("{id}: rebuilt in {} ms", started.elapsed().as_millis());
    }
    Ok(())
}

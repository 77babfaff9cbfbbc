//! `hotseat audit`.

use std::pin::pin;
use std::process::ExitCode;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};

use super::settings::StoreSettings;
use crate::domain::Id;
use crate::service::audit::Auditor;
use crate::service::{Engine, Setup};

/// A show that is selling has to be looked at twice, a second apart, so several are audited at once.
const SHOWS_AT_ONCE: usize = 8;

pub async fn run(stores: &StoreSettings, shows: Vec<Id>) -> Result<ExitCode> {
    let engine = Engine::new(stores.open_both().await?, Setup::default());
    let shows = if shows.is_empty() {
        engine.catalog.every_show().await?
    } else {
        shows
    };
    let auditor = Auditor::new(&engine);
    let audit = async |id| {
        (
            id,
            async { auditor.audit(&engine.catalog.show(id).await?).await }.await,
        )
    };

    let mut audits = pin!(stream::iter(&shows).map(audit).buffered(SHOWS_AT_ONCE));
    let mut found = 0;
    while let Some((id, breaches)) = audits.next().await {
        for breach in breaches.with_context(|| format!("show {id}"))? {
            println!("{id}: {breach}");
            found += 1;
        }
    }
    println!("shows: {}, breaches: {found}", shows.len());
    Ok(if found == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

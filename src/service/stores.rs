//! The two stores, and whether they are up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::Result;
use super::supervisor::{Next, Worker};
use crate::ledger::{self, Ledger};
use crate::live::Live;

const PROBE_EVERY: Duration = Duration::from_millis(250);
const RECONNECT_PAUSE: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Stores {
    pub ledger: Ledger,
    pub live: Arc<Live>,
}

struct PostgresWatch {
    stores: Stores,
    probe: Ledger,
    is_migration_owed: AtomicBool,
}

impl Stores {
    /// Migrates if asked to. If Postgres is merely out of reach, marks it down and leaves that to
    /// [`Self::workers`]; returns whether migrating is still owed.
    pub async fn prepare(&self, migrate: bool) -> ledger::Result<bool> {
        let result = if migrate {
            self.ledger.migrate().await
        } else {
            self.ledger.ping().await
        };
        match result {
            Err(error) if error.is_transient() => {
                if self.ledger.is_up() {
                    tracing::warn!(%error, "Postgres is down");
                }
                self.ledger.set_up(false);
                Ok(migrate)
            }
            result => result.map(|()| false),
        }
    }

    pub fn workers(&self, is_migration_owed: bool) -> [Worker; 2] {
        let postgres = Arc::new(PostgresWatch {
            stores: self.clone(),
            probe: self.ledger.separate_pool(1, self.ledger.deadline()),
            is_migration_owed: is_migration_owed.into(),
        });
        [
            Worker::new(
                "postgres_health",
                PROBE_EVERY,
                &postgres,
                PostgresWatch::step,
            ),
            self.redis_worker(),
        ]
    }

    /// Keeps the connection to Redis sound.
    pub fn redis_worker(&self) -> Worker {
        Worker::new("redis_health", RECONNECT_PAUSE, &self.live, watch_redis)
    }
}

async fn watch_redis(live: Arc<Live>) -> Result<Next> {
    live.watch().await;
    Ok(Next::AfterPause)
}

impl PostgresWatch {
    async fn step(self: Arc<Self>) -> Result<Next> {
        if self.is_migration_owed.load(Relaxed) {
            match self.stores.prepare(true).await {
                Ok(is_owed) => self.is_migration_owed.store(is_owed, Relaxed),
                Err(error) => return Ok(Next::ShutDown(error.into())),
            }
        }
        if !self.is_migration_owed.load(Relaxed) {
            self.probe().await;
        }
        for (store, up) in [
            ("postgres", self.probe.is_up()),
            ("redis", self.stores.live.is_up()),
        ] {
            metrics::gauge!("hotseat_store_up", "store" => store).set(u8::from(up));
        }
        Ok(Next::AfterPause)
    }

    async fn probe(&self) {
        // One dropped connection is not an outage, but a hang is.
        let result = match self.probe.probe().await {
            Err(ledger::Error::Sql(_)) => self.probe.probe().await,
            result => result,
        };
        match (&result, self.probe.is_up()) {
            (Ok(()), false) => tracing::info!("Postgres is up"),
            (Err(error), true) => tracing::warn!(%error, "Postgres is down"),
            _ => {}
        }
        self.probe.set_up(result.is_ok());
    }
}

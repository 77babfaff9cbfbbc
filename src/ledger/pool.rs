//! Connections to Postgres, and whether it is up. Every use has a deadline, so a hang counts as an outage.

use std::sync::Arc;
use std::time::{Duration, Instant};

use deadpool::managed::{Manager, Metrics, Object, Pool, PoolError, RecycleResult};
use sqlx::postgres::PgConnectOptions;
use sqlx::{ConnectOptions, Connection, Executor};
use tokio::sync::watch;
use tokio::time::timeout;

use super::{Error, Result};

pub type Db = sqlx::PgConnection;

const MAX_WAITING: usize = 4_096;
const TRUSTED_IDLE: Duration = Duration::from_secs(1);
const DEADLOCK_RETRIES: u32 = 3;

/// The timeouts free the locks of an instance that freezes in mid-transaction. They are local to the
/// transaction so that they work through PgBouncer.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; \
    SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '5s'";

/// A pool of connections. Pools made by [`Self::lane`] share one view of Postgres's health.
#[derive(Clone)]
pub struct Ledger {
    pool: Pool<Connector>,
    deadline: Duration,
    up: watch::Sender<bool>,
}

impl Ledger {
    /// Connects when first used.
    pub fn new(url: &str, size: usize, deadline: Duration) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.extra_float_digits(None).disable_statement_logging();
        Ok(Self { pool: Connector::pool(Arc::new(options), size), deadline, up: watch::Sender::new(true) })
    }

    /// A pool of its own for one kind of work, which then can neither starve the others nor be starved.
    pub fn lane(&self, size: usize, deadline: Duration) -> Self {
        Self { pool: Connector::pool(self.pool.manager().0.clone(), size), deadline, up: self.up.clone() }
    }

    pub fn deadline(&self) -> Duration {
        self.deadline
    }

    pub fn is_up(&self) -> bool {
        *self.up.borrow()
    }

    /// While Postgres is down, work is refused at once and work under way is abandoned.
    pub fn set_up(&self, up: bool) {
        self.up.send_if_modified(|was_up| std::mem::replace(was_up, up) != up);
    }

    pub async fn run<T>(&self, work: impl AsyncFnOnce(&mut Db) -> Result<T>) -> Result<T> {
        let mut up = self.up.subscribe();
        tokio::select! {
            biased;
            _ = up.wait_for(|up| !up) => Err(Error::Unresponsive),
            result = self.run_even_if_down(work) => result,
        }
    }

    /// For work that is one statement. Runs it again after a deadlock.
    pub async fn write<T>(&self, work: impl AsyncFnOnce(&mut Db) -> Result<T> + Clone) -> Result<T> {
        let mut retries = 0;
        loop {
            match self.run(work.clone()).await {
                Err(error) if error.is_deadlock() && retries < DEADLOCK_RETRIES => retries += 1,
                result => return result,
            }
        }
    }

    /// Runs `work` in a transaction, and again after a deadlock.
    pub async fn transact<T>(&self, work: impl AsyncFnOnce(&mut Db) -> Result<T> + Clone) -> Result<T> {
        let in_transaction = self.write(async move |db| {
            let mut transaction = db.begin_with(BEGIN).await?;
            let result = work(&mut transaction).await;
            match result {
                Ok(_) => transaction.commit().await?,
                Err(_) => transaction.rollback().await?,
            }
            result
        });
        in_transaction.await
    }

    async fn run_even_if_down<T>(&self, work: impl AsyncFnOnce(&mut Db) -> Result<T>) -> Result<T> {
        if self.pool.status().waiting >= MAX_WAITING {
            return Err(Error::Unresponsive);
        }
        let attempt = async {
            let mut checkout = Checkout(Some(self.pool.get().await.map_err(|error| match error {
                PoolError::Backend(error) => Error::Sql(error),
                _ => Error::Unresponsive,
            })?));
            let result = work(&mut checkout.0.as_mut().expect("it was just put there").db).await;
            if matches!(result, Ok(_) | Err(Error::Refused(_))) {
                checkout.give_back();
            }
            result
        };
        timeout(self.deadline, attempt).await.unwrap_or(Err(Error::Unresponsive))
    }

    /// Asks Postgres whether it takes writes, even while it counts as down.
    pub async fn probe(&self) -> Result<()> {
        self.run_even_if_down(async |db| {
            let standby = sqlx::query_scalar("SELECT pg_is_in_recovery()").fetch_one(db).await?;
            if standby { Err(Error::Unresponsive) } else { Ok(()) }
        })
        .await
    }

    /// Has no deadline once connected: a migration takes as long as it takes.
    pub async fn migrate(&self) -> Result<()> {
        let connecting = timeout(self.deadline, self.pool.manager().0.connect());
        let mut db = connecting.await.map_err(|_| Error::Unresponsive)??;
        Ok(sqlx::migrate!().run_direct(None, &mut db, false).await?)
    }
}

/// Closes its connection unless given back: one abandoned in mid-query may hold locks, or hang for ever.
struct Checkout(Option<Object<Connector>>);

impl Checkout {
    fn give_back(mut self) {
        if let Some(mut pooled) = self.0.take() {
            pooled.worked_at = Instant::now();
        }
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}

struct Pooled {
    db: Db,
    worked_at: Instant,
}

/// sqlx's own pool pings after every use, with no deadline. This one pings only what has lain idle.
struct Connector(Arc<PgConnectOptions>);

impl Connector {
    fn pool(options: Arc<PgConnectOptions>, size: usize) -> Pool<Self> {
        Pool::builder(Self(options))
            .max_size(size)
            .build()
            .expect("no timeout is set, so none needs a runtime")
    }
}

impl Manager for Connector {
    type Type = Pooled;
    type Error = sqlx::Error;

    async fn create(&self) -> sqlx::Result<Pooled> {
        let mut db = self.0.connect().await?;
        // The promises need durable commits, and a new snapshot for each statement after a lock.
        db.execute(
            "SELECT set_config(name, wanted, false) FROM (VALUES
                 ('synchronous_commit', 'off', 'on'),
                 ('default_transaction_isolation', 'repeatable read', 'read committed'),
                 ('default_transaction_isolation', 'serializable', 'read committed')
             ) AS setting (name, unsafe, wanted) WHERE current_setting(name) = unsafe",
        )
        .await?;
        Ok(Pooled { db, worked_at: Instant::now() })
    }

    async fn recycle(&self, pooled: &mut Pooled, _: &Metrics) -> RecycleResult<sqlx::Error> {
        if pooled.worked_at.elapsed() > TRUSTED_IDLE {
            pooled.db.ping().await?;
        }
        Ok(())
    }
}

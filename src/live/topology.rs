//! Standalone, Sentinel and Cluster behind one connection type.

use std::time::Duration;

use deadpool::managed::PoolError;
use redis::aio::MultiplexedConnection;

use redis::cluster_async::ClusterConnection;
use redis::io::tcp::TcpSettings;
use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{AsyncConnectionConfig, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, TlsMode};

use tokio::time::timeout;

use super::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Mode {
    #[default]
    Standalone,
    Sentinel,
    Cluster,
}

/// Where Redis is.
#[derive(Clone)]
pub struct Target {
    pub(super) mode: Mode,
    nodes: Vec<ConnectionInfo>,
    sentinel_master: String,
    primary_password: Option<String>,
}

#[derive(Clone)]
pub(super) enum Connection {
    Primary(MultiplexedConnection),
    Cluster(ClusterConnection),
}

/// Of one connection, since calls are multiplexed on it.
pub(super) enum Pool {
    Primary(deadpool_redis::Pool, ConnectionAddr),
    Cluster(deadpool_redis::cluster::Pool),
}

/// Calls that can be on their way into the connection without waiting for each other.
const CALLS_BUFFERED: usize = 1_024;

impl Pool {
    /// The pool's connection if it answers, or else a new one.
    pub async fn checked_connection(&self) -> Result<Connection> {
        Ok(match self {
            Self::Primary(pool, _) => Connection::Primary(pool.get().await?.clone()),
            Self::Cluster(pool) => Connection::Cluster(pool.get().await?.clone()),
        })
    }
}

impl From<PoolError<redis::RedisError>> for Error {
    fn from(error: PoolError<redis::RedisError>) -> Self {
        match error {
            PoolError::Backend(error) => Self::Redis(error),
            _ => Self::Unresponsive,
        }
    }
}

fn no_delay() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

impl Target {
    /// `urls` are separated by commas. Behind Sentinel, the primary takes the sentinels' user, TLS
    /// and, unless `primary_password` is given, password.
    pub fn new(
        mode: Mode,
        urls: &str,
        sentinel_master: &str,
        primary_password: Option<&str>,
    ) -> Result<Self> {
        let urls = if mode == Mode::Standalone {
            vec![urls]
        } else {
            urls.split(',').collect()
        };
        let node = |url: &str| {
            Ok(url
                .trim()
                .into_connection_info()?
                .set_tcp_settings(no_delay()))
        };
        Ok(Self {
            mode,
            nodes: urls.into_iter().map(node).collect::<Result<_>>()?,
            sentinel_master: sentinel_master.into(),
            primary_password: primary_password.map(Into::into),
        })
    }

    /// `kept`, unless there is none or the sentinels name another primary. A deposed one may take
    /// writes for a while yet.
    pub(super) async fn pool(&self, kept: Option<Pool>, deadline: Duration) -> Result<Pool> {
        match (self.mode, kept) {
            (Mode::Sentinel, Some(Pool::Primary(pool, address))) => {
                // The primary goes on serving while its sentinels are out of reach.
                match timeout(deadline / 2, self.ask_sentinels()).await {
                    Ok(Ok(primary)) if *primary.addr() != address => primary_pool(primary).await,
                    _ => Ok(Pool::Primary(pool, address)),
                }
            }
            (_, Some(pool)) => Ok(pool),
            (Mode::Standalone, None) => primary_pool(self.nodes[0].clone()).await,
            (Mode::Sentinel, None) => primary_pool(self.ask_sentinels().await?).await,
            (Mode::Cluster, None) => {
                let manager = deadpool_redis::cluster::Manager::new(self.nodes.clone(), false)?;
                let pool = deadpool_redis::cluster::Pool::builder(manager)
                    .max_size(1)
                    .build();
                Ok(Pool::Cluster(
                    pool.expect("it has no timeouts, so needs no runtime"),
                ))
            }
        }
    }

    async fn ask_sentinels(&self) -> Result<ConnectionInfo> {
        let mut login = self.nodes[0].redis_settings().clone();
        if let Some(password) = &self.primary_password {
            login = login.set_password(password);
        }
        let mut primary = SentinelNodeConnectionInfo::default()
            .set_redis_connection_info(login)
            .set_tcp_settings(no_delay());
        if matches!(self.nodes[0].addr(), ConnectionAddr::TcpTls { .. }) {
            primary = primary.set_tls_mode(TlsMode::Secure);
        }
        // A database number in the URL is the primary's; sentinels have none.
        let sentinel = |node: &ConnectionInfo| {
            node.clone()
                .set_redis_settings(node.redis_settings().clone().set_db(0))
        };
        let mut sentinels = Sentinel::build(self.nodes.iter().map(sentinel).collect())?;
        let client = sentinels
            .async_master_for(&self.sentinel_master, Some(&primary))
            .await?;
        Ok(client.get_connection_info().clone())
    }
}

async fn primary_pool(primary: ConnectionInfo) -> Result<Pool> {
    let address = primary.addr().clone();
    // Every call has the store's deadline in place of these.
    let config = AsyncConnectionConfig::new()
        .set_response_timeout(None)
        .set_connection_timeout(None)
        .set_pipeline_buffer_size(CALLS_BUFFERED);
    let manager = deadpool_redis::Manager::new_with_config(primary, config)?;
    let pool = deadpool_redis::Pool::builder(manager).max_size(1).build();
    let pool = pool.expect("it has no timeouts, so needs no runtime");
    // A pool checks only a connection that it has had before, and a new one may lack a password.
    redis::cmd("PING")
        .exec_async(&mut pool.get().await?)
        .await?;
    Ok(Pool::Primary(pool, address))
}

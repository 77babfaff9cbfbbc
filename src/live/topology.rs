//! Standalone, Sentinel and Cluster behind one connection type.

use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::io::tcp::TcpSettings;
use redis::sentinel::{Sentinel, SentinelNodeConnectionInfo};
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, TlsMode,
};

use super::Result;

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
    mode: Mode,
    nodes: Vec<ConnectionInfo>,
    sentinel_master: String,
    primary_password: Option<String>,
}

#[derive(Clone)]
pub(super) enum Connection {
    Primary(MultiplexedConnection, ConnectionAddr),
    Cluster(ClusterConnection),
}

/// Enough to follow a slot that is moving, and few enough to give up on a dead node quickly.
const CLUSTER_RETRIES: u32 = 4;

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

    pub(super) async fn connect(&self, deadline: Duration) -> Result<Connection> {
        let client = match self.mode {
            Mode::Standalone => Client::open(self.nodes[0].clone())?,
            Mode::Sentinel => self.ask_sentinels().await?,
            Mode::Cluster => {
                let client = ClusterClient::builder(self.nodes.clone())
                    .tcp_settings(no_delay())
                    .connection_timeout(deadline / 4)
                    .response_timeout(deadline / 2)
                    .retries(CLUSTER_RETRIES)
                    .min_retry_wait(5)
                    .max_retry_wait(50)
                    .build()?;
                return Ok(Connection::Cluster(client.get_async_connection().await?));
            }
        };
        let config = AsyncConnectionConfig::new()
            .set_response_timeout(None)
            .set_connection_timeout(None);
        let mut connection = client
            .get_multiplexed_async_connection_with_config(&config)
            .await?;
        redis::cmd("PING").exec_async(&mut connection).await?;
        Ok(Connection::Primary(
            connection,
            client.get_connection_info().addr().clone(),
        ))
    }

    /// Whether the sentinels name another primary. A deposed one may take writes for a while yet.
    pub(super) async fn has_moved(&self, connection: &Connection) -> bool {
        let (Mode::Sentinel, Connection::Primary(_, address)) = (self.mode, connection) else {
            return false;
        };
        self.ask_sentinels()
            .await
            .is_ok_and(|primary| primary.get_connection_info().addr() != address)
    }

    async fn ask_sentinels(&self) -> Result<Client> {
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
        Ok(sentinels
            .async_master_for(&self.sentinel_master, Some(&primary))
            .await?)
    }
}

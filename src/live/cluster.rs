//! Making and checking the connection to a Redis Cluster.
//!
//! `deadpool-redis` has a manager for this, but it takes no settings. Its client waits for ever on
//! a node that hangs, and its check asks every node, so one such node would take down all shows.

use std::time::Duration;

use deadpool::Runtime;
use deadpool::managed::{Manager, Metrics, Pool, RecycleResult};
use redis::cluster::ClusterClient;
use redis::cluster_async::ClusterConnection;
use redis::cluster_routing::{RoutingInfo, SingleNodeRoutingInfo};
use redis::{ConnectionInfo, RedisError, RedisResult};

use super::topology::no_delay;

/// Enough to follow a slot that is moving, and few enough to give up on a dead node quickly.
const RETRIES: u32 = 4;

pub(super) type ClusterPool = Pool<Connector>;

pub(super) struct Connector(ClusterClient);

pub(super) fn pool(nodes: &[ConnectionInfo], deadline: Duration) -> RedisResult<ClusterPool> {
    let client = ClusterClient::builder(nodes.to_vec())
        .tcp_settings(no_delay())
        .connection_timeout(deadline / 4)
        .response_timeout(deadline / 2)
        .retries(RETRIES)
        .min_retry_wait(5)
        .max_retry_wait(50)
        .build()?;
    let pool = Pool::builder(Connector(client))
        .max_size(1)
        .create_timeout(Some(deadline))
        .recycle_timeout(Some(deadline / 2))
        .runtime(Runtime::Tokio1)
        .build();
    Ok(pool.expect("it has a runtime"))
}

impl Manager for Connector {
    type Type = ClusterConnection;
    type Error = RedisError;

    async fn create(&self) -> RedisResult<ClusterConnection> {
        self.0.get_async_connection().await
    }

    async fn recycle(
        &self,
        cluster: &mut ClusterConnection,
        _: &Metrics,
    ) -> RecycleResult<RedisError> {
        let any_node = RoutingInfo::SingleNode(SingleNodeRoutingInfo::Random);
        cluster
            .route_command(redis::cmd("PING"), any_node)
            .await?
            .extract_error()?;
        Ok(())
    }
}

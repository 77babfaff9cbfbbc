//! A private Redis: one server, a primary and a replica behind three sentinels, or a cluster of six.

mod faults;
mod node;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub use self::node::Node;
use self::node::{Common, Kind};
use super::{Certificate, Programs};
use crate::live::Mode;

const SHARDS: usize = 3;
const SLOTS: usize = 16_384;
const PATIENCE: Duration = Duration::from_secs(90);

pub struct Redis {
    pub nodes: Vec<Node>,
    pub sentinels: Vec<Node>,
    pub mode: Mode,
    common: Common,
}

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) -> Result<()> {
    let started = Instant::now();
    while !holds() {
        ensure!(started.elapsed() < PATIENCE, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}

impl Redis {
    pub fn start(programs: &Programs, folder: &Path, password: &str) -> Result<Self> {
        Self::start_as(Mode::Standalone, None, programs, folder, password)
    }

    pub fn start_as(
        mode: Mode,
        tls: Option<Certificate>,
        programs: &Programs,
        folder: &Path,
        password: &str,
    ) -> Result<Self> {
        let common = Common {
            program: programs.redis_server.clone(),
            password: password.into(),
            tls,
        };
        let start = |name: &str, count, kind, config: &str| -> Result<Vec<_>> {
            (0..count)
                .map(|index| {
                    Node::start(
                        &common,
                        &folder.join(format!("{name}-{index}")),
                        kind,
                        config,
                    )
                })
                .collect()
        };
        let (nodes, sentinels) = match mode {
            Mode::Standalone => (start("node", 1, Kind::Plain, "")?, vec![]),
            Mode::Cluster => (start("node", 2 * SHARDS, Kind::Clustered, "")?, vec![]),
            Mode::Sentinel => {
                let nodes = start("node", 2, Kind::Plain, "")?;
                let port = nodes[0].port;
                nodes[1].command::<()>(&["REPLICAOF", "127.0.0.1", &port.to_string()])?;
                // A sentinel looks for replicas when it starts, and then only every ten seconds.
                wait_until("the replica is attached", || {
                    nodes[0].says(&["INFO", "replication"], "connected_slaves:1")
                })?;
                let config = format!(
                    "sentinel monitor mymaster 127.0.0.1 {port} 2\nsentinel auth-pass mymaster {password}\n\
                     sentinel down-after-milliseconds mymaster 1500\nsentinel failover-timeout mymaster 3000\n"
                );
                (nodes, start("sentinel", 3, Kind::Sentinel, &config)?)
            }
        };
        let redis = Self {
            nodes,
            sentinels,
            mode,
            common,
        };
        if mode == Mode::Cluster {
            redis.form_cluster()?;
        }
        redis.wait_until_whole()?;
        Ok(redis)
    }

    fn form_cluster(&self) -> Result<()> {
        let (primaries, replicas) = self.nodes.split_at(SHARDS);
        for (shard, primary) in primaries.iter().enumerate() {
            let [first, last] = [shard * SLOTS / SHARDS, (shard + 1) * SLOTS / SHARDS - 1]
                .map(|slot| slot.to_string());
            primary.command::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(shard + 1).to_string()])?;
            primary.command::<()>(&["CLUSTER", "ADDSLOTSRANGE", &first, &last])?;
        }
        for (index, node) in self.nodes.iter().enumerate() {
            for other in &self.nodes[..index] {
                node.command::<()>(&[
                    "CLUSTER",
                    "MEET",
                    "127.0.0.1",
                    &other.port.to_string(),
                    &other.bus_port.to_string(),
                ])?;
            }
        }
        for (primary, replica) in primaries.iter().zip(replicas) {
            let id: String = primary.command(&["CLUSTER", "MYID"])?;
            wait_until("the nodes have met", || {
                replica
                    .command::<()>(&["CLUSTER", "REPLICATE", &id])
                    .is_ok()
            })?;
        }
        Ok(())
    }

    /// Until a client that asks the sentinels, or the cluster, is led to a primary for `key`.
    pub fn wait_until_serving(&self, key: &str) -> Result<()> {
        wait_until("Redis has a primary", || {
            self.primary_of(key).is_ok()
                && self.sentinels.iter().all(|sentinel| {
                    self.primaries()
                        .any(|primary| sentinel.is_content_with(primary))
                })
        })
    }

    /// Until every primary has its replica, and whoever decides on failovers knows it.
    pub fn wait_until_whole(&self) -> Result<()> {
        let replicating = || {
            self.nodes
                .iter()
                .filter(|node| node.says(&["INFO", "replication"], "master_link_status:up"))
                .count()
        };
        let knows_cluster = |node: &Node| {
            let members = node
                .command::<String>(&["CLUSTER", "NODES"])
                .unwrap_or_default();
            members.matches("slave").count() == SHARDS
                && !members.contains("fail")
                && node.says(&["CLUSTER", "INFO"], "cluster_state:ok")
        };
        wait_until("Redis is whole", || {
            replicating() == self.nodes.len() / 2
                && (self.mode != Mode::Cluster || self.nodes.iter().all(knows_cluster))
                && self.sentinels.iter().all(|sentinel| {
                    self.primaries().all(|primary| {
                        sentinel.is_content_with(primary)
                            && sentinel.says(&["INFO", "sentinel"], "slaves=1,sentinels=3")
                    })
                })
        })
    }

    /// As `hotseat serve` takes them.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let mode = format!("{:?}", self.mode).to_lowercase();
        let trusted = self
            .common
            .tls
            .iter()
            .map(|tls| ("SSL_CERT_FILE", tls.authority.display().to_string()));
        [("REDIS_URL", self.url()), ("HOTSEAT_REDIS_MODE", mode)]
            .into_iter()
            .chain(trusted)
            .collect()
    }

    pub fn url(&self) -> String {
        let contacts = if self.mode == Mode::Sentinel {
            &self.sentinels
        } else {
            &self.nodes
        };
        contacts.iter().map(Node::url).collect::<Vec<_>>().join(",")
    }

    pub fn primaries(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.is_primary())
    }

    /// The index in `nodes` of the primary that serves `key`.
    pub fn primary_of(&self, key: &str) -> Result<usize> {
        let serves =
            |node: &Node| node.is_primary() && node.command::<()>(&["EXISTS", key]).is_ok();
        self.nodes
            .iter()
            .position(serves)
            .with_context(|| format!("no primary serves {key}"))
    }

    pub fn on_every_primary(&self, words: &[&str]) -> Result<()> {
        self.primaries()
            .try_for_each(|primary| primary.command(words))
    }
}

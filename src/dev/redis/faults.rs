//! Failovers and moving slots, done to a private Redis.

use anyhow::{Context, Result};

use super::{Node, Redis, wait_until};
use crate::live::Mode;

/// A primary, and a replica that no longer hears from it.
pub struct Lagging {
    primary: usize,
    replica: usize,
}

/// A slot that is between two primaries.
pub struct Migration {
    slot: String,
    source: usize,
    target: usize,
}

impl Redis {
    /// Cuts off the replica of the primary that serves `key`.
    pub fn let_replica_lag(&self, key: &str) -> Result<Lagging> {
        let primary = self.primary_of(key)?;
        let follows = |node: &Node| {
            node.says(
                &["INFO", "replication"],
                &format!("master_port:{}", self.nodes[primary].port),
            )
        };
        let replica = self
            .nodes
            .iter()
            .position(follows)
            .context("the primary has no replica")?;
        self.nodes[replica].command::<()>(&["CONFIG", "SET", "masterauth", "wrong"])?;
        self.nodes[primary].command::<()>(&["CLIENT", "KILL", "TYPE", "replica"])?;
        Ok(Lagging { primary, replica })
    }

    /// Kills the primary, waits until the replica has taken over, and brings the old one back as its replica.
    pub fn fail_over(&mut self, Lagging { primary, replica }: Lagging) -> Result<()> {
        self.nodes[primary].kill()?;
        self.nodes[replica].command::<()>(&[
            "CONFIG",
            "SET",
            "masterauth",
            &self.common.password,
        ])?;
        wait_until("the replica is promoted", || {
            self.nodes[replica].is_primary()
        })?;
        self.bring_back(primary)
    }

    /// Restarts a node that was killed.
    pub fn bring_back(&mut self, node: usize) -> Result<()> {
        self.nodes[node].restart()?;
        self.demote_if_replaced(node)
    }

    /// The sentinels would see to this themselves, many seconds later.
    pub fn demote_if_replaced(&self, node: usize) -> Result<()> {
        if self.mode == Mode::Sentinel && self.nodes[1 - node].is_primary() {
            self.nodes[node].command::<()>(&[
                "REPLICAOF",
                "127.0.0.1",
                &self.nodes[1 - node].port.to_string(),
            ])?;
        }
        Ok(())
    }

    fn id_of(&self, node: usize) -> Result<String> {
        self.nodes[node].command(&["CLUSTER", "MYID"])
    }

    /// Starts to move the slot of `key` to another primary.
    pub fn begin_migration(&self, key: &str) -> Result<Migration> {
        let source = self.primary_of(key)?;
        let others = (1..self.nodes.len()).map(|step| (source + step) % self.nodes.len());
        let target = others
            .into_iter()
            .find(|&node| self.nodes[node].is_primary())
            .context("there is one primary")?;
        let slot = self.nodes[source]
            .command::<u16>(&["CLUSTER", "KEYSLOT", key])?
            .to_string();
        self.nodes[target].command::<()>(&[
            "CLUSTER",
            "SETSLOT",
            &slot,
            "IMPORTING",
            &self.id_of(source)?,
        ])?;
        self.nodes[source].command::<()>(&[
            "CLUSTER",
            "SETSLOT",
            &slot,
            "MIGRATING",
            &self.id_of(target)?,
        ])?;
        Ok(Migration {
            slot,
            source,
            target,
        })
    }

    /// After this the source answers `ASK`, until the migration is finished.
    pub fn move_keys(
        &self,
        Migration {
            slot,
            source,
            target,
        }: &Migration,
    ) -> Result<()> {
        let source = &self.nodes[*source];
        let port = self.nodes[*target].port.to_string();
        for key in source.command::<Vec<String>>(&["CLUSTER", "GETKEYSINSLOT", slot, "1000"])? {
            source.command::<()>(&[
                "MIGRATE",
                "127.0.0.1",
                &port,
                &key,
                "0",
                "10000",
                "REPLACE",
                "AUTH",
                &self.common.password,
            ])?;
        }
        Ok(())
    }

    pub fn finish_migration(
        &self,
        Migration {
            slot,
            source,
            target,
        }: Migration,
    ) -> Result<()> {
        let assign = ["CLUSTER", "SETSLOT", &slot, "NODE", &self.id_of(target)?];
        self.nodes[target].command::<()>(&assign)?;
        self.nodes[source].command::<()>(&assign)?;
        self.on_every_primary(&assign)
    }
}

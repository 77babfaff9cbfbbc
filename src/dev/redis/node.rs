//! One Redis process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use nix::sys::signal::Signal;
use redis::{Client, FromRedisValue, TlsCertificates};

use crate::dev::process::{free_port, on_free_port, write_private};
use crate::dev::{Certificate, Process};

const PATIENCE: Duration = Duration::from_secs(10);

/// What the nodes of one deployment share.
#[derive(Clone)]
pub(super) struct Common {
    pub program: PathBuf,
    pub password: String,
    pub tls: Option<Certificate>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Plain,
    Clustered,
    Sentinel,
}

pub struct Node {
    pub process: Process,
    pub port: u16,
    pub(super) bus_port: u16,
    folder: PathBuf,
    kind: Kind,
    common: Common,
}

impl Node {
    /// It saves nothing unless told to: Postgres has all that it would need.
    pub(super) fn start(
        common: &Common,
        folder: &Path,
        kind: Kind,
        more_config: &str,
    ) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        on_free_port(|port| {
            let password = &common.password;
            let bus_port = free_port();
            let mut config = format!("bind 127.0.0.1\nrequirepass {password}\n");
            config += &match &common.tls {
                None => format!("port {port}\n"),
                Some(Certificate {
                    authority,
                    chain,
                    key,
                }) => format!(
                    "port 0\ntls-port {port}\ntls-ca-cert-file {authority:?}\ntls-cert-file {chain:?}\ntls-key-file {key:?}\n\
                     tls-auth-clients no\ntls-replication yes\ntls-cluster yes\n"
                ),
            };
            if kind != Kind::Sentinel {
                config += &format!(
                    "save \"\"\nmasterauth {password}\nrepl-diskless-sync-delay 0\nrepl-diskless-load swapdb\n"
                );
            }
            if kind == Kind::Clustered {
                config += &format!(
                    "cluster-enabled yes\ncluster-port {bus_port}\ncluster-node-timeout 1500\n\
                     cluster-replica-validity-factor 0\ncluster-require-full-coverage no\ncluster-allow-replica-migration no\n"
                );
            }
            write_private(&folder.join("redis.conf"), &(config + more_config))?;
            Ok(Self {
                process: launch(common, folder, kind)?,
                port,
                bus_port,
                folder: folder.into(),
                kind,
                common: common.clone(),
            })
        })
    }

    pub fn url(&self) -> String {
        self.url_via(self.port)
    }

    /// For a proxy in front of it.
    pub fn url_via(&self, port: u16) -> String {
        let scheme = if self.common.tls.is_some() {
            "rediss"
        } else {
            "redis"
        };
        format!("{scheme}://:{}@127.0.0.1:{port}", self.common.password)
    }

    pub fn command<T: FromRedisValue>(&self, words: &[&str]) -> Result<T> {
        let client = match &self.common.tls {
            Some(tls) => {
                let trusted = TlsCertificates {
                    client_tls: None,
                    root_cert: Some(std::fs::read(&tls.authority)?),
                };
                Client::build_with_tls(self.url(), trusted)?
            }
            None => Client::open(self.url())?,
        };
        let mut connection = client.get_connection_with_timeout(PATIENCE)?;
        connection.set_read_timeout(Some(PATIENCE))?;
        Ok(redis::cmd(words[0])
            .arg(&words[1..])
            .query(&mut connection)?)
    }

    /// Whether the answer to `words` has `text` in it. A node that does not answer says no.
    pub(super) fn says(&self, words: &[&str], text: &str) -> bool {
        self.command::<String>(words)
            .is_ok_and(|answer| answer.contains(text))
    }

    /// Whether this sentinel takes that node for the primary, and has no failover under way.
    pub(super) fn is_content_with(&self, primary: &Self) -> bool {
        let view = self.command::<HashMap<String, String>>(&["SENTINEL", "MASTER", "mymaster"]);
        view.is_ok_and(|view| view["flags"] == "master" && view["port"] == primary.port.to_string())
    }

    pub fn is_primary(&self) -> bool {
        self.says(&["INFO", "replication"], "role:master")
    }

    pub fn kill(&mut self) -> Result<()> {
        self.process.end(Signal::SIGKILL).map(drop)
    }

    /// Starts it again on the same port, from the last `SAVE` since its last start, if there was one.
    pub fn restart(&mut self) -> Result<()> {
        self.process = launch(&self.common, &self.folder, self.kind)?;
        _ = std::fs::remove_file(self.folder.join("dump.rdb"));
        Ok(())
    }
}

fn launch(common: &Common, folder: &Path, kind: Kind) -> Result<Process> {
    let mut command = Process::command(&common.program, Signal::SIGKILL);
    command
        .arg("./redis.conf")
        .args((kind == Kind::Sentinel).then_some("--sentinel"))
        .current_dir(folder);
    let ready = if kind == Kind::Sentinel {
        "+monitor"
    } else {
        "Ready to accept connections"
    };
    Ok(Process::start(&mut command, &folder.join("log"), ready)?.0)
}

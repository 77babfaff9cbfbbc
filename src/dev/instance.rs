//! An instance of hotseat in a process of its own, which can be killed or paused.

use std::ffi::OsStr;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::Result;
use nix::sys::signal::Signal;
use serde::Deserialize;

use super::Process;

pub struct Instance {
    pub process: Process,
    pub api: SocketAddr,
    pub metrics: SocketAddr,
}

impl Instance {
    /// Runs `program` with no environment but `settings`. It listens on free ports unless they name others.
    pub fn start(
        program: impl AsRef<OsStr>,
        arguments: &[&str],
        settings: &[(&str, String)],
        log: &Path,
    ) -> Result<Self> {
        #[derive(Deserialize)]
        struct Listening {
            api: SocketAddr,
            metrics: SocketAddr,
        }
        let mut command = Process::command(program, Signal::SIGKILL);
        command.args(arguments).env_clear();
        command.envs([
            ("HOTSEAT_LISTEN", "127.0.0.1:0"),
            ("HOTSEAT_METRICS_LISTEN", "127.0.0.1:0"),
        ]);
        let (process, line) = Process::start(
            command.envs(settings.iter().cloned()),
            log,
            r#""message":"listening""#,
        )?;
        let Listening { api, metrics } = serde_json::from_str(&line)?;
        Ok(Self {
            process,
            api,
            metrics,
        })
    }
}

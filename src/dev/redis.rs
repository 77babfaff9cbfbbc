//! A private Redis.

use std::path::{Path, PathBuf};

use anyhow::Result;
use nix::sys::signal::Signal;

use super::process::{on_free_port, write_private};
use super::{Process, Programs};

pub struct Redis {
    pub process: Process,
    pub port: u16,
    program: PathBuf,
    folder: PathBuf,
    password: String,
}

impl Redis {
    /// It saves nothing unless told to: Postgres has all that it would need.
    pub fn start(programs: &Programs, folder: &Path, password: &str) -> Result<Self> {
        std::fs::create_dir_all(folder)?;
        on_free_port(|port| {
            let config = format!("bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave \"\"\n");
            write_private(&folder.join("redis.conf"), &config)?;
            let program = programs.redis_server.clone();
            Ok(Self {
                process: launch(&program, folder)?,
                port,
                program,
                folder: folder.into(),
                password: password.into(),
            })
        })
    }

    pub fn url(&self) -> String {
        self.url_via(self.port)
    }

    /// For a proxy in front of it.
    pub fn url_via(&self, port: u16) -> String {
        format!("redis://:{}@127.0.0.1:{port}", self.password)
    }

    /// Starts it again, on the same port, after its process has ended.
    pub fn restart(&mut self) -> Result<()> {
        self.process = launch(&self.program, &self.folder)?;
        Ok(())
    }
}

fn launch(program: &Path, folder: &Path) -> Result<Process> {
    let mut command = Process::command(program, Signal::SIGKILL);
    Ok(Process::start(
        command.arg("./redis.conf").current_dir(folder),
        &folder.join("log"),
        "Ready to accept connections",
    )?
    .0)
}

//! A private Postgres.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use nix::sys::signal::Signal;
use nix::unistd::{Uid, User};

use super::process::{on_free_port, write_private};
use super::{Certificate, Process, Programs};

/// Where root's data goes when Postgres, which refuses to run as root, cannot reach the folder.
const REACHABLE_ROOT: &str = "/var/lib/hotseat";

#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    Full,
    /// No fsync: commits survive the server's death, but not the machine's.
    ForTests,
}

pub struct Postgres {
    pub process: Process,
    pub port: u16,
    launcher: Launcher,
    password: String,
}

struct Launcher {
    bin: PathBuf,
    home: PathBuf,
    user: Option<User>,
    durability: Durability,
}

impl Postgres {
    /// Keeps its data in `folder/postgres`, which is made if need be.
    pub fn start(
        programs: &Programs,
        folder: &Path,
        password: &str,
        durability: Durability,
    ) -> Result<Self> {
        let user = Uid::effective()
            .is_root()
            .then(unprivileged_user)
            .transpose()?;
        let home = make_home(&folder.canonicalize()?, user.as_ref())?;
        let launcher = Launcher {
            bin: programs.postgres_bin.clone(),
            home,
            user,
            durability,
        };
        if !launcher.home.join("data").exists() {
            launcher.initialize(password)?;
        }
        let (process, port) = on_free_port(|port| Ok((launcher.launch(port)?, port)))?;
        Ok(Self {
            process,
            port,
            launcher,
            password: password.into(),
        })
    }

    pub fn url(&self, database: &str) -> String {
        self.url_via(self.port, database)
    }

    /// For a proxy in front of it.
    pub fn url_via(&self, port: u16, database: &str) -> String {
        format!(
            "postgres://hotseat:{}@127.0.0.1:{port}/{database}",
            self.password
        )
    }

    /// In force from the next start.
    pub fn require_tls(&self, certificate: &Certificate) -> Result<()> {
        let data = self.launcher.home.join("data");
        for (from, name) in [
            (&certificate.chain, "server.crt"),
            (&certificate.key, "server.key"),
        ] {
            fs::copy(from, data.join(name))?;
            give(&data.join(name), self.launcher.user.as_ref())?;
        }
        fs::write(data.join("postgresql.auto.conf"), "ssl = on\n")?;
        Ok(fs::write(
            data.join("pg_hba.conf"),
            "hostssl all all 127.0.0.1/32 scram-sha-256\n",
        )?)
    }

    /// Starts it again, on the same port, after its process has ended.
    pub fn restart(&mut self) -> Result<()> {
        self.process = self.launcher.launch(self.port)?;
        Ok(())
    }
}

impl Launcher {
    fn as_user<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command.current_dir(&self.home).env("LC_ALL", "C")
    }

    fn initialize(&self, password: &str) -> Result<()> {
        // Made aside and then renamed, so that an interrupted run leaves no half of a cluster.
        let fresh = self.home.join("fresh");
        let password_file = self.home.join("password");
        _ = fs::remove_dir_all(&fresh);
        write_private(&password_file, password)?;
        give(&password_file, self.user.as_ref())?;
        let mut initdb = Command::new(self.bin.join("initdb"));
        initdb.args([
            "--username=hotseat",
            "--auth=password",
            "--encoding=UTF8",
            "--locale=C",
            "--pwfile=password",
        ]);
        initdb
            .args((self.durability == Durability::ForTests).then_some("--no-sync"))
            .arg(&fresh);
        let output = self
            .as_user(&mut initdb)
            .output()
            .context("running initdb")?;
        ensure!(
            output.status.success(),
            "initdb failed:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        fs::remove_file(password_file)?;
        Ok(fs::rename(fresh, self.home.join("data"))?)
    }

    fn launch(&self, port: u16) -> Result<Process> {
        let (stop, settings) = match self.durability {
            Durability::Full => (
                Signal::SIGINT,
                ["fsync=on", "shared_buffers=1GB", "min_wal_size=1GB"],
            ),
            Durability::ForTests => (
                Signal::SIGQUIT,
                ["fsync=off", "shared_buffers=64MB", "min_wal_size=32MB"],
            ),
        };
        let common = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "max_connections=400",
            "max_wal_size=8GB",
        ];
        let mut command = Process::command(self.bin.join("postgres"), stop);
        command.args(["-D", "data", "-p", &port.to_string()]);
        command.args(
            settings
                .into_iter()
                .chain(common)
                .flat_map(|setting| ["-c", setting]),
        );
        let ready = "database system is ready to accept connections";
        Ok(Process::start(self.as_user(&mut command), &self.home.join("log"), ready)?.0)
    }
}

fn unprivileged_user() -> Result<User> {
    let found = ["postgres", "nobody"]
        .into_iter()
        .find_map(|name| User::from_name(name).ok().flatten());
    found.context("Postgres refuses to run as root, and there is no user `postgres` or `nobody`")
}

fn give(path: &Path, user: Option<&User>) -> Result<()> {
    Ok(chown(
        path,
        user.map(|user| user.uid.as_raw()),
        user.map(|user| user.gid.as_raw()),
    )?)
}

fn make_home(folder: &Path, user: Option<&User>) -> Result<PathBuf> {
    let home = folder.join("postgres");
    if !home.exists() {
        let lets_through = |folder: &Path| {
            folder
                .metadata()
                .is_ok_and(|found| found.permissions().mode() & 1 == 1)
        };
        if user.is_none() || folder.ancestors().all(lets_through) {
            fs::create_dir(&home)?;
        } else {
            let elsewhere =
                Path::new(REACHABLE_ROOT).join(format!("postgres-{:08x}", rand::random::<u32>()));
            fs::create_dir_all(&elsewhere)?;
            fs::set_permissions(REACHABLE_ROOT, fs::Permissions::from_mode(0o755))?;
            symlink(elsewhere, &home)?;
        }
        fs::set_permissions(&home, fs::Permissions::from_mode(0o700))?;
        give(&home, user)?;
    }
    Ok(home.canonicalize()?)
}

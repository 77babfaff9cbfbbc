//! Finding a Redis and a Postgres that are installed.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

#[derive(Clone)]
pub struct Programs {
    pub redis_server: PathBuf,
    /// The folder of `postgres` and `initdb`.
    pub postgres_bin: PathBuf,
}

impl Programs {
    pub fn find() -> Result<Self> {
        Ok(Self {
            redis_server: find_redis()
                .context("install Redis 7 or later, or Valkey; scripts/dev does so")?,
            postgres_bin: find_postgres()
                .context("install PostgreSQL 15 or later; scripts/dev does so")?,
        })
    }

    pub fn missing() -> Vec<&'static str> {
        let found = [("redis", find_redis()), ("postgres", find_postgres())];
        found
            .into_iter()
            .filter(|(_, path)| path.is_none())
            .map(|(name, _)| name)
            .collect()
    }
}

fn path_folders() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

fn find_redis() -> Option<PathBuf> {
    // Folder by folder, so that the order of PATH chooses between Redis and Valkey.
    path_folders()
        .into_iter()
        .flat_map(|folder| ["redis-server", "valkey-server"].map(|name| folder.join(name)))
        .find(|program| major_version(program, "v=") >= Some(7))
}

fn find_postgres() -> Option<PathBuf> {
    let debian = std::fs::read_dir("/usr/lib/postgresql")
        .into_iter()
        .flatten()
        .flatten();
    let mut debian: Vec<_> = debian
        .map(|version| version.path().join("bin/postgres"))
        .collect();
    debian.sort_by(|a, b| b.cmp(a));
    (path_folders()
        .into_iter()
        .map(|folder| folder.join("postgres"))
        .chain(debian))
    .filter_map(|program| Some(program.canonicalize().ok()?.parent()?.to_owned()))
    .find(|bin| {
        bin.join("initdb").exists() && major_version(&bin.join("postgres"), ") ") >= Some(15)
    })
}

/// The number that follows `marker` in the program's `--version`.
fn major_version(program: &Path, marker: &str) -> Option<u32> {
    let output =
        String::from_utf8(Command::new(program).arg("--version").output().ok()?.stdout).ok()?;
    output
        .split_once(marker)?
        .1
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

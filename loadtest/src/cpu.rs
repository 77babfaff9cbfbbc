//! CPU time and memory of the local stack's processes, where there is a `/proc` to tell it.

use std::fs;

use nix::unistd::{SysconfVar, sysconf};
use serde::Serialize;

/// Microseconds.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Cpu {
    pub server: f64,
    pub redis: f64,
    pub postgres: f64,
    pub generator: f64,
}

impl Cpu {
    /// What each of `requests` cost, given the reading before them.
    pub fn per_request(self, before: Self, requests: u64) -> Self {
        let each = |after: f64, before: f64| (after - before) / requests.max(1) as f64;
        Self {
            server: each(self.server, before.server),
            redis: each(self.redis, before.redis),
            postgres: each(self.postgres, before.postgres),
            generator: each(self.generator, before.generator),
        }
    }

    pub fn serving(self) -> f64 {
        self.server + self.redis + self.postgres
    }
}

struct Stat {
    parent: u32,
    own_micros: f64,
    ended_children_micros: f64,
}

fn stat(pid: u32) -> Option<Stat> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    // proc(5), counting from the field after the command's name.
    let fields: Vec<_> = line.rsplit_once(") ")?.1.split(' ').collect();
    let tick_micros = 1e6 / sysconf(SysconfVar::CLK_TCK).ok()?? as f64;
    let micros = |at: usize| {
        Some(
            (fields.get(at)?.parse::<f64>().ok()? + fields.get(at + 1)?.parse::<f64>().ok()?)
                * tick_micros,
        )
    };
    Some(Stat {
        parent: fields.get(1)?.parse().ok()?,
        own_micros: micros(11)?,
        ended_children_micros: micros(13)?,
    })
}

pub fn of_process(pid: u32) -> Option<f64> {
    Some(stat(pid)?.own_micros)
}

pub fn children(parent: u32) -> Vec<u32> {
    let pids = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| stat(pid).is_some_and(|stat| stat.parent == parent))
        .collect()
}

pub fn of_family(pid: u32) -> Option<f64> {
    let head = stat(pid)?;
    Some(
        head.own_micros
            + head.ended_children_micros
            + children(pid)
                .into_iter()
                .filter_map(of_process)
                .sum::<f64>(),
    )
}

/// Not a number where there is no `/proc`.
pub fn resident_mb(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kb = status
        .split_once("VmRSS:")
        .and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<f64>().ok());
    kb.map_or(f64::NAN, |kb| kb / 1_024.0)
}

//! The faults, and the rig of processes and proxies that they are done to. The rig starts all of them itself.

use std::fmt;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use chrono::Utc;
use clap::ValueEnum;
use hotseat::dev::sandbox::{Behaviour, Sandbox};
use hotseat::dev::{Link, Proxy, free_port};
use hotseat::live::Mode;
use nix::sys::signal::Signal::{self, SIGCONT, SIGKILL, SIGSTOP};
use nix::sys::signal::kill;
use nix::unistd::Pid;
use rand::prelude::*;
use serde::Serialize;
use tokio_util::sync::DropGuard;

use super::history::Moment;
use crate::api::Target;
use crate::cpu;
use crate::stack::{Build, Server, Stack};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Fault {
    KillInstance,
    PauseInstance,
    KillRedis,
    PauseRedis,
    KillPostgres,
    PausePostgres,
    Flush,
    StaleSnapshot,
    /// To a replica that has missed the latest writes
    Failover,
    Reshard,
    /// Requests arrive and the connection is cut before the answer: to an instance, Postgres or Redis
    CutConnections,
    SlowLinks,
    /// The gateway refuses every call, or takes them and answers too late
    GatewayOutage,
    LostWebhooks,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Fault {
    fn can_happen_on(self, mode: Mode) -> bool {
        match self {
            Self::Failover => mode != Mode::Standalone,
            Self::Reshard => mode == Mode::Cluster,
            _ => true,
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub fault: Fault,
    /// Chooses the instance, show or link.
    pub victim: usize,
    /// Sometimes shorter than the stores' timeout and sometimes longer.
    pub lasts: Duration,
}

/// Shuffled rounds of every kind, so that each comes up equally often.
pub fn schedule(seed: u64, count: usize, kinds: &[Fault], mode: Mode) -> Result<Vec<Step>> {
    if let Some(kind) = kinds.iter().find(|kind| !kind.can_happen_on(mode)) {
        anyhow::bail!("{kind} cannot happen on that topology; try --redis cluster");
    }
    let mut kinds = if kinds.is_empty() {
        Fault::value_variants()
    } else {
        kinds
    }
    .to_vec();
    kinds.retain(|kind| kind.can_happen_on(mode));
    let mut random = StdRng::seed_from_u64(seed);
    let mut steps = Vec::new();
    while steps.len() < count {
        kinds.shuffle(&mut random);
        steps.extend(kinds.iter().map(|&fault| {
            let most_ms = if matches!(
                fault,
                Fault::PauseInstance | Fault::PauseRedis | Fault::PausePostgres
            ) {
                6_000
            } else {
                1_500
            };
            Step {
                fault,
                victim: random.random_range(0..60),
                lasts: Duration::from_millis(random.random_range(300..most_ms)),
            }
        }));
    }
    steps.truncate(count);
    Ok(steps)
}

pub struct Rig {
    servers: Vec<Server>,
    pub stack: Stack,
    /// Where fans reach the two instances.
    pub doors: Vec<Target>,
    /// Before each instance and Postgres, and before Redis if it is one server.
    links: Vec<Proxy>,
    pub sandbox: Arc<Sandbox>,
    _sandbox_runs: DropGuard,
    build: Build,
    settings: Vec<Vec<(&'static str, String)>>,
}

impl Rig {
    pub async fn start(mode: Mode, build: Build) -> Result<Self> {
        let stack = Stack::start(mode)?;
        stack.reset().await?;
        let mut links = vec![Proxy::start(stack.postgres.port)?];
        let mut stores = vec![(
            "DATABASE_URL",
            stack.postgres.url_via(links[0].port, stack.database),
        )];
        if mode == Mode::Standalone {
            links.push(Proxy::start(stack.redis.nodes[0].port)?);
            stores.push(("REDIS_URL", stack.redis.nodes[0].url_via(links[1].port)));
        }
        let (sandbox, _sandbox_runs) = Sandbox::start()?;
        sandbox.behave(unruly());
        stores.extend(sandbox.settings());
        stores.extend([
            ("HOTSEAT_PAYMENT_CHECK_SECONDS", "2".into()),
            ("HOTSEAT_GATEWAY_TIMEOUT_MS", "500".into()),
        ]);
        let mut rig = Self {
            servers: vec![],
            stack,
            doors: vec![],
            links,
            sandbox,
            _sandbox_runs,
            build,
            settings: vec![],
        };
        for _ in 0..2 {
            let port = free_port();
            let door = Proxy::start(port)?;
            let settings = [
                &stores[..],
                &[("HOTSEAT_LISTEN", format!("127.0.0.1:{port}"))],
            ]
            .concat();
            rig.servers.push(rig.stack.serve_with(build, &settings)?);
            rig.doors.push(rig.stack.target(door.port)?);
            rig.sandbox
                .send_webhooks_to(format!("http://127.0.0.1:{}", door.port));
            rig.links.push(door);
            rig.settings.push(settings);
        }
        Ok(rig)
    }

    /// Returns, once both stores are reachable again, the moment at which it began. `key` is the show whose Redis node suffers.
    pub fn inject(
        &mut self,
        &Step {
            fault,
            victim,
            lasts,
        }: &Step,
        key: &str,
    ) -> Result<Moment> {
        let instance = victim % 2;
        let node = self.stack.redis.primary_of(key)?;
        let redis = &mut self.stack.redis;
        let link = &self.links[victim % self.links.len()];
        let began = Utc::now();
        match fault {
            Fault::KillInstance => {
                self.servers[instance].instance.process.end(SIGKILL)?;
                sleep(lasts);
                self.servers[instance] = self
                    .stack
                    .serve_with(self.build, &self.settings[instance])?;
            }
            Fault::PauseInstance => pause(lasts, |signal| {
                self.servers[instance].instance.process.signal(signal)
            }),
            Fault::KillRedis => {
                redis.nodes[node].kill()?;
                sleep(lasts);
                redis.bring_back(node)?;
            }
            Fault::PauseRedis => {
                pause(lasts, |signal| redis.nodes[node].process.signal(signal));
                redis.demote_if_replaced(node)?;
            }
            Fault::KillPostgres => self.kill_postgres(lasts)?,
            Fault::PausePostgres => pause(lasts, |signal| self.signal_postgres(signal)),
            Fault::Flush => {
                redis.on_every_primary(&["FLUSHALL"])?;
                sleep(lasts / 5);
            }
            Fault::StaleSnapshot => {
                redis.nodes[node].command::<()>(&["SAVE"])?;
                sleep(lasts);
                redis.nodes[node].kill()?;
                redis.bring_back(node)?;
            }
            Fault::Failover => {
                let lagging = redis.let_replica_lag(key)?;
                sleep(lasts);
                redis.fail_over(lagging)?;
            }
            Fault::Reshard => {
                let migration = redis.begin_migration(key)?;
                sleep(lasts / 2);
                redis.move_keys(&migration)?;
                sleep(lasts / 2);
                redis.finish_migration(migration)?;
            }
            Fault::CutConnections => {
                link.set(Link::LosesAnswers);
                sleep(lasts);
                link.set(Link::Sound);
            }
            Fault::GatewayOutage | Fault::LostWebhooks => {
                self.sandbox.behave(match (fault, victim % 2) {
                    (Fault::LostWebhooks, _) => Behaviour {
                        webhook_copies: 0,
                        ..unruly()
                    },
                    (_, 0) => Behaviour {
                        down: true,
                        ..unruly()
                    },
                    _ => Behaviour {
                        answer_delay_ms: 2_000,
                        ..unruly()
                    },
                });
                sleep(2 * lasts);
                self.sandbox.behave(unruly());
            }
            Fault::SlowLinks => {
                self.links
                    .iter()
                    .for_each(|link| link.set(Link::Slow(lasts / 10)));
                sleep(2 * lasts);
                self.links.iter().for_each(|link| link.set(Link::Sound));
            }
        }
        self.stack.redis.wait_until_serving(key)?;
        Ok(began)
    }

    /// The postmaster is stopped first, so that it starts no backend which the signal would miss.
    fn signal_postgres(&mut self, signal: Signal) {
        let postmaster = &mut self.stack.postgres.process;
        postmaster.signal(SIGSTOP);
        for backend in cpu::children(postmaster.pid()) {
            _ = kill(Pid::from_raw(backend as i32), signal);
        }
        postmaster.signal(signal);
    }

    fn kill_postgres(&mut self, lasts: Duration) -> Result<()> {
        self.signal_postgres(SIGKILL);
        self.stack.postgres.process.end(SIGKILL)?;
        sleep(lasts);
        // It will not start while a dying backend still has the old shared memory.
        for attempt in 0.. {
            let Err(error) = self.stack.postgres.restart() else {
                break;
            };
            ensure!(attempt < 20, error);
            sleep(Duration::from_millis(250));
        }
        Ok(())
    }
}

/// Even between faults the gateway repeats and reorders its webhooks.
fn unruly() -> Behaviour {
    Behaviour {
        webhook_copies: 2,
        webhook_jitter_ms: 300,
        ..Behaviour::default()
    }
}

fn pause(lasts: Duration, mut signal: impl FnMut(Signal)) {
    signal(SIGSTOP);
    sleep(lasts);
    signal(SIGCONT);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_repeats_its_schedule_and_every_kind_comes_up_equally_often() {
        let of = |seed| schedule(seed, 140, &[], Mode::Cluster).unwrap();
        assert_eq!(of(7), of(7));
        assert_ne!(of(7), of(8));
        assert!(
            Fault::value_variants().iter().all(|&kind| of(7)
                .iter()
                .filter(|step| step.fault == kind)
                .count()
                == 10)
        );
    }
}

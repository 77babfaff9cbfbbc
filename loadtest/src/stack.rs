//! A private Redis and Postgres, with fsync on, and servers of any of the three designs on them.

use std::path::Path;

use anyhow::{Context, Result};
use hotseat::dev::{
    Durability, Instance, Link, Postgres, Programs, Proxy, Redis, Scratch, Secrets,
};
use hotseat::live::Mode;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

use crate::api::Target;
use crate::baseline::Design;
use crate::cpu::{self, Cpu};

pub struct Stack {
    pub redis: Redis,
    pub postgres: Postgres,
    /// The one that new servers and connections use.
    pub database: &'static str,
    /// Before Postgres, then before Redis.
    links: Vec<Proxy>,
    secrets: Secrets,
    scratch: Scratch,
}

/// What a server is.
#[derive(Clone, Copy)]
pub struct Build {
    pub design: Design,
    /// A baseline's connections to each store.
    pub pool: usize,
    /// By default one a core.
    pub threads: Option<usize>,
}

impl Build {
    pub const HOTSEAT: Self = Self {
        design: Design::Hotseat,
        pool: 0,
        threads: None,
    };
}

pub struct Server {
    pub instance: Instance,
    pub target: Target,
}

impl Stack {
    pub fn start(mode: Mode) -> Result<Self> {
        let programs = Programs::find()?;
        let scratch = Scratch::new()?;
        let secrets = Secrets::random();
        let postgres = Postgres::start(
            &programs,
            scratch.path(),
            &secrets.store_password,
            Durability::Full,
        )?;
        let redis = Redis::start_as(
            mode,
            None,
            &programs,
            &scratch.path().join("redis"),
            &secrets.store_password,
        )?;
        Ok(Self {
            redis,
            postgres,
            database: "loadtest",
            links: vec![],
            secrets,
            scratch,
        })
    }

    /// Has new servers reach the stores over slow links.
    pub fn move_away(&mut self, delay: std::time::Duration) -> Result<()> {
        let redis = self
            .redis
            .nodes
            .iter()
            .filter(|_| self.redis.nodes.len() == 1)
            .map(|node| node.port);
        self.links = [self.postgres.port]
            .into_iter()
            .chain(redis)
            .map(Proxy::start)
            .collect::<Result<_, _>>()?;
        self.links
            .iter()
            .for_each(|link| link.set(Link::Slow(delay)));
        Ok(())
    }

    /// Empties both stores, so that no run pays for the one before it.
    pub async fn reset(&self) -> Result<()> {
        let mut db = PgConnection::connect(&self.postgres.url("postgres")).await?;
        let name = self.database;
        for sql in [
            format!("DROP DATABASE IF EXISTS {name} WITH (FORCE)"),
            format!("CREATE DATABASE {name}"),
        ] {
            db.execute(AssertSqlSafe(sql)).await?;
        }
        self.redis.on_every_primary(&["FLUSHALL"])
    }

    pub async fn connect(&self) -> Result<PgConnection> {
        Ok(PgConnection::connect(&self.postgres.url(self.database)).await?)
    }

    pub fn serve(&self, build: Build) -> Result<Server> {
        self.serve_with(build, &[])
    }

    /// Every design is served by this very binary, so all three are compiled alike.
    pub fn serve_with(
        &self,
        Build {
            design,
            pool,
            threads,
        }: Build,
        overrides: &[(&'static str, String)],
    ) -> Result<Server> {
        let design = format!("{design:?}").to_lowercase();
        let pool = pool.to_string();
        let mut settings: Vec<(&'static str, String)> = Vec::new();
        settings.extend(threads.map(|threads| ("HOTSEAT_THREADS", threads.to_string())));
        settings.extend_from_slice(overrides);
        let arguments = ["serve", design.as_str(), pool.as_str()];
        self.start_server(&std::env::current_exe()?, &arguments, &settings)
    }

    /// `program` is the `hotseat` binary of another build.
    pub fn serve_other(
        &self,
        program: &Path,
        overrides: &[(&'static str, String)],
    ) -> Result<Server> {
        self.start_server(program, &["serve"], overrides)
    }

    fn start_server(
        &self,
        program: &Path,
        arguments: &[&str],
        overrides: &[(&'static str, String)],
    ) -> Result<Server> {
        let mut settings = [self.secrets.settings(), self.redis.settings()].concat();
        let postgres_port = self
            .links
            .first()
            .map_or(self.postgres.port, |link| link.port);
        settings.push((
            "DATABASE_URL",
            self.postgres.url_via(postgres_port, self.database),
        ));
        settings.extend(
            self.links
                .get(1)
                .map(|link| ("REDIS_URL", self.redis.nodes[0].url_via(link.port))),
        );
        settings.extend_from_slice(overrides);
        let log = self
            .scratch
            .path()
            .join(format!("server-{:x}.log", rand::random::<u32>()));
        let instance = Instance::start(program, arguments, &settings, &log)?;
        Ok(Server {
            target: self.target(instance.api.port())?,
            instance,
        })
    }

    pub fn target(&self, port: u16) -> Result<Target> {
        let Secrets {
            admin_key,
            booking_key,
            ..
        } = self.secrets.clone();
        Ok(Target {
            endpoint: format!("http://127.0.0.1:{port}").parse()?,
            admin_key,
            booking_key,
        })
    }

    /// By Redis's own measure, since its statistics were reset.
    pub fn script_p99_ms(&self) -> Result<f64> {
        let stats: String = self.redis.nodes[0].command(&["INFO", "latencystats"])?;
        let p99 = stats
            .split_once("_evalsha:")
            .and_then(|(_, line)| line.split_once("p99=")?.1.split(',').next());
        Ok(p99
            .context("Redis has no latency figures")?
            .parse::<f64>()?
            / 1e3)
    }

    pub fn cpu(&self, server: &Server) -> Option<Cpu> {
        Some(Cpu {
            server: cpu::of_process(server.instance.process.pid())?,
            redis: self
                .redis
                .nodes
                .iter()
                .map(|node| cpu::of_process(node.process.pid()))
                .sum::<Option<_>>()?,
            postgres: cpu::of_family(self.postgres.process.pid())?,
            generator: cpu::of_process(std::process::id())?,
        })
    }
}

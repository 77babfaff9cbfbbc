//! A private Redis and Postgres, with fsync on, and a server of any of the three designs on them.

use anyhow::{Context, Result};
use clap::ValueEnum;
use hotseat::dev::{Durability, Instance, Postgres, Programs, Redis, Scratch, Secrets};
use redis::FromRedisValue;
use sqlx::{Connection, Executor, PgConnection};

use crate::api::Target;
use crate::baseline::Design;
use crate::cpu::{self, Cpu};

const DATABASE: &str = "loadtest";

pub struct Stack {
    pub redis: Redis,
    pub postgres: Postgres,
    secrets: Secrets,
    scratch: Scratch,
}

pub struct Server {
    pub instance: Instance,
    pub target: Target,
}

impl Stack {
    pub fn start() -> Result<Self> {
        let (programs, scratch, secrets) = (Programs::find()?, Scratch::new()?, Secrets::random());
        let postgres = Postgres::start(&programs, scratch.path(), &secrets.store_password, Durability::Full)?;
        let redis = Redis::start(&programs, &scratch.path().join("redis"), &secrets.store_password)?;
        Ok(Self { redis, postgres, secrets, scratch })
    }

    /// Empties both stores, so that no run pays for the one before it.
    pub async fn reset(&self) -> Result<()> {
        let mut db = PgConnection::connect(&self.postgres.url("postgres")).await?;
        for sql in ["DROP DATABASE IF EXISTS loadtest WITH (FORCE)", "CREATE DATABASE loadtest"] {
            db.execute(sql).await?;
        }
        self.redis_command(&["FLUSHALL"]).await
    }

    pub async fn database(&self) -> Result<PgConnection> {
        Ok(PgConnection::connect(&self.postgres.url(DATABASE)).await?)
    }

    pub async fn redis_command<T: FromRedisValue>(&self, words: &[&str]) -> Result<T> {
        let mut connection =
            redis::Client::open(self.redis.url())?.get_multiplexed_async_connection().await?;
        Ok(redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connection).await?)
    }

    /// Every design is served by this very binary, so all three have one build.
    pub fn serve(&self, design: Design, pool: usize) -> Result<Server> {
        let mut settings = self.secrets.settings();
        settings.extend([("DATABASE_URL", self.postgres.url(DATABASE)), ("REDIS_URL", self.redis.url())]);
        settings.extend(std::env::var("HOTSEAT_THREADS").map(|threads| ("HOTSEAT_THREADS", threads)));

        let design = design.to_possible_value().context("every design has a name")?;
        let arguments = ["serve", design.get_name(), &pool.to_string()];
        let instance = Instance::start(
            std::env::current_exe()?,
            &arguments,
            &settings,
            &self.scratch.path().join("server.log"),
        )?;
        let target = Target {
            endpoint: format!("http://{}", instance.api).parse()?,
            admin_key: self.secrets.admin_key.clone(),
            booking_key: self.secrets.booking_key.clone(),
        };
        Ok(Server { instance, target })
    }

    pub fn cpu(&self, server: &Server) -> Option<Cpu> {
        Some(Cpu {
            server: cpu::of_process(server.instance.process.pid())?,
            redis: cpu::of_process(self.redis.process.pid())?,
            postgres: cpu::of_family(self.postgres.process.pid())?,
            generator: cpu::of_process(std::process::id())?,
        })
    }
}

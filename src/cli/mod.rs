//! The commands.

mod audit;
pub mod bots;
#[cfg(feature = "dev")]
mod dev;
pub mod gateways;
mod import_layout;
pub mod notifications;
mod rebuild;
mod reconcile;
pub mod serve;
pub mod settings;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tracing_subscriber::EnvFilter;

use self::settings::{PostgresSettings, ServeSettings, StoreSettings};
use crate::domain::Id;

/// A seat-hold engine for shows that sell out in minutes.
#[derive(Parser)]
#[command(name = "hotseat", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    process: ProcessSettings,
}

#[derive(clap::Args)]
pub struct ProcessSettings {
    /// Which lines to log, such as `debug` or `info,hotseat::live=debug`
    #[arg(
        long,
        global = true,
        env = "HOTSEAT_LOG",
        default_value = "info,sqlx=error"
    )]
    log: String,
    /// By default text on a terminal, and JSON elsewhere
    #[arg(long, global = true, env = "HOTSEAT_LOG_FORMAT")]
    log_format: Option<LogFormat>,
    /// By default one a core
    #[arg(long, global = true, env = "HOTSEAT_THREADS")]
    threads: Option<NonZeroUsize>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the API and run the workers, against your Redis and Postgres
    Serve(Box<ServeSettings>),
    /// Run with a private Redis and Postgres, and a demo cinema
    #[cfg(feature = "dev")]
    Dev(dev::DevSettings),
    /// Apply the database migrations
    Migrate(PostgresSettings),
    /// Throw away what Redis has of shows, and load it from Postgres
    Rebuild {
        #[command(flatten)]
        stores: StoreSettings,
        /// By default every show that has not begun or is still selling
        #[arg(value_name = "SHOW")]
        shows: Vec<Id>,
    },
    /// Compare a day of each gateway's records with the ledger; mends what it can, and exits with 1 naming the rest
    Reconcile(Box<reconcile::ReconcileSettings>),
    /// Turn a venue's seating plan into a layout, on standard output
    ImportLayout(Box<import_layout::ImportSettings>),
    /// Check the promises in both stores; exits with 1 and names each breach
    Audit {
        #[command(flatten)]
        stores: StoreSettings,
        /// By default every show
        #[arg(value_name = "SHOW")]
        shows: Vec<Id>,
    },
}

impl Cli {
    pub fn run(self) -> ExitCode {
        self.process.run(async {
            match self.command {
                Command::Serve(settings) => serve::run(&settings).await?,
                #[cfg(feature = "dev")]
                Command::Dev(settings) => dev::run(settings).await?,
                Command::Migrate(postgres) => postgres.open()?.migrate().await?,
                Command::Rebuild { stores, shows } => rebuild::run(&stores, shows).await?,
                Command::ImportLayout(settings) => import_layout::run(&settings).await?,
                Command::Reconcile(settings) => return reconcile::run(&settings).await,
                Command::Audit { stores, shows } => return audit::run(&stores, shows).await,
            }
            Ok(ExitCode::SUCCESS)
        })
    }
}

impl ProcessSettings {
    /// Exits with 2 if the command could not do its job, which leaves 1 for what it found.
    pub fn run(&self, command: impl Future<Output = Result<ExitCode>>) -> ExitCode {
        self.prepare()
            .and_then(|runtime| runtime.block_on(command))
            .unwrap_or_else(|error| {
                eprintln!("error: {error:#}");
                ExitCode::from(2)
            })
    }

    fn prepare(&self) -> Result<tokio::runtime::Runtime> {
        let is_terminal = std::io::stderr().is_terminal();
        let logs = tracing_subscriber::fmt()
            .with_env_filter(EnvFilter::try_new(&self.log)?)
            .with_writer(std::io::stderr);
        match self.log_format.unwrap_or(if is_terminal {
            LogFormat::Text
        } else {
            LogFormat::Json
        }) {
            LogFormat::Text => logs.with_ansi(is_terminal).init(),
            LogFormat::Json => logs.json().flatten_event(true).init(),
        }
        _ = raise_file_limit();

        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        if let Some(threads) = self.threads {
            runtime.worker_threads(threads.get());
        }
        Ok(runtime.enable_all().build()?)
    }
}

/// The usual soft limit of 1,024 files is a small crowd.
pub fn raise_file_limit() -> nix::Result<()> {
    let (_, hard_limit) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, hard_limit.min(1 << 20), hard_limit)
}

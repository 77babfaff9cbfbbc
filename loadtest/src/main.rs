//! Load tests for hotseat, and the textbook designs that it is measured against.

mod api;
mod baseline;
mod changes;
mod chaos;
mod checkout;
mod client;
mod compare;
mod cpu;
mod crowd;
mod driver;
mod limits;
mod line;
mod onsale;
mod owners;
mod rebuild;
mod report;
mod run;
mod stack;
mod stored;
mod tickets;
mod venue;
mod workload;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hotseat::cli::ProcessSettings;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Load tests for hotseat. Exits with 1 if a promise was broken, and with 2 if the test could not be made.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: report::Options,
    #[command(flatten)]
    process: ProcessSettings,
}

#[derive(Subcommand)]
enum Command {
    /// Run one workload, against your deployment or a local stack
    Run(run::Settings),
    /// Measure hotseat and the two baselines in turns, on a local stack
    Compare(compare::Settings),
    /// Hold, pay at the sandbox gateway and confirm by webhook, on a local stack
    Checkout(checkout::Settings),
    /// Measure changes to bookings on a local stack, alone or against another build
    Changes(changes::Settings),
    /// Inject faults into a local stack under load, and check every promise
    Chaos(chaos::Settings),
    /// Measure overload, many shows, a long past and bad clients, on a local stack
    Limits(limits::Settings),
    /// Measure best available, live maps and the waiting room, on a local stack
    Crowd(crowd::Settings),
    /// Play a whole on-sale, and write an HTML report
    Onsale(onsale::Settings),
    /// Measure scanning tickets, and holds while the mail goes out, on a local stack
    Tickets(tickets::Settings),
    /// One server of a local stack
    #[command(hide = true)]
    Serve(Box<baseline::Settings>),
}

fn main() -> ExitCode {
    let Cli {
        command,
        options,
        process,
    } = Cli::parse();
    process.run(async {
        let has_passed = match command {
            Command::Run(settings) => report::print(&run::run(&settings).await?, options),
            Command::Compare(settings) => report::print(&compare::run(&settings).await?, options),
            Command::Checkout(settings) => report::print(&checkout::run(&settings).await?, options),
            Command::Changes(settings) => report::print(&changes::run(&settings).await?, options),
            Command::Chaos(settings) => report::print(&chaos::run(&settings).await?, options),
            Command::Limits(settings) => report::print(&limits::run(&settings).await?, options),
            Command::Crowd(settings) => report::print(&crowd::run(&settings).await?, options),
            Command::Onsale(settings) => report::print(&onsale::run(&settings).await?, options),
            Command::Tickets(settings) => report::print(&tickets::run(&settings).await?, options),
            Command::Serve(settings) => baseline::serve(&settings).await.map(|()| true)?,
        };
        Ok(if has_passed {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    })
}

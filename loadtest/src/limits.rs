//! `loadtest limits`: overload, unfair neighbours, many shows, a long past and bad clients, on a local stack.

use std::time::{Duration, Instant};

use anyhow::Result;
use hotseat::live::Mode;

use serde_json::Value;
use sqlx::{AssertSqlSafe, Executor};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::api::Api;
use crate::cpu::resident_mb;
use crate::driver::Tally;
use crate::report::{self, Findings, Goal, median};
use crate::run::{Load, Outcome};
use crate::stack::{Build, Server, Stack};
use crate::venue::Venue;
use crate::workload::Workload::{self, Spread, Storm, Unknown};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Case {
    Overload,
    Neighbour,
    Shows,
    Past,
    BadClients,
}

#[derive(clap::Args)]
pub struct Settings {
    /// By default all
    cases: Vec<Case>,
    #[command(flatten)]
    load: Load,
    /// Runs of each side of a comparison; the median counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=99))]
    rounds: u32,
    #[arg(long, default_value_t = 100_000)]
    published_shows: u32,
    #[arg(long, default_value_t = 2_000, value_parser = clap::value_parser!(u32).range(1..))]
    active_shows: u32,
    #[arg(long, default_value_t = 10_000_000)]
    old_bookings: u32,
}

struct Bench<'a> {
    settings: &'a Settings,
    stack: Stack,
    found: Findings,
}

pub async fn run(settings: &Settings) -> Result<Findings> {
    let mut bench = Bench {
        settings,
        stack: Stack::start(Mode::Standalone)?,
        found: Findings::default(),
    };
    let cases = if settings.cases.is_empty() {
        clap::ValueEnum::value_variants()
    } else {
        &settings.cases[..]
    };
    let progress = report::progress(cases.len() as u64);
    for case in cases {
        bench.stack.reset().await?;
        match case {
            Case::Overload => bench.overload().await?,
            Case::Neighbour => bench.neighbour().await?,
            Case::Shows => bench.many_shows().await?,
            Case::Past => bench.long_past().await?,
            Case::BadClients => bench.bad_clients().await?,
        }
        progress.inc(1);
    }
    Ok(bench.found)
}

async fn publish(server: &Server, workload: Workload, load: Load) -> Result<Venue> {
    let venue = load.venue(workload);
    venue.publish(&server.target).await.map(|()| venue)
}

async fn send(
    server: &Server,
    workload: Workload,
    load: Load,
    venue: &Venue,
) -> Result<(Outcome, Tally)> {
    let tally = load
        .send(workload, venue, &server.target, CancellationToken::new())
        .await?;
    Ok((Outcome::new(workload, venue, &tally)?, tally))
}

fn refused(outcome: &Outcome) -> f64 {
    outcome
        .answers
        .iter()
        .filter(|(status, _)| **status != 201)
        .map(|(_, count)| count)
        .sum::<u64>() as f64
}

impl Bench<'_> {
    fn note(
        &mut self,
        goals: impl IntoIterator<Item = Goal>,
        runs: impl IntoIterator<Item = Outcome>,
    ) {
        self.found.goals.extend(goals);
        self.found
            .breaches
            .extend(runs.into_iter().flat_map(|run| run.breaches));
    }

    /// A light, even load on one show.
    fn quiet(&self) -> Load {
        Load {
            rate: Some(200),
            shows: 1,
            connections: 64,
            ..self.settings.load
        }
    }

    async fn overload(&mut self) -> Result<()> {
        let server = self.stack.serve(Build::HOTSEAT)?;
        self.stack
            .connect()
            .await?
            .execute(include_str!("sql/slow_commits.sql"))
            .await?;
        let closed = Load {
            connections: 4 * self.settings.load.connections,
            ..self.settings.load
        };
        let (peak, _) = send(
            &server,
            Spread,
            closed,
            &publish(&server, Spread, closed).await?,
        )
        .await?;

        let rate = Some((3.0 * peak.per_second).ceil() as u32);
        let open = Load {
            rate,
            connections: 4 * closed.connections,
            seconds: 4 * closed.seconds,
            ..closed
        };
        let venue = publish(&server, Spread, open).await?;
        let pid = server.instance.process.pid();
        let memory = async {
            let quarter = Duration::from_secs(closed.seconds.into());
            sleep(Duration::from_secs(open.warm_up.into()) + quarter).await;
            let early = resident_mb(pid);
            sleep(quarter * 11 / 4).await;
            anyhow::Ok(resident_mb(pid) / early)
        };
        let ((overloaded, tally), growth) =
            tokio::try_join!(send(&server, Spread, open, &venue), memory)?;
        let refusal_ms = tally.latencies.get(&503).map_or(f64::NAN, |latencies| {
            latencies.value_at_quantile(0.99) as f64 / 1e3
        });
        let goals = [
            Goal::at_least(
                "overload: goodput, as a share of the peak",
                100.0 * overloaded.per_second / peak.per_second,
                80.0,
                "%",
            ),
            Goal::at_most("overload: p99 of the refusals", refusal_ms, 50.0, " ms"),
            Goal::at_most(
                "overload: memory at the end, as a share of that early on",
                100.0 * growth,
                120.0,
                "%",
            ),
        ];
        self.note(goals, [peak, overloaded]);
        Ok(())
    }

    async fn neighbour(&mut self) -> Result<()> {
        let server = self.stack.serve(Build::HOTSEAT)?;
        let quiet = self.quiet();
        let crowd = Load {
            connections: 8 * self.settings.load.connections,
            shows: 1,
            ..self.settings.load
        };
        let mut p99_ms = 0.0_f64;
        let mut refusals = 0.0;
        // A storm of losers loads Redis, and one of winners fills the commit queue.
        for storm in [Storm, Spread] {
            let quiet_venue = publish(&server, Spread, quiet).await?;
            let stormed = publish(&server, storm, crowd).await?;
            let ((quiet, _), (storm, _)) = tokio::try_join!(
                send(&server, Spread, quiet, &quiet_venue),
                send(&server, storm, crowd, &stormed)
            )?;
            p99_ms = p99_ms.max(quiet.p99_ms);
            refusals += refused(&quiet);
            self.note([], [quiet, storm]);
        }
        let goals = [
            Goal::at_most("a quiet show beside a storm: p99", p99_ms, 300.0, " ms"),
            Goal::at_most("a quiet show beside a storm: refusals", refusals, 0.0, ""),
        ];
        self.note(goals, []);
        Ok(())
    }

    /// The rate of spread on the stack's database over its rate on an empty one, in turns; and the most memory.
    async fn against_empty(&mut self, load: Load) -> Result<(f64, f64)> {
        let prepared = self.stack.database;
        let mut shares = Vec::new();
        let mut most_mb = 0.0_f64;
        for _ in 0..self.settings.rounds {
            let mut rates = Vec::new();
            for (database, load) in [(prepared, load), ("empty", self.settings.load)] {
                self.stack.database = database;
                if database != prepared {
                    self.stack.reset().await?;
                }
                let server = self.stack.serve(Build::HOTSEAT)?;
                let (outcome, _) = send(
                    &server,
                    Spread,
                    load,
                    &publish(&server, Spread, load).await?,
                )
                .await?;
                most_mb = most_mb.max(resident_mb(server.instance.process.pid()));
                rates.push(outcome.per_second);
                self.note([], [outcome]);
            }
            shares.push(100.0 * rates[0] / rates[1]);
        }
        self.stack.database = prepared;
        Ok((median(shares.into_iter()), most_mb))
    }

    /// Runs `sql`, with `count` for `:count`, on a database that has one show to copy.
    async fn fill(&self, sql: &str, count: u32) -> Result<()> {
        Venue::new(1, 250, 480)
            .publish(&self.stack.serve(Build::HOTSEAT)?.target)
            .await?;
        let mut db = self.stack.connect().await?;
        db.execute(AssertSqlSafe(sql.replace(":count", &count.to_string())))
            .await?;
        db.execute("VACUUM ANALYZE").await?;
        Ok(())
    }

    async fn many_shows(&mut self) -> Result<()> {
        self.fill(
            include_str!("sql/many_shows.sql"),
            self.settings.published_shows,
        )
        .await?;
        let (share, most_mb) = self
            .against_empty(Load {
                shows: self.settings.active_shows,
                ..self.settings.load
            })
            .await?;
        let goals = [
            Goal::at_least(
                "many shows: hold rate, as a share of the usual",
                share,
                80.0,
                "%",
            ),
            Goal::at_most("many shows: an instance's memory", most_mb, 300.0, " MB"),
        ];
        self.note(goals, []);
        Ok(())
    }

    async fn long_past(&mut self) -> Result<()> {
        self.fill(
            include_str!("sql/long_past.sql"),
            self.settings.old_bookings,
        )
        .await?;
        self.stack
            .connect()
            .await?
            .execute("SELECT pg_stat_reset()")
            .await?;
        let (share, _) = self.against_empty(self.settings.load).await?;
        let scans = "SELECT sum(seq_scan)::float8 FROM pg_stat_user_tables WHERE relname IN ('booking', 'show_seat')";
        let scans = sqlx::query_scalar(scans)
            .fetch_one(&mut self.stack.connect().await?)
            .await?;
        let goals = [
            Goal::at_least(
                "a long past: hold rate, as a share of the usual",
                share,
                80.0,
                "%",
            ),
            Goal::at_most("a long past: scans of a whole large table", scans, 0.0, ""),
        ];
        self.note(goals, []);
        Ok(())
    }

    async fn bad_clients(&mut self) -> Result<()> {
        let server = self.stack.serve(Build::HOTSEAT)?;
        let quiet = self.quiet();
        let flood = self.settings.load;
        let venue = publish(&server, Spread, quiet).await?;
        let stadium = Venue::new(1, 60_000, 480);
        stadium.publish(&server.target).await?;
        let layout = stadium.show_path(0) + "/layout";
        Api::new(&server.target)
            .admin("GET", &layout, &Value::Null)
            .await?;

        let mut idlers = Vec::new();
        for idler in 0..4 * flood.connections {
            let mut stream = TcpStream::connect(server.instance.api).await?;
            // One in eight asks for megabytes and reads nothing. The rest never finish asking.
            let end = if idler % 8 == 0 { "\r\n\r\n" } else { "" };
            stream
                .write_all(
                    format!(
                        "GET {layout} HTTP/1.1\r\nhost: test\r\nx: {}{end}",
                        "x".repeat(8_000)
                    )
                    .as_bytes(),
                )
                .await?;
            idlers.push(stream);
        }
        let mut db = self.stack.connect().await?;
        let lookups = "SELECT sum(seq_scan + idx_scan)::float8 FROM pg_stat_user_tables WHERE relname IN ('show_change', 'show') AND idx_scan IS NOT NULL";
        let (before, started): (f64, _) = (
            sqlx::query_scalar(lookups).fetch_one(&mut db).await?,
            Instant::now(),
        );
        let ((quiet, held), _) = tokio::try_join!(
            send(&server, Spread, quiet, &venue),
            send(&server, Unknown, flood, &venue)
        )?;
        // Committing a hold looks its show up once.
        let after = sqlx::query_scalar::<_, f64>(lookups)
            .fetch_one(&mut db)
            .await?
            - held.wins.len() as f64;
        let goals = [
            Goal::at_most(
                "bad clients: queries a second for unknown shows",
                (after - before) / started.elapsed().as_secs_f64(),
                120.0,
                "",
            ),
            Goal::at_most(
                "bad clients: the instance's memory",
                resident_mb(server.instance.process.pid()),
                300.0,
                " MB",
            ),
            Goal::at_most("bad clients: p99 of the others", quiet.p99_ms, 300.0, " ms"),
            Goal::at_most(
                "bad clients: refusals of the others",
                refused(&quiet),
                0.0,
                "",
            ),
        ];
        self.note(goals, [quiet]);
        Ok(())
    }
}

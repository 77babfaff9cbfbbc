//! `hotseat dev`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Parser};

use super::serve::Instance;
use super::settings::{ListenSettings, ServeSettings};
use crate::dev::sandbox::Sandbox;
use crate::dev::{Durability, Home, Inbox, Postgres, Programs, Redis, demo};
use crate::http;
use crate::notify::Channel;
use crate::service::notifications::NotificationSetup;

#[derive(Args)]
pub struct DevSettings {
    /// Keeps the data and the keys between runs
    #[arg(long, env = "HOTSEAT_DATA_DIR", default_value = ".hotseat")]
    data_dir: PathBuf,
    #[command(flatten)]
    listen: ListenSettings,
    /// Only print which of `redis` and `postgres` are not installed
    #[arg(long)]
    list_missing: bool,
}

pub async fn run(settings: DevSettings) -> Result<()> {
    if settings.list_missing {
        println!("{}", Programs::missing().join(" "));
        return Ok(());
    }
    let programs = Programs::find()?;
    let home = Home::open(&settings.data_dir)?;
    let secrets = &home.secrets;
    let postgres = Postgres::start(
        &programs,
        &home.folder,
        &secrets.store_password,
        Durability::Full,
    )?;
    let redis = Redis::start(
        &programs,
        &home.folder.join("redis"),
        &secrets.store_password,
    )?;
    let database_url = postgres.url("postgres");
    let redis_url = redis.url();

    let (sandbox, _sandbox_runs) = Sandbox::start()?;

    // Flags win over the environment, which may name the user's real servers and gateways.
    let variables = [
        vec![("DATABASE_URL", database_url.clone())],
        redis.settings(),
        secrets.settings(),
        sandbox.settings(),
    ]
    .concat();
    let flags = variables.iter().map(|(name, value)| {
        format!(
            "--{}={value}",
            name.trim_start_matches("HOTSEAT_")
                .to_lowercase()
                .replace('_', "-")
        )
    });
    let mut serve = ServeSettings::try_parse_from(["hotseat".into()].into_iter().chain(flags))?;
    serve.listen = settings.listen;
    serve.no_migrate = false;
    // The environment may name a real mail server, which the demo must not use.
    let inbox = |channel| {
        Box::new(Inbox {
            folder: home.folder.join("messages"),
            channel,
        }) as _
    };
    let senders = [Channel::Email, Channel::Sms, Channel::WhatsApp]
        .map(inbox)
        .into();
    let notifications = NotificationSetup {
        operator: "hotseat demo".into(),
        senders,
        ..serve.notifications.open()?
    };
    let instance = Instance::start_with(&serve, notifications).await?;
    if let Err(error) = demo::publish(&instance.app.engine).await {
        bail!(
            "the demo could not be published ({error}); delete {} to start afresh",
            home.folder.display()
        );
    }

    let url = format!("http://{}", instance.address);
    sandbox.send_webhooks_to(url.clone());
    let sandbox_url = format!("http://{}", sandbox.address);
    let gateways = sandbox.settings();
    let addresses = [
        ("HOTSEAT_URL", &url),
        ("HOTSEAT_ADMIN_KEY", &secrets.admin_key),
        ("HOTSEAT_BOOKING_KEY", &secrets.booking_key),
        ("HOTSEAT_SCANNER_KEY", &secrets.scanner_key),
        ("DATABASE_URL", &database_url),
        ("REDIS_URL", &redis_url),
        ("HOTSEAT_SANDBOX_URL", &sandbox_url),
    ];
    let exported = addresses
        .into_iter()
        .chain(gateways.iter().map(|(name, value)| (*name, value)));
    let env_file = home.write_env(&exported.collect::<Vec<_>>())?;
    println!(
        "\nhotseat is running. Book a seat at {url}, or read the API at {url}/docs\n\n  admin key    {}\n  booking key  {}\n\n\
         `. {}` puts these in your shell. Then, to watch a crowd fill the stadium in Mumbai:\n\n\
         scripts/loadtest onsale --url {url} --show {} --fans 30000\n\nTo hold two seats:\n\n\
         curl {url}/v1/shows/{}/holds -H 'Authorization: Bearer {}' -H 'X-User-Id: asha' \
         -H 'Idempotency-Key: first-try' -d '{{\"seats\": [\"A11\", \"A12\"]}}'\n",
        secrets.admin_key,
        secrets.booking_key,
        env_file.display(),
        demo::STADIUM_SHOW,
        demo::SHOW,
        secrets.booking_key,
    );
    let router = http::router(instance.app.clone()).merge(demo::sign_in(instance.app.clone()));
    instance.serve(router, &serve.listen).await
}

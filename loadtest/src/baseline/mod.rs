//! The textbook designs. Each has hotseat's HTTP stack, authentication, metrics, cached catalog, booking
//! table and answer to a hold, and differs in how it decides a hold and a confirm.

mod confirm;
mod postgres;
mod redis;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::extract::{Request, State};
use axum::response::Response;
use axum::routing::post;
use chrono::Utc;
use hotseat::cli::serve::Instance;
use hotseat::cli::settings::ServeSettings;
use hotseat::domain::{Booking, BookingId, SeatNo, ShowWithLayout, fingerprint};
use hotseat::http::holds::{Arrival, HoldCall};
use hotseat::http::{self, App};
use hotseat::service::Error;
use hotseat::service::booking::{BookingDetails, HoldRequest};
use hotseat::service::catalog::Saved;
use serde::Serialize;
use sqlx::postgres::PgPoolOptions;
use sqlx::{Executor, PgConnection, PgExecutor, PgPool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Design {
    Hotseat,
    /// A pooled connection, one EXISTS and SET PX script, and one INSERT a winner
    Redis,
    /// A conditional UPDATE and an INSERT in a transaction
    Postgres,
}

#[derive(clap::Args)]
pub struct Settings {
    design: Design,
    /// A baseline's connections to each store
    pool: usize,
    #[command(flatten)]
    serve: ServeSettings,
}

struct Baseline {
    app: Arc<App>,
    postgres: PgPool,
    /// `None` in the design that has only Postgres.
    redis: Option<redis::Locks>,
}

pub async fn serve(settings: &Settings) -> Result<()> {
    if settings.design == Design::Hotseat {
        return hotseat::cli::serve::run(&settings.serve).await;
    }
    let stores = &settings.serve.stores;
    let size = settings.pool as u32;
    let instance = Instance::start(&settings.serve).await?;
    let pool = PgPoolOptions::new()
        .min_connections(size)
        .max_connections(size)
        .test_before_acquire(false);
    let postgres = pool.connect(&stores.postgres.database_url).await?;
    postgres
        .execute("CREATE TABLE IF NOT EXISTS baseline_booking (LIKE booking INCLUDING ALL)")
        .await?;
    confirm::create_tables(&postgres).await?;
    let redis = (settings.design == Design::Redis)
        .then(|| redis::Locks::new(&stores.redis_url, settings.pool))
        .transpose()?;

    let baseline = Arc::new(Baseline {
        app: instance.app.clone(),
        postgres,
        redis,
    });
    let own_routes = Router::new()
        .route("/v1/shows/{id}/holds", post(hold))
        .route("/v1/bookings/{id}/confirm", post(confirm::answer))
        .with_state(baseline);
    let router = own_routes.fallback_service(http::router(instance.app.clone()));
    instance.serve(router, &settings.serve.listen).await
}

/// What a design needs once the shows are published, and before it is timed.
pub async fn prepare(design: Design, db: &mut PgConnection) -> Result<()> {
    if design == Design::Postgres {
        postgres::create_seats(db).await
    } else {
        Ok(())
    }
}

async fn hold(State(baseline): State<Arc<Baseline>>, request: Request) -> Response {
    let arrival = Arrival::read(&baseline.app.keys, None, request);
    arrival
        .answer(async |call, request| baseline.decide(call, request).await)
        .await
}

impl Baseline {
    async fn decide(
        &self,
        HoldCall { caller, show, key }: &HoldCall,
        request: &HoldRequest,
    ) -> Result<Saved<BookingDetails>, Error> {
        let show = self.app.engine.catalog.show(show).await?;
        show.check_on_sale(Utc::now())?;
        let user = caller.fan()?;
        let seats = show.choose(request.seats.as_deref().unwrap_or_default())?;
        show.check_party(seats.len())?;
        let fingerprint = fingerprint(&show.id, &seats, None);
        let mut booking = Booking::draft(
            BookingId::new(user, key),
            user.clone(),
            &show,
            &seats,
            fingerprint,
        );
        booking.begin(Utc::now());
        let taken = match &self.redis {
            Some(locks) => locks.hold(&self.postgres, &booking).await,
            None => postgres::hold(&self.postgres, &booking).await,
        };
        answer(
            show,
            booking,
            &taken.map_err(|_| Error::Unavailable("a store is unavailable"))?,
        )
    }
}

fn answer(
    show: ShowWithLayout,
    booking: Booking,
    taken: &[SeatNo],
) -> Result<Saved<BookingDetails>, Error> {
    match taken {
        [] => Ok(Saved {
            created: true,
            item: BookingDetails {
                booking,
                show,
                tickets: vec![],
            },
        }),
        taken => Err(show.unavailable(taken).into()),
    }
}

async fn insert_booking(db: impl PgExecutor<'_>, booking: &Booking) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO baseline_booking (id, show_key, user_id, amount, fingerprint, created_at, expires_at, seats, prices, user_cap)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
    );
    let insert = insert
        .bind(booking.id)
        .bind(booking.show_key)
        .bind(&booking.user_id)
        .bind(booking.amount);
    let insert = insert
        .bind(booking.fingerprint)
        .bind(booking.created_at)
        .bind(booking.expires_at);
    insert
        .bind(booking.seats())
        .bind(
            booking
                .items
                .iter()
                .map(|item| item.price)
                .collect::<Vec<_>>(),
        )
        .bind(booking.user_cap)
        .execute(db)
        .await
        .map(drop)
}

//! The textbook confirm: one transaction a sale. Both baselines share it.

use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use hotseat::domain::{Refusal, SeatNo};
use hotseat::service::Error;
use serde::{Deserialize, Serialize};
use sqlx::{Executor, PgPool};
use uuid::Uuid;

use super::{Baseline, postgres};

#[derive(Deserialize)]
pub(super) struct Payment {
    payment_reference: String,
    amount: i64,
}

#[derive(Serialize)]
pub(super) struct Sale {
    booking_id: Uuid,
    status: &'static str,
}

/// Each has only the keys that keep it correct, so that the baseline pays for no other index.
pub(super) async fn create_tables(pool: &PgPool) -> Result<()> {
    pool.execute(
        "CREATE TABLE IF NOT EXISTS baseline_payment (
             reference text PRIMARY KEY, booking_id uuid NOT NULL, amount bigint NOT NULL);
         CREATE TABLE IF NOT EXISTS baseline_ticket (
             show_key bigint, seat integer, booking_id uuid NOT NULL, PRIMARY KEY (show_key, seat));
         CREATE TABLE IF NOT EXISTS baseline_outbox (
             id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, booking_id uuid NOT NULL)",
    )
    .await?;
    Ok(())
}

pub(super) async fn answer(
    State(baseline): State<Arc<Baseline>>,
    Path(booking_id): Path<Uuid>,
    headers: HeaderMap,
    Json(payment): Json<Payment>,
) -> Result<Json<Sale>, Error> {
    baseline.app.keys.identify(&headers)?.require_backend()?;
    let is_sold = sell(&baseline, booking_id, &payment)
        .await
        .map_err(|_| Error::Unavailable("a store is unavailable"))?;
    if !is_sold {
        return Err(Refusal::HoldLost.into());
    }
    Ok(Json(Sale {
        booking_id,
        status: "CONFIRMED",
    }))
}

/// Returns whether there was a live hold of that amount to sell.
async fn sell(baseline: &Baseline, booking: Uuid, payment: &Payment) -> Result<bool> {
    let mut transaction = baseline.postgres.begin().await?;
    // With `= 'PENDING_PAYMENT'` the planner could take the index of all live holds for the primary key.
    let hold: Option<(i64, Vec<SeatNo>)> = sqlx::query_as(
        "UPDATE baseline_booking SET status = 'CONFIRMED'
         WHERE id = $1 AND amount = $2 AND status <> 'CONFIRMED' AND expires_at > now()
         RETURNING show_key, seats",
    )
    .bind(booking)
    .bind(payment.amount)
    .fetch_optional(&mut *transaction)
    .await?;
    let Some((show_key, seats)) = hold else {
        return Ok(false);
    };
    sqlx::query("INSERT INTO baseline_payment (reference, booking_id, amount) VALUES ($1, $2, $3)")
        .bind(&payment.payment_reference)
        .bind(booking)
        .bind(payment.amount)
        .execute(&mut *transaction)
        .await?;
    sqlx::query(
        "INSERT INTO baseline_ticket (show_key, seat, booking_id) SELECT $1, unnest($2), $3",
    )
    .bind(show_key)
    .bind(&seats)
    .bind(booking)
    .execute(&mut *transaction)
    .await?;
    sqlx::query("INSERT INTO baseline_outbox (booking_id) VALUES ($1)")
        .bind(booking)
        .execute(&mut *transaction)
        .await?;

    if let Some(locks) = &baseline.redis {
        transaction.commit().await?;
        locks.keep(show_key, &seats).await?;
    } else {
        postgres::keep(&mut transaction, show_key, &seats).await?;
        transaction.commit().await?;
    }
    Ok(true)
}

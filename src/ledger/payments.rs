//! Payments. Those of one booking change only under that booking's lock, but for what a gateway's answer adds.

use std::ops::Range;
use std::time::Duration;

use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};
use uuid::Uuid;

use super::error::refusing;
use super::{Db, Result};
use crate::domain::{BookingId, Line, Moment, Payment, Provider, Refusal};

impl FromRow<'_, PgRow> for Payment {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            booking_id: row.try_get("booking_id")?,
            gateway: row.try_get("gateway")?,
            reference: row.try_get("reference")?,
            amount: row.try_get("amount")?,
            currency: row.try_get("currency")?,
            status: row.try_get("status")?,
            outcome: row.try_get("outcome")?,
            created_at: row.try_get("created_at")?,
            settled_at: row.try_get("settled_at")?,
            owed: row.try_get("owed")?,
            charge: row.try_get("charge")?,
            checkout: row.try_get("checkout")?,
            request: row
                .try_get::<Option<_>, _>("request_key")?
                .zip(row.try_get::<Option<_>, _>("request")?),
            check_at: row.try_get("check_at")?,
        })
    }
}

pub async fn get(db: &mut Db, id: Uuid) -> Result<Payment> {
    let found = sqlx::query_as("SELECT * FROM payment WHERE id = $1")
        .bind(id)
        .fetch_optional(db)
        .await?;
    Ok(found.ok_or(Refusal::NotFound("payment"))?)
}

/// By the gateway's id of it or of its charge, or by ours.
pub async fn find(
    db: &mut Db,
    gateway: Provider,
    reference: &Line,
    id: Option<Uuid>,
) -> Result<Option<Payment>> {
    let query = sqlx::query_as(
        "SELECT * FROM payment WHERE reference = $2 AND gateway = $1
         UNION ALL SELECT * FROM payment WHERE id = $3 AND gateway = $1
         UNION ALL SELECT * FROM payment WHERE charge = $2 AND charge <> reference AND gateway = $1 LIMIT 1",
    );
    Ok(query
        .bind(gateway)
        .bind(reference)
        .bind(id)
        .fetch_optional(db)
        .await?)
}

pub async fn of_booking(db: &mut Db, booking: BookingId) -> Result<Vec<Payment>> {
    let sql = "SELECT * FROM payment WHERE booking_id = $1 ORDER BY created_at, id LIMIT 200";
    Ok(sqlx::query_as(sql).bind(booking).fetch_all(db).await?)
}

/// The one that bought the booking.
pub async fn accepted(db: &mut Db, booking: BookingId) -> Result<Payment> {
    let sql = "SELECT * FROM payment WHERE booking_id = $1 AND outcome = 'ACCEPTED'";
    Ok(sqlx::query_as(sql).bind(booking).fetch_one(db).await?)
}

pub async fn save(db: &mut Db, payment: &Payment) -> Result<()> {
    let (request_key, request) = payment.request.clone().unzip();
    let query = sqlx::query(
        "INSERT INTO payment VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)
         ON CONFLICT (id) DO UPDATE SET reference = coalesce(payment.reference, $4), amount = $5, currency = $6,
             status = $7, outcome = $8, settled_at = $10, owed = $11, charge = $12, check_at = $16",
    );
    let query = query
        .bind(payment.id)
        .bind(payment.booking_id)
        .bind(payment.gateway)
        .bind(&payment.reference);
    let query = query
        .bind(payment.amount)
        .bind(payment.currency)
        .bind(payment.status)
        .bind(payment.outcome);
    let query = query
        .bind(payment.created_at)
        .bind(payment.settled_at)
        .bind(payment.owed)
        .bind(&payment.charge);
    let query = query
        .bind(&payment.checkout)
        .bind(request_key)
        .bind(request)
        .bind(payment.check_at);
    let reused = [
        ("payment_reference", Refusal::PaymentReferenceReused),
        ("payment_request", Refusal::IdempotencyKeyReused),
    ];
    query.execute(db).await.map_err(refusing(reused))?;
    Ok(())
}

/// Keeps the gateway's answer, unless another one was first. Returns the payment as it then stands.
pub async fn note_started(
    db: &mut Db,
    id: Uuid,
    reference: &Line,
    checkout: &serde_json::Value,
) -> Result<Payment> {
    let query = sqlx::query_as(
        "UPDATE payment SET reference = coalesce(reference, $2),
                            checkout = CASE WHEN coalesce(reference, $2) = $2 THEN $3 ELSE checkout END
         WHERE id = $1 RETURNING *",
    );
    Ok(query
        .bind(id)
        .bind(reference)
        .bind(checkout)
        .fetch_one(db)
        .await?)
}

/// Takes payments that are due to be asked about, and keeps other workers off them for `lease`.
pub async fn claim_due(
    db: &mut Db,
    gateway: Provider,
    limit: i64,
    lease: Duration,
) -> Result<Vec<Payment>> {
    let query = sqlx::query_as(
        "UPDATE payment SET check_at = now() + $3 WHERE id = ANY (ARRAY(
             SELECT id FROM payment WHERE gateway = $1 AND check_at <= now()
             ORDER BY check_at LIMIT $2 FOR UPDATE SKIP LOCKED
         )) RETURNING *",
    );
    Ok(query
        .bind(gateway)
        .bind(limit)
        .bind(lease)
        .fetch_all(db)
        .await?)
}

pub async fn schedule_check(db: &mut Db, id: Uuid, at: Option<Moment>) -> Result<()> {
    sqlx::query("UPDATE payment SET check_at = $2 WHERE id = $1 AND outcome IS NULL")
        .bind(id)
        .bind(at)
        .execute(db)
        .await?;
    Ok(())
}

/// A page of the gateway's payments that were started in `span` and are captured.
pub async fn captured_in(
    db: &mut Db,
    gateway: Provider,
    span: &Range<Moment>,
    after: Uuid,
    limit: i64,
) -> Result<Vec<Payment>> {
    let query = sqlx::query_as(
        "SELECT * FROM payment WHERE gateway = $1 AND created_at >= $2 AND created_at < $3 AND outcome IS NOT NULL
           AND id > $4 ORDER BY id LIMIT $5",
    );
    Ok(query
        .bind(gateway)
        .bind(span.start)
        .bind(span.end)
        .bind(after)
        .bind(limit)
        .fetch_all(db)
        .await?)
}

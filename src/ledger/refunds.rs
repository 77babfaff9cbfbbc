//! Refunds. They change only under their booking's lock.

use sqlx::postgres::PgRow;
use sqlx::{FromRow, QueryBuilder, Row};
use uuid::Uuid;

use super::{Db, Result};
use crate::domain::{BookingId, Moment, Refund, RefundStatus, Refusal};

macro_rules! select_refunds {
    ($rest:literal) => {
        concat!(
            "SELECT r.*, booking_id, gateway, currency FROM refund r JOIN payment p ON p.id = payment_id ",
            $rest
        )
    };
}

impl FromRow<'_, PgRow> for Refund {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            payment_id: row.try_get("payment_id")?,
            booking_id: row.try_get("booking_id")?,
            gateway: row.try_get("gateway")?,
            amount: row.try_get("amount")?,
            currency: row.try_get("currency")?,
            status: row.try_get("status")?,
            made_elsewhere: row.try_get("made_elsewhere")?,
            reference: row.try_get("reference")?,
            failure: row.try_get("failure")?,
            created_at: row.try_get("created_at")?,
            attempt: row.try_get("attempt")?,
        })
    }
}

pub async fn get(db: &mut Db, id: Uuid) -> Result<Refund> {
    let found = sqlx::query_as(select_refunds!("WHERE r.id = $1"))
        .bind(id)
        .fetch_optional(db)
        .await?;
    Ok(found.ok_or(Refusal::NotFound("refund"))?)
}

pub async fn of_payment(db: &mut Db, payment: Uuid) -> Result<Vec<Refund>> {
    Ok(sqlx::query_as(select_refunds!(
        "WHERE p.id = $1 ORDER BY r.created_at, r.id"
    ))
    .bind(payment)
    .fetch_all(db)
    .await?)
}

pub async fn of_booking(db: &mut Db, booking: BookingId) -> Result<Vec<Refund>> {
    Ok(sqlx::query_as(select_refunds!(
        "WHERE booking_id = $1 ORDER BY r.created_at, r.id"
    ))
    .bind(booking)
    .fetch_all(db)
    .await?)
}

/// Oldest first.
pub async fn list(
    db: &mut Db,
    status: Option<RefundStatus>,
    after: Option<(Moment, Uuid)>,
    limit: i64,
) -> Result<Vec<Refund>> {
    let mut sql = QueryBuilder::new(select_refunds!("WHERE true"));
    if let Some(status) = status {
        sql.push(" AND r.status = ").push_bind(status);
    }
    if let Some((created_at, id)) = after {
        sql.push(" AND (r.created_at, r.id) > (")
            .push_bind(created_at)
            .push(", ")
            .push_bind(id)
            .push(")");
    }
    sql.push(" ORDER BY r.created_at, r.id LIMIT ")
        .push_bind(limit);
    // Planned for the status in hand, so that the index of open refunds is used.
    Ok(sql.build_query_as().persistent(false).fetch_all(db).await?)
}

pub async fn save(db: &mut Db, refund: &Refund) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO refund VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
         ON CONFLICT (id) DO UPDATE SET amount = $3, status = $4, reference = $6, failure = $7, attempt = $9",
    );
    let query = query
        .bind(refund.id)
        .bind(refund.payment_id)
        .bind(refund.amount)
        .bind(refund.status)
        .bind(refund.made_elsewhere);
    query
        .bind(&refund.reference)
        .bind(&refund.failure)
        .bind(refund.created_at)
        .bind(refund.attempt)
        .execute(db)
        .await?;
    Ok(())
}

/// How many are owed, pending and failed.
pub async fn count_open(db: &mut Db) -> Result<Vec<(String, i64)>> {
    let sql = "SELECT lower(wanted), count(status) FROM unnest('{OWED,PENDING,FAILED}'::text[]) wanted
               LEFT JOIN refund ON status = wanted AND status IN ('OWED', 'PENDING', 'FAILED') GROUP BY wanted";
    Ok(sqlx::query_as(sql).fetch_all(db).await?)
}

//! Payments, each settled once.

use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};

use super::error::refusing;
use super::{Db, Result};
use crate::domain::{BookingId, Line, Payment, Refusal};

impl FromRow<'_, PgRow> for Payment {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            booking_id: row.try_get("booking_id")?,
            payment_reference: row.try_get("reference")?,
            amount: row.try_get("amount")?,
            outcome: row.try_get("outcome")?,
            settled_at: row.try_get("settled_at")?,
        })
    }
}

pub async fn get(db: &mut Db, reference: &Line) -> Result<Option<Payment>> {
    Ok(sqlx::query_as("SELECT * FROM payment WHERE reference = $1")
        .bind(reference)
        .fetch_optional(db)
        .await?)
}

pub async fn of_booking(db: &mut Db, booking: BookingId) -> Result<Vec<Payment>> {
    let sql = "SELECT * FROM payment WHERE booking_id = $1 ORDER BY settled_at LIMIT 200";
    Ok(sqlx::query_as(sql).bind(booking).fetch_all(db).await?)
}

pub async fn insert(db: &mut Db, payment: &Payment) -> Result<()> {
    sqlx::query("INSERT INTO payment VALUES ($1, $2, $3, $4, $5)")
        .bind(&payment.payment_reference)
        .bind(payment.booking_id)
        .bind(payment.amount)
        .bind(payment.outcome)
        .bind(payment.settled_at)
        .execute(db)
        .await
        .map_err(refusing([("payment_pkey", Refusal::PaymentReferenceReused)]))?;
    Ok(())
}

//! Promo codes and their uses.

use sqlx::types::Json;

use super::venues::Document;
use super::{Db, Result};
use crate::domain::{Booking, BookingId, Id, Promo, Status};

impl Document for Promo {
    const TABLE: &str = "promo_code";
}

/// Makes those who want the code take turns.
pub async fn lock(db: &mut Db, code: &Id) -> Result<Option<Promo>> {
    let promo: Option<Json<Promo>> =
        sqlx::query_scalar("SELECT doc FROM promo_code WHERE id = $1 FOR UPDATE")
            .bind(code)
            .fetch_optional(db)
            .await?;
    Ok(promo.map(|promo| promo.0))
}

/// The code's uses by other bookings, counted no further than `most`: all, and this booking's user's.
pub async fn uses(db: &mut Db, code: &Id, booking: &Booking, most: u32) -> Result<(i64, i64)> {
    let own = BookingId::all_of(&booking.user_id);
    let query = sqlx::query_as(
        "SELECT (SELECT count(*) FROM (SELECT FROM promo_use WHERE code = $1 AND until > now() LIMIT $2) used),
                (SELECT count(*) FROM (SELECT * FROM promo_use WHERE booking_id BETWEEN $3 AND $4 OFFSET 0) own
                 WHERE code = $1 AND until > now())",
    );
    Ok(query
        .bind(code)
        .bind(i64::from(most))
        .bind(own.start())
        .bind(own.end())
        .fetch_one(db)
        .await?)
}

/// Makes the booking's use of a code, if it has one, last as long as the booking does. Cancelling gives none back.
pub async fn follow(db: &mut Db, booking: &Booking) -> Result<()> {
    let query = match (&booking.extras.promo, booking.status) {
        (None, _) | (_, Status::Released | Status::Expired) => {
            sqlx::query("DELETE FROM promo_use WHERE booking_id = $1").bind(booking.id)
        }
        (Some(promo), status) => sqlx::query(
            "INSERT INTO promo_use VALUES ($1, $2, coalesce($3, 'infinity'))
             ON CONFLICT (booking_id) DO UPDATE SET code = $2, until = excluded.until",
        )
        .bind(booking.id)
        .bind(&promo.code)
        .bind((status == Status::PendingPayment).then_some(booking.expires_at)),
    };
    query.execute(db).await?;
    Ok(())
}

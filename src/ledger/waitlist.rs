//! Those who wait for cancelled seats.

use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, Row};

use super::{Db, Result};
use crate::domain::{Booking, BookingId, Contact, Line, ShowKey, UserId, WaitlistEntry};

impl FromRow<'_, PgRow> for WaitlistEntry {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            user_id: row.try_get("user_id")?,
            count: row.try_get("count")?,
            category: row.try_get("category")?,
            contact: row
                .try_get::<Option<Json<_>>, _>("contact")?
                .map(|contact| contact.0),
            offer: row.try_get("offer")?,
        })
    }
}

pub async fn get(db: &mut Db, show: ShowKey, user: &UserId) -> Result<Option<WaitlistEntry>> {
    let sql = "SELECT * FROM waitlist WHERE show_key = $1 AND user_id = $2";
    Ok(sqlx::query_as(sql)
        .bind(show)
        .bind(user)
        .fetch_optional(db)
        .await?)
}

/// The first is at 1.
pub async fn position(db: &mut Db, show: ShowKey, entry: &WaitlistEntry) -> Result<i64> {
    let sql = "SELECT count(*) FROM waitlist WHERE show_key = $1 AND offer IS NULL AND id <= $2";
    Ok(sqlx::query_scalar(sql)
        .bind(show)
        .bind(entry.id)
        .fetch_one(db)
        .await?)
}

/// An entry that is waiting keeps its place, and one that has an offer is left alone.
pub async fn put(
    db: &mut Db,
    show: ShowKey,
    user: &UserId,
    count: i32,
    category: Option<&Line>,
    contact: Option<&Contact>,
) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO waitlist (show_key, user_id, count, category, contact) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (show_key, user_id) DO UPDATE SET count = $3, category = $4, contact = coalesce($5, waitlist.contact)
         WHERE waitlist.offer IS NULL",
    );
    query
        .bind(show)
        .bind(user)
        .bind(count)
        .bind(category)
        .bind(contact.map(Json))
        .execute(db)
        .await?;
    Ok(())
}

/// Unless it has been made an offer since it was read. Returns whether it is gone.
pub async fn delete(db: &mut Db, entry: &WaitlistEntry) -> Result<bool> {
    let query = sqlx::query("DELETE FROM waitlist WHERE id = $1 AND offer IS NOT DISTINCT FROM $2");
    Ok(query
        .bind(entry.id)
        .bind(entry.offer)
        .execute(db)
        .await?
        .rows_affected()
        > 0)
}

/// Locks the first waiting entry after `after` that seats of these categories, one a seat, would do for.
pub async fn lock_next(
    db: &mut Db,
    show: ShowKey,
    after: i64,
    categories: &[&Line],
) -> Result<Option<WaitlistEntry>> {
    let query = sqlx::query_as(
        "SELECT * FROM waitlist WHERE show_key = $1 AND offer IS NULL AND id > $2 AND count <= cardinality($3)
             AND (category IS NULL OR count <= cardinality(array_positions($3, category)))
         ORDER BY id LIMIT 1 FOR UPDATE",
    );
    Ok(query
        .bind(show)
        .bind(after)
        .bind(categories)
        .fetch_optional(db)
        .await?)
}

pub async fn note_offer(db: &mut Db, entry: &WaitlistEntry, offer: &Booking) -> Result<()> {
    let query = sqlx::query("UPDATE waitlist SET offer = $2, offer_until = $3 WHERE id = $1");
    query
        .bind(entry.id)
        .bind(offer.id)
        .bind(offer.fans_deadline())
        .execute(db)
        .await?;
    Ok(())
}

/// The seats that live offers hold.
pub async fn seats_on_offer(db: &mut Db, show: ShowKey) -> Result<Vec<i32>> {
    let query = sqlx::query_scalar(
        "SELECT unnest(seats) FROM waitlist w JOIN booking b ON b.id = offer
         WHERE offer_until IS NOT NULL AND w.show_key = $1 AND status = 'PENDING_PAYMENT' AND expires_at > now()",
    );
    Ok(query.bind(show).fetch_all(db).await?)
}

/// Offers whose deadline has passed.
pub async fn due_offers(db: &mut Db, limit: i64) -> Result<Vec<BookingId>> {
    let sql = "SELECT offer FROM waitlist WHERE offer_until <= now() ORDER BY offer_until LIMIT $1";
    Ok(sqlx::query_scalar(sql).bind(limit).fetch_all(db).await?)
}

/// Until it ends, if it has not.
pub async fn watch_offer(db: &mut Db, offer: &Booking) -> Result<()> {
    let query = sqlx::query(
        "UPDATE waitlist SET offer_until = $4 WHERE show_key = $1 AND user_id = $2 AND offer = $3",
    );
    query
        .bind(offer.show_key)
        .bind(&offer.user_id)
        .bind(offer.id)
        .bind(offer.offer_ends_at())
        .execute(db)
        .await?;
    Ok(())
}

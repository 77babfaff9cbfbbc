//! Blocks of house seats. A block's seats are the `show_seat` rows that it owns.

use super::{Db, Result};
use crate::domain::{BookingId, Id, SeatNo, ShowKey};

/// Creates the block if need be, and locks it. Returns whether it is new.
pub async fn lock_or_create(db: &mut Db, show: ShowKey, id: &Id) -> Result<bool> {
    let sql = "INSERT INTO block (show_key, id) VALUES ($1, $2)
               ON CONFLICT (show_key, id) DO UPDATE SET id = $2 RETURNING xmax = 0";
    Ok(sqlx::query_scalar(sql)
        .bind(show)
        .bind(id)
        .fetch_one(db)
        .await?)
}

pub async fn delete(db: &mut Db, show: ShowKey, id: &Id) -> Result<()> {
    sqlx::query("DELETE FROM block WHERE show_key = $1 AND id = $2")
        .bind(show)
        .bind(id)
        .execute(db)
        .await?;
    Ok(())
}

pub async fn exists(db: &mut Db, show: ShowKey, id: &Id) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT FROM block WHERE show_key = $1 AND id = $2)";
    Ok(sqlx::query_scalar(sql)
        .bind(show)
        .bind(id)
        .fetch_one(db)
        .await?)
}

pub async fn list(db: &mut Db, show: ShowKey, after: &str, limit: i64) -> Result<Vec<Id>> {
    let sql = "SELECT id FROM block WHERE show_key = $1 AND id > $2 ORDER BY id LIMIT $3";
    Ok(sqlx::query_scalar(sql)
        .bind(show)
        .bind(after)
        .bind(limit)
        .fetch_all(db)
        .await?)
}

/// The seats of each of `ids`, in layout order.
pub async fn seats(db: &mut Db, show: ShowKey, ids: &[Id]) -> Result<Vec<Vec<SeatNo>>> {
    Ok(sqlx::query_scalar(
        "SELECT coalesce(seats, '{}') FROM unnest($2) WITH ORDINALITY AS wanted (owner, n)
         LEFT JOIN (
             SELECT owner, array_agg(seat ORDER BY seat) AS seats FROM show_seat
             WHERE show_key = $1 AND blocked GROUP BY owner
         ) blocked USING (owner) ORDER BY n",
    )
    .bind(show)
    .bind(ids.iter().map(BookingId::of_block).collect::<Vec<_>>())
    .fetch_all(db)
    .await?)
}

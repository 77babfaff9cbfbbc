//! The checker's own reading of Postgres and Redis.

use std::collections::HashMap;

use anyhow::{Context, Result};
use hotseat::dev::Redis;
use sqlx::PgConnection;

use super::history::Moment;
use crate::venue::{SeatId, Venue};

#[derive(sqlx::FromRow)]
pub struct StoredBooking {
    pub id: String,
    pub user_id: String,
    pub show: i32,
    pub status: String,
    seats: Vec<i32>,
    pub expires_at: Moment,
    pub is_live: bool,
    /// How many seats it has in `show_seat`, and in `ticket_seat`.
    pub claims: i64,
    pub tickets: i64,
}

impl StoredBooking {
    pub fn seats(&self) -> Vec<String> {
        self.seats
            .iter()
            .map(|&seat| SeatId(seat as u32).to_string())
            .collect()
    }
}

pub async fn read_ledger(db: &mut PgConnection, venue: &Venue) -> Result<Vec<StoredBooking>> {
    let query = sqlx::query_as(
        "SELECT b.id::text, user_id, split_part(s.id, '-', 3)::integer AS show, status::text, seats, expires_at,
                status = 'CONFIRMED' OR (status = 'PENDING_PAYMENT' AND expires_at > now()) AS is_live,
                coalesce(claims, 0) AS claims, coalesce(tickets, 0) AS tickets
         FROM booking b JOIN show s ON s.key = b.show_key
         LEFT JOIN (SELECT owner, count(*) AS claims FROM show_seat WHERE taken_until > now() GROUP BY 1) c ON owner = b.id
         LEFT JOIN (SELECT booking_id, count(*) AS tickets FROM ticket_seat GROUP BY 1) t ON booking_id = b.id
         WHERE s.movie_id = $1",
    );
    Ok(query.bind(&venue.name).fetch_all(db).await?)
}

/// How many the one waiting room has let in.
pub async fn admitted(db: &mut PgConnection) -> Result<u64> {
    let sql =
        "SELECT coalesce(door #> '{cohorts,-1,end}', door -> 'lapsed', '0')::bigint FROM room";
    Ok(sqlx::query_scalar::<_, i64>(sql).fetch_one(db).await? as u64)
}

const REDIS_KEY: &str = "'hotseat:{show:' || id || '}:' || to_hex(key)";

pub async fn redis_keys(db: &mut PgConnection, venue: &Venue) -> Result<Vec<String>> {
    let sql = sqlx::AssertSqlSafe(format!(
        "SELECT {REDIS_KEY} FROM show WHERE movie_id = $1 ORDER BY id"
    ));
    Ok(sqlx::query_scalar(sql)
        .bind(&venue.name)
        .fetch_all(db)
        .await?)
}

/// Each claimed seat's Redis key, number and version.
pub async fn seat_versions(
    db: &mut PgConnection,
    keys: &[String],
) -> Result<Vec<(String, i32, i32)>> {
    let sql = format!(
        "SELECT {REDIS_KEY}, seat, version FROM show_seat JOIN show ON key = show_key WHERE {REDIS_KEY} = ANY ($1)"
    );
    Ok(sqlx::query_as(sqlx::AssertSqlSafe(sql))
        .bind(keys)
        .fetch_all(db)
        .await?)
}

/// How many of those seats Redis has an older version of, or none.
pub fn seats_behind(
    redis: &Redis,
    keys: &[String],
    versions: &[(String, i32, i32)],
) -> Result<usize> {
    let mut behind = 0;
    for key in keys {
        let hash: HashMap<Vec<u8>, Vec<u8>> =
            redis.nodes[redis.primary_of(key)?].command(&["HGETALL", key])?;
        for (_, seat, version) in versions.iter().filter(|(of, ..)| of == key) {
            let copied = match hash.get(seat.to_string().as_bytes()) {
                Some(record) => i32::from_be_bytes(
                    record
                        .get(1..5)
                        .context("a seat is malformed")?
                        .try_into()?,
                ),
                None => 0,
            };
            behind += usize::from(copied < *version);
        }
    }
    Ok(behind)
}

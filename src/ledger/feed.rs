//! Events in the order in which other systems get them.

use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, Row};

use super::{Db, Result};
use crate::domain::{Contact, Event, HistoryEntry, PublishedEvent};

#[derive(FromRow)]
pub struct Placed {
    pub position: i64,
    #[sqlx(json)]
    pub doc: Event,
    /// `None` also for a test show.
    #[sqlx(json(nullable))]
    pub contact: Option<Contact>,
}

/// Gives places to the oldest events that have none, unless someone else is doing so. Needs a transaction.
pub async fn place_new(db: &mut Db, limit: i64) -> Result<Vec<Placed>> {
    let has_turn = "SELECT min(id) IS NOT NULL AND pg_try_advisory_xact_lock(show_lock(0) + 17)
                    FROM event WHERE position IS NULL";
    if !sqlx::query_scalar::<_, bool>(has_turn)
        .fetch_one(&mut *db)
        .await?
    {
        return Ok(vec![]);
    }
    let query = sqlx::query_as(
        "UPDATE event e SET position = new.position FROM (
             SELECT ctid, nextval('event_position') AS position
             FROM (SELECT ctid FROM event WHERE position IS NULL ORDER BY id LIMIT $1) oldest
         ) new WHERE e.ctid = new.ctid
         RETURNING e.position, doc, (SELECT extras -> 'contact' FROM booking WHERE id = booking_id AND NOT e.test) AS contact",
    );
    // The table grows from nothing, so a plan that was kept would soon be wrong.
    Ok(query.bind(limit).persistent(false).fetch_all(db).await?)
}

impl FromRow<'_, PgRow> for PublishedEvent {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let booking_id = row.try_get("booking_id")?;
        let sequence = row.try_get("sequence")?;
        Ok(Self {
            id: format!("evt_{booking_id}_{sequence}"),
            booking_id,
            sequence,
            show_id: row.try_get("show_id")?,
            user_id: row.try_get("user_id")?,
            currency: row.try_get("currency")?,
            test: row.try_get("test")?,
            entry: HistoryEntry {
                event: row.try_get::<Json<_>, _>("doc")?.0,
                at: row.try_get("at")?,
                by: row.try_get("actor")?,
            },
            position: row.try_get("position")?,
        })
    }
}

pub async fn after(db: &mut Db, position: i64, limit: i64) -> Result<Vec<PublishedEvent>> {
    let query = sqlx::query_as(
        "SELECT e.*, user_id, s.id AS show_id, s.doc ->> 'currency' AS currency,
             (SELECT count(*) FROM event WHERE booking_id = e.booking_id AND id <= e.id) AS sequence
         FROM (SELECT * FROM event WHERE position > $1 ORDER BY position LIMIT $2) e,
             LATERAL (SELECT user_id, show_key FROM booking WHERE id = booking_id OFFSET 0) b,
             LATERAL (SELECT id, doc FROM show WHERE key = show_key OFFSET 0) s
         ORDER BY position",
    );
    Ok(query.bind(position).bind(limit).fetch_all(db).await?)
}

/// `None` if it went with its test show.
pub async fn at(db: &mut Db, position: i64) -> Result<Option<PublishedEvent>> {
    Ok(after(db, position - 1, 1)
        .await?
        .pop()
        .filter(|event| event.position == position))
}

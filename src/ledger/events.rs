//! The history of bookings.

use sqlx::types::Json;

use super::{Db, Result};
use crate::domain::{BookingId, Event, HistoryEntry, Moment, Role, Show};

pub struct NewEvent {
    pub booking: BookingId,
    pub test: bool,
    pub entry: HistoryEntry,
}

pub async fn append(db: &mut Db, events: &[NewEvent]) -> Result<()> {
    sqlx::query(
        "INSERT INTO event (booking_id, test, at, actor, doc) SELECT * FROM unnest($1, $2, $3, $4, $5)",
    )
    .bind(events.iter().map(|event| event.booking).collect::<Vec<_>>())
    .bind(events.iter().map(|event| event.test).collect::<Vec<_>>())
    .bind(events.iter().map(|event| event.entry.at).collect::<Vec<_>>())
    .bind(events.iter().map(|event| event.entry.by).collect::<Vec<_>>())
    .bind(events.iter().map(|event| Json(&event.entry.event)).collect::<Vec<_>>())
    .execute(db)
    .await?;
    Ok(())
}

/// The latest `limit` events, oldest first.
pub async fn history(db: &mut Db, booking: BookingId, limit: i64) -> Result<Vec<HistoryEntry>> {
    let sql = "SELECT doc, at, actor FROM event WHERE booking_id = $1 ORDER BY id DESC LIMIT $2";
    let rows: Vec<(Json<Event>, Moment, Role)> = sqlx::query_as(sql)
        .bind(booking)
        .bind(limit)
        .fetch_all(db)
        .await?;
    Ok(rows
        .into_iter()
        .rev()
        .map(|(event, at, by)| HistoryEntry {
            event: event.0,
            at,
            by,
        })
        .collect())
}

/// Tells each of a show's sales. Needs [`super::shows::lock_alone`], which stands in for their locks.
pub async fn append_to_sales(db: &mut Db, show: &Show, event: &Event) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO event (booking_id, test, at, actor, doc)
         SELECT id, $2, now(), $3, $4 FROM booking WHERE show_key = $1 AND status = 'CONFIRMED'",
    );
    query
        .bind(show.key)
        .bind(show.terms.test)
        .bind(Role::Admin)
        .bind(Json(event))
        .execute(db)
        .await?;
    Ok(())
}

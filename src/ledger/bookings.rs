//! Reading, locking and updating bookings.

use std::sync::Arc;

use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{FromRow, QueryBuilder, Row};

use super::{Db, Result};
use crate::domain::{
    Booking, BookingId, Extras, HistoryEntry, Line, Moment, Reference, SeatNo, ShowKey, Status,
    UserId,
};

macro_rules! select_bookings {
    ($rest:literal) => {
        concat!(
            "SELECT id, show_key, (SELECT id FROM show WHERE key = show_key) AS show_id,
                    (SELECT test FROM show WHERE key = show_key), user_id, status::text, seats, prices, amount,
                    fingerprint, created_at, expires_at, extended, payment_pending, box_office, user_cap,
                    grace_until, extras,
                    date_trunc('milliseconds', clock_timestamp()) AS now
             FROM ",
            $rest
        )
    };
}

/// A booking as it is stored, and the time by Postgres's clock.
pub struct Stored {
    pub booking: Booking,
    pub test: bool,
    pub now: Moment,
}

impl Stored {
    /// The booking as it stands.
    pub fn current(mut self) -> Booking {
        self.booking.expire(self.now);
        self.booking.lapse_offer(self.now);
        self.booking
    }
}

impl FromRow<'_, PgRow> for Stored {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let booking = Booking {
            id: row.try_get("id")?,
            show_id: row.try_get("show_id")?,
            show_key: row.try_get("show_key")?,
            user_id: row.try_get("user_id")?,
            status: row.try_get("status")?,
            seats: row.try_get("seats")?,
            prices: row.try_get("prices")?,
            amount: row.try_get("amount")?,
            fingerprint: row.try_get("fingerprint")?,
            created_at: row.try_get("created_at")?,
            expires_at: row.try_get("expires_at")?,
            grace_until: row.try_get("grace_until")?,
            extras: Arc::new(
                row.try_get::<Option<Json<_>>, _>("extras")?
                    .unwrap_or_default()
                    .0,
            ),
            user_cap: row.try_get("user_cap")?,
            extended: row.try_get("extended")?,
            payment_pending: row.try_get("payment_pending")?,
            box_office: row.try_get("box_office")?,
        };
        Ok(Self {
            booking,
            test: row.try_get("test")?,
            now: row.try_get("now")?,
        })
    }
}

pub async fn get(db: &mut Db, id: BookingId) -> Result<Option<Booking>> {
    let stored = sqlx::query_as(select_bookings!("booking WHERE id = $1"))
        .bind(id)
        .fetch_optional(db)
        .await?;
    Ok(stored.map(Stored::current))
}

/// Shares the lock of the booking's show, then locks the booking. The clock is read after both.
pub async fn lock(db: &mut Db, id: BookingId) -> Result<Option<Stored>> {
    let sql = select_bookings!(
        "(SELECT * FROM booking
          WHERE id = (SELECT id FROM booking, pg_advisory_xact_lock_shared(show_lock(show_key)) WHERE id = $1)
          FOR UPDATE) locked"
    );
    Ok(sqlx::query_as(sql).bind(id).fetch_optional(db).await?)
}

/// Locks holds whose deadline has passed, but for those that someone else is changing.
pub async fn lock_due(db: &mut Db, limit: i64) -> Result<Vec<Stored>> {
    let sql = select_bookings!(
        "(SELECT * FROM booking WHERE status = 'PENDING_PAYMENT' AND expires_at <= now()
          ORDER BY expires_at LIMIT $1 FOR UPDATE SKIP LOCKED) due"
    );
    Ok(sqlx::query_as(sql).bind(limit).fetch_all(db).await?)
}

/// A plain booking stores none.
pub(super) fn stored_extras(booking: &Booking) -> Option<Json<&Extras>> {
    (*booking.extras != Extras::default()).then_some(Json(&booking.extras))
}

/// With the event that says what changed.
pub async fn save(db: &mut Db, booking: &Booking, entry: &HistoryEntry, test: bool) -> Result<()> {
    sqlx::query(
        "WITH told AS (INSERT INTO event (booking_id, test, at, actor, doc) VALUES ($1, $11, $12, $13, $14))
         UPDATE booking SET status = $2::booking_status, seats = $3, prices = $4, amount = $5, expires_at = $6,
                            extended = $7, payment_pending = $8, grace_until = $9, extras = $10
         WHERE id = $1",
    )
    .bind(booking.id)
    .bind(booking.status)
    .bind(&booking.seats)
    .bind(&booking.prices)
    .bind(booking.amount)
    .bind(booking.expires_at)
    .bind(booking.extended)
    .bind(booking.payment_pending)
    .bind(booking.grace_until)
    .bind(stored_extras(booking)).bind(test).bind(entry.at).bind(entry.by).bind(Json(&entry.event))
    .execute(db)
    .await?;
    Ok(())
}

pub async fn mark_expired(db: &mut Db, ids: &[BookingId]) -> Result<()> {
    sqlx::query("UPDATE booking SET status = 'EXPIRED' WHERE id = ANY ($1)")
        .bind(ids)
        .execute(db)
        .await?;
    Ok(())
}

#[derive(FromRow)]
pub struct Standing {
    /// Seats, under the user's other bookings of the show.
    pub held: i64,
    pub sold: i64,
    pub show_is_cancelled: bool,
}

/// Makes the user's confirms take turns. Needs [`lock`], which keeps the show from being cancelled meanwhile.
pub async fn lock_standing(db: &mut Db, booking: &Booking) -> Result<Standing> {
    let lock = i64::from_be_bytes(booking.id.user_tag()) ^ booking.show_key.0;
    let ids = BookingId::all_of(&booking.user_id);
    Ok(
        sqlx::query_as("SELECT * FROM lock_standing($1, $2, $3, $4, $5)")
            .bind(ids.start())
            .bind(ids.end())
            .bind(booking.show_key)
            .bind(booking.id)
            .bind(lock)
            .fetch_one(db)
            .await?,
    )
}

pub async fn show_is_cancelled(db: &mut Db, booking: &Booking) -> Result<bool> {
    Ok(
        sqlx::query_scalar("SELECT cancelled FROM show WHERE key = $1")
            .bind(booking.show_key)
            .fetch_one(db)
            .await?,
    )
}

/// Some of the sales and live holds of a show that is cancelled.
pub async fn live_of_show(db: &mut Db, show: &str, limit: i64) -> Result<Vec<BookingId>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM booking WHERE show_key = (SELECT key FROM show WHERE id = $1 AND cancelled)
           AND (status = 'CONFIRMED' OR (status = 'PENDING_PAYMENT' AND expires_at > now())) LIMIT $2",
    );
    Ok(query.bind(show).bind(limit).fetch_all(db).await?)
}

/// The user's live holds that have any of this booking's seats.
pub async fn own_overlapping_holds(db: &mut Db, booking: &Booking) -> Result<Vec<BookingId>> {
    let ids = BookingId::all_of(&booking.user_id);
    let query = sqlx::query_scalar(concat!(
        "SELECT DISTINCT owner FROM show_seat WHERE ",
        these_seats!(),
        " AND owner BETWEEN $3 AND $4 AND taken_until > statement_timestamp() AND isfinite(taken_until) ORDER BY 1"
    ));
    Ok(query
        .bind(booking.show_key)
        .bind(&booking.seats)
        .bind(ids.start())
        .bind(ids.end())
        .fetch_all(db)
        .await?)
}

#[derive(Debug, Default)]
pub struct Search {
    pub user: Option<UserId>,
    pub show: Option<ShowKey>,
    pub seat: Option<SeatNo>,
    pub status: Option<Status>,
    pub reference: Option<Reference>,
    pub payment_reference: Option<Line>,
    pub before: Option<(Moment, BookingId)>,
    pub limit: i64,
}

/// Newest first.
pub async fn search(db: &mut Db, search: &Search) -> Result<Vec<Booking>> {
    let mut sql = QueryBuilder::new(select_bookings!("(SELECT * FROM booking WHERE true"));
    let ranges = [
        search.user.as_ref().map(BookingId::all_of),
        search.reference.map(Reference::candidates),
    ];
    for ids in ranges.iter().flatten() {
        sql.push(" AND id BETWEEN ")
            .push_bind(ids.start())
            .push(" AND ")
            .push_bind(ids.end());
    }
    if let Some(payment) = &search.payment_reference {
        sql.push(" AND id = ANY (ARRAY(SELECT booking_id FROM payment WHERE reference = ")
            .push_bind(payment)
            .push("))");
    }
    // A range of ids is small, and the planner cannot know: it would walk the whole table by age.
    sql.push(if ranges.iter().any(Option::is_some) {
        " OFFSET 0"
    } else {
        ""
    })
    .push(") found WHERE true");
    if let Some(reference) = &search.reference {
        sql.push(" AND substring(uuid_send(id) FROM 14) = ")
            .push_bind(reference.ending());
    }
    if let Some(show) = search.show {
        sql.push(" AND show_key = ").push_bind(show);
    }
    if let Some(seat) = search.seat {
        sql.push(" AND ").push_bind(seat).push(" = ANY (seats)");
    }
    match search.status {
        None => &mut sql,
        Some(Status::PendingPayment) => {
            sql.push(" AND status = 'PENDING_PAYMENT' AND expires_at > now()")
        }
        Some(Status::Expired) => {
            sql.push(" AND status IN ('PENDING_PAYMENT', 'EXPIRED') AND expires_at <= now()")
        }
        Some(status) => sql
            .push(" AND status = ")
            .push_bind(status)
            .push("::booking_status"),
    };
    if let Some((created_at, id)) = search.before {
        sql.push(" AND created_at <= ").push_bind(created_at);
        sql.push(" AND (created_at, id) < (")
            .push_bind(created_at)
            .push(", ")
            .push_bind(id)
            .push(")");
    }
    sql.push(" ORDER BY created_at DESC, id DESC LIMIT ")
        .push_bind(search.limit);
    Ok(sql
        .build_query_as()
        .fetch_all(db)
        .await?
        .into_iter()
        .map(Stored::current)
        .collect())
}

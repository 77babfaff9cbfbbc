//! Finding bookings. [`super::changes`] changes them.

use sqlx::QueryBuilder;

use super::booking_rows::BookingRow;
use super::{Db, Result, for_each_key};
use crate::domain::{Booking, BookingId, Line, Moment, Reference, SeatNo, ShowKey, Status, UserId};

macro_rules! select_bookings {
    ($($rest:expr),+) => {
        concat!("SELECT ", booking_columns!(), ", ", now!(), " AS now FROM ", $($rest),+)
    };
}

#[derive(sqlx::FromRow)]
struct Found {
    #[sqlx(flatten)]
    row: BookingRow,
    now: Moment,
}

fn as_they_stand(found: Vec<Found>) -> Vec<Booking> {
    found
        .into_iter()
        .map(|Found { row, now }| row.at(now))
        .collect()
}

/// What each of `ids` names.
pub async fn get_many(db: &mut Db, ids: &[BookingId]) -> Result<Vec<Option<Booking>>> {
    let query = sqlx::query_as(select_bookings!(
        "unnest($1) WITH ORDINALITY AS wanted (its_id, n),
             LATERAL (SELECT * FROM booking WHERE id = its_id OFFSET 0) found
         ORDER BY n"
    ));
    let found = as_they_stand(query.bind(ids).fetch_all(db).await?);
    Ok(for_each_key(ids, found, |booking, id| booking.id == *id))
}

/// Holds whose deadline has passed, and whose expiry has not been written down.
pub async fn due(db: &mut Db, limit: i64) -> Result<Vec<(BookingId, ShowKey)>> {
    let query = sqlx::query_as(
        "SELECT id, show_key FROM booking WHERE status = 'PENDING_PAYMENT' AND expires_at <= now()
         ORDER BY expires_at LIMIT $1",
    );
    Ok(query.bind(limit).fetch_all(db).await?)
}

/// Some of the sales and live holds of a show that is cancelled.
pub async fn live_of_show(db: &mut Db, show: &str, limit: i64) -> Result<Vec<BookingId>> {
    let query = sqlx::query_scalar(
        "SELECT id FROM booking WHERE show_key = (SELECT key FROM show WHERE id = $1 AND cancelled)
           AND (status = 'CONFIRMED' OR (status = 'PENDING_PAYMENT' AND expires_at > now()))
         LIMIT $2",
    );
    Ok(query.bind(show).bind(limit).fetch_all(db).await?)
}

/// Some of the user's bookings that have contact details.
pub async fn with_contact(db: &mut Db, user: &UserId, limit: i64) -> Result<Vec<BookingId>> {
    let ids = BookingId::all_of(user);
    let query = sqlx::query_scalar(
        "SELECT id FROM booking WHERE id BETWEEN $1 AND $2 AND extras ? 'contact'
         ORDER BY id LIMIT $3",
    );
    Ok(query
        .bind(ids.start())
        .bind(ids.end())
        .bind(limit)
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
    Ok(as_they_stand(sql.build_query_as().fetch_all(db).await?))
}

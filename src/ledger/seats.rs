//! `show_seat`, which says who has each seat, and `ticket_seat`, which would stop a double sale alone.

use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};

use super::{Db, Result};
use crate::domain::{Booking, BookingId, Moment, PAGE_SEATS, SeatNo, SeatRow, SeatState, ShowKey};

macro_rules! seat_columns {
    () => {
        "seat, owner, version, blocked, taken_until > statement_timestamp(),
         CASE WHEN isfinite(taken_until) THEN taken_until END"
    };
}

impl FromRow<'_, PgRow> for SeatRow {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let state = match (row.try_get(4)?, row.try_get(3)?, row.try_get(5)?) {
            (false, _, _) => SeatState::Free,
            (true, true, _) => SeatState::Blocked,
            (true, false, Some(deadline)) => SeatState::HeldUntil(deadline),
            (true, false, None) => SeatState::Sold,
        };
        Ok(Self {
            seat: row.try_get(0)?,
            owner: row.try_get(1)?,
            version: row.try_get(2)?,
            state,
        })
    }
}

/// Takes those of `seats` that are free or already the owner's, and returns them. `state` is not `Free`.
pub async fn claim(
    db: &mut Db,
    show: ShowKey,
    seats: &[SeatNo],
    owner: BookingId,
    state: SeatState,
) -> Result<Vec<SeatRow>> {
    Ok(sqlx::query_as(concat!(
        "SELECT ",
        seat_columns!(),
        " FROM claim_seats(array_fill($1, ARRAY[$6]), $2, array_fill($3, ARRAY[$6]),
                           array_fill(coalesce($4, 'infinity'), ARRAY[$6]), $5)"
    ))
    .bind(show)
    .bind(seats)
    .bind(owner)
    .bind(state.deadline())
    .bind(state == SeatState::Blocked)
    .bind(seats.len() as i32)
    .fetch_all(db)
    .await?)
}

/// Like [`claim`], for a booking that most likely has the seats already, which is the cheaper case.
pub async fn renew(
    db: &mut Db,
    show: ShowKey,
    seats: &[SeatNo],
    owner: BookingId,
    state: SeatState,
) -> Result<Vec<SeatRow>> {
    let renewed: Vec<(SeatNo, i32)> = sqlx::query_as(concat!(
        "UPDATE show_seat SET taken_until = coalesce($4, 'infinity'), version = version + 1 WHERE ",
        these_seats!(),
        " AND owner = $3 RETURNING seat, version"
    ))
    .bind(show)
    .bind(seats)
    .bind(owner)
    .bind(state.deadline())
    .fetch_all(&mut *db)
    .await?;
    if renewed.len() < seats.len() {
        return claim(db, show, seats, owner, state).await;
    }
    Ok(renewed
        .into_iter()
        .map(|(seat, version)| SeatRow {
            seat,
            state,
            owner,
            version,
        })
        .collect())
}

/// Frees those of `seats` that are still the owner's, and returns them.
pub async fn free(
    db: &mut Db,
    show: ShowKey,
    seats: &[SeatNo],
    owner: BookingId,
) -> Result<Vec<SeatRow>> {
    if seats.is_empty() {
        return Ok(Vec::new());
    }
    let sql = concat!(
        "UPDATE show_seat SET taken_until = '-infinity', blocked = false, version = version + 1 WHERE ",
        these_seats!(),
        " AND owner = $3 AND taken_until > '-infinity' RETURNING ",
        seat_columns!()
    );
    Ok(sqlx::query_as(sql)
        .bind(show)
        .bind(seats)
        .bind(owner)
        .fetch_all(db)
        .await?)
}

/// A row for each of `seats`, which are in order.
pub async fn read(db: &mut Db, show: ShowKey, seats: &[SeatNo]) -> Result<Vec<SeatRow>> {
    let sql = concat!(
        "SELECT ",
        seat_columns!(),
        " FROM show_seat WHERE ",
        these_seats!(),
        " ORDER BY seat"
    );
    let rows: Vec<SeatRow> = sqlx::query_as(sql)
        .bind(show)
        .bind(seats)
        .fetch_all(db)
        .await?;
    let mut rows = rows.into_iter().peekable();
    let row_of = |&seat| {
        rows.next_if(|row| row.seat == seat)
            .unwrap_or(SeatRow::never_claimed(seat))
    };
    Ok(seats.iter().map(row_of).collect())
}

pub async fn read_pages(db: &mut Db, show: ShowKey, pages: &[i32]) -> Result<Vec<SeatRow>> {
    // OFFSET 0 keeps the planner to one short index range a page.
    let sql = concat!(
        "SELECT rows.* FROM unnest($2) page, LATERAL (SELECT ",
        seat_columns!(),
        " FROM show_seat WHERE show_key = $1 AND seat >= page * $3 AND seat < (page + 1) * $3 OFFSET 0) rows"
    );
    Ok(sqlx::query_as(sql)
        .bind(show)
        .bind(pages)
        .bind(PAGE_SEATS)
        .fetch_all(db)
        .await?)
}

/// Postgres's clock, and each page's sum of versions.
pub async fn page_versions(
    db: &mut Db,
    show: ShowKey,
    page_count: usize,
) -> Result<(Moment, Vec<i64>)> {
    let (now, pages, sums): (Moment, Vec<i32>, Vec<i64>) = sqlx::query_as(
        "SELECT statement_timestamp(), coalesce(array_agg(page), '{}'), coalesce(array_agg(sum), '{}')
         FROM (SELECT seat / $2 AS page, sum(version) FROM show_seat WHERE show_key = $1 GROUP BY 1) pages",
    )
    .bind(show)
    .bind(PAGE_SEATS)
    .fetch_one(db)
    .await?;
    let mut versions = vec![0; page_count];
    for (page, sum) in pages.into_iter().zip(sums) {
        if let Some(versions) = versions.get_mut(page as usize) {
            *versions = sum;
        }
    }
    Ok((now, versions))
}

/// Returns the seats that were sold already. The caller must then roll back.
pub async fn sell(db: &mut Db, booking: &Booking) -> Result<Vec<SeatNo>> {
    Ok(sqlx::query_scalar(
        "WITH sold AS (INSERT INTO ticket_seat SELECT $1, unnest($2), $3 ON CONFLICT DO NOTHING RETURNING seat)
         SELECT unnest($2) EXCEPT TABLE sold",
    )
    .bind(booking.show_key)
    .bind(&booking.seats)
    .bind(booking.id)
    .fetch_all(db)
    .await?)
}

pub async fn unsell(db: &mut Db, show: ShowKey, seats: &[SeatNo], owner: BookingId) -> Result<()> {
    let sql = concat!(
        "DELETE FROM ticket_seat WHERE ",
        these_seats!(),
        " AND booking_id = $3"
    );
    sqlx::query(sql)
        .bind(show)
        .bind(seats)
        .bind(owner)
        .execute(db)
        .await?;
    Ok(())
}

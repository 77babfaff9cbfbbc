//! What happens to a sold seat at the door.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Db, Result};
use crate::domain::{Booking, DecodedTicket, Line, Moment, Refusal, SeatNo, ShowKey, TicketFault};

/// When the ticket was checked in, and whether by this scan.
pub async fn check_in(
    db: &mut Db,
    decoded: &DecodedTicket,
    scan: Option<&Line>,
    show_is_cancelled: bool,
) -> Result<(Moment, bool)> {
    let query =
        sqlx::query_as("SELECT fault, used_at, is_first FROM check_in($1, $2, $3, $4, $5, $6)");
    let query = query
        .bind(decoded.show)
        .bind(decoded.ticket.seat)
        .bind(decoded.ticket.booking)
        .bind(i32::from(decoded.issue))
        .bind(scan);
    let (fault, at, is_first): (Option<TicketFault>, Option<_>, Option<_>) =
        query.bind(show_is_cancelled).fetch_one(db).await?;
    Ok(at.zip(is_first).ok_or(Refusal::InvalidTicket(
        fault.unwrap_or(TicketFault::Cancelled),
    ))?)
}

/// Returns whether it was checked in.
pub async fn undo_check_in(db: &mut Db, show: ShowKey, seat: SeatNo) -> Result<bool> {
    let sql = "UPDATE ticket_seat SET checked_in_at = NULL WHERE show_key = $1 AND seat = $2 AND checked_in_at IS NOT NULL";
    Ok(sqlx::query(sql)
        .bind(show)
        .bind(seat)
        .execute(db)
        .await?
        .rows_affected()
        > 0)
}

pub async fn set_issue(db: &mut Db, booking: &Booking, seat: SeatNo) -> Result<()> {
    let query = sqlx::query("UPDATE ticket_seat SET issue = $3 WHERE show_key = $1 AND seat = $2");
    query
        .bind(booking.show_key)
        .bind(seat)
        .bind(i32::from(booking.issue_of(seat)))
        .execute(db)
        .await?;
    Ok(())
}

/// When each of the sale's seats was checked in, in order. Inside a transaction it keeps scanners waiting.
pub async fn check_ins(
    db: &mut Db,
    sale: &Booking,
    lock: bool,
) -> Result<Vec<(SeatNo, Option<Moment>)>> {
    macro_rules! select {
        ($rest:literal) => {
            concat!(
                "SELECT seat, checked_in_at FROM ticket_seat WHERE ",
                these_seats!(),
                " AND booking_id = $3 ORDER BY seat",
                $rest
            )
        };
    }
    let query = sqlx::query_as(if lock {
        select!(" FOR UPDATE")
    } else {
        select!("")
    });
    Ok(query
        .bind(sale.show_key)
        .bind(&sale.seats)
        .bind(sale.id)
        .fetch_all(db)
        .await?)
}

#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct Attendance {
    tickets: i64,
    checked_in: i64,
}

pub async fn attendance(db: &mut Db, show: ShowKey) -> Result<Attendance> {
    let sql = "SELECT count(*) AS tickets, count(checked_in_at) AS checked_in FROM ticket_seat WHERE show_key = $1";
    Ok(sqlx::query_as(sql).bind(show).fetch_one(db).await?)
}

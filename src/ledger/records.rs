//! Reading bookings with all that has happened to them.

use super::booking_rows::BookingRow;
use super::payments::PaymentRow;
use super::refunds::RefundRow;
use super::stored::Doc;
use super::{Db, Result, for_each_key};
use crate::domain::change::Record;
use crate::domain::{BookingId, Event, HistoryEntry, Moment, Role, SeatNo};

pub struct FullRecord {
    pub record: Record,
    /// The last 200 events, oldest first.
    pub history: Vec<HistoryEntry>,
    /// The seats that have been checked in, in order, and when.
    pub check_ins: Vec<(SeatNo, Moment)>,
}

#[derive(sqlx::FromRow)]
struct Found {
    #[sqlx(flatten)]
    row: BookingRow,
    now: Moment,
    payments: Vec<PaymentRow>,
    refunds: Vec<RefundRow>,
    latest_events: Vec<(Doc<Event>, Moment, Role)>,
    check_ins: Vec<(SeatNo, Moment)>,
}

/// What each of `ids` names, as of one moment.
pub async fn get_many(db: &mut Db, ids: &[BookingId]) -> Result<Vec<Option<FullRecord>>> {
    let query = sqlx::query_as(concat!(
        "SELECT ",
        booking_columns!(),
        ", ",
        now!(),
        " AS now,
             ARRAY(SELECT (",
        payment_columns!(),
        ") FROM payment WHERE booking_id = b.id
                   ORDER BY created_at, id LIMIT 200) AS payments,
             ARRAY(SELECT (",
        refund_columns!(),
        ") FROM payment p,
                       LATERAL (SELECT * FROM refund WHERE payment_id = p.id OFFSET 0) r
                   WHERE p.booking_id = b.id ORDER BY r.created_at, r.id) AS refunds,
             ARRAY(SELECT (doc, at, actor) FROM event WHERE booking_id = b.id
                   ORDER BY id DESC LIMIT 200) AS latest_events,
             ARRAY(SELECT (sold_seat, checked_in_at) FROM unnest(b.seats) sold_seat, LATERAL (
                       SELECT booking_id, checked_in_at FROM ticket_seat
                       WHERE show_key = b.show_key AND seat = sold_seat OFFSET 0
                   ) ticket
                   WHERE b.status = 'CONFIRMED' AND booking_id = b.id
                     AND checked_in_at IS NOT NULL) AS check_ins
         FROM unnest($1) WITH ORDINALITY AS wanted (its_id, n),
             LATERAL (SELECT * FROM booking WHERE id = its_id OFFSET 0) b
         ORDER BY n"
    ));
    let found: Vec<Found> = query.bind(ids).fetch_all(db).await?;
    let found = for_each_key(ids, found, |found, id| found.row.id == *id);
    Ok(found
        .into_iter()
        .map(|found| found.map(FullRecord::from))
        .collect())
}

impl From<Found> for FullRecord {
    fn from(found: Found) -> Self {
        let entry = |(Doc(event), at, by)| HistoryEntry { event, at, by };
        Self {
            record: Record {
                booking: found.row.at(found.now),
                payments: found.payments.into_iter().map(Into::into).collect(),
                refunds: found.refunds.into_iter().map(Into::into).collect(),
            },
            history: found.latest_events.into_iter().rev().map(entry).collect(),
            check_ins: found.check_ins,
        }
    }
}

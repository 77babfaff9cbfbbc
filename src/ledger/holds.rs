//! Committing new holds, a batch to a statement.

use foldhash::HashMap;

use super::{Db, Result};
use crate::domain::{Booking, BookingId, Moment, SeatNo, SeatRow, SeatState};

pub struct Committed {
    pub began_at: Moment,
    versions: HashMap<(BookingId, SeatNo), i32>,
}

impl Committed {
    /// Starts the booking's clock and returns its seats, if it was made. Ask in the batch's order: of
    /// two drafts with one id, the first was the one tried.
    pub fn take(&mut self, booking: &mut Booking) -> Option<Vec<SeatRow>> {
        let owner = booking.id;
        let state = SeatState::HeldUntil(self.began_at + booking.hold_time());
        let row = |&seat| {
            Some(SeatRow {
                seat,
                state,
                owner,
                version: self.versions.remove(&(owner, seat))?,
            })
        };
        let rows = booking.seats.iter().map(row).collect::<Option<_>>()?;
        booking.begin(self.began_at);
        Some(rows)
    }
}

/// Makes each draft whose id is new and whose seats are all free. All are the box office's, or none.
pub async fn commit(db: &mut Db, drafts: &[&Booking]) -> Result<Committed> {
    fn column<'a, T>(drafts: &[&'a Booking], field: impl FnMut(&'a Booking) -> T) -> Vec<T> {
        drafts.iter().copied().map(field).collect()
    }
    let mut seats = Vec::new();
    let mut prices = Vec::new();
    let (firsts, lasts): (Vec<i32>, Vec<i32>) = (drafts.iter())
        .map(|draft| {
            let first = seats.len() + 1;
            seats.extend_from_slice(&draft.seats);
            prices.extend_from_slice(&draft.prices);
            (first as i32, seats.len() as i32)
        })
        .unzip();
    let (began_at, owners, seats, versions): (Moment, Vec<BookingId>, Vec<SeatNo>, Vec<i32>) = sqlx::query_as(
        "SELECT began_at, coalesce(claim_owners, '{}'), coalesce(claim_seats, '{}'), coalesce(claim_versions, '{}')
         FROM commit_holds($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
    )
    .bind(column(drafts, |draft| draft.id))
    .bind(column(drafts, |draft| draft.show_key))
    .bind(column(drafts, |draft| &*draft.user_id))
    .bind(column(drafts, |draft| draft.amount))
    .bind(column(drafts, |draft| draft.fingerprint))
    .bind(column(drafts, |draft| draft.hold_time().num_milliseconds() as i32))
    .bind(column(drafts, |draft| draft.user_cap))
    .bind(column(drafts, super::bookings::stored_extras))
    .bind(firsts)
    .bind(lasts)
    .bind(seats)
    .bind(prices)
    .bind(drafts.iter().any(|draft| draft.box_office))
    .fetch_one(db)
    .await?;
    Ok(Committed {
        began_at,
        versions: owners.into_iter().zip(seats).zip(versions).collect(),
    })
}

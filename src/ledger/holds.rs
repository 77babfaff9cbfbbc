//! Committing new holds, a batch to a statement. `migrations/functions/commit_holds.sql` does it.

use foldhash::HashMap;

use super::booking_rows::Extras;
use super::{Db, Result};
use crate::domain::{Booking, BookingId, Item, Moment, Origin, SeatNo, SeatRow, SeatState};

pub struct Committed {
    began_at: Moment,
    /// Of the seats that were claimed. `None` if all were, each for the first time.
    versions: Option<HashMap<(BookingId, SeatNo), i32>>,
}

#[derive(sqlx::FromRow)]
struct CommitRow {
    began_at: Moment,
    were_new: bool,
    claim_owners: Vec<BookingId>,
    claim_seats: Vec<SeatNo>,
    claim_versions: Vec<i32>,
}

impl Committed {
    /// Starts the booking's clock and returns its seats, if it was made. Ask in the batch's order:
    /// of two drafts with one id, the first was the one tried.
    pub fn take(&mut self, booking: &mut Booking) -> Option<Vec<SeatRow>> {
        let owner = booking.id;
        let state = SeatState::HeldUntil(self.began_at + booking.hold_time());
        let row = |&Item { seat, .. }| {
            let version = match &mut self.versions {
                Some(versions) => versions.remove(&(owner, seat))?,
                None => 1,
            };
            Some(SeatRow {
                seat,
                state,
                owner,
                version,
            })
        };
        let rows = booking.items.iter().map(row).collect::<Option<_>>()?;
        booking.begin(self.began_at);
        Some(rows)
    }
}

/// Makes each draft whose id is new and whose seats are all free. All are the box office's, or none.
/// It is quicker if `look_new` rightly says that none of the seats was ever claimed.
pub async fn commit(db: &mut Db, drafts: &[&Booking], look_new: bool) -> Result<Committed> {
    fn column<'a, T>(drafts: &[&'a Booking], field: impl FnMut(&'a Booking) -> T) -> Vec<T> {
        drafts.iter().copied().map(field).collect()
    }
    let items = || drafts.iter().flat_map(|draft| &draft.items);
    let mut firsts = Vec::with_capacity(drafts.len());
    let mut lasts = Vec::with_capacity(drafts.len());
    let mut count = 0;
    for draft in drafts {
        firsts.push(count + 1);
        count += draft.items.len() as i32;
        lasts.push(count);
    }
    let query = sqlx::query_as(
        "SELECT began_at, were_new, coalesce(claim_owners, '{}') AS claim_owners,
                coalesce(claim_seats, '{}') AS claim_seats,
                coalesce(claim_versions, '{}') AS claim_versions
         FROM commit_holds($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
    );
    let row: CommitRow = query
        .bind(column(drafts, |draft| draft.id))
        .bind(column(drafts, |draft| draft.show_key))
        .bind(column(drafts, |draft| &*draft.user_id))
        .bind(column(drafts, |draft| draft.amount))
        .bind(column(drafts, |draft| draft.fingerprint))
        .bind(column(drafts, |draft| {
            draft.hold_time().num_milliseconds() as i32
        }))
        .bind(column(drafts, |draft| draft.user_cap))
        .bind(column(drafts, Extras::of))
        .bind(firsts)
        .bind(lasts)
        .bind(items().map(|item| item.seat).collect::<Vec<_>>())
        .bind(items().map(|item| item.price).collect::<Vec<_>>())
        .bind(drafts.iter().any(|draft| draft.origin == Origin::BoxOffice))
        .bind(look_new)
        .fetch_one(db)
        .await?;
    let claims = row
        .claim_owners
        .into_iter()
        .zip(row.claim_seats)
        .zip(row.claim_versions);
    Ok(Committed {
        began_at: row.began_at,
        versions: (!row.were_new).then(|| claims.collect()),
    })
}

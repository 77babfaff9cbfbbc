//! Locking a batch's bookings. Nothing here waits, so the order of locks cannot cause a deadlock,
//! and a booking that someone else has locked holds up no other.

use crate::domain::change::Snapshot;
use crate::domain::{Booking, BookingId, Moment, Origin};
use crate::ledger::booking_rows::BookingRow;
use crate::ledger::{Db, Result};

/// Bounds a batch's time. The bookings beyond it count as busy, and so join a later one.
const MAX_SEATS: usize = 8_192;

#[derive(sqlx::FromRow)]
struct Locked {
    #[sqlx(flatten)]
    row: BookingRow,
    has_show: bool,
    has_user: bool,
    now: Moment,
}

/// Whoever changes a user's bookings of a show takes the lock `user_lock_of(booking) # show_key`,
/// so that the cap is counted in turns.
pub(super) fn user_lock_of(booking: BookingId) -> i64 {
    i64::from_be_bytes(booking.user_tag())
}

/// Locks each booking, its user, and its show against being cancelled or deleted. Adds it to the
/// snapshot's `records`, or to `busy` if any of that cannot be had now. Also reads the clock.
pub async fn lock(db: &mut Db, snapshot: &mut Snapshot, ids: &[BookingId]) -> Result<()> {
    let query = sqlx::query_as(concat!(
        "SELECT ",
        booking_columns!(),
        ",
             pg_try_advisory_xact_lock_shared(show_lock(show_key)) AS has_show,
             pg_try_advisory_xact_lock(user_lock # show_key) AS has_user,
             date_trunc('milliseconds', clock_timestamp()) AS now
         FROM unnest($1, $2) AS wanted (its_id, user_lock), LATERAL (
             SELECT * FROM booking WHERE id = its_id FOR NO KEY UPDATE SKIP LOCKED
         ) locked"
    ));
    let user_locks: Vec<_> = ids.iter().copied().map(user_lock_of).collect();
    let rows: Vec<Locked> = query.bind(ids).bind(user_locks).fetch_all(&mut *db).await?;

    // All that is loaded is judged by one time.
    let is_first_lock = snapshot.records.is_empty();
    let are_all_found = rows.len() == ids.len();
    let mut seats = 0;
    for Locked {
        row,
        has_show,
        has_user,
        now,
    } in rows
    {
        if is_first_lock {
            snapshot.now = snapshot.now.max(now);
        }
        let booking = Booking::from(row);
        let has_no_cap = booking.origin == Origin::BoxOffice;
        if has_show && (has_user || has_no_cap) && seats < MAX_SEATS {
            seats += booking.items.len();
            snapshot.records.insert(booking.id, booking.into());
        } else {
            snapshot.busy.insert(booking.id);
        }
    }
    if !are_all_found {
        let mut missed = ids.to_vec();
        missed.retain(|id| !snapshot.records.contains_key(id));
        // A row that was skipped is locked by someone else, unless there is no such row.
        let query =
            sqlx::query_scalar::<_, BookingId>("SELECT id FROM booking WHERE id = ANY ($1)");
        snapshot
            .busy
            .extend(query.bind(missed).fetch_all(db).await?);
    }
    Ok(())
}

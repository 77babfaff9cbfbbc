//! Going down the waitlists of the shows whose seats a batch has freed. This waits for its locks,
//! since a fan who is skipped would lose their turn; the transaction's lock timeout bounds the wait.

use super::load::Wanted;
use super::lock::user_lock_of;
use crate::domain::change::Batch;
use crate::domain::{BookingId, ShowKey, WaitlistEntry};
use crate::ledger::{Db, Result, waitlist};

const MAX_ENTRIES_A_QUERY: usize = 128;

/// For as long as seats are left. Those that nobody on a list fits are the public's.
pub async fn make_offers(db: &mut Db, batch: &mut Batch) -> Result<()> {
    for (show, mut free) in batch.seats_to_offer() {
        let layout = batch.stored.shows[&show].layout.clone();
        let mut after = 0;
        let mut limit = free.len().min(MAX_ENTRIES_A_QUERY);
        while !free.is_empty() {
            let categories: Vec<_> = free.iter().map(|&seat| layout.category_of(seat)).collect();
            let entries = waitlist::lock_next(db, show, after, &categories, limit).await?;
            let Some(last) = entries.last() else { break };
            after = last.id;
            // Fans at their cap are skipped, and there may be many.
            limit = MAX_ENTRIES_A_QUERY.min(2 * limit);
            lock_and_load_users(db, batch, show, &entries).await?;
            for entry in &entries {
                batch.offer(show, entry, &mut free);
            }
        }
    }
    Ok(())
}

/// An offer must keep its fan within the cap.
async fn lock_and_load_users(
    db: &mut Db,
    batch: &mut Batch,
    show: ShowKey,
    entries: &[WaitlistEntry],
) -> Result<()> {
    let lowest_id = |entry: &WaitlistEntry| *BookingId::all_of(&entry.user_id).start();
    let users: Vec<_> = entries.iter().map(lowest_id).collect();
    let locks: Vec<_> = users
        .iter()
        .map(|&user| user_lock_of(user) ^ show.0)
        .collect();
    let query = sqlx::query("SELECT pg_advisory_xact_lock(lock) FROM unnest($1) lock");
    query.bind(locks).execute(&mut *db).await?;

    let mut wanted = Wanted::default();
    wanted
        .holdings_of
        .extend(users.into_iter().map(|user| (user, show)));
    wanted.read_into(db, &mut batch.stored).await
}

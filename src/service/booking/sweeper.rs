//! Writes down that holds have expired. Their seats are free, and they read as expired, without it.

use std::sync::Arc;
use std::time::Duration;

use super::Bookings;
use crate::domain::{HistoryEntry, Role};
use crate::ledger::events::{self, NewEvent};
use crate::ledger::{self, Db, bookings};
use crate::service::Error;

const BATCH: i64 = 1_000;
const PAUSE: Duration = Duration::from_secs(1);

impl Bookings {
    pub async fn sweep(self: Arc<Self>) {
        let ledger = self.ledger.separate_pool(1, self.ledger.deadline());
        loop {
            let expired = ledger
                .transact(async |db| expire_some(db).await)
                .await
                .unwrap_or_else(|error| {
                    if let Error::Internal(error) = error.into() {
                        tracing::error!(%error, "the sweeper failed");
                    }
                    0
                });
            metrics::counter!("hotseat_expiries_total").increment(expired as u64);
            if expired < BATCH {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }
}

/// The transition of many at once. It moves no seat: a lapsed claim is already free.
async fn expire_some(db: &mut Db) -> ledger::Result<i64> {
    let expire = |mut due: bookings::Stored| {
        let entry = HistoryEntry {
            event: due.booking.expire(due.now)?,
            at: due.now,
            by: Role::System,
        };
        Some(NewEvent {
            booking: due.booking.id,
            test: due.test,
            entry,
        })
    };
    let expiries: Vec<_> = bookings::lock_due(db, BATCH)
        .await?
        .into_iter()
        .filter_map(expire)
        .collect();
    if !expiries.is_empty() {
        bookings::mark_expired(
            db,
            &expiries
                .iter()
                .map(|event| event.booking)
                .collect::<Vec<_>>(),
        )
        .await?;
        events::append(db, &expiries).await?;
    }
    Ok(expiries.len() as i64)
}

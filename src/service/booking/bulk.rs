//! Changes to many bookings at once: recording expiries, ending a cancelled show's bookings, and
//! erasing a user's contact details.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};

use super::Bookings;
use crate::domain::change::Action;
use crate::domain::{BookingId, Caller, Refusal, UserId};
use crate::ledger::outbox::{Job, Queue};
use crate::ledger::{bookings, waitlist};
use crate::service::relay::{self, Step};
use crate::service::supervisor::{Next, Worker};
use crate::service::{Error, Result};

const BOOKINGS_A_STEP: i64 = 16_384;
/// Callers' commands queue behind these, so all of them together are a few milliseconds' work.
pub(super) const EXPIRIES_AT_ONCE: usize = 512;
/// What any other change costs, in expiries.
const COST_OF_OTHERS: u32 = 4;
const LOOK_FOR_EXPIRIES_EVERY: Duration = Duration::from_millis(250);

impl Bookings {
    pub fn workers(self: &Arc<Self>) -> [Worker; 3] {
        [
            self.writer.gauge_worker(),
            Worker::new(
                "expiry",
                LOOK_FOR_EXPIRIES_EVERY,
                self,
                Self::record_expiries,
            ),
            relay::worker(
                &self.ledger,
                Queue::CancelledShows,
                self,
                Self::end_bookings_of_show,
            ),
        ]
    }

    /// Gives every booking the action, and then returns the first failure, if any.
    pub async fn change_all(&self, ids: Vec<BookingId>, action: fn() -> Action) -> Result<()> {
        let cost = match action() {
            Action::Expire => 1,
            _ => COST_OF_OTHERS,
        };
        let submit = |id| async move {
            let _places = self.bulk_places.acquire_many(cost).await;
            self.writer.submit(&Caller::SYSTEM, id, action()).await
        };
        let mut outcomes = stream::iter(ids)
            .map(submit)
            .buffer_unordered(EXPIRIES_AT_ONCE);
        let mut result = Ok(());
        while let Some(outcome) = outcomes.next().await {
            match outcome {
                // It may have gone with its test show.
                Ok(_) | Err(Error::Refused(Refusal::NotFound(_))) => {}
                Err(error) => result = result.and(Err(error)),
            }
        }
        result
    }

    /// Their seats are free, and they read as expired, without this.
    async fn record_expiries(self: Arc<Self>) -> Result<Next> {
        let due = self
            .ledger
            .run(async |db| bookings::due(db, BOOKINGS_A_STEP).await)
            .await?;
        if due.is_empty() {
            return Ok(Next::AfterPause);
        }
        let has_more = due.len() as i64 == BOOKINGS_A_STEP;
        let (mut ids, shows): (Vec<_>, BTreeSet<_>) = due.into_iter().unzip();
        // Or a batch would have to load them, with callers waiting. It reports any failure.
        for show in shows {
            _ = self.catalog.show_with_key(show).await;
        }
        // Every instance finds the same ones, so each begins at a place of its own.
        let first = rand::random_range(0..ids.len());
        ids.rotate_left(first);
        self.change_all(ids, || Action::Expire).await?;
        Ok(Next::now_if(has_more))
    }

    async fn end_bookings_of_show(self: Arc<Self>, job: Job) -> Result<Step> {
        let read = self
            .ledger
            .run(async |db| bookings::live_of_show(db, &job.subject, BOOKINGS_A_STEP).await);
        let live = read.await?;
        if live.is_empty() {
            return Ok(Step::Done);
        }
        self.change_all(live, || Action::EndWithShow).await?;
        Ok(Step::Continue)
    }

    /// With the messages that are waiting to go to the user.
    pub async fn erase_contact(&self, user: &UserId) -> Result<()> {
        // First, since an offer that is being made copies the entry's.
        self.ledger
            .run(async |db| waitlist::erase_contact(db, user).await)
            .await?;
        loop {
            let read = self
                .ledger
                .run(async |db| bookings::with_contact(db, user, BOOKINGS_A_STEP).await);
            let ids = read.await?;
            let has_more = ids.len() as i64 == BOOKINGS_A_STEP;
            self.change_all(ids, || Action::EraseContact).await?;
            if !has_more {
                return Ok(());
            }
        }
    }
}

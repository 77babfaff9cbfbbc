//! Reading the feed, and looking after deliveries.

use super::{Delivery, DeliveryStatus, Notifications};
use crate::domain::PublishedEvent;
use crate::ledger::{deliveries, feed};
use crate::service::{Page, Paging, Result};

impl Notifications {
    /// The page always has a cursor, with which to ask for what happens next.
    pub async fn events(&self, paging: &Paging) -> Result<Page<PublishedEvent>> {
        let after = paging.after_number()?;
        let limit = paging.rows_to_fetch()? - 1;
        let items = self
            .ledger
            .run(async |db| feed::after(db, after, limit).await)
            .await?;
        Ok(Page {
            next_cursor: Some(items.last().map_or(after, |last| last.position).to_string()),
            items,
        })
    }

    pub async fn deliveries(
        &self,
        status: Option<DeliveryStatus>,
        paging: &Paging,
    ) -> Result<Page<Delivery>> {
        let after = paging.after_number()?;
        let rows = paging.rows_to_fetch()?;
        let found = self
            .ledger
            .run(async |db| deliveries::list(db, status, after, rows).await)
            .await?;
        Ok(Page::new(found, rows, |delivery| delivery.id.to_string()))
    }

    /// One, or all that are parked. Returns how many.
    pub async fn retry(&self, id: Option<i64>) -> Result<u64> {
        Ok(self
            .ledger
            .run(async |db| deliveries::retry(db, id).await)
            .await?)
    }

    pub async fn discard(&self, id: i64) -> Result<()> {
        Ok(self
            .ledger
            .run(async |db| deliveries::discard(db, id).await)
            .await?)
    }
}

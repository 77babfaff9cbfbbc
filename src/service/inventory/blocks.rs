//! House seats, taken off sale.

use compact_str::CompactString;
use serde::Serialize;
use utoipa::ToSchema;

use super::Inventory;
use crate::domain::{BookingId, Id, MAX_LAYOUT_SEATS, Refusal, SeatNo, SeatRow, ShowWithLayout};
use crate::ledger::{self, Db, blocks, seats, shows};
use crate::service::catalog::Saved;
use crate::service::{Page, Paging, Result};

#[derive(Serialize, ToSchema)]
pub struct Block {
    pub id: Id,
    /// Those that the box office has not taken.
    #[schema(value_type = Vec<String>)]
    pub seats: Vec<CompactString>,
}

impl Inventory {
    /// Makes the block exactly these seats, all or nothing.
    pub async fn put_block(
        &self,
        show: &ShowWithLayout,
        id: Id,
        seat_ids: &[CompactString],
    ) -> Result<Saved<Block>> {
        let key = show.key;
        let owner = BookingId::of_block(&id);
        let wanted = show.layout.resolve(seat_ids, MAX_LAYOUT_SEATS)?;
        let write = self.bulk.transact(async |db| {
            let (created, mut rows) = keep_only(db, show, &id, &wanted).await?;
            let claimed = seats::block(db, key, &wanted, owner).await?;
            show.require_all(&wanted, &claimed)?;
            rows.extend(claimed);
            Ok((created, rows))
        });
        let (created, rows) = write.await?;
        self.copy_now(show, &rows).await;
        Ok(Saved {
            created,
            item: Block {
                id,
                seats: show.layout.ids(&wanted),
            },
        })
    }

    pub async fn delete_block(&self, show: &ShowWithLayout, id: &Id) -> Result<()> {
        let write = self.bulk.transact(async |db| {
            let (_, rows) = keep_only(db, show, id, &[]).await?;
            blocks::delete(db, show.key, id).await?;
            Ok(rows)
        });
        self.copy_now(show, &write.await?).await;
        Ok(())
    }

    pub async fn block(&self, show: &ShowWithLayout, id: Id) -> Result<Block> {
        let read = self
            .bulk
            .run(async |db| match blocks::exists(db, show.key, &id).await? {
                true => Ok(with_seats(db, show, vec![id.clone()]).await?.remove(0)),
                false => Err(Refusal::NotFound("block").into()),
            });
        Ok(read.await?)
    }

    pub async fn blocks(&self, show: &ShowWithLayout, paging: &Paging) -> Result<Page<Block>> {
        let rows = paging.rows_to_fetch()?;
        let read = self.bulk.run(async |db| {
            let ids = blocks::list(db, show.key, paging.after_id(), rows).await?;
            with_seats(db, show, ids).await
        });
        Ok(Page::new(read.await?, rows, |block| block.id.to_string()))
    }
}

/// Locks the block and frees its other seats. Returns whether it is new, and the freed rows.
async fn keep_only(
    db: &mut Db,
    show: &ShowWithLayout,
    id: &Id,
    kept: &[SeatNo],
) -> ledger::Result<(bool, Vec<SeatRow>)> {
    let key = show.key;
    shows::share_lock(db, key).await?;
    let created = blocks::lock_or_create(db, key, id).await?;
    let mut others = blocks::seats(db, key, std::slice::from_ref(id))
        .await?
        .remove(0);
    others.retain(|seat| kept.binary_search(seat).is_err());
    Ok((
        created,
        seats::unblock(db, key, &others, BookingId::of_block(id)).await?,
    ))
}

async fn with_seats(
    db: &mut Db,
    show: &ShowWithLayout,
    ids: Vec<Id>,
) -> ledger::Result<Vec<Block>> {
    let seats = blocks::seats(db, show.key, &ids).await?;
    Ok(ids
        .into_iter()
        .zip(seats)
        .map(|(id, seats)| Block {
            id,
            seats: show.layout.ids(&seats),
        })
        .collect())
}

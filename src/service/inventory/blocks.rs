//! House seats, taken off sale.

use compact_str::CompactString;
use serde::Serialize;
use utoipa::ToSchema;

use super::Inventory;
use crate::domain::{BookingId, House, Id, MAX_LAYOUT_SEATS, Refusal, SeatNo, SeatRow, SeatState};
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
        house: &House,
        id: Id,
        seat_ids: &[CompactString],
    ) -> Result<Saved<Block>> {
        let (key, owner) = (house.show.key, BookingId::of_block(&id));
        let wanted = house.layout.resolve(seat_ids, MAX_LAYOUT_SEATS)?;
        let write = self.bulk.transact(async |db| {
            let (created, mut rows) = keep_only(db, house, &id, &wanted).await?;
            let claimed = seats::claim(db, key, &wanted, owner, SeatState::Blocked).await?;
            house.require_all(&wanted, &claimed)?;
            rows.extend(claimed);
            Ok((created, rows))
        });
        let (created, rows) = write.await?;
        self.copy_now(house, &rows).await;
        Ok(Saved {
            created,
            item: Block {
                id,
                seats: house.layout.ids(&wanted),
            },
        })
    }

    pub async fn delete_block(&self, house: &House, id: &Id) -> Result<()> {
        let write = self.bulk.transact(async |db| {
            let (_, rows) = keep_only(db, house, id, &[]).await?;
            blocks::delete(db, house.show.key, id).await?;
            Ok(rows)
        });
        self.copy_now(house, &write.await?).await;
        Ok(())
    }

    pub async fn block(&self, house: &House, id: Id) -> Result<Block> {
        let read =
            self.bulk.run(
                async |db| match blocks::exists(db, house.show.key, &id).await? {
                    true => Ok(with_seats(db, house, vec![id.clone()]).await?.remove(0)),
                    false => Err(Refusal::NotFound("block").into()),
                },
            );
        Ok(read.await?)
    }

    pub async fn blocks(&self, house: &House, paging: &Paging) -> Result<Page<Block>> {
        let rows = paging.rows_to_fetch()?;
        let read = self.bulk.run(async |db| {
            let ids = blocks::list(db, house.show.key, paging.after_id(), rows).await?;
            with_seats(db, house, ids).await
        });
        Ok(Page::new(read.await?, rows, |block| block.id.to_string()))
    }
}

/// Locks the block and frees its other seats. Returns whether it is new, and the freed rows.
async fn keep_only(
    db: &mut Db,
    house: &House,
    id: &Id,
    kept: &[SeatNo],
) -> ledger::Result<(bool, Vec<SeatRow>)> {
    let key = house.show.key;
    shows::share_lock(db, key).await?;
    let created = blocks::lock_or_create(db, key, id).await?;
    let mut others = blocks::seats(db, key, std::slice::from_ref(id))
        .await?
        .remove(0);
    others.retain(|seat| kept.binary_search(seat).is_err());
    Ok((
        created,
        seats::free(db, key, &others, BookingId::of_block(id)).await?,
    ))
}

async fn with_seats(db: &mut Db, house: &House, ids: Vec<Id>) -> ledger::Result<Vec<Block>> {
    let seats = blocks::seats(db, house.show.key, &ids).await?;
    Ok(ids
        .into_iter()
        .zip(seats)
        .map(|(id, seats)| Block {
            id,
            seats: house.layout.ids(&seats),
        })
        .collect())
}

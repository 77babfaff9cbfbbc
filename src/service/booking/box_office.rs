//! An admin's hold. It is not part of the crowd, so it asks Postgres directly.

use super::Bookings;
use crate::domain::{
    BestAvailable, Booking, BookingId, FreeSeats, Id, Money, Refusal, ShowWithLayout,
};
use crate::ledger::{self, blocks, holds, seats, shows};
use crate::service::catalog::Saved;
use crate::service::{Error, Result};

impl Bookings {
    /// `None` if someone else got the seats first.
    pub(super) async fn find_at_box_office(
        &self,
        show: &ShowWithLayout,
        draft: &Booking,
        wanted: BestAvailable,
        max_amount: Option<Money>,
    ) -> Result<Option<Saved<Booking>>> {
        if let Some(replay) = self.replay(draft).await? {
            return Ok(Some(replay));
        }
        let map = self.inventory.latest_seat_map(show).await?;
        let mut draft = draft.clone();
        let seats = FreeSeats::new(show.layout.clone(), &map.bitmaps).best(wanted, 0);
        draft.seat_draft(show, seats.ok_or(Refusal::NotEnoughSeats)?);
        draft.check_amount(max_amount)?;
        match self.hold_at_box_office(show, &draft, None).await {
            Err(Error::Refused(Refusal::SeatsUnavailable { .. })) => Ok(None),
            made => made,
        }
    }

    pub(super) async fn hold_at_box_office(
        &self,
        show: &ShowWithLayout,
        draft: &Booking,
        block: Option<&Id>,
    ) -> Result<Option<Saved<Booking>>> {
        let key = show.key;
        let write = self.ledger.transact(async |db| {
            shows::share_lock(db, key).await?;
            if let Some(block) = block {
                if !blocks::exists(db, key, block).await? {
                    return Err(Refusal::NotFound("block").into());
                }
                let freed = seats::free(db, key, &draft.seats, BookingId::of_block(block)).await?;
                show.require_all(&draft.seats, &freed)?;
            }
            let mut booking = draft.clone();
            let rows = holds::commit(db, &[draft]).await?.take(&mut booking);
            Ok((booking, rows.ok_or_else(|| show.unavailable(&[], None))?))
        });
        match write.await {
            Ok((booking, rows)) => {
                self.inventory.copy_now(show, &rows).await;
                Ok(Some(Saved {
                    created: true,
                    item: booking,
                }))
            }
            Err(ledger::Error::Refused(refusal)) if block.is_some() => {
                Ok(Some(self.replay(draft).await?.ok_or(refusal)?))
            }
            Err(ledger::Error::Refused(Refusal::SeatsUnavailable { .. })) => {
                self.explain_miss(show, draft, false).await
            }
            Err(error) => Err(error.into()),
        }
    }
}

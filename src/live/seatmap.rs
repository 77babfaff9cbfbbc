//! `seatmap.lua`.

use super::script::SEATMAP;
use super::{Freshness, Live, LiveShow, Result};
use crate::domain::Bitmaps;

impl Live {
    /// Has no bitmaps for a show that is missing.
    pub async fn seatmap(&self, show: &LiveShow) -> Result<(Freshness, Option<Bitmaps>)> {
        // Each call that returns no bitmaps has cleared some pages, of which there are only so many.
        loop {
            let call = self.call::<Vec<Vec<u8>>>(&SEATMAP, &show.key, |command| {
                _ = command.arg(show.page_count)
            });
            let mut reply = call.await?.into_iter();
            let freshness = Freshness::parse(reply.next().as_deref())?;
            let bitmaps = reply
                .next()
                .zip(reply.next())
                .map(|(held, sold)| Bitmaps { held, sold });
            if bitmaps.is_some() || freshness == Freshness::Missing {
                return Ok((freshness, bitmaps));
            }
        }
    }
}

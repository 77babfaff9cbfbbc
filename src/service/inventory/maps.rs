//! Seat maps: one read of Redis serves every caller for a moment, and each view is rendered once a change.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use parking_lot::RwLock;
use tokio::time::Instant;

use super::Inventory;
use super::active::ActiveShow;
use crate::domain::timings::MAP_MAX_AGE;
use crate::domain::{Bitmaps, Counts, Layout, SeatNo, ShowWithLayout};
use crate::live::Freshness;
use crate::service::{Error, Result};

pub struct SeatMap {
    /// Whose prices the views show.
    pub show: ShowWithLayout,
    pub counts: Counts,
    pub bitmaps: Bitmaps,
    views: RwLock<HashMap<View, Rendered>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct View {
    pub section: Option<usize>,
    pub as_bitmaps: bool,
}

impl View {
    pub fn seats(self, layout: &Layout) -> Range<SeatNo> {
        self.section.map_or(0..layout.len(), |section| {
            layout.sections[section].seats.clone()
        })
    }
}

#[derive(Clone)]
pub struct Rendered {
    pub body: Bytes,
    pub etag: Bytes,
    pub gzipped: Option<Bytes>,
}

impl SeatMap {
    pub fn view(
        &self,
        view: View,
        render: impl FnOnce(&ShowWithLayout, &Bitmaps, View) -> Rendered,
    ) -> Rendered {
        if let Some(rendered) = self.views.read().get(&view) {
            return rendered.clone();
        }
        self.views
            .write()
            .entry(view)
            .or_insert_with(|| render(&self.show, &self.bitmaps, view))
            .clone()
    }
}

impl Inventory {
    pub async fn seat_map(self: &Arc<Self>, show: &ShowWithLayout) -> Result<Arc<SeatMap>> {
        self.map_since(show, Instant::now() - MAP_MAX_AGE).await
    }

    /// One that shows every change that this instance has acknowledged.
    pub async fn latest_seat_map(self: &Arc<Self>, show: &ShowWithLayout) -> Result<Arc<SeatMap>> {
        self.copy_gathered(&self.active(show)).await;
        self.map_since(show, Instant::now()).await
    }

    async fn map_since(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        oldest: Instant,
    ) -> Result<Arc<SeatMap>> {
        let active = self.active(show);
        let latest = active.map.since(oldest, async |previous| {
            let bitmaps = self.read_bitmaps(&active).await?;
            Ok(match previous.and_then(|run| run.result.ok()) {
                Some(map) if map.bitmaps == bitmaps && Arc::ptr_eq(&map.show.show, &show.show) => {
                    map
                }
                _ => {
                    let counts = bitmaps.count(0..show.layout.len());
                    let show = ShowWithLayout {
                        demand_level: show.price_list.demand_level(counts),
                        ..show.clone()
                    };
                    Arc::new(SeatMap {
                        show,
                        counts,
                        bitmaps,
                        views: RwLock::default(),
                    })
                }
            })
        });
        latest.await
    }

    /// Where prices follow demand, a hold gets the ones that the seat map shows.
    pub async fn at_current_prices(
        self: &Arc<Self>,
        mut show: ShowWithLayout,
    ) -> Result<ShowWithLayout> {
        if show.price_list.follows_demand() {
            show.demand_level = show
                .show
                .price_list
                .demand_level(Box::pin(self.seat_map(&show)).await?.counts);
        }
        Ok(show)
    }

    async fn read_bitmaps(self: &Arc<Self>, active: &Arc<ActiveShow>) -> Result<Bitmaps> {
        let (freshness, bitmaps) = self.live.seatmap(&active.live).await?;
        match (freshness, bitmaps) {
            (Freshness::Fresh, Some(bitmaps)) => Ok(bitmaps),
            (Freshness::Ageing, Some(bitmaps)) => {
                self.refresh_in_background(active);
                Ok(bitmaps)
            }
            (_, stale) => match self.sync(active, freshness).await {
                Ok(()) => self
                    .live
                    .seatmap(&active.live)
                    .await?
                    .1
                    .ok_or(Error::KEEPS_LOSING_THE_SHOW),
                // Nothing can be sold while Postgres is down, so the last map is the best there is.
                Err(error) => stale.ok_or(error),
            },
        }
    }
}

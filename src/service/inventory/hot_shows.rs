//! Which shows are hot. Metrics cannot say, since they carry no show label.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use parking_lot::Mutex;
use serde::Serialize;
use utoipa::ToSchema;

use super::Inventory;
use crate::domain::Id;

/// Each second's count weighs this much in the average, which so looks back about ten seconds.
const WEIGHT: f32 = 0.2;

#[derive(Default)]
pub(super) struct Demand {
    asked: Rate,
    won: Rate,
}

impl Demand {
    pub fn count_request(&self) {
        self.asked.this_second.fetch_add(1, Relaxed);
    }

    pub fn count_win(&self) {
        self.won.this_second.fetch_add(1, Relaxed);
    }

    pub fn end_second(&self) {
        self.asked.end_second();
        self.won.end_second();
    }
}

#[derive(Default)]
struct Rate {
    this_second: AtomicU32,
    per_second: Mutex<f32>,
}

impl Rate {
    fn end_second(&self) {
        let count = self.this_second.swap(0, Relaxed) as f32;
        let mut per_second = self.per_second.lock();
        *per_second += WEIGHT * (count - *per_second);
    }

    fn rounded(&self) -> f32 {
        (*self.per_second.lock() * 10.0).round() / 10.0
    }
}

#[derive(Serialize, ToSchema)]
pub struct HotShow {
    show_id: Id,
    holds_per_second: f32,
    /// Those that Redis granted.
    won_per_second: f32,
    /// For the hold script, now.
    waiting: usize,
}

impl Inventory {
    pub fn hottest(&self, limit: usize) -> Vec<HotShow> {
        let shows = self.active.iter().map(|(_, active)| {
            let demand = &active.demand;
            HotShow {
                show_id: active.id.clone(),
                holds_per_second: demand.asked.rounded(),
                won_per_second: demand.won.rounded(),
                waiting: active.waiting(),
            }
        });
        let mut shows: Vec<_> = shows.filter(|show| show.holds_per_second > 0.0).collect();
        shows.sort_by(|a, b| b.holds_per_second.total_cmp(&a.holds_per_second));
        shows.truncate(limit);
        shows
    }
}

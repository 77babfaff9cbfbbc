//! Which shows are hot. Metrics cannot say, since they carry no show label.

use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use utoipa::ToSchema;

use super::Inventory;
use crate::domain::Id;
use crate::live::{Answer, Reply};

/// Each second's count weighs this much in the average, which so looks back about ten seconds.
const WEIGHT: f32 = 0.2;

#[derive(Default)]
pub(super) struct Demand {
    asked: Rate,
    won: Rate,
}

impl Demand {
    /// Returns how many of the replies are answers.
    pub fn count(&mut self, replies: &[Reply]) -> u32 {
        let mut answered = 0;
        for reply in replies {
            if let Reply::Answered(answer) = reply {
                answered += 1;
                self.won.this_second += u32::from(matches!(answer, Answer::Won { .. }));
            }
        }
        self.asked.this_second += answered;
        answered
    }

    pub fn end_second(&mut self) {
        self.asked.end_second();
        self.won.end_second();
    }
}

#[derive(Default)]
struct Rate {
    this_second: u32,
    per_second: f32,
}

impl Rate {
    fn end_second(&mut self) {
        self.per_second +=
            WEIGHT * (std::mem::take(&mut self.this_second) as f32 - self.per_second);
    }

    fn rounded(&self) -> f32 {
        (self.per_second * 10.0).round() / 10.0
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
            let demand = active.demand.lock();
            HotShow {
                show_id: active.id.clone(),
                holds_per_second: demand.asked.rounded(),
                won_per_second: demand.won.rounded(),
                waiting: active.waiting.load(Relaxed),
            }
        });
        let mut shows: Vec<_> = shows.filter(|show| show.holds_per_second > 0.0).collect();
        shows.sort_by(|a, b| b.holds_per_second.total_cmp(&a.holds_per_second));
        shows.truncate(limit);
        shows
    }
}

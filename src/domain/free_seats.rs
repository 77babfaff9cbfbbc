//! Which seats look free, arranged for finding runs of neighbours.

use std::ops::Range;
use std::sync::Arc;

use super::{Bitmaps, Layout, Mark, SeatNo};

pub struct FreeSeats {
    pub(super) layout: Arc<Layout>,
    free: Vec<bool>,
    /// For each row, its longest run of free neighbours.
    longest: Vec<u32>,
}

/// What a party asks for when it names no seats.
#[derive(Clone, Copy, Debug, Default)]
pub struct BestAvailable {
    pub count: u32,
    pub together: bool,
    pub section: Option<usize>,
    pub category: Option<u8>,
    pub accessible: Accessible,
}

/// How many of a party's seats are to be accessible.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Accessible {
    #[default]
    None,
    AtLeastOne,
    Any,
}

impl From<bool> for Accessible {
    fn from(is_needed: bool) -> Self {
        if is_needed {
            Self::AtLeastOne
        } else {
            Self::None
        }
    }
}

impl FreeSeats {
    pub fn new(layout: Arc<Layout>, bitmaps: &Bitmaps) -> Self {
        let free = (0..layout.len())
            .map(|seat| bitmaps.mark(seat) == Mark::Available)
            .collect();
        let mut free_seats = Self {
            longest: vec![0; layout.rows.len()],
            layout,
            free,
        };
        (0..free_seats.longest.len()).for_each(|row| free_seats.measure(row));
        free_seats
    }

    pub fn is_free(&self, seat: SeatNo) -> bool {
        self.free[seat as usize]
    }

    pub fn set_free(&mut self, seats: &[SeatNo], is_free: bool) {
        let mut rows = Vec::new();
        for &seat in seats {
            if std::mem::replace(&mut self.free[seat as usize], is_free) != is_free {
                rows.push(self.layout.seat(seat).row as usize);
            }
        }
        rows.dedup();
        rows.into_iter().for_each(|row| self.measure(row));
    }

    /// Looks at the seats as they would be if `seats` were free, or taken.
    pub(super) fn supposing<T>(
        &mut self,
        seats: &[SeatNo],
        are_free: bool,
        look: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut changed = seats.to_vec();
        changed.retain(|&seat| self.is_free(seat) != are_free);
        changed.sort_unstable();
        self.set_free(&changed, are_free);
        let seen = look(self);
        self.set_free(&changed, !are_free);
        seen
    }

    fn measure(&mut self, row: usize) {
        let lengths = self.run_lengths(row, |_| true).map(|(_, length)| length);
        self.longest[row] = lengths.max().unwrap_or(0);
    }

    /// Each seat of the row, with the length of the run of free, fitting neighbours that ends in it.
    fn run_lengths(
        &self,
        row: usize,
        fits: impl Fn(SeatNo) -> bool,
    ) -> impl Iterator<Item = (SeatNo, u32)> {
        self.layout.rows[row]
            .seats
            .clone()
            .scan(0, move |length, seat| {
                *length = match self.is_free(seat) && fits(seat) {
                    true if *length > 0 && self.layout.are_neighbours(seat - 1, seat) => {
                        *length + 1
                    }
                    fitting => fitting.into(),
                };
                Some((seat, *length))
            })
    }

    /// A quick test that may accept a row with no fitting run, but never rejects one that has.
    pub(super) fn may_suit(&self, row: usize, wanted: &BestAvailable) -> bool {
        self.longest[row] >= wanted.count
            && wanted
                .section
                .is_none_or(|section| self.layout.rows[row].section == section)
            && wanted.category.is_none_or(|category| {
                self.layout.rows[row].category_bits & 1 << (category % 64) != 0
            })
    }

    /// Every run in the row that would seat the whole party.
    pub(super) fn runs(
        &self,
        row: usize,
        wanted: BestAvailable,
    ) -> impl Iterator<Item = Range<SeatNo>> {
        let fits = move |seat| {
            let seat = self.layout.seat(seat);
            wanted
                .category
                .is_none_or(|category| seat.category == category)
                && (wanted.accessible != Accessible::None || !seat.accessible)
        };
        self.run_lengths(row, fits)
            .filter(move |&(_, length)| length >= wanted.count)
            .map(move |(last, _)| last + 1 - wanted.count as SeatNo..last + 1)
            .filter(move |run| {
                wanted.accessible != Accessible::AtLeastOne
                    || run.clone().any(|seat| self.layout.seat(seat).accessible)
            })
    }

    fn free_neighbour(&self, seat: SeatNo, side: SeatNo) -> Option<SeatNo> {
        Some(seat + side)
            .filter(|&other| self.layout.are_neighbours(seat, other) && self.is_free(other))
    }

    /// Whether taking the run would leave a single free seat at one of its ends.
    pub(super) fn strands_a_seat(&self, run: &Range<SeatNo>) -> bool {
        [(run.start, -1), (run.end - 1, 1)]
            .into_iter()
            .any(|(end, side)| {
                self.free_neighbour(end, side)
                    .is_some_and(|next| self.free_neighbour(next, side).is_none())
            })
    }

    /// The free seats that would be left with no free neighbour by taking `seats`, which are in order.
    pub fn orphans_of(&self, seats: &[SeatNo]) -> Vec<SeatNo> {
        let left_beside = |seat| {
            let neighbours = [-1, 1]
                .into_iter()
                .filter_map(move |side| self.free_neighbour(seat, side));
            neighbours.filter(|other| seats.binary_search(other).is_err())
        };
        let beside = seats.iter().flat_map(|&seat| left_beside(seat));
        let mut orphans: Vec<_> = beside
            .filter(|&seat| left_beside(seat).next().is_none())
            .collect();
        orphans.dedup();
        orphans
    }
}

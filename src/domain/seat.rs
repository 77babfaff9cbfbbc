//! The state of one seat of one show.

use super::{BookingId, Moment};

/// A seat's place in its show's layout, from 0.
pub type SeatNo = i32;

/// Seats are grouped in pages of this many: the unit of the bitmaps, and of a sync's comparison.
pub const PAGE_SEATS: SeatNo = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeatState {
    Free,
    HeldUntil(Moment),
    Sold,
    Blocked,
}

impl SeatState {
    pub fn deadline(self) -> Option<Moment> {
        if let Self::HeldUntil(deadline) = self {
            Some(deadline)
        } else {
            None
        }
    }
}

/// A seat as Postgres has it. Redis keeps a copy, and of two copies the higher version wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SeatRow {
    pub seat: SeatNo,
    pub state: SeatState,
    /// For a free seat, whoever had it last.
    pub owner: BookingId,
    pub version: i32,
}

impl SeatRow {
    pub fn never_claimed(seat: SeatNo) -> Self {
        Self {
            seat,
            state: SeatState::Free,
            owner: BookingId::NOBODY,
            version: 0,
        }
    }
}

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
    /// Whether the booking has the seat, or can take it.
    pub fn is_open_to(&self, booking: BookingId) -> bool {
        self.state == SeatState::Free || self.owner == booking
    }

    /// The live hold that has the seat, if that is another one of the booking's user.
    pub fn rival_of(&self, booking: BookingId) -> Option<BookingId> {
        let is_held = matches!(self.state, SeatState::HeldUntil(_));
        let is_users = self.owner.user_tag() == booking.user_tag();
        (is_held && is_users && self.owner != booking).then_some(self.owner)
    }

    /// The row's next version.
    pub fn next(self, owner: BookingId, state: SeatState) -> Self {
        Self {
            seat: self.seat,
            state,
            owner,
            version: self.version + 1,
        }
    }

    pub fn never_claimed(seat: SeatNo) -> Self {
        Self {
            seat,
            state: SeatState::Free,
            owner: BookingId::NOBODY,
            version: 0,
        }
    }
}

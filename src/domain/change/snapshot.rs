//! What Postgres had once a batch's locks were taken.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::domain::{
    Booking, BookingId, Id, Line, Moment, Payment, Phase, Promo, Refund, SeatNo, SeatRow, ShowKey,
    ShowWithLayout, UserTag,
};

pub type SeatKey = (ShowKey, SeatNo);

/// It has only what the batch's commands [need](super::Action::needs).
#[derive(Default)]
pub struct Snapshot {
    /// By Postgres's clock.
    pub now: Moment,
    pub shows: HashMap<ShowKey, ShowWithLayout>,
    /// By Postgres's word, which may be ahead of `shows`.
    pub cancelled_shows: HashSet<ShowKey>,
    /// The bookings that the batch has locked.
    pub records: HashMap<BookingId, Record>,
    /// Those that it could not lock now.
    pub busy: HashSet<BookingId>,
    pub seats: HashMap<SeatKey, SeatRow>,
    pub tickets: HashMap<SeatKey, TicketRow>,
    /// The live holds and sales that count towards the caps of the batch's users.
    pub holdings: BTreeMap<BookingId, Holding>,
    /// Of those that the commands name, the ones that a payment has.
    pub payment_keys: HashSet<PaymentKey>,
    /// The codes that the batch has locked, or `None` for one that does not exist.
    pub promos: HashMap<Id, Option<PromoUses>>,
}

/// A booking with its money.
#[derive(Clone)]
pub struct Record {
    pub booking: Booking,
    /// Oldest first, as are the refunds.
    pub payments: Vec<Payment>,
    pub refunds: Vec<Refund>,
}

/// A sold seat as the door sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TicketRow {
    pub booking: BookingId,
    pub issue: u16,
    pub checked_in_at: Option<Moment>,
}

#[derive(Clone, Copy)]
pub struct Holding {
    pub show: ShowKey,
    pub seats: usize,
    pub is_sold: bool,
}

/// What no two payments may share.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PaymentKey {
    /// The caller's own reference.
    Reference(Line),
    /// A hash of the user and the idempotency key.
    Request(BookingId),
}

/// A promo code, and its uses by bookings outside the batch.
pub struct PromoUses {
    pub promo: Promo,
    /// Counted no further than the code's limit.
    pub all: i64,
    pub by_user: HashMap<UserTag, i64>,
}

impl Snapshot {
    /// Of a booking that the batch has locked.
    pub fn record_mut(&mut self, id: BookingId) -> &mut Record {
        self.records
            .get_mut(&id)
            .expect("only locked bookings have their rows loaded")
    }
}

impl From<Booking> for Record {
    fn from(booking: Booking) -> Self {
        Self {
            booking,
            payments: Vec::new(),
            refunds: Vec::new(),
        }
    }
}

impl Holding {
    /// `None` for a booking that has ended.
    pub(super) fn of(booking: &Booking, now: Moment) -> Option<Self> {
        let is_sold = booking.phase == Phase::Sold;
        let is_held = booking.is_hold() && now < booking.expires_at;
        (is_sold || is_held).then(|| Self {
            show: booking.show_key,
            seats: booking.active_items().count(),
            is_sold,
        })
    }
}

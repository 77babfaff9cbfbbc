//! A booking and the rules of its life. A rule changes the booking and returns the event that says
//! so, or `None` when the call repeats an earlier one.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    BookingId, Event, House, Id, Line, Moment, Money, Refusal, Role, SeatNo, SeatState, Show, ShowKey, Text,
    UserId, Verdict, short_hash,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    PendingPayment,
    Confirmed,
    Expired,
    Released,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Booking {
    pub id: BookingId,
    pub show_id: Id,
    pub show_key: ShowKey,
    pub user_id: UserId,
    pub status: Status,
    /// In layout order.
    pub seats: Vec<SeatNo>,
    /// One a seat, frozen when the seat was taken.
    pub prices: Vec<Money>,
    pub amount: Money,
    /// Of the request that made the booking: tells a retry from a reused key.
    pub fingerprint: i64,
    pub created_at: Moment,
    pub expires_at: Moment,
    /// The show's cap when the hold was made, which lowering it later does not change.
    pub user_cap: i32,
    pub extended: bool,
    pub payment_pending: bool,
    pub box_office: bool,
}

pub type Ruling = Result<Option<Event>, Refusal>;

/// Of a request for these seats of this show, whatever their order and spelling.
pub fn fingerprint(show: &Id, seats: &[SeatNo], block: Option<&Id>) -> i64 {
    let request = i64::from_be_bytes(short_hash(&[show, block.map_or("", |block| block)]));
    // FNV-1a: it has to tell apart one user's mistakes, not withstand anyone.
    seats.iter().fold(request, |hash, &seat| (hash ^ i64::from(seat)).wrapping_mul(0x0100_0000_01b3))
}

impl Booking {
    /// A hold at today's prices, which begins when Postgres says so.
    pub fn draft(
        id: BookingId,
        user_id: UserId,
        house: &House,
        seats: Vec<SeatNo>,
        fingerprint: i64,
    ) -> Self {
        let prices: Vec<_> = seats.iter().map(|&seat| house.price(seat)).collect();
        Self {
            id,
            show_id: house.show.id.clone(),
            show_key: house.show.key,
            user_id,
            status: Status::PendingPayment,
            seats,
            amount: prices.iter().sum(),
            prices,
            fingerprint,
            created_at: Moment::UNIX_EPOCH,
            expires_at: Moment::UNIX_EPOCH + house.show.hold_time(),
            user_cap: house.show.terms.max_seats_per_user as i32,
            extended: false,
            payment_pending: false,
            box_office: false,
        }
    }

    pub fn hold_time(&self) -> TimeDelta {
        self.expires_at - self.created_at
    }

    pub fn begin(&mut self, now: Moment) {
        (self.created_at, self.expires_at) = (now, now + self.hold_time());
    }

    /// What the booking's seats must be.
    pub fn seat_state(&self) -> SeatState {
        match self.status {
            Status::PendingPayment => SeatState::HeldUntil(self.expires_at),
            Status::Confirmed => SeatState::Sold,
            Status::Expired | Status::Released | Status::Cancelled => SeatState::Free,
        }
    }

    /// Every read applies this first, so a hold ends at its deadline whether or not a sweeper has run.
    pub fn expire(&mut self, now: Moment) -> Option<Event> {
        (self.status == Status::PendingPayment && self.expires_at <= now).then(|| {
            self.status = Status::Expired;
            Event::Expired
        })
    }

    fn require_held(&self) -> Result<(), Refusal> {
        match self.status {
            Status::PendingPayment => Ok(()),
            Status::Confirmed => Err(Refusal::AlreadyConfirmed),
            Status::Expired | Status::Released | Status::Cancelled => Err(Refusal::HoldEnded),
        }
    }

    /// Seats that stay keep their price; new ones cost what they do now.
    pub fn swap(&mut self, house: &House, seats: &[SeatNo], now: Moment) -> Ruling {
        self.require_held()?;
        if seats == self.seats {
            return Ok(None);
        }
        if self.payment_pending {
            return Err(Refusal::PaymentPending);
        }
        let kept = |seat| self.seats.binary_search(seat).ok();
        if !self.box_office && seats.iter().any(|seat| kept(seat).is_none()) {
            house.show.check_on_sale(now)?;
        }
        let price = |seat| kept(seat).map_or_else(|| house.price(*seat), |index| self.prices[index]);
        self.prices = seats.iter().map(price).collect();
        self.amount = self.prices.iter().sum();
        let from = house.layout.ids(&std::mem::replace(&mut self.seats, seats.to_vec()));
        Ok(Some(Event::SeatsSwapped { from, to: house.layout.ids(seats), amount: self.amount }))
    }

    pub fn extend(&mut self, show: &Show, payment_pending: bool, now: Moment) -> Ruling {
        self.require_held()?;
        if self.payment_pending || (self.extended && !payment_pending) {
            return Ok(None);
        }
        if payment_pending {
            let ceiling = now + TimeDelta::seconds(show.terms.payment_ceiling_seconds.into());
            self.expires_at = self.expires_at.max(ceiling);
            self.payment_pending = true;
        } else {
            self.expires_at += TimeDelta::seconds(show.terms.payment_grace_seconds.into());
            self.extended = true;
        }
        Ok(Some(Event::Extended { hold_expires_at: self.expires_at, payment_pending }))
    }

    pub fn release(&mut self) -> Ruling {
        match self.status {
            Status::PendingPayment => {
                self.status = Status::Released;
                Ok(Some(Event::Released))
            }
            Status::Confirmed => Err(Refusal::AlreadyConfirmed),
            Status::Expired | Status::Released | Status::Cancelled => Ok(None),
        }
    }

    /// What a payment of `amount` buys, provided that the seats can be had.
    pub fn judge(&self, amount: Money) -> Verdict {
        match self.status {
            Status::Confirmed => Verdict::AlreadyPaid,
            Status::Released | Status::Cancelled => Verdict::HoldLost,
            Status::PendingPayment | Status::Expired if amount == self.amount => Verdict::Accepted,
            Status::PendingPayment | Status::Expired => Verdict::AmountMismatch,
        }
    }

    pub fn settle(&mut self, payment_reference: Line, amount: Money, verdict: Verdict) -> Event {
        if verdict != Verdict::Accepted {
            return Event::PaymentRefused { payment_reference, amount, reason: verdict };
        }
        self.status = Status::Confirmed;
        Event::Confirmed { payment_reference, amount }
    }

    pub fn cancel(&mut self, by: Role, reason: Option<Text>) -> Ruling {
        match self.status {
            Status::Confirmed if by == Role::Admin => {
                self.status = Status::Cancelled;
                Ok(Some(Event::Cancelled { reason }))
            }
            Status::Confirmed => Err(Refusal::CancellationNotAllowed),
            Status::Cancelled => Ok(None),
            Status::PendingPayment | Status::Expired | Status::Released => Err(Refusal::NotConfirmed),
        }
    }
}

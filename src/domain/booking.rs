//! A booking and the rules of its life. A rule changes the booking and returns the event that says
//! so, or `None` when the call repeats an earlier one.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::booking_id::short_hash;
use super::waitlist::HANDOVER;
use super::{
    Admission, AppliedPromo, Bill, BookingId, Cancellation, Charge, Contact, Event, Id, Moment,
    Money, Payment, Refusal, SeatNo, SeatState, Show, ShowKey, ShowWithLayout, UserId, Verdict,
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
    pub extras: Arc<Extras>,
    /// What is to be paid, or was.
    pub amount: Money,
    /// Of the request that made the booking: tells a retry from a reused key.
    pub fingerprint: i64,
    pub created_at: Moment,
    /// Until when its seats are kept.
    pub expires_at: Moment,
    /// Once a payment has started, the fan's own deadline. Seats are kept beyond it only for money in flight.
    pub grace_until: Option<Moment>,
    /// The show's cap when the hold was made, which lowering it later does not change.
    pub user_cap: i32,
    pub extended: bool,
    pub payment_pending: bool,
    pub box_office: bool,
}

/// What a plain booking does not have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    /// The show's, when the hold was made.
    pub charges: Vec<Charge>,
    pub cancellation: Cancellation,
    pub promo: Option<AppliedPromo>,
    /// The seats, with their prices, that were cancelled while others stayed.
    pub cancelled_items: Vec<(SeatNo, Money)>,
    /// How its fan got in, if the show has a waiting room.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub admission: Option<Admission>,
    /// It was made for someone on the waitlist.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_offer: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contact: Option<Contact>,
    /// How often each ticket that has been reissued was.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub reissues: BTreeMap<SeatNo, u16>,
}

pub type Ruling = Result<Option<Event>, Refusal>;

/// Of a request for these seats of this show, whatever their order and spelling.
pub fn fingerprint(show: &Id, seats: &[SeatNo], block: Option<&Id>) -> i64 {
    let request = i64::from_be_bytes(short_hash(&[show, block.map_or("", |block| block)]));
    // FNV-1a: it has to tell apart one user's mistakes, not withstand anyone.
    seats.iter().fold(request, |hash, &seat| {
        (hash ^ i64::from(seat)).wrapping_mul(0x0100_0000_01b3)
    })
}

pub(super) fn seconds(seconds: u32) -> TimeDelta {
    TimeDelta::seconds(seconds.into())
}

impl Booking {
    /// A hold at today's prices, which begins when Postgres says so.
    pub fn draft(
        id: BookingId,
        user_id: UserId,
        show: &ShowWithLayout,
        seats: Vec<SeatNo>,
        fingerprint: i64,
    ) -> Self {
        let mut draft = Self {
            id,
            show_id: show.id.clone(),
            show_key: show.key,
            user_id,
            status: Status::PendingPayment,
            prices: vec![],
            seats: vec![],
            extras: show.extras.clone(),
            amount: 0,
            fingerprint,
            created_at: Moment::UNIX_EPOCH,
            expires_at: Moment::UNIX_EPOCH + seconds(show.terms.hold_seconds),
            grace_until: None,
            user_cap: show.terms.max_seats_per_user as i32,
            extended: false,
            payment_pending: false,
            box_office: false,
        };
        draft.seat_draft(show, seats);
        draft
    }

    pub fn seat_draft(&mut self, show: &ShowWithLayout, seats: Vec<SeatNo>) {
        self.prices = seats.iter().map(|&seat| show.price(seat)).collect();
        self.seats = seats;
        self.add_up();
    }

    pub fn check_amount(&self, most: Option<Money>) -> Result<(), Refusal> {
        if most.is_some_and(|most| self.amount > most) {
            Err(Refusal::PriceChanged {
                amount: self.amount,
            })
        } else {
            Ok(())
        }
    }

    /// Every seat that the amount is for, with its price, in layout order.
    pub(super) fn bought(&self) -> Vec<(SeatNo, Money)> {
        let mut items: Vec<_> = self
            .seats
            .iter()
            .copied()
            .zip(self.prices.iter().copied())
            .collect();
        items.extend(&self.extras.cancelled_items);
        items.sort_unstable();
        items
    }

    /// Whether the amount is just the sum of the prices.
    pub fn has_plain_bill(&self) -> bool {
        self.extras.charges.is_empty() && self.extras.promo.is_none()
    }

    pub fn bill(&self) -> Bill<'_> {
        let prices: Vec<_> = self.bought().into_iter().map(|(_, price)| price).collect();
        Bill::new(
            &prices,
            self.extras.promo.as_ref().map(|promo| promo.discount),
            &self.extras.charges,
        )
    }

    fn add_up(&mut self) {
        self.amount = if self.has_plain_bill() {
            self.prices.iter().sum()
        } else {
            self.bill().total()
        };
    }

    /// `None` leaves it as it is.
    pub fn set_contact(&mut self, contact: Option<&Contact>) {
        if contact.is_some() {
            Arc::make_mut(&mut self.extras).contact = contact.cloned();
        }
    }

    pub fn hold_time(&self) -> TimeDelta {
        self.expires_at - self.created_at
    }

    pub fn begin(&mut self, now: Moment) {
        self.created_at = now;
        self.expires_at = now + self.hold_time();
    }

    /// Until when the fan may change the hold, or start to pay.
    pub fn fans_deadline(&self) -> Moment {
        self.grace_until
            .map_or(self.expires_at, |grace| grace.min(self.expires_at))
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

    /// For when no money is in flight: ends a hold that was only being kept in case some was.
    pub fn stop_waiting_for_payment(&mut self, now: Moment) -> Option<Event> {
        if self.status == Status::PendingPayment && self.fans_deadline() <= now {
            self.expires_at = now;
        }
        self.expire(now)
    }

    pub fn require_held(&self, now: Moment) -> Result<(), Refusal> {
        match self.status {
            Status::PendingPayment if now < self.fans_deadline() => Ok(()),
            Status::Confirmed => Err(Refusal::AlreadyConfirmed),
            _ => Err(Refusal::HoldEnded),
        }
    }

    /// Seats that stay keep their price; new ones cost what they do now.
    pub fn swap(&mut self, show: &ShowWithLayout, seats: &[SeatNo], now: Moment) -> Ruling {
        self.require_held(now)?;
        if seats == self.seats {
            return Ok(None);
        }
        if self.payment_pending {
            return Err(Refusal::PaymentPending);
        }
        let kept = |seat| self.seats.binary_search(seat).ok();
        if !self.box_office && seats.iter().any(|seat| kept(seat).is_none()) {
            show.check_on_sale(now)?;
        }
        let price = |seat| kept(seat).map_or_else(|| show.price(*seat), |index| self.prices[index]);
        self.prices = seats.iter().map(price).collect();
        let from = show
            .layout
            .ids(&std::mem::replace(&mut self.seats, seats.to_vec()));
        self.add_up();
        Ok(Some(Event::SeatsSwapped {
            from,
            to: show.layout.ids(seats),
            amount: self.amount,
        }))
    }

    /// Puts a code on the hold, in place of any other, or takes it off.
    pub fn set_promo(&mut self, promo: Option<AppliedPromo>, now: Moment) -> Ruling {
        self.require_held(now)?;
        let code = promo.as_ref().map(|promo| promo.code.clone());
        if code.as_ref() == self.extras.promo.as_ref().map(|promo| &promo.code) {
            return Ok(None);
        }
        if self.payment_pending {
            return Err(Refusal::PaymentPending);
        }
        Arc::make_mut(&mut self.extras).promo = promo;
        self.add_up();
        Ok(Some(Event::PromoChanged {
            code,
            amount: self.amount,
        }))
    }

    fn grant_grace(&mut self, show: &Show) {
        if !std::mem::replace(&mut self.extended, true) {
            self.expires_at += seconds(show.terms.payment_grace_seconds);
        }
    }

    fn keep_to_ceiling(&mut self, show: &Show, now: Moment) {
        let handover = if self.extras.is_offer {
            HANDOVER
        } else {
            TimeDelta::zero()
        };
        self.expires_at = self
            .expires_at
            .max(now + seconds(show.terms.payment_ceiling_seconds) + handover);
    }

    pub fn extend(&mut self, show: &Show, payment_pending: bool, now: Moment) -> Ruling {
        self.require_held(now)?;
        if self.payment_pending || ((self.extended || self.extras.is_offer) && !payment_pending) {
            return Ok(None);
        }
        if payment_pending {
            self.keep_to_ceiling(show, now);
            // No gateway can say when the caller's own payment is over.
            self.payment_pending = true;
            self.grace_until = self.extras.is_offer.then(|| self.expires_at - HANDOVER);
        } else {
            self.grant_grace(show);
        }
        Ok(Some(Event::Extended {
            hold_expires_at: self.expires_at,
            payment_pending,
        }))
    }

    /// The first payment gives the fan the grace, and keeps the seats to the ceiling.
    pub fn start_payment(&mut self, show: &Show, payment: &Payment, now: Moment) -> Event {
        if self.grace_until.is_none() && !self.payment_pending {
            self.grant_grace(show);
            self.grace_until = Some(self.expires_at);
            self.keep_to_ceiling(show, now);
        } else if self.is_untouched_offer() {
            // Others are waiting, so an offer gets no grace.
            self.extended = true;
            self.keep_to_ceiling(show, now);
        }
        Event::PaymentStarted {
            payment_id: payment.id,
            gateway: payment.gateway,
            amount: payment.amount,
        }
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

    /// What the payment buys, provided that the seats can be had.
    pub fn judge(&self, show: &Show, payment: &Payment) -> Verdict {
        let is_right = (payment.amount, payment.currency) == (self.amount, show.terms.currency);
        match self.status {
            Status::Confirmed => Verdict::AlreadyPaid,
            Status::Released | Status::Cancelled => Verdict::HoldLost,
            Status::PendingPayment | Status::Expired if is_right => Verdict::Accepted,
            Status::PendingPayment | Status::Expired => Verdict::AmountMismatch,
        }
    }

    pub fn settle(&mut self, show: &ShowWithLayout, payment: &Payment, verdict: Verdict) -> Event {
        let payment_id = payment.id;
        let payment_reference = payment.reference.clone();
        let amount = payment.amount;
        if verdict != Verdict::Accepted {
            return Event::PaymentRefused {
                payment_id,
                payment_reference,
                amount,
                reason: verdict,
            };
        }
        self.status = Status::Confirmed;
        Event::Confirmed {
            seats: show.layout.ids(&self.seats),
            payment_id,
            payment_reference,
            amount,
        }
    }
}

//! Offering seats that come back to those who wait for them. An offer is a hold like any other.

use std::sync::Arc;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::booking::seconds;
use super::{
    Booking, BookingId, Contact, Counts, Event, Layout, Line, Moment, SeatNo, ShowWithLayout,
    Status, UserId,
};

/// How long an offer's seats are kept past its deadline, for a worker to pass them on.
pub(super) const HANDOVER: TimeDelta = TimeDelta::seconds(60);

#[derive(Clone, Debug)]
pub struct WaitlistEntry {
    /// Rises in the order of joining.
    pub id: i64,
    pub user_id: UserId,
    pub count: i32,
    pub category: Option<Line>,
    pub contact: Option<Contact>,
    pub offer: Option<BookingId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WaitlistState {
    Waiting,
    /// Seats are held for the fan.
    Offered,
    Bought,
    /// The offer ran out or was declined, or the sale has ended. While it has not, the fan may join again, at the back.
    Lapsed,
}

impl WaitlistEntry {
    /// Which of `freed`, which are in order, the party would get: neighbours if there are enough.
    pub fn choose(&self, layout: &Layout, freed: &[SeatNo]) -> Option<Vec<SeatNo>> {
        let fits = |&seat: &SeatNo| {
            self.category
                .as_ref()
                .is_none_or(|category| layout.category_of(seat) == category)
        };
        let fitting: Vec<_> = freed.iter().copied().filter(fits).collect();
        let gaps = |seats: &&[SeatNo]| {
            seats
                .windows(2)
                .filter(|pair| !layout.are_neighbours(pair[0], pair[1]))
                .count()
        };
        fitting
            .windows(self.count as usize)
            .min_by_key(gaps)
            .map(<[_]>::to_vec)
    }

    /// A draft, at the prices of a full house. `key` is never used again.
    pub fn draft_offer(&self, show: &ShowWithLayout, seats: Vec<SeatNo>, key: &Line) -> Booking {
        let demand_level = show.price_list.demand_level(Counts {
            sold: 1,
            ..Counts::default()
        });
        let show = ShowWithLayout {
            demand_level,
            ..show.clone()
        };
        let mut offer = Booking::draft(
            BookingId::new(&self.user_id, key),
            self.user_id.clone(),
            &show,
            seats,
            0,
        );
        offer.expires_at = offer.created_at + seconds(show.terms.waitlist_offer_seconds) + HANDOVER;
        Arc::make_mut(&mut offer.extras).is_offer = true;
        offer.set_contact(self.contact.as_ref());
        offer
    }
}

impl Booking {
    /// Sets the fan's deadline on an offer that has just been made.
    pub fn make_offer(&mut self, show: &ShowWithLayout) -> Event {
        self.grace_until = Some((self.expires_at - HANDOVER).min(show.sale.end));
        Event::Offered {
            seats: show.layout.ids(&self.seats),
            hold_expires_at: self.fans_deadline(),
        }
    }

    /// An offer for which no payment has begun.
    pub fn is_untouched_offer(&self) -> bool {
        self.extras.is_offer && !self.extended && !self.payment_pending
    }

    /// When a live offer is to be passed on. Money that may be in flight puts that off until the ceiling.
    pub fn offer_ends_at(&self) -> Option<Moment> {
        let end = if self.is_untouched_offer() {
            self.fans_deadline()
        } else {
            self.expires_at - HANDOVER
        };
        (self.extras.is_offer && self.status == Status::PendingPayment).then_some(end)
    }

    pub fn lapse_offer(&mut self, now: Moment) -> Option<Event> {
        self.offer_ends_at().filter(|&end| end <= now)?;
        self.expires_at = now;
        self.expire(now)
    }

    pub fn waitlist_state(&self) -> WaitlistState {
        match self.status {
            Status::PendingPayment => WaitlistState::Offered,
            Status::Confirmed => WaitlistState::Bought,
            Status::Expired | Status::Released | Status::Cancelled => WaitlistState::Lapsed,
        }
    }
}

//! One command's work on one booking. Rules change the booking; recording their event makes its
//! seats and tickets follow.

use super::{Batch, Effects, NoEffect, Outcome, Record, TicketRow};
use crate::domain::{
    Event, Moment, Origin, Refund, Role, SeatNo, SeatRow, SeatState, ShowWithLayout,
};

pub(super) struct Edit<'a> {
    pub batch: &'a Batch,
    pub show: &'a ShowWithLayout,
    pub now: Moment,
    pub by: Role,
    /// A copy, so that a refusal leaves the batch as it was.
    pub record: Record,
    pub effects: Effects,
    /// The place in `record.payments` of the one that the caller is told about.
    pub payment: Option<usize>,
    pub is_new_payment: bool,
    pub changed_refunds: Vec<Refund>,
    /// The booking's seats, and their state, at the last event.
    seats: Vec<SeatNo>,
    seat_state: SeatState,
    /// An expiry that nobody has written down yet.
    expiry: Option<Event>,
}

impl<'a> Edit<'a> {
    pub fn open(batch: &'a Batch, record: &Record, by: Role) -> Self {
        let now = batch.stored.now;
        let mut record = record.clone();
        let expiry = record.booking.expire(now);
        Self {
            batch,
            show: &batch.stored.shows[&record.booking.show_key],
            now,
            by,
            effects: Effects::default(),
            payment: None,
            is_new_payment: false,
            changed_refunds: Vec::new(),
            seats: record.booking.seats(),
            seat_state: record.booking.seat_state(),
            expiry,
            record,
        }
    }

    pub fn close(mut self) -> (Outcome, Effects) {
        self.add_expiry_event();
        let outcome = Outcome {
            booking: self.record.booking.clone(),
            show: self.show.clone(),
            payment: self
                .payment
                .map(|index| self.record.payments[index].clone()),
            is_new_payment: self.is_new_payment,
            changed_refunds: self.changed_refunds,
        };
        self.effects
            .records
            .insert(self.record.booking.id, self.record);
        (outcome, self.effects)
    }

    pub fn is_show_cancelled(&self) -> bool {
        self.batch.stored.cancelled_shows.contains(&self.show.key)
    }

    /// Keeps what a rule has done to the booking. Refuses if one of its seats cannot be had.
    pub fn add_event(&mut self, event: Event) -> Result<(), NoEffect> {
        self.add_expiry_event();
        self.move_seats()?;
        self.effects
            .add_event(&self.record.booking, self.show, event, self.by);
        Ok(())
    }

    pub fn add_event_if_any(&mut self, event: Option<Event>) -> Result<(), NoEffect> {
        event.map_or(Ok(()), |event| self.add_event(event))
    }

    /// It moves no seat: a claim that has lapsed is free already.
    pub fn add_expiry_event(&mut self) {
        if let Some(expiry) = self.expiry.take() {
            self.effects
                .add_event(&self.record.booking, self.show, expiry, Role::System);
        }
    }

    pub fn seat(&self, seat: SeatNo) -> SeatRow {
        let key = (self.show.key, seat);
        self.effects
            .seats
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.batch.seat(key))
    }

    /// The booking's own ticket for the seat.
    pub fn ticket(&self, seat: SeatNo) -> Option<TicketRow> {
        let ticket = self.batch.ticket((self.show.key, seat));
        ticket.filter(|ticket| ticket.booking == self.record.booking.id)
    }

    fn move_seats(&mut self) -> Result<(), NoEffect> {
        let seats = self.record.booking.seats();
        let state = self.record.booking.seat_state();
        if seats == self.seats && state == self.seat_state {
            return Ok(());
        }
        let kept = if state == SeatState::Free {
            &[][..]
        } else {
            &seats
        };
        let stay_sold = state == SeatState::Sold && self.seat_state == SeatState::Sold;
        if !stay_sold {
            self.claim(kept, state)?;
        }
        for seat in std::mem::take(&mut self.seats) {
            if kept.binary_search(&seat).is_err() {
                self.give_up(seat);
            }
        }
        self.seats = seats;
        self.seat_state = state;
        Ok(())
    }

    fn claim(&mut self, seats: &[SeatNo], state: SeatState) -> Result<(), NoEffect> {
        let booking = self.record.booking.id;
        let mut taken = Vec::new();
        for &seat in seats {
            let row = self.seat(seat);
            if !row.is_open_to(booking) {
                taken.push(seat);
            }
            self.effects
                .seats
                .insert((self.show.key, seat), row.next(booking, state));
            if state == SeatState::Sold {
                let ticket = TicketRow {
                    booking,
                    issue: 0,
                    checked_in_at: None,
                };
                self.effects
                    .tickets
                    .insert((self.show.key, seat), Some(ticket));
            }
        }
        if taken.is_empty() {
            Ok(())
        } else {
            Err(self.show.unavailable(&taken).into())
        }
    }

    fn give_up(&mut self, seat: SeatNo) {
        let key = (self.show.key, seat);
        let booking = &self.record.booking;
        let was_sold = self.seat_state == SeatState::Sold;
        if was_sold && self.ticket(seat).is_some() {
            self.effects.tickets.insert(key, None);
        }
        let row = self.seat(seat);
        if row.owner == booking.id {
            self.effects
                .seats
                .insert(key, row.next(booking.id, SeatState::Free));
            if was_sold || booking.origin == Origin::Offer {
                self.effects.returned_seats.insert(key);
            }
        }
    }
}

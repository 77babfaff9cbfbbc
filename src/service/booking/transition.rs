//! The one way in which a booking changes: lock it, apply a rule, make the seats follow, write the
//! event, commit, and tell Redis.

use super::{BookingDetails, Bookings};
use crate::domain::{
    Booking, BookingId, Caller, Event, HistoryEntry, Moment, Refusal, Role, Ruling, SeatNo,
    SeatRow, SeatState, ShowWithLayout, Status,
};
use crate::ledger::{self, Db, bookings, promos, rooms, seats};
use crate::service::Result;

/// A locked booking inside a transaction.
pub struct Transition {
    pub booking: Booking,
    pub show: ShowWithLayout,
    /// By Postgres's clock.
    pub now: Moment,
    by: Role,
    /// As Postgres has it, but for an expiry that nobody has written down yet.
    recorded: Booking,
    unrecorded_expiry: Option<Event>,
    pub(super) changed_seats: Vec<SeatRow>,
    pub(super) events: Vec<&'static str>,
}

impl Transition {
    /// Stores what a rule has done to `self.booking`. Refuses if one of its seats cannot be had.
    pub async fn record(&mut self, db: &mut Db, event: Event) -> ledger::Result<()> {
        let freed = self.move_seats(db).await?;
        if self.booking.extras.promo.is_some() || self.recorded.extras.promo.is_some() {
            promos::follow(db, &self.booking).await?;
        }
        let expiry = self
            .unrecorded_expiry
            .take()
            .map(|expiry| (expiry, Role::System));
        for (event, by) in expiry.into_iter().chain([(event, self.by)]) {
            self.events.push(event.name());
            let entry = HistoryEntry {
                event,
                at: self.now,
                by,
            };
            bookings::save(db, &self.booking, &entry, self.show.terms.test).await?;
        }
        let before = std::mem::replace(&mut self.recorded, self.booking.clone());
        if let (Some(admission), Status::PendingPayment | Status::Expired, Status::Confirmed) = (
            self.booking.extras.admission,
            before.status,
            self.booking.status,
        ) {
            rooms::note_finish(db, admission).await?;
        }
        if !freed.is_empty() && (before.status == Status::Confirmed || before.extras.is_offer) {
            Box::pin(self.offer(db, freed)).await?;
        }
        Ok(())
    }

    pub async fn record_any(&mut self, db: &mut Db, event: Option<Event>) -> ledger::Result<()> {
        match event {
            Some(event) => self.record(db, event).await,
            None => Ok(()),
        }
    }

    /// Takes over what is left to do, after the commit, for another booking changed in this transaction.
    pub(super) fn absorb(&mut self, other: Self) {
        self.changed_seats.extend(other.changed_seats);
        self.events.extend(other.events);
    }

    /// Returns those that it freed.
    async fn move_seats(&mut self, db: &mut Db) -> ledger::Result<Vec<SeatNo>> {
        let Booking { id, show_key, .. } = self.booking;
        let before = self.recorded.seat_state();
        let after = self.booking.seat_state();
        if (before, &self.recorded.seats) == (after, &self.booking.seats) {
            return Ok(vec![]);
        }
        let kept = if after == SeatState::Free {
            &[][..]
        } else {
            &self.booking.seats
        };
        if !kept.is_empty() {
            // Even the seats that it has: its deadline may pass, and someone take one, at any moment.
            let claimed = if *kept == self.recorded.seats && before != SeatState::Free {
                seats::renew(db, show_key, kept, id, after).await?
            } else {
                seats::claim(db, show_key, kept, id, after).await?
            };
            self.show.require_all(kept, &claimed)?;
            self.changed_seats.extend(claimed);
        }
        let given_up: Vec<_> = self
            .recorded
            .seats
            .iter()
            .copied()
            .filter(|seat| kept.binary_search(seat).is_err())
            .collect();
        let rows = seats::free(db, show_key, &given_up, id).await?;
        let mut freed: Vec<_> = rows.iter().map(|row| row.seat).collect();
        freed.sort_unstable();
        self.changed_seats.extend(rows);

        if before == SeatState::Sold {
            seats::unsell(db, show_key, &given_up, id).await?;
        } else if after == SeatState::Sold {
            let sold_already = seats::sell(db, &self.booking).await?;
            if !sold_already.is_empty() {
                tracing::error!(booking = %id, "ticket_seat stopped a double sale that show_seat let through");
                return Err(self.show.unavailable(&sold_already, None).into());
            }
        }
        Ok(freed)
    }
}

impl Bookings {
    /// Runs `work` on the locked booking. If it fails, nothing that it did remains.
    pub async fn transition<T>(
        &self,
        caller: &Caller,
        id: BookingId,
        work: impl AsyncFnOnce(&mut Db, &mut Transition) -> ledger::Result<T> + Clone,
    ) -> Result<(BookingDetails, T)> {
        let commit = self.ledger.transact(async move |db| {
            let mut transition = self.open(db, caller, id).await?;
            let value = work(db, &mut transition).await?;
            Ok((transition, value))
        });
        let (
            Transition {
                booking,
                show,
                changed_seats,
                events,
                ..
            },
            value,
        ) = commit.await?;
        self.inventory.copy_now(&show, &changed_seats).await;
        for event in events {
            metrics::counter!("hotseat_transitions_total", "event" => event).increment(1);
        }
        Ok((self.details(booking, show), value))
    }

    /// A transition that is one pure rule.
    pub(super) async fn apply_rule(
        &self,
        caller: &Caller,
        id: BookingId,
        rule: impl Fn(&mut Booking, &ShowWithLayout, Moment) -> Ruling + Sync,
    ) -> Result<BookingDetails> {
        let change = self.transition(caller, id, async |db, locked| {
            let event = rule(&mut locked.booking, &locked.show, locked.now)?;
            locked.record_any(db, event).await
        });
        Ok(change.await?.0)
    }

    pub(super) async fn open(
        &self,
        db: &mut Db,
        caller: &Caller,
        id: BookingId,
    ) -> ledger::Result<Transition> {
        let stored = bookings::lock(db, id)
            .await?
            .filter(|stored| caller.may_see(&stored.booking.user_id));
        let bookings::Stored {
            mut booking, now, ..
        } = stored.ok_or(Refusal::NotFound("booking"))?;
        let show = self
            .catalog
            .show_with_key(&booking.show_id, booking.show_key)
            .await?;
        let unrecorded_expiry = booking.expire(now);
        let recorded = booking.clone();
        Ok(Transition {
            booking,
            show,
            now,
            by: caller.role,
            recorded,
            unrecorded_expiry,
            changed_seats: vec![],
            events: vec![],
        })
    }
}

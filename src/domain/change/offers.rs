//! Offering seats that come back to the waitlist, in the batch that frees them. So neither store
//! ever shows them as free.

use std::collections::BTreeMap;

use super::Batch;
use crate::domain::{Role, SeatNo, SeatState, ShowKey, WaitlistEntry};

impl Batch {
    /// For each show with an open waitlist, the seats that its fans may be offered, in order.
    pub fn seats_to_offer(&self) -> BTreeMap<ShowKey, Vec<SeatNo>> {
        let mut seats: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for &(key, seat) in &self.effects.returned_seats {
            let show = &self.stored.shows[&key];
            let is_open = show.terms.waitlist
                && show.check_on_sale(self.stored.now).is_ok()
                && !self.stored.cancelled_shows.contains(&key);
            let is_free = self.seat((key, seat)).state == SeatState::Free;
            // Nobody on the list has asked for accessible seats.
            if is_open && is_free && !show.layout.seat(seat).accessible {
                seats.entry(key).or_default().push(seat);
            }
        }
        seats
    }

    /// Takes the entry's seats out of `free`, unless they do not suit it or it is at its cap.
    pub fn offer(&mut self, key: ShowKey, entry: &WaitlistEntry, free: &mut Vec<SeatNo>) {
        let show = &self.stored.shows[&key];
        let Some(seats) = entry.choose(&show.layout, free) else {
            return;
        };
        let (offer, event) = entry.offer(show, &seats, self.stored.now);
        let has: usize = self
            .other_holdings(offer.id, key)
            .map(|(_, other)| other.seats)
            .sum();
        if has + seats.len() > offer.user_cap as usize {
            return;
        }
        for &seat in &seats {
            let row = self.seat((key, seat)).next(offer.id, offer.seat_state());
            self.effects.seats.insert((key, seat), row);
        }
        free.retain(|seat| seats.binary_search(seat).is_err());
        self.effects.add_event(&offer, show, event, Role::System);

        self.effects.records.insert(offer.id, offer.into());
    }
}

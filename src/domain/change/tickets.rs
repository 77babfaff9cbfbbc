//! Changes to one ticket of a sale.

use super::edit::Edit;
use super::{NoEffect, TicketRow};
use crate::domain::{Event, SeatNo};

impl Edit<'_> {
    /// A ticket that has been used stays used.
    pub fn reissue_ticket(&mut self, seat: SeatNo) -> Result<(), NoEffect> {
        let reissued = self.record.booking.reissue(self.show, seat)?;
        if let Some((ticket, item)) = self.ticket(seat).zip(self.record.booking.active_item(seat)) {
            let ticket = TicketRow {
                issue: item.issue,
                ..ticket
            };
            self.effects
                .tickets
                .insert((self.show.key, seat), Some(ticket));
        }
        self.add_event(reissued)
    }

    pub fn undo_check_in(&mut self, seat: SeatNo) -> Result<(), NoEffect> {
        self.record.booking.require_ticket(seat)?;
        let Some(used) = self
            .ticket(seat)
            .filter(|ticket| ticket.checked_in_at.is_some())
        else {
            return Ok(());
        };
        let ticket = TicketRow {
            checked_in_at: None,
            ..used
        };
        self.effects
            .tickets
            .insert((self.show.key, seat), Some(ticket));
        self.add_event(Event::CheckInUndone {
            seat: self.show.layout.seat(seat).id.clone(),
        })
    }
}

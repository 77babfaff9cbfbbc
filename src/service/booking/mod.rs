//! The life of a booking: [`hold`] makes it, and every later change goes through [`transition`].

mod box_office;
mod cancel;
mod changes;
mod confirm;
mod hold;
mod offers;
mod promos;
mod reads;
mod refunds;
mod request;
mod sweeper;
mod transition;

use std::sync::Arc;

pub use self::reads::{Filter, Record};
pub use self::request::HoldRequest;
pub use self::transition::Transition;
use super::catalog::Catalog;
use super::inventory::Inventory;
use crate::domain::{Booking, RoomTokens, ShowWithLayout, Ticket, TicketCodes};
use crate::ledger::Ledger;

pub struct Bookings {
    ledger: Ledger,
    searches: Ledger,
    catalog: Arc<Catalog>,
    inventory: Arc<Inventory>,
    room_tokens: Arc<RoomTokens>,
    pub(super) codes: TicketCodes,
}

/// A booking with the show that gives its seats their names.
pub struct BookingDetails {
    pub booking: Booking,
    pub show: ShowWithLayout,
    pub tickets: Vec<Ticket>,
}

impl Bookings {
    pub fn new(
        ledger: &Ledger,
        catalog: Arc<Catalog>,
        inventory: Arc<Inventory>,
        room_tokens: Arc<RoomTokens>,
        codes: TicketCodes,
    ) -> Self {
        Self {
            ledger: ledger.clone(),
            searches: ledger.separate_pool(1, reads::SEARCH_DEADLINE),
            catalog,
            inventory,
            room_tokens,
            codes,
        }
    }

    pub fn details(&self, booking: Booking, show: ShowWithLayout) -> BookingDetails {
        BookingDetails {
            tickets: self.codes.tickets(&booking, &show),
            booking,
            show,
        }
    }
}

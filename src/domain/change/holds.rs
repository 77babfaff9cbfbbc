//! Changes to a hold that has not been paid for.

use super::Undecided;
use super::edit::Edit;
use crate::domain::{Refusal, SeatNo, ShowWithLayout};

impl Edit<'_> {
    pub fn swap(&mut self, seats: &[SeatNo], priced: &ShowWithLayout) -> Result<(), Undecided> {
        let swapped = self.record.booking.swap(priced, seats, self.now)?;
        self.record_any(swapped)
    }

    pub fn extend(&mut self, payment_pending: bool) -> Result<(), Undecided> {
        let extended = self
            .record
            .booking
            .extend(self.show, payment_pending, self.now)?;
        // Only a hold that has run out can have lost a seat.
        self.record_any(extended)
            .map_err(|_| Refusal::HoldEnded.into())
    }

    pub fn release(&mut self) -> Result<(), Undecided> {
        let released = self.record.booking.release()?;
        self.record_any(released)
    }

    pub fn expire(&mut self) -> Result<(), Undecided> {
        self.record_expiry();
        let lapsed = self.record.booking.lapse_offer(self.now);
        self.record_any(lapsed)
    }

    pub fn decline_offer(&mut self) -> Result<(), Undecided> {
        self.expire()?;
        if self.record.booking.is_hold() {
            self.release()?;
        }
        Ok(())
    }
}

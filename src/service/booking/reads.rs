//! Reading bookings.

use std::time::Duration;

use compact_str::CompactString;

use super::{BookingDetails, Bookings};
use crate::domain::change::Record;
use crate::domain::{
    Booking, BookingId, Caller, HistoryEntry, Id, Line, Payment, Reference, Refund, Refusal, Role,
    Status, UserId,
};
use crate::ledger;
use crate::ledger::bookings::{self, Search};
use crate::service::page::timed_cursor;
use crate::service::{Page, Paging, Result};

/// An admin's filter may have to go through every booking there is.
pub(super) const SEARCH_DEADLINE: Duration = Duration::from_secs(30);

/// A booking with all that has happened to it.
pub struct FullDetails {
    pub details: BookingDetails,
    pub payments: Vec<Payment>,
    pub refunds: Vec<Refund>,
    pub history: Vec<HistoryEntry>,
}

pub struct Filter {
    pub show_id: Option<Id>,
    pub user_id: Option<UserId>,
    pub status: Option<Status>,
    pub seat: Option<CompactString>,
    pub reference: Option<Reference>,
    pub payment_reference: Option<Line>,
}

impl Bookings {
    pub async fn find(&self, caller: &Caller, id: BookingId) -> Result<BookingDetails> {
        let found = self
            .by_id
            .get(id)
            .await?
            .filter(|booking| caller.may_see(&booking.user_id));
        self.with_its_show(found.ok_or(Refusal::NotFound("booking"))?)
            .await
    }

    async fn with_its_show(&self, booking: Booking) -> Result<BookingDetails> {
        let show = self.catalog.show_with_key(booking.show_key).await?;
        Ok(self.details(booking, show))
    }

    pub async fn find_in_full(&self, caller: &Caller, id: BookingId) -> Result<FullDetails> {
        let found = (self.records.get(id).await?)
            .filter(|found| caller.may_see(&found.record.booking.user_id))
            .ok_or(Refusal::NotFound("booking"))?;
        let Record {
            booking,
            payments,
            refunds,
        } = found.record;
        let mut details = self.with_its_show(booking).await?;
        for ticket in &mut details.tickets {
            let place = found
                .check_ins
                .binary_search_by_key(&ticket.id.seat, |&(seat, _)| seat);
            ticket.checked_in_at = place.ok().map(|place| found.check_ins[place].1);
        }
        Ok(FullDetails {
            details,
            payments,
            refunds,
            history: found.history,
        })
    }

    /// Newest first. Only an admin sees beyond one user's.
    pub async fn list(
        &self,
        caller: &Caller,
        filter: Filter,
        paging: &Paging,
    ) -> Result<Page<BookingDetails>> {
        let (user, ledger) = match (caller.role, filter.user_id) {
            (Role::Admin, user) => (user.or(caller.user.clone()), &self.searches),
            (_, Some(user)) if user != *caller.fan()? => {
                return Err(Refusal::Forbidden("the admin key").into());
            }
            _ => (Some(caller.fan()?.clone()), &self.ledger),
        };
        let show = match &filter.show_id {
            Some(show) => match self.catalog.show(show).await {
                Err(ledger::Error::Refused(_)) => {
                    return Ok(Page {
                        items: vec![],
                        next_cursor: None,
                    });
                }
                show => Some(show?),
            },
            None => None,
        };
        let seat = match (filter.seat, &show) {
            (Some(seat), Some(show)) => Some(show.layout.resolve(&[seat], 1)?[0]),
            (Some(_), None) => return Err(Refusal::invalid("seat: also name the show_id").into()),
            (None, _) => None,
        };
        let search = Search {
            user,
            show: show.map(|show| show.key),
            seat,
            status: filter.status,
            reference: filter.reference,
            payment_reference: filter.payment_reference,
            before: paging.after_time()?.map(|(time, id)| (time, BookingId(id))),
            limit: paging.rows_to_fetch()?,
        };
        let mut found = Vec::new();
        for booking in ledger
            .run(async |db| bookings::search(db, &search).await)
            .await?
        {
            found.push(self.with_its_show(booking).await?);
        }
        Ok(Page::new(found, search.limit, |last| {
            timed_cursor(last.booking.created_at, last.booking.id)
        }))
    }
}

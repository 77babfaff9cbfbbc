//! Reading bookings.

use std::time::Duration;

use compact_str::CompactString;
use foldhash::HashMap;

use super::{BookingDetails, Bookings};
use crate::domain::{
    Booking, BookingId, Caller, HistoryEntry, Id, Line, Payment, Reference, Refund, Refusal, Role,
    Status, UserId,
};
use crate::ledger::bookings::{self, Search};
use crate::ledger::{self, events, payments, refunds, tickets};
use crate::service::page::timed_cursor;
use crate::service::{Page, Paging, Result};

const MAX_HISTORY: i64 = 200;

/// An admin's filter may have to go through every booking there is.
pub(super) const SEARCH_DEADLINE: Duration = Duration::from_secs(30);

/// A booking with all that has happened to it.
pub struct Record {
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
        let booking = self
            .ledger
            .run(async |db| bookings::get(db, id).await)
            .await?;
        self.seat(
            booking
                .filter(|booking| caller.may_see(&booking.user_id))
                .ok_or(Refusal::NotFound("booking"))?,
        )
        .await
    }

    async fn seat(&self, booking: Booking) -> Result<BookingDetails> {
        let show = self
            .catalog
            .show_with_key(&booking.show_id, booking.show_key)
            .await?;
        Ok(self.details(booking, show))
    }

    pub async fn record(&self, caller: &Caller, id: BookingId) -> Result<Record> {
        let mut details = self.find(caller, id).await?;
        let read = self.ledger.run(async |db| {
            if !details.tickets.is_empty() {
                let used: HashMap<_, _> = tickets::check_ins(db, &details.booking, false)
                    .await?
                    .into_iter()
                    .collect();
                details.tickets.iter_mut().for_each(|ticket| {
                    ticket.checked_in_at = used.get(&ticket.id.seat).copied().flatten()
                });
            }
            let payments = payments::of_booking(db, id).await?;
            let refunds = refunds::of_booking(db, id).await?;
            Ok(Record {
                details,
                payments,
                refunds,
                history: events::history(db, id, MAX_HISTORY).await?,
            })
        });
        Ok(read.await?)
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
            found.push(self.seat(booking).await?);
        }
        Ok(Page::new(found, search.limit, |last| {
            timed_cursor(last.booking.created_at, last.booking.id)
        }))
    }
}

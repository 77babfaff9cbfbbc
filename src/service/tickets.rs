//! Printing tickets, reissuing them, and checking them in.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use super::booking::{BookingDetails, Bookings};
use super::catalog::Catalog;
use super::{Error, Result};
use crate::domain::change::Action;
use crate::domain::{
    BookingId, Caller, Id, Line, Refusal, ShowStatus, ShowWithLayout, Ticket, TicketFault, TicketId,
};
use crate::formats::{ShowNames, ticket_pdf};
pub use crate::ledger::tickets::Attendance;
use crate::ledger::{Ledger, tickets, venues};

const MAX_WAITING_PRINTS: usize = 256;

pub struct Tickets {
    ledger: Ledger,
    catalog: Arc<Catalog>,
    bookings: Arc<Bookings>,
    pub(super) operator: Arc<str>,
    /// PDFs are made one at a time, which leaves the other cores to holds.
    print_turn: Semaphore,
    print_queue: Semaphore,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Scan {
    code: String,
    /// The show at this door.
    show_id: Id,
    /// New for each scan. Sent again with the same code, it gets the first answer.
    scan_id: Option<Line>,
}

#[derive(Serialize, ToSchema)]
pub struct CheckIn {
    ticket_id: TicketId,
    #[schema(value_type = String)]
    seat: CompactString,
    category: Line,
    checked_in_at: DateTime<Utc>,
}

fn ticket_of(details: BookingDetails, id: TicketId) -> Result<Ticket> {
    Ok(details
        .tickets
        .into_iter()
        .find(|ticket| ticket.id == id)
        .ok_or(Refusal::NotFound("ticket"))?)
}

impl Tickets {
    pub fn new(
        ledger: &Ledger,
        catalog: Arc<Catalog>,
        bookings: Arc<Bookings>,
        operator: &str,
    ) -> Self {
        let print_turn = Semaphore::new(1);
        let print_queue = Semaphore::new(MAX_WAITING_PRINTS);
        Self {
            ledger: ledger.clone(),
            catalog,
            bookings,
            operator: operator.into(),
            print_turn,
            print_queue,
        }
    }

    pub async fn ticket(&self, caller: &Caller, id: TicketId) -> Result<Ticket> {
        ticket_of(self.bookings.find(caller, id.booking).await?, id)
    }

    pub(super) async fn names(ledger: &Ledger, show: &Id) -> Result<ShowNames> {
        let (movie, theatre, screen) = ledger
            .run(async |db| venues::names_of_show(db, show).await)
            .await?;
        Ok(ShowNames {
            title: movie.title,
            theatre: theatre.name,
            address: theatre.address,
            screen,
        })
    }

    pub async fn pdf(&self, caller: &Caller, id: BookingId) -> Result<Vec<u8>> {
        let BookingDetails { show, tickets, .. } = self.bookings.find(caller, id).await?;
        if tickets.is_empty() {
            return Err(Refusal::NotFound("tickets: the booking is not a sale").into());
        }
        self.print(Self::names(&self.ledger, &show.id).await?, show, tickets)
            .await
    }

    pub(super) async fn print(
        &self,
        names: ShowNames,
        show: ShowWithLayout,
        tickets: Vec<Ticket>,
    ) -> Result<Vec<u8>> {
        let _place = self
            .print_queue
            .try_acquire()
            .map_err(|_| Error::OVERLOADED)?;
        let _turn = self.print_turn.acquire().await;
        let operator = self.operator.clone();
        let printing = tokio::task::spawn_blocking(move || {
            ticket_pdf::render(&operator, &names, &show, &tickets)
        });
        printing
            .await
            .map_err(|error| Error::Internal(error.to_string().into()))
    }

    /// A ticket that has been used stays used.
    pub async fn reissue(&self, caller: &Caller, id: TicketId) -> Result<Ticket> {
        let action = Action::ReissueTicket(id.seat);
        ticket_of(self.bookings.change(caller, id.booking, action).await?, id)
    }

    pub async fn check_in(&self, scan: &Scan) -> Result<CheckIn> {
        let checked = self.admit(scan).await;
        let outcome = match &checked {
            Ok(_) => "admitted",
            Err(Error::Refused(Refusal::AlreadyCheckedIn { .. })) => "used",
            Err(Error::Refused(_)) => "invalid",
            Err(_) => "unavailable",
        };
        metrics::counter!("hotseat_scans_total", "outcome" => outcome).increment(1);
        checked
    }

    async fn admit(&self, scan: &Scan) -> Result<CheckIn> {
        let decoded = self
            .bookings
            .codes
            .read(&scan.code)
            .ok_or(Refusal::InvalidTicket(TicketFault::Forged))?;
        let ShowWithLayout { show, layout, .. } = self.catalog.show(&scan.show_id).await?;
        if decoded.show != show.key {
            return Err(Refusal::InvalidTicket(TicketFault::WrongShow).into());
        }
        let is_cancelled = show.terms.status == ShowStatus::Cancelled;
        let (checked_in_at, is_first) = self
            .ledger
            .run(async |db| {
                tickets::check_in(db, &decoded, scan.scan_id.as_ref(), is_cancelled).await
            })
            .await?;
        let seat = layout.seat(decoded.ticket.seat).id.clone();
        let category = layout.category_of(decoded.ticket.seat).clone();
        if is_first {
            Ok(CheckIn {
                ticket_id: decoded.ticket,
                seat,
                category,
                checked_in_at,
            })
        } else {
            Err(Refusal::AlreadyCheckedIn {
                seat,
                checked_in_at,
            }
            .into())
        }
    }

    pub async fn undo_check_in(&self, caller: &Caller, id: TicketId) -> Result<()> {
        let action = Action::UndoCheckIn(id.seat);
        self.bookings
            .writer
            .submit(caller, id.booking, action)
            .await
            .map(drop)
    }

    pub async fn attendance(&self, show: &Id) -> Result<Attendance> {
        let key = self.catalog.show(show).await?.show.key;
        Ok(self
            .ledger
            .run(async |db| tickets::attendance(db, key).await)
            .await?)
    }
}

//! Printing tickets, reissuing them, and checking them in.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use super::booking::{Bookings, Seated};
use super::catalog::Catalog;
use super::{Error, Result};
use crate::domain::{
    BookingId, Caller, Event, House, Id, Line, Refusal, ShowStatus, Ticket, TicketFault, TicketId,
};
use crate::formats::{Billing, ticket_pdf};
pub use crate::ledger::tickets::Attendance;
use crate::ledger::{Ledger, tickets, venues};

const MAX_WAITING_PRINTS: usize = 256;

pub struct Tickets {
    ledger: Ledger,
    catalog: Arc<Catalog>,
    bookings: Arc<Bookings>,
    pub(super) operator: Arc<str>,
    /// PDFs are made one at a time, which leaves the other cores to holds.
    press: Semaphore,
    press_queue: Semaphore,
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

fn ticket_of(seated: Seated, id: TicketId) -> Result<Ticket> {
    Ok(seated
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
        let (press, press_queue) = (Semaphore::new(1), Semaphore::new(MAX_WAITING_PRINTS));
        Self {
            ledger: ledger.clone(),
            catalog,
            bookings,
            operator: operator.into(),
            press,
            press_queue,
        }
    }

    pub async fn ticket(&self, caller: &Caller, id: TicketId) -> Result<Ticket> {
        ticket_of(self.bookings.find(caller, id.booking).await?, id)
    }

    pub(super) async fn billing(ledger: &Ledger, show: &Id) -> Result<Billing> {
        let (movie, theatre, screen) = ledger
            .run(async |db| venues::names_of_show(db, show).await)
            .await?;
        Ok(Billing {
            title: movie.title,
            theatre: theatre.name,
            address: theatre.address,
            screen,
        })
    }

    pub async fn pdf(&self, caller: &Caller, id: BookingId) -> Result<Vec<u8>> {
        let Seated { house, tickets, .. } = self.bookings.find(caller, id).await?;
        if tickets.is_empty() {
            return Err(Refusal::NotFound("tickets: the booking is not a sale").into());
        }
        self.print(
            Self::billing(&self.ledger, &house.show.id).await?,
            house,
            tickets,
        )
        .await
    }

    pub(super) async fn print(
        &self,
        billing: Billing,
        house: House,
        tickets: Vec<Ticket>,
    ) -> Result<Vec<u8>> {
        let _place = self
            .press_queue
            .try_acquire()
            .map_err(|_| Error::OVERLOADED)?;
        let (_turn, operator) = (self.press.acquire().await, self.operator.clone());
        let printing = tokio::task::spawn_blocking(move || {
            ticket_pdf::render(&operator, &billing, &house, &tickets)
        });
        printing
            .await
            .map_err(|error| Error::Internal(error.to_string().into()))
    }

    /// A ticket that has been used stays used.
    pub async fn reissue(&self, caller: &Caller, id: TicketId) -> Result<Ticket> {
        let reissuing = self
            .bookings
            .transition(caller, id.booking, async |db, locked| {
                let reissued = locked.booking.reissue(&locked.house, id.seat)?;
                tickets::set_issue(db, &locked.booking, id.seat).await?;
                locked.record(db, reissued).await
            });
        ticket_of(reissuing.await?.0, id)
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
        let stub = self
            .bookings
            .codes
            .read(&scan.code)
            .ok_or(Refusal::InvalidTicket(TicketFault::Forged))?;
        let House { show, layout, .. } = self.catalog.house(&scan.show_id).await?;
        if stub.show != show.key {
            return Err(Refusal::InvalidTicket(TicketFault::WrongShow).into());
        }
        let is_cancelled = show.terms.status == ShowStatus::Cancelled;
        let (checked_in_at, is_first) = self
            .ledger
            .run(async |db| tickets::check_in(db, &stub, scan.scan_id.as_ref(), is_cancelled).await)
            .await?;
        let (seat, category) = (
            layout.seat(stub.ticket.seat).id.clone(),
            layout.category_of(stub.ticket.seat).clone(),
        );
        if is_first {
            Ok(CheckIn {
                ticket_id: stub.ticket,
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
        let undoing = self
            .bookings
            .transition(caller, id.booking, async |db, locked| {
                locked.booking.require_ticket(id.seat)?;
                let was_used = tickets::undo_check_in(db, locked.booking.show_key, id.seat).await?;
                let undone = was_used.then(|| Event::CheckInUndone {
                    seat: locked.house.layout.seat(id.seat).id.clone(),
                });
                locked.record_any(db, undone).await
            });
        undoing.await.map(drop)
    }

    pub async fn attendance(&self, show: &Id) -> Result<Attendance> {
        let key = self.catalog.house(show).await?.show.key;
        Ok(self
            .ledger
            .run(async |db| tickets::attendance(db, key).await)
            .await?)
    }
}

//! Tickets. A booking has all that their codes are made from, so no code is ever stored.

use std::fmt;

use chrono::{DateTime, Utc};
use compact_str::CompactString;
use data_encoding::BASE32_NOPAD;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::signer::part;
use super::{
    Booking, BookingId, Event, Item, Phase, Refusal, SeatNo, ShowKey, ShowWithLayout, Signer,
};

/// One seat of one booking. It stays the same when the ticket is reissued.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct TicketId {
    pub booking: BookingId,
    pub seat: SeatNo,
}

impl ToSchema for TicketId {}

impl utoipa::PartialSchema for TicketId {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        String::schema()
    }
}

impl fmt::Display for TicketId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}_{}", self.booking, self.seat)
    }
}

impl Serialize for TicketId {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl TryFrom<String> for TicketId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = |(booking, seat): (&str, &str)| {
            Some(Self {
                booking: BookingId(booking.parse().ok()?),
                seat: seat.parse().ok()?,
            })
        };
        text.split_once('_')
            .and_then(parse)
            .ok_or("is not a ticket_id")
    }
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Ticket {
    #[serde(rename = "ticket_id")]
    pub id: TicketId,
    #[schema(value_type = String)]
    pub seat: CompactString,
    /// What the QR code holds. Whoever has it gets in.
    pub code: String,
    /// Only when one booking is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked_in_at: Option<DateTime<Utc>>,
}

/// What a genuine code says.
pub struct DecodedTicket {
    pub ticket: TicketId,
    pub show: ShowKey,
    /// How often the ticket had been reissued.
    pub issue: u16,
}

/// Why a code lets nobody in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, ToSchema, thiserror::Error)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TicketFault {
    #[error("the code is forged or damaged, or its key is no longer listed")]
    Forged,
    #[error("the ticket is for another show")]
    WrongShow,
    #[error("the ticket was cancelled")]
    Cancelled,
    #[error("the ticket was reissued; ask for its new code")]
    Reissued,
}

pub struct TicketCodes(Signer);

impl TicketCodes {
    pub fn new(keys: &[String]) -> Self {
        Self(Signer::new("ticket", keys))
    }

    /// None unless the booking is a sale.
    pub fn tickets(&self, booking: &Booking, show: &ShowWithLayout) -> Vec<Ticket> {
        if booking.phase != Phase::Sold {
            return Vec::new();
        }
        let ticket = |item: &Item| Ticket {
            id: TicketId {
                booking: booking.id,
                seat: item.seat,
            },
            seat: show.layout.seat(item.seat).id.clone(),
            code: self.code(booking, item),
            checked_in_at: None,
        };
        booking.active_items().map(ticket).collect()
    }

    fn code(&self, booking: &Booking, item: &Item) -> String {
        let body = [
            &booking.id.0.as_bytes()[..],
            &booking.show_key.0.to_be_bytes(),
            &item.issue.to_be_bytes(),
            &item.seat.to_be_bytes()[1..],
        ];
        // Capitals and digits pack tightest into a QR code: 66 of them are 33 modules, a quarter
        // of which may be lost.
        BASE32_NOPAD.encode(&self.0.sign(&[], body.concat()))
    }

    /// A scanner that types as a keyboard may change the case, and add a line break.
    pub fn read(&self, code: &str) -> Option<DecodedTicket> {
        let body: [u8; 29] = self.0.verify(
            &[],
            &BASE32_NOPAD
                .decode(code.trim().to_ascii_uppercase().as_bytes())
                .ok()?,
        )?;
        let ticket = TicketId {
            booking: BookingId(Uuid::from_bytes(part(&body, 0))),
            seat: SeatNo::from_be_bytes([0, body[26], body[27], body[28]]),
        };
        Some(DecodedTicket {
            ticket,
            show: ShowKey(i64::from_be_bytes(part(&body, 16))),
            issue: u16::from_be_bytes(part(&body, 24)),
        })
    }
}

impl Booking {
    /// The place in `items` of a seat that has a ticket.
    pub fn require_ticket(&self, seat: SeatNo) -> Result<usize, Refusal> {
        match self.index_of(seat) {
            Some(index) if self.phase == Phase::Sold && self.items[index].is_active() => Ok(index),
            _ => Err(Refusal::NotFound("ticket")),
        }
    }

    pub fn reissue(&mut self, show: &ShowWithLayout, seat: SeatNo) -> Result<Event, Refusal> {
        let index = self.require_ticket(seat)?;
        let item = &mut self.items[index];
        let too_often = Refusal::InUse("the ticket has been reissued too often");
        item.issue = item.issue.checked_add(1).ok_or(too_often)?;
        Ok(Event::TicketReissued {
            seat: show.layout.seat(seat).id.clone(),
        })
    }
}

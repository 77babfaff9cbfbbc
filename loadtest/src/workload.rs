//! What is asked for.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::RngExt;
use rand::rngs::SmallRng;
use serde::Serialize;

use crate::api::Target;
use crate::client::Endpoint;
use crate::venue::{SeatId, Venue};

const USERS: u32 = 1_000_000;
const SMALL_HOUSE: u32 = 250;
/// Spread publishes seats enough for this many a second, and ends early if they run out.
const SEATS_A_SECOND: f64 = 250_000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    /// Everyone on one 250-seat show whose holds last a second: nearly all are refused
    Storm,
    /// Many shows with seats enough: all are granted
    Spread,
    /// The seat map of a 250-seat show on which one connection keeps holding seats
    Seatmap,
    /// /healthz, the least that a request can cost
    Healthz,
    /// Seat maps of shows that do not exist, each with a new id
    Unknown,
}

impl Workload {
    /// Whether an answer counts.
    pub fn is_decided_by(self, status: u16) -> bool {
        match self {
            Self::Storm | Self::Spread => status == 201 || status == 409,
            Self::Seatmap | Self::Healthz => status == 200,
            Self::Unknown => status == 404,
        }
    }

    pub fn venue(self, shows: u32, party: u32, seconds: f64) -> Venue {
        match self {
            Self::Spread => {
                let seats = SEATS_A_SECOND * seconds / f64::from(shows);
                Venue::new(shows, (seats as u32).clamp(SMALL_HOUSE.max(party), 200_000), 3_600)
            }
            Self::Storm | Self::Seatmap | Self::Healthz | Self::Unknown => Venue::new(1, SMALL_HOUSE, 1),
        }
    }
}

/// A run of neighbouring seats.
#[derive(Clone, Copy)]
pub struct Seats {
    pub show: u32,
    pub first: u32,
    pub count: u32,
}

pub enum Ask {
    Hold(Seats),
    Read,
}

/// Writes the requests of one run.
pub struct Script {
    pub workload: Workload,
    pub venue: Venue,
    party: u32,
    sent: AtomicU64,
    /// For each show, a hold up to where it starts to vary.
    hold_heads: Vec<String>,
    read: String,
}

impl Script {
    pub fn new(workload: Workload, venue: &Venue, party: u32, target: &Target) -> Self {
        let Endpoint { authority, prefix, .. } = &target.endpoint;
        let hold_head = |show| {
            format!(
                "POST {prefix}{}/holds HTTP/1.1\r\nhost: {authority}\r\nauthorization: Bearer {}\r\n\
                 content-type: application/json\r\nidempotency-key: {}-",
                venue.show_path(show),
                target.booking_key,
                venue.name,
            )
        };
        let path = match workload {
            Workload::Healthz => "/healthz".into(),
            Workload::Unknown => format!("/v1/shows/{}-?/seatmap", venue.name),
            _ => venue.show_path(0) + "/seatmap",
        };
        Self {
            workload,
            venue: venue.clone(),
            party,
            sent: AtomicU64::new(0),
            hold_heads: (0..venue.shows).map(hold_head).collect(),
            read: format!("GET {prefix}{path} HTTP/1.1\r\nhost: {authority}\r\n\r\n"),
        }
    }

    /// Whether this connection's requests are what the run measures.
    pub fn measures(&self, connection: usize) -> bool {
        self.workload != Workload::Seatmap || connection != 0
    }

    /// Puts the next request in `request`. `None` when the seats have run out.
    pub fn next(
        &self,
        connection: usize,
        random: &mut SmallRng,
        request: &mut Vec<u8>,
        body: &mut Vec<u8>,
    ) -> Option<Ask> {
        request.clear();
        if self.workload == Workload::Unknown
            && let Some((before, after)) = self.read.split_once('?')
        {
            _ = write!(request, "{before}unknown-{}{after}", self.sent.fetch_add(1, Relaxed));
            return Some(Ask::Read);
        }
        if matches!(self.workload, Workload::Seatmap | Workload::Healthz) && self.measures(connection) {
            request.extend(self.read.as_bytes());
            return Some(Ask::Read);
        }
        let (number, Venue { shows, seats, .. }, count) =
            (self.sent.fetch_add(1, Relaxed), &self.venue, self.party);
        let seats = if self.workload == Workload::Spread {
            let (turn, show) = (number / u64::from(*shows), number % u64::from(*shows));
            (turn < u64::from(seats / count)).then_some(Seats {
                show: show as u32,
                first: turn as u32 * count,
                count,
            })?
        } else {
            Seats { show: 0, first: random.random_range(0..=seats - count), count }
        };

        body.clear();
        body.extend(br#"{"seats":"#);
        for seat in seats.first..seats.first + count {
            _ = write!(body, "{}\"{}\"", if seat == seats.first { '[' } else { ',' }, SeatId(seat));
        }
        body.extend(b"]}");
        request.extend(self.hold_heads[seats.show as usize].as_bytes());
        let user = random.random_range(0..USERS);
        _ = write!(
            request,
            "{number}\r\nx-user-id: loadtest-{user}\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        request.extend_from_slice(body);
        Some(Ask::Hold(seats))
    }
}

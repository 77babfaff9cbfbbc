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
    /// Joining a waiting room, each time as a new user
    Join,
    /// Asking for a place in a waiting room, as fans who were shuffled
    Poll,
}

impl Workload {
    /// Whether an answer counts.
    pub fn is_decided_by(self, status: u16) -> bool {
        match self {
            Self::Storm | Self::Spread => status == 201 || status == 409,
            Self::Seatmap | Self::Healthz | Self::Join | Self::Poll => status == 200,
            Self::Unknown => status == 404,
        }
    }

    pub fn venue(self, shows: u32, party: u32, seconds: f64) -> Venue {
        match self {
            Self::Spread => {
                let seats = SEATS_A_SECOND * seconds / f64::from(shows);
                Venue::new(
                    shows,
                    (seats as u32).clamp(SMALL_HOUSE.max(party), 200_000),
                    3_600,
                )
            }
            _ => Venue::new(1, SMALL_HOUSE, 1),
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
    join_head: String,
    polls: Vec<String>,
    /// No more requests are sent than this.
    pub most: u64,
    /// Used in turn, in place of the booking key.
    pub fan_tokens: Vec<String>,
    booking_key: String,
}

impl Script {
    pub fn new(
        workload: Workload,
        venue: &Venue,
        party: u32,
        target: &Target,
        queue_tokens: &[String],
    ) -> Self {
        let Endpoint {
            authority, prefix, ..
        } = &target.endpoint;
        let hold_head = |show| {
            format!(
                "POST {prefix}{}/holds HTTP/1.1\r\nhost: {authority}\r\n\
                 content-type: application/json\r\nidempotency-key: {}-",
                venue.show_path(show),
                venue.name,
            )
        };
        let room = venue.room_path();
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
            most: u64::MAX, fan_tokens: vec![], booking_key: target.booking_key.clone(),
join_head: format!("POST {prefix}{room}/join HTTP/1.1\r\nhost: {authority}\r\nauthorization: Bearer {}\r\ncontent-length: 0\r\nx-user-id: loadtest-", target.booking_key),
polls: queue_tokens.iter().map(|token| format!("GET {prefix}{room}/status HTTP/1.1\r\nhost: {authority}\r\nx-queue-token: {token}\r\n\r\n")).collect(),hold_heads: (0..venue.shows).map(hold_head).collect(),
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
        let number = Some(self.sent.fetch_add(1, Relaxed)).filter(|&number| number < self.most)?;
        match self.workload {
            Workload::Unknown => {
                let (before, after) = self.read.split_once('?')?;
                _ = write!(request, "{before}unknown-{number}{after}");
            }
            Workload::Seatmap | Workload::Healthz if self.measures(connection) => {
                request.extend(self.read.as_bytes())
            }
            Workload::Join => _ = write!(request, "{}{number}\r\n\r\n", self.join_head),
            Workload::Poll => {
                request.extend(self.polls[number as usize % self.polls.len()].as_bytes())
            }
            _ => return self.hold(number, random, request, body),
        }
        Some(Ask::Read)
    }

    fn hold(
        &self,
        number: u64,
        random: &mut SmallRng,
        request: &mut Vec<u8>,
        body: &mut Vec<u8>,
    ) -> Option<Ask> {
        let Venue { shows, seats, .. } = &self.venue;
        let count = self.party;
        let seats = if self.workload == Workload::Spread {
            let turn = number / u64::from(*shows);
            let show = number % u64::from(*shows);
            (turn < u64::from(seats / count)).then_some(Seats {
                show: show as u32,
                first: turn as u32 * count,
                count,
            })?
        } else {
            Seats {
                show: 0,
                first: random.random_range(0..=seats - count),
                count,
            }
        };

        body.clear();
        body.extend(br#"{"seats":"#);
        for seat in seats.first..seats.first + count {
            _ = write!(
                body,
                "{}\"{}\"",
                if seat == seats.first { '[' } else { ',' },
                SeatId(seat)
            );
        }
        body.extend(b"]}");
        request.extend(self.hold_heads[seats.show as usize].as_bytes());
        _ = match self
            .fan_tokens
            .get(number as usize % self.fan_tokens.len().max(1))
        {
            Some(token) => write!(request, "{number}\r\nauthorization: Bearer {token}"),
            None => write!(
                request,
                "{number}\r\nauthorization: Bearer {}\r\nx-user-id: loadtest-{}",
                self.booking_key,
                random.random_range(0..USERS)
            ),
        };
        _ = write!(request, "\r\ncontent-length: {}\r\n\r\n", body.len());
        request.extend_from_slice(body);
        Some(Ask::Hold(seats))
    }
}

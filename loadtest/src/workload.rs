//! What is asked for.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::RngExt;
use rand::rngs::SmallRng;
use serde::Serialize;
use uuid::Uuid;

use crate::api::Target;
use crate::venue::{PRICE, SeatId, Venue};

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
    /// A hold as in spread, and then its confirm
    Sale,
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
            Self::Sale | Self::Seatmap | Self::Healthz | Self::Join | Self::Poll => status == 200,
            Self::Unknown => status == 404,
        }
    }

    pub fn venue(self, shows: u32, party: u32, seconds: f64) -> Venue {
        match self {
            Self::Spread | Self::Sale => {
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

impl Seats {
    /// The seats of party `number`, when parties take the shows in turn and fill each from its first
    /// seat. `None` when the seats have run out.
    pub fn of_party(number: u64, venue: &Venue, count: u32) -> Option<Self> {
        let turn = number / u64::from(venue.shows);
        let show = number % u64::from(venue.shows);
        if turn >= u64::from(venue.seats / count) {
            return None;
        }
        Some(Self {
            show: show as u32,
            first: turn as u32 * count,
            count,
        })
    }
}

/// As the body of a hold or a swap.
impl std::fmt::Display for Seats {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, r#"{{"seats":["{}""#, SeatId(self.first))?;
        for seat in self.first + 1..self.first + self.count {
            write!(formatter, r#","{}""#, SeatId(seat))?;
        }
        formatter.write_str("]}")
    }
}

/// The body of a confirm. The booking's id serves as a payment reference that nobody else has.
pub struct Payment {
    pub booking: Uuid,
    pub seats: u32,
}

impl std::fmt::Display for Payment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            r#"{{"payment_reference":"{}","amount":{}}}"#,
            self.booking,
            PRICE * i64::from(self.seats)
        )
    }
}

/// The booking that an answer names, found without the cost of parsing its JSON.
pub fn booking_id(answer: &[u8]) -> Option<Uuid> {
    const FIELD: &[u8] = br#""booking_id":""#;
    let field = answer
        .windows(FIELD.len())
        .position(|bytes| bytes == FIELD)?;
    let start = field + FIELD.len();
    let id = answer.get(start..start + uuid::fmt::Hyphenated::LENGTH)?;
    Uuid::try_parse_ascii(id).ok()
}

pub enum Ask {
    Hold(Seats),
    Read,
}

/// Writes the requests of one run.
pub struct RequestWriter {
    pub workload: Workload,
    pub venue: Venue,
    party: u32,
    sent: AtomicU64,
    /// For each show, a hold up to where it starts to vary.
    hold_heads: Vec<String>,
    /// A confirm up to its booking's id, and from there to its content's length.
    confirm_head: [String; 2],
    read: String,
    join_head: String,
    polls: Vec<String>,
    /// No more requests are sent than this.
    pub most: u64,
    /// Used in turn, in place of the booking key.
    pub fan_tokens: Vec<String>,
    booking_key: String,
}

impl RequestWriter {
    pub fn new(
        workload: Workload,
        venue: &Venue,
        party: u32,
        target: &Target,
        queue_tokens: &[String],
    ) -> Self {
        let prefix = &target.endpoint.prefix;
        let name = &venue.name;
        let room = venue.room_path();
        let version_and_host = format!("HTTP/1.1\r\nhost: {}\r\n", target.endpoint.authority);
        let authorization = format!("authorization: Bearer {}\r\n", target.booking_key);
        let json = "content-type: application/json\r\n";

        let hold_head = |show: u32| {
            let path = venue.show_path(show);
            format!("POST {prefix}{path}/holds {version_and_host}{json}idempotency-key: {name}-")
        };
        let confirm_head = [
            format!("POST {prefix}/v1/bookings/"),
            format!("/confirm {version_and_host}{authorization}{json}content-length: "),
        ];
        let join_head = format!(
            "POST {prefix}{room}/join {version_and_host}{authorization}\
             content-length: 0\r\nx-user-id: loadtest-"
        );
        let poll = |token: &String| {
            format!("GET {prefix}{room}/status {version_and_host}x-queue-token: {token}\r\n\r\n")
        };
        let read_path: String = match workload {
            Workload::Healthz => "/healthz".into(),
            Workload::Unknown => format!("/v1/shows/{name}-?/seatmap"),
            _ => venue.show_path(0) + "/seatmap",
        };
        Self {
            workload,
            venue: venue.clone(),
            party,
            sent: AtomicU64::new(0),
            hold_heads: (0..venue.shows).map(hold_head).collect(),
            confirm_head,
            read: format!("GET {prefix}{read_path} {version_and_host}\r\n"),
            join_head,
            polls: queue_tokens.iter().map(poll).collect(),
            most: u64::MAX,
            fan_tokens: vec![],
            booking_key: target.booking_key.clone(),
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

    /// Puts the confirm of `booking` in `request`.
    pub fn confirm(&self, booking: Uuid, request: &mut Vec<u8>, body: &mut Vec<u8>) {
        let payment = Payment {
            booking,
            seats: self.party,
        };
        body.clear();
        _ = write!(body, "{payment}");
        let [before, after] = &self.confirm_head;
        request.clear();
        _ = write!(request, "{before}{booking}{after}{}\r\n\r\n", body.len());
        request.extend_from_slice(body);
    }

    fn hold(
        &self,
        number: u64,
        random: &mut SmallRng,
        request: &mut Vec<u8>,
        body: &mut Vec<u8>,
    ) -> Option<Ask> {
        let count = self.party;
        let seats = match self.workload {
            Workload::Spread | Workload::Sale => Seats::of_party(number, &self.venue, count)?,
            _ => Seats {
                show: 0,
                first: random.random_range(0..=self.venue.seats - count),
                count,
            },
        };

        body.clear();
        _ = write!(body, "{seats}");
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parties_take_the_shows_in_turn_until_the_seats_run_out() {
        let venue = Venue::new(2, 5, 1);
        let seats = Seats::of_party(3, &venue, 2).unwrap();
        assert_eq!(seats.show, 1);
        assert_eq!(seats.to_string(), r#"{"seats":["R0-3","R0-4"]}"#);
        assert!(Seats::of_party(4, &venue, 2).is_none());
    }

    #[test]
    fn a_bookings_id_is_found_only_when_it_is_whole() {
        let id = Uuid::from_u128(7);
        let answer = format!(r#"{{"amount":1,"booking_id":"{id}"}}"#).into_bytes();
        assert_eq!(booking_id(&answer), Some(id));
        assert_eq!(booking_id(&answer[..40]), None);
        assert_eq!(booking_id(b"{}"), None);
    }
}

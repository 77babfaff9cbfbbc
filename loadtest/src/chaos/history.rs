//! What the fans did and saw. Times are by this machine's clock, which is also Postgres's.

use chrono::{DateTime, Utc};
use serde::Deserialize;

use crate::driver::NO_ANSWER;

pub type Moment = DateTime<Utc>;

/// One user's dealings with one show, under one idempotency key.
pub struct Visit {
    pub user: String,
    pub show: u32,
    pub requests: Vec<Request>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ask {
    Hold(Vec<String>),
    /// The best seats that are free.
    Best,
    /// Whether the waitlist has made an offer.
    Offer,
    Swap(Vec<String>),
    Release,
    Confirm,
    Cancel,
}

pub struct Request {
    pub ask: Ask,
    pub sent: Moment,
    /// Or when the fan gave up.
    pub answered: Moment,
    pub status: u16,
    /// With a success.
    pub booking: Option<Booking>,
    /// With a refusal for taken seats.
    pub taken: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Booking {
    pub booking_id: String,
    pub status: String,
    pub seats: Vec<String>,
    pub amount: i64,
    pub hold_expires_at: Moment,
}

/// A fault's course.
pub struct Disturbance {
    pub began: Moment,
    pub healed: Moment,
    pub recovered: Moment,
    /// When Redis also had all its replicas again.
    pub calm: Moment,
}

impl Ask {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Hold(_) => "hold",
            Self::Best => "best",
            Self::Offer => "offer",
            Self::Swap(_) => "swap",
            Self::Release => "release",
            Self::Confirm => "confirm",
            Self::Cancel => "cancel",
        }
    }

    pub fn seats(&self) -> &[String] {
        match self {
            Self::Hold(seats) | Self::Swap(seats) => seats,
            _ => &[],
        }
    }
}

impl Request {
    /// It may have taken effect, or may yet.
    pub fn is_unknown(&self) -> bool {
        self.status == NO_ANSWER || self.status >= 500
    }
}

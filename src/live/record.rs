//! The names and packed values that `lua/include/show.lua` describes.

use std::time::Instant;

use chrono::DateTime;
use parking_lot::Mutex;
use uuid::Uuid;

use super::{Error, Result};
use crate::domain::{BookingId, Id, PAGE_SEATS, SeatNo, SeatRow, SeatState, Show, ShowWithLayout};

#[derive(Debug)]
pub(super) struct Key {
    pub name: String,
    /// In a cluster one node can hang while the others serve.
    pub timed_out_at: Mutex<Option<Instant>>,
}

impl Key {
    pub fn new(kind: &str, id: &Id, incarnation: i64) -> Self {
        Self {
            name: format!("hotseat:{{{kind}:{id}}}:{incarnation:x}"),
            timed_out_at: Mutex::default(),
        }
    }
}

/// Where Redis keeps a show.
#[derive(Debug)]
pub struct LiveShow {
    pub(super) key: Key,
    pub page_count: usize,
}

impl LiveShow {
    pub fn new(show: &ShowWithLayout) -> Self {
        Self {
            page_count: show.layout.seats.len().div_ceil(PAGE_SEATS as usize),
            ..Self::key_only(&show.show)
        }
    }

    /// Enough to forget the show by.
    pub fn key_only(show: &Show) -> Self {
        Self {
            key: Key::new("show", &show.id, show.key.0),
            page_count: 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Freshness {
    /// Never synced, or lost.
    Missing,
    /// Takes no holds until it is synced.
    Stale,
    /// Takes holds, and a sync is due.
    Ageing,
    Fresh,
}

impl Freshness {
    pub(super) fn parse(letter: Option<&[u8]>) -> Result<Self> {
        match letter {
            Some(b"F") => Ok(Self::Fresh),
            Some(b"A") => Ok(Self::Ageing),
            Some(b"S") => Ok(Self::Stale),
            Some(b"M") => Ok(Self::Missing),
            _ => Err(Error::Malformed),
        }
    }
}

pub(super) fn pack_seat(row: &SeatRow, packed: &mut Vec<u8>) {
    let (state, ends_ms) = match row.state {
        SeatState::Free => (b'f', 0.0),
        SeatState::HeldUntil(deadline) => (b'h', deadline.timestamp_millis() as f64),
        SeatState::Sold => (b's', f64::INFINITY),
        SeatState::Blocked => (b'b', f64::INFINITY),
    };
    packed.push(state);
    packed.extend(row.version.to_be_bytes());
    packed.extend(ends_ms.to_be_bytes());
    packed.extend(row.owner.0.as_bytes());
}

/// A seat as Redis has it.
#[derive(Debug)]
pub enum LiveSeat {
    Copy(SeatRow),
    Granted,
}

pub(super) fn unpack_seat(seat: SeatNo, packed: &[u8]) -> Option<LiveSeat> {
    let (state, rest) = packed.split_first()?;
    let (version, rest) = rest.split_first_chunk()?;
    let (ends_ms, owner) = rest.split_first_chunk()?;
    let state = match state {
        b'g' => return Some(LiveSeat::Granted),
        b'f' => SeatState::Free,
        b'h' => SeatState::HeldUntil(DateTime::from_timestamp_millis(
            f64::from_be_bytes(*ends_ms) as i64,
        )?),
        b's' => SeatState::Sold,
        b'b' => SeatState::Blocked,
        _ => return None,
    };
    let owner = BookingId(Uuid::from_slice(owner).ok()?);
    Some(LiveSeat::Copy(SeatRow {
        seat,
        state,
        owner,
        version: i32::from_be_bytes(*version),
    }))
}

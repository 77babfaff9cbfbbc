//! `hold.lua`.

use uuid::Uuid;

use super::script::HOLD;
use super::{Error, Freshness, Live, LiveShow, Result};
use crate::domain::{Bitmaps, BookingId, SeatNo};

/// Bounds a call's run time, and keeps its writes within what Lua can unpack.
const MAX_FIELDS: usize = 1_200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Intent {
    Hold = b'h',
    /// The booking's own seats are no obstacle, and do not count towards the cap.
    Swap = b's',
    /// Answers as for a hold, but grants nothing.
    Probe = b'p',
}

#[derive(Clone, Copy)]
pub struct Attempt<'a> {
    pub intent: Intent,
    pub booking: BookingId,
    pub seats: &'a [SeatNo],
}

/// The script's header says what each means.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Won,
    Free,
    OverCap,
    Known,
    Same(BookingId),
    Rest {
        seconds: u32,
    },
    Taken {
        seats: Vec<SeatNo>,
        yours: Option<BookingId>,
    },
}

impl Answer {
    fn parse(answer: &[u8]) -> Option<Self> {
        let booking = |bytes| Uuid::from_slice(bytes).ok().map(BookingId);
        Some(match answer {
            b"won" => Self::Won,
            b"free" => Self::Free,
            b"limit" => Self::OverCap,
            b"known" => Self::Known,
            [b'r', b'e', b's', b't', ms @ ..] => Self::Rest {
                seconds: str::from_utf8(ms)
                    .ok()?
                    .parse::<u32>()
                    .ok()?
                    .div_ceil(1_000),
            },
            [b's', b'a', b'm', b'e', owner @ ..] => Self::Same(booking(owner)?),
            _ => {
                let (yours, seats) = answer.strip_prefix(b"taken")?.split_at_checked(16)?;
                let seats = str::from_utf8(seats)
                    .ok()?
                    .split(',')
                    .skip(1)
                    .map(|seat| seat.parse().ok());
                let yours = booking(yours).filter(|&yours| yours != BookingId::NOBODY);
                Self::Taken {
                    seats: seats.collect::<Option<_>>()?,
                    yours,
                }
            }
        })
    }
}

/// What the script needs of the show's terms.
#[derive(Clone, Copy)]
pub struct Limits {
    pub cap: u32,
    pub hold_seconds: u32,
}

/// When the bitmaps are to come back with the answers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mapping {
    Never,
    IfTaken,
    Always,
}

pub struct Decisions {
    pub freshness: Freshness,
    pub answers: Vec<Answer>,
    pub bitmaps: Option<Bitmaps>,
}

impl Live {
    /// Answers as many of the attempts, from the first, as fit in one short call: none if the show needs a sync.
    pub async fn hold(
        &self,
        show: &LiveShow,
        limits: Limits,
        mapping: Mapping,
        attempts: impl Iterator<Item = Attempt<'_>> + Clone,
    ) -> Result<Decisions> {
        let attempts = attempts.scan(0, |fields, attempt| {
            *fields += 1 + attempt.seats.len();
            (*fields <= MAX_FIELDS).then_some(attempt)
        });
        let mut requests = Vec::with_capacity(64);
        for attempt in attempts.clone() {
            requests.push(attempt.intent as u8);
            requests.extend(attempt.booking.0.as_bytes());
            requests.extend((attempt.seats.len() as u16).to_be_bytes());
        }
        let mut terms = [b"nta"[mapping as usize]; 13];
        terms[..12].copy_from_slice(
            [
                limits.cap,
                1_000 * limits.hold_seconds,
                show.page_count as u32,
            ]
            .map(u32::to_be_bytes)
            .as_flattened(),
        );
        let call = self.call::<Vec<Vec<u8>>>(&HOLD, &show.key, move |command| {
            command.arg(&terms).arg(&requests);
            for attempt in attempts.clone() {
                command.arg(&attempt.booking.user_tag()).arg(attempt.seats);
            }
        });
        let mut reply = call.await?.into_iter();
        let freshness = Freshness::parse(reply.next())?;
        let bitmaps = reply
            .next()
            .zip(reply.next())
            .filter(|(held, _)| !held.is_empty())
            .map(|(held, sold)| Bitmaps { held, sold });
        let answers = reply
            .map(|answer| Answer::parse(&answer))
            .collect::<Option<_>>();
        Ok(Decisions {
            freshness,
            answers: answers.ok_or(Error::Malformed)?,
            bitmaps,
        })
    }
}

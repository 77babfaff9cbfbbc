//! `hold.lua`.

use smallvec::SmallVec;
use uuid::Uuid;

use super::script::HOLD;
use super::{Error, Freshness, Live, LiveShow, Result};
use crate::domain::{BookingId, SeatNo};

/// A usual party's seats need no allocation.
pub type Seats = SmallVec<[SeatNo; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Intent {
    Hold = b'h',
    /// The booking's own seats are no obstacle, and do not count towards the cap.
    Swap = b's',
    /// Answers as for a hold, but grants nothing.
    Probe = b'p',
}

/// A request for seats.
pub struct Ask {
    pub intent: Intent,
    pub booking: BookingId,
    pub seats: Seats,
}

/// The script says what each means.
#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Won {
        are_new: bool,
    },
    CouldWin,
    OverCap,
    MustRest {
        seconds: u32,
    },
    Known,
    Same(BookingId),
    Taken {
        seats: Seats,
        yours: Option<BookingId>,
    },
}

/// What the script needs of the show's terms.
#[derive(Clone, Copy)]
pub struct Limits {
    pub cap: u32,
    pub hold_seconds: u32,
}

impl Live {
    /// Answers as many of the asks, from the first, as fit in one short call: none if the show
    /// needs a sync.
    pub async fn hold(
        &self,
        show: &LiveShow,
        limits: Limits,
        asks: &[Ask],
    ) -> Result<(Freshness, Vec<Answer>)> {
        let mut requests = Vec::with_capacity(8 + 19 * asks.len());
        requests.extend(limits.cap.to_be_bytes());
        requests.extend((1_000 * limits.hold_seconds).to_be_bytes());
        for ask in asks {
            requests.push(ask.intent as u8);
            requests.extend(ask.booking.0.as_bytes());
            requests.extend((ask.seats.len() as u16).to_be_bytes());
        }
        let call = self.call::<(Vec<u8>, Vec<u8>)>(&HOLD, &show.key, |command| {
            command.arg(&requests);
            for ask in asks {
                command.arg(&ask.booking.user_tag()).arg(&*ask.seats);
            }
        });
        let (freshness, packed) = call.await?;

        let mut unread = &packed[..];
        let mut answers = Vec::with_capacity(asks.len());
        for ask in asks {
            if unread.is_empty() {
                break;
            }
            answers.push(read_answer(&mut unread, ask).ok_or(Error::Malformed)?);
        }
        Ok((Freshness::parse(Some(freshness))?, answers))
    }
}

fn read_answer(unread: &mut &[u8], ask: &Ask) -> Option<Answer> {
    let answer = match unread.split_off_first()? {
        b'n' => Answer::Won { are_new: true },
        b'w' => Answer::Won { are_new: false },
        b'f' => Answer::CouldWin,
        b'l' => Answer::OverCap,
        b'r' => {
            let milliseconds = u32::from_be_bytes(unread.split_off(..4)?.try_into().ok()?);
            Answer::MustRest {
                seconds: milliseconds.div_ceil(1_000),
            }
        }
        b'k' => Answer::Known,
        b's' => Answer::Same(read_booking(unread)?),
        b't' => {
            let yours = Some(read_booking(unread)?).filter(|&id| id != BookingId::NOBODY);
            let marks = unread.split_off(..ask.seats.len())?;
            let taken = ask
                .seats
                .iter()
                .zip(marks)
                .filter(|&(_, &mark)| mark == b'x');
            Answer::Taken {
                seats: taken.map(|(&seat, _)| seat).collect(),
                yours,
            }
        }
        _ => return None,
    };
    Some(answer)
}

fn read_booking(unread: &mut &[u8]) -> Option<BookingId> {
    Uuid::from_slice(unread.split_off(..16)?)
        .ok()
        .map(BookingId)
}

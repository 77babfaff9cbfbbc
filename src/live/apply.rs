//! `apply.lua`, and `inspect.lua`, which reads back what it wrote.

use super::record::{pack_seat, unpack_seat};
use super::script::{APPLY, INSPECT};
use super::{Error, Freshness, Live, LiveSeat, LiveShow, Result};
use crate::domain::{BookingId, SeatNo, SeatRow};

/// About a millisecond of Redis's time, after which others get their turn.
const SEATS_A_CALL: usize = 384;

impl Live {
    /// Copies rows from Postgres, and withdraws that booking's grants on those seats.
    pub async fn apply(
        &self,
        show: &LiveShow,
        rows: &[SeatRow],
        withdrawn: Option<BookingId>,
    ) -> Result<()> {
        // A seat that was held and then sold needs only its latest row.
        let mut rows = rows.to_vec();
        rows.sort_unstable_by_key(|row| (row.seat, -row.version));
        rows.dedup_by_key(|row| row.seat);
        for rows in rows.chunks(SEATS_A_CALL) {
            let mut packed = withdrawn.unwrap_or(BookingId::NOBODY).0.as_bytes().to_vec();
            rows.iter().for_each(|row| pack_seat(row, &mut packed));
            self.call::<()>(&APPLY, &show.key, |command| {
                command.arg(&packed);
                for row in rows {
                    command.arg(row.seat);
                }
            })
            .await?;
        }
        Ok(())
    }

    /// What Redis has for each seat, or `None` unless the show was fresh throughout.
    pub async fn inspect(
        &self,
        show: &LiveShow,
        seats: &[SeatNo],
    ) -> Result<Option<Vec<LiveSeat>>> {
        let mut found = Vec::with_capacity(seats.len());
        for seats in seats.chunks(SEATS_A_CALL) {
            let call = self.call::<Vec<Option<Vec<u8>>>>(&INSPECT, &show.key, |command| {
                _ = command.arg(seats)
            });
            let mut reply = call.await?.into_iter();
            if Freshness::parse(reply.next().flatten().as_deref())? <= Freshness::Stale {
                return Ok(None);
            }
            for (&seat, packed) in seats.iter().zip(reply) {
                found.push(match packed {
                    Some(packed) => unpack_seat(seat, &packed).ok_or(Error::Malformed)?,
                    None => LiveSeat::Copy(SeatRow::never_claimed(seat)),
                });
            }
        }
        Ok(Some(found))
    }
}

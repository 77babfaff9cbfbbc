//! Checks, from the answers alone, that no seat had two owners.

use std::time::Duration;

use crate::venue::{SeatId, Venue};
use crate::workload::Seats;

/// Deadlines are rounded down to a millisecond.
const ROUNDING: Duration = Duration::from_millis(2);

/// A hold that got a 201. Times count from the start of the run, by this process's clock.
pub struct Win {
    pub seats: Seats,
    pub sent: Duration,
    pub answered: Duration,
}

/// A hold began between its request and its answer, so it was surely live from the answer until the
/// hold time had passed since the request. No two such spans of one seat may overlap.
pub fn double_holds(venue: &Venue, wins: &[Win]) -> Vec<String> {
    let hold_time = Duration::from_secs(venue.hold_seconds.into()) - ROUNDING;
    let mut spans = Vec::new();
    for Win {
        seats,
        sent,
        answered,
    } in wins
        .iter()
        .filter(|win| win.answered < win.sent + hold_time)
    {
        spans.extend(
            (seats.first..seats.first + seats.count)
                .map(|seat| ((seats.show, seat), *answered, *sent + hold_time)),
        );
    }
    spans.sort_unstable();
    let overlaps = spans
        .windows(2)
        .filter(|pair| pair[0].0 == pair[1].0 && pair[1].1 < pair[0].2);
    let describe = |((show, seat), from, _)| {
        format!(
            "seat {} of show {show} had two owners at {from:.3?}",
            SeatId(seat)
        )
    };
    overlaps.map(|pair| describe(pair[1])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn win(first: u32, sent_ms: u64, answered_ms: u64) -> Win {
        let [sent, answered] = [sent_ms, answered_ms].map(Duration::from_millis);
        Win {
            seats: Seats {
                show: 0,
                first,
                count: 2,
            },
            sent,
            answered,
        }
    }

    #[test]
    fn only_holds_that_were_surely_live_together_are_a_breach() {
        let breaches = |wins: &[Win]| double_holds(&Venue::new(1, 250, 1), wins);
        assert_eq!(
            breaches(&[win(0, 0, 10), win(1, 500, 510)]),
            ["seat R0-2 of show 0 had two owners at 510.000ms"]
        );
        assert!(breaches(&[win(0, 0, 10), win(2, 500, 510)]).is_empty());
        assert!(breaches(&[win(0, 0, 10), win(1, 900, 1_001)]).is_empty());
    }
}

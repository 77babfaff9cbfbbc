//! Choosing and checking one show's seats, from a picture of which are free.
//!
//! The picture is a reading of the bitmaps, less the seats that Redis has since granted or refused.
//! It may be out of date, so callers refuse only after a survey: a reading begun after their request
//! came, which goes by no earlier memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashSet;
use rand::{Rng, RngExt};

use super::timings::{CHOOSER_MAX_AGE, CHOOSER_MEMORY};
use super::{
    BestAvailable, Bitmaps, FreeSeats, Layout, Money, Refusal, SeatNo, SeatRow, SeatState,
    ShowWithLayout,
};

#[derive(Default)]
pub struct SeatChooser {
    /// With when its reading began.
    picture: Option<(Instant, FreeSeats)>,
    /// Seats that were lately found to be taken, which the bitmaps may not show yet.
    recently_taken: VecDeque<(Instant, SeatNo)>,
    /// Seats that were chosen for a search, and about which Redis has yet to answer.
    set_aside: HashSet<SeatNo>,
}

/// One request for the best seats, over all its tries.
pub struct SeatSearch {
    wanted: BestAvailable,
    max_amount: Option<Money>,
    /// How often the seats that were chosen turned out to be taken.
    misses: u32,
    /// Those seats. The bitmaps do not show a grant, so another request's survey would free them.
    taken: Vec<SeatNo>,
    /// Seats that were chosen and that this user may not take back yet, and for how long.
    resting: Vec<SeatNo>,
    rest_seconds: u32,
}

#[derive(Debug, PartialEq)]
pub enum Choice {
    /// They are set aside until [`SeatChooser::end_choice`].
    Seats(Vec<SeatNo>),
    /// It depends on whether other searches get the seats that are set aside for them.
    Undecided,
    Refused(Refusal),
}

impl SeatSearch {
    pub fn new(wanted: BestAvailable, max_amount: Option<Money>) -> Self {
        Self {
            wanted,
            max_amount,
            misses: 0,
            taken: Vec::new(),
            resting: Vec::new(),
            rest_seconds: 0,
        }
    }

    pub fn note_miss(&mut self, taken: &[SeatNo]) {
        self.misses += 1;
        self.taken.extend(taken);
    }

    /// For its own survey, which goes by no earlier memory.
    pub fn forget_taken(&mut self) {
        self.taken.clear();
    }

    pub fn note_resting(&mut self, seats: &[SeatNo], seconds: u32) {
        self.resting.extend(seats);
        self.rest_seconds = seconds;
    }

    fn find(
        &self,
        show: &ShowWithLayout,
        free: &mut FreeSeats,
        rows_skipped: usize,
    ) -> Result<Vec<SeatNo>, Refusal> {
        let mut resting = self.resting.clone();
        resting.retain(|&seat| free.is_free(seat));
        let barred = [&resting[..], &self.taken].concat();
        let seats = free.supposing(&barred, false, |free| free.best(self.wanted, rows_skipped));
        match seats {
            Some(seats) => show.check_amount(&seats, self.max_amount).map(|()| seats),
            None if resting.is_empty() => Err(Refusal::NotEnoughSeats),
            None => Err(Refusal::must_rest(self.rest_seconds)),
        }
    }
}

impl SeatChooser {
    pub fn needs_reading(&self, now: Instant) -> bool {
        self.picture
            .as_ref()
            .is_none_or(|(read_at, _)| now > *read_at + CHOOSER_MAX_AGE)
    }

    pub fn take_reading(
        &mut self,
        layout: &Arc<Layout>,
        bitmaps: &Bitmaps,
        began: Instant,
        is_survey: bool,
    ) {
        let is_overtaken = self
            .picture
            .as_ref()
            .is_some_and(|(read_at, _)| *read_at > began);
        if is_overtaken && !is_survey {
            return;
        }
        self.forget_before(if is_survey {
            began
        } else {
            began - CHOOSER_MEMORY
        });
        let mut free = FreeSeats::new(layout.clone(), bitmaps);
        let remembered = self.recently_taken.iter().map(|(_, seat)| seat);
        let taken: Vec<_> = remembered.chain(&self.set_aside).copied().collect();
        free.set_free(&taken, false);
        self.picture = Some((began, free));
    }

    fn forget_before(&mut self, oldest: Instant) {
        while self
            .recently_taken
            .pop_front_if(|(at, _)| *at < oldest)
            .is_some()
        {}
    }

    /// For seats that Redis has just granted or refused.
    pub fn note_taken(&mut self, seats: &[SeatNo], now: Instant) {
        // Nobody has needed a picture lately, so none is kept up.
        self.picture
            .take_if(|(read_at, _)| now > *read_at + CHOOSER_MEMORY && self.set_aside.is_empty());
        let Some((_, free)) = &mut self.picture else {
            return;
        };
        let was_free = seats.iter().filter(|&&seat| free.is_free(seat));
        self.recently_taken
            .extend(was_free.map(|&seat| (now, seat)));
        free.set_free(seats, false);
    }

    /// For a change that this instance has committed.
    pub fn note_rows(&mut self, rows: &[SeatRow]) {
        let mut freed = Vec::new();
        let mut taken = Vec::new();
        for row in rows {
            match row.state {
                SeatState::Free => freed.push(row.seat),
                _ => taken.push(row.seat),
            }
        }
        freed.sort_unstable();
        self.recently_taken
            .retain(|(_, seat)| freed.binary_search(seat).is_err());
        freed.retain(|seat| !self.set_aside.contains(seat));
        if let Some((_, free)) = &mut self.picture {
            free.set_free(&freed, true);
            free.set_free(&taken, false);
        }
    }

    /// No two searches are given the same seat.
    pub fn choose(
        &mut self,
        show: &ShowWithLayout,
        search: &SeatSearch,
        random: &mut impl Rng,
    ) -> Choice {
        let Some((_, free)) = &mut self.picture else {
            return Choice::Undecided;
        };
        // Other instances like the same seats, so each miss widens the search.
        let rows_skipped = random.random_range(0..1_usize << search.misses.min(8));
        let refusal = match search.find(show, free, rows_skipped) {
            Ok(seats) => {
                free.set_free(&seats, false);
                self.set_aside.extend(&seats);
                return Choice::Seats(seats);
            }
            Err(refusal) => refusal,
        };
        let set_aside: Vec<_> = self.set_aside.iter().copied().collect();
        let may_yet_succeed = !set_aside.is_empty()
            && free.supposing(&set_aside, true, |free| search.find(show, free, 0).is_ok());
        if may_yet_succeed {
            Choice::Undecided
        } else {
            Choice::Refused(refusal)
        }
    }

    /// Puts back seats that were set aside. Call [`Self::note_taken`] next, for those that have gone.
    pub fn end_choice(&mut self, seats: &[SeatNo]) {
        for seat in seats {
            self.set_aside.remove(seat);
        }
        if let Some((_, free)) = &mut self.picture {
            free.set_free(seats, true);
        }
    }

    /// Refuses `seats` if they leave a single seat alone, and a choice nearby would not. `given_up`
    /// are those that the request would free.
    pub fn check_orphans(&mut self, seats: &[SeatNo], given_up: &[SeatNo]) -> Result<(), Refusal> {
        let Some((_, free)) = &mut self.picture else {
            return Ok(());
        };
        let mut check = |freed| free.supposing(freed, true, |free| refuse_orphans(free, seats));
        let Err(refusal) = check(given_up) else {
            return Ok(());
        };
        // The seats that are set aside may never be granted.
        let may_be_free: Vec<_> = self.set_aside.iter().chain(given_up).copied().collect();
        check(&may_be_free).map_err(|_| refusal)
    }

    /// Other runs of seats near `wanted`.
    pub fn alternatives(&self, wanted: &[SeatNo], random: &mut impl Rng) -> Vec<Vec<SeatNo>> {
        let Some((_, free)) = &self.picture else {
            return Vec::new();
        };
        free.alternatives(wanted, random)
            .into_iter()
            .map(Vec::from_iter)
            .collect()
    }
}

fn refuse_orphans(free: &mut FreeSeats, seats: &[SeatNo]) -> Result<(), Refusal> {
    let orphans = free.orphans_of(seats);
    if orphans.is_empty() || seats.iter().any(|&seat| !free.is_free(seat)) {
        return Ok(());
    }
    let Some(tidy) = free.tidy_choice(seats) else {
        return Ok(());
    };
    Err(Refusal::LeavesOrphan {
        seats: free.layout.ids(&orphans),
        alternative: free.layout.ids(&Vec::from_iter(tidy)),
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rand::SeedableRng;
    use rand::rngs::StdRng;
    use serde_json::json;

    use super::super::show::tests::show_of;
    use super::*;

    const MOMENT: Duration = Duration::from_millis(10);

    /// One row of four seats, all free in the bitmaps.
    struct Bench {
        show: ShowWithLayout,
        chooser: SeatChooser,
        start: Instant,
    }

    impl Bench {
        fn new() -> Self {
            let show = show_of(4, json!({}));
            let start = Instant::now() + CHOOSER_MEMORY;
            let mut bench = Self {
                show,
                chooser: SeatChooser::default(),
                start,
            };
            bench.read(Duration::ZERO, false);
            bench
        }

        fn read(&mut self, after: Duration, is_survey: bool) {
            let bitmaps = Bitmaps {
                held: vec![0],
                sold: vec![0],
            };
            self.chooser
                .take_reading(&self.show.layout, &bitmaps, self.start + after, is_survey);
        }

        fn choose(&mut self, search: &SeatSearch) -> Choice {
            self.chooser
                .choose(&self.show, search, &mut StdRng::seed_from_u64(1))
        }
    }

    fn party(count: u32) -> SeatSearch {
        SeatSearch::new(
            BestAvailable {
                count,
                together: true,
                ..BestAvailable::default()
            },
            None,
        )
    }

    #[test]
    fn two_searches_get_different_seats_and_a_third_waits_for_their_answers() {
        let mut bench = Bench::new();
        assert_eq!(bench.choose(&party(2)), Choice::Seats(vec![0, 1]));
        bench.read(MOMENT, true);
        assert_eq!(bench.choose(&party(2)), Choice::Seats(vec![2, 3]));
        assert_eq!(bench.choose(&party(2)), Choice::Undecided);
        assert_eq!(
            bench.choose(&party(5)),
            Choice::Refused(Refusal::NotEnoughSeats)
        );

        bench.chooser.end_choice(&[0, 1, 2, 3]);
        bench.chooser.note_taken(&[0, 1], bench.start + MOMENT);
        assert_eq!(bench.choose(&party(2)), Choice::Seats(vec![2, 3]));
    }

    #[test]
    fn a_taken_seat_is_remembered_until_a_survey_or_until_the_bitmaps_must_show_it() {
        for (after, is_survey) in [(2 * MOMENT, true), (CHOOSER_MEMORY + 2 * MOMENT, false)] {
            let mut bench = Bench::new();
            bench.chooser.note_taken(&[1], bench.start);
            bench.read(MOMENT, false);
            assert_eq!(
                bench.choose(&party(4)),
                Choice::Refused(Refusal::NotEnoughSeats)
            );
            bench.read(after, is_survey);
            assert_eq!(bench.choose(&party(4)), Choice::Seats(vec![0, 1, 2, 3]));
        }
    }

    #[test]
    fn a_seat_that_this_instance_frees_is_chosen_at_once() {
        let mut bench = Bench::new();
        bench.chooser.note_taken(&[1], bench.start);
        bench.chooser.note_rows(&[SeatRow::never_claimed(1)]);
        bench.read(MOMENT, false);
        assert_eq!(bench.choose(&party(4)), Choice::Seats(vec![0, 1, 2, 3]));
    }

    #[test]
    fn a_search_is_refused_for_its_own_reason() {
        let mut bench = Bench::new();
        let mut resting = party(4);
        resting.note_resting(&[0], 7);
        assert_eq!(
            bench.choose(&resting),
            Choice::Refused(Refusal::must_rest(7))
        );
        let thrifty = SeatSearch {
            max_amount: Some(399),
            ..party(4)
        };
        assert_eq!(
            bench.choose(&thrifty),
            Choice::Refused(Refusal::PriceChanged { amount: 400 })
        );
    }

    #[test]
    fn a_search_is_not_sent_to_the_same_grant_again_by_anothers_survey() {
        let mut bench = Bench::new();
        let mut search = party(4);
        search.note_miss(&[1]);
        bench.read(MOMENT, true);
        assert_eq!(
            bench.choose(&search),
            Choice::Refused(Refusal::NotEnoughSeats)
        );
        search.forget_taken();
        assert_eq!(bench.choose(&search), Choice::Seats(vec![0, 1, 2, 3]));
    }

    #[test]
    fn seats_that_are_only_set_aside_make_no_orphan() {
        let mut bench = Bench::new();
        bench.show = show_of(8, json!({}));
        bench.read(MOMENT, true);
        bench.chooser.set_aside.extend([3, 4, 5]);
        bench.read(2 * MOMENT, true);
        assert!(bench.chooser.check_orphans(&[0, 1], &[]).is_ok());

        bench.chooser.end_choice(&[3, 4, 5]);
        bench
            .chooser
            .note_taken(&[3, 4, 5], bench.start + 2 * MOMENT);
        assert!(bench.chooser.check_orphans(&[0, 1], &[]).is_err());
    }

    #[test]
    fn a_swap_is_judged_without_the_seats_that_it_gives_up() {
        let mut bench = Bench::new();
        bench.chooser.note_taken(&[0], bench.start);
        assert!(bench.chooser.check_orphans(&[2, 3], &[0]).is_ok());
        let refusal = bench.chooser.check_orphans(&[1, 2], &[0]).unwrap_err();
        assert!(matches!(refusal, Refusal::LeavesOrphan { seats, .. } if seats == ["A1", "A4"]));
    }
}

//! Chooses and checks seats at a show's gate, from bitmaps that come back with the hold script's answers.
//! What it knows may be out of date, so it refuses only after a survey: a reading begun after the request came.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::Request;
use crate::domain::{
    BestAvailable, Bitmaps, Booking, BookingId, FreeSeats, Layout, Money, Refusal, SeatNo, SeatRow,
    SeatState, ShowWithLayout,
};
use crate::live::{Answer, Intent, Mapping};
use crate::service::Error;

const REFRESH_AFTER: Duration = Duration::from_millis(100);
const USABLE_FOR: Duration = Duration::from_millis(250);
/// A new hold is in the bitmaps by then.
const REMEMBERED_FOR: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(5);

/// What the usher is to do for a request.
pub enum Task {
    Find {
        wanted: BestAvailable,
        max_amount: Option<Money>,
    },
    /// `own` are seats that the request would give up.
    LeaveNoOrphan { own: Vec<SeatNo> },
}

pub(super) struct SeatSearch {
    task: Task,
    show: ShowWithLayout,
    began: Instant,
    /// How often the seats that were found turned out to be taken.
    misses: u32,
    /// Seats that were found and that this user may not take back yet, and for how long.
    resting: (Vec<SeatNo>, u32),
    stance: Stance,
}

/// What becomes of an errand in one call of the script. Unless it asks, the call only tells whether it is a retry.
enum Stance {
    Ask,
    Wait,
    Refuse(Refusal),
}

pub(super) enum Next {
    GoOn,
    Again,
    Fail(Error),
}

impl SeatSearch {
    pub fn new(task: Task, show: &ShowWithLayout) -> Box<Self> {
        Box::new(Self {
            task,
            show: show.clone(),
            began: Instant::now(),
            misses: 0,
            resting: Default::default(),
            stance: Stance::Wait,
        })
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.stance, Stance::Ask)
    }

    /// Why the seats cannot be asked for, going by `vacancy`.
    fn attempt(&self, draft: &mut Booking, free_seats: &mut FreeSeats) -> Result<(), Refusal> {
        match &self.task {
            Task::Find { wanted, max_amount } => {
                // Other instances like the same seats, so each miss widens the search.
                let rows_passed_over = rand::random_range(0..1_usize << self.misses.min(8));
                let resting: Vec<_> = self
                    .resting
                    .0
                    .iter()
                    .copied()
                    .filter(|&seat| free_seats.is_free(seat))
                    .collect();
                free_seats.set_free(&resting, false);
                let seats = free_seats.best(*wanted, rows_passed_over);
                free_seats.set_free(&resting, true);
                let none_left = if resting.is_empty() {
                    Refusal::NotEnoughSeats
                } else {
                    Refusal::must_rest(self.resting.1)
                };
                draft.seat_draft(&self.show, seats.ok_or(none_left)?);
                draft.check_amount(*max_amount)
            }
            Task::LeaveNoOrphan { own } => {
                free_seats.set_free(own, true);
                let orphans = free_seats.orphans_of(&draft.seats);
                let is_at_fault =
                    !orphans.is_empty() && draft.seats.iter().all(|&seat| free_seats.is_free(seat));
                let tidy = is_at_fault
                    .then(|| free_seats.tidy_choice(&draft.seats))
                    .flatten();
                free_seats.set_free(own, false);
                let ids = |seats: &[SeatNo]| self.show.layout.ids(seats);
                tidy.map_or(Ok(()), |run| {
                    Err(Refusal::LeavesOrphan {
                        seats: ids(&orphans),
                        alternative: ids(&Vec::from_iter(run)),
                    })
                })
            }
        }
    }
}

pub(super) struct SeatChooser {
    layout: Arc<Layout>,
    free_seats: Option<(Instant, FreeSeats)>,
    /// Seats that Redis has lately granted or refused, which the bitmaps may not show yet.
    recent: VecDeque<(Instant, SeatNo)>,
}

impl SeatChooser {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self {
            layout,
            free_seats: None,
            recent: VecDeque::new(),
        }
    }

    /// Readies the requests for one call, in which no two are given the same seat. Returns when that call
    /// is to read the bitmaps, and whether as a survey.
    pub fn prepare<'a>(
        &mut self,
        requests: impl Iterator<Item = &'a mut Request>,
        is_surveyed: bool,
    ) -> (Mapping, bool) {
        let age = self
            .free_seats
            .as_ref()
            .map_or(Duration::MAX, |(read_at, _)| read_at.elapsed());
        let mut free_seats = self
            .free_seats
            .as_mut()
            .filter(|_| age < USABLE_FOR || is_surveyed)
            .map(|(_, free_seats)| free_seats);
        let mut set_aside = Vec::new();
        let mut has_errands = false;
        let mut needs_survey = false;
        for Request { errand, draft, .. } in requests {
            let Some(errand) = errand else { continue };
            let is_search = matches!(errand.task, Task::Find { .. });
            errand.stance = match free_seats
                .as_mut()
                .map(|free_seats| errand.attempt(draft, free_seats))
            {
                Some(Ok(())) => Stance::Ask,
                // Seats that are set aside may yet not be granted.
                Some(Err(refusal)) if is_surveyed && set_aside.is_empty() => {
                    Stance::Refuse(refusal)
                }
                failed => {
                    needs_survey |= failed.is_some() && !is_surveyed;
                    Stance::Wait
                }
            };
            match &mut free_seats {
                Some(free_seats) if is_search && errand.is_asking() => {
                    free_seats.set_free(&draft.seats, false);
                    set_aside.extend(&draft.seats);
                }
                _ if is_search => draft.seats.clear(),
                _ => {}
            }
            has_errands = true;
        }
        if let Some(free_seats) = free_seats {
            free_seats.set_free(&set_aside, true);
        }
        let mapping = match (age > REFRESH_AFTER, has_errands) {
            _ if needs_survey => Mapping::Always,
            (true, true) => Mapping::Always,
            (true, false) => Mapping::IfTaken,
            (false, _) => Mapping::Never,
        };
        (mapping, needs_survey)
    }

    /// Takes in what one call returned.
    pub fn learn<'a>(
        &mut self,
        bitmaps: Option<&Bitmaps>,
        is_survey: bool,
        answered: impl Iterator<Item = (&'a Request, &'a Answer)>,
    ) {
        let now = Instant::now();
        self.recent.drain(
            ..self
                .recent
                .partition_point(|&(at, _)| is_survey || now - at > REMEMBERED_FOR),
        );
        if let Some(bitmaps) = bitmaps {
            let mut free_seats = FreeSeats::new(self.layout.clone(), bitmaps);
            free_seats.set_free(
                &self
                    .recent
                    .iter()
                    .map(|&(_, seat)| seat)
                    .collect::<Vec<_>>(),
                false,
            );
            self.free_seats = Some((now, free_seats));
        }
        for (request, answer) in answered {
            let seats = match answer {
                Answer::Won | Answer::Same(_) => &request.draft.seats,
                Answer::Taken { seats, .. } => seats,
                _ => continue,
            };
            let is_news = |seat: &&SeatNo| {
                *answer == Answer::Won
                    || self
                        .free_seats
                        .as_ref()
                        .is_some_and(|(_, free_seats)| free_seats.is_free(**seat))
            };
            self.recent
                .extend(seats.iter().filter(is_news).map(|&seat| (now, seat)));
            if let Some((_, free_seats)) = &mut self.free_seats {
                free_seats.set_free(seats, false);
            }
        }
    }

    /// Takes in a change that this instance has committed.
    pub fn note(&mut self, rows: &[SeatRow]) {
        let seats = |are_free| {
            rows.iter()
                .filter(move |row| (row.state == SeatState::Free) == are_free)
                .map(|row| row.seat)
        };
        let freed: HashSet<_> = seats(true).collect();
        if !freed.is_empty() {
            self.recent.retain(|(_, seat)| !freed.contains(seat));
        }
        if let Some((_, free_seats)) = &mut self.free_seats {
            for are_free in [true, false] {
                free_seats.set_free(&seats(are_free).collect::<Vec<_>>(), are_free);
            }
        }
    }

    /// Whether the script's answer to a request stands.
    pub fn follow_up(request: &mut Request, answer: &Answer) -> Next {
        let Some(errand) = &mut request.errand else {
            return Next::GoOn;
        };
        let is_search = matches!(errand.task, Task::Find { .. });
        match (&errand.stance, answer) {
            (_, Answer::Known) if request.intent == Intent::Hold => return Next::GoOn,
            (Stance::Ask, Answer::Taken { .. } | Answer::Same(_)) if is_search => {
                errand.misses += 1
            }
            (Stance::Ask, Answer::Rest { seconds }) if is_search => {
                errand.resting.0.extend(&request.draft.seats);
                errand.resting.1 = *seconds;
            }
            (Stance::Ask, _) => return Next::GoOn,
            (Stance::Refuse(refusal), _) => return Next::Fail(refusal.clone().into()),
            (Stance::Wait, _) => {}
        }
        if errand.began.elapsed() < PATIENCE {
            Next::Again
        } else {
            Next::Fail(Error::OVERLOADED)
        }
    }

    /// The refusal of `wanted`, of which `taken` are gone.
    pub fn offer_others(
        &self,
        wanted: &[SeatNo],
        taken: &[SeatNo],
        your_booking_id: Option<BookingId>,
    ) -> Refusal {
        let runs = self
            .free_seats
            .iter()
            .flat_map(|(_, free_seats)| free_seats.alternatives(wanted, &mut rand::rng()));
        let alternatives = runs
            .map(|run| self.layout.ids(&Vec::from_iter(run)))
            .collect();
        Refusal::SeatsUnavailable {
            seats: self.layout.ids(taken),
            your_booking_id,
            alternatives,
        }
    }
}

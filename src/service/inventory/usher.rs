//! Chooses and checks seats at a show's gate, from bitmaps that come back with the hold script's answers.
//! What it knows may be out of date, so it refuses only after a survey: a reading begun after the request came.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::Request;
use crate::domain::{
    Bitmaps, Booking, BookingId, House, Layout, Money, Refusal, SeatNo, SeatRow, SeatState,
    Vacancy, Wish,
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
        wish: Wish,
        max_amount: Option<Money>,
    },
    /// `own` are seats that the request would give up.
    LeaveNoOrphan { own: Vec<SeatNo> },
}

pub(super) struct Errand {
    task: Task,
    house: House,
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

impl Errand {
    pub fn new(task: Task, house: &House) -> Box<Self> {
        Box::new(Self {
            task,
            house: house.clone(),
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
    fn attempt(&self, draft: &mut Booking, vacancy: &mut Vacancy) -> Result<(), Refusal> {
        match &self.task {
            Task::Find { wish, max_amount } => {
                // Other instances like the same seats, so each miss widens the search.
                let rows_passed_over = rand::random_range(0..1_usize << self.misses.min(8));
                let resting: Vec<_> = self
                    .resting
                    .0
                    .iter()
                    .copied()
                    .filter(|&seat| vacancy.is_free(seat))
                    .collect();
                vacancy.set_free(&resting, false);
                let seats = vacancy.best(*wish, rows_passed_over);
                vacancy.set_free(&resting, true);
                let none_left = if resting.is_empty() {
                    Refusal::NotEnoughSeats
                } else {
                    Refusal::must_rest(self.resting.1)
                };
                draft.seat_draft(&self.house, seats.ok_or(none_left)?);
                draft.check_amount(*max_amount)
            }
            Task::LeaveNoOrphan { own } => {
                vacancy.set_free(own, true);
                let orphans = vacancy.orphans_of(&draft.seats);
                let is_at_fault =
                    !orphans.is_empty() && draft.seats.iter().all(|&seat| vacancy.is_free(seat));
                let tidy = is_at_fault
                    .then(|| vacancy.tidy_choice(&draft.seats))
                    .flatten();
                vacancy.set_free(own, false);
                let ids = |seats: &[SeatNo]| self.house.layout.ids(seats);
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

pub(super) struct Usher {
    layout: Arc<Layout>,
    vacancy: Option<(Instant, Vacancy)>,
    /// Seats that Redis has lately granted or refused, which the bitmaps may not show yet.
    recent: VecDeque<(Instant, SeatNo)>,
}

impl Usher {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self {
            layout,
            vacancy: None,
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
            .vacancy
            .as_ref()
            .map_or(Duration::MAX, |(read_at, _)| read_at.elapsed());
        let mut vacancy = self
            .vacancy
            .as_mut()
            .filter(|_| age < USABLE_FOR || is_surveyed)
            .map(|(_, vacancy)| vacancy);
        let (mut set_aside, mut has_errands, mut needs_survey) = (Vec::new(), false, false);
        for Request { errand, draft, .. } in requests {
            let Some(errand) = errand else { continue };
            let is_search = matches!(errand.task, Task::Find { .. });
            errand.stance = match vacancy
                .as_mut()
                .map(|vacancy| errand.attempt(draft, vacancy))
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
            match &mut vacancy {
                Some(vacancy) if is_search && errand.is_asking() => {
                    vacancy.set_free(&draft.seats, false);
                    set_aside.extend(&draft.seats);
                }
                _ if is_search => draft.seats.clear(),
                _ => {}
            }
            has_errands = true;
        }
        if let Some(vacancy) = vacancy {
            vacancy.set_free(&set_aside, true);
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
            let mut vacancy = Vacancy::new(self.layout.clone(), bitmaps);
            vacancy.set_free(
                &self
                    .recent
                    .iter()
                    .map(|&(_, seat)| seat)
                    .collect::<Vec<_>>(),
                false,
            );
            self.vacancy = Some((now, vacancy));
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
                        .vacancy
                        .as_ref()
                        .is_some_and(|(_, vacancy)| vacancy.is_free(**seat))
            };
            self.recent
                .extend(seats.iter().filter(is_news).map(|&seat| (now, seat)));
            if let Some((_, vacancy)) = &mut self.vacancy {
                vacancy.set_free(seats, false);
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
        if let Some((_, vacancy)) = &mut self.vacancy {
            for are_free in [true, false] {
                vacancy.set_free(&seats(are_free).collect::<Vec<_>>(), are_free);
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
            .vacancy
            .iter()
            .flat_map(|(_, vacancy)| vacancy.alternatives(wanted, &mut rand::rng()));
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

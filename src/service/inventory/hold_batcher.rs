//! The line at one show's door. All who wait in it are decided by one call of the hold script.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use metrics::Histogram;
use tokio::sync::oneshot;

use super::active::ActiveShow;
use super::hot_shows::Rate;
use super::seat_chooser::{Next, SeatChooser, SeatSearch, Task};
use super::{Inventory, Outcome, Request};
use crate::domain::{Booking, Refusal, ShowWithLayout};
use crate::live::{Answer, Attempt, Decisions, Freshness, Intent, Limits};
use crate::service::{Error, Result};

/// For each show, so that a storm on one refuses nobody on another.
const MAX_WAITING: usize = 8_192;
/// Beyond this a call saves nothing a request, and the first answers could be on their way.
const MAX_BATCH: usize = 128;

static BATCH_SIZE: LazyLock<Histogram> =
    LazyLock::new(|| metrics::histogram!("hotseat_script_batch_size"));

#[derive(Default)]
pub(super) struct HoldBatcher {
    waiting: VecDeque<Request>,
    is_served: bool,
    pub asked: Rate,
    pub won: Rate,
}

impl HoldBatcher {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }
}

impl Inventory {
    /// Asks Redis for the draft's seats. A hold that wins them goes on to Postgres.
    pub async fn request(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        intent: Intent,
        draft: Booking,
        task: Option<Task>,
    ) -> Result<Outcome> {
        if !self.ledger.is_up() {
            return Err(Error::POSTGRES_DOWN);
        }
        let (reply, outcome) = oneshot::channel();
        let active = self.active(show);
        let terms = &show.terms;
        let limits = Limits {
            cap: terms.max_seats_per_user,
            hold_seconds: terms.hold_seconds,
        };
        let errand = task.map(|task| SeatSearch::new(task, show));
        let is_first = {
            let mut gate = active.gate.lock();
            gate.asked.add(1);
            if gate.len() >= MAX_WAITING {
                return Err(Error::OVERLOADED);
            }
            gate.waiting.push_back(Request {
                intent,
                draft,
                limits,
                errand,
                reply,
            });
            !std::mem::replace(&mut gate.is_served, true)
        };
        if is_first {
            tokio::spawn(self.clone().serve_gate(active));
        }
        outcome.await.unwrap_or(Err(Error::OVERLOADED))
    }

    async fn serve_gate(self: Arc<Self>, active: Arc<ActiveShow>) {
        let mut batch = VecDeque::new();
        loop {
            {
                let mut gate = active.gate.lock();
                std::mem::swap(&mut gate.waiting, &mut batch);
                gate.is_served = !batch.is_empty();
                if !gate.is_served {
                    return;
                }
            }
            if let Err(error) = self.decide(&active, &mut batch).await {
                batch
                    .drain(..)
                    .for_each(|request| request.answer(Err(error.clone())));
            }
        }
    }

    async fn decide(
        self: &Arc<Self>,
        active: &Arc<ActiveShow>,
        batch: &mut VecDeque<Request>,
    ) -> Result<()> {
        let mut syncs = 0;
        let mut is_surveyed = false;
        while let Some(limits) = batch.back().map(|latest| latest.limits) {
            let (mapping, is_survey) = active
                .seat_chooser
                .lock()
                .prepare(batch.iter_mut().take(MAX_BATCH), is_surveyed);
            if is_survey {
                Box::pin(self.copy_gathered(active)).await;
            }
            // With no room to commit, nobody is granted a seat, but those who would lose still hear so.
            let hold = if self.queue.has_room(active) {
                Intent::Hold
            } else {
                Intent::Probe
            };
            let attempts = batch.iter().take(MAX_BATCH).map(move |request| Attempt {
                intent: match request.intent {
                    _ if request
                        .errand
                        .as_ref()
                        .is_some_and(|errand| !errand.is_asking()) =>
                    {
                        Intent::Probe
                    }
                    Intent::Hold => hold,
                    intent => intent,
                },
                booking: request.draft.id,
                seats: &request.draft.seats,
            });
            let Decisions {
                freshness,
                answers,
                bitmaps,
            } = self
                .live
                .hold(&active.live, limits, mapping, attempts)
                .await?;
            match freshness {
                Freshness::Missing | Freshness::Stale if syncs == 2 => {
                    return Err(Error::KEEPS_LOSING_THE_SHOW);
                }
                Freshness::Missing | Freshness::Stale => {
                    syncs += 1;
                    Box::pin(self.sync(active, freshness)).await?;
                    continue;
                }
                Freshness::Ageing => self.refresh_in_background(active),
                Freshness::Fresh => {}
            }
            BATCH_SIZE.record(answers.len() as f64);
            active.gate.lock().won.add(
                answers
                    .iter()
                    .filter(|&answer| *answer == Answer::Won)
                    .count(),
            );
            is_surveyed |= is_survey && bitmaps.is_some();
            let mut seat_chooser = active.seat_chooser.lock();
            seat_chooser.learn(bitmaps.as_ref(), is_survey, batch.iter().zip(&answers));
            let answered = batch.drain(..answers.len()).zip(answers);
            let again: Vec<_> = answered
                .filter_map(|(request, answer)| {
                    self.pass_on(active, &seat_chooser, request, answer)
                })
                .collect();
            batch.extend(again);
        }
        Ok(())
    }

    /// Gives the request back if it is to be asked again.
    fn pass_on(
        &self,
        active: &Arc<ActiveShow>,
        seat_chooser: &SeatChooser,
        mut request: Request,
        answer: Answer,
    ) -> Option<Request> {
        let outcome =
            match (
                SeatChooser::follow_up(&mut request, &answer),
                request.intent,
                answer,
            ) {
                (Next::Again, ..) => return Some(request),
                (Next::Fail(error), ..) => Err(error),
                (_, Intent::Hold, Answer::Won) => {
                    self.queue.push(active.clone(), request);
                    return None;
                }
                (_, Intent::Hold, Answer::Free) => Err(Error::OVERLOADED),
                (.., Answer::Taken { seats, yours }) => Ok(Outcome::Lost(
                    seat_chooser.offer_others(&request.draft.seats, &seats, yours),
                )),
                (.., Answer::Rest { seconds }) => Ok(Outcome::Lost(Refusal::must_rest(seconds))),
                (.., answer) => Ok(Outcome::Answered(answer)),
            };
        request.answer(outcome);
        None
    }
}

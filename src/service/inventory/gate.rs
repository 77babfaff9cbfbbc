//! The line at one show's door. All who wait in it are decided by one call of the hold script.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock};

use metrics::Histogram;
use tokio::sync::oneshot;

use super::active::ActiveShow;
use super::heat::Rate;
use super::{Inventory, Outcome, Request};
use crate::domain::{Booking, House};
use crate::live::{Answer, Attempt, Freshness, Intent};
use crate::service::{Error, Result};

/// For each show, so that a storm on one refuses nobody on another.
const MAX_WAITING: usize = 8_192;
/// Beyond this a call saves nothing a request, and the first answers could be on their way.
const MAX_BATCH: usize = 128;

static BATCH_SIZE: LazyLock<Histogram> = LazyLock::new(|| metrics::histogram!("hotseat_script_batch_size"));

#[derive(Default)]
pub(super) struct Gate {
    waiting: VecDeque<Request>,
    is_served: bool,
    pub asked: Rate,
    pub won: Rate,
}

impl Gate {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }
}

impl Inventory {
    /// Asks Redis for the draft's seats. A hold that wins them goes on to Postgres.
    pub async fn request(self: &Arc<Self>, house: &House, intent: Intent, draft: Booking) -> Result<Outcome> {
        if !self.ledger.is_up() {
            return Err(Error::POSTGRES_DOWN);
        }
        let (reply, outcome) = oneshot::channel();
        let active = self.active(house);
        let is_first = {
            let mut gate = active.gate.lock();
            gate.asked.add(1);
            if gate.len() >= MAX_WAITING {
                return Err(Error::OVERLOADED);
            }
            gate.waiting.push_back(Request {
                intent,
                draft,
                cap: house.show.terms.max_seats_per_user,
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
                batch.drain(..).for_each(|request| request.answer(Err(error.clone())));
            }
        }
    }

    async fn decide(self: &Arc<Self>, active: &Arc<ActiveShow>, batch: &mut VecDeque<Request>) -> Result<()> {
        let mut syncs = 0;
        while let Some(cap) = batch.back().map(|latest| latest.cap) {
            // With no room to commit, nobody is granted a seat, but those who would lose still hear so.
            let hold = if self.queue.has_room(active) { Intent::Hold } else { Intent::Probe };
            let attempts = batch.iter().take(MAX_BATCH).map(move |request| Attempt {
                intent: if request.intent == Intent::Hold { hold } else { request.intent },
                booking: request.draft.id,
                seats: &request.draft.seats,
            });
            let (freshness, answers) = self.live.hold(&active.live, cap, attempts).await?;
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
            active.gate.lock().won.add(answers.iter().filter(|&answer| *answer == Answer::Won).count());
            for (request, answer) in batch.drain(..answers.len()).zip(answers) {
                match (request.intent, answer) {
                    (Intent::Hold, Answer::Won) => self.queue.push(active.clone(), request),
                    (Intent::Hold, Answer::Free) => request.answer(Err(Error::OVERLOADED)),
                    (_, answer) => request.answer(Ok(Outcome::Answered(answer))),
                }
            }
        }
        Ok(())
    }
}

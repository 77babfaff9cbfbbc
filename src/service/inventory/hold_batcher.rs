//! Asking Redis for seats. All who wait for one show are decided by one call of `hold.lua`.

use std::sync::{Arc, LazyLock};

use metrics::Histogram;
use tokio::sync::oneshot;

use super::Inventory;
use super::active::ActiveShow;
use crate::domain::{BookingId, Refusal, SeatNo, ShowWithLayout};
use crate::live::{Answer, Ask, Freshness, Intent, Limits, Seats};
use crate::service::batcher::{Batcher, Bounds};
use crate::service::{Error, Result};

/// For each show, so that a storm on one refuses nobody on another.
const MAX_WAITING: usize = 8_192;
const MAX_SYNCS_A_BATCH: usize = 2;

pub(super) static BOUNDS: Bounds<Waiting> = Bounds {
    name: "hold_batcher",
    workers: 1,
    // Beyond this a call saves nothing a request, and the first answers could be on their way.
    batch_items: 128,
    // Bounds a call's run time, and keeps its writes within what Lua can unpack.
    batch_weight: 1_200,
    weigh: |waiting| 1 + waiting.ask.seats.len(),
};

static BATCH_SIZE: LazyLock<Histogram> =
    LazyLock::new(|| metrics::histogram!("hotseat_script_batch_size"));

pub(super) type HoldBatcher = Batcher<Waiting>;

type Reply = oneshot::Sender<Result<Answer>>;

pub(super) struct Waiting {
    ask: Ask,
    limits: Limits,
    reply: Reply,
}

/// What a request for seats came to in Redis.
pub enum RedisDecision {
    Granted(Grant),
    /// The booking has been here before: the request is a retry, or has reused its key.
    Known,
    /// The user holds exactly these seats, under this booking.
    SameAs(BookingId),
    Refused(Refusal),
}

/// Seats that Redis keeps for a booking while it is on its way to Postgres.
pub struct Grant {
    pub seats: Seats,
    /// Whether Redis had no record of any of them.
    pub(super) are_new: bool,
}

impl Inventory {
    pub async fn request_seats(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        intent: Intent,
        booking: BookingId,
        seats: &[SeatNo],
    ) -> Result<RedisDecision> {
        let active = self.active(show);
        let answer = self.ask(&active, show, intent, booking, seats).await?;
        self.conclude(&active, show, seats, answer).await
    }

    /// For a request that is to get `refusal`, unless it is a retry. That must get its booking
    /// even if the show's terms have changed since.
    pub async fn refuse_unless_known(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        booking: BookingId,
        seats: &[SeatNo],
        refusal: Refusal,
    ) -> Result<RedisDecision> {
        let answer = self
            .ask(&self.active(show), show, Intent::Probe, booking, seats)
            .await?;
        Ok(match answer {
            Answer::Known => RedisDecision::Known,
            Answer::Same(own) => RedisDecision::SameAs(own),
            _ => RedisDecision::Refused(refusal),
        })
    }

    pub(super) async fn conclude(
        self: &Arc<Self>,
        active: &ActiveShow,
        show: &ShowWithLayout,
        wanted: &[SeatNo],
        answer: Answer,
    ) -> Result<RedisDecision> {
        Ok(match answer {
            Answer::Won { are_new } => {
                active.note_taken(wanted);
                RedisDecision::Granted(Grant {
                    seats: wanted.into(),
                    are_new,
                })
            }
            Answer::Known => RedisDecision::Known,
            Answer::Same(own) => RedisDecision::SameAs(own),
            Answer::Taken { seats, yours } => RedisDecision::Refused(Refusal::SeatsUnavailable {
                seats: show.layout.ids(&seats),
                your_booking_id: yours,
                alternatives: self.alternatives(active, show, wanted, &seats).await,
            }),
            Answer::OverCap => RedisDecision::Refused(show.over_cap()),
            Answer::MustRest { seconds } => RedisDecision::Refused(Refusal::must_rest(seconds)),
            // There was no room to commit it, so it was only probed.
            Answer::CouldWin => return Err(Error::OVERLOADED),
        })
    }

    pub(super) async fn ask(
        self: &Arc<Self>,
        active: &Arc<ActiveShow>,
        show: &ShowWithLayout,
        intent: Intent,
        booking: BookingId,
        seats: &[SeatNo],
    ) -> Result<Answer> {
        if !self.ledger.is_up() {
            return Err(Error::POSTGRES_DOWN);
        }
        if active.asks.len() >= MAX_WAITING {
            return Err(Error::OVERLOADED);
        }
        let ask = Ask {
            intent,
            booking,
            seats: seats.into(),
        };
        let limits = Limits {
            cap: show.terms.max_seats_per_user,
            hold_seconds: show.terms.hold_seconds,
        };
        let (reply, answer) = oneshot::channel();
        if active.asks.push(Waiting { ask, limits, reply }) {
            tokio::spawn(self.clone().decide_batches(active.clone()));
        }
        answer.await?
    }

    async fn decide_batches(self: Arc<Self>, active: Arc<ActiveShow>) {
        active
            .asks
            .work(|batch| self.decide_batch(&active, batch))
            .await;
    }

    async fn decide_batch(self: &Arc<Self>, active: &Arc<ActiveShow>, batch: Vec<Waiting>) {
        let limits = batch[batch.len() - 1].limits;
        let (mut asks, mut replies): (Vec<_>, Vec<_>) = batch
            .into_iter()
            .map(|waiting| (waiting.ask, waiting.reply))
            .unzip();
        // With no room to commit, nobody is granted a seat, but those who would lose still hear so.
        if !self.has_room_to_commit(active) {
            for ask in asks.iter_mut().filter(|ask| ask.intent == Intent::Hold) {
                ask.intent = Intent::Probe;
            }
        }
        while !asks.is_empty() {
            match self.call_script(active, limits, &asks).await {
                Ok(answers) => {
                    asks.drain(..answers.len());
                    for (reply, answer) in replies.drain(..answers.len()).zip(answers) {
                        _ = reply.send(Ok(answer));
                    }
                }
                Err(error) => {
                    for reply in replies {
                        _ = reply.send(Err(error.clone()));
                    }
                    return;
                }
            }
        }
    }

    /// Syncs the show first if Redis cannot vouch for it.
    async fn call_script(
        self: &Arc<Self>,
        active: &Arc<ActiveShow>,
        limits: Limits,
        asks: &[Ask],
    ) -> Result<Vec<Answer>> {
        let mut syncs = 0;
        loop {
            let (freshness, answers) = self.live.hold(&active.live, limits, asks).await?;
            if freshness == Freshness::Ageing {
                self.refresh_in_background(active);
            }
            if freshness >= Freshness::Ageing {
                let is_won = |answer: &&Answer| matches!(answer, Answer::Won { .. });
                active
                    .demand
                    .lock()
                    .add(answers.len(), answers.iter().filter(is_won).count());
                BATCH_SIZE.record(answers.len() as f64);
                return Ok(answers);
            }
            if syncs == MAX_SYNCS_A_BATCH {
                return Err(Error::KEEPS_LOSING_THE_SHOW);
            }
            syncs += 1;
            Box::pin(self.sync(active, freshness)).await?;
        }
    }
}

//! Asking Redis for seats. All who wait are decided by one call of `hold.lua`: those of every show,
//! or in a cluster those of one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use metrics::Histogram;
use tokio::sync::oneshot;

use super::Inventory;
use super::active::ActiveShow;
use crate::domain::{BookingId, Refusal, SeatNo, ShowWithLayout};
use crate::live::{AboutShow, Answer, Ask, Intent, Limits, Reply, Seats, ShowAsks};
use crate::service::batcher::{Batcher, Bounds};
use crate::service::{Error, Result};

/// For each show, so that a storm on one refuses nobody on another.
const MAX_WAITING: usize = 8_192;
const MAX_SYNCS_A_REQUEST: usize = 2;

pub(super) static BOUNDS: Bounds<Waiting> = Bounds {
    name: "hold_batcher",
    workers: 1,

    // Beyond this a call saves nothing a request, and the first answers could be on their way.
    batch_items: 64,
    // Bounds a call's run time, and keeps its writes within what Lua can unpack.
    batch_weight: 1_200,
    weigh: |waiting| 1 + waiting.ask.seats.len(),
};

static BATCH_SIZE: LazyLock<Histogram> =
    LazyLock::new(|| metrics::histogram!("hotseat_script_batch_size"));

pub(super) type HoldBatcher = Batcher<Waiting>;

pub(super) struct Waiting {
    ask: Ask,
    caller: WaitingCaller,
}

struct WaitingCaller {
    active: Arc<ActiveShow>,
    limits: Limits,
    reply: oneshot::Sender<Result<Reply>>,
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
        conclude(&active, show, seats, answer)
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

    /// Syncs the show first if Redis cannot vouch for it.
    pub(super) async fn ask(
        self: &Arc<Self>,
        active: &Arc<ActiveShow>,
        show: &ShowWithLayout,
        intent: Intent,
        booking: BookingId,
        seats: &[SeatNo],
    ) -> Result<Answer> {
        let mut syncs = 0;
        loop {
            let ask = Ask {
                intent,
                booking,
                seats: seats.into(),
            };
            match self.queue_ask(active, show, ask)?.await?? {
                Reply::Answered(answer) => return Ok(answer),
                Reply::AskAgain => {}
                Reply::NeedsSync(_) if syncs == MAX_SYNCS_A_REQUEST => {
                    return Err(Error::KEEPS_LOSING_THE_SHOW);
                }
                Reply::NeedsSync(found) => {
                    syncs += 1;
                    Box::pin(self.sync(active, found)).await?;
                }
                Reply::Failed(why) => {
                    return Err(Error::Internal(format!("hold.lua: {why}").into()));
                }
            }
        }
    }

    fn queue_ask(
        self: &Arc<Self>,
        active: &Arc<ActiveShow>,
        show: &ShowWithLayout,
        ask: Ask,
    ) -> Result<oneshot::Receiver<Result<Reply>>> {
        if !self.ledger.is_up() {
            return Err(Error::POSTGRES_DOWN);
        }
        if active.waiting.load(Relaxed) >= MAX_WAITING {
            return Err(Error::OVERLOADED);
        }
        active.waiting.fetch_add(1, Relaxed);
        let limits = Limits {
            cap: show.terms.max_seats_per_user,
            hold_seconds: show.terms.hold_seconds,
        };
        let (reply, replied) = oneshot::channel();
        let caller = WaitingCaller {
            active: active.clone(),
            limits,
            reply,
        };
        if active.asks.push(Waiting { ask, caller }) {
            let this = self.clone();
            let asks = active.asks.clone();
            tokio::spawn(async move { asks.work(|batch| this.decide_batch(batch)).await });
        }
        Ok(replied)
    }

    async fn decide_batch(self: &Arc<Self>, mut batch: Vec<Waiting>) {
        batch.sort_by_key(|waiting| waiting.caller.active.key);
        let (mut asks, callers): (Vec<_>, Vec<_>) = batch
            .into_iter()
            .map(|waiting| (waiting.ask, waiting.caller))
            .unzip();
        let by_show = || callers.chunk_by(|a, b| a.active.key == b.active.key);
        let began = Instant::now();

        let mut later_asks = &mut asks[..];
        let mut shows = Vec::new();
        for callers in by_show() {
            let its_asks = later_asks
                .split_off_mut(..callers.len())
                .expect("each caller has an ask");
            shows.push(self.prepare(&callers[callers.len() - 1], its_asks, began));
        }
        let replies = match self.live.hold(&shows).await {
            Ok(replies) => replies,
            Err(error) => {
                let error = Error::from(error);
                return callers
                    .into_iter()
                    .for_each(|caller| _ = caller.reply.send(Err(error.clone())));
            }
        };

        let mut later_replies = &replies.to_asks[..];
        let mut answered = 0;
        for (callers, about) in by_show().zip(replies.about_shows) {
            let its_replies = later_replies
                .split_off(..callers.len())
                .expect("each ask has a reply");
            answered += callers[0].active.demand.lock().count(its_replies);
            self.take_in(&callers[0].active, about, began);
        }
        if answered > 0 {
            BATCH_SIZE.record(answered as f64);
        }
        for (caller, reply) in callers.into_iter().zip(replies.to_asks) {
            _ = caller.reply.send(Ok(reply));
        }
    }

    fn prepare<'a>(
        &self,
        latest: &'a WaitingCaller,
        asks: &'a mut [Ask],
        now: Instant,
    ) -> ShowAsks<'a> {
        let active = &latest.active;
        active.waiting.fetch_sub(asks.len(), Relaxed);
        // With no room to commit, nobody is granted a seat, but those who would lose still hear so.
        if !self.has_room_to_commit(active) {
            for ask in asks.iter_mut().filter(|ask| ask.intent == Intent::Hold) {
                ask.intent = Intent::Probe;
            }
        }
        let wants_bitmaps = active.chooser.lock().needs_reading(now);
        ShowAsks {
            show: &active.live,
            limits: latest.limits,
            wants_bitmaps,
            asks,
        }
    }

    fn take_in(self: &Arc<Self>, active: &Arc<ActiveShow>, about: AboutShow, asked_at: Instant) {
        if about.is_sync_due {
            self.refresh_in_background(active);
        }
        if let Some(bitmaps) = about.bitmaps {
            active.take_reading(&bitmaps, asked_at, false);
        }
    }
}

pub(super) fn conclude(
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
            alternatives: active.alternatives(wanted, &seats),
        }),
        Answer::OverCap => RedisDecision::Refused(show.over_cap()),
        Answer::MustRest { seconds } => RedisDecision::Refused(Refusal::must_rest(seconds)),
        // There was no room to commit it, so it was only probed.
        Answer::CouldWin => return Err(Error::OVERLOADED),
    })
}

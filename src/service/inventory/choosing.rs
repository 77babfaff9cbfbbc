//! Feeds a show's seat chooser with readings of the bitmaps, and asks Redis for what it chooses.

use std::sync::Arc;
use std::time::{Duration, Instant};

use compact_str::CompactString;

use super::active::ActiveShow;
use super::hold_batcher::{conclude, conclude_probe};
use super::{Inventory, RedisDecision};
use crate::domain::timings::CHOOSER_MAX_AGE;
use crate::domain::{Bitmaps, BookingId, Choice, Refusal, SeatNo, SeatSearch, ShowWithLayout};
use crate::live::{Answer, Intent};
use crate::service::{Error, Result};

const MAX_SEARCH_TIME: Duration = Duration::from_secs(5);

/// Puts the seats back however the request ends.
struct SetAside<'a> {
    active: &'a ActiveShow,
    seats: &'a [SeatNo],
    taken: Vec<SeatNo>,
}

impl Drop for SetAside<'_> {
    fn drop(&mut self) {
        let mut chooser = self.active.chooser.lock();
        chooser.end_choice(self.seats);
        chooser.note_taken(&self.taken, Instant::now());
    }
}

impl ActiveShow {
    pub(super) fn note_taken(&self, seats: &[SeatNo]) {
        self.chooser.lock().note_taken(seats, Instant::now());
    }

    pub(super) fn take_reading(&self, bitmaps: &Bitmaps, began: Instant, is_survey: bool) {
        let mut chooser = self.chooser.lock();
        chooser.take_reading(&self.layout, bitmaps, began, is_survey);
        if !is_survey {
            // The bitmaps do not show these yet.
            chooser.note_rows(&self.uncopied.lock());
        }
    }

    /// Other seats for a request that has lost `taken`.
    pub(super) fn alternatives(
        &self,
        wanted: &[SeatNo],
        taken: &[SeatNo],
    ) -> Vec<Vec<CompactString>> {
        let mut chooser = self.chooser.lock();
        chooser.note_taken(taken, Instant::now());
        let runs = chooser.alternatives(wanted, &mut rand::rng());
        drop(chooser);
        runs.iter().map(|run| self.layout.ids(run)).collect()
    }
}

impl Inventory {
    /// Chooses seats and asks for them, until Redis grants some or there are none to choose.
    pub async fn request_best(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        booking: BookingId,
        mut search: SeatSearch,
    ) -> Result<RedisDecision> {
        let active = self.active(show);
        let _place = active.admit_request()?;
        let began = Instant::now();
        let mut is_surveyed = false;
        while began.elapsed() < MAX_SEARCH_TIME {
            self.keep_chooser_current(&active, show).await?;
            let choice = active
                .chooser
                .lock()
                .choose(show, &search, &mut rand::rng());
            match choice {
                Choice::Seats(seats) => {
                    match self.ask_for_choice(&active, show, booking, &seats).await? {
                        Answer::Taken { seats, .. } => search.note_miss(&seats),
                        Answer::Same(_) => search.note_miss(&seats),
                        Answer::MustRest { seconds } => search.note_resting(&seats, seconds),
                        answer => return conclude(&active, show, &seats, answer),
                    }
                }
                // The probe takes about as long as the searches that this one is waiting for.
                Choice::Undecided => {
                    if self.ask(&active, show, Intent::Probe, booking, &[]).await? == Answer::Known
                    {
                        return Ok(RedisDecision::Known);
                    }
                }
                Choice::Refused(refusal) if is_surveyed => {
                    let answer = self.ask(&active, show, Intent::Probe, booking, &[]).await?;
                    return Ok(conclude_probe(&answer, refusal));
                }
                Choice::Refused(_) => {
                    self.survey(&active, show, began).await?;
                    search.forget_taken();
                    is_surveyed = true;
                }
            }
        }
        Err(Error::OVERLOADED)
    }

    async fn ask_for_choice(
        self: &Arc<Self>,
        active: &Arc<ActiveShow>,
        show: &ShowWithLayout,
        booking: BookingId,
        seats: &[SeatNo],
    ) -> Result<Answer> {
        let mut set_aside = SetAside {
            active,
            seats,
            taken: Vec::new(),
        };
        let answer = self.ask(active, show, Intent::Hold, booking, seats).await?;
        match &answer {
            Answer::Won { .. } | Answer::Same(_) => set_aside.taken.extend(seats),
            Answer::Taken { seats, .. } => set_aside.taken.extend(seats),
            _ => {}
        }
        Ok(answer)
    }

    /// Why a fan may not choose `seats`, on a show that prevents orphans. `given_up` are those that
    /// the request would free.
    pub async fn object_to_orphans(
        self: &Arc<Self>,
        show: &ShowWithLayout,
        seats: &[SeatNo],
        given_up: &[SeatNo],
    ) -> Result<Option<Refusal>> {
        let active = self.active(show);
        let began = Instant::now();
        self.keep_chooser_current(&active, show).await?;
        if active.chooser.lock().check_orphans(seats, given_up).is_ok() {
            return Ok(None);
        }
        self.survey(&active, show, began).await?;
        Ok(active.chooser.lock().check_orphans(seats, given_up).err())
    }

    async fn keep_chooser_current(
        self: &Arc<Self>,
        active: &ActiveShow,
        show: &ShowWithLayout,
    ) -> Result<()> {
        let now = Instant::now();
        if !active.chooser.lock().needs_reading(now) {
            return Ok(());
        }
        let oldest = (now - CHOOSER_MAX_AGE).into();
        Box::pin(active.readings.since(oldest, async |_| {
            self.read_for_chooser(active, show, false).await
        }))
        .await
    }

    async fn survey(
        self: &Arc<Self>,
        active: &ActiveShow,
        show: &ShowWithLayout,
        since: Instant,
    ) -> Result<()> {
        active
            .surveys
            .since(since.into(), async |_| {
                self.read_for_chooser(active, show, true).await
            })
            .await
    }

    async fn read_for_chooser(
        self: &Arc<Self>,
        active: &ActiveShow,
        show: &ShowWithLayout,
        is_survey: bool,
    ) -> Result<()> {
        let began = Instant::now();
        let map = self.latest_seat_map(show).await?;
        active.take_reading(&map.bitmaps, began, is_survey);
        Ok(())
    }
}

//! Fans of a tiny show that keeps selling out: they queue, ask for the best seats, and join its waitlist.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use rand::prelude::*;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::history::{Ask, Request, Visit};
use crate::api::{Api, Target};
use crate::driver::NO_ANSWER;
use crate::line::Told;
use crate::venue::Venue;

const TRIES: usize = 100;
const LOOKS: usize = 12;

pub struct Queuers {
    doors: Vec<Target>,
    pub venue: Venue,
    stop: CancellationToken,
}

struct QueueNumber<'a> {
    all: &'a Queuers,
    doors: Vec<Api>,
    random: StdRng,
    visit: Visit,
}

impl Queuers {
    pub async fn publish(doors: &[Target], stop: CancellationToken) -> Result<Self> {
        let venue = Venue::new(1, 4, 2);
        let room = json!({"opens_at": Utc::now(), "admit_per_minute": 6_000, "max_active": 100, "admission_seconds": 10});
        Api::new(&doors[0])
            .admin("PUT", &venue.room_path(), &room)
            .await?;
        venue
            .publish_with(
                &doors[0],
                &json!({"waiting_room_id": venue.name, "waitlist": true, "waitlist_offer_seconds": 1}),
            )
            .await?;
        Ok(Self {
            doors: doors.to_vec(),
            venue,
            stop,
        })
    }

    pub async fn play(self: Arc<Self>, number: u32, seed: u64) -> Vec<(Vec<Told>, Visit)> {
        let new_visit = |count: usize| Visit {
            user: format!("queuer-{number}-{count}"),
            show: 0,
            requests: vec![],
        };
        let random = StdRng::seed_from_u64(seed.rotate_left(48) ^ u64::from(number));
        let mut fan = QueueNumber {
            all: &self,
            doors: self.doors.iter().map(Api::new).collect(),
            random,
            visit: new_visit(0),
        };
        let mut visits = Vec::new();
        while !self.stop.is_cancelled() {
            let mut story = Vec::new();
            if let Some(admission) = fan.queue(&mut story).await {
                fan.shop(&admission).await;
            }
            visits.push((
                story,
                std::mem::replace(&mut fan.visit, new_visit(visits.len() + 1)),
            ));
        }
        visits
    }
}

impl QueueNumber<'_> {
    /// Repeats a call until its answer is definite. Those with an `ask` go in the history.
    async fn call(
        &mut self,
        ask: Option<Ask>,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Option<Value> {
        for _ in 0..TRIES {
            let door = self.doors.choose_mut(&mut self.random)?;
            let sent = Utc::now();
            let call = async {
                match ask {
                    Some(Ask::Cancel) => door.for_admin(method, path, body).await,
                    _ => {
                        door.for_fan(&self.visit.user, "only", method, path, body)
                            .await
                    }
                }
            };
            let (status, answer) = timeout(Duration::from_secs(2), call)
                .await
                .ok()
                .and_then(Result::ok)
                .unwrap_or((NO_ANSWER, Value::Null));
            let booking =
                serde_json::from_value(answer.get("booking").unwrap_or(&answer).clone()).ok();
            self.visit.requests.extend(ask.clone().map(|ask| Request {
                ask,
                sent,
                answered: Utc::now(),
                status,
                booking,
                taken: vec![],
            }));
            if status != NO_ANSWER && status < 500 {
                return (status < 300).then_some(answer);
            }
            sleep(Duration::from_millis(200)).await;
        }
        None
    }

    async fn queue(&mut self, story: &mut Vec<Told>) -> Option<String> {
        let [join, status] = ["/join", "/status"].map(|action| self.all.venue.room_path() + action);
        let mut told: Told =
            serde_json::from_value(self.call(None, "POST", &join, &Value::Null).await?).ok()?;
        let header = format!("x-queue-token: {}\r\n", told.queue_token.as_ref()?);
        while told.state != "EXPIRED"
            && told.admission_token.is_none()
            && !self.all.stop.is_cancelled()
        {
            story.push(told.clone());
            sleep(Duration::from_millis(200)).await;
            let poll = timeout(
                Duration::from_secs(1),
                self.doors
                    .choose_mut(&mut self.random)?
                    .send("GET", &status, &header, ""),
            );
            if let Ok(Ok((200, answer))) = poll.await {
                told = serde_json::from_value(answer).ok()?;
            }
        }
        story.push(told.clone());
        told.admission_token
    }

    async fn shop(&mut self, admission: &str) -> Option<()> {
        let wish = json!({"count": self.random.random_range(1..=2), "admission_token": admission});
        let booking = match self
            .call(
                Some(Ask::Best),
                "POST",
                &(self.all.venue.show_path(0) + "/holds"),
                &wish,
            )
            .await
        {
            Some(hold) => hold,
            None => self.wait_for_offer(&wish).await?,
        };
        let id = booking["booking_id"].as_str()?;
        let path = |action| format!("/v1/bookings/{id}/{action}");
        match self.random.random_range(0..8) {
            0 => return None,
            1 => {
                self.call(Some(Ask::Release), "POST", &path("release"), &Value::Null)
                    .await
            }
            _ => {
                let paid = json!({"payment_reference": id, "amount": booking["amount"]});
                self.call(Some(Ask::Confirm), "POST", &path("confirm"), &paid)
                    .await?;
                sleep(Duration::from_millis(self.random.random_range(500..2_000))).await;
                self.call(Some(Ask::Cancel), "POST", &path("cancel"), &Value::Null)
                    .await
            }
        }
        .map(drop)
    }

    async fn wait_for_offer(&mut self, wish: &Value) -> Option<Value> {
        let waitlist = self.all.venue.show_path(0) + "/waitlist";
        self.call(None, "POST", &waitlist, wish).await?;
        for _ in 0..LOOKS {
            sleep(Duration::from_millis(200)).await;
            let mut entry = self
                .call(Some(Ask::Offer), "GET", &waitlist, &Value::Null)
                .await?;
            if entry["state"] != "WAITING" {
                return Some(entry["booking"].take());
            }
        }
        self.call(Some(Ask::Release), "DELETE", &waitlist, &Value::Null)
            .await;
        None
    }
}

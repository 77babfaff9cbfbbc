//! Fans who queue, browse, hold, abandon and pay, over a shared pool of connections.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rand::prelude::*;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::DOORS_OPEN_AFTER;
use crate::api::{Api, Target};
use crate::line::Told;

const TRIES: usize = 10;
const ABANDONING: f64 = 0.15;

pub struct Sale {
    pub show: String,
    pub room: String,
    pub stop: CancellationToken,
    pub retries: AtomicU64,
    /// Keeps these fans apart from an earlier run's.
    run: u32,
    idle: Mutex<Vec<Api>>,
    turns: Semaphore,
    hold_latencies: Mutex<Vec<Duration>>,
}

#[derive(Clone, Copy)]
enum Call<'a> {
    Get {
        headers: &'a str,
    },
    Post {
        user: &'a str,
        key: &'a str,
        body: &'a Value,
    },
}

impl Sale {
    pub fn new(target: &Target, connections: u32, show: String, room: String) -> Self {
        let idle = Mutex::new((0..connections).map(|_| Api::new(target)).collect());
        let turns = Semaphore::new(connections as usize);
        Self {
            show,
            room,
            stop: CancellationToken::new(),
            retries: 0.into(),
            run: rand::random(),
            idle,
            turns,
            hold_latencies: Mutex::default(),
        }
    }

    /// Quickest first.
    pub fn take_hold_latencies(&self) -> Vec<Duration> {
        let mut latencies =
            std::mem::take(&mut *self.hold_latencies.lock().expect("nothing panics under it"));
        latencies.sort_unstable();
        latencies
    }

    /// `None` once the sale is stopped.
    async fn pause(&self, ms: u64) -> Option<()> {
        self.stop
            .run_until_cancelled(tokio::time::sleep(Duration::from_millis(ms)))
            .await
    }

    async fn insist(&self, path: &str, call: Call<'_>) -> Option<Value> {
        for _ in 0..TRIES {
            let turn = self.turns.acquire().await.ok()?;
            let mut api = self.idle.lock().ok()?.pop()?;
            let started = Instant::now();
            let answer = match call {
                Call::Get { headers } => api.send("GET", path, headers, "").await,
                Call::Post { user, key, body } => api.for_fan(user, key, "POST", path, body).await,
            };
            if path.ends_with("/holds") {
                self.hold_latencies.lock().ok()?.push(started.elapsed());
            }
            self.idle.lock().ok()?.push(api);
            drop(turn);
            match answer {
                Ok((status @ ..500, body)) if status != 429 => return Some(body),
                _ => self.retries.fetch_add(1, Relaxed),
            };
            self.pause(1_000).await?;
        }
        None
    }

    /// Returns what the room told the fan, and the seats that they bought.
    pub async fn play(self: Arc<Self>, number: u32) -> (Vec<Told>, Vec<String>) {
        let user = format!("onsale-{:x}-{number}", self.run);
        let mut story = Vec::new();
        let mut random = SmallRng::seed_from_u64(number.into());
        // Two in three are there before the doors open.
        let arrival_ms = random.random_range(0..DOORS_OPEN_AFTER.as_millis() as u64 * 3 / 2);
        let bought = async {
            self.pause(arrival_ms).await?;
            let admission = self.queue(&user, &mut story).await?;
            self.shop(&user, &admission, &mut random).await
        };
        let bought = bought.await.unwrap_or_default();
        (story, bought)
    }

    async fn queue(&self, user: &str, story: &mut Vec<Told>) -> Option<String> {
        let join = format!("{}/join", self.room);
        let status = format!("{}/status", self.room);
        let joined = self
            .insist(
                &join,
                Call::Post {
                    user,
                    key: "join",
                    body: &Value::Null,
                },
            )
            .await?;
        let mut told: Told = serde_json::from_value(joined).ok()?;
        let header = format!("x-queue-token: {}\r\n", told.queue_token.as_ref()?);
        loop {
            story.push(told.clone());
            if !["NOT_OPEN", "WAITING"].contains(&&*told.state) {
                return told.admission_token;
            }
            self.pause(told.poll_after_ms).await?;
            told =
                serde_json::from_value(self.insist(&status, Call::Get { headers: &header }).await?)
                    .ok()?;
        }
    }

    async fn shop(
        &self,
        user: &str,
        admission: &str,
        random: &mut SmallRng,
    ) -> Option<Vec<String>> {
        let mut wish = json!({"count": random.random_range(1..=6), "admission_token": admission});
        for attempt in 0..TRIES {
            let map = format!("{}/seatmap?format=bitmap", self.show);
            let map = self.insist(&map, Call::Get { headers: "" }).await?;
            if map["availability"] == "SOLD_OUT" {
                return None;
            }
            self.pause(random.random_range(200..1_500)).await?;
            let holds = format!("{}/holds", self.show);
            let key = attempt.to_string();
            let hold = self
                .insist(
                    &holds,
                    Call::Post {
                        user,
                        key: &key,
                        body: &wish,
                    },
                )
                .await?;
            match hold["booking_id"].as_str() {
                Some(_) if random.random_bool(ABANDONING) => return None,
                Some(id) => {
                    self.pause(random.random_range(1_000..4_000)).await?;
                    let confirm = format!("/v1/bookings/{id}/confirm");
                    let paid = json!({"payment_reference": user, "amount": hold["amount"]});
                    let mut sale = self
                        .insist(
                            &confirm,
                            Call::Post {
                                user,
                                key: "pay",
                                body: &paid,
                            },
                        )
                        .await?;
                    return serde_json::from_value(sale["seats"].take())
                        .ok()
                        .filter(|_| sale["status"] == "CONFIRMED");
                }
                // They would rather sit apart, and then be fewer, than stay at home.
                None => {
                    (wish["together"], wish["count"]) = (
                        false.into(),
                        (wish["count"].as_u64()? - attempt.min(1) as u64)
                            .max(1)
                            .into(),
                    )
                }
            }
        }
        None
    }
}

//! Fans who pay through the gateways: on time, late, twice, after letting go, or not at all.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use hotseat::dev::sandbox::{Action, Sandbox};
use rand::prelude::*;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::api::{Api, Target};
use crate::venue::{SeatId, Venue};

/// Everyone chooses among the same few seats, which move along the house so that it never sells out.
const WINDOW: u32 = 12;
const TRIES: usize = 30;

pub struct Buyers {
    pub doors: Vec<Target>,
    pub venue: Venue,
    pub sandbox: Arc<Sandbox>,
    pub visits: AtomicU32,
    pub stop: CancellationToken,
}

struct Buyer<'a> {
    all: &'a Buyers,
    doors: Vec<Api>,
    random: StdRng,
    user: String,
}

/// Holds last a second, and seats are kept for a payment for a few more.
pub fn venue() -> (Venue, Value) {
    (
        Venue::new(2, 5_000, 1),
        json!({"payment_grace_seconds": 1, "payment_ceiling_seconds": 4, "cancellation": "standard"}),
    )
}

impl Buyers {
    pub async fn play(self: Arc<Self>, number: u32, seed: u64) {
        let random = StdRng::seed_from_u64(!(seed << 32 | u64::from(number)));
        let mut buyer = Buyer {
            all: &self,
            doors: self.doors.iter().map(Api::new).collect(),
            random,
            user: String::new(),
        };
        while !self.stop.is_cancelled() {
            buyer.visit(self.visits.fetch_add(1, Relaxed)).await;
            sleep(Duration::from_millis(100)).await;
        }
    }
}

impl Buyer<'_> {
    /// The body of a success.
    async fn call(&mut self, key: &str, path: &str, body: Value) -> Option<Value> {
        for _ in 0..TRIES {
            let door = self.doors.choose_mut(&mut self.random)?;
            match timeout(
                Duration::from_secs(2),
                door.for_fan(&self.user, key, "POST", path, &body),
            )
            .await
            {
                Ok(Ok((status @ ..500, answer))) => return (status < 300).then_some(answer),
                _ => sleep(Duration::from_millis(200)).await,
            }
        }
        None
    }

    async fn start_payment(&mut self, booking: &str, key: &str) -> Option<Value> {
        let gateway = ["stripe", "razorpay"].choose(&mut self.random);
        self.call(
            key,
            &format!("{booking}/payments"),
            json!({"gateway": gateway}),
        )
        .await
    }

    /// It has no effect on a payment that hotseat has cancelled meanwhile.
    fn act(&self, payment: &Value, action: Action) {
        _ = self.all.sandbox.books().act(
            payment["payment_reference"].as_str().unwrap_or_default(),
            action,
        );
    }

    async fn visit(&mut self, number: u32) -> Option<()> {
        self.user = format!("buyer-{number}");
        let venue = &self.all.venue;
        let first = (number / 2 + self.random.random_range(0..WINDOW)) % (venue.seats - 1);
        let seats = [first, first + 1].map(|seat| SeatId(seat).to_string());
        let hold = self
            .call(
                "hold",
                &(venue.show_path(number % venue.shows) + "/holds"),
                json!({"seats": seats}),
            )
            .await?;
        let booking = format!("/v1/bookings/{}", hold["booking_id"].as_str()?);
        let payment = self.start_payment(&booking, "first").await?;
        match self.random.random_range(0..8) {
            0 => return None,
            1 => self.act(&payment, Action::Decline),
            2 => {
                let second = self
                    .start_payment(&booking, "second")
                    .await
                    .unwrap_or_default();
                self.act(&second, Action::Pay);
            }
            3 => drop(
                self.call("", &format!("{booking}/release"), Value::Null)
                    .await,
            ),
            late @ (4 | 5) => {
                self.act(
                    &payment,
                    if late == 4 {
                        Action::Stall
                    } else {
                        Action::Decline
                    },
                );
                sleep(Duration::from_millis(
                    self.random.random_range(1_000..5_000),
                ))
                .await;
            }
            _ => {}
        }
        self.act(&payment, Action::Pay);
        if self.random.random_bool(0.6) {
            self.call(
                "",
                &format!("/v1/payments/{}/check", payment["payment_id"].as_str()?),
                Value::Null,
            )
            .await;
            let cancellation = if self.random.random_bool(0.5) {
                json!({"seats": [seats[0]]})
            } else {
                Value::Null
            };
            self.call("", &format!("{booking}/cancel"), cancellation)
                .await;
        }
        Some(())
    }
}

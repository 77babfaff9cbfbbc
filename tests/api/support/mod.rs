mod client;
mod fake;
mod round_trips;
mod shop;
mod world;
mod writers;

use std::fmt::Debug;
use std::time::{Duration, Instant};

pub use client::{Answer, Client, booking_id};
pub use fake::{Fake, Recorder};
pub use serde_json::{Value, json};
pub(crate) use shop::on_both_gateways;
pub use shop::{Shop, reference};
pub use world::{HOTSEAT, World};

pub const PATIENCE: Duration = Duration::from_secs(60);

/// Waits until `read` gives `expected`.
pub async fn eventually<T: PartialEq<E> + Debug, E: Debug>(expected: E, read: impl AsyncFn() -> T) {
    let started = Instant::now();
    loop {
        let found = read().await;
        if found == expected {
            return;
        }
        assert!(
            started.elapsed() < PATIENCE,
            "waited for {expected:?}, and last saw {found:?}"
        );
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Repeats a call while it gets a 503, as a client should.
pub async fn until_available(call: impl AsyncFn() -> Answer) -> Answer {
    let started = Instant::now();
    loop {
        let answer = call().await;
        if answer.status != 503 || started.elapsed() > PATIENCE {
            return answer;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

/// The fields of `base`, with those of `changes` in their place.
pub fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    base
}

/// One field of each item of a list.
pub fn column(items: &Value, field: &str) -> Value {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

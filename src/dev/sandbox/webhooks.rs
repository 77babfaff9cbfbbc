//! Signing and delivering the sandbox's events.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use rand::seq::IndexedRandom;
use tokio::time::sleep;

use super::books::Happening;
use super::{Behaviour, Sandbox, razorpay, stripe};
use crate::domain::Provider;
use crate::gateway::signature;

const RETRY_PAUSES_MS: [u64; 4] = [200, 1_000, 5_000, 0];

impl Sandbox {
    /// The bodies of the events that tell of a happening.
    pub fn events(happening: &Happening) -> Vec<String> {
        let events = if happening.0.provider == Provider::Stripe {
            stripe::events(happening)
        } else {
            razorpay::events(happening)
        };
        events.iter().map(ToString::to_string).collect()
    }

    /// The header that vouches for a body.
    pub fn sign(&self, provider: Provider, body: &str) -> (&'static str, String) {
        if provider == Provider::Stripe {
            let time = Utc::now().timestamp().to_string();
            return (
                "stripe-signature",
                format!(
                    "t={time},v1={}",
                    signature(&self.secret, &[time.as_bytes(), b".", body.as_bytes()])
                ),
            );
        }
        (
            "x-razorpay-signature",
            signature(&self.secret, &[body.as_bytes()]),
        )
    }

    pub(super) async fn deliver_webhooks(self: Arc<Self>) {
        let news = self.books().news.clone();
        loop {
            news.notified().await;
            let happenings = std::mem::take(&mut self.books().unannounced);
            for (
                (order, refund),
                Behaviour {
                    webhook_delay_ms,
                    webhook_jitter_ms,
                    webhook_copies,
                    ..
                },
            ) in happenings
                .into_iter()
                .map(|happening| (happening, self.behaviour.lock().clone()))
            {
                let provider = order.provider;
                for body in Self::events(&(order, refund))
                    .into_iter()
                    .flat_map(|body| std::iter::repeat_n(body, webhook_copies.into()))
                {
                    let delay_ms =
                        webhook_delay_ms.saturating_add(rand::random_range(0..=webhook_jitter_ms));
                    tokio::spawn(self.clone().deliver(provider, body, delay_ms));
                }
            }
        }
    }

    async fn deliver(self: Arc<Self>, provider: Provider, body: String, delay_ms: u64) {
        if delay_ms > 0 {
            sleep(Duration::from_millis(delay_ms)).await;
        }
        for pause_ms in RETRY_PAUSES_MS {
            let Some(receiver) = self.receivers.lock().choose(&mut rand::rng()).cloned() else {
                return;
            };
            let (header, signed) = self.sign(provider, &body);
            let request = self
                .client
                .post(format!("{receiver}/v1/webhooks/{}", provider.name()))
                .header(header, signed);
            if request
                .body(body.clone())
                .send()
                .await
                .is_ok_and(|answer| answer.status().is_success())
            {
                return;
            }
            sleep(Duration::from_millis(pause_ms)).await;
        }
    }
}

//! Mail, SMS, WhatsApp and webhooks going out.

mod mail;
mod twilio;
mod webhook;

use std::time::Duration;

use async_trait::async_trait;
use reqwest::{RequestBuilder, StatusCode};

pub use self::mail::Mailer;
pub use self::twilio::Twilio;
pub use self::webhook::Endpoint;
use crate::domain::Contact;
use crate::formats::letter::Letter;

/// For one attempt. It is shorter than a job's lease.
pub const TIMEOUT: Duration = Duration::from_secs(10);

/// Never quotes the other side, whose answer may quote the fan's address.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct Undelivered {
    pub why: String,
    /// Trying again will not help.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Channel {
    Email,
    Sms,
    WhatsApp,
}

pub struct Message {
    /// The same on every attempt.
    pub id: String,
    pub to: Contact,
    pub letter: Letter,
    pub tickets_pdf: Option<Vec<u8>>,
}

#[async_trait]
pub trait Sender: Send + Sync {
    fn channel(&self) -> Channel;
    async fn send(&self, message: Message) -> Result<(), Undelivered>;
}

async fn post(
    request: RequestBuilder,
    is_final: fn(StatusCode) -> bool,
) -> Result<(), Undelivered> {
    let passing = |why: &str| Undelivered {
        why: why.into(),
        is_final: false,
    };
    let response = request.send().await.map_err(|error| {
        passing(if error.is_timeout() {
            "no answer in time"
        } else {
            "no connection"
        })
    })?;
    match response.status() {
        status if status.is_success() => Ok(()),
        status => Err(Undelivered {
            why: format!("the answer was {status}"),
            is_final: is_final(status),
        }),
    }
}

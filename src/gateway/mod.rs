//! Payment providers behind one trait. Card data goes from the fan to the provider, never through here.

mod captcha;
mod razorpay;
mod stripe;
mod transport;

use std::ops::Range;

use async_trait::async_trait;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::HeaderMap;
use sha2::Sha256;

pub use self::captcha::Captcha;
pub use self::razorpay::Razorpay;
pub use self::stripe::Stripe;
pub use self::transport::{Access, client_for, http_client};
use crate::domain::{
    Capture, Currency, GatewayRefund, GatewayTerms, Line, Moment, Money, Payment, Refund, Refusal,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The call may or may not have taken effect.
    #[error("the gateway is unavailable: {0}")]
    Unavailable(String),
    /// It did not, and repeating it will not help.
    #[error("the gateway refused: {0}")]
    Rejected(String),
}

#[async_trait]
pub trait Gateway: Send + Sync {
    fn terms(&self) -> GatewayTerms;

    /// `is_repeat` says that an earlier call may have got through.
    async fn start(
        &self,
        payment: &Payment,
        method: Option<&str>,
        is_repeat: bool,
    ) -> Result<Started>;

    async fn look_up(&self, reference: &Line) -> Result<Progress>;

    /// Returns whether the payment can no longer succeed.
    async fn cancel(&self, reference: &Line) -> Result<bool>;

    /// Calls with one `key` make one refund.
    async fn refund(&self, charge: &Line, refund: &Refund, key: &str) -> Result<GatewayRefund>;

    async fn refunds_of(&self, charge: &Line, currency: Currency) -> Result<Vec<GatewayRefund>>;

    /// A page of the payments that were made in `span` and are captured.
    async fn list_captures(
        &self,
        span: &Range<Moment>,
        cursor: Option<String>,
    ) -> Result<Listed<Capture>>;

    /// A page of the charges that had a refund in `span`.
    async fn list_refunded(
        &self,
        span: &Range<Moment>,
        cursor: Option<String>,
    ) -> Result<Listed<Line>>;

    /// `None` for an event that is genuine and of no interest.
    fn verify_webhook(
        &self,
        headers: &HeaderMap,
        body: &[u8],
        now: Moment,
    ) -> Result<Option<Notice>, Refusal>;
}

pub struct Started {
    pub reference: Line,
    /// What the provider's own client needs.
    pub checkout: serde_json::Value,
}

pub enum Progress {
    /// Not tried, or tried and failed.
    Unpaid,
    InFlight,
    Cancelled,
    Captured(Capture),
}

pub enum Notice {
    Captured(Capture),
    /// Refund events repeat and overtake each other, so one only says that it is time to ask.
    RefundsChanged {
        reference: Line,
    },
}

pub struct Listed<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

/// Both providers sign with HMAC-SHA256, in hexadecimal.
pub fn signature(secret: &str, parts: &[&[u8]]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).expect("HMAC takes any length");
    data_encoding::HEXLOWER.encode(
        &parts
            .iter()
            .fold(mac, Mac::chain_update)
            .finalize()
            .into_bytes(),
    )
}

fn is_signed(secrets: &[String], parts: &[&[u8]], offered: &[&str]) -> bool {
    let matches = |expected: String| {
        offered.iter().any(|offered| {
            constant_time_eq::constant_time_eq(offered.as_bytes(), expected.as_bytes())
        })
    };
    secrets
        .iter()
        .map(|secret| signature(secret, parts))
        .any(matches)
}

/// Both providers take three-decimal currencies only in whole hundredths.
fn check_limits(
    amount: Money,
    currency: Currency,
    least: Money,
    most: Money,
) -> Result<(), Refusal> {
    let problem = match amount {
        _ if amount < least => format!("the least that the gateway takes is {least}"),
        _ if amount > most => format!("the most that the gateway takes is {most}"),
        _ if currency.decimals() == 3 && amount % 10 != 0 => {
            "the gateway takes only amounts that end in 0".into()
        }
        _ => return Ok(()),
    };
    Err(Refusal::AmountNotPayable(problem))
}

//! Razorpay, through Orders.

use std::ops::Range;

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uuid::Uuid;

use super::transport::Transport;
use super::{Access, Gateway, Listed, Notice, Progress, Result, Started, check_limits, is_signed};
use crate::domain::{
    Capture, Currency, GatewayRefund, GatewayTerms, Line, MAX_TOTAL, Moment, Money, Payment,
    Provider, Refund, RefundStatus, Refusal,
};

const PAGE: usize = 100;

pub struct Razorpay(Transport);

#[derive(Deserialize)]
struct Order {
    id: Line,
    receipt: Option<String>,
}

/// One try at paying an order.
#[derive(Deserialize)]
struct Try {
    id: Line,
    order_id: Option<Line>,
    status: String,
    /// Tells a refund of captured money from Razorpay giving back what it never captured. It can also be
    /// true on a try that failed.
    captured: bool,
    amount: Money,
    currency: String,
    created_at: i64,
}

#[derive(Deserialize)]
struct RazorpayRefund {
    id: Line,
    payment_id: Line,
    status: String,
    amount: Money,
    /// `[]` when empty, and an object when not.
    #[serde(default)]
    notes: Value,
}

#[derive(Deserialize)]
struct Collection<T> {
    items: Vec<T>,
}

impl Try {
    /// A payment's own notes come from the fan's browser, so only its order says whose it is.
    fn capture(self, payment_id: Option<Uuid>) -> Option<Capture> {
        let reference = self.order_id?;
        let currency = self.currency.try_into().ok()?;
        (self.status == "captured" || (self.status == "refunded" && self.captured)).then_some(
            Capture {
                reference,
                payment_id,
                charge: self.id,
                amount: self.amount,
                currency,
            },
        )
    }
}

impl RazorpayRefund {
    fn report(self) -> GatewayRefund {
        let status = match self.status.as_str() {
            "processed" => RefundStatus::Succeeded,
            "failed" => RefundStatus::Failed,
            _ => RefundStatus::Pending,
        };
        GatewayRefund {
            reference: self.id,
            tag: self.notes["hotseat_refund"].as_str().map(Into::into),
            amount: self.amount,
            status,
            failure: None,
        }
    }
}

impl Razorpay {
    pub fn new(access: Access) -> reqwest::Result<Self> {
        Transport::new(Provider::Razorpay, access).map(Self)
    }

    fn key_id(&self) -> &str {
        self.0.access.public_key.as_deref().unwrap_or_default()
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.0
            .request(method, path)
            .basic_auth(self.key_id(), Some(&self.0.access.secret_key))
    }

    async fn page<T: DeserializeOwned>(
        &self,
        path: &[&str],
        filter: &[(&str, String)],
        cursor: Option<String>,
    ) -> Result<Listed<T>> {
        let skip = cursor.and_then(|skip| skip.parse().ok()).unwrap_or(0);
        let Collection { items } = self
            .0
            .insist(
                self.request(Method::GET, path)
                    .query(filter)
                    .query(&[("count", PAGE), ("skip", skip)]),
            )
            .await?;
        Ok(Listed {
            next: (items.len() == PAGE).then(|| (skip + PAGE).to_string()),
            items,
        })
    }

    /// The filter also matches parts of receipts.
    async fn find_order(&self, receipt: &str) -> Result<Option<Order>> {
        let orders: Vec<Order> = self
            .page(&["orders"], &[("receipt", receipt.into())], None)
            .await?
            .items;
        Ok(orders
            .into_iter()
            .rfind(|order| order.receipt.as_deref() == Some(receipt)))
    }
}

/// Both ends are included.
fn created_in(span: &Range<Moment>) -> [(&'static str, String); 2] {
    [
        ("from", span.start.timestamp().to_string()),
        ("to", (span.end.timestamp() - 1).to_string()),
    ]
}

fn check_payable(amount: Money, currency: Currency) -> Result<(), Refusal> {
    check_limits(
        amount,
        currency,
        if currency.code() == "INR" { 100 } else { 1 },
        MAX_TOTAL,
    )
}

#[async_trait]
impl Gateway for Razorpay {
    fn terms(&self) -> GatewayTerms {
        GatewayTerms {
            provider: Provider::Razorpay,
            is_live: !self.key_id().starts_with("rzp_test_"),
            check_payable,
        }
    }

    async fn start(
        &self,
        payment: &Payment,
        method: Option<&str>,
        is_repeat: bool,
    ) -> Result<Started> {
        let receipt = payment.id.to_string();
        let amount = payment.amount;
        let currency = payment.currency;
        let found = if is_repeat {
            self.find_order(&receipt).await?
        } else {
            None
        };
        let order = match found {
            Some(order) => order,
            None => {
                let order = json!({"amount": amount, "currency": currency, "receipt": receipt, "notes": {"hotseat_booking": payment.booking_id},
                    // Whatever the account's own setting is. What is not captured in time, Razorpay refunds.
                    "payment": {"capture": "automatic", "capture_options": {"automatic_expiry_period": 7200, "manual_expiry_period": 7200, "refund_speed": "normal"}},
                });
                // Orders have no idempotency key, so the call is not repeated: its order is looked for.
                match self
                    .0
                    .once(self.request(Method::POST, &["orders"]).json(&order))
                    .await
                {
                    Ok(order) => order,
                    Err(error) => self.find_order(&receipt).await?.ok_or(error)?,
                }
            }
        };
        let mut checkout = json!({"key": self.key_id(), "order_id": order.id, "amount": amount, "currency": currency});
        if let Some(method) = method {
            checkout["prefill"] = json!({"method": method});
        }
        Ok(Started {
            reference: order.id,
            checkout,
        })
    }

    async fn look_up(&self, reference: &Line) -> Result<Progress> {
        let Collection::<Try> { items: mut tries } = self
            .0
            .insist(self.request(Method::GET, &["orders", reference, "payments"]))
            .await?;
        tries.sort_by_key(|attempt| attempt.created_at);
        let is_in_flight = tries
            .iter()
            .any(|attempt| ["created", "authorized"].contains(&&*attempt.status));
        let capture = tries.into_iter().find_map(|attempt| attempt.capture(None));
        Ok(capture.map_or(
            if is_in_flight {
                Progress::InFlight
            } else {
                Progress::Unpaid
            },
            Progress::Captured,
        ))
    }

    /// An order cannot be closed.
    async fn cancel(&self, _: &Line) -> Result<bool> {
        Ok(false)
    }

    async fn refund(&self, charge: &Line, refund: &Refund, key: &str) -> Result<GatewayRefund> {
        let request = self
            .request(Method::POST, &["payments", charge, "refund"])
            .header("x-refund-idempotency", key);
        let body = json!({"amount": refund.amount, "notes": {"hotseat_refund": refund.tag()}});
        Ok(self
            .0
            .insist::<RazorpayRefund>(request.json(&body))
            .await?
            .report())
    }

    async fn refunds_of(&self, charge: &Line, _: Currency) -> Result<Vec<GatewayRefund>> {
        let mut refunds = Vec::new();
        let mut cursor = None;
        loop {
            let page = self
                .page(&["payments", charge, "refunds"], &[], cursor)
                .await?;
            refunds.extend(page.items.into_iter().map(RazorpayRefund::report));
            cursor = page.next;
            if cursor.is_none() {
                return Ok(refunds);
            }
        }
    }

    async fn list_captures(
        &self,
        span: &Range<Moment>,
        cursor: Option<String>,
    ) -> Result<Listed<Capture>> {
        let Listed { items, next } = self
            .page::<Try>(&["payments"], &created_in(span), cursor)
            .await?;
        Ok(Listed {
            items: items
                .into_iter()
                .filter_map(|attempt| attempt.capture(None))
                .collect(),
            next,
        })
    }

    async fn list_refunded(
        &self,
        span: &Range<Moment>,
        cursor: Option<String>,
    ) -> Result<Listed<Line>> {
        let Listed { items, next } = self
            .page::<RazorpayRefund>(&["refunds"], &created_in(span), cursor)
            .await?;
        Ok(Listed {
            items: items.into_iter().map(|refund| refund.payment_id).collect(),
            next,
        })
    }

    fn verify_webhook(
        &self,
        headers: &HeaderMap,
        body: &[u8],
        _: Moment,
    ) -> Result<Option<Notice>, Refusal> {
        let offered = headers
            .get("x-razorpay-signature")
            .and_then(|header| header.to_str().ok());
        if !is_signed(&self.0.access.webhook_secrets, &[body], offered.as_slice()) {
            return Err(Refusal::BadSignature);
        }
        let event: Value = serde_json::from_slice(body).unwrap_or_default();
        let Ok(attempt) = Try::deserialize(&event["payload"]["payment"]["entity"]) else {
            return Ok(None);
        };
        Ok(match event["event"].as_str().unwrap_or_default() {
            "payment.captured" | "order.paid" => {
                let receipt = event["payload"]["order"]["entity"]["receipt"].as_str();
                attempt
                    .capture(receipt.and_then(|receipt| receipt.parse().ok()))
                    .map(Notice::Captured)
            }
            kind if kind.starts_with("refund.") => attempt
                .order_id
                .map(|reference| Notice::RefundsChanged { reference }),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::transport::tests::access;
    use super::*;

    #[test]
    fn a_signature_that_razorpays_library_accepts_is_accepted() {
        let signature = "d35534c840813448dabdb4543af2375ced8d4109b5e81075febfcdf398c0acc7";
        let headers = HeaderMap::from_iter([(
            "x-razorpay-signature".parse().unwrap(),
            signature.parse().unwrap(),
        )]);
        let verify = |secret, body: &str| {
            Razorpay::new(access(secret))
                .unwrap()
                .verify_webhook(&headers, body.as_bytes(), Moment::UNIX_EPOCH)
                .is_ok()
        };
        assert!(verify("test", r#"{"event":"payment.captured"}"#));
        assert!(
            !verify("test", r#"{"event":"order.paid"}"#)
                && !verify("wrong", r#"{"event":"payment.captured"}"#)
        );
    }
}

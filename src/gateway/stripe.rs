//! Stripe, through PaymentIntents.

use std::collections::HashMap;
use std::ops::Range;

use async_trait::async_trait;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::transport::Transport;
use super::{
    Access, Error, Gateway, Listed, Notice, Progress, Result, Started, check_limits, is_signed,
};
use crate::domain::{
    Capture, Currency, GatewayRefund, GatewayTerms, Line, Moment, Money, Payment, Provider, Refund,
    RefundStatus, Refusal,
};

const API_VERSION: &str = "2024-06-20";
const WEBHOOK_TOLERANCE_SECONDS: i64 = 300;
/// For cards. Other methods allow less, and Stripe then says so itself.
const MAX_AMOUNT: Money = 999_999_999_999;

pub struct Stripe(Transport);

#[derive(Deserialize)]
struct Intent {
    id: Line,
    status: String,
    currency: String,
    amount_received: Money,
    client_secret: Option<String>,
    metadata: HashMap<String, String>,
    /// Only the sandbox has a page of its own.
    sandbox_url: Option<String>,
}

#[derive(Deserialize)]
struct StripeRefund {
    id: Line,
    status: String,
    amount: Money,
    payment_intent: Option<Line>,
    failure_reason: Option<String>,
    metadata: Option<HashMap<String, String>>,
}

#[derive(Deserialize)]
struct List<T> {
    data: Vec<T>,
    has_more: bool,
}

/// Stripe's units in one ISO 4217 minor unit, as a fraction.
fn scale(currency: Currency) -> (Money, Money) {
    match currency.code() {
        "ISK" | "UGX" => (100, 1),
        "MGA" => (1, 100),
        _ => (1, 1),
    }
}

fn to_stripe(amount: Money, currency: Currency) -> Money {
    let (times, over) = scale(currency);
    amount * times / over
}

fn from_stripe(amount: Money, currency: Currency) -> Money {
    let (times, over) = scale(currency);
    amount * over / times
}

/// Stripe's published minimum for an account that settles in the currency. For others it has the last word.
fn minimum(currency: Currency) -> Money {
    match currency.code() {
        "GBP" => 30,
        "AED" | "MYR" | "PLN" | "RON" => 200,
        "DKK" => 250,
        "NOK" | "SEK" => 300,
        "HKD" => 400,
        "MXN" | "THB" => 1_000,
        "CZK" => 1_500,
        "HUF" => 17_500,
        _ => 50,
    }
}

impl Intent {
    fn progress(self) -> Result<Progress> {
        Ok(match self.status.as_str() {
            "succeeded" => {
                let currency =
                    Currency::try_from(self.currency.to_uppercase()).map_err(Error::Rejected)?;
                Progress::Captured(Capture {
                    payment_id: self
                        .metadata
                        .get("hotseat_payment")
                        .and_then(|id| id.parse().ok()),
                    charge: self.id.clone(),
                    reference: self.id,
                    amount: from_stripe(self.amount_received, currency),
                    currency,
                })
            }
            "canceled" => Progress::Cancelled,
            // One that waits for the fan's bank to challenge them can still be cancelled.
            "requires_payment_method" | "requires_confirmation" | "requires_action" => {
                Progress::Unpaid
            }
            _ => Progress::InFlight,
        })
    }

    fn capture(self) -> Option<Capture> {
        if let Ok(Progress::Captured(capture)) = self.progress() {
            Some(capture)
        } else {
            None
        }
    }
}

impl StripeRefund {
    fn report(self, currency: Currency) -> GatewayRefund {
        let status = match self.status.as_str() {
            "succeeded" => RefundStatus::Succeeded,
            "failed" | "canceled" => RefundStatus::Failed,
            _ => RefundStatus::Pending,
        };
        let tag = self
            .metadata
            .and_then(|mut metadata| metadata.remove("hotseat_refund"));
        GatewayRefund {
            reference: self.id,
            tag,
            amount: from_stripe(self.amount, currency),
            status,
            failure: self.failure_reason,
        }
    }
}

impl Stripe {
    pub fn new(access: Access) -> reqwest::Result<Self> {
        Transport::new(Provider::Stripe, access).map(Self)
    }

    fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        self.0
            .request(method, path)
            .bearer_auth(&self.0.access.secret_key)
            .header("stripe-version", API_VERSION)
    }

    async fn post<T: DeserializeOwned>(
        &self,
        path: &[&str],
        key: &str,
        form: &[(&str, &str)],
    ) -> Result<T> {
        self.0
            .insist(
                self.request(Method::POST, path)
                    .header("idempotency-key", key)
                    .form(form),
            )
            .await
    }

    async fn page<T: DeserializeOwned>(
        &self,
        of: &str,
        filter: &[(&str, String)],
        after: Option<String>,
        id: fn(&T) -> &Line,
    ) -> Result<Listed<T>> {
        let request = self
            .request(Method::GET, &[of])
            .query(filter)
            .query(&[("limit", Some("100".into())), ("starting_after", after)]);
        let List { data, has_more } = self.0.insist(request).await?;
        Ok(Listed {
            next: data
                .last()
                .filter(|_| has_more)
                .map(|last| id(last).to_string()),
            items: data,
        })
    }
}

fn created_in(span: &Range<Moment>) -> [(&'static str, String); 2] {
    [
        ("created[gte]", span.start.timestamp().to_string()),
        ("created[lt]", span.end.timestamp().to_string()),
    ]
}

fn check_payable(amount: Money, currency: Currency) -> Result<(), Refusal> {
    if from_stripe(to_stripe(amount, currency), currency) != amount {
        return Err(Refusal::AmountNotPayable(
            "the gateway takes only whole units of this currency".into(),
        ));
    }
    check_limits(
        amount,
        currency,
        minimum(currency),
        from_stripe(MAX_AMOUNT, currency),
    )
}

#[async_trait]
impl Gateway for Stripe {
    fn terms(&self) -> GatewayTerms {
        GatewayTerms {
            provider: Provider::Stripe,
            is_live: !["sk_test_", "rk_test_"]
                .iter()
                .any(|prefix| self.0.access.secret_key.starts_with(prefix)),
            check_payable,
        }
    }

    async fn start(&self, payment: &Payment, method: Option<&str>, _: bool) -> Result<Started> {
        let id = payment.id.to_string();
        let booking = payment.booking_id.to_string();
        let amount = to_stripe(payment.amount, payment.currency).to_string();
        let currency = payment.currency.code().to_lowercase();
        let form = [
            ("amount", &*amount),
            ("currency", &currency),
            ("metadata[hotseat_payment]", &id),
            ("metadata[hotseat_booking]", &booking),
            method.map_or(("automatic_payment_methods[enabled]", "true"), |method| {
                ("payment_method_types[0]", method)
            }),
        ];
        let intent: Intent = self.post(&["payment_intents"], &id, &form).await?;
        let mut checkout = json!({"client_secret": intent.client_secret, "publishable_key": self.0.access.public_key});
        if let Some(url) = intent.sandbox_url {
            checkout["sandbox_url"] = url.into();
        }
        Ok(Started {
            reference: intent.id,
            checkout,
        })
    }

    async fn look_up(&self, reference: &Line) -> Result<Progress> {
        self.0
            .insist::<Intent>(self.request(Method::GET, &["payment_intents", reference]))
            .await?
            .progress()
    }

    async fn cancel(&self, reference: &Line) -> Result<bool> {
        // A new key each time: an old one would replay a refusal from when the intent was processing.
        let key = uuid::Uuid::now_v7().to_string();
        let form = [("cancellation_reason", "abandoned")];
        Ok(self
            .post::<Intent>(&["payment_intents", reference, "cancel"], &key, &form)
            .await?
            .status
            == "canceled")
    }

    async fn refund(&self, charge: &Line, refund: &Refund, key: &str) -> Result<GatewayRefund> {
        let amount = to_stripe(refund.amount, refund.currency).to_string();
        let tag = refund.tag();
        let form = [
            ("payment_intent", &**charge),
            ("amount", &amount),
            ("metadata[hotseat_refund]", &tag),
        ];
        Ok(self
            .post::<StripeRefund>(&["refunds"], key, &form)
            .await?
            .report(refund.currency))
    }

    async fn refunds_of(&self, charge: &Line, currency: Currency) -> Result<Vec<GatewayRefund>> {
        let mut refunds = Vec::new();
        let mut after = None;
        loop {
            let page = self
                .page(
                    "refunds",
                    &[("payment_intent", charge.to_string())],
                    after,
                    |refund: &StripeRefund| &refund.id,
                )
                .await?;
            refunds.extend(page.items.into_iter().map(|refund| refund.report(currency)));
            after = page.next;
            if after.is_none() {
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
            .page(
                "payment_intents",
                &created_in(span),
                cursor,
                |intent: &Intent| &intent.id,
            )
            .await?;
        Ok(Listed {
            items: items.into_iter().filter_map(Intent::capture).collect(),
            next,
        })
    }

    async fn list_refunded(
        &self,
        span: &Range<Moment>,
        cursor: Option<String>,
    ) -> Result<Listed<Line>> {
        let Listed { items, next } = self
            .page(
                "refunds",
                &created_in(span),
                cursor,
                |refund: &StripeRefund| &refund.id,
            )
            .await?;
        Ok(Listed {
            items: items
                .into_iter()
                .filter_map(|refund| refund.payment_intent)
                .collect(),
            next,
        })
    }

    fn verify_webhook(
        &self,
        headers: &HeaderMap,
        body: &[u8],
        now: Moment,
    ) -> Result<Option<Notice>, Refusal> {
        let header = headers
            .get("stripe-signature")
            .and_then(|header| header.to_str().ok())
            .unwrap_or_default();
        let values = |name: &'static str| {
            header
                .split(',')
                .filter_map(move |part| part.trim().strip_prefix(name))
        };
        let time = values("t=").next().unwrap_or_default();
        let is_recent = time
            .parse::<i64>()
            .is_ok_and(|time| time >= now.timestamp() - WEBHOOK_TOLERANCE_SECONDS);
        if !is_recent
            || !is_signed(
                &self.0.access.webhook_secrets,
                &[time.as_bytes(), b".", body],
                &values("v1=").collect::<Vec<_>>(),
            )
        {
            return Err(Refusal::BadSignature);
        }
        let event: Value = serde_json::from_slice(body).unwrap_or_default();
        let object = &event["data"]["object"];
        Ok(match event["type"].as_str().unwrap_or_default() {
            "payment_intent.succeeded" => Intent::deserialize(object)
                .ok()
                .and_then(Intent::capture)
                .map(Notice::Captured),
            "charge.refunded"
            | "charge.refund.updated"
            | "refund.created"
            | "refund.updated"
            | "refund.failed" => Line::deserialize(&object["payment_intent"])
                .ok()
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
    fn a_signature_that_stripes_library_accepts_is_accepted_for_five_minutes() {
        let stripe = Stripe::new(access("whsec_test")).unwrap();
        let verify = |header: &str, body: &str, now| {
            let headers = HeaderMap::from_iter([(
                "stripe-signature".parse().unwrap(),
                header.parse().unwrap(),
            )]);
            stripe
                .verify_webhook(
                    &headers,
                    body.as_bytes(),
                    Moment::from_timestamp(now, 0).unwrap(),
                )
                .is_ok()
        };
        let header = "t=1700000000,v1=00,v0=11,v1=4c15fb2a43f93ef61eaa3e0893866d57cad9cad4223242cfb96f362480cb4021";
        let body = r#"{"id":"evt_1","object":"event"}"#;
        assert!(verify(header, body, 1_700_000_300));
        assert!(!verify(header, body, 1_700_000_301));
        assert!(!verify(header, "{}", 1_700_000_000));
        assert!(!verify(
            &header.replace("v1=4c", "v0=4c"),
            body,
            1_700_000_000
        ));
    }

    #[test]
    fn amounts_are_in_stripes_units_and_limits() {
        let currency = |code: &str| Currency::try_from(code.to_owned()).unwrap();
        assert_eq!(
            ["JPY", "ISK", "UGX", "MGA", "INR"].map(|code| to_stripe(500, currency(code))),
            [500, 50_000, 50_000, 5, 500]
        );
        let cases = [
            (50, "USD"),
            (49, "USD"),
            (MAX_AMOUNT + 1, "INR"),
            (5_120, "KWD"),
            (5_124, "KWD"),
            (150, "MGA"),
        ];
        assert_eq!(
            cases.map(|(amount, code)| check_payable(amount, currency(code)).is_ok()),
            [true, false, false, true, false, false]
        );
    }
}

//! Money that was asked for or arrived for a booking, and what it bought.

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Booking, BookingId, Currency, Line, Moment, Money, Refusal};

/// Razorpay may authorise a failed payment days later. After this, that is left to webhooks and
/// `reconcile`.
const WATCHED_FOR: TimeDelta = TimeDelta::days(7);

/// Who has the money.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    Stripe,
    Razorpay,
    /// The caller took it, and says so by confirming.
    External,
    /// There was nothing to pay.
    Free,
}

impl Provider {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_gateway(self) -> bool {
        matches!(self, Self::Stripe | Self::Razorpay)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PaymentStatus {
    /// The fan may be paying. A failed try leaves it open.
    Open,
    /// It is no longer wanted, and nothing was in flight. Money that still comes is settled like any other.
    Abandoned,
    Captured,
}

/// What a captured payment came to. It is decided once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, strum::IntoStaticStr)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Accepted,
    HoldLost,
    AmountMismatch,
    AlreadyPaid,
}

impl Verdict {
    /// What whoever took the payment is told, if it did not buy the booking.
    pub fn require_accepted(self, booking: &Booking) -> Result<(), Refusal> {
        match self {
            Self::Accepted => Ok(()),
            Self::HoldLost => Err(Refusal::HoldLost),
            Self::AmountMismatch => Err(Refusal::AmountMismatch {
                amount: booking.amount,
            }),
            Self::AlreadyPaid => Err(Refusal::AlreadyPaid),
        }
    }
}

/// Money that a gateway has taken.
#[derive(Clone, Debug)]
pub struct Capture {
    pub reference: Line,
    /// hotseat's own id, where the gateway gives it back.
    pub payment_id: Option<Uuid>,
    /// What refunds are made against.
    pub charge: Line,
    pub amount: Money,
    pub currency: Currency,
}

/// What the rules need to know of a gateway that is set up.
#[derive(Clone, Copy, Debug)]
pub struct GatewayTerms {
    pub provider: Provider,
    /// Whether its keys move real money.
    pub is_live: bool,
    pub check_payable: fn(Money, Currency) -> Result<(), Refusal>,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Payment {
    #[serde(rename = "payment_id")]
    pub id: Uuid,
    pub booking_id: BookingId,
    pub gateway: Provider,
    /// The gateway's id of the intent or order, or the caller's own reference.
    #[serde(rename = "payment_reference")]
    pub reference: Option<Line>,
    #[schema(value_type = i64)]
    pub amount: Money,
    pub currency: Currency,
    pub status: PaymentStatus,
    pub outcome: Option<Verdict>,
    pub created_at: DateTime<Utc>,
    pub settled_at: Option<DateTime<Utc>>,
    /// How much of it the fan is due back.
    #[serde(skip)]
    pub owed: Money,
    /// What the gateway refunds against.
    #[serde(skip)]
    pub charge: Option<Line>,
    #[serde(skip)]
    pub checkout: serde_json::Value,
    /// A hash of the user and the idempotency key, and what was asked for under it.
    #[serde(skip)]
    pub request: Option<(BookingId, String)>,
    /// When to ask the gateway about it next.
    #[serde(skip)]
    pub check_at: Option<Moment>,
}

impl Payment {
    pub fn open(
        booking_id: BookingId,
        gateway: Provider,
        amount: Money,
        currency: Currency,
        now: Moment,
    ) -> Self {
        Self {
            id: Uuid::now_v7(),
            booking_id,
            gateway,
            reference: None,
            amount,
            currency,
            status: PaymentStatus::Open,
            outcome: None,
            created_at: now,
            settled_at: None,
            owed: 0,
            charge: None,
            checkout: serde_json::Value::Null,
            request: None,
            check_at: None,
        }
    }

    /// When to ask the gateway next: after `pause` at first and then ever less often, but always
    /// when the fan's time runs out.
    pub fn next_check(&self, booking: &Booking, pause: Duration, now: Moment) -> Option<Moment> {
        let age = now - self.created_at;
        if age >= WATCHED_FOR {
            return None;
        }
        let next = (now + pause).max(now + age / 2);
        match booking.require_held(now) {
            Ok(()) => Some(next.min(booking.fans_deadline())),
            Err(_) => Some(next),
        }
    }

    /// Gateways move three-decimal currencies only in whole hundredths, so the fan gets the odd part.
    pub fn due_back(&self) -> Money {
        let step = if self.gateway.is_gateway() && self.currency.decimals() == 3 {
            10
        } else {
            1
        };
        ((self.owed + step - 1) / step * step).min(self.amount)
    }

    /// A gateway's payment that bought nothing is owed back whole. The caller refunds its own.
    pub fn settle(&mut self, verdict: Verdict, now: Moment) {
        self.status = PaymentStatus::Captured;
        self.outcome = Some(verdict);
        self.settled_at = Some(now);
        self.check_at = None;
        if verdict != Verdict::Accepted && self.gateway.is_gateway() {
            self.owed = self.amount;
        }
    }
}

//! Money that was asked for or arrived for a booking, and what it bought.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Booking, BookingId, Currency, Line, Moment, Money, Refusal};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum PaymentStatus {
    /// The fan may be paying. A failed try leaves it open.
    Open,
    /// It is no longer wanted, and nothing was in flight. Money that still comes is settled like any other.
    Abandoned,
    Captured,
}

/// What a captured payment came to. It is decided once.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Accepted,
    HoldLost,
    AmountMismatch,
    AlreadyPaid,
}

impl Verdict {
    pub fn answer(self, booking: Booking) -> Result<Booking, Refusal> {
        match self {
            Self::Accepted => Ok(booking),
            Self::HoldLost => Err(Refusal::HoldLost),
            Self::AmountMismatch => Err(Refusal::AmountMismatch {
                amount: booking.amount,
            }),
            Self::AlreadyPaid => Err(Refusal::AlreadyPaid),
        }
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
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

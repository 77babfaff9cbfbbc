//! What happened to a booking.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Line, Moment, Money, Role, Text, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, strum::IntoStaticStr)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Event {
    SeatsSwapped {
        #[schema(value_type = Vec<String>)]
        from: Vec<CompactString>,
        #[schema(value_type = Vec<String>)]
        to: Vec<CompactString>,
        #[schema(value_type = i64)]
        amount: Money,
    },
    Extended {
        #[schema(value_type = String, format = DateTime)]
        hold_expires_at: Moment,
        payment_pending: bool,
    },
    Released,
    Expired,
    Confirmed {
        payment_reference: Line,
        #[schema(value_type = i64)]
        amount: Money,
    },
    /// A payment arrived that bought nothing, and must be refunded.
    PaymentRefused {
        payment_reference: Line,
        #[schema(value_type = i64)]
        amount: Money,
        reason: Verdict,
    },
    Cancelled {
        reason: Option<Text>,
    },
}

impl Event {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// An event with when it happened and who caused it.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct HistoryEntry {
    #[serde(flatten)]
    pub event: Event,
    #[schema(value_type = String, format = DateTime)]
    pub at: Moment,
    pub by: Role,
}

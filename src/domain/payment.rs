//! Money that arrived for a booking, and what it bought.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, BookingId, Line, Moment, Money, Refusal};

/// What a payment came to. It is decided once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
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
            Self::AmountMismatch => Err(Refusal::AmountMismatch { amount: booking.amount }),
            Self::AlreadyPaid => Err(Refusal::AlreadyPaid),
        }
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Payment {
    #[serde(skip)]
    pub booking_id: BookingId,
    pub payment_reference: Line,
    #[schema(value_type = i64)]
    pub amount: Money,
    pub outcome: Verdict,
    #[schema(value_type = String, format = DateTime)]
    pub settled_at: Moment,
}

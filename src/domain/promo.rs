//! Promo codes.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Booking, Currency, Decimal, Id, MAX_TOTAL, Moment, Money, Refusal, Status, within};

/// It has either `percent_off`, or `amount_off` and `currency`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Promo {
    pub percent_off: Option<Decimal>,
    pub amount_off: Option<i64>,
    pub currency: Option<Currency>,
    /// Live holds and sales together.
    pub max_uses: Option<u32>,
    pub max_uses_per_user: Option<u32>,
    pub valid_until: Option<DateTime<Utc>>,
}

/// Off the seats' prices, before charges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Discount {
    Percent(Decimal),
    Amount(Money),
}

impl Discount {
    pub fn on(self, subtotal: Money) -> Money {
        match self {
            Self::Percent(percent) => percent.percent_of(subtotal),
            Self::Amount(amount) => amount.min(subtotal),
        }
    }
}

/// A code as a booking keeps it, whatever becomes of the code.
#[derive(Clone, Debug, PartialEq)]
pub struct AppliedPromo {
    pub code: Id,
    pub discount: Discount,
}

/// A booking's claim on a code's limits.
#[derive(PartialEq)]
pub struct PromoUse<'a> {
    pub code: &'a Id,
    /// `None` is for good.
    pub until: Option<Moment>,
}

impl PromoUse<'_> {
    pub fn counts_at(&self, now: Moment) -> bool {
        self.until.is_none_or(|until| now < until)
    }
}

impl Booking {
    /// A use lasts as long as its hold. Cancelling a sale gives none back.
    pub fn promo_use(&self) -> Option<PromoUse<'_>> {
        let code = &self.promo.as_ref()?.code;
        let until = match self.status() {
            Status::PendingPayment => Some(self.expires_at),
            Status::Confirmed | Status::Cancelled => None,
            Status::Expired | Status::Released => return None,
        };
        Some(PromoUse { code, until })
    }
}

/// Codes are the same in any letter case.
pub fn promo_code(spelling: &str) -> Option<Id> {
    spelling.trim().to_ascii_uppercase().parse().ok()
}

impl Promo {
    pub fn discount(&self) -> Result<Discount, Refusal> {
        match (self.percent_off, self.amount_off, self.currency) {
            (Some(percent), None, _) => Ok(Discount::Percent(percent)),
            (None, Some(amount), Some(_)) => {
                within("amount_off", amount, 1..=MAX_TOTAL).map(|()| Discount::Amount(amount))
            }
            _ => Err(Refusal::invalid(
                "a promo code needs either percent_off, or amount_off and currency",
            )),
        }
    }

    /// `uses` and `users_uses` are by other bookings.
    pub fn check_usable(
        &self,
        currency: Currency,
        now: Moment,
        uses: i64,
        users_uses: i64,
    ) -> Result<(), Refusal> {
        let is_spent = |most: Option<u32>, used| most.is_some_and(|most| used >= i64::from(most));
        Err(Refusal::PromoNotUsable(match self {
            Self {
                valid_until: Some(end),
                ..
            } if *end <= now => "it has expired",
            Self {
                currency: Some(other),
                ..
            } if *other != currency => "it is for another currency",
            _ if is_spent(self.max_uses, uses) => "it is used up",
            _ if is_spent(self.max_uses_per_user, users_uses) => "this user has used it up",
            _ => return Ok(()),
        }))
    }
}

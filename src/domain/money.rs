//! Amounts and currencies.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An integer in the currency's minor unit.
pub type Money = i64;

/// The highest integer that every JSON reader keeps exact.
pub const MAX_TOTAL: Money = (1 << 53) - 1;

/// Low enough that the largest booking's total stays under [`MAX_TOTAL`].
pub const MAX_PRICE: Money = 1_000_000_000_000;

/// An ISO 4217 code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, example = "INR")]
pub struct Currency(iso_currency::Currency);

impl Currency {
    pub fn code(self) -> &'static str {
        self.0.code()
    }
}

impl TryFrom<String> for Currency {
    type Error = String;

    fn try_from(code: String) -> Result<Self, String> {
        let known = iso_currency::Currency::from_code(&code).filter(|known| known.exponent().is_some());
        known.map(Self).ok_or_else(|| format!("{code:.16} is not an ISO 4217 currency, such as INR or USD"))
    }
}

impl Serialize for Currency {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.code())
    }
}

//! How to reach a fan. None of it is ever printed.

use std::fmt;

use lettre::Address;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Line;

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Contact {
    /// For the greeting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<Email>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone: Option<Phone>,
    /// The fan has agreed to WhatsApp, which then takes the place of SMS.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whatsapp: bool,
}

impl fmt::Debug for Contact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Contact").finish_non_exhaustive()
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, format = "email", example = "asha@example.com")]
pub struct Email(pub Address);

impl TryFrom<String> for Email {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let fits = text.len() <= 254 && !text.trim().contains(char::is_control);
        text.trim()
            .parse()
            .ok()
            .filter(|_| fits)
            .map(Self)
            .ok_or("is not an email address")
    }
}

/// With its country code. Spaces, hyphens, dots and brackets are dropped.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String, example = "+15005550006")]
pub struct Phone(pub String);

impl TryFrom<String> for Phone {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let number = text
            .replace("(0)", "")
            .replace(|c: char| c.is_whitespace() || "-.()".contains(c), "");
        let is_e164 = |digits: &str| {
            (7..=15).contains(&digits.len())
                && !digits.starts_with('0')
                && digits.bytes().all(|byte| byte.is_ascii_digit())
        };
        if number.strip_prefix('+').is_some_and(is_e164) {
            Ok(Self(number))
        } else {
            Err("must be a + and the country code, then the number")
        }
    }
}

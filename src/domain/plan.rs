//! A seating plan as a venue writes it. [`super::Layout`] is the checked, numbered form.

use std::fmt;

use compact_str::{CompactString, ToCompactString};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Line;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub sections: Vec<SectionPlan>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SectionPlan {
    pub name: Line,
    /// Put before the row label in the ids of this section's seats.
    #[serde(default)]
    pub prefix: String,
    /// Lower is better.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<i32>,
    /// From the front.
    pub rows: Vec<RowPlan>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RowPlan {
    pub label: String,
    /// For the seats that do not name their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<Line>,
    /// Lower is better.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<i32>,
    pub seats: RowSeats,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum RowSeats {
    /// Seats 1 to this number.
    Count(u32),
    /// Seats from left to right; `null` is an aisle.
    Listed(Vec<Option<SeatPlan>>),
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum SeatPlan {
    #[schema(value_type = String)]
    Number(CompactString),
    Detailed(SeatDetails),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SeatDetails {
    #[schema(value_type = String)]
    pub number: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<Line>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accessible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub x: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub y: Option<f32>,
}

impl RowSeats {
    /// Seats and aisles together.
    pub fn width(&self) -> usize {
        match self {
            Self::Count(count) => *count as usize,
            Self::Listed(places) => places.len(),
        }
    }

    /// What stands at `column`: a seat, or an aisle.
    pub fn at(&self, column: usize) -> Option<SeatDetails> {
        let plain = |number| SeatDetails {
            number,
            ..SeatDetails::default()
        };
        match self {
            Self::Count(_) => Some(plain((column + 1).to_compact_string())),
            Self::Listed(places) => places[column].clone().map(|seat| match seat {
                SeatPlan::Number(number) => plain(number),
                SeatPlan::Detailed(details) => details,
            }),
        }
    }
}

// A derived untagged enum would answer a misspelt field with "no variant matched", and not name it.

impl<'de> Deserialize<'de> for RowSeats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct CountOrList;
        impl<'de> Visitor<'de> for CountOrList {
            type Value = RowSeats;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a number of seats or a list of seats")
            }

            fn visit_u64<E: Error>(self, count: u64) -> Result<RowSeats, E> {
                Ok(RowSeats::Count(count.try_into().unwrap_or(u32::MAX)))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, seats: A) -> Result<RowSeats, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(seats)).map(RowSeats::Listed)
            }
        }
        deserializer.deserialize_any(CountOrList)
    }
}

impl<'de> Deserialize<'de> for SeatPlan {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NumberOrDetails;
        impl<'de> Visitor<'de> for NumberOrDetails {
            type Value = SeatPlan;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter
                    .write_str(r#"a seat's number, such as "12", or an object with its `number`"#)
            }

            fn visit_str<E: Error>(self, number: &str) -> Result<SeatPlan, E> {
                Ok(SeatPlan::Number(number.into()))
            }

            fn visit_u64<E: Error>(self, number: u64) -> Result<SeatPlan, E> {
                Ok(SeatPlan::Number(number.to_compact_string()))
            }

            fn visit_map<A: MapAccess<'de>>(self, details: A) -> Result<SeatPlan, A::Error> {
                SeatDetails::deserialize(MapAccessDeserializer::new(details))
                    .map(SeatPlan::Detailed)
            }
        }
        deserializer.deserialize_any(NumberOrDetails)
    }
}

//! Times as publishers write them.

use chrono::{DateTime, Datelike, FixedOffset, MappedLocalTime, NaiveDateTime, TimeZone, Utc};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};

use super::{Refusal, within};

pub type Moment = DateTime<Utc>;

/// RFC 3339. Without an offset it is read in the theatre's zone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "String")]
pub enum ShowTime {
    Exact(DateTime<FixedOffset>),

    Local(NaiveDateTime),
}

impl ToSchema for ShowTime {}

impl utoipa::PartialSchema for ShowTime {
    fn schema() -> RefOr<Schema> {
        let text = ObjectBuilder::new()
            .schema_type(Type::String)
            .examples(["2030-10-17T22:00:00+05:30"]);
        text.description(Some(
            "RFC 3339. Without an offset it is read in the theatre's zone.",
        ))
        .into()
    }
}

impl TryFrom<String> for ShowTime {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let time = DateTime::parse_from_rfc3339(&text)
            .map(Self::Exact)
            .or_else(|_| {
                text.parse()
                    .or_else(|_| NaiveDateTime::parse_from_str(&text, "%FT%R"))
                    .map(Self::Local)
            });
        time.map_err(|_| "must be a time such as 2030-10-17T22:00:00+05:30")
    }
}

impl ShowTime {
    /// Pins the time to one instant, written with the zone's offset.
    pub fn pin(&mut self, field: &str, zone: Tz) -> Result<Moment, Refusal> {
        let exact = match *self {
            Self::Exact(time) => time.with_timezone(&zone),
            Self::Local(time) => match zone.from_local_datetime(&time) {
                MappedLocalTime::Single(time) => time,
                MappedLocalTime::Ambiguous(first, second) => {
                    let first = first.to_rfc3339();
                    let second = second.to_rfc3339();
                    return Err(Refusal::invalid(format!(
                        "{field}: a clock change repeats {time} in {zone}; write {first} or {second}"
                    )));
                }
                MappedLocalTime::None => {
                    return Err(Refusal::invalid(format!(
                        "{field}: a clock change skips {time} in {zone}"
                    )));
                }
            },
        };
        // Judged in UTC, so that a time which passes once passes in every zone that it is rewritten in.
        within(
            format_args!("{field}: the year"),
            exact.to_utc().year(),
            2000..=2999,
        )?;
        *self = Self::Exact(exact.fixed_offset());
        Ok(exact.to_utc())
    }
}

//! Seating plans. Their text is compared to tell whether a plan has changed, so even the order of
//! the fields has to stay.

use std::fmt;

use compact_str::CompactString;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::Storable;
use crate::domain::{Line, Plan, RowPlan, RowSeats, SeatDetails, SeatPlan, SectionPlan};
use crate::ledger;

/// A plan can be megabytes, so this is work for a blocking thread.
pub fn plan_to_text(plan: &Plan) -> String {
    serde_json::to_string(&plan.to_stored()).expect("a plan is plain JSON")
}

pub fn plan_from_text(text: &str) -> ledger::Result<Plan> {
    let form: PlanForm =
        serde_json::from_str(text).map_err(|error| sqlx::Error::Decode(error.into()))?;
    Ok(Plan::from_stored(form))
}

#[derive(Serialize, Deserialize)]
pub struct PlanForm {
    sections: Vec<SectionForm>,
}

impl Storable for Plan {
    type Form = PlanForm;

    fn to_stored(&self) -> Self::Form {
        PlanForm {
            sections: self.sections.to_stored(),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            sections: Vec::from_stored(form.sections),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct SectionForm {
    name: Line,
    prefix: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<i32>,
    rows: Vec<RowForm>,
}

impl Storable for SectionPlan {
    type Form = SectionForm;

    fn to_stored(&self) -> Self::Form {
        SectionForm {
            name: self.name.clone(),
            prefix: self.prefix.clone(),
            rank: self.rank,
            rows: self.rows.to_stored(),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            name: form.name,
            prefix: form.prefix,
            rank: form.rank,
            rows: Vec::from_stored(form.rows),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct RowForm {
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rank: Option<i32>,
    seats: RowSeatsForm,
}

impl Storable for RowPlan {
    type Form = RowForm;

    fn to_stored(&self) -> Self::Form {
        RowForm {
            label: self.label.clone(),
            category: self.category.clone(),
            rank: self.rank,
            seats: self.seats.to_stored(),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            label: form.label,
            category: form.category,
            rank: form.rank,
            seats: RowSeats::from_stored(form.seats),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum RowSeatsForm {
    Count(u32),
    Listed(Vec<Option<SeatForm>>),
}

impl Storable for RowSeats {
    type Form = RowSeatsForm;

    fn to_stored(&self) -> Self::Form {
        match self {
            Self::Count(count) => RowSeatsForm::Count(*count),
            Self::Listed(places) => {
                let places = places
                    .iter()
                    .map(|place| place.as_ref().map(SeatPlan::to_stored));
                RowSeatsForm::Listed(places.collect())
            }
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        match form {
            RowSeatsForm::Count(count) => Self::Count(count),
            RowSeatsForm::Listed(places) => {
                let places = places
                    .into_iter()
                    .map(|place| place.map(SeatPlan::from_stored));
                Self::Listed(places.collect())
            }
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum SeatForm {
    Number(CompactString),
    Detailed(SeatDetailsForm),
}

impl Storable for SeatPlan {
    type Form = SeatForm;

    fn to_stored(&self) -> Self::Form {
        match self {
            Self::Number(number) => SeatForm::Number(number.clone()),
            Self::Detailed(details) => SeatForm::Detailed(details.to_stored()),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        match form {
            SeatForm::Number(number) => Self::Number(number),
            SeatForm::Detailed(details) => Self::Detailed(SeatDetails::from_stored(details)),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct SeatDetailsForm {
    number: CompactString,
    #[serde(skip_serializing_if = "Option::is_none")]
    category: Option<Line>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    accessible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<f32>,
}

impl Storable for SeatDetails {
    type Form = SeatDetailsForm;

    fn to_stored(&self) -> Self::Form {
        SeatDetailsForm {
            number: self.number.clone(),
            category: self.category.clone(),
            accessible: self.accessible,
            x: self.x,
            y: self.y,
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            number: form.number,
            category: form.category,
            accessible: form.accessible,
            x: form.x,
            y: form.y,
        }
    }
}

// A derived untagged enum would copy each row, and then each seat, to try the variants in turn.

impl<'de> Deserialize<'de> for RowSeatsForm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct CountOrList;
        impl<'de> Visitor<'de> for CountOrList {
            type Value = RowSeatsForm;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a number or a list")
            }

            fn visit_u64<E: Error>(self, count: u64) -> Result<RowSeatsForm, E> {
                let count = u32::try_from(count).map_err(E::custom)?;
                Ok(RowSeatsForm::Count(count))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, seats: A) -> Result<RowSeatsForm, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(seats)).map(RowSeatsForm::Listed)
            }
        }
        deserializer.deserialize_any(CountOrList)
    }
}

impl<'de> Deserialize<'de> for SeatForm {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NumberOrDetails;
        impl<'de> Visitor<'de> for NumberOrDetails {
            type Value = SeatForm;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("a string or an object")
            }

            fn visit_str<E: Error>(self, number: &str) -> Result<SeatForm, E> {
                Ok(SeatForm::Number(number.into()))
            }

            fn visit_map<A: MapAccess<'de>>(self, details: A) -> Result<SeatForm, A::Error> {
                SeatDetailsForm::deserialize(MapAccessDeserializer::new(details))
                    .map(SeatForm::Detailed)
            }
        }
        deserializer.deserialize_any(NumberOrDetails)
    }
}

//! A setting that is either the name of a preset or spelt out.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Preset<Name, Details> {
    Named(Name),
    Own(Details),
}

impl<Name: Default, Details> Default for Preset<Name, Details> {
    fn default() -> Self {
        Self::Named(Name::default())
    }
}

// A derived untagged enum would not name a misspelt field.
impl<'de, Name: Deserialize<'de>, Details: Deserialize<'de>> Deserialize<'de>
    for Preset<Name, Details>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct NameOrDetails<Name, Details>(PhantomData<(Name, Details)>);
        impl<'de, Name: Deserialize<'de>, Details: Deserialize<'de>> Visitor<'de>
            for NameOrDetails<Name, Details>
        {
            type Value = Preset<Name, Details>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("the name of a preset, or an object")
            }

            fn visit_str<E: Error>(self, name: &str) -> Result<Self::Value, E> {
                Name::deserialize(StrDeserializer::new(name)).map(Preset::Named)
            }

            fn visit_map<A: MapAccess<'de>>(self, details: A) -> Result<Self::Value, A::Error> {
                Details::deserialize(MapAccessDeserializer::new(details)).map(Preset::Own)
            }
        }
        deserializer.deserialize_any(NameOrDetails(PhantomData))
    }
}

//! How the domain's types are stored.

use std::borrow::Cow::{self, Borrowed, Owned};

use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::{PgArgumentBuffer, PgHasArrayType, PgTypeInfo, PgValueRef};
use sqlx::{Decode, Encode, Postgres, Type};
use uuid::Uuid;

use super::deliveries::DeliveryStatus;
use crate::domain::{
    BookingId, Currency, Id, LayoutKey, Line, PaymentStatus, Provider, RefundStatus, Role, RoomKey,
    ShowKey, Status, TicketFault, UserId, Verdict,
};

macro_rules! stored_as {
    ($stored:ty: $($name:ty),+; $to:expr, $from:expr) => {$(
        impl Type<Postgres> for $name {
            fn type_info() -> PgTypeInfo {
                <$stored as Type<Postgres>>::type_info()
            }
        }

        impl PgHasArrayType for $name {
            fn array_type_info() -> PgTypeInfo {
                <$stored>::array_type_info()
            }
        }

        impl Encode<'_, Postgres> for $name {
            fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
                let to: for<'a> fn(&'a Self) -> Cow<'a, _> = $to;
                Encode::<Postgres>::encode(&*to(self), buffer)
            }
        }

        impl Decode<'_, Postgres> for $name {
            fn decode(value: PgValueRef<'_>) -> Result<Self, BoxDynError> {
                let from: fn($stored) -> Result<Self, BoxDynError> = $from;
                from(Decode::<Postgres>::decode(value)?)
            }
        }
    )+};
}

stored_as!(String: Id, UserId, Line; |text| Borrowed::<str>(text), |text| Ok(text.try_into()?));
stored_as!(String: Status, Role, Verdict, Provider, PaymentStatus, RefundStatus, Currency, TicketFault, DeliveryStatus; |variant| Owned::<str>(name_of(variant)), variant_named);
stored_as!(i64: ShowKey, LayoutKey, RoomKey; |key| Borrowed(&key.0), |key| Ok(Self(key)));
stored_as!(Uuid: BookingId; |id| Borrowed(&id.0), |id| Ok(Self(id)));

/// An enum is stored under the name that the API gives it.
fn name_of(variant: &impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(serde_json::Value::String(name)) => name,
        _ => unreachable!("only enums without fields are stored by name"),
    }
}

fn variant_named<T: DeserializeOwned>(name: String) -> Result<T, BoxDynError> {
    Ok(T::deserialize(
        IntoDeserializer::<serde::de::value::Error>::into_deserializer(name),
    )?)
}

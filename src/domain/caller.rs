//! Who is asking.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Refusal, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Admin,
    Booking,
    Fan,
    /// Checks tickets in, and nothing else.
    Scanner,
    /// hotseat itself, as when it notes that a hold has expired.
    System,
}

#[derive(Clone, Debug)]
pub struct Caller {
    pub role: Role,
    /// Always known for a fan. The holder of a key may name one.
    pub user: Option<UserId>,
}

impl Caller {
    pub const SYSTEM: Self = Self {
        role: Role::System,
        user: None,
    };

    /// The fan that the call is made for.
    pub fn fan(&self) -> Result<&UserId, Refusal> {
        self.user
            .as_ref()
            .ok_or_else(|| Refusal::invalid("name the fan in the X-User-Id header"))
    }

    pub fn may_see(&self, owner: &UserId) -> bool {
        self.role == Role::Admin || self.user.as_ref().is_none_or(|user| user == owner)
    }

    /// RoomTokens the operator's own systems, and stops a fan.
    pub fn require_backend(&self) -> Result<(), Refusal> {
        match self.role {
            Role::Admin | Role::Booking | Role::System => Ok(()),
            Role::Fan | Role::Scanner => Err(Refusal::Forbidden("the booking key")),
        }
    }
}

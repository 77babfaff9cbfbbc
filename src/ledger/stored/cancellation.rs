//! Cancellation policies.

use serde::{Deserialize, Serialize};

use super::Storable;
use super::name::Name;
use crate::domain::{Cancellation, CancellationPreset, Decimal, Tier, Tiers};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum CancellationForm {
    Named(Name<CancellationPreset>),
    Own { tiers: Vec<TierForm> },
}

impl Storable for Cancellation {
    type Form = CancellationForm;

    fn to_stored(&self) -> Self::Form {
        match self {
            Self::Named(preset) => CancellationForm::Named(Name(*preset)),
            Self::Own(own) => CancellationForm::Own {
                tiers: own.tiers.to_stored(),
            },
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        match form {
            CancellationForm::Named(Name(preset)) => Self::Named(preset),
            CancellationForm::Own { tiers } => Self::Own(Tiers {
                tiers: Vec::from_stored(tiers),
            }),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct TierForm {
    until_minutes_before: u32,
    refund_percent: Decimal,
}

impl Storable for Tier {
    type Form = TierForm;

    fn to_stored(&self) -> Self::Form {
        TierForm {
            until_minutes_before: self.until_minutes_before,
            refund_percent: self.refund_percent,
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            until_minutes_before: form.until_minutes_before,
            refund_percent: form.refund_percent,
        }
    }
}

//! Multipliers on a show's prices.

use std::collections::BTreeMap;

use chrono::NaiveTime;
use serde::{Deserialize, Serialize};

use super::Storable;
use super::name::Name;
use crate::domain::{Decimal, DemandRule, Line, OwnPricing, Pricing, PricingPreset, TimeRule};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum PricingForm {
    Named(Name<PricingPreset>),
    Own(OwnPricingForm),
}

impl Storable for Pricing {
    type Form = PricingForm;

    fn to_stored(&self) -> Self::Form {
        match self {
            Self::Named(preset) => PricingForm::Named(Name(*preset)),
            Self::Own(own) => PricingForm::Own(own.to_stored()),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        match form {
            PricingForm::Named(Name(preset)) => Self::Named(preset),
            PricingForm::Own(own) => Self::Own(OwnPricing::from_stored(own)),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct OwnPricingForm {
    preset: Name<PricingPreset>,
    seat_types: BTreeMap<Line, Decimal>,
    formats: BTreeMap<Line, Decimal>,
    times: Option<Vec<TimeRuleForm>>,
    weekend: Option<Decimal>,
    share_sold: Option<Vec<DemandRuleForm>>,
}

impl Storable for OwnPricing {
    type Form = OwnPricingForm;

    fn to_stored(&self) -> Self::Form {
        OwnPricingForm {
            preset: Name(self.preset),
            seat_types: self.seat_types.clone(),
            formats: self.formats.clone(),
            times: self.times.as_ref().map(Vec::to_stored),
            weekend: self.weekend,
            share_sold: self.share_sold.as_ref().map(Vec::to_stored),
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            preset: form.preset.0,
            seat_types: form.seat_types,
            formats: form.formats,
            times: form.times.map(Vec::from_stored),
            weekend: form.weekend,
            share_sold: form.share_sold.map(Vec::from_stored),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct TimeRuleForm {
    from: NaiveTime,
    until: NaiveTime,
    factor: Decimal,
}

impl Storable for TimeRule {
    type Form = TimeRuleForm;

    fn to_stored(&self) -> Self::Form {
        TimeRuleForm {
            from: self.from,
            until: self.until,
            factor: self.factor,
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            from: form.from,
            until: form.until,
            factor: form.factor,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct DemandRuleForm {
    over_percent: Decimal,
    factor: Decimal,
}

impl Storable for DemandRule {
    type Form = DemandRuleForm;

    fn to_stored(&self) -> Self::Form {
        DemandRuleForm {
            over_percent: self.over_percent,
            factor: self.factor,
        }
    }

    fn from_stored(form: Self::Form) -> Self {
        Self {
            over_percent: form.over_percent,
            factor: form.factor,
        }
    }
}

//! Multipliers on a show's prices.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDateTime, NaiveTime, Weekday};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Counts, Decimal, Line, Money, Preset, Refusal, multiply, within};

const MAX_FACTOR: f64 = 10.0;
const MAX_RULES: usize = 200;

pub type Pricing = Preset<PricingPreset, OwnPricing>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum PricingPreset {
    #[default]
    Fixed,
    Cinema,
}

/// Changes to a preset. The two maps add to the preset's; the lists replace its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, default)]
pub struct OwnPricing {
    pub preset: PricingPreset,
    /// By the name of the seat's category, in any letter case.
    #[schema(value_type = BTreeMap<String, f64>)]
    pub seat_types: BTreeMap<Line, Decimal>,
    /// By the show's `format`, in any letter case.
    #[schema(value_type = BTreeMap<String, f64>)]
    pub formats: BTreeMap<Line, Decimal>,
    /// By the start in the theatre's zone. The first that fits counts.
    pub times: Option<Vec<TimeRule>>,
    /// For a start on a Saturday or a Sunday.
    pub weekend: Option<Decimal>,
    /// By the share of the seats on sale that are sold. The highest that is passed counts.
    pub share_sold: Option<Vec<DemandRule>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TimeRule {
    #[schema(value_type = String, example = "19:00")]
    pub from: NaiveTime,
    /// Not included. If it is not after `from`, the span runs over midnight.
    #[schema(value_type = String, example = "22:00")]
    pub until: NaiveTime,
    pub factor: Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DemandRule {
    pub over_percent: Decimal,
    pub factor: Decimal,
}

impl PricingPreset {
    fn rules(self) -> OwnPricing {
        let factor = Decimal::thousandths;
        let named = |rules: [(&str, u32); 3]| {
            rules
                .map(|(name, by)| (name.parse().expect("it is a line"), factor(by)))
                .into()
        };
        let hour = |hour| NaiveTime::from_hms_opt(hour, 0, 0).expect("it is an hour");
        let hours = |(from, until, by)| TimeRule {
            from: hour(from),
            until: hour(until),
            factor: factor(by),
        };
        let sold = |(percent, by)| DemandRule {
            over_percent: Decimal::whole(percent),
            factor: factor(by),
        };
        match self {
            Self::Fixed => OwnPricing::default(),
            Self::Cinema => OwnPricing {
                preset: self,
                seat_types: named([
                    ("premium", 1_300),
                    ("recliner", 1_600),
                    ("wheelchair", 1_000),
                ]),
                formats: named([("3D", 1_200), ("IMAX", 1_500), ("4DX", 1_800)]),
                times: Some([(0, 12, 850), (19, 22, 1_150)].map(hours).into()),
                weekend: Some(factor(1_100)),
                share_sold: Some([(80, 1_100), (95, 1_200)].map(sold).into()),
            },
        }
    }
}

/// A show's prices, worked out for each level of demand.
#[derive(Clone, Debug)]
pub struct PriceList {
    /// In rising order. Level `n` is having passed `n` of them.
    thresholds: Vec<Decimal>,
    by_category: BTreeMap<Line, Vec<Money>>,
}

impl PriceList {
    pub fn new(
        pricing: &Pricing,
        prices: &BTreeMap<Line, Money>,
        format: Option<&Line>,
        start: NaiveDateTime,
    ) -> Result<Self, Refusal> {
        let own = match pricing {
            Preset::Named(preset) => &OwnPricing {
                preset: *preset,
                ..OwnPricing::default()
            },
            Preset::Own(own) => own,
        };
        let preset = own.preset.rules();
        let named =
            |own: &BTreeMap<Line, Decimal>, preset: &BTreeMap<Line, Decimal>, name: &str| {
                let mut rules = own.iter().chain(preset);
                rules
                    .find(|(known, _)| known.to_lowercase() == name.to_lowercase())
                    .map_or(Decimal::ONE, |(_, &factor)| factor)
            };
        let times = own.times.clone().or(preset.times).unwrap_or_default();
        let mut demand = own
            .share_sold
            .clone()
            .or(preset.share_sold)
            .unwrap_or_default();
        demand.sort_by_key(|rule| rule.over_percent);
        within(
            "pricing: the number of rules",
            times.len() + demand.len() + own.seat_types.len() + own.formats.len(),
            0..=MAX_RULES,
        )?;

        let fits = |rule: &&TimeRule| match rule.from < rule.until {
            true => (rule.from..rule.until).contains(&start.time()),
            false => !(rule.until..rule.from).contains(&start.time()),
        };
        let by_time = times
            .iter()
            .find(fits)
            .map_or(Decimal::ONE, |rule| rule.factor);
        let is_weekend = matches!(start.weekday(), Weekday::Sat | Weekday::Sun);
        let by_day = own
            .weekend
            .or(preset.weekend)
            .filter(|_| is_weekend)
            .unwrap_or(Decimal::ONE);
        let by_format = format.map_or(Decimal::ONE, |format| {
            named(&own.formats, &preset.formats, format)
        });

        let mut by_category = BTreeMap::new();
        for (category, &base) in prices {
            let by_type = named(&own.seat_types, &preset.seat_types, category);
            let price = |by_demand| {
                let factors = [by_type, by_format, by_time, by_day, by_demand];
                factors.iter().try_for_each(|&factor| {
                    within("pricing: a factor", factor.into(), 0.001..=MAX_FACTOR)
                })?;
                let price = multiply(base, factors);
                within(
                    format_args!("prices.{category}, with its multipliers"),
                    price,
                    0..=super::MAX_PRICE,
                )
                .map(|()| price)
            };
            let levels = [Decimal::ONE]
                .into_iter()
                .chain(demand.iter().map(|rule| rule.factor));
            by_category.insert(
                category.clone(),
                levels.map(price).collect::<Result<_, _>>()?,
            );
        }
        Ok(Self {
            thresholds: demand.iter().map(|rule| rule.over_percent).collect(),
            by_category,
        })
    }

    pub fn follows_demand(&self) -> bool {
        !self.thresholds.is_empty()
    }

    pub fn demand_level(
        &self,
        Counts {
            available,
            held,
            sold,
            ..
        }: Counts,
    ) -> usize {
        self.thresholds
            .partition_point(|threshold| threshold.is_exceeded_by(sold, available + held + sold))
    }

    pub fn price(&self, category: &Line, demand_level: usize) -> Money {
        self.by_category[category][demand_level]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn price(pricing: Value, category: &str, format: &str, start: &str, sold: u32) -> Money {
        let (category, format): (Line, Line) = (category.parse().unwrap(), format.parse().unwrap());
        let prices = [(category.clone(), 33_333)].into();
        let list = PriceList::new(
            &from_value(pricing).unwrap(),
            &prices,
            Some(&format),
            start.parse().unwrap(),
        )
        .unwrap();
        list.price(
            &category,
            list.demand_level(Counts {
                available: 100 - sold,
                held: 0,
                sold,
                blocked: 50,
            }),
        )
    }

    #[test]
    fn the_cinema_preset_multiplies_exactly_and_rounds_once() {
        let cinema =
            |category, format, start, sold| price(json!("cinema"), category, format, start, sold);
        // 2030-10-17 is a Thursday.
        assert_eq!(cinema("Gold", "2D", "2030-10-17T12:00:00", 80), 33_333);
        assert_eq!(cinema("Gold", "2D", "2030-10-17T11:59:00", 0), 28_333);
        assert_eq!(cinema("Gold", "2D", "2030-10-17T22:00:00", 81), 36_666);
        // 33333 x 1.6 x 1.5 x 1.15 x 1.1 x 1.2 = 121438.7856
        assert_eq!(
            cinema("RECLINER", "imax", "2030-10-19T19:00:00", 96),
            121_439
        );
        assert_eq!(
            price(
                json!("fixed"),
                "Recliner",
                "IMAX",
                "2030-10-19T19:00:00",
                96
            ),
            33_333
        );
    }

    #[test]
    fn each_value_can_be_changed() {
        let late = json!({"preset": "cinema", "seat_types": {"Recliner": 2}, "times": [{"from": "23:00", "until": "02:00", "factor": 0.5}]});
        assert_eq!(
            price(late, "Recliner", "3D", "2030-10-17T01:00:00", 0),
            40_000
        );
    }
}

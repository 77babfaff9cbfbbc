//! What a booking costs, seat by seat, so that the parts of any cancellation add up to the whole.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Decimal, Discount, Line, Money, Refusal, share_out, within};

/// With these two limits no total passes [`super::MAX_TOTAL`].
const MAX_CHARGES: usize = 7;
const MAX_FIXED_CHARGE: Money = 10_000_000_000;

/// A fee or a tax. It has either `amount` or `percent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Charge {
    pub name: Line,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<i64>,
    /// For an `amount`; by default `seat`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per: Option<Per>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub percent: Option<Decimal>,
    /// For a `percent`: the name of an earlier charge. By default the seats, after any discount.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on: Option<Line>,
    /// By default true, or as the charge that it is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refundable: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    Seat,
    Booking,
}

pub fn check_charges(charges: &[Charge]) -> Result<(), Refusal> {
    within("charges: their number", charges.len(), 0..=MAX_CHARGES)?;
    for (index, charge) in charges.iter().enumerate() {
        let is_earlier = |name: &Line| charges[..index].iter().any(|earlier| earlier.name == *name);
        let problem = match charge {
            _ if is_earlier(&charge.name) || &*charge.name == "seats" => "needs a name of its own",
            Charge {
                amount: Some(amount),
                percent: None,
                on: None,
                ..
            } => {
                within(
                    format_args!("charges[{index}].amount"),
                    *amount,
                    0..=MAX_FIXED_CHARGE,
                )?;
                continue;
            }
            Charge {
                amount: None,
                percent: Some(_),
                per: None,
                on,
                ..
            } => match on {
                Some(on) if &**on != "seats" && !is_earlier(on) => {
                    "is `on` a charge that does not come before it"
                }
                _ => continue,
            },
            _ => "needs either `amount`, perhaps with `per`, or `percent`, perhaps with `on`",
        };
        return Err(Refusal::invalid(format!("charges[{index}]: {problem}")));
    }
    Ok(())
}

/// Each list has an entry a seat.
pub struct Bill<'a> {
    /// Prices less their share of the discount.
    net: Vec<Money>,
    pub discount: Money,
    pub charges: Vec<BilledCharge<'a>>,
}

pub struct BilledCharge<'a> {
    pub name: &'a Line,
    pub refundable: bool,
    shares: Vec<Money>,
}

impl BilledCharge<'_> {
    pub fn total(&self) -> Money {
        self.shares.iter().sum()
    }
}

impl<'a> Bill<'a> {
    pub fn new(prices: &[Money], discount: Option<Discount>, rules: &'a [Charge]) -> Self {
        let discount = discount.map_or(0, |discount| discount.on(prices.iter().sum()));
        let net: Vec<_> = prices
            .iter()
            .zip(share_out(discount, prices))
            .map(|(price, off)| price - off)
            .collect();
        let mut charges: Vec<BilledCharge> = Vec::with_capacity(rules.len());
        for rule in rules {
            let under = charges
                .iter()
                .find(|earlier| Some(earlier.name) == rule.on.as_ref());
            let base = under.map_or(&net, |under| &under.shares);
            let fixed = rule.amount.unwrap_or(0);
            let shares = match (rule.percent, rule.per) {
                (Some(percent), _) => share_out(percent.percent_of(base.iter().sum()), base),
                (None, Some(Per::Booking)) => share_out(fixed, &vec![1; net.len()]),
                (None, _) => vec![fixed; net.len()],
            };
            let refundable = rule
                .refundable
                .unwrap_or(under.is_none_or(|under| under.refundable));
            charges.push(BilledCharge {
                name: &rule.name,
                refundable,
                shares,
            });
        }
        Self {
            net,
            discount,
            charges,
        }
    }

    pub fn total(&self) -> Money {
        self.net.iter().sum::<Money>() + self.charges.iter().map(BilledCharge::total).sum::<Money>()
    }

    /// What was paid for the seat at `index`, and can be given back.
    pub fn refundable_for(&self, index: usize, all_charges: bool) -> Money {
        let charges = self
            .charges
            .iter()
            .filter(|charge| all_charges || charge.refundable);
        self.net[index] + charges.map(|charge| charge.shares[index]).sum::<Money>()
    }
}

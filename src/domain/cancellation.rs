//! Cancelling a sale, and what is given back.

use std::sync::Arc;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Booking, Decimal, Event, Moment, Money, Preset, Refusal, Role, Ruling, SeatNo, ShowWithLayout,
    Status, Text, within,
};

pub type Cancellation = Preset<CancellationPreset, Tiers>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum CancellationPreset {
    /// Only an admin can cancel.
    #[default]
    None,
    /// All back until 3 hours before the start, half until 1 hour, and nothing after.
    Standard,
}

/// After the last tier, and until the start, a booking can be cancelled for nothing back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tiers {
    pub tiers: Vec<Tier>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    pub until_minutes_before: u32,
    pub refund_percent: Decimal,
}

const STANDARD: [Tier; 2] = [
    Tier {
        until_minutes_before: 180,
        refund_percent: Decimal::HUNDRED,
    },
    Tier {
        until_minutes_before: 60,
        refund_percent: Decimal::whole(50),
    },
];

impl Cancellation {
    fn tiers(&self) -> Option<&[Tier]> {
        match self {
            Self::Named(CancellationPreset::None) => None,
            Self::Named(CancellationPreset::Standard) => Some(&STANDARD),
            Self::Own(own) => Some(&own.tiers),
        }
    }

    pub fn check(&self) -> Result<(), Refusal> {
        within(
            "cancellation: the number of tiers",
            self.tiers().unwrap_or_default().len(),
            0..=10,
        )
    }

    /// `None` if there is no policy.
    fn refund_percent(&self, time_to_start: TimeDelta) -> Option<Decimal> {
        let open = self
            .tiers()?
            .iter()
            .filter(|tier| time_to_start >= TimeDelta::minutes(tier.until_minutes_before.into()));
        Some(
            open.max_by_key(|tier| tier.until_minutes_before)
                .map_or(Decimal::ZERO, |tier| tier.refund_percent),
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct CancelOrder {
    /// By default all.
    pub seats: Option<Vec<SeatNo>>,
    pub reason: Option<Text>,
    /// In place of the policy's.
    pub refund_percent: Option<Decimal>,
    /// Also those that are not refundable.
    pub all_charges: bool,
    pub show_cancelled: bool,
}

impl Booking {
    /// What its fan would get back for cancelling all of it now, if they may.
    pub fn refund_if_cancelled(&self, show: &ShowWithLayout, now: Moment) -> Option<Money> {
        let percent = self
            .fans_percent(show, now)
            .ok()
            .filter(|_| self.status == Status::Confirmed)?;
        Some(self.refund_for(&self.seats, percent, false))
    }

    fn fans_percent(&self, show: &ShowWithLayout, now: Moment) -> Result<Decimal, Refusal> {
        match self
            .extras
            .cancellation
            .refund_percent(show.starts_at - now)
        {
            None => Err(Refusal::CancellationNotAllowed(
                "it was sold as not cancellable",
            )),
            Some(_) if now >= show.starts_at => {
                Err(Refusal::CancellationNotAllowed("the show has begun"))
            }
            Some(percent) => Ok(percent),
        }
    }

    /// Rounded a seat at a time, so that cancelling in parts gives the same as cancelling at once.
    fn refund_for(&self, seats: &[SeatNo], percent: Decimal, all_charges: bool) -> Money {
        let bill = self.bill();
        let bought = self.bought();
        let cancelled = bought
            .iter()
            .enumerate()
            .filter(|(_, (seat, _))| seats.binary_search(seat).is_ok());
        cancelled
            .map(|(index, _)| percent.percent_of(bill.refundable_for(index, all_charges)))
            .sum()
    }

    pub fn cancel(
        &mut self,
        show: &ShowWithLayout,
        by: Role,
        order: &CancelOrder,
        now: Moment,
    ) -> Ruling {
        match self.status {
            Status::Confirmed => {}
            Status::Cancelled => return Ok(None),
            Status::PendingPayment | Status::Expired | Status::Released => {
                return Err(Refusal::NotConfirmed);
            }
        }
        let bought = self.bought();
        let mut seats = order.seats.clone().unwrap_or_else(|| self.seats.clone());
        if let Some(&stranger) = seats
            .iter()
            .find(|seat| bought.binary_search_by_key(seat, |(seat, _)| seat).is_err())
        {
            return Err(Refusal::invalid(format!(
                "seats: {} is not in this booking",
                show.layout.seat(stranger).id
            )));
        }
        seats.retain(|seat| self.seats.binary_search(seat).is_ok());
        if seats.is_empty() {
            return Ok(None);
        }
        let percent = match by {
            Role::Admin | Role::System => {
                let by_policy = self
                    .extras
                    .cancellation
                    .refund_percent(show.starts_at - now);
                order
                    .refund_percent
                    .or(by_policy)
                    .unwrap_or(Decimal::HUNDRED)
            }
            Role::Booking | Role::Fan | Role::Scanner => self.fans_percent(show, now)?,
        };
        let refund_amount = self.refund_for(&seats, percent, order.all_charges);

        if seats == self.seats {
            self.status = Status::Cancelled;
        } else {
            let items = self.seats.iter().copied().zip(self.prices.iter().copied());
            let (gone, kept): (Vec<_>, Vec<_>) =
                items.partition(|(seat, _)| seats.binary_search(seat).is_ok());
            (self.seats, self.prices) = kept.into_iter().unzip();
            Arc::make_mut(&mut self.extras).cancelled_items.extend(gone);
        }
        Ok(Some(Event::Cancelled {
            seats: show.layout.ids(&seats),
            refund_amount,
            reason: order.reason.clone(),
            show_cancelled: order.show_cancelled,
        }))
    }
}

//! The sandbox's own record of the money, whichever protocol it came by.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::Utc;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Notify;

use super::{Behaviour, Refused};
use crate::domain::{Money, Provider, RefundStatus};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Unpaid,
    Declined,
    Processing,
    Captured,
    Cancelled,
}

/// What a fan, or their bank, does.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Pay,
    Decline,
    /// Leaves the payment in flight.
    Stall,
}

/// A PaymentIntent or an order.
#[derive(Clone, Debug)]
pub struct Order {
    pub id: String,
    pub provider: Provider,
    pub amount: Money,
    pub currency: String,
    pub stage: Stage,
    pub refunds: Vec<Refund>,
    pub(super) receipt: Option<String>,
    pub(super) metadata: Value,
    pub(super) created: i64,
}

#[derive(Clone, Debug)]
pub struct Refund {
    pub id: String,
    pub amount: Money,
    pub status: RefundStatus,
    pub(super) metadata: Value,
    pub(super) created: i64,
}

impl Order {
    pub fn refunded(&self) -> Money {
        self.refunds
            .iter()
            .filter(|refund| refund.status != RefundStatus::Failed)
            .map(|refund| refund.amount)
            .sum()
    }
}

/// An order as it was when something happened to it, and the refund if that is what happened.
pub(super) type Happening = (Order, Option<Refund>);

#[derive(Default)]
pub struct Books {
    /// Ids rise with time.
    pub orders: BTreeMap<String, Order>,
    /// By idempotency key: the request, and its first answer.
    answers: HashMap<String, (String, Value)>,
    pub(super) unannounced: Vec<Happening>,
    pub(super) news: Arc<Notify>,
}

fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", uuid::Uuid::now_v7().simple())
}

impl Books {
    pub fn open(
        &mut self,
        provider: Provider,
        amount: Money,
        currency: &str,
        receipt: Option<String>,
        metadata: Value,
    ) -> &Order {
        let id = new_id(if provider == Provider::Stripe {
            "pi"
        } else {
            "order"
        });
        let created = Utc::now().timestamp();
        let order = Order {
            id: id.clone(),
            provider,
            amount,
            currency: currency.into(),
            stage: Stage::Unpaid,
            refunds: vec![],
            receipt,
            metadata,
            created,
        };
        self.orders.entry(id).or_insert(order)
    }

    pub(super) fn order(&mut self, id: &str) -> Result<&mut Order, &'static str> {
        self.orders.get_mut(id).ok_or("no such payment")
    }

    /// Newest first.
    pub(super) fn of(&self, provider: Provider) -> impl Iterator<Item = &Order> {
        self.orders
            .values()
            .rev()
            .filter(move |order| order.provider == provider)
    }

    /// Sends the webhooks for an order, or for one of its refunds, as it stands or once stood.
    pub fn announce(&mut self, order: Order, refund: Option<Refund>) {
        self.unannounced.push((order, refund));
        self.news.notify_one();
    }

    pub fn act(&mut self, id: &str, action: Action) -> Result<(), &'static str> {
        let order = self.order(id)?;
        order.stage = match (order.stage, action) {
            (Stage::Captured | Stage::Cancelled, _) => return Err("the payment is over"),
            (_, Action::Pay) => Stage::Captured,
            (_, Action::Decline) => Stage::Declined,
            (_, Action::Stall) => Stage::Processing,
        };
        let order = order.clone();
        self.announce(order, None);
        Ok(())
    }

    /// Without an amount, of all that is left.
    pub fn refund(
        &mut self,
        id: &str,
        amount: Option<Money>,
        metadata: Value,
        status: RefundStatus,
    ) -> Result<Refund, &'static str> {
        let order = self.order(id)?;
        let left = if order.stage == Stage::Captured {
            order.amount - order.refunded()
        } else {
            0
        };
        let amount = Some(amount.unwrap_or(left))
            .filter(|amount| (1..=left).contains(amount))
            .ok_or("that much is not left to refund")?;
        let id = new_id(if order.provider == Provider::Stripe {
            "re"
        } else {
            "rfnd"
        });
        let refund = Refund {
            id,
            amount,
            status,
            metadata,
            created: Utc::now().timestamp(),
        };
        order.refunds.push(refund.clone());
        let order = order.clone();
        self.announce(order, Some(refund.clone()));
        Ok(refund)
    }

    pub(super) fn refund_as(
        &mut self,
        behaviour: &Behaviour,
        id: &str,
        amount: Option<Money>,
        metadata: Value,
    ) -> Result<Refund, &'static str> {
        if behaviour.refuse_refunds {
            Err("the account's balance is too low")
        } else {
            self.refund(id, amount, metadata, behaviour.refunds)
        }
    }

    /// The bank has the last word on an order's latest refund.
    pub fn end_refund(&mut self, id: &str, status: RefundStatus) -> Result<(), &'static str> {
        let order = self.order(id)?;
        order.refunds.last_mut().ok_or("no such refund")?.status = status;
        let refund = order.refunds.last().cloned();
        let order = order.clone();
        self.announce(order, refund);
        Ok(())
    }

    pub(super) fn once(
        &mut self,
        key: Option<&axum::http::HeaderValue>,
        request: String,
        work: impl FnOnce(&mut Self) -> Result<Value, Refused>,
    ) -> Result<Value, Refused> {
        let Some(key) = key.and_then(|key| key.to_str().ok()) else {
            return work(self);
        };
        match self.answers.get(key) {
            Some((first, answer)) if *first == request => Ok(answer.clone()),
            Some(_) => Err("the idempotency key was used for another request".into()),
            None => work(self)
                .inspect(|answer| _ = self.answers.insert(key.into(), (request, answer.clone()))),
        }
    }
}

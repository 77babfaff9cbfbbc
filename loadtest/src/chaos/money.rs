//! Promise 6, from the gateway's own books: captured = sold + refunded, for each payment and in all.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use chrono::Utc;
use hotseat::dev::sandbox::{Sandbox, Stage};
use serde::Serialize;
use sqlx::PgConnection;

use super::checker::Breach;
use crate::venue::{PRICE, Venue};

/// For refunds whose worker was killed or is backing off, and for payments whose webhook was lost.
const TIME_TO_SETTLE: Duration = Duration::from_secs(120);

/// In minor units.
#[derive(Default, Serialize)]
pub struct Money {
    pub payments: usize,
    pub captured: i64,
    pub sold: i64,
    pub refunded: i64,
}

/// The buyers' policy gives everything back, so all that hotseat may keep is the price of each ticket.
pub async fn balance(
    db: &mut PgConnection,
    sandbox: &Sandbox,
    venue: &Venue,
) -> Result<(Money, Vec<Breach>)> {
    let started = Instant::now();
    loop {
        let (money, faults) = compare(db, sandbox, venue).await?;
        if faults.is_empty() || started.elapsed() > TIME_TO_SETTLE {
            return Ok((
                money,
                faults
                    .into_iter()
                    .map(|what| Breach::new(6, Utc::now(), what))
                    .collect(),
            ));
        }
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
}

async fn compare(
    db: &mut PgConnection,
    sandbox: &Sandbox,
    venue: &Venue,
) -> Result<(Money, Vec<String>)> {
    let tickets = sqlx::query_as::<_, (Option<String>, i64, bool)>(
        "SELECT p.reference, count(*), bool_or(s.cancelled) FROM ticket_seat t JOIN show s ON s.key = t.show_key
         LEFT JOIN payment p ON p.booking_id = t.booking_id AND outcome = 'ACCEPTED' WHERE movie_id = $1 GROUP BY 1",
    );
    let mut money = Money::default();
    let mut faults = Vec::new();
    let mut sold = HashMap::new();
    for (reference, tickets, is_cancelled) in tickets.bind(&venue.name).fetch_all(db).await? {
        faults.extend(
            is_cancelled.then(|| format!("{reference:?} still has tickets for a cancelled show")),
        );
        sold.insert(reference.unwrap_or_default(), tickets * PRICE);
    }
    let books = sandbox.books();
    let mut paid = HashSet::new();
    for order in books
        .orders
        .values()
        .filter(|order| order.stage == Stage::Captured)
    {
        let captured = order.amount;
        let sold = sold.get(&order.id).copied().unwrap_or(0);
        let refunded = order.refunded();
        if captured != sold + refunded {
            faults.push(format!(
                "{}: captured {captured}, sold {sold}, refunded {refunded}",
                order.id
            ));
        }
        paid.insert(&order.id);
        money = Money {
            payments: paid.len(),
            captured: money.captured + captured,
            sold: money.sold + sold,
            refunded: money.refunded + refunded,
        };
    }
    faults.extend(
        sold.keys()
            .filter(|reference| !paid.contains(reference))
            .map(|reference| {
                format!("tickets were sold for {reference:?}, which was not captured")
            }),
    );
    Ok((money, faults))
}

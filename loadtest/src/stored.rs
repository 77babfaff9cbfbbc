//! Checks that Postgres has what the answers promised.

use anyhow::Result;
use sqlx::{AssertSqlSafe, PgConnection};

use crate::baseline::Design;
use crate::driver::Tally;
use crate::stack::Stack;

/// A breach, unless exactly `expected` bookings meet `condition`, which is SQL.
pub async fn miscount(stack: &Stack, condition: &str, expected: u32) -> Result<Option<String>> {
    let mut db = stack.connect().await?;
    let count = format!("SELECT count(*) FROM booking WHERE {condition}");
    let stored: i64 = sqlx::query_scalar(AssertSqlSafe(count))
        .fetch_one(&mut db)
        .await?;
    if stored == i64::from(expected) {
        return Ok(None);
    }
    Ok(Some(format!(
        "{expected} bookings should have {condition}, and {stored} do"
    )))
}

/// A breach if holds are missing, and one if sales are.
pub async fn lost(db: &mut PgConnection, design: Design, tally: &Tally) -> Result<Vec<String>> {
    let table = match design {
        Design::Hotseat => "booking",
        Design::Redis | Design::Postgres => "baseline_booking",
    };
    let mut breaches = Vec::new();

    let held = tally.wins.len() as i64;
    let count = format!("SELECT count(*) FROM {table}");
    let stored: i64 = sqlx::query_scalar(AssertSqlSafe(count))
        .fetch_one(&mut *db)
        .await?;
    if stored < held {
        breaches.push(format!("{held} holds got a 201, and Postgres has {stored}"));
    }

    let sold = tally.sales.len() as i64;
    let count =
        format!("SELECT count(*) FROM {table} WHERE id = ANY ($1) AND status = 'CONFIRMED'");
    let stored: i64 = sqlx::query_scalar(AssertSqlSafe(count))
        .bind(&tally.sales)
        .fetch_one(&mut *db)
        .await?;
    if stored < sold {
        breaches.push(format!(
            "{sold} confirms got a 200, and Postgres has {stored} of them"
        ));
    }
    Ok(breaches)
}

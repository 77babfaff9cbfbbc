//! The promises, as a query for the rows that break them.

use super::{Db, Result};
use crate::domain::{BookingId, SeatNo, ShowKey};

#[derive(sqlx::FromRow)]
pub struct Finding {
    pub kind: String,
    pub seat: Option<SeatNo>,
    pub bookings: Vec<BookingId>,
}

/// One statement, so one snapshot: a show that is selling gives no false alarm.
pub async fn findings(db: &mut Db, show: ShowKey) -> Result<Vec<Finding>> {
    Ok(sqlx::query_as(include_str!("audit.sql"))
        .bind(show)
        .fetch_all(db)
        .await?)
}

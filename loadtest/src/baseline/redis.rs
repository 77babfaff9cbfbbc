//! Baseline `redis`: a key a seat, taken by one script.

use anyhow::Result;
use deadpool_redis::{Manager, Pool};
use hotseat::domain::{Booking, SeatNo};
use redis::io::tcp::TcpSettings;
use redis::{AsyncConnectionConfig, IntoConnectionInfo, Script};
use sqlx::PgPool;

pub struct Locks {
    pool: Pool,
    script: Script,
}

impl Locks {
    pub fn new(url: &str, size: usize) -> Result<Self> {
        let server = url
            .into_connection_info()?
            .set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let manager = Manager::new_with_config(
            server,
            AsyncConnectionConfig::new().set_response_timeout(None),
        )?;
        Ok(Self {
            pool: Pool::builder(manager).max_size(size).build()?,
            script: Script::new(include_str!("hold.lua")),
        })
    }

    /// Returns the seats that were taken.
    pub async fn hold(&self, postgres: &PgPool, booking: &Booking) -> Result<Vec<SeatNo>> {
        let mut call = self.script.prepare_invoke();
        for seat in &booking.seats {
            call.key(format!("baseline:{{show:{}}}:{seat}", booking.show_id));
        }
        call.arg(booking.id.0.as_bytes())
            .arg(booking.hold_time().num_milliseconds());
        let taken: Vec<usize> = call.invoke_async(&mut self.pool.get().await?).await?;
        if taken.is_empty() {
            super::insert_booking(postgres, booking).await?;
        }
        Ok(taken
            .into_iter()
            .map(|place| booking.seats[place - 1])
            .collect())
    }
}

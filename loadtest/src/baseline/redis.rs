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

fn seat_key(show_key: i64, seat: SeatNo) -> String {
    format!("baseline:{{show:{show_key}}}:{seat}")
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

    /// Makes a sale's locks permanent, in one round trip.
    pub async fn keep(&self, show_key: i64, seats: &[SeatNo]) -> Result<()> {
        let mut pipeline = redis::pipe();
        for &seat in seats {
            pipeline.cmd("PERSIST").arg(seat_key(show_key, seat));
        }
        let mut connection = self.pool.get().await?;
        pipeline.exec_async(&mut connection).await?;
        Ok(())
    }

    /// Returns the seats that were taken.
    pub async fn hold(&self, postgres: &PgPool, booking: &Booking) -> Result<Vec<SeatNo>> {
        let mut call = self.script.prepare_invoke();
        for item in &booking.items {
            call.key(seat_key(booking.show_key.0, item.seat));
        }
        call.arg(booking.id.0.as_bytes())
            .arg(booking.hold_time().num_milliseconds());
        let taken: Vec<usize> = call.invoke_async(&mut self.pool.get().await?).await?;
        if taken.is_empty() {
            super::insert_booking(postgres, booking).await?;
        }
        Ok(taken
            .into_iter()
            .map(|place| booking.items[place - 1].seat)
            .collect())
    }
}

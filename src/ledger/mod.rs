//! Postgres, which decides who has a seat. One file a table group; its functions take a connection.

pub mod audit;
pub mod blocks;
pub mod bookings;
pub mod browse;
pub mod deliveries;
mod error;
pub mod events;
pub mod feed;
pub mod holds;
pub mod outbox;
pub mod payments;
mod pool;
pub mod promos;
pub mod refunds;
pub mod rooms;
pub mod seats;
pub mod shows;
pub mod tickets;
mod types;
pub mod venues;
pub mod waitlist;

pub use error::{Error, Result};
pub use pool::{Db, Ledger};

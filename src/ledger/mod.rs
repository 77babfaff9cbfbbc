//! Postgres, which decides who has a seat. One file a table group; its functions take a connection.

/// The rows of show `$1` for the seats `$2`, which are in order. Postgres's statistics do not know a new show,
/// so without the range it would take it for empty and read all of it.
macro_rules! these_seats {
    () => {
        "show_key = $1 AND seat BETWEEN ($2::integer[])[1] AND $2[cardinality($2)] AND seat = ANY ($2)"
    };
}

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
pub mod stored;
pub mod tickets;
mod types;
pub mod venues;
pub mod waitlist;

pub use error::{Error, Result};
pub use pool::{Db, Ledger};

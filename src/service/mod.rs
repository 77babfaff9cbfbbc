//! The use cases: the only place where Redis and Postgres meet.
//! Each subject owns its caches, transactions and background loops: catalog <- inventory <- booking <- payments,
//! waitlist, tickets <- news. A room needs only the first two.

pub mod audit;
pub mod booking;
pub mod catalog;
mod coalesced;
mod engine;
mod error;
pub mod inventory;
pub mod notifications;
mod page;
pub mod payments;
mod relay;
pub mod room;
pub mod telemetry;
pub mod tickets;
pub mod waitlist;

pub use engine::{Engine, Setup, Stores};
pub use error::{Error, Result};
pub use page::{Page, Paging};

//! The use cases: the only place where Redis and Postgres meet.
//! Each subject owns its caches, transactions and background loops: catalog <- inventory <- booking <- payments.

pub mod audit;
pub mod booking;
pub mod catalog;
mod coalesced;
mod engine;
mod error;
pub mod inventory;
mod page;
pub mod payments;
mod relay;
pub mod telemetry;

pub use engine::{Engine, Stores};
pub use error::{Error, Result};
pub use page::{Page, Paging};

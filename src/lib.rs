//! A seat-hold engine for shows that sell out in minutes.
//!
//! Redis ([`live`]) decides who may try for a seat, Postgres ([`ledger`]) decides who has it, and
//! [`service`] is the only place where the two meet. `docs/architecture.md` follows a hold through them.

pub mod cli;
#[cfg(feature = "dev")]
pub mod dev;
pub mod domain;
pub mod formats;
pub mod gateway;
pub mod http;
pub mod ledger;
pub mod live;
pub mod notify;
pub mod service;

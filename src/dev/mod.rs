//! Private servers on loopback, for `hotseat dev`, the tests and the load test.

pub mod demo;
mod home;
mod instance;
mod postgres;
mod process;
mod programs;
mod redis;

pub use self::home::{Home, Secrets};
pub use self::instance::Instance;
pub use self::postgres::{Durability, Postgres};
pub use self::process::{Process, Scratch};
pub use self::programs::Programs;
pub use self::redis::Redis;

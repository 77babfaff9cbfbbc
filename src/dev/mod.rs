//! Private servers on loopback, for `hotseat dev`, the tests and the load test.

mod certificate;
pub mod demo;
mod home;
mod inbox;
mod instance;
mod postgres;
mod process;
mod programs;
mod proxy;
mod redis;
pub mod sandbox;

pub use self::certificate::Certificate;
pub use self::home::{Home, Secrets};
pub use self::inbox::Inbox;
pub use self::instance::Instance;
pub use self::postgres::{Durability, Postgres};
pub use self::process::{Process, Scratch, free_port, on_free_port};
pub use self::programs::Programs;
pub use self::proxy::{Link, Proxy};
pub use self::redis::Redis;

//! hotseat from outside: real instances, each a process, on a real Redis and Postgres.

mod audit;
mod bad_input;
mod browsing;
mod callers;
mod catalog;
mod crashes;
mod dev;
mod holds;
mod house_seats;
mod lifecycle;
mod listing;
mod model;
mod operating;
mod races;
mod redis_loss;
mod seatmaps;
mod support;

//! hotseat from outside: real instances, each a process, on a real Redis and Postgres.

mod audit;
mod bad_input;
mod browsing;
mod callers;
mod catalog;
mod crashes;
mod dashboards;
mod dev;
mod failover;
mod holds;
mod house_seats;
mod lifecycle;
mod listing;
mod model;
mod on_call;
mod operating;
mod outages;
mod overload;
mod pressure;
mod races;
mod redis_loss;
mod seatmaps;
mod support;

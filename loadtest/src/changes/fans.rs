//! Fans with one booking each, so that none meets a rate limit or a seat cap, and their requests.

use anyhow::{Context, Result};
use serde_json::json;
use uuid::Uuid;

use super::Run;
use super::burst::{self, Answers};
use crate::api::Target;
use crate::run::Load;
use crate::venue::Venue;
use crate::workload::{Payment, Seats};

/// Each list of requests, and of bookings, has one for each fan, in order.
pub struct Fans {
    pub venue: Venue,
    count: u32,
    target: Target,
    load: Load,
}

impl Fans {
    /// Publishes `shows` of their own, with seats for each fan to hold and as many to swap to.
    pub async fn publish(run: &Run<'_>, count: u32, shows: u32) -> Result<Self> {
        let load = run.settings.load;
        let target = run.server.target.clone();
        let venue = Venue::new(shows, 2 * count.div_ceil(shows) * load.party, 3_600);
        let terms = json!({"cancellation": "standard"});
        venue.publish_with(&target, &terms).await?;
        Ok(Self {
            venue,
            count,
            target,
            load,
        })
    }

    pub async fn send(&self, requests: Vec<String>) -> Result<Answers> {
        burst::send(&self.target.endpoint, requests, self.load.connections).await
    }

    pub async fn hold(&self) -> Result<Vec<Uuid>> {
        Ok(self.send(self.holds()?).await?.bookings)
    }

    pub async fn buy(&self) -> Result<Vec<Uuid>> {
        let holds = self.hold().await?;
        Ok(self.send(self.confirms(&holds)).await?.bookings)
    }

    pub fn holds(&self) -> Result<Vec<String>> {
        let mut requests = Vec::new();
        for fan in 0..self.count {
            let seats = self.seats_of(fan)?;
            let path = self.venue.show_path(seats.show) + "/holds";
            requests.push(self.request(fan, "POST", &path, &seats.to_string()));
        }
        Ok(requests)
    }

    /// The first seat of each show's second half, which only swaps take.
    pub fn first_spare_seat(&self) -> u32 {
        self.venue.seats / 2
    }

    pub fn swaps(&self, bookings: &[Uuid]) -> Result<Vec<String>> {
        let mut requests = Vec::new();
        for (fan, booking) in (0..self.count).zip(bookings) {
            let mut seats = self.seats_of(fan)?;
            seats.first += self.first_spare_seat();
            let path = format!("/v1/bookings/{booking}/seats");
            requests.push(self.request(fan, "PUT", &path, &seats.to_string()));
        }
        Ok(requests)
    }

    pub fn confirms(&self, bookings: &[Uuid]) -> Vec<String> {
        let mut requests = Vec::new();
        for (fan, &booking) in (0..self.count).zip(bookings) {
            let payment = Payment {
                booking,
                seats: self.load.party,
            };
            let path = format!("/v1/bookings/{booking}/confirm");
            requests.push(self.request(fan, "POST", &path, &payment.to_string()));
        }
        requests
    }

    /// The same call on each booking. `suffix` follows the booking's path.
    pub fn on_bookings(
        &self,
        bookings: &[Uuid],
        method: &str,
        suffix: &str,
        body: &str,
    ) -> Vec<String> {
        let mut requests = Vec::new();
        for (fan, booking) in (0..self.count).zip(bookings) {
            let path = format!("/v1/bookings/{booking}{suffix}");
            requests.push(self.request(fan, method, &path, body));
        }
        requests
    }

    /// The same call by each fan on the first show. `suffix` follows the show's path.
    pub fn on_show(&self, method: &str, suffix: &str, body: &str) -> Vec<String> {
        let path = self.venue.show_path(0) + suffix;
        (0..self.count)
            .map(|fan| self.request(fan, method, &path, body))
            .collect()
    }

    fn seats_of(&self, fan: u32) -> Result<Seats> {
        Seats::of_party(fan.into(), &self.venue, self.load.party).context("the seats ran out")
    }

    fn request(&self, fan: u32, method: &str, path: &str, body: &str) -> String {
        let user = format!("{}-fan-{fan}", self.venue.name);
        let headers = self.target.fan_headers(&user, "only");
        self.target.request(method, path, &headers, body)
    }
}

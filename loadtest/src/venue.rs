//! The test shows that a run publishes, and deletes afterwards.

use anyhow::{Context, Result};
use chrono::{Days, Utc};
use serde_json::{Value, json};

use crate::api::{Api, Target};

/// Even, so that no pair of seats spans two rows.
pub const ROW_SEATS: u32 = 50;
pub const PRICE: i64 = 65_000;

/// A theatre, a movie, a screen and any room are all called `name`, and the shows `name-0`, `name-1`...
#[derive(Clone)]
pub struct Venue {
    pub name: String,
    pub shows: u32,
    pub seats: u32,
    pub hold_seconds: u32,
}

pub struct SeatId(pub u32);

impl std::fmt::Display for SeatId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            formatter,
            "R{}-{}",
            self.0 / ROW_SEATS,
            self.0 % ROW_SEATS + 1
        )
    }
}

impl Venue {
    pub fn new(shows: u32, seats: u32, hold_seconds: u32) -> Self {
        Self {
            name: format!("loadtest-{:08x}", rand::random::<u32>()),
            shows,
            seats,
            hold_seconds,
        }
    }

    pub fn show_path(&self, show: u32) -> String {
        format!("/v1/shows/{}-{show}", self.name)
    }

    pub async fn publish(&self, target: &Target) -> Result<()> {
        self.publish_with(target, &json!({})).await
    }

    /// `terms` are added to each show's.
    pub async fn publish_with(&self, target: &Target, terms: &Value) -> Result<()> {
        let mut api = Api::new(target);
        let name = &self.name;
        let row = |first: u32| json!({"label": format!("R{}-", first / ROW_SEATS), "category": "Gold", "seats": ROW_SEATS.min(self.seats - first)});
        let rows: Vec<_> = (0..self.seats)
            .step_by(ROW_SEATS as usize)
            .map(row)
            .collect();
        let theatre = json!({"name": "Load test", "city": name, "timezone": "UTC"});
        let screen = json!({"theatre_id": name, "name": "Load test", "layout": {"sections": [{"name": "All", "rows": rows}]}});
        api.admin("PUT", &format!("/v1/theatres/{name}"), &theatre)
            .await?;
        api.admin(
            "PUT",
            &format!("/v1/movies/{name}"),
            &json!({"title": "Load test", "duration_min": 90}),
        )
        .await?;
        api.admin("PUT", &format!("/v1/screens/{name}"), &screen)
            .await?;

        let mut show = json!({
            "screen_id": name, "movie_id": name, "starts_at": Utc::now() + Days::new(7), "currency": "INR",
            "prices": {"Gold": PRICE}, "hold_seconds": self.hold_seconds, "test": true,
        });
        for (field, value) in terms.as_object().into_iter().flatten() {
            show[field] = value.clone();
        }
        for index in 0..self.shows {
            api.admin("PUT", &self.show_path(index), &show).await?;
        }
        Ok(())
    }

    pub fn room_path(&self) -> String {
        format!("/v1/waiting-rooms/{}", self.name)
    }

    /// Publishes a room, and opens it to `early` fans. Returns their queue tokens.
    pub async fn open_room(&self, target: &Target, early: u32) -> Result<Vec<String>> {
        let mut api = Api::new(target);
        let room = self.room_path();
        let mut tokens = Vec::new();
        api.admin(
            "PUT",
            &room,
            &json!({"opens_at": Utc::now() + Days::new(1), "admit_per_minute": 600, "max_active": 100}),
        )
        .await?;
        for fan in 0..early {
            let (_, joined) = api
                .for_fan(
                    &format!("early-{fan}"),
                    "join",
                    "POST",
                    &format!("{room}/join"),
                    &Value::Null,
                )
                .await?;
            tokens.push(
                joined["queue_token"]
                    .as_str()
                    .with_context(|| joined.to_string())?
                    .into(),
            );
        }
        api.admin("PATCH", &room, &json!({"opens_at": Utc::now()}))
            .await?;
        Ok(tokens)
    }

    pub async fn delete(&self, target: &Target) -> Result<()> {
        let mut api = Api::new(target);
        let rest = ["waiting-rooms", "screens", "movies", "theatres"]
            .map(|kind| format!("/v1/{kind}/{}", self.name));
        for path in (0..self.shows).map(|show| self.show_path(show)).chain(rest) {
            api.admin("DELETE", &path, &Value::Null).await?;
        }
        Ok(())
    }
}

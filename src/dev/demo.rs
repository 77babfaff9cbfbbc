//! The demo cinema. Publishing it again moves its shows into the future and keeps their bookings.

use anyhow::Result;
use chrono::{Days, Utc};
use serde_json::{Value, from_value, json};

use crate::domain::{Id, Movie};
use crate::service::catalog::Catalog;

/// The show that the README's examples use.
pub const SHOW: &str = "monsoon-night";

pub async fn publish(catalog: &Catalog) -> Result<()> {
    let id = |id: &str| id.parse::<Id>().map_err(anyhow::Error::msg);
    let theatre = json!({"name": "Orion", "city": "BLR", "timezone": "Asia/Kolkata"});
    catalog.put_theatre(id("orion")?, from_value(theatre)?).await?;
    let screen = json!({"theatre_id": "orion", "name": "Audi 1", "layout": auditorium()});
    catalog.put_screen(id("orion-1")?, from_value(screen)?).await?;
    for (movie, title, minutes, language) in
        [("monsoon", "Monsoon", 150, "Hindi"), ("low-tide", "Low Tide", 112, "English")]
    {
        let fields =
            json!({"title": title, "duration_min": minutes, "language": language, "certificate": "UA"});
        catalog.put::<Movie>(id(movie)?, from_value(fields)?).await?;
    }

    let day = (Utc::now() + Days::new(7)).date_naive();
    for (show, movie, time) in [
        ("monsoon-matinee", "monsoon", "14:00"),
        ("low-tide-evening", "low-tide", "18:30"),
        (SHOW, "monsoon", "22:00"),
    ] {
        let terms = json!({
            "screen_id": "orion-1", "movie_id": movie, "starts_at": format!("{day}T{time}"), "currency": "INR",
            "prices": {"Silver": 35_000, "Gold": 65_000, "Recliner": 95_000}, "cancellation": "standard",
        });
        catalog.put_show(&id(show)?, &from_value(terms)?).await?;
    }
    Ok(())
}

fn auditorium() -> Value {
    let row = |label: char, category: &str, blocks: &[usize]| {
        let mut numbers = 1..;
        let blocks = blocks
            .iter()
            .map(|&width| numbers.by_ref().take(width).map(|number| json!(number.to_string())).collect());
        json!({"label": label, "category": category, "seats": blocks.collect::<Vec<Vec<_>>>().join(&Value::Null)})
    };
    let mut stalls: Vec<_> = ('A'..='C').map(|label| row(label, "Silver", &[5, 14, 5])).collect();
    stalls.extend(('D'..='H').map(|label| row(label, "Gold", &[5, 14, 5])));
    for number in [1, 2] {
        stalls[0]["seats"][number - 1] = json!({"number": number.to_string(), "accessible": true});
    }
    let balcony = ['J', 'K'].map(|label| row(label, "Recliner", &[4, 8, 4]));
    json!({"sections": [{"name": "Stalls", "rows": stalls}, {"name": "Balcony", "rows": balcony}]})
}

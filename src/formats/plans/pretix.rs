//! pretix's seating plan: zones of rows of seats, each placed relative to what it is in.

use foldhash::HashSet;
use serde::Deserialize;
use serde_json::Value;

use super::{FoundSeat, tidy};

const NO_CATEGORY: &str = "Standard";
const ACCESSIBLE_CATEGORIES: [&str; 3] = ["wheelchair", "accessible", "rollstuhl"];

#[derive(Deserialize)]
struct SeatingPlan {
    zones: Vec<Zone>,
}

#[derive(Deserialize)]
struct Zone {
    name: Option<String>,
    position: Position,
    rows: Vec<Row>,
    /// Stages, bars, labels and standing room all look alike.
    #[serde(default)]
    areas: Vec<Value>,
}

#[derive(Deserialize)]
struct Row {
    row_number: String,
    #[serde(default)]
    position: Position,
    seats: Vec<Seat>,
}

#[derive(Deserialize)]
struct Seat {
    seat_number: String,
    position: Position,
    category: String,
}

#[derive(Default, Deserialize)]
struct Position {
    x: f32,
    y: f32,
}

pub(super) fn read(json: &str, notes: &mut Vec<String>) -> Result<Vec<FoundSeat>, String> {
    let plan: SeatingPlan =
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
            .map_err(|error| format!("this is not a pretix seating plan: {error}"))?;
    let mut seats = Vec::new();
    let mut uncategorised = 0;
    for (zone_index, zone) in plan.zones.iter().enumerate() {
        let section = zone
            .name
            .as_deref()
            .map(tidy)
            .filter(|name| !name.is_empty())
            .unwrap_or(format!("Zone {}", zone_index + 1));
        if zone.rows.iter().all(|row| row.seats.is_empty()) {
            notes.push(format!("left out: zone {section:?}, which has no seats"));
        }
        for area in &zone.areas {
            // Older plans have the text itself where newer ones have an object.
            let label = area["text"]["text"]
                .as_str()
                .or(area["text"].as_str())
                .map(tidy)
                .filter(|label| !label.is_empty());
            let what = label.map_or(
                format!(
                    "an unnamed {}",
                    area["shape"].as_str().unwrap_or("area").escape_debug()
                ),
                |label| format!("area {label:?}"),
            );
            notes.push(format!(
                "left out: {what} in zone {section:?}; hotseat sells only numbered seats"
            ));
        }
        for (row_index, row) in zone.rows.iter().enumerate() {
            for (index, seat) in row.seats.iter().enumerate() {
                let category = tidy(&seat.category);
                let parts = [&zone.position, &row.position, &seat.position];
                uncategorised += usize::from(category.is_empty());
                seats.push(FoundSeat {
                    source: format!("zones[{zone_index}].rows[{row_index}].seats[{index}]"),
                    section: section.clone(),
                    row: tidy(&row.row_number),
                    number: tidy(&seat.seat_number),
                    accessible: is_accessible(&category),
                    category: if category.is_empty() {
                        NO_CATEGORY.into()
                    } else {
                        category
                    },
                    position: Some([
                        parts.iter().map(|at| at.x).sum(),
                        parts.iter().map(|at| at.y).sum(),
                    ]),
                });
            }
        }
    }
    notes.extend(unstack(&mut seats));
    notes.extend((uncategorised > 0).then(|| {
        format!("assumed: {uncategorised} seats have no category, and are {NO_CATEGORY}")
    }));
    notes.extend(seats.iter().find(|seat| seat.accessible).map(|seat| {
        format!(
            "assumed: categories such as {:?} are accessible seats",
            seat.category
        )
    }));
    Ok(seats)
}

/// Floors may be drawn on top of each other. Moves each zone that hides an earlier one to below them all.
fn unstack(seats: &mut [FoundSeat]) -> Vec<String> {
    const SEAT_PIXELS: f32 = 15.0;
    let cell = |seat: &FoundSeat| {
        seat.position
            .map(|at| at.map(|along| (along / SEAT_PIXELS) as i32))
    };
    let height = |seat: &FoundSeat| seat.position.map_or(0.0, |[_, y]| y);
    let mut covered = HashSet::default();
    let mut bottom = f32::MIN;
    let mut notes = Vec::new();
    for zone in seats.chunk_by_mut(|a, b| a.section == b.section) {
        if 4 * zone
            .iter()
            .filter(|seat| covered.contains(&cell(seat)))
            .count()
            > zone.len()
        {
            let down =
                bottom + 5.0 * SEAT_PIXELS - zone.iter().map(height).fold(f32::MAX, f32::min);
            zone.iter_mut()
                .filter_map(|seat| seat.position.as_mut())
                .for_each(|[_, y]| *y += down);
            notes.push(format!(
                "assumed: zone {:?} is another floor, and is drawn below the rest",
                zone[0].section
            ));
        }
        covered.extend(zone.iter().map(cell));
        bottom = zone.iter().map(height).fold(bottom, f32::max);
    }
    notes
}

/// The format has no other way to say so.
fn is_accessible(category: &str) -> bool {
    let category = category.to_lowercase();
    let mut words = category.split(|letter: char| !letter.is_alphabetic());
    !words
        .clone()
        .any(|word| ["no", "non", "not"].contains(&word))
        && words.any(|word| {
            ACCESSIBLE_CATEGORIES
                .iter()
                .any(|known| word.starts_with(known))
        })
}

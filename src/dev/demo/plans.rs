//! The demo's seating plans. Positions are in seat widths.

use std::f64::consts::TAU;

use serde_json::{Value, json};

/// Blocks of seats with an aisle between each two. `place` gets how far a seat is from the row's middle.
fn row(
    label: impl ToString,
    category: &str,
    blocks: &[usize],
    place: impl Fn(f64) -> Option<[f64; 2]>,
) -> Value {
    let is_seat = blocks
        .iter()
        .map(|&width| vec![true; width])
        .collect::<Vec<_>>()
        .join(&false);
    let middle = (is_seat.len() - 1) as f64 / 2.0;
    let mut number = 0;
    let seats = is_seat.iter().enumerate().map(|(column, is_seat)| {
        is_seat.then(|| {
            number += 1;
            let [x, y] = [0, 1].map(|axis| {
                place(column as f64 - middle).map(|at| (at[axis] * 100.0).round() / 100.0)
            });
            json!({"number": number.to_string(), "x": x, "y": y})
        })
    });
    json!({"label": label.to_string(), "category": category, "seats": seats.collect::<Value>()})
}

fn make_accessible(row: &mut Value) {
    let seats = row["seats"].as_array().map_or(0, Vec::len);
    for seat in [0, 1, seats - 2, seats - 1] {
        row["seats"][seat]["accessible"] = true.into();
    }
}

pub fn auditorium() -> Value {
    let straight = |label, category, blocks: &[usize]| row(label, category, blocks, |_| None);
    let mut stalls: Vec<_> = ('A'..='H')
        .map(|label| {
            straight(
                label,
                if label < 'D' { "Silver" } else { "Gold" },
                &[5, 14, 5],
            )
        })
        .collect();
    make_accessible(&mut stalls[0]);
    let balcony = ['J', 'K'].map(|label| straight(label, "Recliner", &[4, 8, 4]));
    json!({"sections": [{"name": "Stalls", "rows": stalls}, {"name": "Balcony", "rows": balcony}]})
}

/// Curved rows that widen towards the back.
pub fn amphitheatre() -> Value {
    let curved = |(index, label): (usize, char)| {
        let radius = 30.0 + 1.3 * index as f64 + if index < 9 { 0.0 } else { 1.5 };
        let category = match index {
            0..3 => "Silver",
            3..9 => "Gold",
            _ => "Recliner",
        };
        row(
            label,
            category,
            &[3 + index / 3, 12, 3 + index / 3],
            |along| {
                Some([
                    radius * (along / radius).sin(),
                    radius * (along / radius).cos(),
                ])
            },
        )
    };
    let mut rows: Vec<_> = "ABCDEFGHJKL".chars().enumerate().map(curved).collect();
    make_accessible(&mut rows[0]);
    json!({"sections": [{"name": "Stalls", "rows": rows[..9]}, {"name": "Circle", "rows": rows[9..]}]})
}

/// Two rings of 24 sections round a pitch: 60,000 seats.
pub fn stadium() -> Value {
    const SECTIONS: usize = 24;
    let rings = [(100, 1, 142.0, 38), (200, 2, 185.0, 50)];
    let sections = rings.into_iter().flat_map(|(level, rank, inner_radius, first_width)| {
        (0..SECTIONS).map(move |index| {
            let name = level + index + 1;
            let bearing = TAU * index as f64 / SECTIONS as f64;
            let category = if rank == 2 {
                "Upper"
            } else if [0, 1, 11, 12, 13, 23].contains(&index) {
                "Club"
            } else {
                "Lower"
            };
            let ring_row = |number: usize| {
                let radius = inner_radius + 1.5 * number as f64;
                let width = first_width + (number + index % 2) / 2;
                row(format!("{}-", number + 1), category, &[width / 2, width - width / 2], |along| {
                    let angle = bearing + along / (1.15 * radius);
                    Some([1.3 * radius * angle.sin(), -1.05 * radius * angle.cos()])
                })
            };
            let mut rows: Vec<_> = (0..25).map(ring_row).collect();
            make_accessible(&mut rows[24]);
            json!({"name": format!("Block {name}"), "prefix": format!("{name}-"), "rank": rank, "rows": rows})
        })
    });
    json!({"sections": sections.collect::<Value>()})
}

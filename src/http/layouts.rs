//! A show's seats, in the order of its bitmaps.

use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::Path;
use super::{AppState, Routes, cached};
use crate::domain::{House, Id, LayoutKey};
use crate::service::Result;
use crate::service::inventory::Rendered;

const CACHE_BYTES: u64 = 96 << 20;

/// A show with no bookings can still be given another layout, so caches ask again, by `ETag`.
const CACHE_CONTROL: HeaderValue = HeaderValue::from_static("public, max-age=60");

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_layout))
}

pub struct LayoutCache(Cache<LayoutKey, Rendered, ByBytes>);

#[derive(Clone)]
struct ByBytes;

impl Weighter<LayoutKey, Rendered> for ByBytes {
    fn weight(&self, _: &LayoutKey, rendered: &Rendered) -> u64 {
        rendered.body.len() as u64
    }
}

impl Default for LayoutCache {
    fn default() -> Self {
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(1_000)
            .weight_capacity(CACHE_BYTES)
            .build();
        let options = options.expect("both capacities are set");
        Self(Cache::with_options(options, ByBytes, Default::default(), DefaultLifecycle::default()))
    }
}

#[derive(Serialize, ToSchema)]
struct ShowLayout<'a> {
    layout_version: i32,
    sections: Vec<LayoutSection<'a>>,
    /// Seat `n` is bit `n` of a seat map's bitmaps.
    seats: Vec<LayoutSeat<'a>>,
}

#[derive(Serialize, ToSchema)]
struct LayoutSection<'a> {
    name: &'a str,
    first_seat: i32,
    seat_count: usize,
}

#[derive(Serialize, ToSchema)]
struct LayoutSeat<'a> {
    id: &'a str,
    section: &'a str,
    row: &'a str,
    number: &'a str,
    /// The place in the row, from 0, counting aisles.
    column: u32,
    category: &'a str,
    accessible: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<f32>,
}

fn render(House { show, layout, .. }: &House) -> Rendered {
    let sections = layout.sections.iter().map(|section| LayoutSection {
        name: &section.name,
        first_seat: section.seats.start,
        seat_count: section.seats.len(),
    });
    let seats = layout.seats.iter().map(|seat| {
        let row = &layout.rows[seat.row as usize];
        LayoutSeat {
            id: &seat.id,
            section: &layout.sections[row.section].name,
            row: &row.label,
            number: seat.number(),
            column: seat.column,
            category: &layout.categories[usize::from(seat.category)],
            accessible: seat.accessible,
            x: seat.position.map(|[x, _]| x),
            y: seat.position.map(|[_, y]| y),
        }
    });
    cached::render(&ShowLayout {
        layout_version: show.venue.layout_version,
        sections: sections.collect(),
        seats: seats.collect(),
    })
}

/// Read a show's layout
#[utoipa::path(get, path = "/v1/shows/{id}/layout", tag = "browsing",
    responses((status = OK, body = ShowLayout), (status = NOT_MODIFIED)))]
async fn get_layout(app: AppState, Path(id): Path<Id>, headers: HeaderMap) -> Result<Response> {
    let house = app.engine.catalog.house(&id).await?;
    let key = house.show.venue.layout_key;
    let render = async { tokio::task::spawn_blocking(move || render(&house)).await };
    let rendered = app.layouts.0.get_or_insert_async(&key, render).await.expect("rendering does not panic");
    Ok(cached::respond(rendered, CACHE_CONTROL, &headers))
}

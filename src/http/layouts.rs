//! A show's seats, in the order of its bitmaps.

use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::extract::{Path, Query};
use super::{AppState, Routes, cached};
use crate::domain::{Id, LayoutKey, Line, Seat, Section, ShowWithLayout};
use crate::service::Result;
use crate::service::inventory::Rendered;

const CACHE_BYTES: u64 = 96 << 20;

/// A show with no bookings can still be given another layout, so caches ask again, by `ETag`.
const CACHE_CONTROL: HeaderValue = HeaderValue::from_static("public, max-age=60");

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_layout))
}

pub struct LayoutCache(Cache<(LayoutKey, Format), Rendered, ByBytes>);

#[derive(Clone)]
struct ByBytes;

impl Weighter<(LayoutKey, Format), Rendered> for ByBytes {
    fn weight(&self, _: &(LayoutKey, Format), rendered: &Rendered) -> u64 {
        (rendered.body.len() + rendered.gzipped.as_ref().map_or(0, |gzipped| gzipped.len())) as u64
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
        Self(Cache::with_options(
            options,
            ByBytes,
            Default::default(),
            DefaultLifecycle::default(),
        ))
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

#[derive(Serialize, ToSchema)]
struct LayoutInRows<'a> {
    layout_version: i32,
    categories: &'a [Line],
    sections: Vec<SectionInRows<'a>>,
}

#[derive(Serialize, ToSchema)]
struct SectionInRows<'a> {
    #[serde(flatten)]
    section: LayoutSection<'a>,
    rows: Vec<LayoutRow<'a>>,
}

/// Each list but `accessible` has an entry a seat.
#[derive(Serialize, ToSchema)]
struct LayoutRow<'a> {
    label: &'a str,
    /// With a seat's number, makes its id.
    id_prefix: &'a str,
    first_seat: i32,
    numbers: Vec<&'a str>,
    columns: Vec<u32>,
    /// As places in the layout's `categories`.
    categories: Vec<u32>,
    /// The places in this row of the accessible seats.
    accessible: Vec<usize>,
    /// Only if every seat of the row has a position.
    #[serde(skip_serializing_if = "Option::is_none")]
    x: Option<Vec<f32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    y: Option<Vec<f32>>,
}

#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum EitherLayout<'a> {
    Seats(ShowLayout<'a>),
    Rows(LayoutInRows<'a>),
}

impl<'a> From<&'a Section> for LayoutSection<'a> {
    fn from(section: &'a Section) -> Self {
        Self {
            name: &section.name,
            first_seat: section.seats.start,
            seat_count: section.seats.len(),
        }
    }
}

fn in_rows(ShowWithLayout { show, layout, .. }: &ShowWithLayout) -> LayoutInRows<'_> {
    let mut sections: Vec<_> = layout
        .sections
        .iter()
        .map(|section| SectionInRows {
            section: section.into(),
            rows: vec![],
        })
        .collect();
    for row in layout.rows.iter().filter(|row| !row.seats.is_empty()) {
        let seats = &layout.seats[row.seats.start as usize..row.seats.end as usize];
        let along = |axis: usize| {
            seats
                .iter()
                .map(|seat| Some(seat.position?[axis]))
                .collect()
        };
        sections[row.section].rows.push(LayoutRow {
            // The hyphen only keeps the label apart from the number in an id.
            label: row.label.trim_end_matches('-'),
            id_prefix: &seats[0].id[..seats[0].id.len() - seats[0].number().len()],
            first_seat: row.seats.start,
            numbers: seats.iter().map(Seat::number).collect(),
            columns: seats.iter().map(|seat| seat.column).collect(),
            categories: seats.iter().map(|seat| seat.category.into()).collect(),
            accessible: (0..seats.len())
                .filter(|&index| seats[index].accessible)
                .collect(),
            x: along(0),
            y: along(1),
        });
    }
    LayoutInRows {
        layout_version: show.venue.layout_version,
        categories: &layout.categories,
        sections,
    }
}

fn in_seats(ShowWithLayout { show, layout, .. }: &ShowWithLayout) -> ShowLayout<'_> {
    let sections = layout.sections.iter().map(Into::into);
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
    ShowLayout {
        layout_version: show.venue.layout_version,
        sections: sections.collect(),
        seats: seats.collect(),
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct LayoutQuery {
    /// `rows` is about a fifth of the size.
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    #[default]
    Seats,
    Rows,
}

/// Read a show's layout
#[utoipa::path(get, path = "/v1/shows/{id}/layout", tag = "browsing", params(LayoutQuery),
    responses((status = OK, body = EitherLayout), (status = NOT_MODIFIED)))]
async fn get_layout(
    app: AppState,
    Path(id): Path<Id>,
    Query(query): Query<LayoutQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let show = app.engine.catalog.show(&id).await?;
    let key = (show.venue.layout_key, query.format.unwrap_or_default());
    let render = async {
        tokio::task::spawn_blocking(move || {
            cached::with_gzip(cached::render(&match key.1 {
                Format::Seats => EitherLayout::Seats(in_seats(&show)),
                Format::Rows => EitherLayout::Rows(in_rows(&show)),
            }))
        })
        .await
    };
    let rendered = app
        .layouts
        .0
        .get_or_insert_async(&key, render)
        .await
        .expect("rendering does not panic");
    Ok(cached::respond(rendered, CACHE_CONTROL, &headers))
}

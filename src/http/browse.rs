//! What is playing.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::extract::{Json, Path, Query};
use super::{AppState, Routes};
use crate::domain::{Currency, Id, Line, Movie, Published, ShowStatus, ShowTime, Theatre, within};
use crate::service::catalog::Listing;
use crate::service::{Page, Paging, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_cities))
        .routes(routes!(get_show_details))
        .routes(routes!(movies_in_city))
        .routes(routes!(shows_of_movie))
}

#[derive(Serialize, ToSchema)]
struct City {
    name: Line,
}

/// List the cities with a show still to come
#[utoipa::path(get, path = "/v1/cities", tag = "browsing", params(Paging), responses((status = OK, body = Page<City>)))]
async fn list_cities(app: AppState, Query(paging): Query<Paging>) -> Result<Json<Page<City>>> {
    Ok(Json(
        app.engine
            .catalog
            .cities(paging)
            .await?
            .map(|name| City { name }),
    ))
}

/// List the movies with a show still to come in a city
#[utoipa::path(get, path = "/v1/cities/{city}/movies", tag = "browsing", params(Paging),
    responses((status = OK, body = Page<Published<Movie>>)))]
async fn movies_in_city(
    app: AppState,
    Path(city): Path<Line>,
    Query(paging): Query<Paging>,
) -> Result<Json<Arc<Page<Published<Movie>>>>> {
    app.engine.catalog.movies_in(city, paging).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ShowsQuery {
    city: Option<Line>,
    /// In each theatre's own zone. Without it, the shows still to come.
    date: Option<NaiveDate>,
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<i64>,
    cursor: Option<Line>,
}

#[derive(Serialize, ToSchema)]
struct ListedShow {
    id: Id,
    starts_at: ShowTime,
    status: ShowStatus,
    sales_open_at: Option<ShowTime>,
    sales_close_at: Option<ShowTime>,
    theatre: Published<Theatre>,
    screen_id: Id,
    screen_name: Line,
    format: Option<Line>,
    language: Option<Line>,
    currency: Currency,
    /// Digits of the minor unit.
    currency_decimals: u16,
    max_seats_per_booking: u32,
    waiting_room_id: Option<Id>,
    waitlist: bool,
    /// Before any multipliers. The seat map has what a hold would cost.
    #[schema(value_type = BTreeMap<String, i64>)]
    prices: BTreeMap<Line, i64>,
}

impl From<Listing> for ListedShow {
    fn from(
        Listing {
            id,
            terms,
            theatre_id,
            theatre,
            screen_name,
            ..
        }: Listing,
    ) -> Self {
        Self {
            id,
            starts_at: terms.starts_at,
            status: terms.status,
            sales_open_at: terms.sales_open_at,
            sales_close_at: terms.sales_close_at,
            theatre: Published {
                id: theatre_id,
                fields: theatre,
            },
            screen_id: terms.screen_id,
            screen_name,
            format: terms.format,
            language: terms.language,
            currency: terms.currency,
            currency_decimals: terms.currency.decimals(),
            max_seats_per_booking: terms.max_seats_per_booking,
            waiting_room_id: terms.waiting_room_id,
            waitlist: terms.waitlist,
            prices: terms.prices,
        }
    }
}

/// List a movie's shows, earliest first
#[utoipa::path(get, path = "/v1/movies/{id}/shows", tag = "browsing", params(ShowsQuery),
    responses((status = OK, body = Page<ListedShow>)))]
async fn shows_of_movie(
    app: AppState,
    Path(id): Path<Id>,
    Query(query): Query<ShowsQuery>,
) -> Result<Json<Page<ListedShow>>> {
    query.date.map_or(Ok(()), |date| {
        within("date: the year", date.year(), 2000..=2999)
    })?;
    let paging = Paging {
        limit: query.limit,
        cursor: query.cursor,
    };
    let shows = app
        .engine
        .catalog
        .shows_of(id, query.city, query.date, &paging)
        .await?;
    Ok(Json(Arc::unwrap_or_clone(shows).map(Into::into)))
}

#[derive(Serialize, ToSchema)]
struct ShowDetails {
    #[serde(flatten)]
    show: ListedShow,
    movie: Published<Movie>,
}

/// Read what the public may know of a show
#[utoipa::path(get, path = "/v1/shows/{id}/details", tag = "browsing", responses((status = OK, body = ShowDetails)))]
async fn get_show_details(app: AppState, Path(id): Path<Id>) -> Result<Json<ShowDetails>> {
    let (listing, fields) = app.engine.catalog.details(&id).await?;
    Ok(Json(ShowDetails {
        movie: Published {
            id: listing.terms.movie_id.clone(),
            fields,
        },
        show: listing.into(),
    }))
}

//! For whoever is on call.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::auth::Admin;
use super::extract::{Json, Path, Query};
use super::{AppState, Routes};
use crate::domain::{Id, within};
use crate::service::Result;
use crate::service::catalog::ShowsOf;
use crate::service::inventory::HotShow;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(hot_shows))
        .routes(routes!(set_movie_sales))
        .routes(routes!(set_theatre_sales))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Top {
    #[param(minimum = 1, maximum = 200, default = 20)]
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct HotShows {
    items: Vec<HotShow>,
}

/// List the shows that most holds are asking for
///
/// As this instance has seen them over about the last ten seconds.
#[utoipa::path(get, path = "/v1/hot-shows", tag = "operating", security(("admin" = [])), params(Top),
    responses((status = OK, body = HotShows)))]
async fn hot_shows(app: AppState, _: Admin, Query(top): Query<Top>) -> Result<Json<HotShows>> {
    let limit = top.limit.unwrap_or(20);
    within("limit", limit, 1..=200)?;
    Ok(Json(HotShows {
        items: app.engine.inventory.hottest(limit),
    }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Sales {
    #[schema(inline)]
    status: SalesStatus,
}

#[derive(PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum SalesStatus {
    Open,
    Closed,
}

#[derive(Serialize, ToSchema)]
struct ChangedShows {
    changed: Vec<Id>,
}

async fn set_sales(app: AppState, shows: ShowsOf, sales: Sales) -> Result<Json<ChangedShows>> {
    Ok(Json(ChangedShows {
        changed: app
            .engine
            .catalog
            .set_sales(&shows, sales.status == SalesStatus::Open)
            .await?,
    }))
}

/// Close or reopen all shows of a movie
///
/// Shows that are `SCHEDULED` or over are left as they are.
#[utoipa::path(put, path = "/v1/movies/{id}/sales", tag = "operating", security(("admin" = [])), request_body = Sales,
    responses((status = OK, body = ChangedShows)))]
async fn set_movie_sales(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Sales>,
) -> Result<Json<ChangedShows>> {
    set_sales(app, ShowsOf::Movie(id), body.0).await
}

/// Close or reopen all shows of a theatre
///
/// Shows that are `SCHEDULED` or over are left as they are.
#[utoipa::path(put, path = "/v1/theatres/{id}/sales", tag = "operating", security(("admin" = [])), request_body = Sales,
    responses((status = OK, body = ChangedShows)))]
async fn set_theatre_sales(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Sales>,
) -> Result<Json<ChangedShows>> {
    set_sales(app, ShowsOf::Theatre(id), body.0).await
}

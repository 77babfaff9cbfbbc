//! Theatres, movies and screens.

use axum::http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::auth::Admin;
use super::extract::{HUGE, Json, Path, Query};
use super::{AppState, Routes};
use crate::domain::{Id, Movie, Plan, Published, Screen, ScreenSummary, Theatre};
use crate::service::catalog::Saved;
use crate::service::{Page, Paging, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(put_theatre, get_theatre, delete_theatre))
        .routes(routes!(list_theatres))
        .routes(routes!(put_movie, get_movie, delete_movie))
        .routes(routes!(list_movies))
        .routes(routes!(put_screen, get_screen, delete_screen))
        .routes(routes!(list_screens))
}

/// Create or replace a theatre
#[utoipa::path(put, path = "/v1/theatres/{id}", tag = "publishing", security(("admin" = [])), request_body = Theatre,
    responses((status = OK, body = Published<Theatre>), (status = CREATED, body = Published<Theatre>)))]
async fn put_theatre(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Theatre>,
) -> Result<Saved<Published<Theatre>>> {
    app.engine.catalog.put_theatre(id, body.0).await
}

/// Read a theatre
#[utoipa::path(get, path = "/v1/theatres/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = OK, body = Published<Theatre>)))]
async fn get_theatre(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
) -> Result<Json<Published<Theatre>>> {
    app.engine.catalog.get(id).await.map(Json)
}

/// List theatres
#[utoipa::path(get, path = "/v1/theatres", tag = "publishing", security(("admin" = [])), params(Paging),
    responses((status = OK, body = Page<Published<Theatre>>)))]
async fn list_theatres(
    app: AppState,
    _: Admin,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Published<Theatre>>>> {
    app.engine.catalog.list(&paging).await.map(Json)
}

/// Delete a theatre that has no screens or shows
#[utoipa::path(delete, path = "/v1/theatres/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = NO_CONTENT)))]
async fn delete_theatre(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<StatusCode> {
    app.engine
        .catalog
        .delete::<Theatre>(&id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Create or replace a movie
#[utoipa::path(put, path = "/v1/movies/{id}", tag = "publishing", security(("admin" = [])), request_body = Movie,
    responses((status = OK, body = Published<Movie>), (status = CREATED, body = Published<Movie>)))]
async fn put_movie(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Movie>,
) -> Result<Saved<Published<Movie>>> {
    app.engine.catalog.put(id, body.0).await
}

/// Read a movie
#[utoipa::path(get, path = "/v1/movies/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = OK, body = Published<Movie>)))]
async fn get_movie(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<Json<Published<Movie>>> {
    app.engine.catalog.get(id).await.map(Json)
}

/// List movies
#[utoipa::path(get, path = "/v1/movies", tag = "publishing", security(("admin" = [])), params(Paging),
    responses((status = OK, body = Page<Published<Movie>>)))]
async fn list_movies(
    app: AppState,
    _: Admin,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Published<Movie>>>> {
    app.engine.catalog.list(&paging).await.map(Json)
}

/// Delete a movie that has no shows
#[utoipa::path(delete, path = "/v1/movies/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = NO_CONTENT)))]
async fn delete_movie(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<StatusCode> {
    app.engine
        .catalog
        .delete::<Movie>(&id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Create or replace a screen
///
/// A changed layout is a new version. Shows that exist keep the version they have.
#[utoipa::path(put, path = "/v1/screens/{id}", tag = "publishing", security(("admin" = [])), request_body = Screen,
    responses((status = OK, body = Published<ScreenSummary>), (status = CREATED, body = Published<ScreenSummary>)))]
async fn put_screen(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Screen, HUGE>,
) -> Result<Saved<Published<ScreenSummary>>> {
    app.engine.catalog.put_screen(id, body.0).await
}

#[derive(Serialize, ToSchema)]
struct ScreenWithLayout {
    id: Id,
    #[serde(flatten)]
    summary: ScreenSummary,
    layout: Plan,
}

/// Read a screen with its layout
#[utoipa::path(get, path = "/v1/screens/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = OK, body = ScreenWithLayout)))]
async fn get_screen(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<Json<ScreenWithLayout>> {
    let (summary, layout) = app.engine.catalog.screen(&id).await?;
    Ok(Json(ScreenWithLayout {
        id,
        summary,
        layout,
    }))
}

/// List screens, without their layouts
#[utoipa::path(get, path = "/v1/screens", tag = "publishing", security(("admin" = [])), params(Paging),
    responses((status = OK, body = Page<Published<ScreenSummary>>)))]
async fn list_screens(
    app: AppState,
    _: Admin,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Published<ScreenSummary>>>> {
    app.engine.catalog.screens(&paging).await.map(Json)
}

/// Delete a screen that has no shows
#[utoipa::path(delete, path = "/v1/screens/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = NO_CONTENT)))]
async fn delete_screen(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<StatusCode> {
    app.engine
        .catalog
        .delete_screen(&id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

//! Publishing shows.

use axum::http::StatusCode;
use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::auth::Admin;
use super::extract::{Json, NoFields, Path, Query, merge_patch};
use super::{AppState, Routes};
use crate::domain::{Id, Show, ShowTerms};
use crate::service::catalog::Saved;
use crate::service::{Page, Paging, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(put_show, patch_show, get_show, delete_show))
        .routes(routes!(list_shows))
        .routes(routes!(cancel_show))
}

#[derive(Serialize, ToSchema)]
struct PublishedShow {
    id: Id,
    theatre_id: Id,
    layout_version: i32,
    #[serde(flatten)]
    terms: ShowTerms,
}

impl From<&Show> for PublishedShow {
    fn from(
        Show {
            id, venue, terms, ..
        }: &Show,
    ) -> Self {
        Self {
            id: id.clone(),
            theatre_id: venue.theatre_id.clone(),
            layout_version: venue.layout_version,
            terms: terms.clone(),
        }
    }
}

/// Create or replace a show
///
/// Once it has a booking or a block, a show keeps its screen, layout version, currency and `test`.
#[utoipa::path(put, path = "/v1/shows/{id}", tag = "publishing", security(("admin" = [])), request_body = ShowTerms,
    responses((status = OK, body = PublishedShow), (status = CREATED, body = PublishedShow)))]
async fn put_show(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<ShowTerms>,
) -> Result<Saved<PublishedShow>> {
    Ok(app
        .engine
        .catalog
        .put_show(&id, &body.0)
        .await?
        .map(|show| show.as_ref().into()))
}

/// Change some fields of a show
///
/// The body is a JSON merge patch (RFC 7396): `null` restores a field's default.
#[utoipa::path(patch, path = "/v1/shows/{id}", tag = "publishing", security(("admin" = [])),
    request_body(content = Object, example = json!({"status": "CLOSED"})), responses((status = OK, body = PublishedShow)))]
async fn patch_show(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Map<String, Value>>,
) -> Result<Json<PublishedShow>> {
    Ok(Json(
        app.engine
            .catalog
            .patch_show(&id, |terms| merge_patch(terms, &body.0))
            .await?
            .as_ref()
            .into(),
    ))
}

/// Read a show
#[utoipa::path(get, path = "/v1/shows/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = OK, body = PublishedShow)))]
async fn get_show(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<Json<PublishedShow>> {
    Ok(Json((&app.engine.catalog.stored_show(&id).await?).into()))
}

/// List shows
#[utoipa::path(get, path = "/v1/shows", tag = "publishing", security(("admin" = [])), params(Paging),
    responses((status = OK, body = Page<PublishedShow>)))]
async fn list_shows(
    app: AppState,
    _: Admin,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<PublishedShow>>> {
    Ok(Json(
        app.engine
            .catalog
            .shows(&paging)
            .await?
            .map(|show| (&show).into()),
    ))
}

/// Delete a show that has no bookings, or a test show with its bookings
#[utoipa::path(delete, path = "/v1/shows/{id}", tag = "publishing", security(("admin" = [])),
    responses((status = NO_CONTENT)))]
async fn delete_show(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<StatusCode> {
    if let Some(show) = app.engine.catalog.delete_show(&id).await? {
        app.engine.inventory.forget(&show).await;
    }
    Ok(StatusCode::NO_CONTENT)
}

/// Cancel a show, and refund everyone in full
///
/// Nothing is held or sold once this has answered. Its bookings are cancelled in the background.
#[utoipa::path(post, path = "/v1/shows/{id}/cancel", tag = "publishing", security(("admin" = [])),
    responses((status = OK, body = PublishedShow)))]
async fn cancel_show(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    _: Json<NoFields>,
) -> Result<Json<PublishedShow>> {
    Ok(Json((&app.engine.catalog.cancel_show(&id).await?).into()))
}

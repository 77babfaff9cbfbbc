//! Waiting rooms.

use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Map, Value};
use utoipa_axum::routes;

use super::auth::Admin;
use super::extract::{Json, Path, Query, merge_patch};
use super::throttle::Throttled;
use super::{AppState, Routes};
use crate::domain::{Id, Refusal, RoomTerms};
use crate::service::catalog::Saved;
use crate::service::room::{JoinRequest, Joined, QueueStatus, RoomView};
use crate::service::{Page, Paging, Result};

static QUEUE_TOKEN: HeaderName = HeaderName::from_static("x-queue-token");

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(put_room, patch_room, get_room, delete_room))
        .routes(routes!(list_rooms))
        .routes(routes!(join_room))
        .routes(routes!(get_queue_status))
}

/// Create or replace a waiting room
///
/// Those who are in line keep their places.
#[utoipa::path(put, path = "/v1/waiting-rooms/{id}", tag = "waiting", security(("admin" = [])), request_body = RoomTerms,
    responses((status = OK, body = RoomView), (status = CREATED, body = RoomView)))]
async fn put_room(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<RoomTerms>,
) -> Result<Saved<RoomView>> {
    app.engine.rooms.save(&id, |_| Ok(body.0.clone())).await
}

/// Pause a room, or change its rate
///
/// The body is a JSON merge patch (RFC 7396).
#[utoipa::path(patch, path = "/v1/waiting-rooms/{id}", tag = "waiting", security(("admin" = [])),
    request_body(content = Object, example = json!({"paused": true})), responses((status = OK, body = RoomView)))]
async fn patch_room(
    app: AppState,
    _: Admin,
    Path(id): Path<Id>,
    body: Json<Map<String, Value>>,
) -> Result<Saved<RoomView>> {
    app.engine
        .rooms
        .save(&id, |old| {
            merge_patch(old.ok_or(Refusal::NotFound("waiting room"))?, &body.0)
        })
        .await
}

/// Read a room, with its seed or the hash of it
#[utoipa::path(get, path = "/v1/waiting-rooms/{id}", tag = "waiting", responses((status = OK, body = RoomView)))]
async fn get_room(app: AppState, Path(id): Path<Id>) -> Result<Json<RoomView>> {
    app.engine.rooms.get(&id).await.map(Json)
}

/// List waiting rooms
#[utoipa::path(get, path = "/v1/waiting-rooms", tag = "waiting", security(("admin" = [])), params(Paging),
    responses((status = OK, body = Page<RoomView>)))]
async fn list_rooms(
    app: AppState,
    _: Admin,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<RoomView>>> {
    app.engine.rooms.list(&paging).await.map(Json)
}

/// Delete a room that guards no show
#[utoipa::path(delete, path = "/v1/waiting-rooms/{id}", tag = "waiting", security(("admin" = [])),
    responses((status = NO_CONTENT)))]
async fn delete_room(app: AppState, _: Admin, Path(id): Path<Id>) -> Result<StatusCode> {
    app.engine
        .rooms
        .delete(&id)
        .await
        .map(|()| StatusCode::NO_CONTENT)
}

/// Join a room
///
/// A user has one place, and keeps it when joining again, unless their admission has run out.
#[utoipa::path(post, path = "/v1/waiting-rooms/{id}/join", tag = "waiting",
    security(("booking" = []), ("fan" = []), ("admin" = [])), request_body = Option<JoinRequest>,
    responses((status = OK, body = Joined)))]
async fn join_room(
    app: AppState,
    Throttled(caller): Throttled,
    Path(id): Path<Id>,
    body: Json<JoinRequest>,
) -> Result<Json<Joined>> {
    app.engine.rooms.join(&caller, &id, &body.0).await.map(Json)
}

/// Ask where a fan stands
#[utoipa::path(get, path = "/v1/waiting-rooms/{id}/status", tag = "waiting",
    params(("X-Queue-Token" = String, Header)), responses((status = OK, body = QueueStatus)))]
async fn get_queue_status(app: AppState, Path(id): Path<Id>, request: Request) -> Result<Response> {
    let token = request
        .into_parts()
        .0
        .headers
        .remove(&QUEUE_TOKEN)
        .ok_or(Refusal::BadQueueToken)?;
    let mut response = Json(app.engine.rooms.status(&id, token.as_bytes()).await?).into_response();
    // Every fan asks at the same URL.
    response
        .headers_mut()
        .insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}

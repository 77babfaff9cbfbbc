//! Liveness and readiness.

use axum::http::StatusCode;
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::{Json, json_response};
use super::{AppState, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(liveness))
        .routes(routes!(readiness))
}

#[derive(Serialize, ToSchema)]
struct Liveness {
    status: &'static str,
}

/// Whether the process lives
#[utoipa::path(get, path = "/healthz", tag = "operating", responses((status = OK, body = Liveness)))]
async fn liveness() -> Json<Liveness> {
    Json(Liveness { status: "ok" })
}

#[derive(Serialize, ToSchema)]
struct Readiness {
    /// `up` or `down`.
    postgres: &'static str,
    /// `up` or `down`.
    redis: &'static str,
    shutting_down: bool,
}

/// Whether to send this instance traffic
///
/// 200 while either store works, so that one store's outage drains nobody.
#[utoipa::path(get, path = "/readyz", tag = "operating",
    responses((status = OK, body = Readiness), (status = SERVICE_UNAVAILABLE, body = Readiness)))]
async fn readiness(app: AppState) -> Response {
    let postgres = app.engine.stores.ledger.is_up();
    let redis = app.engine.stores.live.is_up();
    let shutting_down = app.stopping.is_cancelled();
    let status = if (postgres || redis) && !shutting_down {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    let word = |up| if up { "up" } else { "down" };
    json_response(
        status,
        &Readiness {
            postgres: word(postgres),
            redis: word(redis),
            shutting_down,
        },
    )
}

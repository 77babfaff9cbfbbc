//! Letting the operator's own pages call hotseat from a browser.

use std::time::Duration;

use axum::Router;
use axum::http::{HeaderName, HeaderValue, Method, header};
use tower_http::cors::CorsLayer;

/// With no origins it adds nothing, and costs a request nothing.
pub fn allow(router: Router, origins: Vec<HeaderValue>) -> Router {
    if origins.is_empty() {
        return router;
    }
    let own = [
        "idempotency-key",
        "x-device-id",
        "x-queue-token",
        "x-request-id",
        "last-event-id",
    ]
    .map(HeaderName::from_static);
    let cors = CorsLayer::new()
        .allow_origin(origins)
        .allow_methods([Method::GET, Method::POST, Method::PUT, Method::DELETE])
        .allow_headers(
            [
                &own[..],
                &[
                    header::AUTHORIZATION,
                    header::CONTENT_TYPE,
                    header::IF_NONE_MATCH,
                ],
            ]
            .concat(),
        )
        .expose_headers([
            header::DATE,
            header::ETAG,
            header::RETRY_AFTER,
            super::request_id::HEADER,
        ])
        .max_age(Duration::from_secs(7_200));
    router.layer(cors)
}

//! The picker, the booking page and the API's docs, from `web/static`.

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use axum::routing::get;
use bytes::Bytes;

use super::extract::Path;
use super::{App, cached};
use crate::domain::Refusal;
use crate::service::Result;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// A debug build reads them from the source tree at each request.
#[derive(rust_embed::Embed)]
#[folder = "web/static"]
struct Files;

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route(
            "/",
            get(async |headers: HeaderMap| file("index.html", &headers)),
        )
        .route(
            "/docs",
            get(async |headers: HeaderMap| file("docs.html", &headers)),
        )
        .route(
            "/web/{*name}",
            get(async |Path(name): Path<String>, headers: HeaderMap| file(&name, &headers)),
        )
}

fn file(name: &str, request: &HeaderMap) -> Result<Response> {
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => return Err(Refusal::NotFound("file").into()),
    };
    let file = Files::get(name).ok_or(Refusal::NotFound("file"))?;
    let rendered = cached::tagged(Bytes::from_owner(file.data), &file.metadata.sha256_hash());
    let mut response = cached::respond(
        cached::with_gzip(rendered),
        HeaderValue::from_static("no-cache"),
        request,
    );
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
    ];
    for (name, value) in headers {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

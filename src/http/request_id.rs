//! Gives each request an id, which its answer, its error and its log lines carry.

use std::sync::Arc;

use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Uri};
use axum::response::Response;
use compact_str::CompactString;
use data_encoding::HEXLOWER;

pub const HEADER: HeaderName = HeaderName::from_static("x-request-id");

const MAX_BYTES: usize = 128;

/// Why a response is a 500. It is logged, and never sent.
#[derive(Clone)]
pub struct Fault(pub Arc<str>);

/// The caller's own, so that it can follow a request through its systems, or else a new one.
pub fn for_request(headers: &HeaderMap) -> CompactString {
    let is_fit = |id: &&str| {
        (1..=MAX_BYTES).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic())
    };
    let sent = headers
        .get(HEADER)
        .and_then(|id| id.to_str().ok())
        .filter(is_fit);
    sent.map_or_else(random, Into::into)
}

pub fn random() -> CompactString {
    HEXLOWER
        .encode_mut_str(&rand::random::<[u8; 8]>(), &mut [0; 16])
        .into()
}

pub fn finish(response: &mut Response, id: &str, method: &Method, uri: &Uri) {
    if let Some(Fault(error)) = response.extensions().get() {
        tracing::error!(request_id = id, %method, path = uri.path(), %error, "a request failed");
    }
    let id = HeaderValue::from_str(id).expect("an id is visible ASCII");
    response.headers_mut().insert(HEADER, id);
}

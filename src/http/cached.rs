//! Answers that are rendered once and sent many times, with an `ETag` that depends only on their content.

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use bytes::Bytes;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::extract::JSON;
use crate::service::inventory::Rendered;

pub fn render(body: &impl Serialize) -> Rendered {
    let body = serde_json::to_vec(body).expect("answers are plain JSON");
    let hash = Sha256::digest(&body);
    tagged(body.into(), &hash)
}

pub fn tagged(body: Bytes, hash: &[u8]) -> Rendered {
    Rendered { body, etag: format!("\"{}\"", data_encoding::HEXLOWER.encode(&hash[..12])).into() }
}

pub fn respond(
    Rendered { body, etag }: Rendered,
    cache_control: HeaderValue,
    request: &HeaderMap,
) -> Response {
    // A proxy that compresses the body weakens the tag.
    let is_ours = |tag: &[u8]| tag == b"*" || tag.strip_prefix(b"W/").unwrap_or(tag) == etag;
    let tags = request
        .get_all(header::IF_NONE_MATCH)
        .into_iter()
        .flat_map(|tags| tags.as_bytes().split(|&byte| byte == b','));
    let is_unchanged = tags.map(<[u8]>::trim_ascii).any(is_ours);

    let mut response = Response::new(if is_unchanged { Body::empty() } else { body.into() });
    *response.status_mut() = if is_unchanged { StatusCode::NOT_MODIFIED } else { StatusCode::OK };
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, JSON);
    headers.insert(header::CACHE_CONTROL, cache_control);
    headers.insert(header::ETAG, HeaderValue::from_maybe_shared(etag).expect("the tag is hexadecimal"));
    response
}

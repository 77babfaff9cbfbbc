//! Someone else's service, on loopback.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use axum::http::{HeaderMap, StatusCode, Uri};
use hotseat::http::server;
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};

pub struct Fake {
    pub url: String,
    _runs: DropGuard,
}

impl Fake {
    pub fn serve(router: axum::Router) -> Self {
        let listener = server::bind(([127, 0, 0, 1], 0).into()).unwrap();
        let stop = CancellationToken::new();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(server::serve(listener, router, 100, stop.clone()));
        Self {
            url,
            _runs: stop.drop_guard(),
        }
    }
}

#[derive(Clone)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

/// Keeps every request, and answers with the status that it is told to.
pub struct Recorder {
    pub fake: Fake,
    pub status: Arc<AtomicU16>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Recorder {
    pub fn start(status: u16) -> Self {
        let status = Arc::new(AtomicU16::new(status));
        let received = Arc::new(Mutex::new(Vec::new()));
        let answer = status.clone();
        let log = received.clone();
        let record = async move |uri: Uri, headers, body| {
            log.lock().push(Received {
                path: uri.path().into(),
                headers,
                body,
            });
            StatusCode::from_u16(answer.load(Relaxed)).unwrap()
        };
        Self {
            fake: Fake::serve(axum::Router::new().fallback(record)),
            status,
            received,
        }
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().clone()
    }
}

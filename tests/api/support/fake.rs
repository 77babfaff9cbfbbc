//! Someone else's service, on loopback.

use hotseat::http::server;
use tokio_util::sync::{CancellationToken, DropGuard};

pub struct Fake {
    pub url: String,
    _runs: DropGuard,
}

impl Fake {
    pub fn serve(router: axum::Router) -> Self {
        let (listener, stop) = (server::bind(([127, 0, 0, 1], 0).into()).unwrap(), CancellationToken::new());
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(server::serve(listener, router, 100, stop.clone()));
        Self { url, _runs: stop.drop_guard() }
    }
}

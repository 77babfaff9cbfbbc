//! Accepting connections, within bounds, and letting them finish.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const BACKLOG: u32 = 8_192;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// Also ends idle connections, so it is longer than the 60 s for which load balancers keep theirs.
const HEAD_PATIENCE: Duration = Duration::from_secs(75);
const DRAIN_PATIENCE: Duration = Duration::from_secs(15);

const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n\
    content-type: application/json\r\n\r\n\
    {\"error\":\"UNAVAILABLE\",\"message\":\"this instance has all the connections it takes; try again\"}";

pub fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves until `stop`, then answers the requests that are under way.
pub async fn serve(listener: TcpListener, router: Router, max_connections: usize, stop: CancellationToken) {
    let connections = TaskTracker::new();
    while let Some(accepted) = stop.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok((mut stream, _)) if connections.len() >= max_connections => _ = stream.write_all(FULL).await,
            Ok((stream, _)) => _ = connections.spawn(converse(stream, router.clone(), stop.child_token())),
            Err(error) => {
                tracing::warn!(%error, "a connection could not be accepted");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    drop(listener);
    connections.close();
    _ = tokio::time::timeout(DRAIN_PATIENCE, connections.wait()).await;
}

async fn converse(stream: TcpStream, router: Router, stop: CancellationToken) {
    _ = stream.set_nodelay(true);
    // Has the kernel drop a client that reads nothing.
    #[cfg(target_os = "linux")]
    drop(socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(Duration::from_secs(30))));

    let open = metrics::gauge!("hotseat_connections");
    open.increment(1);
    let mut connection = pin!(
        http1::Builder::new()
            // A handler then runs to its end although its client hangs up, so nothing is left half done.
            .half_close(true)
            // Without this a cached answer is copied for each client, however slowly it reads.
            .writev(true)
            .max_buf_size(MAX_HEAD_BYTES)
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_PATIENCE)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router))
    );
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        _ = connection.await;
    }
    open.decrement(1);
}

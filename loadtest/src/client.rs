//! A bare HTTP/1.1 client. It shares its cores with the server, so it allocates nothing a request.

use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use axum::http::Uri;
use httparse::Status;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;

const MAX_ANSWER_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct Endpoint {
    /// For the `Host` header.
    pub authority: String,
    /// Put before every path.
    pub prefix: String,
    host: String,
    port: u16,
    tls: Option<TlsConnector>,
}

impl FromStr for Endpoint {
    type Err = anyhow::Error;

    fn from_str(url: &str) -> Result<Self> {
        let url: Uri = url.parse()?;
        let (default_port, tls) = match url.scheme_str() {
            Some("http") => (80, None),
            Some("https") => (443, Some(tls_connector())),
            _ => bail!("the URL must begin with http:// or https://"),
        };
        let authority = url.authority().context("the URL has no host")?;
        Ok(Self {
            authority: authority.to_string(),
            prefix: url.path().trim_end_matches('/').into(),
            host: authority.host().trim_matches(['[', ']']).into(),
            port: authority.port_u16().unwrap_or(default_port),
            tls,
        })
    }
}

impl Endpoint {
    pub fn is_loopback(&self) -> bool {
        self.host
            .parse::<std::net::IpAddr>()
            .is_ok_and(|address| address.is_loopback())
    }
}

#[expect(
    deprecated,
    reason = "it takes the provider that the Redis and Postgres clients already bring"
)]
fn tls_connector() -> TlsConnector {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(
        rustls::ClientConfig::builder()
            .with_root_certificates(roots)
            .with_no_client_auth(),
    )
    .into()
}

/// Connects when first used, and again after any failure.
pub struct Connection {
    endpoint: Endpoint,
    stream: Option<Either<TcpStream, Box<TlsStream<TcpStream>>>>,
    received: Vec<u8>,
}

struct Head {
    status: u16,
    length: usize,
    /// `None` for a chunked body.
    body_length: Option<usize>,
    closes: bool,
}

impl Connection {
    pub fn new(endpoint: &Endpoint) -> Self {
        Self {
            endpoint: endpoint.clone(),
            stream: None,
            received: Vec::with_capacity(4_096),
        }
    }

    pub async fn connect(&mut self) -> Result<()> {
        if self.stream.is_none() {
            let Endpoint {
                host,
                port,
                tls,
                authority,
                ..
            } = &self.endpoint;
            let tcp = TcpStream::connect((&**host, *port))
                .await
                .with_context(|| format!("connecting to {authority}"))?;
            tcp.set_nodelay(true)?;
            self.stream = Some(match tls {
                Some(tls) => {
                    Either::Right(Box::new(tls.connect(host.clone().try_into()?, tcp).await?))
                }
                None => Either::Left(tcp),
            });
        }
        Ok(())
    }

    /// Sends a whole request, and returns the answer's status and body.
    pub async fn exchange(&mut self, request: &[u8]) -> Result<(u16, &[u8])> {
        if self.stream.is_none() {
            Box::pin(self.connect()).await?;
        }
        // Taken, so that a failure or a timeout leaves no half-used stream behind.
        let mut stream = self.stream.take().context("not connected")?;
        stream.write_all(request).await?;
        stream.flush().await?;
        self.received.clear();
        loop {
            ensure!(
                stream.read_buf(&mut self.received).await? > 0,
                "the server closed the connection"
            );
            ensure!(
                self.received.len() < MAX_ANSWER_BYTES,
                "the answer is too large"
            );
            let Some(head) = parse_head(&self.received)? else {
                continue;
            };
            let received = &self.received[head.length..];
            let body = match head.body_length {
                Some(length) if received.len() >= length => head.length..head.length + length,
                Some(_) => continue,
                None => {
                    let Some(body) = join_chunks(received)? else {
                        continue;
                    };
                    self.received = body;
                    0..self.received.len()
                }
            };
            self.stream = (!head.closes).then_some(stream);
            return Ok((head.status, &self.received[body]));
        }
    }
}

fn parse_head(received: &[u8]) -> Result<Option<Head>> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut response = httparse::Response::new(&mut headers);
    let Status::Complete(length) = response.parse(received)? else {
        return Ok(None);
    };
    let mut head = Head {
        status: response.code.unwrap_or_default(),
        length,
        body_length: Some(0),
        closes: false,
    };
    for header in response.headers {
        if header.name.eq_ignore_ascii_case("content-length") {
            head.body_length = Some(str::from_utf8(header.value)?.parse()?);
        } else if header.name.eq_ignore_ascii_case("transfer-encoding") {
            head.body_length = None;
        } else if header.name.eq_ignore_ascii_case("connection") {
            head.closes = header.value.eq_ignore_ascii_case(b"close");
        }
    }
    Ok(Some(head))
}

/// `None` until the last chunk has arrived.
fn join_chunks(mut received: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut body = Vec::new();
    while let Status::Complete((start, size)) = httparse::parse_chunk_size(received)
        .ok()
        .context("a chunk is malformed")?
    {
        let Some((chunk, rest)) = received[start..].split_at_checked(size as usize) else {
            break;
        };
        let Some(rest) = rest.strip_prefix(b"\r\n") else {
            break;
        };
        if size == 0 {
            return Ok(Some(body));
        }
        body.extend(chunk);
        received = rest;
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chunked_body_is_whole_only_with_its_last_chunk() {
        let chunks = b"3\r\nabc\r\n2\r\nde\r\n0\r\n\r\n";
        assert_eq!(join_chunks(chunks).unwrap().unwrap(), b"abcde");
        assert!((0..chunks.len()).all(|cut| join_chunks(&chunks[..cut]).unwrap().is_none()));
    }
}

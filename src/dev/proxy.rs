//! A TCP proxy on loopback whose link can be made to fail.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::Result;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Link {
    Sound,
    /// Connections are cut, new ones too.
    Down,
    /// Connections stay open, and nothing gets through until the link changes.
    Hung,
    /// Each way.
    Slow(Duration),
    /// Requests arrive, and the connection is cut in place of the answer.
    LosesAnswers,
}

pub struct Proxy {
    pub port: u16,
    link: watch::Sender<Link>,
}

impl Proxy {
    /// Has a thread of its own, so it works while its owner is blocked.
    pub fn start(upstream_port: u16) -> Result<Self> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let port = listener.local_addr()?.port();
        let (link, mut state) = watch::channel(Link::Sound);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let accept = async move {
            let listener = TcpListener::from_std(listener)?;
            loop {
                tokio::select! {
                    client = listener.accept() => drop(tokio::spawn(relay(client?.0, upstream_port, state.clone()))),
                    changed = state.changed() => changed?,
                }
            }
        };
        std::thread::spawn(move || -> Result<()> { runtime.block_on(accept) });
        Ok(Self { port, link })
    }

    pub fn set(&self, link: Link) {
        self.link.send_replace(link);
    }
}

async fn relay(
    mut client: TcpStream,
    upstream_port: u16,
    mut link: watch::Receiver<Link>,
) -> Result<()> {
    let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, upstream_port)).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (from_client, to_client) = client.split();
    let (from_server, to_server) = server.split();
    let requests = pump(from_client, to_server, link.clone(), false);
    let answers = pump(from_server, to_client, link.clone(), true);
    tokio::select! {
        biased;
        _ = link.wait_for(|&link| link == Link::Down) => Ok(()),
        ended = requests => ended,
        ended = answers => ended,
    }
}

async fn pump(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    mut link: watch::Receiver<Link>,
    is_answers: bool,
) -> Result<()> {
    let mut bytes = Vec::with_capacity(64 << 10);
    while from.read_buf(&mut bytes).await? > 0 {
        let state = *link.wait_for(|&link| link != Link::Hung).await?;
        match state {
            Link::LosesAnswers if is_answers => break,
            Link::Slow(delay) => tokio::time::sleep(delay).await,
            _ => {}
        }
        to.write_all(&bytes).await?;
        bytes.clear();
    }
    Ok(())
}

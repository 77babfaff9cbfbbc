//! The one connection to Redis: shared by every caller, pipelined, and replaced when it fails.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use redis::aio::ConnectionLike;
use redis::{Cmd, ErrorKind, Pipeline, ServerErrorKind, Value};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::topology::{Connection, Target};
use super::{Error, Result};

const MAX_QUEUED: usize = 16_384;
const MAX_PIPELINE: usize = 512;
const CHECK_EVERY: Duration = Duration::from_millis(500);
const RECONNECT_PAUSE: Duration = Duration::from_millis(50);

type Call = (Cmd, oneshot::Sender<Result<Value>>);

pub struct Live {
    link: Arc<Link>,
    calls: mpsc::Sender<Call>,
    _tasks: [AbortOnDropHandle<()>; 2],
}

struct Link {
    target: Target,
    deadline: Duration,
    /// `None` while Redis is down, so that callers are refused at once.
    connection: RwLock<Option<Arc<Connection>>>,
    trouble: Notify,
}

impl Live {
    /// Tries to connect once, and goes on trying in the background if Redis is merely out of reach.
    pub async fn connect(target: Target, deadline: Duration) -> Result<Self> {
        let link = Arc::new(Link {
            target,
            deadline,
            connection: RwLock::new(None),
            trouble: Notify::new(),
        });
        match link.reconnect().await {
            Err(Error::Redis(error))
                if error.kind() == ErrorKind::AuthenticationFailed
                    || error.code() == Some("NOAUTH") =>
            {
                return Err(error.into());
            }
            Err(error) => tracing::warn!(%error, "Redis is down"),
            Ok(()) => {}
        }
        let (calls, queue) = mpsc::channel(MAX_QUEUED);
        let tasks = [
            tokio::spawn(link.clone().supervise()),
            tokio::spawn(link.clone().pipeline(queue)),
        ];
        Ok(Self {
            link,
            calls,
            _tasks: tasks.map(AbortOnDropHandle::new),
        })
    }

    pub fn is_up(&self) -> bool {
        self.link.connection.read().is_some()
    }

    pub(super) async fn send(&self, command: Cmd) -> Result<Value> {
        let reply = match &*self.link.current()? {
            // A cluster's pipeline cannot span nodes, and its client gathers each node's writes itself.
            Connection::Cluster(cluster) => {
                self.link
                    .within_deadline(cluster.clone().req_packed_command(&command))
                    .await
            }
            Connection::Primary(..) => {
                let (reply, replied) = oneshot::channel();
                self.calls
                    .try_send((command, reply))
                    .map_err(|_| Error::Unresponsive)?;
                replied.await.unwrap_or(Err(Error::Unresponsive))
            }
        };
        let error = match reply? {
            Value::ServerError(error) => error,
            value => return Ok(value),
        };
        if error.kind() == Some(ServerErrorKind::ReadOnly) {
            self.link.trouble.notify_one();
        }
        Err(Error::Redis(error.into()))
    }
}

impl Link {
    fn current(&self) -> Result<Arc<Connection>> {
        self.connection.read().clone().ok_or(Error::Unresponsive)
    }

    async fn within_deadline<T>(
        &self,
        exchange: impl Future<Output = redis::RedisResult<T>>,
    ) -> Result<T> {
        let result = timeout(self.deadline, exchange)
            .await
            .map_or(Err(Error::Unresponsive), |result| Ok(result?));
        if result
            .as_ref()
            .is_err_and(|error| !error.is_missing_script())
        {
            self.trouble.notify_one();
        }
        result
    }

    /// Sends all that has gathered while the last pipeline was away: one write and one read for many calls.
    async fn pipeline(self: Arc<Self>, mut queue: mpsc::Receiver<Call>) {
        let mut calls = Vec::new();
        let mut replies = Vec::new();
        while queue.recv_many(&mut calls, MAX_PIPELINE).await > 0 {
            let mut pipeline = Pipeline::with_capacity(calls.len());
            for (command, reply) in calls.drain(..) {
                pipeline.add_command(command);
                replies.push(reply);
            }
            let used = self.current();
            let exchange = async {
                let Connection::Primary(primary, _) = &*used.clone()? else {
                    return Err(Error::Unresponsive);
                };
                self.within_deadline(primary.clone().req_packed_commands(
                    &pipeline,
                    0,
                    pipeline.len(),
                ))
                .await
            };
            let result = exchange.await;
            if matches!(result, Err(Error::Unresponsive)) {
                // Those who come next are refused at once, and need not find out for themselves.
                self.connection
                    .write()
                    .take_if(|current| used.is_ok_and(|used| Arc::ptr_eq(&used, current)));
            }
            match result {
                Ok(values) => replies
                    .drain(..)
                    .zip(values)
                    .for_each(|(reply, value)| drop(reply.send(Ok(value)))),
                Err(error) => replies
                    .drain(..)
                    .for_each(|reply| drop(reply.send(Err(error.clone())))),
            }
        }
    }

    async fn reconnect(&self) -> Result<()> {
        let attempt = timeout(self.deadline, self.target.connect(self.deadline)).await;
        let attempt = attempt.unwrap_or(Err(Error::Unresponsive)).map(Arc::new);
        *self.connection.write() = attempt.as_ref().ok().cloned();
        attempt.map(drop)
    }

    async fn supervise(self: Arc<Self>) {
        loop {
            let was_up = match self.current() {
                Ok(connection) => {
                    tokio::select! {
                        () = self.trouble.notified() => {}
                        () = self.until_unfit(&connection) => {}
                    }
                    true
                }
                Err(_) => false,
            };
            match self.reconnect().await {
                Ok(()) if !was_up => tracing::info!("Redis is up"),
                Err(error) if was_up => tracing::warn!(%error, "Redis is down"),
                _ => {}
            }
            sleep(RECONNECT_PAUSE).await;
        }
    }

    async fn until_unfit(&self, connection: &Connection) {
        let ping = redis::cmd("PING");
        loop {
            sleep(CHECK_EVERY).await;
            let answered = match connection.clone() {
                Connection::Primary(mut primary, _) => {
                    self.within_deadline(ping.exec_async(&mut primary)).await
                }
                Connection::Cluster(mut cluster) => {
                    self.within_deadline(ping.exec_async(&mut cluster)).await
                }
            };
            if answered.is_err() || self.target.has_moved(connection).await {
                return;
            }
        }
    }
}

//! Reads by key, gathered into one query for all who ask at once. Each begins after its request
//! came, so it is as exact as a query of its own.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::batcher::{Batcher, Bounds};
use super::{Error, Result};
use crate::ledger::{self, Db, Ledger, Patience};

const MAX_WAITING: usize = 4_096;

/// Gives what each key names, in their order.
type Query<K, V> = for<'a> fn(&'a mut Db, &'a [K]) -> BoxFuture<'a, ledger::Result<Vec<Option<V>>>>;

type Lookup<K, V> = (K, oneshot::Sender<Result<Option<V>>>);

pub(super) struct Lookups<K: 'static, V: 'static> {
    ledger: Ledger,
    query: Query<K, V>,
    queue: Batcher<Lookup<K, V>>,
}

impl<K: Send + Sync, V: Send> Lookups<K, V> {
    pub fn new(ledger: &Ledger, query: Query<K, V>) -> Arc<Self> {
        let queue = Batcher::new(const { &Bounds::by_count("lookups", 2, 256) });
        Arc::new(Self {
            ledger: ledger.clone(),
            query,
            queue,
        })
    }

    pub async fn get(self: &Arc<Self>, key: K) -> Result<Option<V>> {
        if self.queue.len() >= MAX_WAITING {
            return Err(Error::OVERLOADED);
        }
        let (reply, answer) = oneshot::channel();
        if self.queue.push((key, reply)) {
            let this = self.clone();
            tokio::spawn(async move { this.queue.work(|batch| this.read(batch)).await });
        }
        answer.await?
    }

    async fn read(&self, batch: Vec<Lookup<K, V>>) {
        let (keys, replies): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let read = self
            .ledger
            .transact_by_index(Patience::Long, async |db| (self.query)(db, &keys).await);
        match read.await.map_err(Error::from) {
            Ok(found) => {
                for (reply, value) in replies.into_iter().zip(found) {
                    _ = reply.send(Ok(value));
                }
            }
            Err(error) => {
                for reply in replies {
                    _ = reply.send(Err(error.clone()));
                }
            }
        }
    }
}

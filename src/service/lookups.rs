//! Reads by key, gathered into one query for all who ask at once. Each begins after its request
//! came, so it is as exact as a query of its own.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::batcher::{Batcher, Bounds};
use super::{Error, Result};
use crate::ledger::{self, Db, Ledger, Patience};

const MAX_WAITING: usize = 4_096;

/// Gives what each key names, in their order.
type Query<K, V> = for<'a> fn(&'a mut Db, &'a [K]) -> BoxFuture<'a, ledger::Result<Vec<Option<V>>>>;

type Caller<V> = oneshot::Sender<Result<Option<V>>>;

struct Lookup<K, V> {
    key: K,
    caller: Caller<V>,
    give_up_at: Instant,
}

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
        let (caller, answer) = oneshot::channel();
        let give_up_at = Instant::now() + self.ledger.deadline();
        if self.queue.push(Lookup {
            key,
            caller,
            give_up_at,
        }) {
            let this = self.clone();
            tokio::spawn(async move { this.queue.work(|batch| this.take_batch(batch)).await });
        }
        answer.await?
    }

    async fn take_batch(&self, batch: Vec<Lookup<K, V>>) {
        let now = Instant::now();
        let mut keys = Vec::new();
        let mut callers = Vec::new();
        for lookup in batch {
            if lookup.give_up_at < now {
                _ = lookup.caller.send(Err(Error::OVERLOADED));
            } else {
                keys.push(lookup.key);
                callers.push(lookup.caller);
            }
        }
        let mut parts = vec![(keys, callers)];
        while let Some((mut keys, mut callers)) = parts.pop() {
            match self.read(&keys).await {
                Ok(found) => {
                    for (caller, value) in callers.into_iter().zip(found) {
                        _ = caller.send(Ok(value));
                    }
                }
                // One damaged row may be at fault, so the halves are tried until it is alone.
                Err(Error::Internal(_)) if keys.len() > 1 => {
                    let half = keys.len() / 2;
                    parts.push((keys.split_off(half), callers.split_off(half)));
                    parts.push((keys, callers));
                }
                Err(error) => {
                    for caller in callers {
                        _ = caller.send(Err(error.clone()));
                    }
                }
            }
        }
    }

    async fn read(&self, keys: &[K]) -> Result<Vec<Option<V>>> {
        let query = async |db: &mut Db| (self.query)(db, keys).await;
        Ok(self.ledger.transact_by_index(Patience::Long, query).await?)
    }
}

//! Work that is done in batches. A worker takes whatever has gathered, and never waits for more, so
//! batches grow with the load. Workers start when there is work, and end when there is none.

use std::collections::VecDeque;

use parking_lot::Mutex;

use super::supervisor::survive;

pub(super) struct Batcher<T: 'static> {
    bounds: &'static Bounds<T>,
    state: Mutex<State<T>>,
}

pub(super) struct Bounds<T> {
    /// For logs and metrics.
    pub name: &'static str,
    pub workers: usize,
    pub batch_items: usize,
    /// A batch's items weigh no more than this, unless there is only one.
    pub batch_weight: usize,
    pub weigh: fn(&T) -> usize,
}

struct State<T> {
    waiting: VecDeque<T>,
    workers: usize,
    /// Those of the workers that have yet to take their first batch.
    starting: usize,
}

impl<T> Bounds<T> {
    /// For items that all cost about the same.
    pub const fn by_count(name: &'static str, workers: usize, batch_items: usize) -> Self {
        Self {
            name,
            workers,
            batch_items,
            batch_weight: 0,
            weigh: |_| 0,
        }
    }
}

impl<T> Batcher<T> {
    pub fn new(bounds: &'static Bounds<T>) -> Self {
        Self {
            bounds,
            state: Mutex::new(State {
                waiting: VecDeque::new(),
                workers: 0,
                starting: 0,
            }),
        }
    }

    pub fn len(&self) -> usize {
        self.state.lock().waiting.len()
    }

    /// Returns whether the caller must start a worker, which is to run [`Self::work`].
    #[must_use]
    pub fn push(&self, item: T) -> bool {
        let mut state = self.state.lock();
        state.waiting.push_back(item);
        let is_provided_for = state.waiting.len() <= state.starting * self.bounds.batch_items;
        if is_provided_for || state.workers == self.bounds.workers {
            return false;
        }
        state.workers += 1;
        state.starting += 1;
        true
    }

    /// A panic drops its batch, whose callers so hear of it, and the next batch goes on.
    pub async fn work<F: Future<Output = ()>>(&self, handle: impl Fn(Vec<T>) -> F) {
        // Lets the requests that arrived together join the first batch.
        tokio::task::yield_now().await;
        self.state.lock().starting -= 1;
        while let Some(batch) = self.next_batch() {
            survive(self.bounds.name, handle(batch)).await;
        }
    }

    fn next_batch(&self) -> Option<Vec<T>> {
        let mut state = self.state.lock();
        if state.waiting.is_empty() {
            state.workers -= 1;
            return None;
        }
        let mut weight = 0;
        let fits = |item: &&T| {
            weight += (self.bounds.weigh)(item);
            weight <= self.bounds.batch_weight
        };
        let count = state
            .waiting
            .iter()
            .take(self.bounds.batch_items)
            .take_while(fits)
            .count();
        Some(state.waiting.drain(..count.max(1)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    static BY_WEIGHT: Bounds<usize> = Bounds {
        name: "test",
        workers: 1,
        batch_items: 3,
        batch_weight: 10,
        weigh: |item| *item,
    };

    #[tokio::test]
    async fn batches_keep_their_bounds_and_a_panic_costs_only_its_own() {
        let batcher = Batcher::new(&BY_WEIGHT);
        let starts = [1, 1, 1, 6, 5, 11, 2].map(|item| batcher.push(item));
        assert_eq!(starts, [true, false, false, false, false, false, false]);

        let done = Mutex::new(Vec::new());
        let handle = async |batch: Vec<usize>| {
            assert_ne!(batch, [6], "a planted fault");
            done.lock().push(batch);
        };
        batcher.work(handle).await;
        assert_eq!(*done.lock(), [vec![1, 1, 1], vec![5], vec![11], vec![2]]);
        assert!(
            batcher.push(1),
            "the worker has ended, so another is needed"
        );
    }
}

//! The id of the request that the current task is serving, for its error and its log lines.

use compact_str::CompactString;

tokio::task_local! {
    static CURRENT: CompactString;
}

pub fn scope<F: Future>(id: CompactString, request: F) -> impl Future<Output = F::Output> {
    CURRENT.scope(id, request)
}

/// `None` in a background worker.
pub fn current() -> Option<CompactString> {
    CURRENT.try_get().ok()
}

//! What is published, and each instance's memory of it.

mod browse;
mod cache;
mod shows;
mod venues;

use std::time::Duration;

use self::browse::BrowseCache;
use self::cache::ShowCache;
pub use self::shows::ShowsOf;
use crate::ledger::Ledger;
pub use crate::ledger::browse::Listing;

/// Deleting a test show with all its bookings is the slowest thing that a publisher does.
const PUBLISH_DEADLINE: Duration = Duration::from_secs(120);

pub struct Catalog {
    /// For what holds and seat maps wait on.
    loads: Ledger,
    publishing: Ledger,
    browsing: Ledger,
    cache: ShowCache,
    listings: BrowseCache,
}

/// What a `PUT` did.
pub struct Saved<T> {
    pub created: bool,
    pub item: T,
}

impl Catalog {
    pub fn new(ledger: &Ledger) -> Self {
        Self {
            loads: ledger.separate_pool(2, ledger.deadline()),
            publishing: ledger.separate_pool(2, PUBLISH_DEADLINE),
            browsing: ledger.separate_pool(2, ledger.deadline()),
            cache: ShowCache::default(),
            listings: BrowseCache::default(),
        }
    }
}

impl<T> Saved<T> {
    pub fn map<U>(self, shape: impl FnOnce(T) -> U) -> Saved<U> {
        Saved {
            created: self.created,
            item: shape(self.item),
        }
    }
}

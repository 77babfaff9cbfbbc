//! The times that the promises depend on, and how they must relate. The Lua scripts get theirs
//! from here.

use std::time::Duration;

/// Promise: a seat map lags by no more than this.
const MAX_MAP_LAG: Duration = Duration::from_millis(250);
/// Promise: free seats are refused for no longer than this after a fault.
const MAX_RECOVERY: Duration = Duration::from_secs(15);

/// How long a grant keeps a seat for a booking that is on its way to Postgres.
pub const GRANT: Duration = Duration::from_secs(5);
/// How long a winner may queue for its commit.
pub const MAX_COMMIT_WAIT: Duration = Duration::from_secs(2);
/// What a commit may take under the default store timeout.
const USUAL_MAX_COMMIT: Duration = Duration::from_secs(2);

/// How long a show's committed seats gather before they are copied to Redis.
pub const GATHER_COPIES: Duration = Duration::from_millis(110);
/// How often gathered copies are looked for.
pub const COPY_TICK: Duration = Duration::from_millis(5);
/// A change to a held seat may gather only if the copy in Redis will outlast this.
pub const MIN_HOLD_LEFT_TO_GATHER: Duration = Duration::from_secs(1);
/// How long one reading of a seat map serves every caller.
pub const MAP_MAX_AGE: Duration = Duration::from_millis(100);

/// How long the seat chooser goes by one reading of the bitmaps.
pub const CHOOSER_MAX_AGE: Duration = Duration::from_millis(100);
/// How long the seat chooser remembers that a seat was taken, whatever the bitmaps say.
pub const CHOOSER_MEMORY: Duration = Duration::from_millis(300);

/// How long a sync vouches for a show in Redis.
pub const FRESH: Duration = Duration::from_secs(10);
/// With this much of it left, the next request starts another sync.
pub const AGEING: Duration = Duration::from_secs(4);
/// How long one instance's sync keeps the others from starting theirs.
pub const SYNC_LEASE: Duration = Duration::from_secs(2);

const fn ms(time: Duration) -> u128 {
    time.as_millis()
}

const MAX_COPY_DELAY_MS: u128 = ms(GATHER_COPIES) + ms(COPY_TICK);

// A grant lasts until its copy replaces it.
const _: () = assert!(ms(MAX_COMMIT_WAIT) + ms(USUAL_MAX_COMMIT) + MAX_COPY_DELAY_MS < ms(GRANT));
// So does the copy of a hold that has since been extended or sold.
const _: () = assert!(MAX_COPY_DELAY_MS < ms(MIN_HOLD_LEFT_TO_GATHER));
// A seat map shows a commit in time.
const _: () = assert!(MAX_COPY_DELAY_MS + ms(MAP_MAX_AGE) < ms(MAX_MAP_LAG));
// The chooser forgets a taken seat only once the bitmaps show it.
const _: () = assert!(ms(MAX_MAP_LAG) < ms(CHOOSER_MEMORY));
// If an instance dies in a sync, another can make one before the show goes stale.
const _: () = assert!(ms(SYNC_LEASE) < ms(AGEING) && ms(AGEING) < ms(FRESH));
// Whatever a fault left in Redis has lapsed or been synced in time.
const _: () = assert!(ms(GRANT) + ms(FRESH) <= ms(MAX_RECOVERY));

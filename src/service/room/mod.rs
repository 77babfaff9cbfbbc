//! Waiting rooms. Redis hands out numbers, Postgres keeps the front of the line, and each instance keeps a
//! copy of every room from which it answers polls.

mod admit;
mod fans;
mod publish;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::RwLock;
use tokio::time::{Instant, sleep_until};

pub use self::fans::{JoinRequest, Joined, QueueStatus};
pub use self::publish::RoomView;
use super::catalog::Catalog;
use super::coalesced::Coalesced;
use super::inventory::Inventory;
use super::supervisor::{Next, Worker};
use super::{Result, Stores};
use crate::domain::{Id, Refusal, Room, RoomTokens};
use crate::gateway::Captcha;
use crate::ledger::{Ledger, rooms};
use crate::live::{Live, LiveRoom};

const READ_EVERY: Duration = Duration::from_millis(200);
/// However many unknown ids are asked for, the rooms are read no more often than this.
const READ_GAP: Duration = Duration::from_millis(20);

pub struct Rooms {
    ledger: Ledger,
    live: Arc<Live>,
    catalog: Arc<Catalog>,
    inventory: Arc<Inventory>,
    room_tokens: Arc<RoomTokens>,
    captcha: Option<Captcha>,
    known: RwLock<HashMap<Id, Arc<KnownRoom>>>,
    reads: Coalesced<Result<()>>,
}

struct KnownRoom {
    room: Room,
    revision: i64,
    numbers: Arc<Numbers>,
}

/// What outlives a room's revisions.
struct Numbers {
    live: LiveRoom,
    /// How many this instance has seen handed out by Redis, and counted by Postgres.
    handed_out: AtomicU32,
    counted: AtomicU32,
    counts: Coalesced<Result<()>>,
}

impl KnownRoom {
    fn current(&self) -> Room {
        Room {
            joined: self.numbers.counted.load(Relaxed),
            ..self.room.clone()
        }
    }
}

impl Rooms {
    pub fn new(
        stores: &Stores,
        catalog: Arc<Catalog>,
        inventory: Arc<Inventory>,
        room_tokens: Arc<RoomTokens>,
        captcha: Option<Captcha>,
    ) -> Self {
        let ledger = stores.ledger.separate_pool(3, stores.ledger.deadline());
        let live = stores.live.clone();
        Self {
            ledger,
            live,
            catalog,
            inventory,
            room_tokens,
            captcha,
            known: RwLock::default(),
            reads: Coalesced::default(),
        }
    }

    async fn find(&self, id: &Id) -> Result<Arc<KnownRoom>> {
        let known = || self.known.read().get(id).cloned();
        if let Some(room) = known() {
            return Ok(room);
        }
        // Another instance may have made it a moment ago.
        Box::pin(self.refresh()).await?;
        Ok(known().ok_or(Refusal::NotFound("waiting room"))?)
    }

    /// Takes in every change that was committed before the call.
    async fn refresh(&self) -> Result<()> {
        let read = self.reads.since(Instant::now(), async |previous| {
            if let Some(previous) = previous {
                sleep_until(previous.began + READ_GAP).await;
            }
            self.read_changed().await
        });
        read.await
    }

    async fn read_changed(&self) -> Result<()> {
        let mut known = HashMap::default();
        for (id, key, revision, joined) in self
            .ledger
            .run(async |db| rooms::revisions(db).await)
            .await?
        {
            let room = match self
                .known
                .read()
                .get(&id)
                .filter(|old| old.room.key == key)
                .cloned()
            {
                Some(old) if old.revision == revision => Ok(old),
                old => Err(old.map(|old| old.numbers.clone())),
            };
            let room = match room {
                Ok(unchanged) => unchanged,
                Err(numbers) => {
                    let stored = self
                        .ledger
                        .run(async |db| rooms::get(db, &id).await)
                        .await?;
                    let Some(rooms::Stored { room, revision, .. }) =
                        stored.filter(|stored| stored.room.key == key)
                    else {
                        continue;
                    };
                    let numbers = numbers.unwrap_or_else(|| {
                        Arc::new(Numbers {
                            live: LiveRoom::new(&room),
                            handed_out: 0.into(),
                            counted: 0.into(),
                            counts: Coalesced::default(),
                        })
                    });
                    Arc::new(KnownRoom {
                        room,
                        revision,
                        numbers,
                    })
                }
            };
            room.numbers.counted.fetch_max(joined as u32, Relaxed);
            known.insert(id, room);
        }
        *self.known.write() = known;
        Ok(())
    }

    pub fn workers(self: &Arc<Self>) -> [Worker; 2] {
        [
            Worker::new("room_changes", READ_EVERY, self, Self::follow_changes),
            Worker::new("waiting_rooms", admit::LOOK_EVERY, self, Self::admit_fans),
        ]
    }

    /// While Postgres is down the line stands still, and polls are answered from what is known.
    async fn follow_changes(self: Arc<Self>) -> Result<Next> {
        self.refresh().await.map(|()| Next::AfterPause)
    }
}

//! The services wired to their stores, and the loops that run beside them.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::time::sleep;

use super::booking::Bookings;
use super::catalog::Catalog;
use super::inventory::Inventory;
use super::notifications::{NotificationSetup, Notifications};
use super::payments::{PaymentSetup, Payments};
use super::relay::report_backlog;
use super::room::Rooms;
use super::tickets::Tickets;
use super::waitlist::Waitlists;
use crate::domain::{RoomTokens, TicketCodes};
use crate::gateway::Captcha;
use crate::ledger::outbox::Queue;
use crate::ledger::{self, Ledger};
use crate::live::Live;

const PROBE_EVERY: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Stores {
    pub ledger: Ledger,
    pub live: Arc<Live>,
}

pub struct Engine {
    pub stores: Stores,
    pub catalog: Arc<Catalog>,
    pub inventory: Arc<Inventory>,
    pub bookings: Arc<Bookings>,
    pub payments: Arc<Payments>,
    pub waitlists: Arc<Waitlists>,
    pub rooms: Arc<Rooms>,
    pub tickets: Arc<Tickets>,
    pub notifications: Arc<Notifications>,
}

/// What the services need besides the stores.
pub struct Setup {
    pub signing_keys: Vec<String>,
    pub payments: PaymentSetup,
    pub captcha: Option<Captcha>,
    pub notifications: NotificationSetup,
}

/// For a command that serves nobody, so that nothing it signs is ever seen.
impl Default for Setup {
    fn default() -> Self {
        let signing_keys = vec![rand::random::<u128>().to_string()];
        Self {
            signing_keys,
            payments: PaymentSetup::default(),
            captcha: None,
            notifications: NotificationSetup::default(),
        }
    }
}

impl Engine {
    pub fn new(stores: Stores, setup: Setup) -> Self {
        let room_tokens = Arc::new(RoomTokens::new(&setup.signing_keys));
        let catalog = Arc::new(Catalog::new(&stores.ledger));
        let inventory = Arc::new(Inventory::new(&stores));
        let bookings = Arc::new(Bookings::new(
            &stores.ledger,
            catalog.clone(),
            inventory.clone(),
            room_tokens.clone(),
            TicketCodes::new(&setup.signing_keys),
        ));
        let payments = Arc::new(Payments::new(
            &stores.ledger,
            bookings.clone(),
            setup.payments,
        ));
        let rooms = Arc::new(Rooms::new(
            &stores,
            catalog.clone(),
            inventory.clone(),
            room_tokens.clone(),
            setup.captcha,
        ));
        let waitlists = Arc::new(Waitlists {
            ledger: stores.ledger.clone(),
            inventory: inventory.clone(),
            bookings: bookings.clone(),
            room_tokens,
        });
        let tickets = Arc::new(Tickets::new(
            &stores.ledger,
            catalog.clone(),
            bookings.clone(),
            &setup.notifications.operator,
        ));
        let notifications = Arc::new(Notifications::new(
            &stores.ledger,
            catalog.clone(),
            bookings.clone(),
            tickets.clone(),
            setup.notifications,
        ));
        Self {
            stores,
            catalog,
            inventory,
            bookings,
            payments,
            waitlists,
            rooms,
            tickets,
            notifications,
        }
    }

    /// What a serving instance must keep running. None of them returns.
    pub fn loops(&self) -> Vec<BoxFuture<'static, ()>> {
        let mut loops = vec![
            self.catalog.clone().follow_changes().boxed(),
            self.bookings.clone().sweep().boxed(),
            self.bookings.clone().wind_up_cancelled_shows().boxed(),
            self.waitlists.clone().pass_on_offers().boxed(),
            self.rooms.clone().follow_changes().boxed(),
            self.rooms.clone().admit_fans().boxed(),
        ];
        loops.extend(self.inventory.loops());
        loops.extend(self.payments.loops());
        loops.extend(self.notifications.loops());
        let queues = self
            .payments
            .providers()
            .map(Queue::Refunds)
            .chain(self.notifications.queues().map(Queue::Deliveries));
        loops.push(
            report_backlog(
                self.stores.ledger.clone(),
                queues
                    .chain([Queue::CancelledShows])
                    .map(Queue::name)
                    .collect(),
            )
            .boxed(),
        );
        loops
    }
}

impl Stores {
    /// Migrates if asked to. If Postgres is merely out of reach, marks it down and leaves that to
    /// [`Self::watch`]; returns whether migrating is still owed.
    pub async fn prepare(&self, migrate: bool) -> ledger::Result<bool> {
        let result = if migrate {
            self.ledger.migrate().await
        } else {
            self.ledger.ping().await
        };
        match result {
            Err(error) if error.is_transient() => {
                if self.ledger.is_up() {
                    tracing::warn!(%error, "Postgres is down");
                }
                self.ledger.set_up(false);
                Ok(migrate)
            }
            result => result.map(|()| false),
        }
    }

    /// Keeps Postgres's health current. Returns only if an owed migration cannot be applied.
    pub async fn watch(self, mut migration_owed: bool) -> ledger::Result<()> {
        let probe = self.ledger.separate_pool(1, self.ledger.deadline());
        loop {
            migration_owed = migration_owed && self.prepare(true).await?;
            if !migration_owed {
                // One dropped connection is not an outage, but a hang is.
                let result = match probe.probe().await {
                    Err(ledger::Error::Sql(_)) => probe.probe().await,
                    result => result,
                };
                match (&result, probe.is_up()) {
                    (Ok(()), false) => tracing::info!("Postgres is up"),
                    (Err(error), true) => tracing::warn!(%error, "Postgres is down"),
                    _ => {}
                }
                probe.set_up(result.is_ok());
            }
            for (store, up) in [("postgres", probe.is_up()), ("redis", self.live.is_up())] {
                metrics::gauge!("hotseat_store_up", "store" => store).set(u8::from(up));
            }
            sleep(PROBE_EVERY).await;
        }
    }
}

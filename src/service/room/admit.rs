//! Letting fans in. Instances take turns, and a turn admits by the time since the last, so their number
//! does not change the rate.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use metrics::{counter, gauge};

use super::Rooms;
use crate::domain::{Availability, Id, Room, RoomSales};
use crate::ledger::{rooms, shows};
use crate::service::Result;
use crate::service::supervisor::{Next, report_job};

const TURN_EVERY: Duration = Duration::from_millis(450);
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(250);

impl Rooms {
    pub(super) async fn admit_fans(self: Arc<Self>) -> Result<Next> {
        let rooms: Vec<_> = self
            .known
            .read()
            .values()
            .map(|known| known.current())
            .collect();
        let front = |room: &Room| room.door.as_ref().map_or(0, |door| door.front());
        let waiting = rooms
            .iter()
            .map(|room| f64::from(room.joined.saturating_sub(front(room))));
        let inside = rooms
            .iter()
            .filter_map(|room| Some(f64::from(room.door.as_ref()?.active)));
        gauge!("hotseat_room_fans", "state" => "waiting").set(waiting.sum::<f64>());
        gauge!("hotseat_room_fans", "state" => "inside").set(inside.sum::<f64>());
        for room in rooms.iter().filter(|room| room.is_busy(Utc::now())) {
            if let Err(error) = self.take_turn(room).await {
                report_job("waiting_rooms", &error);
            }
        }
        Ok(Next::AfterPause)
    }

    async fn take_turn(&self, Room { id, key, .. }: &Room) -> Result<()> {
        if !self
            .ledger
            .run(async |db| rooms::take_turn(db, *key, TURN_EVERY).await)
            .await?
        {
            return Ok(());
        }
        let sales = self.sales_behind(id).await.ok();
        let step = self.ledger.transact(async |db| {
            let Some(rooms::Stored { mut room, now, .. }) = rooms::lock(db, id).await? else {
                return Ok(0);
            };
            let Some(door) = room.door_at(now) else {
                return Ok(0);
            };
            door.drop_lapsed(now);
            let finished = rooms::count_finished(db, *key, door.lapsed).await?;
            let admitted = room.admit(finished, sales, now);
            rooms::save(db, &room).await.map(|()| admitted)
        });
        counter!("hotseat_room_admissions_total").increment(step.await?.into());
        Ok(())
    }

    /// As the show with the most to offer.
    async fn sales_behind(&self, room: &Id) -> Result<RoomSales> {
        let shows = self
            .ledger
            .run(async |db| shows::ids_behind(db, room).await)
            .await?;
        let availability = if shows.is_empty() {
            Availability::Available
        } else {
            Availability::SoldOut
        };
        let mut sales = RoomSales {
            availability,
            on_sale: shows.is_empty().then_some(availability),
            has_waitlist: false,
        };
        for show in &shows {
            let show = self.catalog.show(show).await?;
            let availability = self.inventory.seat_map(&show).await?.counts.availability();
            sales.availability = sales.availability.min(availability);
            if show.check_on_sale(Utc::now()).is_ok() {
                sales.has_waitlist |= show.terms.waitlist;
                sales.on_sale = Some(
                    sales
                        .on_sale
                        .map_or(availability, |best| best.min(availability)),
                );
            }
            if sales.on_sale == Some(Availability::Available) {
                break;
            }
        }
        Ok(sales)
    }
}

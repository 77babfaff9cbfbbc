//! Passing seats that come back to the waitlist, in the transaction that frees them.

use super::transition::Transition;
use crate::domain::{HistoryEntry, Role, SeatNo};
use crate::ledger::{self, Db, bookings, holds, waitlist};

impl Transition {
    /// Goes down the list for as long as seats are left. Those that nobody on it fits are the public's.
    pub(super) async fn offer(
        &mut self,
        db: &mut Db,
        mut freed: Vec<SeatNo>,
    ) -> ledger::Result<()> {
        let show = self.show.clone();
        let mut after = 0;

        let layout = &show.layout;
        if !show.terms.waitlist || show.check_on_sale(self.now).is_err() {
            return Ok(());
        }
        // Nobody on the list has asked for those.
        freed.retain(|&seat| !layout.seat(seat).accessible);
        while !freed.is_empty() {
            let categories: Vec<_> = freed.iter().map(|&seat| layout.category_of(seat)).collect();
            let Some(entry) = waitlist::lock_next(db, show.key, after, &categories).await? else {
                break;
            };
            after = entry.id;
            let Some(seats) = entry.choose(layout, &freed) else {
                continue;
            };
            let key = uuid::Uuid::now_v7()
                .to_string()
                .parse()
                .expect("it is a line");
            let mut offer = entry.draft_offer(&show, seats, &key);
            let standing = bookings::lock_standing(db, &offer).await?;
            if standing.show_is_cancelled {
                break;
            } else if standing.held + standing.sold + i64::from(entry.count) > offer.user_cap.into()
            {
                continue;
            }
            let Some(rows) = holds::commit(db, &[&offer]).await?.take(&mut offer) else {
                break;
            };
            let event = offer.make_offer(&show);
            self.events.push(event.name());
            bookings::save(
                db,
                &offer,
                &HistoryEntry {
                    event,
                    at: self.now,
                    by: Role::System,
                },
                show.terms.test,
            )
            .await?;
            waitlist::note_offer(db, &entry, &offer).await?;
            // Redis is never told that they were free.
            self.changed_seats
                .retain(|row| !offer.seats.contains(&row.seat));
            self.changed_seats.extend(rows);
            freed.retain(|seat| !offer.seats.contains(seat));
        }
        Ok(())
    }
}

//! Publishing theatres, movies and screens.

use super::{Catalog, Saved};
use crate::domain::{Id, Layout, Plan, Published, Refusal, Screen, ScreenSummary, Theatre};
use crate::ledger::venues::{self, Document};
use crate::ledger::{self, shows, stored};
use crate::service::{Page, Paging, Result};

fn by_id<T>(items: Vec<Published<T>>, rows: i64) -> Page<Published<T>> {
    Page::new(items, rows, |item| item.id.to_string())
}

impl Catalog {
    /// If the zone changes, the theatre's shows keep their instants and are written in the new zone.
    pub async fn put_theatre(&self, id: Id, theatre: Theatre) -> Result<Saved<Published<Theatre>>> {
        let write = self.publishing.transact(async |db| {
            shows::lock_catalog(db).await?;
            let moved = match venues::get::<Theatre>(db, &id).await {
                Err(ledger::Error::Refused(_)) => false,
                old => old?.timezone != theatre.timezone,
            };
            let created = venues::put(db, &id, &theatre).await?;
            let shows = if moved {
                shows::in_theatre(db, &id).await?
            } else {
                Vec::new()
            };
            for show in &shows {
                shows::save(db, show).await?;
            }
            Ok((created, shows))
        });
        let (created, shows) = write.await?;
        shows
            .iter()
            .for_each(|show| self.cache.note_change(&show.id));
        self.listings.clear();
        Ok(Saved {
            created,
            item: Published {
                id,
                fields: theatre,
            },
        })
    }

    pub async fn put<T: Document>(&self, id: Id, fields: T) -> Result<Saved<Published<T>>> {
        let created = self
            .publishing
            .run(async |db| venues::put(db, &id, &fields).await)
            .await?;
        self.listings.clear();
        Ok(Saved {
            created,
            item: Published { id, fields },
        })
    }

    pub async fn get<T: Document>(&self, id: Id) -> Result<Published<T>> {
        Ok(Published {
            fields: self
                .publishing
                .run(async |db| venues::get(db, &id).await)
                .await?,
            id,
        })
    }

    pub async fn list<T: Document>(&self, paging: &Paging) -> Result<Page<Published<T>>> {
        let rows = paging.rows_to_fetch()?;
        Ok(by_id(
            self.publishing
                .run(async |db| venues::list(db, paging.after_id(), rows).await)
                .await?,
            rows,
        ))
    }

    pub async fn delete<T: Document>(&self, id: &Id) -> Result<()> {
        Ok(self
            .publishing
            .run(async |db| venues::delete::<T>(db, id).await)
            .await?)
    }

    pub async fn put_screen(
        &self,
        id: Id,
        screen: Screen,
    ) -> Result<Saved<Published<ScreenSummary>>> {
        let check = move || {
            let seat_count = Layout::new(&screen.layout)?.len();
            let plan = stored::plan_to_text(&screen.layout);
            Ok::<_, Refusal>((screen, plan, seat_count))
        };
        let (screen, plan, seat_count) = tokio::task::spawn_blocking(check)
            .await
            .expect("a check does not panic")?;
        let write = self.publishing.transact(async |db| {
            shows::lock_catalog(db).await?;
            venues::put_screen(db, &id, &screen, &plan, seat_count).await
        });
        let (created, layout_version) = write.await?;
        self.listings.clear();
        let fields = ScreenSummary {
            theatre_id: screen.theatre_id,
            name: screen.name,
            layout_version,
            seat_count,
        };
        Ok(Saved {
            created,
            item: Published { id, fields },
        })
    }

    pub async fn screen(&self, id: &Id) -> Result<(ScreenSummary, Plan)> {
        Ok(self
            .publishing
            .run(async |db| venues::screen(db, id).await)
            .await?)
    }

    pub async fn screens(&self, paging: &Paging) -> Result<Page<Published<ScreenSummary>>> {
        let rows = paging.rows_to_fetch()?;
        Ok(by_id(
            self.publishing
                .run(async |db| venues::screens(db, paging.after_id(), rows).await)
                .await?,
            rows,
        ))
    }

    pub async fn delete_screen(&self, id: &Id) -> Result<()> {
        Ok(self
            .publishing
            .run(async |db| venues::delete_screen(db, id).await)
            .await?)
    }
}

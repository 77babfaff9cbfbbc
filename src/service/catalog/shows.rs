//! Publishing shows.

use std::sync::Arc;

use super::{Catalog, Saved};
use crate::domain::{
    Event, Id, Movie, Refusal, Show, ShowKey, ShowStatus, ShowTerms, ShowWithLayout, Theatre, Venue,
};
use crate::ledger::outbox::{self, Queue};
use crate::ledger::{self, Db, events, shows, venues};
use crate::service::{Page, Paging, Result};

pub enum ShowsOf {
    Movie(Id),
    Theatre(Id),
}

impl Catalog {
    /// A show with no bookings or blocks takes its screen's latest layout.
    pub async fn put_show(&self, id: &Id, terms: &ShowTerms) -> Result<Saved<Arc<Show>>> {
        self.save_show(id, true, |_| Ok(terms.clone())).await
    }

    /// The show keeps its layout unless it moves to another screen.
    pub async fn patch_show(
        &self,
        id: &Id,
        patch: impl Fn(&ShowTerms) -> Result<ShowTerms, Refusal> + Sync,
    ) -> Result<Arc<Show>> {
        Ok(self
            .save_show(id, false, |old| {
                patch(&old.ok_or(Refusal::NotFound("show"))?.terms)
            })
            .await?
            .item)
    }

    async fn save_show(
        &self,
        id: &Id,
        latest_layout: bool,
        terms_from: impl Fn(Option<&Show>) -> Result<ShowTerms, Refusal> + Sync,
    ) -> Result<Saved<Arc<Show>>> {
        let write = self.publishing.transact(async |db| {
            shows::lock_catalog(db).await?;
            let old = shows::get(db, id).await?;
            if old
                .as_ref()
                .is_some_and(|old| old.terms.status == ShowStatus::Cancelled)
            {
                return Err(Refusal::InUse(
                    "the show is cancelled; publish a new one under another id",
                )
                .into());
            }
            let terms = terms_from(old.as_ref())?;
            if terms.status == ShowStatus::Cancelled {
                return Err(Refusal::invalid(
                    "status: a show is cancelled by POST /v1/shows/{id}/cancel",
                )
                .into());
            }
            let no_screen =
                || Refusal::invalid(format!("screen_id: there is no screen {}", terms.screen_id));
            let venue = venues::venue_of_screen(db, &terms.screen_id)
                .await?
                .ok_or_else(no_screen)?;
            let (key, venue) = match &old {
                Some(old)
                    if keeps_seats(
                        db,
                        old,
                        &terms,
                        latest_layout && venue.layout_key != old.venue.layout_key,
                    )
                    .await? =>
                {
                    let Venue {
                        layout_key,
                        layout_version,
                        ..
                    } = old.venue;
                    (
                        old.key,
                        Venue {
                            layout_key,
                            layout_version,
                            ..venue
                        },
                    )
                }
                _ => (ShowKey(rand::random_range(1..i64::MAX)), venue),
            };
            let show = Arc::new(Show::new(id.clone(), key, venue, terms)?);
            ShowWithLayout::new(show.clone(), self.layout(show.venue.layout_key).await?)
                .check_prices()?;
            shows::save(db, &show).await?;
            if old
                .as_ref()
                .is_some_and(|old| old.starts_at != show.starts_at)
            {
                shows::lock_alone(db, show.key).await?;
                events::append_to_sales(
                    db,
                    &show,
                    &Event::ShowMoved {
                        starts_at: show.starts_at,
                    },
                )
                .await?;
            }
            Ok(Saved {
                created: old.is_none(),
                item: show,
            })
        });
        let saved = write.await?;
        self.cache.note_change(id);
        self.listings.clear();
        Ok(saved)
    }

    /// From its commit on nothing is held or sold. A worker then refunds everyone.
    pub async fn cancel_show(&self, id: &Id) -> Result<Show> {
        let write = self.publishing.transact(async |db| {
            shows::lock_catalog(db).await?;
            let mut show = shows::get(db, id).await?.ok_or(Refusal::NotFound("show"))?;
            if std::mem::replace(&mut show.terms.status, ShowStatus::Cancelled)
                != ShowStatus::Cancelled
            {
                shows::lock_alone(db, show.key).await?;
                shows::save(db, &show).await?;
                outbox::add(db, Queue::CancelledShows, id).await?;
            }
            Ok(show)
        });
        let show = write.await?;
        self.cache.note_change(id);
        self.listings.clear();
        Ok(show)
    }

    /// Closes those that are open, or reopens those that are closed. Returns the ones it changed.
    pub async fn set_sales(&self, of: &ShowsOf, open: bool) -> Result<Vec<Id>> {
        let write = self.publishing.transact(async |db| {
            shows::lock_catalog(db).await?;
            let (movie, theatre) = match of {
                ShowsOf::Movie(id) => (venues::get::<Movie>(db, id).await.map(|_| Some(id))?, None),
                ShowsOf::Theatre(id) => (
                    None,
                    venues::get::<Theatre>(db, id).await.map(|_| Some(id))?,
                ),
            };
            let (from, to) = if open {
                (ShowStatus::Closed, ShowStatus::Open)
            } else {
                (ShowStatus::Open, ShowStatus::Closed)
            };
            shows::change_status(db, movie, theatre, from, to).await
        });
        let changed = write.await?;
        changed.iter().for_each(|id| self.cache.note_change(id));
        self.listings.clear();
        Ok(changed)
    }

    /// As Postgres has it, whatever is cached.
    pub async fn stored_show(&self, id: &Id) -> Result<Show> {
        Ok(self
            .publishing
            .run(async |db| shows::get(db, id).await)
            .await?
            .ok_or(Refusal::NotFound("show"))?)
    }

    pub async fn shows(&self, paging: &Paging) -> Result<Page<Show>> {
        let rows = paging.rows_to_fetch()?;
        let shows = self
            .publishing
            .run(async |db| shows::list(db, paging.after_id(), rows).await)
            .await?;
        Ok(Page::new(shows, rows, |show| show.id.to_string()))
    }

    /// The shows that have not begun or are still selling.
    pub async fn current_shows(&self) -> Result<Vec<Id>> {
        Ok(self
            .publishing
            .run(async |db| shows::ids_of_current(db).await)
            .await?)
    }

    pub async fn every_show(&self) -> Result<Vec<Id>> {
        Ok(self.publishing.run(async |db| shows::ids(db).await).await?)
    }

    /// Returns the show, unless there was none.
    pub async fn delete_show(&self, id: &Id) -> Result<Option<Show>> {
        // The bulk goes first, under no lock that another show's holds or publishers could wait for.
        let thin_out = self
            .publishing
            .transact(async |db| match shows::get(db, id).await? {
                Some(show) if show.terms.test => shows::purge(db, show.key).await,
                _ => Ok(()),
            });
        thin_out.await?;
        let delete = self.publishing.transact(async |db| {
            shows::lock_catalog(db).await?;
            let Some(show) = shows::get(db, id).await? else {
                return Ok(None);
            };
            shows::lock_alone(db, show.key).await?;
            if !show.terms.test && shows::usage(db, show.key).await?.0 {
                return Err(Refusal::InUse(
                    "it has bookings; only a test show can be deleted with them",
                )
                .into());
            }
            shows::purge(db, show.key).await?;
            shows::delete(db, id).await?;
            Ok(Some(show))
        });
        let deleted = delete.await?;
        self.cache.note_change(id);
        self.listings.clear();
        Ok(deleted)
    }
}

/// Whether the show goes on under its key. If not, holds made on the old terms can no longer commit.
async fn keeps_seats(
    db: &mut Db,
    old: &Show,
    terms: &ShowTerms,
    newer_layout: bool,
) -> ledger::Result<bool> {
    let identity = |terms: &ShowTerms| (terms.screen_id.clone(), terms.currency, terms.test);
    let same_identity = identity(terms) == identity(&old.terms);
    if same_identity && !newer_layout {
        return Ok(true);
    }
    shows::lock_alone(db, old.key).await?;
    let reason = match shows::usage(db, old.key).await? {
        (false, false) => return shows::purge(db, old.key).await.map(|()| false),
        _ if same_identity => return Ok(true),
        (true, _) => "the show has bookings, so its screen_id, currency and test cannot change",
        (false, true) => {
            "the show has blocks; delete them before changing its screen_id, currency or test"
        }
    };
    Err(Refusal::InUse(reason).into())
}

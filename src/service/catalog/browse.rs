//! The public lists. Each is read from Postgres at most once a second, however many ask.

use std::sync::Arc;

use chrono::{NaiveDate, Utc};
use quick_cache::sync::Cache;

use super::Catalog;
use crate::domain::{Id, Line, Movie, Published, Show, Theatre};
use crate::ledger::browse::{self, Listing, ShowSearch};
use crate::ledger::venues;
use crate::service::page::timed_cursor;
use crate::service::{Error, Page, Paging, Result};

const MAX_LISTS: usize = 512;

/// Part of each key, so an answer is never found after its second.
type Second = i64;

type Movies = Arc<Page<Published<Movie>>>;

pub(super) struct BrowseCache {
    cities: Cache<(Second, Paging), Page<Line>>,
    names: Cache<(Second, Id), (Movie, Theatre, Line)>,
    movies: Cache<(Second, Line, Paging), Movies>,
    shows: Cache<(Second, ShowSearch), Result<Arc<Page<Listing>>>>,
}

impl Default for BrowseCache {
    fn default() -> Self {
        Self {
            cities: Cache::new(MAX_LISTS),
            names: Cache::new(MAX_LISTS),
            movies: Cache::new(MAX_LISTS),
            shows: Cache::new(MAX_LISTS),
        }
    }
}

impl BrowseCache {
    pub fn clear(&self) {
        self.cities.clear();
        self.names.clear();
        self.movies.clear();
        self.shows.clear();
    }
}

impl Catalog {
    pub async fn cities(&self, paging: Paging) -> Result<Page<Line>> {
        let rows = paging.rows_to_fetch()?;
        let key = (Utc::now().timestamp(), paging.clone());
        let load = self.browsing.run(async |db| {
            Ok(Page::new(
                browse::cities(db, paging.after_id(), rows).await?,
                rows,
                Line::to_string,
            ))
        });
        Ok(self.listings.cities.get_or_insert_async(&key, load).await?)
    }

    pub async fn details(&self, id: &Id) -> Result<(Listing, Movie)> {
        let show = self.show(id).await?;
        let key = (Utc::now().timestamp(), id.clone());
        let load = self
            .browsing
            .run(async |db| venues::names_of_show(db, id).await);
        let (movie, theatre, screen_name) =
            self.listings.names.get_or_insert_async(&key, load).await?;
        let Show {
            id,
            venue,
            terms,
            starts_at,
            ..
        } = Arc::unwrap_or_clone(show.show);
        Ok((
            Listing {
                id,
                starts_at,
                terms,
                theatre_id: venue.theatre_id,
                theatre,
                screen_name,
            },
            movie,
        ))
    }

    pub async fn movies_in(&self, city: Line, paging: Paging) -> Result<Movies> {
        let rows = paging.rows_to_fetch()?;
        let key = (Utc::now().timestamp(), city.clone(), paging.clone());
        let load = self.browsing.run(async |db| {
            let movies = browse::movies_in(db, &city, paging.after_id(), rows).await?;
            Ok(Arc::new(Page::new(movies, rows, |movie| {
                movie.id.to_string()
            })))
        });
        Ok(self.listings.movies.get_or_insert_async(&key, load).await?)
    }

    pub async fn shows_of(
        &self,
        movie: Id,
        city: Option<Line>,
        date: Option<NaiveDate>,
        paging: &Paging,
    ) -> Result<Arc<Page<Listing>>> {
        let search = ShowSearch {
            movie,
            city,
            date,
            after: paging.after_time()?,
            limit: paging.rows_to_fetch()?,
        };
        let key = (Utc::now().timestamp(), search.clone());
        let read = self.browsing.run(async |db| {
            venues::get::<Movie>(db, &search.movie).await?;
            let shows = browse::shows_of(db, &search).await?;
            Ok(Arc::new(Page::new(shows, search.limit, |show| {
                timed_cursor(show.starts_at, &show.id)
            })))
        });
        let load = async { Ok::<_, Error>(read.await.map_err(Error::from)) };
        self.listings.shows.get_or_insert_async(&key, load).await?
    }
}

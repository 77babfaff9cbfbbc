//! What the public can list.

use chrono::NaiveDate;
use sqlx::postgres::PgRow;
use sqlx::{FromRow, Row};

use super::stored::Doc;
use super::{Db, Result};
use crate::domain::{Id, Line, Moment, Movie, Published, ShowTerms, Theatre};

/// The movies with a show still to come in the city.
pub async fn movies_in(
    db: &mut Db,
    city: &Line,
    after: &str,
    limit: i64,
) -> Result<Vec<Published<Movie>>> {
    let rows: Vec<(Id, Doc<Movie>)> = sqlx::query_as(
        "SELECT id, doc FROM movie WHERE id > $2 AND id IN (
             SELECT movie_id FROM show s JOIN theatre t ON t.id = theatre_id
             WHERE lower(t.doc ->> 'city') = lower($1)
               AND starts_at > now() AND NOT test AND NOT cancelled
         ) ORDER BY id LIMIT $3",
    )
    .bind(city)
    .bind(after)
    .bind(limit)
    .fetch_all(db)
    .await?;
    Ok(rows
        .into_iter()
        .map(|(id, doc)| Published { id, fields: doc.0 })
        .collect())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShowSearch {
    pub movie: Id,
    pub city: Option<Line>,
    /// In each theatre's own zone. Without it, the shows still to come.
    pub date: Option<NaiveDate>,
    pub after: Option<(Moment, Id)>,
    pub limit: i64,
}

#[derive(Clone)]
pub struct Listing {
    pub id: Id,
    pub starts_at: Moment,
    pub terms: ShowTerms,
    pub theatre_id: Id,
    pub theatre: Theatre,
    pub screen_name: Line,
}

impl FromRow<'_, PgRow> for Listing {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            starts_at: row.try_get("starts_at")?,
            terms: row.try_get::<Doc<ShowTerms>, _>("terms")?.0,
            theatre_id: row.try_get("theatre_id")?,
            theatre: row.try_get::<Doc<Theatre>, _>("theatre")?.0,
            screen_name: row.try_get("screen_name")?,
        })
    }
}

pub async fn shows_of(db: &mut Db, search: &ShowSearch) -> Result<Vec<Listing>> {
    // The stored time is written in the theatre's zone, so it begins with the theatre's own date.
    Ok(sqlx::query_as(
        "SELECT s.id, starts_at, s.doc AS terms, s.theatre_id, t.doc AS theatre,
                screen.name AS screen_name
         FROM show s JOIN theatre t ON t.id = s.theatre_id
         JOIN screen ON screen.id = s.doc ->> 'screen_id'
         WHERE movie_id = $1 AND NOT test AND NOT cancelled
           AND ($2::text IS NULL OR lower(t.doc ->> 'city') = lower($2))
           AND starts_at > coalesce($3::date - 2, now())
           AND starts_at < coalesce($3 + 3, 'infinity')
           AND ($3 IS NULL OR left(s.doc ->> 'starts_at', 10)::date = $3)
           AND ($4::timestamptz IS NULL OR (starts_at, s.id) > ($4, $5))
         ORDER BY starts_at, s.id LIMIT $6",
    )
    .bind(&search.movie)
    .bind(&search.city)
    .bind(search.date)
    .bind(search.after.as_ref().map(|(time, _)| time))
    .bind(search.after.as_ref().map(|(_, id)| id))
    .bind(search.limit)
    .fetch_all(db)
    .await?)
}

/// Those with a show still to come.
pub async fn cities(db: &mut Db, after: &str, limit: i64) -> Result<Vec<Line>> {
    let query = sqlx::query_scalar(
        "SELECT min(doc ->> 'city' COLLATE \"C\") FROM theatre t
         WHERE EXISTS (SELECT FROM show WHERE theatre_id = t.id
                       AND starts_at > now() AND NOT test AND NOT cancelled)
         GROUP BY lower(doc ->> 'city') HAVING min(doc ->> 'city' COLLATE \"C\") > $1
         ORDER BY 1 LIMIT $2",
    );
    Ok(query.bind(after).bind(limit).fetch_all(db).await?)
}

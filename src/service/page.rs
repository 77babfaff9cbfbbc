//! Lists, a page at a time.

use std::str::FromStr;

use chrono::DateTime;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::domain::{Line, Moment, Refusal};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    #[param(minimum = 1, maximum = 200, default = 50)]
    pub limit: Option<i64>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<Line>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<String>,
}

impl Paging {
    /// One more than the page holds, which tells whether there is another.
    pub(super) fn rows_to_fetch(&self) -> Result<i64, Refusal> {
        match self.limit.unwrap_or(50) {
            limit @ 1..=200 => Ok(limit + 1),
            limit => Err(Refusal::invalid(format!(
                "limit: must be 1 to 200, not {limit}"
            ))),
        }
    }

    pub(super) fn after_id(&self) -> &str {
        self.cursor.as_deref().unwrap_or_default()
    }

    pub(super) fn after_number(&self) -> Result<i64, Refusal> {
        self.cursor
            .as_ref()
            .map_or(Ok(0), |cursor| cursor.parse().map_err(|_| foreign_cursor()))
    }

    /// Reads a cursor made by [`timed_cursor`].
    pub(super) fn after_time<K: FromStr>(&self) -> Result<Option<(Moment, K)>, Refusal> {
        let parse = |cursor: &Line| {
            let (micros, key) = cursor.split_once('_')?;
            let micros = micros.parse().ok().filter(|&micros| micros >= 0)?;
            Some((DateTime::from_timestamp_micros(micros)?, key.parse().ok()?))
        };

        self.cursor
            .as_ref()
            .map(|cursor| parse(cursor).ok_or_else(foreign_cursor))
            .transpose()
    }
}

fn foreign_cursor() -> Refusal {
    Refusal::invalid("cursor: is not a next_cursor of this list")
}

pub(super) fn timed_cursor(time: Moment, key: impl std::fmt::Display) -> String {
    format!("{}_{key}", time.timestamp_micros())
}

impl<T> Page<T> {
    pub(super) fn new(
        mut items: Vec<T>,
        rows_to_fetch: i64,
        cursor_of: impl Fn(&T) -> String,
    ) -> Self {
        let has_more = items.len() as i64 == rows_to_fetch && items.pop().is_some();
        Self {
            next_cursor: items.last().filter(|_| has_more).map(cursor_of),
            items,
        }
    }

    pub fn map<U>(self, shape: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(shape).collect(),
            next_cursor: self.next_cursor,
        }
    }
}

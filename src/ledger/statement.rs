//! Many writes as one statement, and so one round trip. Each write gets its rows as arrays.

use std::fmt::Write;

use sqlx::postgres::{PgArguments, PgHasArrayType};
use sqlx::{Arguments, AssertSqlSafe, Encode, Postgres, Type};

use super::{Db, Error, Result};

#[derive(Default)]
pub(super) struct Statement {
    /// The queries of its `WITH`.
    queries: Vec<String>,
    arguments: PgArguments,
    /// The names of the queries that must return a row for each that they were given.
    checked: Vec<String>,
    expected_rows: usize,
}

/// The rows for one write. If there are none, the write is left out.
pub(super) struct Rows<'s, 'r, R> {
    statement: &'s mut Statement,
    rows: &'r [R],
    names: Vec<&'static str>,
}

impl Statement {
    pub fn rows<'s, 'r, R>(&'s mut self, rows: &'r [R]) -> Rows<'s, 'r, R> {
        Rows {
            statement: self,
            rows,
            names: Vec::new(),
        }
    }

    /// Fails if a checked write has missed a row. The caller must then roll back.
    pub async fn execute(self, db: &mut Db) -> Result<()> {
        if self.queries.is_empty() {
            return Ok(());
        }
        let mut sql = format!("WITH {} SELECT 0::bigint", self.queries.join(", "));
        for name in &self.checked {
            _ = write!(sql, " + (SELECT count(*) FROM {name})");
        }
        let query = sqlx::query_scalar_with(AssertSqlSafe(sql), self.arguments);
        let written: i64 = query.fetch_one(db).await?;
        if written == self.expected_rows as i64 {
            Ok(())
        } else {
            Err(Error::Outdated)
        }
    }
}

impl<'r, R> Rows<'_, 'r, R> {
    pub fn column<T>(mut self, name: &'static str, value: impl FnMut(&'r R) -> T) -> Self
    where
        T: Encode<'r, Postgres> + Type<Postgres> + PgHasArrayType,
    {
        if !self.rows.is_empty() {
            let values: Vec<T> = self.rows.iter().map(value).collect();
            self.statement
                .arguments
                .add(values)
                .expect("a column's values can be encoded");
            self.names.push(name);
        }
        self
    }

    /// In `sql`, `$rows` stands for the rows, as a table called `new`.
    pub fn write(mut self, sql: &'static str) {
        self.add_query(sql, "");
    }

    /// For an update or a delete that must find every row.
    pub fn write_all(mut self, sql: &'static str) {
        if let Some(name) = self.add_query(sql, " RETURNING 1") {
            self.statement.checked.push(name);
            self.statement.expected_rows += self.rows.len();
        }
    }

    /// For several queries, each with its name: `first AS (...), second AS (...)`.
    pub fn write_named(self, sql: &'static str) {
        if !self.rows.is_empty() {
            let queries = sql.replace("$rows", &self.table());
            self.statement.queries.push(queries);
        }
    }

    fn add_query(&mut self, sql: &str, ending: &str) -> Option<String> {
        if self.rows.is_empty() {
            return None;
        }
        let name = format!("write_{}", self.statement.queries.len());
        let sql = sql.replace("$rows", &self.table());
        self.statement
            .queries
            .push(format!("{name} AS ({sql}{ending})"));
        Some(name)
    }

    fn table(&self) -> String {
        let last = self.statement.arguments.len();
        let first = last + 1 - self.names.len();
        let arguments: Vec<_> = (first..=last).map(|number| format!("${number}")).collect();
        format!(
            "unnest({}) AS new ({})",
            arguments.join(", "),
            self.names.join(", ")
        )
    }
}

/// An array as text, since an array of arrays would have to be rectangular.
pub(super) fn array_text(values: impl Iterator<Item: ToString>) -> String {
    let values: Vec<_> = values.map(|value| value.to_string()).collect();
    format!("{{{}}}", values.join(","))
}

//! Many reads or writes as one statement, and so one round trip. Each gets its rows as arrays, and
//! is left out if it has none.

use std::fmt::Write;

use sqlx::postgres::{PgArguments, PgHasArrayType, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Encode, FromRow, Postgres, Type};

use super::{Db, Error, Result};

#[derive(Default)]
pub(super) struct Statement {
    /// The queries of its `WITH`.
    writes: Vec<String>,
    /// The columns of its one row.
    reads: Vec<String>,
    arguments: PgArguments,
    /// The names of the writes that must find every row that they were given.
    checked: Vec<String>,
    expected_rows: usize,
}

/// The rows for one read or write. In its SQL, `$rows` stands for them, as a table called `given`.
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

    /// Runs the reads. `T` needs a default for each that was left out.
    pub async fn fetch<T>(self, db: &mut Db) -> Result<T>
    where
        T: for<'r> FromRow<'r, PgRow> + Default + Send + Unpin,
    {
        if self.reads.is_empty() {
            return Ok(T::default());
        }
        let sql = format!("SELECT {}", self.reads.join(", "));
        Ok(sqlx::query_as_with(AssertSqlSafe(sql), self.arguments)
            .fetch_one(db)
            .await?)
    }

    /// Runs the writes. Fails if a checked one has missed a row; the caller must then roll back.
    pub async fn execute(self, db: &mut Db) -> Result<()> {
        if self.writes.is_empty() {
            return Ok(());
        }
        let mut sql = format!("WITH {} SELECT 0::bigint", self.writes.join(", "));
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

    /// The query's results become an array, in the column `name`.
    pub fn read(self, name: &'static str, sql: &'static str) {
        if let Some(sql) = self.fill_in(sql) {
            self.statement.reads.push(format!("ARRAY({sql}) AS {name}"));
        }
    }

    pub fn write(self, sql: &'static str) {
        if let Some(sql) = self.fill_in(sql) {
            let writes = &mut self.statement.writes;
            writes.push(format!("write_{} AS ({sql})", writes.len()));
        }
    }

    /// For an update or a delete that must find every row.
    pub fn write_all(self, sql: &'static str) {
        if let Some(sql) = self.fill_in(sql) {
            let name = format!("write_{}", self.statement.writes.len());
            self.statement
                .writes
                .push(format!("{name} AS ({sql} RETURNING 1)"));
            self.statement.checked.push(name);
            self.statement.expected_rows += self.rows.len();
        }
    }

    /// For several queries, each with its name: `first AS (...), second AS (...)`.
    pub fn write_named(self, sql: &'static str) {
        if let Some(queries) = self.fill_in(sql) {
            self.statement.writes.push(queries);
        }
    }

    /// `None` if there are no rows.
    fn fill_in(&self, sql: &str) -> Option<String> {
        if self.rows.is_empty() {
            return None;
        }
        let last = self.statement.arguments.len();
        let first = last + 1 - self.names.len();
        let arguments: Vec<_> = (first..=last).map(|number| format!("${number}")).collect();
        let table = format!(
            "unnest({}) AS given ({})",
            arguments.join(", "),
            self.names.join(", ")
        );
        Some(sql.replace("$rows", &table))
    }
}

/// An array as text, since an array of arrays would have to be rectangular.
pub(super) fn array_text(values: impl Iterator<Item: ToString>) -> String {
    let values: Vec<_> = values.map(|value| value.to_string()).collect();
    format!("{{{}}}", values.join(","))
}

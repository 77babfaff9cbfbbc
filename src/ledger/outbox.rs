//! Work that is owed. A job is done at least once.

use std::time::Duration;

use super::{Db, Result};
use crate::domain::Provider;

#[derive(Clone, Copy)]
pub enum Queue {
    /// The subject is a refund's id.
    Refunds(Provider),
    /// The subject is a show's id.
    CancelledShows,
}

impl Queue {
    pub fn name(self) -> String {
        match self {
            Self::Refunds(gateway) => format!("refunds_{}", gateway.name()),
            Self::CancelledShows => "cancelled_shows".into(),
        }
    }
}

#[derive(sqlx::FromRow)]
pub struct Job {
    pub id: i64,
    pub subject: String,
    /// This one included.
    pub attempts: i32,
}

/// A subject has one job. One that is there already begins again, under an id that no worker is about to finish.
pub async fn add(db: &mut Db, queue: Queue, subject: &str) -> Result<()> {
    sqlx::query(
        "INSERT INTO outbox (queue, subject) VALUES ($1, $2)
         ON CONFLICT (queue, subject) DO UPDATE SET id = DEFAULT, attempts = 0, due_at = now()",
    )
    .bind(queue.name())
    .bind(subject)
    .execute(db)
    .await?;
    Ok(())
}

/// A job that is neither finished nor postponed comes up again after `lease`.
pub async fn claim(db: &mut Db, queue: Queue, limit: i64, lease: Duration) -> Result<Vec<Job>> {
    let query = sqlx::query_as(
        "UPDATE outbox SET due_at = now() + $3, attempts = attempts + 1 WHERE id = ANY (ARRAY(
             SELECT id FROM outbox WHERE queue = $1 AND due_at <= now() ORDER BY due_at LIMIT $2 FOR UPDATE SKIP LOCKED
         )) RETURNING id, subject, attempts",
    );
    Ok(query.bind(queue.name()).bind(limit).bind(lease).fetch_all(db).await?)
}

pub async fn finish(db: &mut Db, job: &Job) -> Result<()> {
    sqlx::query("DELETE FROM outbox WHERE id = $1").bind(job.id).execute(db).await?;
    Ok(())
}

pub async fn postpone(db: &mut Db, job: &Job, by: Duration) -> Result<()> {
    sqlx::query("UPDATE outbox SET due_at = now() + $2 WHERE id = $1")
        .bind(job.id)
        .bind(by)
        .execute(db)
        .await?;
    Ok(())
}

/// Each queue that has jobs, with how many and the age of the oldest in seconds.
pub async fn backlog(db: &mut Db) -> Result<Vec<(String, i64, f64)>> {
    let sql = "SELECT queue, count(*), extract(epoch FROM now() - min(created_at))::float8 FROM outbox GROUP BY queue";
    Ok(sqlx::query_as(sql).fetch_all(db).await?)
}

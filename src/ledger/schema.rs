//! Bringing a database up to date: the numbered migrations, then the functions' current text.

use sha2::{Digest, Sha256};
use sqlx::{Connection, Executor};

use super::{Db, Result};

const FUNCTIONS: &str = concat!(
    include_str!("../../migrations/functions/show_lock.sql"),
    include_str!("../../migrations/functions/claim_seats.sql"),
    include_str!("../../migrations/functions/commit_holds.sql"),
    include_str!("../../migrations/functions/check_in.sql"),
);

pub(super) async fn migrate(db: &mut Db) -> Result<()> {
    sqlx::migrate!().run_direct(None, &mut *db, false).await?;

    let sha256 = Sha256::digest(FUNCTIONS).to_vec();
    let mut transaction = db.begin().await?;
    // Instances that start together take turns.
    transaction
        .execute("LOCK installed_functions IN EXCLUSIVE MODE")
        .await?;
    let noted = sqlx::query(
        "WITH outdated AS (DELETE FROM installed_functions WHERE sha256 <> $1)
         INSERT INTO installed_functions (sha256) VALUES ($1) ON CONFLICT DO NOTHING",
    );
    if noted
        .bind(sha256)
        .execute(&mut *transaction)
        .await?
        .rows_affected()
        > 0
    {
        transaction.execute(FUNCTIONS).await?;
    }
    Ok(transaction.commit().await?)
}

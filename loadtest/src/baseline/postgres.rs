//! Baseline `postgres`: a row a seat, taken by a conditional `UPDATE`.

use anyhow::Result;
use hotseat::domain::{Booking, SeatNo};
use sqlx::{Executor, PgConnection, PgPool};

pub async fn create_seats(db: &mut PgConnection) -> Result<()> {
    db.execute(
        "CREATE TABLE baseline_seat WITH (fillfactor = 70) AS
             SELECT show.key AS show_key, generate_series(0, seat_count - 1) AS seat,
                    NULL::uuid AS owner, '-infinity'::timestamptz AS held_until
             FROM show JOIN layout ON layout.key = layout_key;
         ALTER TABLE baseline_seat ADD PRIMARY KEY (show_key, seat)",
    )
    .await?;
    db.execute("VACUUM ANALYZE baseline_seat").await?;
    Ok(())
}

/// Makes a sale's seats its own for good.
pub async fn keep(db: &mut PgConnection, show_key: i64, seats: &[SeatNo]) -> Result<()> {
    sqlx::query(
        "UPDATE baseline_seat SET held_until = 'infinity' WHERE show_key = $1 AND seat = ANY ($2)",
    )
    .bind(show_key)
    .bind(seats)
    .execute(db)
    .await?;
    Ok(())
}

/// Returns the seats that were taken.
pub async fn hold(pool: &PgPool, booking: &Booking) -> Result<Vec<SeatNo>> {
    let seats = booking.seats();
    let mut transaction = pool.begin().await?;
    let won: Vec<SeatNo> = sqlx::query_scalar(
        "UPDATE baseline_seat SET owner = $3, held_until = $4
         WHERE show_key = $1 AND seat = ANY ($2) AND held_until <= now() RETURNING seat",
    )
    .bind(booking.show_key)
    .bind(&seats)
    .bind(booking.id)
    .bind(booking.expires_at)
    .fetch_all(&mut *transaction)
    .await?;
    if won.len() == seats.len() {
        super::insert_booking(&mut *transaction, booking).await?;
        transaction.commit().await?;
    }
    Ok(seats
        .into_iter()
        .filter(|seat| !won.contains(seat))
        .collect())
}

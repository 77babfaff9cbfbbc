//! Guards that only matter in a narrow window, which these tests hold open.

use sqlx::Executor;

use crate::batches::recorded_expiry;
use crate::support::*;

async fn lock_table(world: &World, table: &str) -> sqlx::PgConnection {
    let mut db = world.database().await;
    db.execute(sqlx::AssertSqlSafe(format!("BEGIN; LOCK TABLE {table}")))
        .await
        .unwrap();
    db
}

async fn until_waiting(world: &World) {
    let waiting =
        "pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
    eventually(true, async || world.count(waiting).await > 0).await;
}

#[tokio::test]
async fn a_stale_show_grants_nothing_until_it_is_synced() {
    let world = World::new().await;
    world
        .public()
        .get("/v1/shows/night/seatmap")
        .await
        .expect(200);
    let key = world.redis_key().await;
    let asha = world.fan("asha");
    let lapse =
        "return redis.call('HSET', KEYS[1], 'meta', struct.pack('>c8ddd', '12345678', 0, 1, 0))";
    world.redis.nodes[world.redis.primary_of(&key).unwrap()]
        .command::<()>(&["EVAL", lapse, "1", &key])
        .unwrap();
    let sync_waits = lock_table(&world, "show_seat").await;
    let look = async {
        until_waiting(&world).await;
        assert!(!world.redis::<bool>(&["HEXISTS", &key, "0"]));
        drop(sync_waits);
    };
    tokio::join!(asha.hold(&["A1"]), look).0.expect(201);
}

#[tokio::test]
async fn taking_over_a_lapsed_seat_raises_its_version_so_that_an_old_copy_loses() {
    let world = World::with_show(json!({"hold_seconds": 1})).await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
    eventually(201, async || world.fan("ravi").hold(&["A1"]).await.status).await;
    assert_eq!(world.count("show_seat WHERE version >= 2").await, 1);
}

#[tokio::test]
async fn a_hold_whose_seat_has_gone_at_the_last_moment_neither_buys_it_nor_frees_it() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = world.fan("asha").hold(&["A1", "A2"]).await.expect(201);
    world
        .sql("UPDATE show_seat SET owner = gen_random_uuid() WHERE seat = 0")
        .await;
    asha.confirm(&hold).await.refused(409, "HOLD_LOST");
    asha.release(&hold).await.expect(200);
    assert_eq!(
        [
            world.count("ticket_seat").await,
            world.count("show_seat WHERE taken_until > now()").await
        ],
        [0, 1]
    );
}

#[tokio::test]
async fn two_late_payments_on_two_instances_cannot_pass_the_cap_together() {
    let mut world = World::with_show(json!({"max_seats_per_user": 1})).await;
    let other_instance = world.start_instance();
    let asha = world.fan("asha");
    let elsewhere = world.fan_on(other_instance, "asha");
    let one = recorded_expiry(&world, "asha", &["A1"]).await;
    let other = recorded_expiry(&world, "asha", &["A2"]).await;
    let [first, second] = world
        .overlapping(&one, asha.confirm(&one), elsewhere.confirm(&other))
        .await;

    first.expect(200);
    second.refused(409, "HOLD_LOST");
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn changing_a_booking_reads_its_own_seats_and_not_the_whole_show() {
    let mut world = World::new().await;
    world
        .put_screen(
            "one",
            json!([{"name": "All", "rows": [{"label": "A", "category": "Gold", "seats": 5_000}]}]),
        )
        .await
        .expect(200);
    world.put_show("night", json!({})).await.expect(200);
    let house: Vec<_> = (3..=5_000).map(|seat| format!("A{seat}")).collect();
    world
        .admin()
        .put("/v1/shows/night/blocks/house", json!({"seats": house}))
        .await
        .expect(201);
    let hold = world.fan("asha").hold(&["A1", "A2"]).await.expect(201);
    // A backend reports what it has read when it ends.
    let rows_read = async |world: &mut World| {
        world.kill_instance(0);
        eventually(1, async || {
            world
                .count(
                    "pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'",
                )
                .await
        })
        .await;
        let sql = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'show_seat'";
        let rows: i64 = sqlx::query_scalar(sql)
            .fetch_one(&mut world.database().await)
            .await
            .unwrap();
        world.start_instance();
        rows
    };
    let before = rows_read(&mut world).await;
    world.fan("asha").confirm(&hold).await.expect(200);
    world
        .admin()
        .act(&hold, "cancel", Value::Null)
        .await
        .expect(200);
    assert!(rows_read(&mut world).await - before < 100);
}

#[tokio::test]
async fn a_double_sale_that_only_the_tickets_stop_is_logged() {
    let world = World::new().await;
    world.fan("asha").buy(&["A1"]).await;
    let ravi = world.fan("ravi");
    let hold = ravi.hold(&["A2"]).await.expect(201);
    world.sql("UPDATE ticket_seat SET seat = 1").await;

    ravi.confirm(&hold).await.refused(409, "HOLD_LOST");
    let alarm = "ticket_seat stopped a double sale that show_seat let through";
    eventually(1, async || world.logged(alarm).len()).await;
}

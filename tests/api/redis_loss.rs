//! Redis forgets, and Postgres does not.

use crate::lifecycle::expired_hold;
use crate::races::{assert_one_owner_each, stampede};
use crate::support::*;

/// Takes a seat out of Redis, once its copy has arrived, and leaves the show fresh.
pub async fn forget_seat(world: &World, seat: &str, id: &str) {
    eventually(true, async || {
        world
            .public()
            .unavailable()
            .await
            .as_array()
            .unwrap()
            .contains(&json!(id))
    })
    .await;
    assert_eq!(
        world.redis::<u32>(&["HDEL", &world.redis_key().await, seat]),
        1
    );
}

#[tokio::test]
async fn a_flush_loses_no_hold_sale_or_block() {
    let world = World::new().await;
    let hold = world.fan("asha").key("one").hold(&["A1"]).await.expect(201);
    world.fan("ravi").buy(&["A2"]).await;
    world
        .admin()
        .put("/v1/shows/night/blocks/press", json!({"seats": ["A3"]}))
        .await
        .expect(201);
    world.flush_redis();

    let refusal = world
        .fan("mina")
        .hold(&["A1", "A2", "A3", "A4"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(refusal["seats"], json!(["A1", "A2", "A3"]));
    assert_eq!(
        world.fan("asha").key("one").hold(&["A1"]).await.expect(200),
        hold
    );
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
    assert_eq!(
        world
            .metric(r#"hotseat_syncs_total{cause="rebuild"}"#)
            .await,
        2.0
    );
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn flushes_in_the_middle_of_a_stampede_give_no_seat_two_owners() {
    let mut world = World::new().await;
    world.start_instance();
    let flushes = async {
        for holds in [1, 4, 8, 12] {
            eventually(true, async || world.count("booking").await >= holds).await;
            world.flush_redis();
        }
    };
    let (owners, ()) = tokio::join!(stampede(&world), flushes);
    assert_one_owner_each(&world, &owners).await;
}

#[tokio::test]
async fn postgres_refuses_a_seat_that_a_fresh_redis_forgot() {
    let world = World::new().await;
    world.fan("asha").hold(&["A1", "A2"]).await.expect(201);
    forget_seat(&world, "1", "A2").await;

    let refusal = world
        .fan("ravi")
        .hold(&["A2", "A3"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(refusal["seats"], json!(["A2"]));
    assert_eq!(
        (
            world.count("booking").await,
            world.metric("hotseat_backstop_refusals_total").await
        ),
        (1, 1.0)
    );

    // The true row is back in Redis, and the loser's other seat is free.
    world
        .fan("mina")
        .hold(&["A2"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    let hold = world.fan("mina").hold(&["A3"]).await.expect(201);
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 1.0);

    forget_seat(&world, "0", "A1").await;
    world
        .fan("mina")
        .swap(&hold, &["A1", "A4"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    world.fan("ravi").hold(&["A4"]).await.expect(201);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_refused_hold_costs_the_rest_of_its_batch_nothing() {
    let world = World::new().await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
    forget_seat(&world, "0", "A1").await;
    let stall = world.stall_commits().await;

    let fan = async |number: u32| {
        world
            .fan(&format!("fan-{number}"))
            .hold(&[&format!("A{number}"), &format!("B{number}")])
            .await
            .status
    };
    let resume = async {
        eventually(1, async || {
            world.redis::<u32>(&["HEXISTS", &world.redis_key().await, "20"])
        })
        .await;
        drop(stall);
    };
    let (statuses, ()) = tokio::join!(
        futures_util::future::join_all((1..=20).rev().map(fan)),
        resume
    );
    assert_eq!(statuses, [[201; 19].as_slice(), &[409]].concat());
    world.fan("ravi").hold(&["B1"]).await.expect(201);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn ticket_seat_alone_stops_a_second_sale() {
    let world = World::new().await;
    let late = expired_hold(&world, "ravi", &["A1", "A2"]).await;
    world.fan("asha").buy(&["A1"]).await;
    world.sql("DELETE FROM show_seat").await;
    world.flush_redis();

    // With the claim gone the seat can be held again, so only the last line is left.
    let second = world.fan("mina").hold(&["A1"]).await.expect(201);
    world
        .fan("mina")
        .confirm(&second)
        .await
        .refused(409, "HOLD_LOST");
    world.fan("mina").release(&second).await.expect(200);
    world
        .fan("ravi")
        .confirm(&late)
        .await
        .refused(409, "HOLD_LOST");
    assert_eq!(
        (
            world.count("ticket_seat").await,
            world.count("booking WHERE status = 'CONFIRMED'").await
        ),
        (1, 1)
    );
}

#[tokio::test]
async fn a_flush_in_the_middle_of_a_sync_does_not_leave_the_show_fresh() {
    let world = World::new().await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
    eventually(json!(["A1"]), async || world.public().unavailable().await).await;
    let key = world.redis_key().await;
    // Without its mark the show needs a sync, which will find no page to send.
    world.redis::<()>(&["HDEL", &key, "meta"]);
    let mut db = world.database().await;
    sqlx::Executor::execute(&mut db, "BEGIN; LOCK show_seat")
        .await
        .unwrap();

    let flush = async {
        eventually(1, async || world.redis::<u32>(&["HEXISTS", &key, "meta"])).await;
        world.flush_redis();
        drop(db);
    };
    let ravi = world.fan("ravi");
    tokio::join!(ravi.hold(&["A1"]), flush)
        .0
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
}

#[tokio::test]
async fn a_show_in_use_is_mended_by_itself() {
    let world = World::new().await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
    world.fan("ravi").hold(&["A2"]).await.expect(201);
    eventually(json!(["A1", "A2"]), async || {
        world.public().unavailable().await
    })
    .await;

    // A release of which Redis never heard.
    world
        .sql("UPDATE booking SET status = 'RELEASED' WHERE user_id = 'asha'")
        .await;
    world
        .sql("UPDATE show_seat SET taken_until = '-infinity', version = version + 1 WHERE seat = 0")
        .await;
    eventually(json!(["A2"]), async || world.public().unavailable().await).await;

    // Postgres goes back to an old backup, behind Redis.
    world.sql("TRUNCATE booking, show_seat").await;
    eventually(201, async || {
        world.fan("mina").hold(&["A1", "A2"]).await.status
    })
    .await;
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_stadium_is_rebuilt_whole() {
    let world = World::new().await;
    let row = |row| json!({"label": format!("R{row}-"), "category": "Gold", "seats": 100});
    let section = |section| json!({"name": format!("S{section}"), "prefix": format!("S{section}"), "rows": (0..20).map(row).collect::<Vec<_>>()});
    world
        .put_screen("stadium", (0..30).map(section).collect())
        .await
        .expect(201);
    world
        .put_show("night", json!({"screen_id": "stadium"}))
        .await
        .expect(200);
    let layout = world
        .public()
        .get("/v1/shows/night/layout")
        .await
        .expect(200);
    let mut seats = column(&layout["seats"], "id");
    let last = seats.as_array_mut().unwrap().pop().unwrap();
    world
        .admin()
        .put("/v1/shows/night/blocks/nearly-all", json!({"seats": seats}))
        .await
        .expect(201);

    world.flush_redis();
    assert!(world.run(&["rebuild", "night"]).status.success());
    assert_eq!(
        world.redis::<u32>(&["HEXISTS", &world.redis_key().await, "59998"]),
        1
    );
    let counts = world
        .public()
        .get("/v1/shows/night/seatmap?format=bitmap")
        .await
        .expect(200)["counts"]
        .take();
    assert_eq!(
        counts,
        json!({"available": 1, "held": 0, "sold": 0, "blocked": 59_999})
    );
    world.fan("asha").buy(&[last.as_str().unwrap()]).await;
}

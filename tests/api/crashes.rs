//! An instance dies, or its client does, at the worst moment.

use hotseat::dev::Link;
use tokio::io::AsyncWriteExt;

use crate::support::*;

/// Leaves a second instance, and a commit of A1 and A2 for asha that waits in Postgres.
async fn die_while_committing(world: &mut World) -> sqlx::PgConnection {
    world.start_instance();
    let stall = world.stall_commits().await;
    let asha = world.fan("asha").key("one");
    let body = json!({"seats": ["A1", "A2"]}).to_string();
    let request =
        tokio::spawn(async move { asha.try_send("POST", "/v1/shows/night/holds", body).await });
    world.until_a_commit_is_stalled().await;
    world.kill_instance(0);
    assert!(request.await.unwrap().is_err());
    stall
}

async fn die_between_script_and_commit() -> World {
    let mut world = World::new().await;
    let _stall = die_while_committing(&mut world).await;
    world.sql("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'").await;
    assert_eq!(world.count("booking").await, 0);
    world
}

#[tokio::test]
async fn after_a_death_before_the_commit_the_retry_makes_the_booking() {
    let world = die_between_script_and_commit().await;
    world
        .fan("asha")
        .key("one")
        .hold(&["A1", "A2"])
        .await
        .expect(201);
    assert_eq!(world.count("booking").await, 1);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn after_a_death_before_the_commit_the_seats_come_back_by_themselves() {
    let world = die_between_script_and_commit().await;
    eventually(201, async || {
        world.fan("ravi").hold(&["A1", "A2"]).await.status
    })
    .await;
    world
        .fan("asha")
        .key("one")
        .hold(&["A1", "A2"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
}

#[tokio::test]
async fn after_a_death_before_the_apply_the_retry_gets_the_booking() {
    let mut world = World::new().await;
    drop(die_while_committing(&mut world).await);
    eventually(1, async || world.count("booking").await).await;

    let hold = world
        .fan("asha")
        .key("one")
        .hold(&["A1", "A2"])
        .await
        .expect(200);
    assert_eq!(
        (world.count("booking").await, &hold["status"]),
        (1, &json!("PENDING_PAYMENT"))
    );
    world
        .fan("ravi")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    world.fan("asha").release(&hold).await.expect(200);
    world.fan("ravi").hold(&["A1", "A2"]).await.expect(201);
}

#[tokio::test]
async fn after_a_death_before_the_apply_nobody_else_gets_the_seats() {
    let mut world = World::new().await;
    drop(die_while_committing(&mut world).await);
    let refused_until_shown = async || {
        world
            .fan("ravi")
            .hold(&["A1"])
            .await
            .refused(409, "SEATS_UNAVAILABLE");
        world.public().unavailable().await
    };
    eventually(1, async || world.count("booking").await).await;
    eventually(json!(["A1", "A2"]), refused_until_shown).await;
}

#[tokio::test]
async fn after_a_death_between_a_sales_commit_and_its_answer_the_retry_gets_that_sale() {
    let mut world = World::new().await;
    let postgres = world.proxy_postgres();
    let doomed = world.start_instance();
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1", "A2"]).await.expect(201);
    let pause = world.pause_commit_of(&hold).await;
    let caller = world.fan_on(doomed, "asha");
    let path = format!("/v1/bookings/{}/confirm", booking_id(&hold));
    let body = json!({"payment_reference": "one", "amount": hold["amount"]}).to_string();
    let request = tokio::spawn(async move { caller.try_send("POST", &path, body).await });

    world.until_commits_are_paused(1).await;
    postgres.set(Link::Hung);
    drop(pause);
    eventually(2, async || world.count("ticket_seat").await).await;
    world.kill_instance(doomed);
    postgres.set(Link::Sound);
    assert!(request.await.unwrap().is_err());

    let sale = asha.pay(&hold, "one").await.expect(200);
    assert_eq!(column(&sale["tickets"], "seat"), json!(["A1", "A2"]));
    assert_eq!(
        column(&asha.read(&hold).await["history"], "type"),
        json!(["confirmed"])
    );
    assert_eq!(world.count("payment").await, 1);
    // The instance never told Redis, so that is left to a sync.
    eventually(2, async || {
        world.public().get("/v1/shows/night/seatmap").await.body["counts"]["sold"].take()
    })
    .await;
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn holds_that_expire_while_no_instance_runs_are_free_at_the_next_start() {
    let mut world = World::with_show(json!({"hold_seconds": 1})).await;
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    let key = world.redis_key().await;
    eventually(1, async || world.redis::<u32>(&["HEXISTS", &key, "p0"])).await;
    world.kill_instance(0);
    eventually(1, async || {
        world.count("booking WHERE expires_at < now()").await
    })
    .await;

    world.start_instance();
    assert_eq!(world.public().unavailable().await, json!([]));
    assert_eq!(world.fan("asha").read(&hold).await["status"], "EXPIRED");
    world.fan("ravi").hold(&["A1"]).await.expect(201);
}

#[tokio::test]
async fn a_client_that_hangs_up_leaves_nothing_half_done() {
    let world = World::new().await;
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    let stall = world.stall_commits().await;
    let mut client = tokio::net::TcpStream::connect(world.instances[0].api)
        .await
        .unwrap();
    let id = hold["booking_id"].as_str().unwrap();
    let key = &world.secrets.booking_key;
    let request = format!(
        "POST /v1/bookings/{id}/release HTTP/1.1\r\nhost: test\r\nauthorization: Bearer {key}\r\n\r\n"
    );
    client.write_all(request.as_bytes()).await.unwrap();
    eventually(true, async || {
        world.metric("hotseat_changes_put_off_total").await > 0.0
    })
    .await;
    drop(client);
    world.public().get("/healthz").await.expect(200);

    drop(stall);
    eventually(1.0, async || {
        world
            .metric(r#"hotseat_transitions_total{event="released"}"#)
            .await
    })
    .await;
    world.fan("ravi").hold(&["A1"]).await.expect(201);
}

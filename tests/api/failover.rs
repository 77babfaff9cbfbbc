//! Redis goes back in time or moves, and instances are replaced.

use std::cell::Cell;

use futures_util::future::join_all;
use hotseat::live::Mode;
use nix::sys::signal::Signal;

use crate::races::{assert_one_owner_each, stampede};
use crate::support::*;

async fn world_on(mode: Mode) -> World {
    let mut world = World::empty_on(mode, mode != Mode::Standalone).await;
    world.start_instance();
    world.start_instance();
    world.publish_cinema(json!({})).await;
    world
}

/// `mark` chooses the moment that Redis will go back to, and `go_back` takes it there.
async fn survives_going_back<T>(
    mode: Mode,
    mark: impl FnOnce(&World, &str) -> T,
    go_back: impl FnOnce(&mut World, T),
) {
    let mut world = world_on(mode).await;
    let released = world.fan("asha").hold(&["A1"]).await.expect(201);
    eventually(json!(["A1"]), async || world.public().unavailable().await).await;
    let key = world.redis_key().await;
    let marked = mark(&world, &key);
    world.fan("asha").release(&released).await.expect(200);
    world.fan("ravi").hold(&["A2"]).await.expect(201);
    world.fan("ravi").buy(&["A3"]).await;
    go_back(&mut world, marked);

    for (instance, seat) in [(0, "A2"), (1, "A3")] {
        until_available(async || world.fan_on(instance, "mina").hold(&[seat]).await)
            .await
            .refused(409, "SEATS_UNAVAILABLE");
    }
    eventually(json!(["A2", "A3"]), async || {
        world.public().unavailable().await
    })
    .await;
    until_available(async || world.fan_on(1, "mina").key("one").hold(&["A1"]).await)
        .await
        .expect(201);
    world.assert_audit_is_clean();
}

async fn survives_failover(mode: Mode) {
    survives_going_back(
        mode,
        |world, key| world.redis.let_replica_lag(key).unwrap(),
        |world, lagging| world.redis.fail_over(lagging).unwrap(),
    )
    .await;
}

#[tokio::test]
async fn sentinel_fails_over_to_a_lagging_replica() {
    survives_failover(Mode::Sentinel).await;
}

#[tokio::test]
async fn cluster_fails_over_to_a_lagging_replica() {
    survives_failover(Mode::Cluster).await;
}

#[tokio::test]
async fn redis_restarts_from_an_old_snapshot() {
    let restart = |world: &mut World, ()| {
        world.redis.nodes[0].kill().unwrap();
        world.redis.bring_back(0).unwrap();
    };
    survives_going_back(
        Mode::Standalone,
        |world, _| world.redis.on_every_primary(&["SAVE"]).unwrap(),
        restart,
    )
    .await;
}

#[tokio::test]
async fn a_planned_failover_is_followed_with_one_sentinel_dead() {
    let mut world = world_on(Mode::Sentinel).await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
    world.redis.sentinels[0].kill().unwrap();
    eventually(true, async || {
        world.redis.sentinels[1]
            .command::<()>(&["SENTINEL", "FAILOVER", "mymaster"])
            .is_ok()
    })
    .await;

    let key = world.redis_key().await;
    let reaches_new_primary = async || {
        world.fan("ravi").key("one").hold(&["A2"]).await;
        world.fan("mina").hold(&["A1"]).await;
        // A sentinel cuts off every client of the node that it promotes, this one too.
        let stats = world.redis.nodes[1]
            .command::<String>(&["INFO", "commandstats"])
            .unwrap_or_default();
        world.redis.nodes[1].is_primary() && stats.contains("cmdstat_evalsha")
    };
    eventually(true, reaches_new_primary).await;
    assert_eq!(
        world.redis.nodes[1]
            .command::<u32>(&["EXISTS", &key])
            .unwrap(),
        1
    );
    until_available(async || world.fan("mina").hold(&["A1"]).await)
        .await
        .refused(409, "SEATS_UNAVAILABLE");
}

#[tokio::test]
async fn a_race_has_one_winner_a_seat_while_the_shows_slot_moves() {
    let world = world_on(Mode::Cluster).await;
    let key = world.redis_key().await;
    world
        .public()
        .get("/v1/shows/night/seatmap")
        .await
        .expect(200);
    // The crowd meets a slot that is half moved, and a node that has none of the scripts.
    let migration = world.redis.begin_migration(&key).unwrap();
    world.redis.move_keys(&migration).unwrap();
    let keep_moving = async {
        eventually(true, async || world.count("booking").await > 0).await;
        world.redis.finish_migration(migration).unwrap();
        let migration = world.redis.begin_migration(&key).unwrap();
        tokio::task::yield_now().await;
        world.redis.move_keys(&migration).unwrap();
        tokio::task::yield_now().await;
        world.redis.finish_migration(migration).unwrap();
    };
    let (owners, ()) = tokio::join!(stampede(&world), keep_moving);
    assert_one_owner_each(&world, &owners).await;
    assert_eq!(
        world
            .metric(r#"hotseat_syncs_total{cause="rebuild"}"#)
            .await,
        1.0
    );
}

#[tokio::test]
async fn a_rolling_restart_under_load_loses_no_acknowledged_hold() {
    let mut world = World::empty().await;
    for _ in 0..2 {
        world.set(
            "HOTSEAT_LISTEN",
            format!("127.0.0.1:{}", hotseat::dev::free_port()),
        );
        world.start_instance();
    }
    world.publish_cinema(json!({})).await;
    world
        .put_screen(
            "big",
            json!([{"name": "All", "rows": [{"label": "A", "category": "Gold", "seats": 100_000}]}]),
        )
        .await
        .expect(201);
    world
        .put_show("night", json!({"screen_id": "big"}))
        .await
        .expect(200);
    let clients = [world.fan_on(0, ""), world.fan_on(1, "")];
    let made = Cell::new(0);
    let is_over = Cell::new(false);

    let fan = async |fan: usize| {
        let mut acknowledged = Vec::new();
        for seat in (fan + 1..).step_by(8).take_while(|_| !is_over.get()) {
            let body = json!({"seats": [format!("A{seat}")]}).to_string();
            for attempt in fan.. {
                assert!(attempt < 10_000, "seat {seat} was never held");
                let client = clients[attempt % 2]
                    .header("x-user-id", &format!("fan-{seat}"))
                    .key("one");
                if let Ok(answer) = client
                    .try_send("POST", "/v1/shows/night/holds", body.clone())
                    .await
                {
                    assert!([200, 201].contains(&answer.status), "{answer:?}");
                    acknowledged.push(answer.body["booking_id"].as_str().unwrap().to_owned());
                    break;
                }
            }
            made.set(made.get() + 1);
        }
        acknowledged
    };
    let restart_both = async {
        for _ in 0..2 {
            let enough = made.get() + 50;
            eventually(true, async || made.get() >= enough).await;
            // On a thread of its own, so that the fans keep coming meanwhile.
            let restart = tokio::task::spawn_blocking(move || {
                world.set("HOTSEAT_LISTEN", world.instances[0].api);
                assert!(
                    world.instances[0]
                        .process
                        .end(Signal::SIGTERM)
                        .unwrap()
                        .success()
                );
                world.kill_instance(0);
                world.start_instance();
                world
            });
            world = restart.await.unwrap();
        }
        let enough = made.get() + 50;
        eventually(true, async || made.get() >= enough).await;
        is_over.set(true);
        world
    };
    let (acknowledged, world) = tokio::join!(join_all((0..8).map(fan)), restart_both);
    let acknowledged = acknowledged.concat();

    let stored = world
        .count(&format!(
            "booking WHERE id = ANY ('{{{}}}')",
            acknowledged.join(",")
        ))
        .await;
    assert_eq!(
        [stored, world.count("booking").await],
        [acknowledged.len() as i64; 2]
    );
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_show_sells_while_another_node_of_the_cluster_hangs() {
    let mut world = world_on(Mode::Cluster).await;
    let own = world.redis.primary_of(&world.redis_key().await).unwrap();
    let is_other_primary = |&node: &usize| node != own && world.redis.nodes[node].is_primary();
    let hung = (0..world.redis.nodes.len()).find(is_other_primary).unwrap();
    // The node is not replaced, however long the test takes.
    for node in &world.redis.nodes {
        let patience = ["CONFIG", "SET", "cluster-node-timeout", "600000"];
        node.command::<()>(&patience).unwrap();
    }
    world.redis.nodes[hung].process.signal(Signal::SIGSTOP);

    // A new instance has to connect past it.
    let instance = world.start_instance();
    let asha = world.fan_on(instance, "asha").key("one");
    let answer = until_available(async || asha.hold(&["A1"]).await).await;
    world.redis.nodes[hung].process.signal(Signal::SIGCONT);
    answer.expect(201);
}

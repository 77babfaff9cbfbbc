//! A Redis that is short of memory, or has lost its scripts.

use crate::support::*;

#[tokio::test]
async fn a_full_redis_grants_nothing_and_still_frees_seats() {
    let world = World::new().await;
    let kept = world.fan("asha").hold(&["A1"]).await.expect(201);
    let released = world.fan("ravi").hold(&["A2"]).await.expect(201);
    world
        .redis
        .on_every_primary(&["CONFIG", "SET", "maxmemory", "1"])
        .unwrap();

    let refusal = world
        .fan("mina")
        .hold(&["A3"])
        .await
        .refused(503, "UNAVAILABLE");
    assert!(
        refusal["message"]
            .as_str()
            .unwrap()
            .contains("out of memory")
    );
    world.fan("ravi").release(&released).await.expect(200);
    world.fan("asha").confirm(&kept).await.expect(200);
    eventually(json!(["A1"]), async || world.public().unavailable().await).await;

    world
        .redis
        .on_every_primary(&["CONFIG", "SET", "maxmemory", "0"])
        .unwrap();
    world.fan("mina").hold(&["A2", "A3"]).await.expect(201);
}

#[tokio::test]
async fn eviction_takes_a_whole_show_and_causes_no_double_hold() {
    let world = World::new().await;
    let key = world.redis_key().await;
    for (policy, seat) in [("volatile-ttl", "A1"), ("allkeys-lru", "A2")] {
        let hold = world.fan("asha").hold(&[seat]).await.expect(201);
        world
            .redis
            .on_every_primary(&[
                "CONFIG",
                "SET",
                "maxmemory-policy",
                policy,
                "maxmemory",
                "1",
            ])
            .unwrap();
        eventually(0, async || world.redis::<u32>(&["EXISTS", &key])).await;
        world
            .fan("ravi")
            .hold(&[seat])
            .await
            .refused(503, "UNAVAILABLE");

        world
            .redis
            .on_every_primary(&["CONFIG", "SET", "maxmemory", "0"])
            .unwrap();
        world
            .fan("ravi")
            .hold(&[seat])
            .await
            .refused(409, "SEATS_UNAVAILABLE");
        world.fan("asha").release(&hold).await.expect(200);
        world.fan("ravi").hold(&[seat]).await.expect(201);
    }
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
}

#[tokio::test]
async fn lost_scripts_are_loaded_again_unnoticed() {
    let world = World::new().await;
    let lose_scripts = || world.redis.on_every_primary(&["SCRIPT", "FLUSH"]).unwrap();
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    lose_scripts();
    world
        .fan("ravi")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    lose_scripts();
    world.fan("asha").release(&hold).await.expect(200);
    world.fan("ravi").hold(&["A1"]).await.expect(201);
}

#[tokio::test]
async fn a_show_that_nobody_asks_for_leaves_redis() {
    let world = World::new().await;
    world.fan("asha").buy(&["A1"]).await;
    let keys: Vec<String> = world
        .redis
        .primaries()
        .flat_map(|primary| primary.command::<Vec<String>>(&["KEYS", "*"]).unwrap())
        .collect();
    assert_eq!(keys, [world.redis_key().await]);
    assert!((1..=600_000).contains(&world.redis::<i64>(&["PTTL", &keys[0]])));
}

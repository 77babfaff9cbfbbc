use nix::sys::signal::Signal;

use crate::support::*;

#[tokio::test]
async fn serve_refuses_missing_weak_or_shared_keys_without_printing_them() {
    let mut world = World::empty().await;
    let refusal = |world: &World| {
        let serve = world.run(&["serve"]);
        assert_eq!(serve.status.code(), Some(2));
        String::from_utf8(serve.stderr).unwrap()
    };
    world.set("HOTSEAT_BOOKING_KEY", "short-secret");
    assert!(
        refusal(&world).contains("HOTSEAT_BOOKING_KEY: each key needs at least 32")
            && !refusal(&world).contains("short-secret")
    );
    world.set("HOTSEAT_BOOKING_KEY", world.secrets.admin_key.clone());
    assert!(refusal(&world).contains("two purposes"));
    world
        .settings
        .retain(|(name, _)| *name != "HOTSEAT_SIGNING_KEY");
    assert!(refusal(&world).contains("--signing-key"));
}

#[tokio::test]
async fn migrating_can_be_left_to_its_own_command() {
    let mut world = World::empty().await;
    world.set("HOTSEAT_NO_MIGRATE", 1);
    world.start_instance();
    assert_eq!(
        world.count("pg_tables WHERE tablename = 'booking'").await,
        0
    );
    assert!(world.run(&["migrate"]).status.success() && world.run(&["migrate"]).status.success());
    eventually(200, async || world.admin().get("/v1/shows").await.status).await;
    world.publish_cinema(json!({})).await;
}

#[tokio::test]
async fn a_shutdown_finishes_the_holds_it_has_accepted() {
    let mut world = World::new().await;
    assert_eq!(
        world.public().get("/readyz").await.expect(200),
        json!({"postgres": "up", "redis": "up", "shutting_down": false})
    );
    let stall = world.stall_commits().await;
    let asha = world.fan("asha");
    let hold = tokio::spawn(async move { asha.hold(&["A1"]).await });
    world.until_a_commit_is_stalled().await;
    world.instances[0].process.signal(Signal::SIGTERM);
    eventually(true, async || {
        tokio::net::TcpStream::connect(world.instances[0].api)
            .await
            .is_err()
    })
    .await;

    drop(stall);
    hold.await.unwrap().expect(201);
    assert!(
        world.instances[0]
            .process
            .end(Signal::SIGTERM)
            .unwrap()
            .success()
    );
    assert_eq!(
        world.redis::<u32>(&["HEXISTS", &world.redis_key().await, "p0"]),
        1
    );
}

#[tokio::test]
async fn a_draining_instance_is_not_ready_and_still_serves() {
    let mut world = World::empty().await;
    world.set("HOTSEAT_DRAIN_SECONDS", 600);
    world.start_instance();
    world.instances[0].process.signal(Signal::SIGTERM);
    eventually(503, async || world.public().get("/readyz").await.status).await;
    world.publish_cinema(json!({})).await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
}

#[tokio::test]
async fn holds_are_counted_and_not_logged_and_no_metric_names_a_show_or_a_user() {
    let world = World::new().await;
    let log_before = world.instances[0].process.log();
    world.fan("asha").hold(&["A1"]).await.expect(201);
    for _ in 0..3 {
        world.fan("ravi").hold(&["A1"]).await.expect(409);
    }
    world.public().hold(&["A1"]).await.expect(401);

    let expected = [
        (r#"hotseat_holds_total{outcome="held"}"#, 1.0),
        (r#"hotseat_holds_total{outcome="invalid"}"#, 1.0),
        (
            r#"hotseat_hold_seconds_bucket{outcome="taken",le="+Inf"}"#,
            3.0,
        ),
        (r#"hotseat_commit_batch_size_bucket{le="1"}"#, 1.0),
        ("hotseat_commit_seconds_count", 1.0),
        (r#"hotseat_script_seconds_count{script="hold"}"#, 5.0),
    ];
    for (series, value) in expected {
        assert_eq!(world.metric(series).await, value, "{series}");
    }
    let page = Client::new(world.instances[0].metrics)
        .get("/metrics")
        .await
        .expect(200)
        .to_string();
    assert!(!page.contains("night") && !page.contains("asha"));
    assert_eq!(world.instances[0].process.log(), log_before);
    assert!(
        !log_before.contains(&world.secrets.admin_key)
            && !log_before.contains(&world.secrets.store_password)
    );
}

#[tokio::test]
async fn the_committed_openapi_document_is_the_one_served() {
    let mut world = World::empty().await;
    world.start_instance();
    let served =
        serde_json::to_string_pretty(&world.public().get("/openapi.json").await.expect(200))
            .unwrap()
            + "\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/openapi.json");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == served,
        "run `UPDATE_OPENAPI=1 scripts/test openapi`"
    );

    let document: Value = serde_json::from_str(&served).unwrap();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for operation in operations.as_object().unwrap().values() {
            let declared = operation["parameters"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|parameter| parameter["in"] == "path");
            assert_eq!(declared.count(), path.matches('{').count(), "{path}");
        }
    }
    for reference in served
        .split(r##""$ref": "#"##)
        .skip(1)
        .map(|rest| rest.split('"').next().unwrap())
    {
        assert!(
            document.pointer(reference).is_some(),
            "{reference} is not defined"
        );
    }
}

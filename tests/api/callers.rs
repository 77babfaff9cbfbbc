use crate::support::*;

pub async fn fan_token(world: &World, user: &str, body: Value) -> Client {
    let token = world
        .fan(user)
        .post("/v1/fan-tokens", body)
        .await
        .expect(200);
    world.public().bearer(token["token"].as_str().unwrap())
}

#[tokio::test]
async fn a_fan_token_acts_for_its_user_and_no_further() {
    let world = World::new().await;
    let asha = fan_token(&world, "asha", Value::Null).await;
    let hold = asha.hold(&["A1"]).await.expect(201);
    assert_eq!(hold["user_id"], "asha");
    asha.act(&hold, "extend", Value::Null).await.expect(200);

    asha.confirm(&hold).await.refused(403, "FORBIDDEN");
    asha.act(&hold, "extend", json!({"payment_pending": true}))
        .await
        .refused(403, "FORBIDDEN");
    asha.post("/v1/fan-tokens", Value::Null)
        .await
        .refused(403, "FORBIDDEN");
    asha.header("x-user-id", "ravi")
        .hold(&["A2"])
        .await
        .refused(403, "FORBIDDEN");
    asha.get("/v1/bookings?user_id=ravi")
        .await
        .refused(403, "FORBIDDEN");
    for caller in [asha, world.fan("asha")] {
        caller
            .delete("/v1/shows/night")
            .await
            .refused(403, "FORBIDDEN");
        caller
            .request_hold("night", json!({"seats": ["A2"], "block_id": "press"}))
            .await
            .refused(403, "FORBIDDEN");
    }
}

#[tokio::test]
async fn another_users_booking_does_not_exist() {
    let world = World::new().await;
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    for ravi in [
        world.fan("ravi"),
        fan_token(&world, "ravi", Value::Null).await,
    ] {
        ravi.get(&format!(
            "/v1/bookings/{}",
            hold["booking_id"].as_str().unwrap()
        ))
        .await
        .refused(404, "NOT_FOUND");
        ravi.swap(&hold, &["A2"]).await.refused(404, "NOT_FOUND");
        for action in ["extend", "release", "cancel"] {
            ravi.act(&hold, action, Value::Null)
                .await
                .refused(404, "NOT_FOUND");
        }
        assert_eq!(
            ravi.get("/v1/bookings?show_id=night").await.expect(200)["items"],
            json!([])
        );
    }
    world
        .fan("ravi")
        .confirm(&hold)
        .await
        .refused(404, "NOT_FOUND");
    assert_eq!(world.admin().read(&hold).await["history"], json!([]));
}

#[tokio::test]
async fn wrong_and_expired_credentials_are_refused() {
    let world = World::new().await;
    let unsigned = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhc2hhIiwiZXhwIjo5OTk5OTk5OTk5fQ.";
    world
        .public()
        .hold(&["A1"])
        .await
        .refused(401, "UNAUTHENTICATED");
    for secret in [
        "",
        &world.secrets.admin_key[1..],
        &world.secrets.signing_key,
        unsigned,
    ] {
        world
            .public()
            .bearer(secret)
            .get("/v1/bookings")
            .await
            .refused(401, "UNAUTHENTICATED");
    }
    let brief = fan_token(&world, "asha", json!({"ttl_seconds": 1})).await;
    eventually("TOKEN_EXPIRED", async || {
        brief.get("/v1/bookings").await.body["error"].take()
    })
    .await;
}

#[tokio::test]
async fn keys_can_be_rotated() {
    let mut world = World::new().await;
    let token = world
        .fan("asha")
        .post("/v1/fan-tokens", Value::Null)
        .await
        .expect(200);
    let new_admin = "a".repeat(32);
    let new_signing = "s".repeat(32);
    world.set(
        "HOTSEAT_ADMIN_KEY",
        format!("{new_admin}, {}", world.secrets.admin_key),
    );
    world.set(
        "HOTSEAT_SIGNING_KEY",
        format!("{new_signing},{}", world.secrets.signing_key),
    );
    let rotated = world.start_instance();

    for secret in [
        &new_admin,
        &world.secrets.admin_key,
        token["token"].as_str().unwrap(),
    ] {
        world
            .public_on(rotated)
            .bearer(secret)
            .get("/v1/bookings")
            .await
            .expect(200);
    }
}

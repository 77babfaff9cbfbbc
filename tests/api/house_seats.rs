use crate::support::*;

const PRESS: &str = "/v1/shows/night/blocks/press";

#[tokio::test]
async fn a_block_takes_seats_off_sale_all_or_nothing_and_gives_them_back() {
    let world = World::new().await;
    let admin = world.admin();
    let asha = world.fan("asha");
    admin
        .put(PRESS, json!({"seats": ["A1", "A2"]}))
        .await
        .expect(201);
    asha.hold(&["A2"]).await.refused(409, "SEATS_UNAVAILABLE");
    asha.hold(&["A4"]).await.expect(201);

    assert_eq!(
        admin
            .put(PRESS, json!({"seats": ["A3", "A4"]}))
            .await
            .refused(409, "SEATS_UNAVAILABLE")["seats"],
        json!(["A4"])
    );
    admin
        .put("/v1/shows/night/blocks/crew", json!({"seats": ["A1"]}))
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(
        admin.get("/v1/shows/night/blocks").await.expect(200)["items"],
        json!([{"id": "press", "seats": ["A1", "A2"]}])
    );

    admin
        .put(PRESS, json!({"seats": ["A2", "A3"]}))
        .await
        .expect(200);
    asha.hold(&["A1"]).await.expect(201);
    admin.delete(PRESS).await.expect(204);
    admin.get(PRESS).await.refused(404, "NOT_FOUND");
    asha.hold(&["A2", "A3"]).await.expect(201);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn the_box_office_sells_straight_from_a_block() {
    let world = World::new().await;
    let admin = world.admin();
    admin
        .put(PRESS, json!({"seats": ["A1", "A2"]}))
        .await
        .expect(201);
    let from_block = async |key, seats: &[&str]| {
        admin
            .key(key)
            .request_hold("night", json!({"seats": seats, "block_id": "press"}))
            .await
    };
    admin.hold(&["A1"]).await.refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(
        from_block("0", &["A1", "A3"])
            .await
            .refused(409, "SEATS_UNAVAILABLE")["seats"],
        json!(["A3"])
    );

    let hold = from_block("1", &["A1"]).await.expect(201);
    assert_eq!(from_block("1", &["A1"]).await.expect(200), hold);
    from_block("1", &["A2"])
        .await
        .refused(422, "IDEMPOTENCY_KEY_REUSED");
    admin.confirm(&hold).await.expect(200);
    assert_eq!(admin.get(PRESS).await.expect(200)["seats"], json!(["A2"]));
    admin.delete(PRESS).await.expect(204);
    world
        .fan("asha")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn the_box_office_has_no_cap() {
    let world =
        World::with_show(json!({"max_seats_per_user": 2, "max_seats_per_booking": 2})).await;
    let hold = world
        .admin()
        .key("group")
        .hold(&["A1", "A2", "A3"])
        .await
        .expect(201);
    assert_eq!(hold["user_id"], "hotseat:box-office");
    assert_eq!(
        world
            .admin()
            .key("group")
            .hold(&["A1", "A2", "A3"])
            .await
            .expect(200),
        hold
    );
    world
        .admin()
        .confirm(
            &world
                .admin()
                .swap(&hold, &["B1", "B2", "B3", "B4"])
                .await
                .expect(200),
        )
        .await
        .expect(200);

    let for_asha = world
        .admin()
        .header("x-user-id", "asha")
        .buy(&["A1", "A2", "A3"])
        .await;
    assert_eq!(
        world.fan("asha").read(&for_asha).await["status"],
        "CONFIRMED"
    );
    world
        .fan("asha")
        .hold(&["C1"])
        .await
        .refused(409, "SEAT_LIMIT_REACHED");
}

#[tokio::test]
async fn the_box_offices_rights_stay_with_the_box_office() {
    let world = World::new().await;
    let for_asha = world
        .admin()
        .header("x-user-id", "asha")
        .hold(&["A1"])
        .await
        .expect(201);
    world
        .fan("asha")
        .swap(&for_asha, &["A2", "A3"])
        .await
        .refused(403, "FORBIDDEN");
    world
        .fan("hotseat:box-office")
        .get("/v1/bookings")
        .await
        .refused(403, "FORBIDDEN");

    world
        .admin()
        .put(PRESS, json!({"seats": ["B1", "B2"]}))
        .await
        .expect(201);
    world
        .admin()
        .put(PRESS, json!({"seats": ["B1"]}))
        .await
        .expect(200);
    let left_the_block = json!({"seats": ["B2"], "block_id": "press"});
    world
        .admin()
        .request_hold("night", left_the_block)
        .await
        .refused(409, "SEATS_UNAVAILABLE");
}

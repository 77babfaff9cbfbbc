use crate::support::*;

fn rows(label: &str) -> Value {
    json!([{"name": "Stalls", "rows": [{"label": label, "category": "Gold", "seats": 5}]}])
}

#[tokio::test]
async fn what_is_published_reads_back_and_is_deleted_only_when_unused() {
    let world = World::new().await;
    let admin = world.admin();
    let show = admin.get("/v1/shows/night").await.expect(200);
    let defaults = [
        "status",
        "hold_seconds",
        "payment_grace_seconds",
        "payment_ceiling_seconds",
        "max_seats_per_booking",
        "test",
    ];
    assert_eq!(
        json!(defaults.map(|field| &show[field])),
        json!(["OPEN", 480, 300, 1800, 10, false])
    );
    assert_eq!(
        admin.get("/v1/screens/one").await.expect(200)["layout"]["sections"][1]["rows"][0]["seats"],
        20
    );
    let movie = admin
        .put(
            "/v1/movies/monsoon",
            json!({"title": "Monsoon II", "duration_min": 90}),
        )
        .await
        .expect(200);
    assert_eq!(
        admin.get("/v1/movies").await.expect(200),
        json!({"items": [movie], "next_cursor": null})
    );

    let paths = [
        "/v1/shows/night",
        "/v1/screens/one",
        "/v1/movies/monsoon",
        "/v1/theatres/orion",
    ];
    for path in &paths[1..] {
        admin.delete(path).await.refused(409, "IN_USE");
    }
    for path in paths {
        admin.delete(path).await.expect(204);
        admin.delete(path).await.expect(204);
        admin.get(path).await.refused(404, "NOT_FOUND");
    }
    world
        .fan("asha")
        .hold(&["A1"])
        .await
        .refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn lists_come_in_pages() {
    let world = World::new().await;
    for show in ["a", "b", "c"] {
        world.put_show(show, json!({})).await.expect(201);
    }
    for list in ["/v1/shows", "/v1/movies/monsoon/shows"] {
        let first = world
            .admin()
            .get(&format!("{list}?limit=2"))
            .await
            .expect(200);
        let second = world
            .admin()
            .get(&format!(
                "{list}?limit=2&cursor={}",
                first["next_cursor"].as_str().unwrap()
            ))
            .await
            .expect(200);
        assert_eq!(
            [
                column(&first["items"], "id"),
                column(&second["items"], "id")
            ],
            [json!(["a", "b"]), json!(["c", "night"])]
        );
        assert_eq!(second["next_cursor"], Value::Null);
    }
}

#[tokio::test]
async fn editing_a_screen_moves_no_seat_of_an_existing_show() {
    let world = World::new().await;
    world.put_show("unsold", json!({})).await.expect(201);
    let hold = world.fan("asha").hold(&["B2"]).await.expect(201);
    assert_eq!(
        world.put_screen("one", rows("Z")).await.expect(200)["layout_version"],
        2
    );
    assert_eq!(
        world.put_screen("one", rows("Z")).await.expect(200)["layout_version"],
        2
    );

    assert_eq!(
        world
            .put_show("night", json!({"hold_seconds": 60}))
            .await
            .expect(200)["layout_version"],
        1
    );
    assert_eq!(world.fan("asha").read(&hold).await["seats"], json!(["B2"]));
    assert_eq!(
        world
            .admin()
            .send("PATCH", "/v1/shows/unsold", json!({"format": "3D"}))
            .await
            .expect(200)["layout_version"],
        1
    );
    assert_eq!(
        world.put_show("unsold", json!({})).await.expect(200)["layout_version"],
        2
    );
    world
        .fan("asha")
        .request_hold("unsold", json!({"seats": ["Z1"]}))
        .await
        .expect(201);
}

#[tokio::test]
async fn a_show_with_bookings_keeps_its_identity() {
    let world = World::new().await;
    world.put_screen("two", rows("Z")).await.expect(201);
    world.fan("asha").hold(&["A1"]).await.expect(201);
    for change in [
        json!({"screen_id": "two"}),
        json!({"currency": "USD"}),
        json!({"test": true}),
    ] {
        world.patch_show(change).await.refused(409, "IN_USE");
    }
    world
        .admin()
        .delete("/v1/shows/night")
        .await
        .refused(409, "IN_USE");
}

#[tokio::test]
async fn a_test_show_is_deleted_with_its_bookings_and_can_be_published_anew() {
    let world = World::with_show(json!({"test": true})).await;
    let asha = world.fan("asha").key("one");
    asha.buy(&["A1"]).await;
    assert_eq!(world.count("event WHERE test").await, 1);
    let key = world.redis_key().await;
    world.admin().delete("/v1/shows/night").await.expect(204);

    for table in ["booking", "show_seat", "ticket_seat", "payment", "event"] {
        assert_eq!(world.count(table).await, 0, "{table}");
    }
    assert_eq!(world.redis::<u32>(&["EXISTS", &key]), 0);
    world.put_show("night", json!({})).await.expect(201);
    asha.buy(&["A1"]).await;
}

#[tokio::test]
async fn a_change_reaches_every_instance() {
    let mut world = World::new().await;
    let other = world.start_instance();
    let price = async || {
        world
            .public_on(other)
            .get("/v1/shows/night/seatmap")
            .await
            .expect(200)["categories"][0]["price"]
            .take()
    };
    assert_eq!(price().await, 65000);

    world
        .patch_show(json!({"prices": {"Gold": 70000}, "status": "CLOSED"}))
        .await
        .expect(200);
    eventually(70000, price).await;
    world
        .fan_on(other, "asha")
        .hold(&["A1"])
        .await
        .refused(409, "NOT_ON_SALE");

    // A new show needs no waiting, even after it was asked for in vain.
    world
        .public_on(other)
        .get("/v1/shows/noon/layout")
        .await
        .refused(404, "NOT_FOUND");
    world.put_show("noon", json!({})).await.expect(201);
    world
        .fan_on(other, "asha")
        .request_hold("noon", json!({"seats": ["A1"]}))
        .await
        .expect(201);
}

#[tokio::test]
async fn a_show_follows_its_screen_to_another_zone_with_any_time_that_was_accepted() {
    let world = World::new().await;
    let ends =
        json!({"sales_open_at": "2000-01-01T00:00:00Z", "sales_close_at": "2999-12-31T23:59:59Z"});
    world.patch_show(ends.clone()).await.expect(200);
    world
        .patch_show(json!({"sales_open_at": "1999-12-31T23:00:00Z"}))
        .await
        .invalid("sales_open_at: the year");

    let mut screen = json!({"theatre_id": "vega", "name": "Audi"});
    screen["layout"] = world.admin().get("/v1/screens/one").await.expect(200)["layout"].take();
    world
        .admin()
        .put(
            "/v1/theatres/vega",
            json!({"name": "Vega", "city": "NYC", "timezone": "America/New_York"}),
        )
        .await
        .expect(201);
    world
        .admin()
        .put("/v1/screens/one", screen)
        .await
        .expect(200);
    world
        .put_show(
            "night",
            with(ends, json!({"starts_at": "2030-01-01T20:00"})),
        )
        .await
        .expect(200);
    let show = world.admin().get("/v1/shows/night").await.expect(200);
    assert_eq!(
        (&show["theatre_id"], &show["starts_at"]),
        (&json!("vega"), &json!("2030-01-01T20:00:00-05:00"))
    );
}

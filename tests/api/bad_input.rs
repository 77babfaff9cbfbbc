use crate::support::*;

#[tokio::test]
async fn a_bad_hold_names_its_fault_and_changes_nothing() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let eleven: Vec<_> = (1..=11).map(|seat| format!("A{seat}")).collect();
    let bodies = [
        (json!({"seats": []}), "at least one seat"),
        (json!({}), "either `seats`"),
        (json!({"seats": ["A1", "A1"]}), "A1 is named twice"),
        (json!({"seats": ["a1", "A1"]}), "A1 is named twice"),
        (json!({"seats": eleven}), "not 11"),
        (
            json!({"seats": ["A1"], "seets": 1}),
            "unknown field `seets`",
        ),
        (json!({"seats": ["A1", 2]}), "seats[1]"),
    ];
    for (body, cause) in bodies {
        asha.request_hold("night", body).await.invalid(cause);
    }
    for seat in ["Z9", "A\u{0}1", ""] {
        assert_eq!(
            asha.hold(&["A1", seat]).await.refused(422, "UNKNOWN_SEATS")["seats"],
            json!([seat])
        );
    }
    asha.post("/v1/shows/night/holds", json!({"seats": ["A1"]}))
        .await
        .invalid("Idempotency-Key");
    asha.key(&"k".repeat(10_000))
        .hold(&["A1"])
        .await
        .invalid("Idempotency-Key");
    world
        .fan(&"u".repeat(256))
        .hold(&["A1"])
        .await
        .invalid("X-User-Id");
    world
        .public()
        .bearer(&world.secrets.booking_key)
        .hold(&["A1"])
        .await
        .invalid("X-User-Id");
    for show in ["noon", "a%00b", "a%7Db"] {
        asha.request_hold(show, json!({"seats": ["A1"]}))
            .await
            .refused(404, "NOT_FOUND");
    }

    let raw = async |body: String| {
        asha.key("raw")
            .try_send("POST", "/v1/shows/night/holds", body)
            .await
            .unwrap()
    };
    raw(r#"{"seats": ["A1""#.into())
        .await
        .invalid("not valid JSON");
    raw(r#"{"seats": ["A1"]} x"#.into())
        .await
        .invalid("not valid JSON");
    raw(format!(r#"{{"seats": {}"#, "[".repeat(50_000)))
        .await
        .invalid("seats[0]");
    raw(format!(r#"{{"seats": ["A1"]{}}}"#, " ".repeat(131_072)))
        .await
        .refused(413, "BODY_TOO_LARGE");

    assert_eq!(world.count("booking").await, 0);
    asha.hold(&["A1"]).await.expect(201);
}

#[tokio::test]
async fn a_bad_show_names_its_fault_and_changes_nothing() {
    let world = World::new().await;
    let before = world.admin().get("/v1/shows/night").await.expect(200);
    let changes = [
        (json!({"prices": {"Gold": -1, "Silver": 1}}), "prices.Gold"),
        (
            json!({"prices": {"Gold": i64::MAX, "Silver": 1}}),
            "prices.Gold",
        ),
        (
            json!({"prices": {"Gold": 650.5, "Silver": 1}}),
            "prices.Gold",
        ),
        (json!({"currency": "RUPEE"}), "ISO 4217"),
        (json!({"currency": "XXX"}), "ISO 4217"),
        (json!({"starts_at": "tomorrow"}), "starts_at"),
        (json!({"hold_seconds": 0}), "hold_seconds"),
        (json!({"hold_seconds": 3601}), "hold_seconds"),
        (json!({"hold_secs": null}), "unknown field `hold_secs`"),
        (json!({"status": "open"}), "status"),
        (json!({"format": "3\u{0}D"}), "format"),
        (json!({"screen_id": "two"}), "no screen two"),
        (json!({"movie_id": "drought"}), "no movie drought"),
        (
            json!({"sales_open_at": "2131-01-01T00:00:00Z"}),
            "sales_open_at",
        ),
    ];
    for (change, cause) in changes {
        world.put_show("night", change.clone()).await.invalid(cause);
        world.patch_show(change).await.invalid(cause);
    }
    world
        .put_show("night", json!({"prices": {"Gold": 1}}))
        .await
        .invalid("Silver has no price");
    world
        .put_show("a%7Db", json!({}))
        .await
        .invalid("id in the path");
    assert_eq!(
        world.admin().get("/v1/shows/night").await.expect(200),
        before
    );
}

#[tokio::test]
async fn a_local_time_must_exist_once() {
    let world = World::new().await;
    let theatre = |zone| json!({"name": "Orion", "city": "BER", "timezone": zone});
    world
        .admin()
        .put("/v1/theatres/orion", theatre("Europe/Berlim"))
        .await
        .invalid("timezone");
    world
        .admin()
        .put("/v1/theatres/orion", theatre("Europe/Berlin"))
        .await
        .expect(200);

    world
        .patch_show(json!({"starts_at": "2030-03-31T02:30:00"}))
        .await
        .invalid("skips");
    world
        .patch_show(json!({"starts_at": "2030-10-27T02:30:00"}))
        .await
        .invalid("2030-10-27T02:30:00+01:00");
    let show = world
        .patch_show(json!({"starts_at": "2030-10-27T01:30:00Z"}))
        .await
        .expect(200);
    assert_eq!(show["starts_at"], "2030-10-27T02:30:00+01:00");
}

#[tokio::test]
async fn a_bad_layout_names_its_fault() {
    let world = World::new().await;
    let row = |label: &str, seats| json!({"label": label, "category": "Gold", "seats": seats});
    let rows = [
        (
            json!([row("A", json!(11)), row("A1", json!(1))]),
            "row A1, seat 1: its id A11 collides with row A, seat 11",
        ),
        (json!([row("A", json!(["1a", "1A"]))]), "collides"),
        (json!([row("A", json!(0))]), "no seats"),
        (
            json!([row("A", json!(4_000_000_000_u64))]),
            "at most 200000",
        ),
        (
            json!([row("A", json!([{"number": "1", "accesible": true}]))]),
            "rows[0].seats[0].accesible",
        ),
        (
            json!([row("A", json!([{"number": "1", "x": 1}]))]),
            "a finite x and a finite y",
        ),
        (json!([row("A", json!(["1\u{0}"]))]), "control character"),
        (
            json!([row("A", json!(1)), row("\u{0}", json!(0))]),
            "control character",
        ),
        (json!([{"label": "A", "seats": 1}]), "needs a category"),
    ];
    for (rows, cause) in rows {
        world
            .put_screen("two", json!([{"name": "Stalls", "rows": rows}]))
            .await
            .invalid(cause);
    }
    world
        .admin()
        .get("/v1/screens/two")
        .await
        .refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn a_nul_is_refused_in_any_text() {
    let world = World::new().await;
    let admin = world.admin();
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    admin
        .put(
            "/v1/theatres/new",
            json!({"name": "a\u{0}", "city": "BLR", "timezone": "UTC"}),
        )
        .await
        .invalid("name");
    admin
        .put(
            "/v1/movies/new",
            json!({"title": "A", "duration_min": 1, "synopsis": "\u{0}"}),
        )
        .await
        .invalid("synopsis");
    world
        .patch_show(json!({"prices": {"Go\u{0}ld": 1}}))
        .await
        .invalid("prices");
    admin
        .pay(&hold, "pay\u{0}")
        .await
        .invalid("payment_reference");
    admin
        .act(&hold, "cancel", json!({"reason": "\u{0}"}))
        .await
        .invalid("reason");
    for parameter in [
        "user_id",
        "payment_reference",
        "cursor",
        "show_id",
        "reference",
    ] {
        admin
            .get(&format!("/v1/bookings?{parameter}=a%00"))
            .await
            .invalid(parameter);
    }
    admin
        .get("/v1/movies/monsoon/shows?city=%00")
        .await
        .invalid("city");
    admin
        .get("/v1/cities/%00/movies")
        .await
        .refused(404, "NOT_FOUND");
}

#[tokio::test]
async fn wrong_paths_methods_and_parameters_get_the_error_shape() {
    let world = World::new().await;
    let admin = world.admin();
    admin.get("/v1/nothing").await.refused(404, "NOT_FOUND");
    admin
        .get("/v1/bookings/not-a-uuid")
        .await
        .refused(404, "NOT_FOUND");
    admin
        .get("/v1/shows/night/holds")
        .await
        .refused(405, "METHOD_NOT_ALLOWED");
    admin
        .get("/v1/shows/night/seatmap?fromat=bitmap")
        .await
        .invalid("fromat");
    admin.get("/v1/shows?limit=0").await.invalid("limit");
    admin.get("/v1/bookings?cursor=abc").await.invalid("cursor");
    admin
        .get("/v1/movies/monsoon/shows?date=2030-02-30")
        .await
        .invalid("date");
}

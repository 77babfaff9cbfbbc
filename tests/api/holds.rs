use chrono::{DateTime, TimeDelta, Utc};

use crate::support::*;

pub fn time(value: &Value) -> DateTime<Utc> {
    value.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_hold_is_priced_timed_and_durable() {
    let world = World::new().await;
    let hold = world.fan("asha").hold(&["c1", "A11"]).await.expect(201);

    assert_eq!(hold["status"], "PENDING_PAYMENT");
    assert_eq!(hold["seats"], json!(["A11", "C1"]));
    let items = json!([{"seat": "A11", "category": "Gold", "price": 65000}, {"seat": "C1", "category": "Silver", "price": 30000}]);
    assert_eq!(
        (&hold["items"], &hold["amount"], &hold["currency"]),
        (&items, &json!(95000), &json!("INR"))
    );
    assert_eq!(
        time(&hold["hold_expires_at"]) - time(&hold["created_at"]),
        TimeDelta::seconds(480)
    );
    assert_eq!(
        world.fan("asha").read(&hold).await,
        with(hold, json!({"payments": [], "refunds": [], "history": []}))
    );
}

#[tokio::test]
async fn a_hold_is_all_or_nothing() {
    let world = World::new().await;
    world.fan("asha").hold(&["A2"]).await.expect(201);

    let refusal = world
        .fan("ravi")
        .hold(&["A1", "A2", "A3"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(refusal["seats"], json!(["A2"]));
    assert!(refusal.get("your_booking_id").is_none());
    world.fan("mina").hold(&["A1", "A3"]).await.expect(201);
}

#[tokio::test]
async fn a_repeat_gets_the_first_booking_as_it_stands() {
    let world = World::new().await;
    let asha = world.fan("asha").key("one");
    let first = asha.hold(&["A1", "A2"]).await.expect(201);
    assert_eq!(asha.hold(&["a2", "a1"]).await.expect(200), first);

    let swapped = asha.swap(&first, &["B1"]).await.expect(200);
    world
        .fan("ravi")
        .key("one")
        .hold(&["A1", "A2"])
        .await
        .expect(201);
    assert_eq!(asha.hold(&["A1", "A2"]).await.expect(200), swapped);

    world
        .patch_show(json!({"status": "CLOSED"}))
        .await
        .expect(200);
    assert_eq!(asha.hold(&["A1", "A2"]).await.expect(200), swapped);
}

#[tokio::test]
async fn a_repeat_of_an_ended_hold_takes_no_seat() {
    let world = World::new().await;
    let asha = world.fan("asha").key("one");
    asha.release(&asha.hold(&["A1"]).await.expect(201))
        .await
        .expect(200);

    assert_eq!(asha.hold(&["A1"]).await.expect(200)["status"], "RELEASED");
    asha.key("two").hold(&["A1"]).await.expect(201);
    assert_eq!(asha.hold(&["A1"]).await.expect(200)["status"], "RELEASED");
}

#[tokio::test]
async fn a_key_is_for_one_request() {
    let world = World::new().await;
    world.put_show("noon", json!({})).await.expect(201);
    world.fan("ravi").hold(&["B1"]).await.expect(201);
    let asha = world.fan("asha").key("one");
    asha.hold(&["A1", "A2"]).await.expect(201);

    for seats in [&["A3"][..], &["A1"], &["A2", "A3"], &["B1"]] {
        asha.hold(seats)
            .await
            .refused(422, "IDEMPOTENCY_KEY_REUSED");
    }
    asha.request_hold("noon", json!({"seats": ["A1", "A2"]}))
        .await
        .refused(422, "IDEMPOTENCY_KEY_REUSED");
    world
        .fan("mina")
        .request_hold("noon", json!({"seats": ["A1", "A2"]}))
        .await
        .expect(201);
    world.fan("mina").hold(&["A3"]).await.expect(201);
    world
        .fan("mina")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
}

#[tokio::test]
async fn a_refusal_is_not_remembered() {
    let world = World::new().await;
    let hold = world.fan("ravi").hold(&["A1"]).await.expect(201);
    let asha = world.fan("asha").key("one");
    asha.hold(&["A1"]).await.refused(409, "SEATS_UNAVAILABLE");
    world.fan("ravi").release(&hold).await.expect(200);
    asha.hold(&["A1"]).await.expect(201);
}

#[tokio::test]
async fn asking_again_for_your_own_seats_adds_no_time() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1", "A2"]).await.expect(201);
    assert_eq!(asha.hold(&["A1", "A2"]).await.expect(200), hold);

    for overlapping in [&["A1"][..], &["A2", "A3"], &["A1", "A2", "A3"]] {
        assert_eq!(
            asha.hold(overlapping)
                .await
                .refused(409, "SEATS_UNAVAILABLE")["your_booking_id"],
            hold["booking_id"]
        );
    }
    asha.confirm(&hold).await.expect(200);
    assert_eq!(
        asha.hold(&["A1", "A2"])
            .await
            .refused(409, "SEATS_UNAVAILABLE")["your_booking_id"],
        hold["booking_id"]
    );
}

#[tokio::test]
async fn the_cap_counts_held_and_sold_seats_and_outlives_a_flush() {
    let world = World::with_show(json!({"max_seats_per_user": 4})).await;
    let asha = world.fan("asha");
    asha.buy(&["A1", "A2"]).await;
    let hold = asha.hold(&["A3", "A4"]).await.expect(201);

    assert_eq!(
        asha.hold(&["A5"]).await.refused(409, "SEAT_LIMIT_REACHED")["max_seats_per_user"],
        4
    );
    world.flush_redis();
    asha.hold(&["A5"]).await.refused(409, "SEAT_LIMIT_REACHED");
    asha.swap(&hold, &["A5", "A6", "A7"])
        .await
        .refused(409, "SEAT_LIMIT_REACHED");
    asha.swap(&hold, &["A5", "A6"]).await.expect(200);
    asha.release(&hold).await.expect(200);
    asha.hold(&["B1", "B2"]).await.expect(201);
}

#[tokio::test]
async fn the_largest_bookings_and_caps_work() {
    let world = World::new().await;
    world
        .put_screen(
            "big",
            json!([{"name": "All", "rows": [{"label": "A", "category": "Gold", "seats": 4000}]}]),
        )
        .await
        .expect(201);
    let terms = json!({"screen_id": "big", "max_seats_per_booking": 1000, "max_seats_per_user": 1000, "prices": {"Gold": 1_000_000_000_000_i64}});
    world.put_show("night", terms).await.expect(200);
    let seats = |first: u32| json!({"seats": (first..first + 1000).map(|seat| format!("A{seat}")).collect::<Vec<_>>()});

    let hold = world
        .fan("asha")
        .request_hold("night", seats(1))
        .await
        .expect(201);
    assert_eq!(hold["amount"], 1_000_000_000_000_000_i64);
    world
        .fan("asha")
        .act(&hold, "seats", seats(2001))
        .await
        .expect(200);
    let asha = world.fan("asha");
    for refusal in futures_util::future::join_all((0..20).map(|_| asha.hold(&["A1"]))).await {
        refusal.refused(409, "SEAT_LIMIT_REACHED");
    }
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn only_a_show_on_sale_takes_holds() {
    let world = World::new().await;
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    let off_sale = [
        json!({"status": "SCHEDULED"}),
        json!({"status": "OPEN", "sales_open_at": "2130-01-01T10:00"}),
        json!({"sales_open_at": null, "sales_close_at": "2020-01-01T10:00"}),
        json!({"sales_close_at": null, "starts_at": "2020-01-01T10:00"}),
        json!({"starts_at": "2130-01-01T10:00", "status": "CLOSED"}),
    ];
    for changes in off_sale {
        world.patch_show(changes).await.expect(200);
        world
            .fan("ravi")
            .hold(&["A2"])
            .await
            .refused(409, "NOT_ON_SALE");
    }
    world
        .fan("asha")
        .swap(&hold, &["A2"])
        .await
        .refused(409, "NOT_ON_SALE");
    world.fan("asha").confirm(&hold).await.expect(200);
    world.admin().hold(&["A2"]).await.expect(201);
}

#[tokio::test]
async fn a_hold_keeps_its_prices() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1", "A2"]).await.expect(201);
    world
        .patch_show(json!({"prices": {"Gold": 99000}}))
        .await
        .expect(200);

    assert_eq!(asha.read(&hold).await["amount"], 130_000);
    let swapped = asha.swap(&hold, &["A2", "A3"]).await.expect(200);
    assert_eq!(
        (column(&swapped["items"], "price"), &swapped["amount"]),
        (json!([65000, 99000]), &json!(164_000))
    );
    assert_eq!(swapped["hold_expires_at"], hold["hold_expires_at"]);
}

#[tokio::test]
async fn unusual_names_and_a_free_show_are_ordinary() {
    let world = World::new().await;
    let rows = json!([{"label": "AA", "category": "Gold", "seats": ["12", "12a"]}, {"label": "क", "category": "Gold", "seats": 2}]);
    world
        .put_screen(
            "odd",
            json!([{"name": "Floor", "prefix": "FLR-", "rows": rows}]),
        )
        .await
        .expect(201);
    world
        .put_show("night", json!({"screen_id": "odd", "prices": {"Gold": 0}}))
        .await
        .expect(200);

    for (user, asked, seat) in [
        ("a{b}:c@example.com", "flr-aa12A", "FLR-AA12a"),
        ("आशा", "FLR-क2", "FLR-क2"),
    ] {
        let sale = world.fan(user).buy(&[asked]).await;
        assert_eq!(
            (&sale["user_id"], &sale["seats"], &sale["amount"]),
            (&json!(user), &json!([seat]), &json!(0))
        );
    }
}

#[tokio::test]
async fn losers_seat_maps_and_unknown_shows_are_not_looked_up_in_postgres() {
    let world = World::new().await;
    world.fan("asha").hold(&["A1"]).await.expect(201);
    let mut db = world.database().await;
    sqlx::Executor::execute(&mut db, "BEGIN; LOCK booking")
        .await
        .unwrap();

    for loser in 0..20 {
        world
            .fan(&format!("fan-{loser}"))
            .hold(&["A1", "A2"])
            .await
            .refused(409, "SEATS_UNAVAILABLE");
    }
    world
        .fan("asha")
        .hold(&["A1", "A2"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    eventually(json!(["A1"]), async || world.public().unavailable().await).await;

    sqlx::Executor::execute(&mut db, "LOCK show").await.unwrap();
    for unknown in 0..20 {
        world
            .public()
            .get(&format!("/v1/shows/unknown-{unknown}/seatmap"))
            .await
            .refused(404, "NOT_FOUND");
    }
}

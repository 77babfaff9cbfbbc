use crate::lifecycle::expired_hold;
use crate::support::*;

#[tokio::test]
async fn bookings_are_found_by_every_filter_newest_first() {
    let world = World::new().await;
    world.put_show("noon", json!({})).await.expect(201);
    let expired = expired_hold(&world, "asha", &["A1"]).await;
    let sold = world
        .fan("ravi")
        .pay(
            &world.fan("ravi").hold(&["A1", "A2"]).await.expect(201),
            "upi-7",
        )
        .await
        .expect(200);
    let held = world
        .fan("asha")
        .request_hold("noon", json!({"seats": ["A1"]}))
        .await
        .expect(201);
    let reference = sold["reference"].as_str().unwrap().to_lowercase();

    let searches = [
        ("", vec![&held, &sold, &expired]),
        ("user_id=asha", vec![&held, &expired]),
        ("show_id=night", vec![&sold, &expired]),
        ("show_id=night&seat=a2", vec![&sold]),
        ("status=EXPIRED", vec![&expired]),
        ("status=PENDING_PAYMENT", vec![&held]),
        ("status=CONFIRMED&user_id=asha", vec![]),
        (&format!("reference={reference}"), vec![&sold]),
        ("payment_reference=upi-7", vec![&sold]),
        ("show_id=dawn", vec![]),
    ];
    for (query, expected) in searches {
        let found = world
            .admin()
            .get(&format!("/v1/bookings?{query}"))
            .await
            .expect(200);
        assert_eq!(
            column(&found["items"], "booking_id"),
            column(&json!(expected), "booking_id"),
            "{query}"
        );
    }
    assert_eq!(
        column(
            &world.fan("asha").get("/v1/bookings").await.expect(200)["items"],
            "status"
        ),
        json!(["PENDING_PAYMENT", "EXPIRED"])
    );
}

#[tokio::test]
async fn paging_skips_none_of_the_bookings_that_one_commit_made() {
    let world = World::with_show(json!({"max_seats_per_user": 20})).await;
    let asha = world.fan("asha");
    futures_util::future::join_all(
        (1..=20).map(async |seat| asha.hold(&[&format!("A{seat}")]).await.expect(201)),
    )
    .await;

    let mut seats = std::collections::BTreeSet::new();
    let mut query = Some(String::new());
    while let Some(cursor) = query {
        let page = asha
            .get(&format!("/v1/bookings?limit=3{cursor}"))
            .await
            .expect(200);
        assert!(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .all(|booking| seats.insert(booking["seats"].to_string()))
        );
        query = page["next_cursor"]
            .as_str()
            .map(|cursor| format!("&cursor={cursor}"));
    }
    assert_eq!(seats.len(), 20);
}

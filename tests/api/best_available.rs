use std::collections::HashSet;

use futures_util::future::join_all;

use crate::support::*;

async fn best(fan: &Client, wish: Value) -> Answer {
    fan.request_hold("night", wish).await
}

#[tokio::test]
async fn the_best_seats_follow_rank_section_and_category() {
    let world = World::new().await;
    let row = |label, category, rank: Option<i32>| json!({"label": label, "category": category, "rank": rank, "seats": 8});
    let sections = json!([
        {"name": "Balcony", "rank": 2, "rows": [row("C", "Silver", None)]},
        {"name": "Stalls", "rank": 1, "rows": [row("A", "Gold", Some(1)), row("B", "Gold", Some(2))]},
    ]);
    world.put_screen("one", sections).await.expect(200);
    world.put_show("night", json!({})).await.expect(200);
    let wishes = [
        (json!({"count": 4}), json!(["A3", "A4", "A5", "A6"])),
        (
            json!({"count": 3, "together": true}),
            json!(["B3", "B4", "B5"]),
        ),
        (
            json!({"count": 2, "category": "silver"}),
            json!(["C4", "C5"]),
        ),
        (
            json!({"count": 6, "section": "Balcony", "together": false}),
            json!(["C1", "C2", "C3", "C6", "C7", "C8"]),
        ),
    ];
    for (fan, (wish, seats)) in wishes.into_iter().enumerate() {
        assert_eq!(
            best(&world.fan(&fan.to_string()), wish).await.expect(201)["seats"],
            seats
        );
    }
    best(&world.fan("late"), json!({"count": 4}))
        .await
        .refused(409, "NOT_ENOUGH_SEATS");
    best(&world.fan("late"), json!({"count": 3, "max_amount": 1}))
        .await
        .refused(409, "PRICE_CHANGED");
    assert_eq!(
        best(&world.admin(), json!({"count": 3})).await.expect(201)["seats"],
        json!(["B6", "B7", "B8"])
    );
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_wish_that_makes_no_sense_is_refused_by_name() {
    let world = World::new().await;
    for (wish, cause) in [
        (json!({"count": 0}), "count"),
        (json!({"count": 11}), "at most 10"),
        (json!({"count": 1, "section": "Pit"}), "Pit"),
        (json!({"count": 1, "category": "Tin"}), "Tin"),
        (json!({"count": 1, "seats": ["A1"]}), "either"),
        (json!({"seats": ["A1"], "together": true}), "either"),
    ] {
        best(&world.fan("asha"), wish).await.invalid(cause);
    }
}

#[tokio::test]
async fn a_retry_gets_the_same_seats_even_from_a_full_house() {
    let world =
        World::with_show(json!({"max_seats_per_booking": 60, "max_seats_per_user": 60})).await;
    let asha = world.fan("asha").key("once");
    let wish = json!({"count": 60, "together": false});
    let answers =
        join_all((0..20).map(|_| until_available(async || best(&asha, wish.clone()).await))).await;
    assert!(
        answers
            .iter()
            .all(|answer| answer.status < 300 && answer.body == answers[0].body)
    );
    world.flush_redis();
    assert_eq!(best(&asha, wish).await.expect(200), answers[0].body);
    best(&asha, json!({"count": 2}))
        .await
        .refused(422, "IDEMPOTENCY_KEY_REUSED");
}

#[tokio::test]
async fn a_crowd_on_two_instances_is_refused_only_when_nothing_is_left() {
    let mut world = World::new().await;
    world.start_instance();
    let fans: Vec<_> = (0..100)
        .map(|fan| world.fan_on(fan % 2, &fan.to_string()))
        .collect();
    let mut seated = HashSet::new();
    let mut won = Vec::new();
    // The first sixty come at once, and every one of them has to be seated.
    for answer in join_all(fans[..60].iter().map(|fan| best(fan, json!({"count": 1})))).await {
        let hold = answer.expect(201);
        assert!(seated.insert(hold["seats"].to_string()));
        won.push(hold);
    }
    for answer in join_all(fans[60..].iter().map(|fan| best(fan, json!({"count": 1})))).await {
        answer.refused(409, "NOT_ENOUGH_SEATS");
    }
    fans[0].release(&won[0]).await.expect(200);
    assert_eq!(
        best(&fans[61], json!({"count": 1})).await.expect(201)["seats"],
        won[0]["seats"]
    );
}

#[tokio::test]
async fn a_choice_that_strands_a_seat_is_refused_unless_there_is_no_other() {
    let world = World::with_show(json!({"prevent_orphans": true})).await;
    let asha = world.fan("asha");
    let refusal = asha.hold(&["A2", "A3"]).await.refused(409, "LEAVES_ORPHAN");
    assert_eq!(
        (&refusal["seats"], &refusal["alternatives"]),
        (&json!(["A1"]), &json!([["A1", "A2"]]))
    );
    let hold = asha.hold(&["A1", "A2"]).await.expect(201);
    asha.swap(&hold, &["A2", "A3"])
        .await
        .refused(409, "LEAVES_ORPHAN");
    asha.swap(&hold, &["A3", "A4"]).await.expect(200);
    world
        .fan("ravi")
        .hold(&["A4", "A5"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");

    let all_but_three: Vec<_> = (4..=20).map(|seat| format!("C{seat}")).collect();
    world
        .admin()
        .put(
            "/v1/shows/night/blocks/house",
            json!({"seats": all_but_three}),
        )
        .await
        .expect(201);
    world.fan("ravi").hold(&["C1", "C2"]).await.expect(201);
}

#[tokio::test]
async fn losers_are_offered_different_seats_nearby_at_no_extra_call() {
    let world = World::new().await;
    world.fan("asha").hold(&["A10", "A11"]).await.expect(201);
    let mut offered = HashSet::new();
    for loser in 0..20 {
        let refusal = world
            .fan(&loser.to_string())
            .hold(&["A10", "A11"])
            .await
            .refused(409, "SEATS_UNAVAILABLE");
        let alternatives: Vec<[String; 2]> =
            serde_json::from_value(refusal["alternatives"].clone()).unwrap();
        assert_eq!(
            alternatives.iter().flatten().collect::<HashSet<_>>().len(),
            6
        );
        assert!(
            alternatives
                .iter()
                .flatten()
                .all(|seat| !seat.starts_with('C') && seat != "A10" && seat != "A11")
        );
        offered.insert(alternatives[0].clone());
    }
    assert!(offered.len() > 4);
    assert_eq!(
        world
            .metric(r#"hotseat_script_seconds_count{script="seatmap"}"#)
            .await,
        0.0
    );
    assert_eq!(world.metric("hotseat_script_batch_size_count").await, 21.0);
    let seats = offered.iter().next().unwrap();
    world
        .fan("ravi")
        .hold(&[&seats[0], &seats[1]])
        .await
        .expect(201);
}

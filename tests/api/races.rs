use std::collections::BTreeMap;

use futures_util::future::join_all;

use crate::support::*;

async fn two_instances(terms: Value) -> World {
    let mut world = World::with_show(terms).await;
    world.start_instance();
    world
}

fn statuses(answers: &[Answer]) -> BTreeMap<u16, usize> {
    answers.iter().fold(BTreeMap::new(), |mut counts, answer| {
        *counts.entry(answer.status).or_default() += 1;
        counts
    })
}

/// 500 fans want three neighbouring seats each. Returns how many 201s each seat was in.
pub async fn stampede(world: &World) -> BTreeMap<String, usize> {
    let fan = async |fan: usize| {
        let row = ["A", "B", "C"][fan % 3];
        let first = 1 + fan / 3 % 18;
        let seats: Vec<_> = (first..first + 3)
            .map(|number| format!("{row}{number}"))
            .collect();
        let client = world
            .fan_on(fan / 54 % world.instances.len(), &format!("fan-{fan}"))
            .key("race");
        until_available(async || client.request_hold("night", json!({"seats": seats})).await).await
    };
    let mut owners = BTreeMap::new();
    for answer in join_all((0..500).map(fan)).await {
        if answer.status >= 300 {
            answer.refused(409, "SEATS_UNAVAILABLE");
            continue;
        }
        for seat in answer.body["seats"].as_array().unwrap() {
            *owners.entry(seat.as_str().unwrap().to_owned()).or_default() += 1;
        }
    }
    owners
}

/// Every seat that no winner has can be held.
pub async fn assert_one_owner_each(world: &World, owners: &BTreeMap<String, usize>) {
    assert!(
        owners.len() >= 36 && owners.values().all(|&count| count == 1),
        "{owners:?}"
    );
    for seat in ["A", "B", "C"]
        .into_iter()
        .flat_map(|row| (1..=20).map(move |number| format!("{row}{number}")))
    {
        assert_eq!(
            world.fan(&seat).hold(&[&seat]).await.status,
            if owners.contains_key(&seat) { 409 } else { 201 },
            "{seat}"
        );
    }
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn each_seat_has_one_winner_and_no_loser_keeps_one() {
    let world = two_instances(json!({})).await;
    let owners = stampede(&world).await;
    assert_one_owner_each(&world, &owners).await;
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
}

#[tokio::test]
async fn the_same_key_fifty_times_at_once_makes_one_booking() {
    let world = two_instances(json!({})).await;
    let answers = join_all((0..50).map(async |copy| {
        world
            .fan_on(copy % 2, "asha")
            .key("one")
            .hold(&["A1", "A2"])
            .await
    }))
    .await;

    assert_eq!(statuses(&answers), [(200, 49), (201, 1)].into());
    assert!(answers.iter().all(|answer| answer.body == answers[0].body));
    assert_eq!(world.count("booking").await, 1);
    world
        .fan("ravi")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
}

#[tokio::test]
async fn one_key_with_many_bodies_at_once_makes_one_booking_and_strands_nothing() {
    let world = two_instances(json!({})).await;
    let ask = async |seat: usize| {
        until_available(async || {
            world
                .fan_on(seat % 2, "asha")
                .key("one")
                .hold(&[&format!("A{seat}")])
                .await
        })
        .await
    };
    assert_eq!(
        statuses(&join_all((1..=20).map(ask)).await),
        [(201, 1), (422, 19)].into()
    );

    let rest = join_all((1..=20).map(async |seat| {
        world
            .fan(&format!("fan-{seat}"))
            .hold(&[&format!("A{seat}")])
            .await
    }))
    .await;
    assert_eq!(statuses(&rest), [(201, 19), (409, 1)].into());
}

#[tokio::test]
async fn one_user_racing_themselves_stays_within_the_cap() {
    let world = two_instances(json!({"max_seats_per_user": 3})).await;
    let answers = join_all((1..=20).map(async |seat| {
        world
            .fan_on(seat % 2, "asha")
            .hold(&[&format!("A{seat}")])
            .await
    }))
    .await;
    assert_eq!(statuses(&answers), [(201, 3), (409, 17)].into());
}

#[tokio::test]
async fn confirm_races_with_itself() {
    let world = two_instances(json!({})).await;
    let hold = world.fan("asha").hold(&["A1", "A2"]).await.expect(201);
    let pay = async |copy: usize| {
        world
            .fan_on(copy % 2, "asha")
            .pay(&hold, &format!("payment-{}", copy / 10))
            .await
    };

    assert_eq!(
        statuses(&join_all((0..30).map(pay)).await),
        [(200, 10), (409, 20)].into()
    );
    assert_eq!(
        (
            world.count("payment").await,
            world.count("ticket_seat").await
        ),
        (3, 2)
    );
    assert_eq!(
        world
            .count("event WHERE doc ->> 'type' = 'confirmed'")
            .await,
        1
    );
}

#[tokio::test]
async fn confirm_races_with_release_and_cancel() {
    let world = two_instances(json!({})).await;
    for seat in 1..=20 {
        let user = format!("fan-{seat}");
        let seat = format!("A{seat}");
        let fan = world.fan(&user);
        let elsewhere = world.fan_on(1, &user);
        let admin = world.admin();
        let hold = fan.hold(&[&seat]).await.expect(201);
        let (confirm, release, cancel) = tokio::join!(
            fan.confirm(&hold),
            elsewhere.release(&hold),
            admin.act(&hold, "cancel", Value::Null)
        );

        let expected = match (confirm.status, release.status, cancel.status) {
            (200, 409, 409) => "CONFIRMED",
            (200, _, 200) => "CANCELLED",
            (409, 200, 409) => "RELEASED",
            answers => panic!("no order of the three gives {answers:?}"),
        };
        assert_eq!(fan.read(&hold).await["status"], expected);
        assert_eq!(
            world.fan(&seat).hold(&[&seat]).await.status,
            if expected == "CONFIRMED" { 409 } else { 201 }
        );
    }
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn confirm_races_with_expiry_and_a_rival() {
    let world = two_instances(json!({"hold_seconds": 1})).await;
    let race = async |number: u32| {
        let seats = [&*format!("A{number}"), &*format!("B{number}")];
        let fan = world.fan(&format!("fan-{number}"));
        let rival = world.fan_on(1, &format!("rival-{number}"));
        let hold = fan.hold(&seats).await.expect(201);
        // Some pay just before the deadline and some just after.
        let aim = crate::holds::time(&hold["hold_expires_at"])
            + chrono::TimeDelta::milliseconds(i64::from(number) * 4 - 40);
        eventually(true, async || chrono::Utc::now() >= aim).await;
        let rival_buys = async {
            let hold = rival.hold(&seats[1..]).await;
            hold.status == 201 && rival.confirm(&hold.body).await.status == 200
        };
        let (late, rival_bought) = tokio::join!(fan.confirm(&hold), rival_buys);
        assert_ne!(late.status == 200, rival_bought, "{late:?}");
    };
    join_all((1..=20).map(race)).await;
    assert_eq!(world.count("ticket_seat WHERE seat >= 20").await, 20);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_show_is_not_renumbered_under_a_hold() {
    let world = two_instances(json!({})).await;
    world
        .put_screen(
            "two",
            json!([{"name": "All", "rows": [{"label": "Z", "category": "Gold", "seats": 5}]}]),
        )
        .await
        .expect(201);
    for round in 0..15 {
        let show = format!("show-{round}");
        world.put_show(&show, json!({})).await.expect(201);
        world
            .public_on(1)
            .get(&format!("/v1/shows/{show}/seatmap"))
            .await
            .expect(200);
        let fan = world.fan_on(1, "asha");
        let (hold, moved) = tokio::join!(
            fan.request_hold(&show, json!({"seats": ["A1"]})),
            world.put_show(&show, json!({"screen_id": "two"}))
        );
        assert!(
            matches!((hold.status, moved.status), (201, 409) | (422 | 503, 200)),
            "{hold:?} {moved:?}"
        );
    }
    assert_eq!(
        world
            .count("booking WHERE show_key NOT IN (SELECT key FROM show)")
            .await,
        0
    );
}

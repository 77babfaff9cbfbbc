//! Changes that share a commit: what they see of each other, what it costs, and what one of them
//! cannot do to the rest. `meeting.rs` has the pairs that also race across instances.

use std::cell::Cell;

use futures_util::future::join_all;
use sqlx::{AssertSqlSafe, Executor};

use crate::lifecycle::expired_hold;
use crate::support::*;

/// An expired hold whose expiry has been written, and so will not turn up in a test's batch.
pub async fn recorded_expiry(world: &World, user: &str, seats: &[&str]) -> Value {
    let hold = expired_hold(world, user, seats).await;
    let id = booking_id(&hold);
    let recorded = format!("booking WHERE id = '{id}' AND status = 'EXPIRED'");
    eventually(1, async || world.count(&recorded).await).await;
    hold
}

/// Each seat of row A is held by a fan of its own.
async fn hold_each(world: &World, numbers: impl Iterator<Item = usize>) -> Vec<Value> {
    join_all(numbers.map(async |number| {
        world
            .fan(&format!("fan-{number}"))
            .hold(&[&format!("A{number}")])
            .await
            .expect(201)
    }))
    .await
}

#[tokio::test]
async fn two_late_payments_in_one_batch_cannot_pass_the_cap_together() {
    let world = World::with_show(json!({"max_seats_per_user": 1})).await;
    let asha = world.fan("asha");
    let one = recorded_expiry(&world, "asha", &["A1"]).await;
    let other = recorded_expiry(&world, "asha", &["A2"]).await;
    let [first, second] = world
        .in_one_batch(asha.confirm(&one), asha.confirm(&other))
        .await;

    first.expect(200);
    second.refused(409, "HOLD_LOST");
    world.fan("ravi").buy(&["A2"]).await;
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_release_makes_room_under_the_cap_for_a_late_payment_in_its_batch() {
    let world = World::with_show(json!({"max_seats_per_user": 1})).await;
    let asha = world.fan("asha");
    let late = recorded_expiry(&world, "asha", &["A1"]).await;
    let newer = asha.hold(&["A2"]).await.expect(201);
    let [release, confirm] = world
        .in_one_batch(asha.release(&newer), asha.confirm(&late))
        .await;

    release.expect(200);
    assert_eq!(confirm.expect(200)["status"], "CONFIRMED");
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_release_gives_a_codes_last_use_to_the_next_in_its_batch() {
    let world = World::new().await;
    let admin = world.admin();
    admin
        .put(
            "/v1/promo-codes/last",
            json!({"percent_off": 50, "max_uses": 1}),
        )
        .await
        .expect(201);
    let holds = hold_each(&world, 1..=2).await;
    let code = json!({"code": "last"});
    admin
        .act(&holds[0], "promo", code.clone())
        .await
        .expect(200);
    let [release, promo] = world
        .in_one_batch(
            admin.release(&holds[0]),
            admin.act(&holds[1], "promo", code),
        )
        .await;

    release.expect(200);
    assert_eq!(promo.expect(200)["amount"], 32_500);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_change_that_fails_costs_the_rest_of_its_batch_nothing() {
    let world = World::new().await;
    let admin = world.admin();
    let holds = hold_each(&world, 1..=8).await;
    let faulty = &holds[2];
    world.fail_changes_to(faulty).await;
    let answers = world
        .all_in_one_batch(holds.iter().map(|hold| admin.confirm(hold)))
        .await;

    for (hold, answer) in holds.iter().zip(answers) {
        let events = if hold == faulty {
            answer.refused(500, "INTERNAL");
            json!([])
        } else {
            answer.expect(200);
            json!(["confirmed"])
        };
        assert_eq!(column(&admin.read(hold).await["history"], "type"), events);
    }
    assert!(world.metric("hotseat_change_batches_split_total").await > 0.0);
    world.assert_audit_is_clean();

    world.stop_failing_changes().await;
    assert_eq!(
        admin.confirm(faulty).await.expect(200)["status"],
        "CONFIRMED"
    );
    world.assert_audit_is_clean();
}

/// Confirms eight holds in one batch, while the row of `table` whose `owner` is one of them is locked.
async fn confirm_around_a_locked_row(world: &World, table: &str, owner: &str) {
    let admin = world.admin();
    let holds = hold_each(world, 1..=8).await;
    let locked = booking_id(&holds[2]);
    let lock = format!("BEGIN; SELECT FROM {table} WHERE {owner} = '{locked}' FOR UPDATE");
    let mut db = world.database().await;
    db.execute(AssertSqlSafe(lock)).await.unwrap();

    let others_answered = Cell::new(0_usize);
    let confirms = holds.iter().map(async |hold| {
        let answer = admin.confirm(hold).await;
        if booking_id(hold) != locked {
            others_answered.set(others_answered.get() + 1);
        }
        answer
    });
    let unlock = async {
        eventually(holds.len() - 1, async || others_answered.get()).await;
        drop(db);
    };
    let (answers, ()) = tokio::join!(world.all_in_one_batch(confirms), unlock);

    for answer in answers {
        assert_eq!(answer.expect(200)["status"], "CONFIRMED");
    }
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_locked_booking_holds_up_no_other() {
    let world = World::new().await;
    confirm_around_a_locked_row(&world, "booking", "id").await;
    assert!(world.metric("hotseat_changes_put_off_total").await > 0.0);
}

#[tokio::test]
async fn a_locked_seat_holds_up_no_other_booking() {
    let world = World::new().await;
    confirm_around_a_locked_row(&world, "show_seat", "owner").await;
    assert!(world.metric("hotseat_change_batches_split_total").await > 0.0);
}

#[tokio::test]
async fn a_hundred_confirms_take_five_round_trips() {
    let mut world = World::empty().await;
    let round_trips = world.count_round_trips();
    world.start_instance();
    world.publish_cinema(json!({})).await;
    world
        .put_screen(
            "big",
            json!([{"name": "All", "rows": [{"label": "A", "category": "Gold", "seats": 300}]}]),
        )
        .await
        .expect(201);
    world
        .put_show("night", json!({"screen_id": "big"}))
        .await
        .expect(200);
    let admin = world.admin();

    // With two writers, one of three batches finds its statements prepared.
    let mut counts = Vec::new();
    for batch in 0..3 {
        let holds = hold_each(&world, (1..=100).map(|seat| batch * 100 + seat)).await;
        let mark = format!("batch-{batch}-payment");
        let confirms = holds.iter().map(async |hold| {
            let reference = format!("{mark}-{}", booking_id(hold));
            admin.pay(hold, &reference).await
        });
        for answer in world.all_in_one_batch(confirms).await {
            answer.expect(200);
        }
        counts.push(round_trips.of_transactions_with(&mark));
    }
    assert!(matches!(counts.iter().min(), Some(1..=5)), "{counts:?}");
    world.assert_audit_is_clean();
}

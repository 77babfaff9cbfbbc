use chrono::TimeDelta;

use crate::holds::time;
use crate::support::*;

/// A hold on a show whose later holds last as usual, returned once it has expired.
pub async fn expired_hold(world: &World, user: &str, seats: &[&str]) -> Value {
    world
        .patch_show(json!({"hold_seconds": 1}))
        .await
        .expect(200);
    let hold = world.fan(user).hold(seats).await.expect(201);
    world
        .patch_show(json!({"hold_seconds": null}))
        .await
        .expect(200);
    eventually("EXPIRED", async || {
        world.fan(user).read(&hold).await["status"].take()
    })
    .await;
    hold
}

#[tokio::test]
async fn every_change_is_in_the_history() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1"]).await.expect(201);
    let hold = asha.swap(&hold, &["C1"]).await.expect(200);
    asha.act(&hold, "extend", Value::Null).await.expect(200);
    asha.pay(&hold, "upi-1").await.expect(200);
    world
        .admin()
        .act(&hold, "cancel", json!({"reason": "projector\nbroke"}))
        .await
        .expect(200);

    let record = asha.read(&hold).await;
    let history = &record["history"];
    assert_eq!(
        column(history, "type"),
        json!(["seats_swapped", "extended", "confirmed", "cancelled"])
    );
    assert_eq!(
        column(history, "by"),
        json!(["booking", "booking", "booking", "admin"])
    );
    assert_eq!(
        (&history[0]["from"], &history[0]["to"]),
        (&json!(["A1"]), &json!(["C1"]))
    );
    assert_eq!(history[3]["reason"], "projector\nbroke");
    assert_eq!(
        column(&record["payments"], "payment_reference"),
        json!(["upi-1"])
    );
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn freed_seats_can_be_held_at_once_on_another_instance() {
    let mut world = World::new().await;
    let other = world.start_instance();
    let asha = world.fan("asha");
    let ravi = world.fan_on(other, "ravi");
    for _ in 0..20 {
        let hold = asha.hold(&["A1", "A2"]).await.expect(201);
        world
            .fan_on(other, "asha")
            .swap(&hold, &["A2", "A3"])
            .await
            .expect(200);
        ravi.release(&ravi.hold(&["A1"]).await.expect(201))
            .await
            .expect(200);
        asha.release(&hold).await.expect(200);
        let sale = ravi.buy(&["A2", "A3"]).await;
        world
            .admin()
            .act(&sale, "cancel", Value::Null)
            .await
            .expect(200);
    }
    assert_eq!(world.metric("hotseat_backstop_refusals_total").await, 0.0);
}

#[tokio::test]
async fn a_swap_is_all_or_nothing() {
    let world = World::new().await;
    let hold = world.fan("asha").hold(&["A1", "A2"]).await.expect(201);
    world.fan("ravi").hold(&["A4"]).await.expect(201);

    let refusal = world
        .fan("asha")
        .swap(&hold, &["A3", "A4"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(refusal["seats"], json!(["A4"]));
    assert_eq!(world.fan("asha").read(&hold).await["seats"], hold["seats"]);
    world
        .fan("mina")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    world.fan("mina").hold(&["A3"]).await.expect(201);
}

#[tokio::test]
async fn a_hold_is_extended_once_and_kept_to_the_ceiling_once() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1"]).await.expect(201);
    let extended = asha.act(&hold, "extend", Value::Null).await.expect(200);
    assert_eq!(
        time(&extended["hold_expires_at"]) - time(&hold["hold_expires_at"]),
        TimeDelta::seconds(300)
    );
    assert_eq!(
        asha.act(&hold, "extend", json!({})).await.expect(200),
        extended
    );

    let pending = asha
        .act(&hold, "extend", json!({"payment_pending": true}))
        .await
        .expect(200);
    let since = time(&asha.read(&hold).await["history"][1]["at"]);
    assert_eq!(
        time(&pending["hold_expires_at"]) - since,
        TimeDelta::seconds(1800)
    );
    assert_eq!(
        asha.act(&hold, "extend", json!({"payment_pending": true}))
            .await
            .expect(200),
        pending
    );
    asha.swap(&hold, &["A2"])
        .await
        .refused(409, "PAYMENT_PENDING");
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_sale_can_only_be_cancelled_and_only_by_an_admin() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1"]).await.expect(201);
    world
        .admin()
        .act(&hold, "cancel", Value::Null)
        .await
        .refused(409, "NOT_CONFIRMED");
    asha.confirm(&hold).await.expect(200);

    asha.release(&hold).await.refused(409, "ALREADY_CONFIRMED");
    asha.swap(&hold, &["A2"])
        .await
        .refused(409, "ALREADY_CONFIRMED");
    asha.act(&hold, "extend", Value::Null)
        .await
        .refused(409, "ALREADY_CONFIRMED");
    asha.act(&hold, "cancel", Value::Null)
        .await
        .refused(409, "CANCELLATION_NOT_ALLOWED");
    assert_eq!(
        world
            .admin()
            .act(&hold, "cancel", Value::Null)
            .await
            .expect(200)["status"],
        "CANCELLED"
    );

    world.fan("ravi").buy(&["A1"]).await;
    world
        .admin()
        .act(&hold, "cancel", Value::Null)
        .await
        .expect(200);
    asha.release(&hold).await.expect(200);
    world
        .fan("mina")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn the_answer_for_a_payment_never_changes() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let hold = asha.hold(&["A1"]).await.expect(201);
    let short = json!({"payment_reference": "short", "amount": 30000});
    assert_eq!(
        asha.act(&hold, "confirm", short.clone())
            .await
            .refused(409, "AMOUNT_MISMATCH")["amount"],
        65000
    );

    let hold = asha.swap(&hold, &["C1"]).await.expect(200);
    asha.act(&hold, "confirm", short)
        .await
        .refused(409, "AMOUNT_MISMATCH");
    let sale = asha.pay(&hold, "right").await.expect(200);
    assert_eq!(asha.pay(&hold, "right").await.expect(200), sale);
    asha.pay(&hold, "second").await.refused(409, "ALREADY_PAID");

    world
        .admin()
        .act(&hold, "cancel", Value::Null)
        .await
        .expect(200);
    assert_eq!(
        asha.pay(&hold, "right").await.expect(200)["status"],
        "CANCELLED"
    );
    asha.pay(&hold, "second").await.refused(409, "ALREADY_PAID");
    asha.pay(&hold, "third").await.refused(409, "HOLD_LOST");
    asha.pay(&asha.hold(&["C2"]).await.expect(201), "right")
        .await
        .refused(422, "PAYMENT_REFERENCE_REUSED");
}

#[tokio::test]
async fn a_late_payment_gets_all_its_seats_or_none() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let ravi = world.fan("ravi");
    let late = expired_hold(&world, "asha", &["A1", "A2"]).await;
    asha.act(&late, "extend", Value::Null)
        .await
        .refused(409, "HOLD_ENDED");
    asha.swap(&late, &["A3"]).await.refused(409, "HOLD_ENDED");

    let rival = ravi.hold(&["A2"]).await.expect(201);
    asha.pay(&late, "first").await.refused(409, "HOLD_LOST");
    ravi.release(&ravi.hold(&["A1"]).await.expect(201))
        .await
        .expect(200);
    ravi.release(&rival).await.expect(200);
    asha.pay(&late, "first").await.refused(409, "HOLD_LOST");

    assert_eq!(
        asha.pay(&late, "second").await.expect(200)["status"],
        "CONFIRMED"
    );
    ravi.hold(&["A2"]).await.refused(409, "SEATS_UNAVAILABLE");
    assert_eq!(
        column(&asha.read(&late).await["history"], "type"),
        json!(["expired", "payment_refused", "confirmed"])
    );
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn a_late_payment_respects_the_cap_and_a_release() {
    let world = World::with_show(json!({"max_seats_per_user": 2})).await;
    let asha = world.fan("asha");
    let late = expired_hold(&world, "asha", &["A1", "A2"]).await;
    let second = asha.hold(&["A3"]).await.expect(201);
    asha.confirm(&late).await.refused(409, "HOLD_LOST");
    asha.release(&second).await.expect(200);
    asha.confirm(&second).await.refused(409, "HOLD_LOST");
}

#[tokio::test]
async fn a_hold_expires_without_the_sweeper_which_then_records_it_once() {
    let world = World::new().await;
    let mut db = world.database().await;
    sqlx::Executor::execute(&mut db, "BEGIN; LOCK event IN SHARE MODE")
        .await
        .unwrap();
    let hold = expired_hold(&world, "asha", &["A1"]).await;
    world.fan("ravi").hold(&["A1"]).await.expect(201);
    assert_eq!(world.count("booking WHERE status = 'EXPIRED'").await, 0);

    drop(db);
    eventually(1.0, async || world.metric("hotseat_expiries_total").await).await;
    assert_eq!(
        world.fan("asha").release(&hold).await.expect(200)["status"],
        "EXPIRED"
    );
    assert_eq!(
        column(&world.fan("asha").read(&hold).await["history"], "by"),
        json!(["system"])
    );
    world
        .fan("mina")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
}

#[tokio::test]
async fn a_fans_own_new_hold_gives_way_to_their_late_payment() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let late = expired_hold(&world, "asha", &["A1", "A2"]).await;
    let again = asha.hold(&["A2", "A3"]).await.expect(201);
    let rival = world.fan("ravi").hold(&["A1"]).await.expect(201);
    asha.pay(&late, "first").await.refused(409, "HOLD_LOST");
    assert_eq!(asha.read(&again).await["status"], "PENDING_PAYMENT");

    world.fan("ravi").release(&rival).await.expect(200);
    asha.pay(&late, "second").await.expect(200);
    assert_eq!(asha.read(&again).await["status"], "RELEASED");
    world.fan("ravi").hold(&["A3"]).await.expect(201);
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn lowering_a_shows_limits_spares_the_holds_that_exist() {
    let world = World::new().await;
    let asha = world.fan("asha").key("one");
    let hold = asha.hold(&["A1", "A2", "A3"]).await.expect(201);
    world
        .patch_show(json!({"max_seats_per_booking": 2, "max_seats_per_user": 2}))
        .await
        .expect(200);

    assert_eq!(asha.hold(&["A1", "A2", "A3"]).await.expect(200), hold);
    asha.act(&hold, "release", json!({"seats": ["A3"]}))
        .await
        .invalid("unknown field `seats`");
    asha.confirm(&hold).await.expect(200);
}

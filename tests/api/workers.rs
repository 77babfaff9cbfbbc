//! A background loop whose query fails says so, and goes on.

use hotseat::dev::sandbox::Action;

use crate::batches::recorded_expiry;
use crate::support::*;
use crate::waitlist::{WAITLIST, sell_out};

/// Takes the table away until the worker's failure has been counted and logged.
async fn make_fail(world: &World, worker: &str, table: &str) {
    let errors = format!(r#"hotseat_worker_errors_total{{worker="{worker}"}}"#);
    assert_eq!(world.metric(&errors).await, 0.0);
    world
        .sql(&format!("ALTER TABLE {table} RENAME TO mislaid"))
        .await;
    eventually(true, async || world.metric(&errors).await > 0.0).await;
    eventually(true, async || {
        world
            .logged("a worker failed")
            .iter()
            .any(|line| line["worker"] == worker)
    })
    .await;
    world
        .sql(&format!("ALTER TABLE mislaid RENAME TO {table}"))
        .await;
}

#[tokio::test]
async fn expiry_goes_on_after_a_failure() {
    let world = World::new().await;
    make_fail(&world, "expiry", "booking").await;
    recorded_expiry(&world, "asha", &["A1"]).await;
}

#[tokio::test]
async fn publishing_events_goes_on_after_a_failure() {
    let world = World::new().await;
    make_fail(&world, "events", "unpublished_events").await;
    world.fan("asha").buy(&["A1"]).await;
    eventually(1, async || world.count("feed").await).await;
}

#[tokio::test]
async fn passing_on_offers_goes_on_after_a_failure() {
    let world = World::with_show(json!({"waitlist": true, "waitlist_offer_seconds": 2})).await;
    make_fail(&world, "offers", "waitlist").await;
    let sale = sell_out(&world).await;
    for user in ["asha", "ravi"] {
        let wish = json!({"count": 1});
        world.fan(user).post(WAITLIST, wish).await.expect(201);
    }
    world
        .admin()
        .act(&sale, "cancel", json!({"seats": ["A1"]}))
        .await
        .expect(200);
    eventually(2, async || {
        world.count("waitlist WHERE offer IS NOT NULL").await
    })
    .await;
}

#[tokio::test]
async fn an_outbox_queue_goes_on_after_a_failure() {
    let world = World::new().await;
    let asha = world.fan("asha");
    let sale = asha.buy(&["A1"]).await;
    make_fail(&world, "cancelled_shows", "outbox").await;
    world
        .admin()
        .post("/v1/shows/night/cancel", Value::Null)
        .await
        .expect(200);
    eventually("CANCELLED", async || {
        asha.read(&sale).await["status"].take()
    })
    .await;
    world.assert_audit_is_clean();
}

#[tokio::test]
async fn checking_payments_goes_on_after_a_failure() {
    let shop = Shop::new("stripe", json!({})).await;
    let (hold, payment) = shop.checkout(&["A1"]).await;
    shop.act(&payment, Action::Pay);
    make_fail(&shop.world, "payment_checks_stripe", "payment").await;
    shop.world.sql("UPDATE payment SET check_at = now()").await;
    eventually("CONFIRMED", async || shop.status(&hold).await).await;
    shop.world.assert_audit_is_clean();
}

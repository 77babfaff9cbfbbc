use chrono::TimeDelta;
use futures_util::future::join_all;
use hotseat::dev::sandbox::{Action, Sandbox, Stage};

use crate::holds::time;
use crate::support::*;

on_both_gateways!(
    a_payment_gives_the_grace_once_and_ends_as_a_sale,
    a_double_tap_makes_one_payment,
    a_start_whose_answer_is_lost_makes_one_payment,
    the_webhook_may_overtake_the_start,
    five_copies_of_a_success_make_one_sale,
    failure_and_success_may_come_in_any_order,
    paying_twice_makes_one_sale_and_one_refund,
    a_payment_for_a_hold_that_has_changed_is_refunded,
    foreign_unknown_and_forged_webhooks_change_nothing,
    a_capture_of_the_wrong_amount_or_currency_is_refunded,
    a_silent_gateway_is_asked,
    seats_are_kept_while_money_is_in_flight_and_no_longer: {"hold_seconds": 3, "payment_grace_seconds": 0},
    a_late_payment_gets_all_its_seats_or_a_refund: {"hold_seconds": 3, "payment_grace_seconds": 0, "payment_ceiling_seconds": 1},
    a_refused_payment_keeps_no_seats_past_the_fans_time: {"hold_seconds": 4, "payment_grace_seconds": 0},
    a_payment_that_comes_after_the_show_is_refunded: {"hold_seconds": 3, "payment_grace_seconds": 0, "payment_ceiling_seconds": 1},
    paying_late_gets_no_second_use_of_a_code: {"hold_seconds": 3, "payment_grace_seconds": 0, "payment_ceiling_seconds": 1},
    a_total_below_the_minimum_is_not_sent_to_the_gateway: {"prices": {"Gold": 20, "Silver": 0}},
);

async fn a_payment_gives_the_grace_once_and_ends_as_a_sale(shop: Shop) {
    let (hold, payment) = shop.checkout(&["A1", "A2"]).await;
    let handle = if shop.gateway == "stripe" {
        "client_secret"
    } else {
        "order_id"
    };
    assert!(
        payment["checkout"][handle]
            .as_str()
            .unwrap()
            .starts_with(reference(&payment))
    );
    assert_eq!(
        (
            shop.order(&payment).amount,
            shop.order(&payment).currency.to_uppercase()
        ),
        (130_000, "INR".into())
    );

    let paying = shop.asha.read(&hold).await;
    assert_eq!(
        time(&paying["hold_expires_at"]) - time(&hold["hold_expires_at"]),
        TimeDelta::seconds(300)
    );
    assert_eq!(
        time(&paying["seats_kept_until"]) - time(&payment["created_at"]),
        TimeDelta::seconds(1800)
    );
    shop.start(&hold, "again").await.expect(201);
    let extended = shop
        .asha
        .act(&hold, "extend", Value::Null)
        .await
        .expect(200);
    assert_eq!(
        [&extended["hold_expires_at"], &extended["seats_kept_until"]],
        [&paying["hold_expires_at"], &paying["seats_kept_until"]]
    );

    // This time the sandbox delivers its own webhooks.
    shop.behave(|behaviour| (behaviour.webhook_copies, behaviour.webhook_jitter_ms) = (2, 50));
    shop.act(&payment, Action::Pay);
    eventually("CONFIRMED", async || shop.status(&hold).await).await;
    shop.start(&hold, "after")
        .await
        .refused(409, "ALREADY_CONFIRMED");
    let found = shop
        .world
        .admin()
        .get(&format!(
            "/v1/bookings?payment_reference={}",
            reference(&payment)
        ))
        .await
        .expect(200);
    assert_eq!(found["items"][0]["booking_id"], hold["booking_id"]);
    shop.assert_refunded(&payment, &[]).await;
}

async fn a_double_tap_makes_one_payment(shop: Shop) {
    let hold = shop.asha.hold(&["A1"]).await.expect(201);
    let taps = join_all((0..5).map(|_| shop.start(&hold, "tap"))).await;
    assert_eq!(taps.iter().filter(|tap| tap.status == 201).count(), 1);
    assert!(
        taps.iter()
            .all(|tap| tap.body == taps[0].body && tap.body["checkout"].is_object())
    );
    assert_eq!(shop.world.count("payment").await, 1);

    shop.asha
        .key("tap")
        .act(&hold, "payments", json!({"method": "upi"}))
        .await
        .refused(422, "IDEMPOTENCY_KEY_REUSED");
    shop.start(&shop.asha.hold(&["A2"]).await.expect(201), "tap")
        .await
        .refused(422, "IDEMPOTENCY_KEY_REUSED");
    shop.asha
        .act(&hold, "payments", Value::Null)
        .await
        .invalid("Idempotency-Key");
    shop.world
        .fan("ravi")
        .key("tap")
        .act(&hold, "payments", Value::Null)
        .await
        .refused(404, "NOT_FOUND");
    shop.asha.release(&hold).await.expect(200);
    shop.start(&hold, "new").await.refused(409, "HOLD_ENDED");
}

async fn a_start_whose_answer_is_lost_makes_one_payment(shop: Shop) {
    let hold = shop.asha.hold(&["A1"]).await.expect(201);
    shop.behave(|behaviour| behaviour.down = true);
    shop.start(&hold, "one").await.refused(503, "UNAVAILABLE");
    assert_eq!(shop.world.count("payment WHERE reference IS NULL").await, 1);

    shop.behave(|behaviour| behaviour.answer_delay_ms = 60_000);
    let recover = async {
        eventually(1, async || shop.sandbox.books().orders.len()).await;
        shop.behave(|_| {});
    };
    let payment = tokio::join!(shop.start(&hold, "one"), recover)
        .0
        .expect(200);
    assert_eq!(
        shop.sandbox.books().orders.keys().collect::<Vec<_>>(),
        [reference(&payment)]
    );
}

async fn the_webhook_may_overtake_the_start(shop: Shop) {
    let hold = shop.asha.hold(&["A1"]).await.expect(201);
    shop.behave(|behaviour| behaviour.answer_delay_ms = 60_000);
    let overtake = async {
        eventually(1, async || shop.sandbox.books().orders.len()).await;
        let id = shop.sandbox.books().orders.keys().next().cloned();
        shop.pay(&json!({"payment_reference": id})).await;
        assert_eq!(shop.status(&hold).await, "CONFIRMED");
        shop.behave(|_| {});
    };
    assert_eq!(
        tokio::join!(shop.start(&hold, "one"), overtake)
            .0
            .expect(201)["outcome"],
        "ACCEPTED"
    );
    assert_eq!(shop.world.count("payment").await, 1);
}

async fn five_copies_of_a_success_make_one_sale(shop: Shop) {
    let (hold, payment) = shop.checkout(&["A1", "A2"]).await;
    let events = Sandbox::events(&(shop.act(&payment, Action::Pay), None));
    let check = format!(
        "/v1/payments/{}/check",
        payment["payment_id"].as_str().unwrap()
    );
    let copies = join_all(
        events
            .iter()
            .cycle()
            .take(10)
            .map(|event| shop.send_webhook(event)),
    );
    let (answers, checked) = tokio::join!(copies, shop.asha.post(&check, Value::Null));

    assert!(answers.iter().all(|answer| answer.status == 200));
    assert_eq!(checked.expect(200)["booking"]["status"], "CONFIRMED");
    assert_eq!(
        shop.events(&hold).await,
        json!(["payment_started", "confirmed"])
    );
    shop.assert_refunded(&payment, &[]).await;
}

async fn failure_and_success_may_come_in_any_order(shop: Shop) {
    let (hold, payment) = shop.checkout(&["A1"]).await;
    let check = format!(
        "/v1/payments/{}/check",
        payment["payment_id"].as_str().unwrap()
    );
    let in_flight = shop.act(&payment, Action::Stall);
    let failed = shop.act(&payment, Action::Decline);
    shop.tell(&in_flight).await;
    shop.tell(&failed).await;
    assert_eq!(
        shop.asha.post(&check, Value::Null).await.expect(200)["booking"]["status"],
        "PENDING_PAYMENT"
    );
    shop.world
        .fan("ravi")
        .post(&check, Value::Null)
        .await
        .refused(404, "NOT_FOUND");

    shop.pay(&payment).await;
    shop.tell(&failed).await;
    assert_eq!(shop.status(&hold).await, "CONFIRMED");
}

async fn paying_twice_makes_one_sale_and_one_refund(shop: Shop) {
    let (hold, first) = shop.checkout(&["A1"]).await;
    let second = shop.start(&hold, "other-tab").await.expect(201);
    tokio::join!(shop.pay(&first), shop.pay(&second));

    eventually(json!([[65000, "SUCCEEDED"]]), async || {
        shop.refunds(&hold).await
    })
    .await;
    assert_eq!(
        shop.order(&first).refunded() + shop.order(&second).refunded(),
        65_000
    );
    assert_eq!(
        (
            shop.status(&hold).await,
            shop.world.count("ticket_seat").await
        ),
        (json!("CONFIRMED"), 1)
    );
}

async fn a_payment_for_a_hold_that_has_changed_is_refunded(shop: Shop) {
    let (released, payment) = shop.checkout(&["A1"]).await;
    shop.asha.release(&released).await.expect(200);
    shop.pay(&payment).await;
    shop.assert_refunded(&payment, &[65_000]).await;
    assert_eq!(shop.status(&released).await, "RELEASED");

    let (swapped, payment) = shop.checkout(&["A2"]).await;
    shop.asha.swap(&swapped, &["C1"]).await.expect(200);
    shop.pay(&payment).await;
    shop.assert_refunded(&payment, &[65_000]).await;
    assert_eq!(shop.status(&swapped).await, "PENDING_PAYMENT");

    let payment = shop.start(&swapped, "new-amount").await.expect(201);
    let success = shop.act(&payment, Action::Pay);
    shop.tell(&success).await;
    shop.world
        .admin()
        .act(&swapped, "cancel", Value::Null)
        .await
        .expect(200);
    shop.assert_refunded(&payment, &[30_000]).await;
    shop.tell(&success).await;
    shop.assert_refunded(&payment, &[30_000]).await;
    assert_eq!(shop.status(&swapped).await, "CANCELLED");
}

async fn foreign_unknown_and_forged_webhooks_change_nothing(shop: Shop) {
    let (hold, payment) = shop.checkout(&["A1"]).await;
    let mut ours = shop.order(&payment);
    ours.stage = Stage::Captured;
    let success = Sandbox::events(&(ours.clone(), None)).pop().unwrap();

    // Another shop's, even one that bears our payment's id.
    shop.send_webhook(&success.replace(reference(&payment), "theirs_1"))
        .await
        .expect(200);
    shop.send_webhook(r#"{"type": "customer.created", "event": "settlement.processed"}"#)
        .await
        .expect(200);
    let (header, signature) = shop.sandbox.sign(ours.provider, "another body");
    for sender in [
        shop.world.public(),
        shop.world.public().header(header, &signature),
    ] {
        let forged = sender
            .try_send(
                "POST",
                &format!("/v1/webhooks/{}", shop.gateway),
                success.clone(),
            )
            .await;
        forged.unwrap().refused(400, "BAD_SIGNATURE");
    }
    assert_eq!(shop.events(&hold).await, json!(["payment_started"]));
}

async fn a_capture_of_the_wrong_amount_or_currency_is_refunded(shop: Shop) {
    for (seat, amount, currency) in [("A1", 64_999, "INR"), ("A2", 65_000, "USD")] {
        let (hold, payment) = shop.checkout(&[seat]).await;
        shop.sandbox
            .books()
            .orders
            .entry(reference(&payment).into())
            .and_modify(|order| (order.amount, order.currency) = (amount, currency.into()));
        shop.pay(&payment).await;
        shop.assert_refunded(&payment, &[amount]).await;
        assert_eq!(shop.status(&hold).await, "PENDING_PAYMENT");
    }
}

async fn a_silent_gateway_is_asked(mut shop: Shop) {
    shop.world
        .restart_with(&[("HOTSEAT_PAYMENT_CHECK_SECONDS", "1")]);
    shop.asha = shop.world.fan("asha");
    let (hold, payment) = shop.checkout(&["A1"]).await;
    shop.act(&payment, Action::Pay);
    eventually("CONFIRMED", async || shop.status(&hold).await).await;
}

async fn seats_are_kept_while_money_is_in_flight_and_no_longer(shop: Shop) {
    let (stalled, in_flight) = shop.checkout(&["A1"]).await;
    shop.act(&in_flight, Action::Stall);
    shop.start(&stalled, "untouched").await.expect(201);
    let (declined, failed) = shop.checkout(&["A2"]).await;
    shop.act(&failed, Action::Decline);

    eventually("EXPIRED", async || shop.status(&declined).await).await;
    eventually(201, async || {
        shop.world.fan("ravi").hold(&["A2"]).await.status
    })
    .await;
    assert_eq!(
        shop.order(&failed).stage,
        if shop.gateway == "stripe" {
            Stage::Cancelled
        } else {
            Stage::Declined
        }
    );
    eventually(2, async || {
        shop.world.count("payment WHERE status = 'ABANDONED'").await
    })
    .await;
    shop.world
        .fan("mina")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    shop.start(&stalled, "too-late")
        .await
        .refused(409, "HOLD_ENDED");

    shop.pay(&in_flight).await;
    assert_eq!(
        shop.events(&stalled).await,
        json!(["payment_started", "payment_started", "confirmed"])
    );
}

async fn a_late_payment_gets_all_its_seats_or_a_refund(shop: Shop) {
    let mut late = Vec::new();
    for seats in [["A1", "A2"], ["B1", "B2"]] {
        late.push(shop.checkout(&seats).await);
        shop.act(&late.last().unwrap().1, Action::Stall);
    }
    eventually("EXPIRED", async || shop.status(&late[1].0).await).await;
    shop.world.fan("ravi").buy(&["B2"]).await;

    for ((hold, payment), status, refunds) in [
        (&late[0], "CONFIRMED", &[][..]),
        (&late[1], "EXPIRED", &[130_000]),
    ] {
        shop.pay(payment).await;
        shop.assert_refunded(payment, refunds).await;
        assert_eq!(shop.status(hold).await, status);
    }
    shop.world.fan("mina").hold(&["B1"]).await.expect(201);
}

async fn a_refused_payment_keeps_no_seats_past_the_fans_time(shop: Shop) {
    let (hold, payment) = shop.checkout(&["A1"]).await;
    shop.asha.swap(&hold, &["C1"]).await.expect(200);
    shop.pay(&payment).await;
    eventually("EXPIRED", async || shop.status(&hold).await).await;
    shop.assert_refunded(&payment, &[65_000]).await;
}

async fn a_payment_that_comes_after_the_show_is_refunded(shop: Shop) {
    let (hold, payment) = shop.checkout(&["A1"]).await;
    shop.act(&payment, Action::Stall);
    shop.world
        .patch_show(json!({"starts_at": "2020-01-01T20:00:00Z"}))
        .await
        .expect(200);
    eventually("EXPIRED", async || shop.status(&hold).await).await;
    shop.pay(&payment).await;
    shop.assert_refunded(&payment, &[65_000]).await;
}

async fn paying_late_gets_no_second_use_of_a_code(shop: Shop) {
    let once = json!({"percent_off": 10, "max_uses_per_user": 1});
    shop.world
        .admin()
        .put("/v1/promo-codes/ONCE", once)
        .await
        .expect(201);
    let mut payments = Vec::new();
    for seat in ["A1", "A2"] {
        let hold = shop.asha.hold(&[seat]).await.expect(201);
        shop.asha
            .act(&hold, "promo", json!({"code": "once"}))
            .await
            .expect(200);
        payments.push(shop.start(&hold, seat).await.expect(201));
        shop.act(payments.last().unwrap(), Action::Stall);
        eventually("EXPIRED", async || shop.status(&hold).await).await;
    }
    for (payment, refunds) in payments.iter().zip([&[][..], &[58_500]]) {
        shop.pay(payment).await;
        shop.assert_refunded(payment, refunds).await;
    }
}

async fn a_total_below_the_minimum_is_not_sent_to_the_gateway(shop: Shop) {
    let cheap = shop.asha.hold(&["A1"]).await.expect(201);
    shop.start(&cheap, "one")
        .await
        .refused(409, "AMOUNT_NOT_PAYABLE");

    let free = shop.asha.hold(&["C1"]).await.expect(201);
    let payment = shop.start(&free, "two").await.expect(201);
    assert_eq!(
        (&payment["checkout"], shop.status(&free).await),
        (&Value::Null, json!("CONFIRMED"))
    );
    assert_eq!(
        shop.start(&free, "two").await.expect(200)["payment_id"],
        payment["payment_id"]
    );
    assert!(shop.sandbox.books().orders.is_empty());
}

#[tokio::test]
async fn a_test_show_uses_no_live_gateway_and_serve_has_none_by_default() {
    let mut world = World::with_show(json!({"test": true})).await;
    let hold = world.fan("asha").hold(&["A1"]).await.expect(201);
    world
        .fan("asha")
        .key("one")
        .act(&hold, "payments", Value::Null)
        .await
        .refused(409, "NO_GATEWAY");
    world
        .public()
        .post("/v1/webhooks/stripe", json!({}))
        .await
        .refused(404, "NOT_FOUND");

    let (sandbox, _sandbox_runs) = Sandbox::start().unwrap();
    world.settings.extend(
        sandbox
            .settings()
            .into_iter()
            .filter(|(name, _)| name.contains("STRIPE")),
    );
    world.set("HOTSEAT_STRIPE_SECRET_KEY", "sk_live_x");
    let live = world.start_instance();
    let refusal = world
        .fan_on(live, "asha")
        .key("one")
        .act(&hold, "payments", Value::Null)
        .await
        .refused(409, "NO_GATEWAY");
    assert!(refusal["message"].as_str().unwrap().contains("test show"));

    world.set("HOTSEAT_STRIPE_WEBHOOK_SECRET", "");
    assert!(
        String::from_utf8(world.run(&["serve"]).stderr)
            .unwrap()
            .contains("HOTSEAT_STRIPE_WEBHOOK_SECRET")
    );
}

#[tokio::test]
async fn a_fan_can_pay_on_the_sandboxs_page() {
    let shop = Shop::new("stripe", json!({})).await;
    let (_, payment) = shop.checkout(&["A1"]).await;
    let page = payment["checkout"]["sandbox_url"]
        .as_str()
        .unwrap()
        .strip_prefix(&format!("http://{}", shop.sandbox.address))
        .unwrap();
    let browser = Client::new(shop.sandbox.address);
    assert!(
        browser
            .get(page)
            .await
            .expect(200)
            .as_str()
            .unwrap()
            .contains(&format!(r#"formaction="{page}/pay""#))
    );
    browser
        .post(&format!("{page}/pay"), Value::Null)
        .await
        .expect(303);
    assert_eq!(shop.order(&payment).stage, Stage::Captured);
}

//! Two changes that depend on each other end the same way in one batch as on two instances.

use crate::batches::recorded_expiry;
use crate::support::*;
use crate::waitlist::WAITLIST;

/// A world in which two changes meet.
struct Race {
    world: World,
    /// Where the second change goes. The first always goes to instance 0.
    second_instance: usize,
}

impl Race {
    async fn new(instances: usize, terms: Value) -> Self {
        let mut world = World::with_show(terms).await;
        for _ in 1..instances {
            world.start_instance();
        }
        Self {
            world,
            second_instance: instances - 1,
        }
    }

    fn first(&self) -> Client {
        self.world.admin()
    }

    fn second(&self) -> Client {
        self.world
            .public_on(self.second_instance)
            .bearer(&self.world.secrets.admin_key)
    }

    /// `first` changes `booking`, and has not committed when `second` arrives.
    async fn run(
        &self,
        booking: &Value,
        first: impl Future<Output = Answer>,
        second: impl Future<Output = Answer>,
    ) -> [Answer; 2] {
        if self.second_instance == 0 {
            Box::pin(self.world.in_one_batch(first, second)).await
        } else {
            Box::pin(self.world.overlapping(booking, first, second)).await
        }
    }

    async fn hold(&self, user: &str, seats: &[&str]) -> Value {
        self.world.fan(user).hold(seats).await.expect(201)
    }

    async fn read(&self, booking: &Value) -> Value {
        self.world.admin().read(booking).await
    }

    async fn events(&self, booking: &Value) -> Value {
        column(&self.read(booking).await["history"], "type")
    }
}

/// Makes two tests of `async fn $name(race: Race)`.
macro_rules! in_one_batch_and_on_two_instances {
    ($($name:ident $(: $terms:tt)?),+ $(,)?) => {$(
        mod $name {
            use super::*;

            fn terms() -> Value {
                json!([$($terms,)? {}])[0].take()
            }

            #[tokio::test]
            async fn in_one_batch() {
                super::$name(Race::new(1, terms()).await).await;
            }

            #[tokio::test]
            async fn on_two_instances() {
                super::$name(Race::new(2, terms()).await).await;
            }
        }
    )+};
}

in_one_batch_and_on_two_instances!(
    of_two_payments_the_first_buys,
    a_repeated_confirm_gets_the_same_sale,
    a_release_after_a_confirm_is_refused,
    a_confirm_after_a_release_buys_nothing,
    a_confirm_after_a_swap_buys_the_new_seats,
    a_swap_after_a_confirm_takes_no_seat,
    a_cancellation_after_a_confirm_refunds_it,
    one_reference_buys_one_of_two_bookings,
    a_codes_last_use_goes_to_one_of_two_fans,
    a_fans_one_use_of_a_code_goes_to_one_of_their_holds,
    a_late_payment_and_then_its_rival_hold_sell_a_seat_once,
    a_rival_hold_and_then_the_late_payment_sell_a_seat_once,
    two_cancellations_serve_two_entries_of_the_waitlist: {"waitlist": true},
);

/// The place of the answer that is a 200. The other must be this refusal.
#[track_caller]
fn sole_winner([first, second]: [Answer; 2], status: u16, code: &str) -> usize {
    if first.status == 200 {
        second.refused(status, code);
        0
    } else {
        first.refused(status, code);
        second.expect(200);
        1
    }
}

async fn of_two_payments_the_first_buys(race: Race) {
    let hold = race.hold("asha", &["A1", "A2"]).await;
    let [first, second] = race
        .run(
            &hold,
            race.first().pay(&hold, "first"),
            race.second().pay(&hold, "second"),
        )
        .await;

    first.expect(200);
    second.refused(409, "ALREADY_PAID");
    assert_eq!(
        race.events(&hold).await,
        json!(["confirmed", "payment_refused"])
    );
    race.world.assert_audit_is_clean();
}

async fn a_repeated_confirm_gets_the_same_sale(race: Race) {
    let hold = race.hold("asha", &["A1", "A2"]).await;
    let [first, second] = race
        .run(
            &hold,
            race.first().confirm(&hold),
            race.second().confirm(&hold),
        )
        .await;

    assert_eq!(first.expect(200), second.expect(200));
    assert_eq!(race.events(&hold).await, json!(["confirmed"]));
    assert_eq!(
        column(&race.read(&hold).await["payments"], "outcome"),
        json!(["ACCEPTED"])
    );
    race.world.assert_audit_is_clean();
}

async fn a_release_after_a_confirm_is_refused(race: Race) {
    let hold = race.hold("asha", &["A1"]).await;
    let [confirm, release] = race
        .run(
            &hold,
            race.first().confirm(&hold),
            race.second().release(&hold),
        )
        .await;

    confirm.expect(200);
    release.refused(409, "ALREADY_CONFIRMED");
    race.world
        .fan("ravi")
        .hold(&["A1"])
        .await
        .refused(409, "SEATS_UNAVAILABLE");
    race.world.assert_audit_is_clean();
}

async fn a_confirm_after_a_release_buys_nothing(race: Race) {
    let hold = race.hold("asha", &["A1"]).await;
    let [release, confirm] = race
        .run(
            &hold,
            race.first().release(&hold),
            race.second().confirm(&hold),
        )
        .await;

    assert_eq!(release.expect(200)["status"], "RELEASED");
    confirm.refused(409, "HOLD_LOST");
    race.world.fan("ravi").buy(&["A1"]).await;
    race.world.assert_audit_is_clean();
}

async fn a_confirm_after_a_swap_buys_the_new_seats(race: Race) {
    let hold = race.hold("asha", &["A1"]).await;
    let at_the_new_price = with(hold.clone(), json!({"amount": 30_000}));
    let [swap, confirm] = race
        .run(
            &hold,
            race.first().swap(&hold, &["C1"]),
            race.second().confirm(&at_the_new_price),
        )
        .await;

    assert_eq!(swap.expect(200)["status"], "PENDING_PAYMENT");
    assert_eq!(
        column(&confirm.expect(200)["tickets"], "seat"),
        json!(["C1"])
    );
    let ravi = race.world.fan("ravi");
    ravi.hold(&["C1"]).await.refused(409, "SEATS_UNAVAILABLE");
    ravi.buy(&["A1"]).await;
    race.world.assert_audit_is_clean();
}

async fn a_swap_after_a_confirm_takes_no_seat(race: Race) {
    let hold = race.hold("asha", &["A1"]).await;
    let [confirm, swap] = race
        .run(
            &hold,
            race.first().confirm(&hold),
            race.second().swap(&hold, &["C1"]),
        )
        .await;

    assert_eq!(confirm.expect(200)["seats"], json!(["A1"]));
    swap.refused(409, "ALREADY_CONFIRMED");
    race.world.fan("ravi").buy(&["C1"]).await;
    race.world.assert_audit_is_clean();
}

async fn a_cancellation_after_a_confirm_refunds_it(race: Race) {
    let hold = race.hold("asha", &["A1"]).await;
    let [confirm, cancel] = race
        .run(
            &hold,
            race.first().confirm(&hold),
            race.second().act(&hold, "cancel", Value::Null),
        )
        .await;

    assert_eq!(confirm.expect(200)["status"], "CONFIRMED");
    assert_eq!(cancel.expect(200)["status"], "CANCELLED");
    assert_eq!(
        column(&race.read(&hold).await["refunds"], "amount"),
        json!([65_000])
    );
    race.world.fan("ravi").buy(&["A1"]).await;
    race.world.assert_audit_is_clean();
}

async fn one_reference_buys_one_of_two_bookings(race: Race) {
    let holds = [
        race.hold("asha", &["A1"]).await,
        race.hold("ravi", &["A2"]).await,
    ];
    let answers = race
        .run(
            &holds[0],
            race.first().pay(&holds[0], "shared"),
            race.second().pay(&holds[1], "shared"),
        )
        .await;

    let winner = sole_winner(answers, 422, "PAYMENT_REFERENCE_REUSED");
    let loser = &holds[1 - winner];
    assert_eq!(race.events(&holds[winner]).await, json!(["confirmed"]));
    assert_eq!(race.events(loser).await, json!([]));
    race.first().pay(loser, "its-own").await.expect(200);
    race.world.assert_audit_is_clean();
}

async fn one_of_two_holds_gets_a_code(race: Race, users: [&str; 2], limit: Value) {
    race.world
        .admin()
        .put(
            "/v1/promo-codes/half",
            with(limit, json!({"percent_off": 50})),
        )
        .await
        .expect(201);
    let holds = [
        race.hold(users[0], &["A1"]).await,
        race.hold(users[1], &["A2"]).await,
    ];
    let code = json!({"code": "half"});
    let answers = race
        .run(
            &holds[0],
            race.first().act(&holds[0], "promo", code.clone()),
            race.second().act(&holds[1], "promo", code),
        )
        .await;

    let winner = sole_winner(answers, 409, "PROMO_NOT_USABLE");
    assert_eq!(race.read(&holds[winner]).await["amount"], 32_500);
    assert_eq!(race.read(&holds[1 - winner]).await["amount"], 65_000);
    assert_eq!(race.world.count("promo_use").await, 1);
    race.world.assert_audit_is_clean();
}

async fn a_codes_last_use_goes_to_one_of_two_fans(race: Race) {
    one_of_two_holds_gets_a_code(race, ["asha", "ravi"], json!({"max_uses": 1})).await;
}

async fn a_fans_one_use_of_a_code_goes_to_one_of_their_holds(race: Race) {
    one_of_two_holds_gets_a_code(race, ["asha", "asha"], json!({"max_uses_per_user": 1})).await;
}

/// A fan pays for a hold that has expired, and for their newer hold on one of its seats.
async fn a_late_payment_meets_its_rival(race: Race, late_is_first: bool) {
    let late = recorded_expiry(&race.world, "asha", &["A1", "A2"]).await;
    let rival = race.hold("asha", &["A2", "A3"]).await;
    let holds = if late_is_first {
        [&late, &rival]
    } else {
        [&rival, &late]
    };
    let answers = race
        .run(
            holds[0],
            race.first().confirm(holds[0]),
            race.second().confirm(holds[1]),
        )
        .await;

    let winner = holds[sole_winner(answers, 409, "HOLD_LOST")];
    let (statuses, seat_left) = if *winner == late {
        (json!(["CONFIRMED", "RELEASED"]), "A3")
    } else {
        (json!(["EXPIRED", "CONFIRMED"]), "A1")
    };
    let late = race.read(&late).await;
    let rival = race.read(&rival).await;
    assert_eq!(json!([late["status"], rival["status"]]), statuses);
    race.world.fan("ravi").buy(&[seat_left]).await;
    race.world.assert_audit_is_clean();
}

async fn a_late_payment_and_then_its_rival_hold_sell_a_seat_once(race: Race) {
    a_late_payment_meets_its_rival(race, true).await;
}

async fn a_rival_hold_and_then_the_late_payment_sell_a_seat_once(race: Race) {
    a_late_payment_meets_its_rival(race, false).await;
}

async fn two_cancellations_serve_two_entries_of_the_waitlist(race: Race) {
    let world = &race.world;
    let sales = [
        world.fan("first-buyer").buy(&["C1"]).await,
        world.fan("second-buyer").buy(&["C2"]).await,
    ];
    let rest = world
        .admin()
        .request_hold("night", json!({"count": 58, "together": false}))
        .await
        .expect(201);
    world.admin().confirm(&rest).await.expect(200);
    eventually("SOLD_OUT", async || {
        world.public().get("/v1/shows/night/seatmap").await.body["availability"].take()
    })
    .await;
    for user in ["asha", "ravi", "mina"] {
        let wish = json!({"count": 1});
        world.fan(user).post(WAITLIST, wish).await.expect(201);
    }
    let [first, second] = race
        .run(
            &sales[0],
            race.first().act(&sales[0], "cancel", Value::Null),
            race.second().act(&sales[1], "cancel", Value::Null),
        )
        .await;

    first.expect(200);
    second.expect(200);
    let mut offered = Vec::new();
    for user in ["asha", "ravi"] {
        let entry = world.fan(user).get(WAITLIST).await.expect(200);
        assert_eq!(entry["state"], "OFFERED", "{user}");
        offered.push(entry["booking"]["seats"][0].as_str().unwrap().to_owned());
    }
    offered.sort_unstable();
    assert_eq!(offered, ["C1", "C2"]);
    assert_eq!(
        world.fan("mina").get(WAITLIST).await.expect(200)["state"],
        "WAITING"
    );
    for seat in ["C1", "C2"] {
        world
            .fan("passer-by")
            .hold(&[seat])
            .await
            .refused(409, "SEATS_UNAVAILABLE");
    }
    world.assert_audit_is_clean();
}

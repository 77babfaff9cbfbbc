//! Random calls on two instances, with flushes among them, against a model that keeps only a list of bookings.

use rand::prelude::*;

use crate::support::*;

const SEATS: [&str; 8] = ["A1", "A2", "A3", "A4", "A5", "C1", "C2", "C3"];
const USERS: [&str; 3] = ["asha", "ravi", "mina"];
const CAP: usize = 4;

#[derive(Clone)]
struct Booking {
    answer: Value,
    user: &'static str,
    key: String,
    asked_for: Vec<&'static str>,
    seats: Vec<&'static str>,
    status: &'static str,
}

impl Booking {
    fn is_live(&self) -> bool {
        ["PENDING_PAYMENT", "CONFIRMED"].contains(&self.status)
    }

    fn amount(&self) -> i64 {
        self.seats
            .iter()
            .map(|seat| {
                if seat.starts_with('A') {
                    65_000
                } else {
                    30_000
                }
            })
            .sum()
    }
}

struct Run {
    world: World,
    random: StdRng,
    bookings: Vec<Booking>,
    step: usize,
}

impl Run {
    /// Why `user` cannot have `seats`, leaving the booking `except` out of account.
    fn obstacle(&self, user: &str, seats: &[&str], except: Option<usize>) -> Option<&'static str> {
        let others = || {
            self.bookings
                .iter()
                .enumerate()
                .filter(|(index, other)| other.is_live() && Some(*index) != except)
                .map(|(_, other)| other)
        };
        let has: usize = others()
            .filter(|other| other.user == user)
            .map(|other| other.seats.len())
            .sum();
        if others().any(|other| other.seats.iter().any(|seat| seats.contains(seat))) {
            Some("SEATS_UNAVAILABLE")
        } else {
            (has + seats.len() > CAP).then_some("SEAT_LIMIT_REACHED")
        }
    }

    fn some_seats(&mut self) -> Vec<&'static str> {
        let count = self.random.random_range(1..=3);
        let mut seats: Vec<_> = SEATS.sample(&mut self.random, count).copied().collect();
        seats.sort_unstable();
        seats
    }

    fn client(&mut self, user: &str) -> Client {
        self.world.fan_on(self.random.random_range(0..2), user)
    }

    async fn hold(&mut self) {
        let user = *USERS.choose(&mut self.random).unwrap();
        let seats = self.some_seats();
        let key = self.step.to_string();
        let answer = self.client(user).key(&key).hold(&seats).await;
        let own = self
            .bookings
            .iter()
            .find(|own| (own.user, &own.seats, own.status) == (user, &seats, "PENDING_PAYMENT"));
        match (own, self.obstacle(user, &seats, None)) {
            (Some(own), _) => {
                assert_eq!(answer.expect(200)["booking_id"], own.answer["booking_id"])
            }
            (None, Some(code)) => drop(answer.refused(409, code)),
            (None, None) => {
                let asked_for = seats.clone();
                self.bookings.push(Booking {
                    answer: answer.expect(201),
                    user,
                    key,
                    asked_for,
                    seats,
                    status: "PENDING_PAYMENT",
                });
            }
        }
    }

    async fn change(&mut self, index: usize) {
        let booking = self.bookings[index].clone();
        let Booking {
            answer: hold,
            user,
            status,
            ..
        } = &booking;
        let fan = self.client(user);
        let mut expected = booking.clone();
        let (answer, refusal) = match (self.random.random_range(0..6), *status) {
            (0, _) => {
                expected.seats = self.some_seats();
                let refusal = match *status {
                    "PENDING_PAYMENT" => self.obstacle(user, &expected.seats, Some(index)),
                    "CONFIRMED" => Some("ALREADY_CONFIRMED"),
                    _ => Some("HOLD_ENDED"),
                };
                (fan.swap(hold, &expected.seats).await, refusal)
            }
            (1, _) => {
                expected.status = if *status == "PENDING_PAYMENT" {
                    "RELEASED"
                } else {
                    status
                };
                (
                    fan.release(hold).await,
                    (*status == "CONFIRMED").then_some("ALREADY_CONFIRMED"),
                )
            }
            (2, "EXPIRED") => return self.pay_late(index).await,
            (2, _) => {
                expected.status = "CONFIRMED";
                let refusal = match *status {
                    "CONFIRMED" => Some("ALREADY_PAID"),
                    "RELEASED" | "CANCELLED" => Some("HOLD_LOST"),
                    _ => None,
                };
                (
                    fan.act(
                        hold,
                        "confirm",
                        json!({"payment_reference": self.step.to_string(), "amount": booking.amount()}),
                    )
                    .await,
                    refusal,
                )
            }
            (3, "PENDING_PAYMENT") => return self.expire(index).await,
            (3 | 4, _) => {
                expected.status = "CANCELLED";
                let is_sale = ["CONFIRMED", "CANCELLED"].contains(status);
                (
                    self.world.admin().act(hold, "cancel", Value::Null).await,
                    (!is_sale).then_some("NOT_CONFIRMED"),
                )
            }
            _ => {
                let answer = fan.key(&booking.key).hold(&booking.asked_for).await;
                // The contract lets a repeat of an ended booking be treated as any other request.
                if !booking.is_live()
                    && answer.status != 200
                    && let Some(code) = self.obstacle(user, &booking.asked_for, None)
                {
                    answer.refused(409, code);
                    return;
                }
                assert_eq!(answer.body["booking_id"], hold["booking_id"], "{answer:?}");
                (answer, None)
            }
        };
        if let Some(code) = refusal {
            answer.refused(409, code);
        } else {
            let found = answer.expect(200);
            assert_eq!(
                json!([found["status"], found["seats"], found["amount"]]),
                json!([expected.status, expected.seats, expected.amount()])
            );
            self.bookings[index] = expected;
        }
    }

    async fn pay_late(&mut self, index: usize) {
        let late = self.bookings[index].clone();
        let before = self.bookings.clone();
        for own in self
            .bookings
            .iter_mut()
            .filter(|own| (own.user, own.status) == (late.user, "PENDING_PAYMENT"))
        {
            if own.seats.iter().any(|seat| late.seats.contains(seat)) {
                own.status = "RELEASED";
            }
        }
        let payment = json!({"payment_reference": self.step.to_string(), "amount": late.amount()});
        let answer = self
            .client(late.user)
            .act(&late.answer, "confirm", payment)
            .await;
        if self.obstacle(late.user, &late.seats, None).is_some() {
            answer.refused(409, "HOLD_LOST");
            self.bookings = before;
        } else {
            assert_eq!(answer.expect(200)["status"], "CONFIRMED");
            self.bookings[index].status = "CONFIRMED";
        }
    }

    /// Moves the deadline into the past, which Redis learns by losing everything.
    async fn expire(&mut self, index: usize) {
        let id = self.bookings[index].answer["booking_id"].as_str().unwrap();
        let past = "date_trunc('second', now()) - interval '1 second'";
        let sql = format!(
            "UPDATE booking SET expires_at = {past} WHERE id = '{id}';
             UPDATE show_seat SET taken_until = {past}, version = version + 1 WHERE owner = '{id}'"
        );
        self.world.sql(&sql).await;
        self.world.flush_redis();
        self.bookings[index].status = "EXPIRED";
    }
}

async fn agrees_with_the_model(seed: u64) {
    let mut world = World::with_show(json!({"max_seats_per_user": CAP})).await;
    world.start_instance();
    let mut run = Run {
        world,
        random: StdRng::seed_from_u64(seed),
        bookings: Vec::new(),
        step: 0,
    };
    while run.step < 600 {
        run.step += 1;
        let is_worth_changing =
            |index: &usize| run.bookings[*index].is_live() || index + 4 > run.bookings.len();
        match (
            run.random.random_range(0..20),
            (0..run.bookings.len())
                .filter(is_worth_changing)
                .choose(&mut run.random),
        ) {
            (0, _) => run.world.flush_redis(),
            (1..8, _) | (_, None) => run.hold().await,
            (_, Some(index)) => run.change(index).await,
        }
    }
    let mut taken: Vec<_> = run
        .bookings
        .iter()
        .filter(|booking| booking.is_live())
        .flat_map(|booking| &booking.seats)
        .collect();
    taken.sort_unstable();
    eventually(json!(taken), async || {
        run.world.public().unavailable().await
    })
    .await;
    assert!(
        run.bookings.len() > 30,
        "the run made only {} bookings",
        run.bookings.len()
    );
    run.world.assert_audit_is_clean();
}

#[tokio::test]
async fn seed_1() {
    agrees_with_the_model(1).await;
}

#[tokio::test]
async fn seed_2() {
    agrees_with_the_model(2).await;
}

#[tokio::test]
async fn seed_3() {
    agrees_with_the_model(3).await;
}

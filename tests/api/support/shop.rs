//! A world that takes payments through the sandbox.

use std::sync::Arc;

use hotseat::dev::sandbox::{Action, Behaviour, Order, Sandbox};
use serde_json::{Value, json};
use tokio_util::sync::DropGuard;

use super::{Answer, Client, World, column, eventually};

pub struct Shop {
    pub world: World,
    pub sandbox: Arc<Sandbox>,
    pub gateway: &'static str,
    pub asha: Client,
    _sandbox_runs: DropGuard,
}

/// Makes a test for each gateway of `async fn $name(shop: Shop)`.
macro_rules! on_both_gateways {
    ($($name:ident $(: $terms:tt)?),+ $(,)?) => {$(
        mod $name {
            use super::*;

            fn terms() -> Value {
                json!([$($terms,)? {}])[0].take()
            }

            #[tokio::test]
            async fn stripe() {
                super::$name(Shop::new("stripe", terms()).await).await;
            }

            #[tokio::test]
            async fn razorpay() {
                super::$name(Shop::new("razorpay", terms()).await).await;
            }
        }
    )+};
}
pub(crate) use on_both_gateways;

pub fn reference(payment: &Value) -> &str {
    payment["payment_reference"].as_str().unwrap()
}

impl Shop {
    /// The sandbox is silent, and no worker asks it before a hold's time is up: tests deliver each event.
    pub async fn new(gateway: &'static str, terms: Value) -> Self {
        let mut world = World::empty().await;
        let (sandbox, sandbox_runs) = Sandbox::start().unwrap();
        world.settings.extend(sandbox.settings());
        world.set("HOTSEAT_PAYMENT_CHECK_SECONDS", 3_600);
        world.set("HOTSEAT_GATEWAY_TIMEOUT_MS", 3_000);
        world.start_instance();
        world.publish_cinema(terms).await;
        sandbox.send_webhooks_to(format!("http://{}", world.instances[0].api));
        let shop = Self {
            asha: world.fan("asha"),
            world,
            sandbox,
            gateway,
            _sandbox_runs: sandbox_runs,
        };
        shop.behave(|_| {});
        shop
    }

    pub fn behave(&self, change: impl FnOnce(&mut Behaviour)) {
        let mut behaviour = Behaviour {
            webhook_copies: 0,
            ..Behaviour::default()
        };
        change(&mut behaviour);
        self.sandbox.behave(behaviour);
    }

    pub async fn start(&self, booking: &Value, key: &str) -> Answer {
        let fan = self.world.fan(booking["user_id"].as_str().unwrap());
        fan.key(key)
            .act(booking, "payments", json!({"gateway": self.gateway}))
            .await
    }

    /// Asha's hold, and a payment started for it.
    pub async fn checkout(&self, seats: &[&str]) -> (Value, Value) {
        let hold = self.asha.hold(seats).await.expect(201);
        let payment = self.start(&hold, &seats.concat()).await.expect(201);
        (hold, payment)
    }

    pub fn order(&self, payment: &Value) -> Order {
        self.sandbox.books().orders[reference(payment)].clone()
    }

    /// Returns the payment as the gateway then has it.
    pub fn act(&self, payment: &Value, action: Action) -> Order {
        self.sandbox
            .books()
            .act(reference(payment), action)
            .unwrap();
        self.order(payment)
    }

    pub async fn send_webhook(&self, body: &str) -> Answer {
        let (header, signature) = self
            .sandbox
            .sign(serde_json::from_value(json!(self.gateway)).unwrap(), body);
        let client = self.world.public().header(header, &signature);
        client
            .try_send(
                "POST",
                &format!("/v1/webhooks/{}", self.gateway),
                body.into(),
            )
            .await
            .unwrap()
    }

    /// Delivers the events for an order's last refund if it has one, or else for the order.
    pub async fn tell(&self, order: &Order) {
        for event in Sandbox::events(&(order.clone(), order.refunds.last().cloned())) {
            self.send_webhook(&event).await.expect(200);
        }
    }

    pub async fn pay(&self, payment: &Value) {
        self.tell(&self.act(payment, Action::Pay)).await;
    }

    pub async fn buy(&self, seats: &[&str]) -> (Value, Value) {
        let (hold, payment) = self.checkout(seats).await;
        self.pay(&payment).await;
        (hold, payment)
    }

    pub async fn status(&self, booking: &Value) -> Value {
        self.world.admin().read(booking).await["status"].take()
    }

    /// Each as `[amount, status]`.
    pub async fn refunds(&self, booking: &Value) -> Value {
        let refunds = self.world.admin().read(booking).await["refunds"].take();
        refunds
            .as_array()
            .unwrap()
            .iter()
            .map(|refund| json!([refund["amount"], refund["status"]]))
            .collect()
    }

    pub async fn events(&self, booking: &Value) -> Value {
        column(&self.world.admin().read(booking).await["history"], "type")
    }

    /// Waits until no refund is on its way, and checks the gateway's books and the ledger.
    pub async fn assert_refunded(&self, payment: &Value, amounts: &[i64]) {
        eventually(0, async || self.world.count("outbox").await).await;
        assert_eq!(
            self.order(payment)
                .refunds
                .iter()
                .map(|refund| refund.amount)
                .collect::<Vec<_>>(),
            amounts
        );
        self.world.assert_audit_is_clean();
    }
}

//! Calls to the API that are not themselves being timed.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::client::{Connection, Endpoint};

const PATIENCE: Duration = Duration::from_secs(150);

/// A deployment and the keys to it.
#[derive(Clone)]
pub struct Target {
    pub endpoint: Endpoint,
    pub admin_key: String,
    pub booking_key: String,
}

impl Target {
    /// Each of `headers` ends in a line break.
    pub fn request(&self, method: &str, path: &str, headers: &str, body: &str) -> String {
        let Endpoint {
            authority, prefix, ..
        } = &self.endpoint;
        format!(
            "{method} {prefix}{path} HTTP/1.1\r\nhost: {authority}\r\n{headers}\
             content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
    }

    pub fn fan_headers(&self, user: &str, idempotency_key: &str) -> String {
        format!(
            "authorization: Bearer {}\r\nx-user-id: {user}\r\nidempotency-key: {idempotency_key}\r\n",
            self.booking_key
        )
    }
}

#[derive(clap::Args)]
pub struct Deployment {
    /// Your deployment. Without it, a local stack is started
    #[arg(long, requires_all = ["admin_key", "booking_key"])]
    url: Option<Endpoint>,
    #[arg(long, env = "HOTSEAT_ADMIN_KEY", hide_env_values = true)]
    admin_key: Option<String>,
    #[arg(long, env = "HOTSEAT_BOOKING_KEY", hide_env_values = true)]
    booking_key: Option<String>,
}

impl Deployment {
    pub fn target(&self) -> Option<Target> {
        let first = |keys: &Option<String>| {
            keys.as_ref()?
                .split(',')
                .next()
                .map(|key| key.trim().to_owned())
        };
        Some(Target {
            endpoint: self.url.clone()?,
            admin_key: first(&self.admin_key)?,
            booking_key: first(&self.booking_key)?,
        })
    }
}

pub struct Api {
    target: Target,
    connection: Connection,
}

impl Api {
    pub fn new(target: &Target) -> Self {
        Self {
            target: target.clone(),
            connection: Connection::new(&target.endpoint),
        }
    }

    /// Fails unless the answer is a success.
    pub async fn admin(&mut self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let (status, answer) = self.for_admin(method, path, body).await?;
        ensure!(status < 300, "{method} {path} got {status}: {answer}");
        Ok(answer)
    }

    pub async fn for_admin(
        &mut self,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Result<(u16, Value)> {
        self.call(
            method,
            path,
            &format!("authorization: Bearer {}\r\n", self.target.admin_key),
            body,
        )
        .await
    }

    pub async fn for_fan(
        &mut self,
        user: &str,
        key: &str,
        method: &str,
        path: &str,
        body: &Value,
    ) -> Result<(u16, Value)> {
        let headers = self.target.fan_headers(user, key);
        self.call(method, path, &headers, body).await
    }

    pub async fn fan_tokens(&mut self, count: u32) -> Result<Vec<String>> {
        let mut tokens = Vec::new();
        for fan in 0..count {
            let (_, answer) = self
                .for_fan(
                    &format!("loadtest-{fan}"),
                    "token",
                    "POST",
                    "/v1/fan-tokens",
                    &Value::Null,
                )
                .await?;
            tokens.push(
                answer["token"]
                    .as_str()
                    .with_context(|| answer.to_string())?
                    .into(),
            );
        }
        Ok(tokens)
    }

    /// Holds what `wish` asks for of the show at that path, and confirms it. Safe to repeat.
    pub async fn buy(&mut self, fan: &str, show: &str, wish: &Value) -> Result<Value> {
        let (_, hold) = self
            .for_fan(fan, "only", "POST", &format!("{show}/holds"), wish)
            .await?;
        let path = format!(
            "/v1/bookings/{}/confirm",
            hold["booking_id"]
                .as_str()
                .with_context(|| hold.to_string())?
        );
        let (status, sale) = self
            .for_fan(
                fan,
                "only",
                "POST",
                &path,
                &json!({"payment_reference": fan, "amount": hold["amount"]}),
            )
            .await?;
        ensure!(status == 200, "a confirm got {status}: {sale}");
        Ok(sale)
    }

    async fn call(
        &mut self,
        method: &str,
        path: &str,
        headers: &str,
        body: &Value,
    ) -> Result<(u16, Value)> {
        self.send(
            method,
            path,
            headers,
            &if body.is_null() {
                String::new()
            } else {
                body.to_string()
            },
        )
        .await
    }

    /// Each of `headers` ends in a line break.
    pub async fn send(
        &mut self,
        method: &str,
        path: &str,
        headers: &str,
        body: &str,
    ) -> Result<(u16, Value)> {
        let request = self.target.request(method, path, headers, body);
        let exchange = tokio::time::timeout(PATIENCE, self.connection.exchange(request.as_bytes()));
        let (status, answer) = exchange
            .await
            .with_context(|| format!("{method} {path} got no answer"))??;
        Ok((
            status,
            serde_json::from_slice(answer)
                .unwrap_or_else(|_| String::from_utf8_lossy(answer).into()),
        ))
    }
}

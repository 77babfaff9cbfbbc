//! Calling one instance as one caller.

use std::net::SocketAddr;

use reqwest::header::HeaderMap;
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    address: SocketAddr,
    headers: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.body
    }

    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Value {
        assert_eq!(
            (self.status, self.body["error"].as_str()),
            (status, Some(code)),
            "{}",
            self.body
        );
        assert!(
            self.body["message"]
                .as_str()
                .is_some_and(|message| !message.is_empty())
        );
        self.body
    }

    /// A 422 whose message has `cause` in it.
    #[track_caller]
    pub fn invalid(self, cause: &str) {
        let body = self.refused(422, "INVALID_REQUEST");
        assert!(
            body["message"].as_str().unwrap().contains(cause),
            "{body} does not name {cause}"
        );
    }
}

pub fn booking_id(booking: &Value) -> &str {
    booking["booking_id"].as_str().unwrap()
}

pub fn booking_path(booking: &Value) -> String {
    format!("/v1/bookings/{}", booking_id(booking))
}

impl Client {
    pub fn new(address: SocketAddr) -> Self {
        Self {
            http: hotseat::gateway::http_client()
                .no_proxy()
                .tls_certs_only([])
                .build()
                .unwrap(),
            address,
            headers: Vec::new(),
        }
    }

    pub fn header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(other, _)| *other != name);
        client.headers.push((name, value.into()));
        client
    }

    pub fn bearer(&self, secret: &str) -> Self {
        self.header("authorization", &format!("Bearer {secret}"))
    }

    pub async fn try_send(
        &self,
        method: &str,
        path: &str,
        body: String,
    ) -> reqwest::Result<Answer> {
        let response = self.request(method, path).body(body).send().await?;
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let text = response.text().await?;
        Ok(Answer {
            status,
            headers,
            body: serde_json::from_str(&text).unwrap_or(Value::String(text)),
        })
    }

    pub async fn send(&self, method: &str, path: &str, body: Value) -> Answer {
        self.try_send(
            method,
            path,
            if body.is_null() {
                String::new()
            } else {
                body.to_string()
            },
        )
        .await
        .unwrap()
    }

    /// For an answer that is not JSON, or does not end.
    pub async fn open(&self, path: &str) -> reqwest::Response {
        self.request("GET", path).send().await.unwrap()
    }

    fn request(&self, method: &str, path: &str) -> reqwest::RequestBuilder {
        let request = self.http.request(
            method.parse().unwrap(),
            format!("http://{}{path}", self.address),
        );
        self.headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, value.as_bytes())
        })
    }

    pub async fn get(&self, path: &str) -> Answer {
        self.send("GET", path, Value::Null).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Answer {
        self.send("PUT", path, body).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, body).await
    }

    pub async fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, Value::Null).await
    }

    pub fn key(&self, key: &str) -> Self {
        self.header("idempotency-key", key)
    }

    /// Under a fresh key, unless this client has one.
    pub async fn request_hold(&self, show: &str, body: Value) -> Answer {
        let has_key = self
            .headers
            .iter()
            .any(|(name, _)| *name == "idempotency-key");
        let client = if has_key {
            self.clone()
        } else {
            self.key(&rand::random::<u64>().to_string())
        };
        client.post(&format!("/v1/shows/{show}/holds"), body).await
    }

    /// On the show that [`super::World::with_show`] publishes.
    pub async fn hold(&self, seats: &[&str]) -> Answer {
        self.request_hold("night", json!({"seats": seats})).await
    }

    pub async fn read(&self, booking: &Value) -> Value {
        self.get(&booking_path(booking)).await.expect(200)
    }

    pub async fn act(&self, booking: &Value, action: &str, body: Value) -> Answer {
        let method = if ["seats", "promo"].contains(&action) {
            "PUT"
        } else {
            "POST"
        };
        self.send(method, &format!("{}/{action}", booking_path(booking)), body)
            .await
    }

    pub async fn swap(&self, booking: &Value, seats: &[&str]) -> Answer {
        self.act(booking, "seats", json!({"seats": seats})).await
    }

    pub async fn release(&self, booking: &Value) -> Answer {
        self.act(booking, "release", Value::Null).await
    }

    pub async fn pay(&self, booking: &Value, reference: &str) -> Answer {
        self.act(
            booking,
            "confirm",
            json!({"payment_reference": reference, "amount": booking["amount"]}),
        )
        .await
    }

    pub async fn confirm(&self, booking: &Value) -> Answer {
        self.pay(booking, &format!("pay-{}", booking_id(booking)))
            .await
    }

    pub async fn buy(&self, seats: &[&str]) -> Value {
        self.confirm(&self.hold(seats).await.expect(201))
            .await
            .expect(200)
    }

    pub async fn unavailable(&self) -> Value {
        self.get("/v1/shows/night/seatmap").await.body["unavailable"].take()
    }
}

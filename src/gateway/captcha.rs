//! The siteverify protocol, which Turnstile, hCaptcha and reCAPTCHA share.

use std::time::Duration;

use reqwest::{Client, Url};
use serde::Deserialize;
use tokio::sync::Semaphore;

use super::{Error, Result, client_for};

const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_CALLS: usize = 2_048;

pub struct Captcha {
    url: Url,
    secret: String,
    client: Client,
    calls: Semaphore,
}

#[derive(Deserialize)]
struct Verdict {
    success: bool,
    #[serde(default, rename = "error-codes")]
    error_codes: Vec<String>,
}

impl Captcha {
    pub fn new(url: Url, secret: String) -> reqwest::Result<Self> {
        Ok(Self {
            client: client_for(&url, TIMEOUT)?,
            url,
            secret,
            calls: Semaphore::new(MAX_CALLS),
        })
    }

    /// A token is good once, so the call is never repeated.
    pub async fn is_solved(&self, token: &str) -> Result<bool> {
        let _turn = self
            .calls
            .try_acquire()
            .map_err(|error| Error::Unavailable(error.to_string()))?;
        let request = self
            .client
            .post(self.url.clone())
            .form(&[("secret", &*self.secret), ("response", token)]);
        let verdict = async { request.send().await?.json::<Verdict>().await };
        let Verdict {
            success,
            error_codes,
        } = verdict
            .await
            .map_err(|error| Error::Unavailable(error.to_string()))?;
        match error_codes
            .into_iter()
            .find(|code| code.contains("secret") || code == "internal-error")
        {
            Some(not_the_fans_fault) => Err(Error::Unavailable(not_the_fans_fault)),
            None => Ok(success),
        }
    }
}

//! SMS and WhatsApp, through Twilio's Messages API.

use async_trait::async_trait;
use reqwest::{Client, StatusCode, Url};
use serde_json::json;

use super::{Channel, Message, Sender, TIMEOUT, Undelivered, post};
use crate::gateway::client_for;

#[derive(Clone)]
pub struct Twilio {
    client: Client,
    messages: String,
    account: String,
    token: String,
    /// A number, a sender's name, or a messaging service's SID.
    from: String,
    /// Outside a conversation WhatsApp takes only an approved template. The text is its one variable.
    whatsapp_template: Option<String>,
}

impl Twilio {
    pub fn new(
        api_base: &Url,
        [account, token]: [String; 2],
        from: String,
        whatsapp_template: Option<String>,
    ) -> reqwest::Result<Self> {
        let messages = format!(
            "{}/2010-04-01/Accounts/{account}/Messages.json",
            api_base.as_str().trim_end_matches('/')
        );
        Ok(Self {
            client: client_for(api_base, TIMEOUT)?,
            messages,
            account,
            token,
            from,
            whatsapp_template,
        })
    }
}

#[async_trait]
impl Sender for Twilio {
    fn channel(&self) -> Channel {
        if self.whatsapp_template.is_some() {
            Channel::WhatsApp
        } else {
            Channel::Sms
        }
    }

    async fn send(&self, Message { to, letter, .. }: Message) -> Result<(), Undelivered> {
        let Some(phone) = to.phone else { return Ok(()) };
        let (prefix, mut form) = match &self.whatsapp_template {
            Some(template) => (
                "whatsapp:",
                vec![
                    ("ContentSid", template.clone()),
                    ("ContentVariables", json!({"1": letter.short()}).to_string()),
                ],
            ),
            None => ("", vec![("Body", letter.short())]),
        };
        let is_service = self.from.starts_with("MG") && self.from.len() == 34;
        let from = self.from.trim_start_matches("whatsapp:");
        form.push(if is_service {
            ("MessagingServiceSid", from.into())
        } else {
            ("From", format!("{prefix}{from}"))
        });
        form.push(("To", format!("{prefix}{}", phone.0)));
        let request = self
            .client
            .post(&self.messages)
            .basic_auth(&self.account, Some(&self.token))
            .form(&form);
        post(request, |status| status == StatusCode::BAD_REQUEST).await
    }
}

//! Fan tokens, with which a browser or an app calls hotseat directly.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::auth::Keys;
use super::extract::Json;
use super::{AppState, Routes};
use crate::domain::{Caller, UserId, within};
use crate::service::Result;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(create_fan_token))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct TokenRequest {
    #[schema(default = 3600, minimum = 1, maximum = 86400)]
    ttl_seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct FanToken {
    token: String,
    expires_at: DateTime<Utc>,
    user_id: UserId,
}

impl FanToken {
    pub fn new(keys: &Keys, user_id: UserId, ttl_seconds: u32) -> Self {
        let expires_at = (Utc::now() + TimeDelta::seconds(ttl_seconds.into())).round_subsecs(0);
        Self {
            token: keys.fan_tokens.sign(&user_id, expires_at),
            expires_at,
            user_id,
        }
    }
}

/// Make a token for the fan named in `X-User-Id`
#[utoipa::path(post, path = "/v1/fan-tokens", tag = "booking", security(("booking" = []), ("admin" = [])),
    request_body = Option<TokenRequest>, responses((status = OK, body = FanToken)))]
async fn create_fan_token(
    app: AppState,
    caller: Caller,
    body: Json<TokenRequest>,
) -> Result<Json<FanToken>> {
    caller.require_backend()?;
    let ttl_seconds = body.0.ttl_seconds.unwrap_or(3_600);
    within("ttl_seconds", ttl_seconds, 1..=86_400)?;
    Ok(Json(FanToken::new(
        &app.keys,
        caller.fan()?.clone(),
        ttl_seconds,
    )))
}

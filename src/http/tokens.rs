//! Fan tokens, with which a browser or an app calls hotseat directly.

use chrono::{DateTime, SubsecRound, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::extract::Json;
use super::{AppState, Routes};
use crate::domain::{Caller, FanClaims, within};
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
struct FanToken {
    token: String,
    expires_at: DateTime<Utc>,
}

/// Make a token for the fan named in `X-User-Id`
#[utoipa::path(post, path = "/v1/fan-tokens", tag = "booking", security(("booking" = []), ("admin" = [])),
    request_body = Option<TokenRequest>, responses((status = OK, body = FanToken)))]
async fn create_fan_token(app: AppState, caller: Caller, body: Json<TokenRequest>) -> Result<Json<FanToken>> {
    caller.require_backend()?;
    let ttl_seconds = body.0.ttl_seconds.unwrap_or(3_600);
    within("ttl_seconds", ttl_seconds, 1..=86_400)?;
    let expires_at = (Utc::now() + TimeDelta::seconds(ttl_seconds.into())).round_subsecs(0);
    Ok(Json(FanToken {
        token: app.keys.fan_tokens.sign(FanClaims { sub: caller.fan()?.clone() }, expires_at),
        expires_at,
    }))
}

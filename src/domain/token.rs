//! Fan tokens: JSON web tokens under HS256. Only hotseat's own are accepted, so the header is never parsed.

use data_encoding::BASE64URL_NOPAD;
use hmac::{Hmac, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::signer::derive_keys;
use super::{Moment, Refusal, UserId};

/// `{"typ":"JWT","alg":"HS256"}`, and the dot after it.
const HEADER: &str = "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9.";

/// Signs with the first key, and accepts any.
pub struct FanTokens(Vec<Hmac<Sha256>>);

#[derive(Serialize, Deserialize)]
struct Claims {
    exp: i64,
    sub: UserId,
}

impl FanTokens {
    /// `keys` has at least one key.
    pub fn new(keys: &[String]) -> Self {
        Self(derive_keys("fan", keys))
    }

    pub fn sign(&self, user: &UserId, expires_at: Moment) -> String {
        let claims = serde_json::to_vec(&Claims {
            exp: expires_at.timestamp(),
            sub: user.clone(),
        })
        .expect("it is plain JSON");
        let signed = format!("{HEADER}{}", BASE64URL_NOPAD.encode(&claims));
        format!(
            "{signed}.{}",
            BASE64URL_NOPAD.encode(
                &self.0[0]
                    .clone()
                    .chain_update(&signed)
                    .finalize()
                    .into_bytes()
            )
        )
    }

    pub fn verify(&self, token: &[u8], now: Moment) -> Result<UserId, Refusal> {
        let Claims { exp, sub } = self.claims(token).ok_or(Refusal::Unauthenticated)?;
        if now.timestamp() < exp {
            Ok(sub)
        } else {
            Err(Refusal::TokenExpired)
        }
    }

    fn claims(&self, token: &[u8]) -> Option<Claims> {
        let (signed, signature) = str::from_utf8(token).ok()?.rsplit_once('.')?;
        let decode = |part: &str| BASE64URL_NOPAD.decode(part.as_bytes()).ok();
        let signature = decode(signature)?;
        self.0.iter().find(|&key| {
            key.clone()
                .chain_update(signed)
                .verify_slice(&signature)
                .is_ok()
        })?;
        serde_json::from_slice(&decode(signed.strip_prefix(HEADER)?)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_the_one_that_pyjwt_makes_and_holds_for_its_time_and_any_listed_key() {
        let tokens =
            |keys: &[&str]| FanTokens::new(&keys.iter().map(|&key| key.into()).collect::<Vec<_>>());
        let asha = "asha".parse().unwrap();
        let [now, end] = [0, 3_600].map(|seconds| Moment::from_timestamp(seconds, 0).unwrap());
        let token = tokens(&["old"]).sign(&asha, end);
        assert_eq!(
            token,
            "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9.eyJleHAiOjM2MDAsInN1YiI6ImFzaGEifQ.qvNHi8gZN10zxbH_uAC3N-34oVpruMx3jltUWiKL2sA"
        );
        assert_eq!(
            tokens(&["new", "old"]).verify(token.as_bytes(), now),
            Ok(asha)
        );
        assert_eq!(
            tokens(&["old"]).verify(token.as_bytes(), end),
            Err(Refusal::TokenExpired)
        );
        assert_eq!(
            tokens(&["new"]).verify(token.as_bytes(), now),
            Err(Refusal::Unauthenticated)
        );
        assert!((0..token.len()).all(|cut| {
            tokens(&["old"])
                .verify(&token.as_bytes()[..cut], now)
                .is_err()
        }));
    }
}

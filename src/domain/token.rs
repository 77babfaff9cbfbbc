//! JSON web tokens.

use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::seal::derive_key;
use super::{Moment, Refusal, UserId};

/// Signs with the first key, and accepts any.
pub struct Signer {
    signing: EncodingKey,
    accepted: Vec<DecodingKey>,
    validation: Validation,
}

#[derive(Serialize, Deserialize)]
struct Expiring<T> {
    exp: i64,
    #[serde(flatten)]
    claims: T,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FanClaims {
    pub sub: UserId,
}

impl Signer {
    /// `keys` has at least one key.
    pub fn new(kind: &str, keys: &[String]) -> Self {
        let derive = |key: &String| derive_key(kind, key);
        let mut validation = Validation::new(Algorithm::HS256);
        validation.validate_exp = false;
        validation.required_spec_claims.clear();
        Self {
            signing: EncodingKey::from_secret(&derive(&keys[0])).expect("a hash is not empty"),
            accepted: keys
                .iter()
                .map(|key| DecodingKey::from_secret(&derive(key)).expect("a hash is not empty"))
                .collect(),
            validation,
        }
    }

    pub fn sign(&self, claims: impl Serialize, expires_at: Moment) -> String {
        let claims = Expiring { exp: expires_at.timestamp(), claims };
        jsonwebtoken::encode(&Header::default(), &claims, &self.signing).expect("the claims are plain JSON")
    }

    pub fn verify<T: DeserializeOwned>(&self, token: &[u8], now: Moment) -> Result<T, Refusal> {
        for key in &self.accepted {
            match jsonwebtoken::decode::<Expiring<T>>(token, key, &self.validation) {
                Ok(token) if token.claims.exp <= now.timestamp() => return Err(Refusal::TokenExpired),
                Ok(token) => return Ok(token.claims.claims),
                Err(error) if *error.kind() == ErrorKind::InvalidSignature => {}
                Err(_) => break,
            }
        }
        Err(Refusal::Unauthenticated)
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    #[test]
    fn a_token_holds_for_its_kind_its_time_and_any_listed_key() {
        let signer =
            |kind, keys: &[&str]| Signer::new(kind, &keys.iter().map(|&key| key.into()).collect::<Vec<_>>());
        let (now, end) = (Moment::UNIX_EPOCH, Moment::UNIX_EPOCH + TimeDelta::hours(1));
        let token = signer("fan", &["old"]).sign(FanClaims { sub: "asha".parse().unwrap() }, end);
        let verify = |signer: Signer, now| {
            signer.verify::<FanClaims>(token.as_bytes(), now).map(|fan| fan.sub.to_string())
        };

        assert_eq!(verify(signer("fan", &["new", "old"]), now), Ok("asha".into()));
        assert_eq!(verify(signer("fan", &["old"]), end), Err(Refusal::TokenExpired));
        assert_eq!(verify(signer("fan", &["new"]), now), Err(Refusal::Unauthenticated));
        assert_eq!(verify(signer("queue", &["old"]), now), Err(Refusal::Unauthenticated));
    }
}

//! A few bytes under a MAC, for tokens that must be short and quick to check.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const TAG_BYTES: usize = 12;

/// Seals with the first key, and accepts any.
pub struct Signer(Vec<Hmac<Sha256>>);

/// Each kind of token has its own key, so one kind never passes for another.
pub(super) fn derive_keys(kind: &str, keys: &[String]) -> Vec<Hmac<Sha256>> {
    keys.iter()
        .map(|key| {
            keyed(
                &keyed(key.as_bytes())
                    .chain_update(kind)
                    .finalize()
                    .into_bytes(),
            )
        })
        .collect()
}

fn keyed(key: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes any length")
}

impl Signer {
    pub fn new(kind: &str, keys: &[String]) -> Self {
        Self(derive_keys(kind, keys))
    }

    /// `context` is vouched for too, but not carried. The body's length is fixed for each kind.
    pub fn sign(&self, context: &[u8], mut body: Vec<u8>) -> Vec<u8> {
        let tag = self.0[0]
            .clone()
            .chain_update(&body)
            .chain_update(context)
            .finalize()
            .into_bytes();
        body.extend(&tag[..TAG_BYTES]);
        body
    }

    pub fn verify<const N: usize>(&self, context: &[u8], signed: &[u8]) -> Option<[u8; N]> {
        let (body, tag) = signed
            .split_first_chunk::<N>()
            .filter(|(_, tag)| tag.len() == TAG_BYTES)?;
        let vouches = |key: &Hmac<Sha256>| {
            key.clone()
                .chain_update(body)
                .chain_update(context)
                .verify_truncated_left(tag)
                .is_ok()
        };
        self.0.iter().any(vouches).then_some(*body)
    }
}

/// The `N` bytes at `start`.
pub(super) fn part<const N: usize>(body: &[u8], start: usize) -> [u8; N] {
    std::array::from_fn(|index| body[start + index])
}

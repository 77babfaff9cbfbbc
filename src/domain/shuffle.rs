//! The draw among those who joined a room early. Each works out their own place, so no list is kept.

use sha2::{Digest, Sha256};

const ROUNDS: u8 = 8;

/// A permutation of `0..count`: a Feistel network, applied again until its result is in range.
/// `docs/waiting-room.md` gives it to those who want to check their place.
pub(super) fn shuffled(seed: &[u8], count: u32, number: u32) -> u32 {
    let half_bits = (u32::BITS - count.leading_zeros()).div_ceil(2).max(2);
    let mask = (1 << half_bits) - 1;
    let mut place = number;
    loop {
        let mut left = place >> half_bits;
        let mut right = place & mask;
        for round in 0..ROUNDS {
            let hash = Sha256::new()
                .chain_update(seed)
                .chain_update([round])
                .chain_update(right.to_be_bytes())
                .finalize();
            (left, right) = (
                right,
                left ^ (u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]]) & mask),
            );
        }
        place = left << half_bits | right;
        if place < count {
            return place;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_is_drawn_once() {
        for count in [1, 2, 15, 16, 17, 300] {
            let mut places: Vec<_> = (0..count)
                .map(|number| shuffled(b"seed", count, number))
                .collect();
            places.sort_unstable();
            assert!(places.into_iter().eq(0..count), "{count}");
        }
    }

    #[test]
    fn coming_first_is_no_advantage() {
        let mut draws = [0; 5];
        (0..1_000_u32).for_each(|seed| draws[shuffled(&seed.to_be_bytes(), 5, 0) as usize] += 1);
        assert!(
            draws.iter().all(|count| (160..240).contains(count)),
            "{draws:?}"
        );
    }
}

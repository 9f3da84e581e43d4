//! The hash tables that the crate uses internally.
//!
//! They are seeded at random, because saves and tapes choose some of the keys and could otherwise
//! make them all collide. Their order therefore differs between runs: never iterate over one.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

pub(crate) type Map<K, V> = HashMap<K, V, SeededState>;
pub(crate) type Set<T> = std::collections::HashSet<T, SeededState>;

/// Builds `ahash` hashers whose seed comes from the standard library. `ahash` would seed itself
/// through `getrandom`, which does not build for `wasm32-unknown-unknown` without extra set-up.
#[derive(Clone)]
pub(crate) struct SeededState(ahash::RandomState);

impl Default for SeededState {
    #[inline]
    fn default() -> Self {
        // The seed is drawn once for the process, so that making an empty table stays cheap.
        static SEEDED: LazyLock<ahash::RandomState> = LazyLock::new(|| {
            let random = RandomState::new();
            let [a, b, c, d] = [0_u8, 1, 2, 3].map(|index| random.hash_one(index));
            ahash::RandomState::with_seeds(a, b, c, d)
        });
        Self(SEEDED.clone())
    }
}

impl BuildHasher for SeededState {
    type Hasher = ahash::AHasher;

    #[inline]
    fn build_hasher(&self) -> Self::Hasher {
        self.0.build_hasher()
    }
}

//! The pinned hash functions, and the canonical encoding of values that checksums and diffs share.
//!
//! Everything here is a stored format; `docs/formats.md` defines it.

mod canonical;
mod fields;
mod hash64;
mod rows;

pub(crate) use fields::Fields;
pub use hash64::Hash64;
pub(crate) use rows::digest_rows;

/// XXH3, 64 bits, with the default secret and seed.
pub(crate) fn xxh3(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

//! The pinned hash functions, the canonical encoding of values, and the comparison of two values.
//!
//! All but the differences in `compare` is a stored format; `docs/formats.md` defines it.

mod canonical;
mod compare;
mod hash64;
mod key_order;
mod named;
mod order;
mod rows;
mod rules;
mod sink;
#[cfg(feature = "save")]
mod tokens;
mod type_name;
mod xxh3;

pub(crate) use compare::{compare_values, fixed_text};
pub use hash64::Hash64;
pub(crate) use rows::{Encoding, RowFormat, digest_plain, encode_rows};
pub(crate) use rules::Rules;
pub(crate) use sink::{AnyValue, Unserializable, WrittenAs, visit_value};
#[cfg(feature = "save")]
pub use tokens::{Group, Part, Token, ValueRef};
pub(crate) use type_name::TypeName;
pub(crate) use xxh3::{RunningDigest, xxh3};

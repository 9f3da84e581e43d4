//! Telling whether two values are the same state, with no `PartialEq`.

use std::any::type_name;

use serde::Serialize;

use crate::error::{Error, StateError};
use crate::hash::{Encoding, RowFormat, Rules, encode_rows, xxh3};

/// A digest of one value, which two values share if a [`Diff`](crate::Diff) would find them equal. Floats
/// count by their bits, and the order of a hash map does not count.
///
/// It is for comparing within one run. Do not store it: unlike a checksum, it may change in any release.
///
/// ```
/// use std::collections::HashSet;
///
/// let digest = |keys: [u32; 3]| clutch::digest_of(&HashSet::from(keys));
/// assert_eq!(digest([1, 2, 3])?, digest([3, 2, 1])?);
/// assert_ne!(digest([1, 2, 3])?, digest([1, 2, 4])?);
/// # Ok::<(), clutch::Error>(())
/// ```
pub fn digest_of<T: Serialize>(value: &T) -> Result<u64, Error> {
    let format = RowFormat { rules: Rules::Current, encoding: Encoding::BothForms, writer: None };
    encode_rows(std::slice::from_ref(value), format, &mut Vec::new()).map(xxh3).map_err(|error| {
        StateError::Serde { subject: format!("a `{}`", type_name::<T>()), message: error.to_string() }.into()
    })
}

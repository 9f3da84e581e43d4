//! Puts the first few differences between two values into words.

use std::collections::BTreeMap;

use super::leaves::each_short_leaf;
use super::locate::{Located, Place};
use super::text::summary;
use crate::error::CodecError;
use crate::hash::sink::{AnyValue, Tag};

/// A path, and the text there of each side that has it.
pub(super) type Line = (String, [Option<String>; 2]);

type Leaf = Option<(String, Tag)>;

/// Describes the `limit` located differences whose paths sort first, in that order.
pub(super) fn describe(
    values: [&dyn AnyValue; 2],
    located: &Located,
    limit: usize,
) -> Result<Vec<Line>, CodecError> {
    if located.places.is_empty() {
        return Ok(Vec::new());
    }
    // A line that is pushed out has `limit` lines before it for good, so it never comes back with
    // only its second side.
    let mut first = BTreeMap::<(String, Place), [Leaf; 2]>::new();
    for (side, value) in values.into_iter().enumerate() {
        let mut occurrences = vec![0; located.places.len()];
        each_short_leaf(value, Some(summary), |path, leaf| {
            let Some(at) = located.find(path.hash()) else { return };
            let place = (path.hash(), occurrences[at]);
            occurrences[at] += 1;
            if located.places[at..].binary_search(&place).is_err() {
                return;
            }
            let key = (path.to_string(), place);
            if first.len() < limit || first.last_key_value().is_some_and(|(last, _)| key <= *last) {
                first.entry(key).or_default()[side] = Some((format!("{:?}", leaf.text), leaf.tag));
            }
            if first.len() > limit {
                first.pop_last();
            }
        })?;
    }
    Ok(first.into_iter().map(|((path, _), leaves)| (path, texts(leaves))).collect())
}

/// Leaves that print alike, such as a `u8` and an `i32` of 5, are told apart by their kinds.
fn texts(leaves: [Leaf; 2]) -> [Option<String>; 2] {
    let alike = matches!(&leaves, [Some((a, _)), Some((b, _))] if a == b);
    leaves.map(|leaf| {
        leaf.map(
            |(text, tag)| {
                if alike { format!("{text} ({})", format!("{tag:?}").to_lowercase()) } else { text }
            },
        )
    })
}

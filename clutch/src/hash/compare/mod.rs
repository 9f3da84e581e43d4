//! How two values differ, found in a fixed amount of memory however large they are.
//!
//! A value is never taken apart into a tree. Each pass serializes it again, and keeps only what
//! that pass needs:
//!
//! 1. A fingerprint of each value says whether they differ at all.
//! 2. `locate` finds the hashes of the paths at which their leaves differ.
//! 3. `describe` puts the first few of those into words.

mod describe;
mod fingerprint;
mod leaves;
mod locate;
mod text;

use std::fmt;

pub(crate) use text::fixed_text;
#[cfg(feature = "save")]
pub(super) use text::summary;

use self::fingerprint::Fingerprint;
use super::sink::{AnyValue, WrittenAs};
use crate::error::CodecError;

const ABSENT: &str = "absent";

/// One difference. It prints as the rest of a line that starts with the name of the value.
#[derive(Debug)]
pub(crate) enum Difference<'a> {
    /// The texts of the two sides at a path such as `.pos.x`. An empty path is the whole value.
    At {
        path: &'a str,
        texts: [&'a str; 2],
    },
    /// The values differ, but at no leaf that could be found.
    Unplaced,
    Failed(&'a CodecError),
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::At { path, texts: [left, right] } => write!(f, "{path}: {left} != {right}"),
            Self::Unplaced => f.write_str(": the values print alike, but serialize differently"),
            Self::Failed(error) => {
                write!(f, ": may differ, but cannot be compared through `Serialize`: {error}")
            }
        }
    }
}

/// Reports up to `limit` differences between two values in the order of their paths, and gives the
/// number of all of them, which is 0 only if the values are equal.
///
/// The number is a lower bound in two cases. With a `limit` of 0 it is at most 1. And where large
/// values differ in many thousands of places, only a sample of those is examined and reported.
pub(crate) fn compare_values(
    values: [Option<WrittenAs<'_>>; 2],
    limit: usize,
    scratch: &mut Vec<u8>,
    report: &mut dyn FnMut(Difference<'_>),
) -> usize {
    match values {
        [None, None] => 0,
        [Some(a), Some(b)] => compare_present([&a, &b], limit, scratch, report).unwrap_or_else(|error| {
            if limit > 0 {
                report(Difference::Failed(&error));
            }
            1
        }),
        _ if limit == 0 => 1,
        _ => {
            let [left, right] =
                values.map(|value| value.map_or(ABSENT.into(), |value| text::summary(&value)));
            report(Difference::At { path: "", texts: [&left, &right] });
            1
        }
    }
}

fn compare_present(
    values: [&dyn AnyValue; 2],
    limit: usize,
    scratch: &mut Vec<u8>,
    report: &mut dyn FnMut(Difference<'_>),
) -> Result<usize, CodecError> {
    let (a, b) = (Fingerprint::of(values[0], scratch)?, Fingerprint::of(values[1], scratch)?);
    if a.digest == b.digest || limit == 0 {
        return Ok((a.digest != b.digest).into());
    }
    let located = locate::locate(values, a.size.max(b.size))?;
    let lines = describe::describe(values, &located, limit)?;
    for (path, texts) in &lines {
        report(Difference::At {
            path,
            texts: texts.each_ref().map(|text| text.as_deref().unwrap_or(ABSENT)),
        });
    }
    if lines.is_empty() {
        report(Difference::Unplaced);
    }
    Ok(located.count().max(lines.len()).max(1))
}

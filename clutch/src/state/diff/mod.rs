//! How two snapshots differ.

mod structure;
mod values;

use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;

use super::image::Image;
use crate::sort;

/// How many differences are put into words. The rest are counted.
const DESCRIBED: usize = 100;

/// The differences between two snapshots, from [`Snapshot::diff`](crate::Snapshot::diff).
///
/// It prints one line for each, with the entity, the type, the path of the field and both values.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Component, Clone, serde::Serialize)]
/// struct Health { points: u32 }
///
/// let mut world = World::new();
/// let unit = world.spawn(Health { points: 10 });
/// let before = world.snapshot()?;
/// world.get_mut::<Health>(unit)?.points = 7;
/// let diff = before.diff(&world.snapshot()?);
/// assert_eq!(diff.to_string(), "entity 0v1, Health.points: 10 != 7");
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Diff {
    lines: Vec<String>,
    len: usize,
    /// The components, resources and events whose values differ, with their stable names.
    types: Vec<(TypeId, &'static str)>,
}

impl Diff {
    /// Whether the snapshots are the same.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of differences.
    pub fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn types(&self) -> &[(TypeId, &'static str)] {
        &self.types
    }

    pub(super) fn between(a: Option<&Image>, b: Option<&Image>) -> Self {
        let mut diff = Self::default();
        match (a, b) {
            (Some(a), Some(b)) => {
                let mut comparison = Comparison { diff: &mut diff, images: [a, b], scratch: Vec::new() };
                comparison.components();
                comparison.resources();
                comparison.systems();
                comparison.structure();
            }
            (None, None) => {}
            _ => diff.note(format_args!("one of the snapshots is empty")),
        }
        diff
    }

    fn note(&mut self, line: fmt::Arguments<'_>) {
        self.len += 1;
        if self.lines.len() < DESCRIBED {
            self.lines.push(line.to_string());
        }
    }

    /// Notes a difference if the two sides are not equal.
    fn compare<T: PartialEq + fmt::Debug>(&mut self, what: fmt::Arguments<'_>, [a, b]: [T; 2]) {
        if a != b {
            self.note(format_args!("{what}: {a:?} != {b:?}"));
        }
    }

    /// Notes the first place at which two lists differ.
    fn compare_lists<T: PartialEq + fmt::Debug>(&mut self, what: fmt::Arguments<'_>, [a, b]: [&[T]; 2]) {
        if let Some(at) = (0..a.len().max(b.len())).find(|&at| a.get(at) != b.get(at)) {
            let item = |list: &[T]| list.get(at).map_or("nothing".into(), |item| format!("{item:?}"));
            self.note(format_args!("{what}, at position {at}: {} != {}", item(a), item(b)));
        }
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("no differences");
        }
        let shown = f.precision().unwrap_or(DESCRIBED).min(self.lines.len());
        f.write_str(&self.lines[..shown].join("\n"))?;
        if self.len > shown {
            write!(f, "\nand {} more", self.len - shown)?;
        }
        Ok(())
    }
}

struct Comparison<'a> {
    diff: &'a mut Diff,
    images: [&'a Image; 2],
    scratch: Vec<u8>,
}

/// Lines up the items of two sides by their keys, in key order. Those that share a key, as
/// flattened fields can, pair off in the order that they came.
fn paired<K: Ord, V>(sides: [impl Iterator<Item = (K, V)>; 2]) -> impl Iterator<Item = (K, [Option<V>; 2])> {
    let [mut ours, mut theirs] = sides.map(|side| {
        let mut items = Vec::from_iter(side);
        sort::by(&mut items, |a, b| a.0.cmp(&b.0));
        items.into_iter().peekable()
    });
    std::iter::from_fn(move || {
        let order = ours.peek().zip(theirs.peek()).map_or(Ordering::Equal, |(a, b)| a.0.cmp(&b.0));
        let (our_key, our_value) = ours.next_if(|_| order.is_le()).unzip();
        let (their_key, their_value) = theirs.next_if(|_| order.is_ge()).unzip();
        Some((our_key.or(their_key)?, [our_value, their_value]))
    })
}

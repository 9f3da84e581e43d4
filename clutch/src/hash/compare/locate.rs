//! Finds the paths at which two values differ, by hashes alone.
//!
//! The leaves of small values are listed and paired. Those of large values are first summed into
//! buckets by the hash of their path, and only the leaves of buckets whose sums differ are listed.

use super::leaves::{each_short_leaf, leaf_hash};
use crate::error::CodecError;
use crate::hash::sink::AnyValue;

/// Values that hash no more bytes than this need no buckets.
const SMALL: usize = 1 << 16;
/// They take 8 MiB.
const MAX_BUCKETS: usize = 1 << 19;
/// The most leaves that are listed, over both sides. They take 8 MiB.
const MAX_LISTED: usize = 1 << 19;

/// A leaf, known by the hash of its path and by how many earlier leaves have the same path.
/// Flattened fields can share a path, and they pair off in the order that they came.
pub(super) type Place = (u64, usize);

pub(super) struct Located {
    selection: Selection,
    /// The places in the selected buckets at which the values differ, sorted.
    pub(super) places: Vec<Place>,
}

impl Located {
    /// The number of differences, or a lower bound if not all differing buckets were selected.
    pub(super) fn count(&self) -> usize {
        self.places.len() + self.selection.passed_over
    }

    /// The index of the first place that has this path.
    pub(super) fn find(&self, path: u64) -> Option<usize> {
        let search = || self.places.partition_point(|&(other, _)| other < path);
        let at = self.selection.contains(path).then(search)?;
        (self.places.get(at)?.0 == path).then_some(at)
    }
}

/// `size` is the greater size in the fingerprints of the two values.
pub(super) fn locate(values: [&dyn AnyValue; 2], size: usize) -> Result<Located, CodecError> {
    let selection = match size {
        ..=SMALL => Selection { buckets: vec![true], leaves: [0; 2], passed_over: 0 },
        _ => Selection::of_differing(&sum_into_buckets(values, (size / 4).min(MAX_BUCKETS))?),
    };
    let [ours, theirs] = [0, 1].map(|side| list(values[side], &selection, selection.leaves[side]));
    Ok(Located { places: differing(&ours?, &theirs?), selection })
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    /// The sum of the hashes of the first value's leaves, less that of the second's.
    balance: u64,
    leaves: [u32; 2],
}

/// The bucket of a path, among a number of them that is a power of two.
fn bucket_of(path: u64, buckets: usize) -> usize {
    path as usize & (buckets - 1)
}

fn sum_into_buckets(values: [&dyn AnyValue; 2], at_least: usize) -> Result<Vec<Bucket>, CodecError> {
    let count = at_least.next_power_of_two();
    let mut buckets = vec![Bucket::default(); count];
    for (side, value) in values.into_iter().enumerate() {
        each_short_leaf(value, None, |path, leaf| {
            let (bucket, hash) = (&mut buckets[bucket_of(path.hash(), count)], leaf_hash(path, leaf));
            bucket.balance = bucket.balance.wrapping_add(if side == 0 { hash } else { hash.wrapping_neg() });
            bucket.leaves[side] = bucket.leaves[side].saturating_add(1);
        })?;
    }
    Ok(buckets)
}

/// The buckets whose leaves are listed.
struct Selection {
    buckets: Vec<bool>,
    /// How many leaves of each side to make room for.
    leaves: [usize; 2],
    /// The least number of differences in the buckets that there was no room for.
    passed_over: usize,
}

impl Selection {
    fn of_differing(buckets: &[Bucket]) -> Self {
        let mut selection = Self { buckets: vec![false; buckets.len()], leaves: [0; 2], passed_over: 0 };
        for (at, bucket) in buckets.iter().enumerate().filter(|(_, bucket)| bucket.balance != 0) {
            let ([ours, theirs], [a, b]) = (selection.leaves, bucket.leaves.map(|leaves| leaves as usize));
            if a.saturating_add(b) <= MAX_LISTED - ours - theirs {
                (selection.buckets[at], selection.leaves) = (true, [ours + a, theirs + b]);
            } else {
                selection.passed_over += a.abs_diff(b).max(1);
            }
        }
        selection
    }

    fn contains(&self, path: u64) -> bool {
        self.buckets[bucket_of(path, self.buckets.len())]
    }
}

#[derive(Clone, Copy)]
struct Listed {
    path: u64,
    leaf: u64,
}

/// The selected leaves of a value, sorted by path and then in the order that they came.
fn list(value: &dyn AnyValue, selection: &Selection, expected: usize) -> Result<Vec<Listed>, CodecError> {
    let mut listed = Vec::with_capacity(expected);
    each_short_leaf(value, None, |path, leaf| {
        if selection.contains(path.hash()) && listed.len() < MAX_LISTED {
            listed.push(Listed { path: path.hash(), leaf: leaf_hash(path, leaf) });
        }
    })?;
    listed.sort_by_key(|listed| listed.path);
    Ok(listed)
}

fn differing<'a>(mut ours: &'a [Listed], mut theirs: &'a [Listed]) -> Vec<Place> {
    let mut places = Vec::new();
    while let Some(path) = ours.first().into_iter().chain(theirs.first()).map(|listed| listed.path).min() {
        let [a, b] = [&mut ours, &mut theirs].map(|side| {
            let (here, rest) = side.split_at(side.iter().take_while(|listed| listed.path == path).count());
            *side = rest;
            here
        });
        let leaf = |side: &[Listed], at: usize| side.get(at).map(|listed| listed.leaf);
        places
            .extend((0..a.len().max(b.len())).filter(|&at| leaf(a, at) != leaf(b, at)).map(|at| (path, at)));
    }
    places
}

//! A diff that is under way, and the tools with which each kind of state adds to it.

use std::any::{Any, TypeId};
use std::cmp::Ordering;
use std::fmt;

use super::report::Diff;
use super::smallest::Smallest;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::hash::{WrittenAs, compare_values};
use crate::sort;
use crate::state::blocks::{ListImage, Plain};
use crate::store::{BLOCK, Names};

/// The parts of a diff, in the order that they are printed. Values come first, as the likeliest cause.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Section {
    Values,
    Tick,
    /// Whether one entity is alive, and its links.
    Entity(Entity),
    RowOrder,
    Allocator,
    Sessions,
}

/// One value in an image.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub(crate) list: &'a ListImage,
    pub(crate) row: usize,
}

impl<'a> Value<'a> {
    /// The value of a list of at most one.
    pub(crate) fn only(list: &'a ListImage) -> Option<Self> {
        (list.len() > 0).then_some(Self { list, row: 0 })
    }

    fn any(self) -> WrittenAs<'a> {
        let (values, row) = self.list.value(self.row);
        values.any_value(row)
    }
}

pub(crate) struct Comparison<'a> {
    /// For each side, the image of each kind.
    kinds: [Vec<&'a dyn Any>; 2],
    pub(crate) names: [&'a Names; 2],
    lines: Smallest<(Section, usize), String>,
    types: Vec<(TypeId, &'static str)>,
    scratch: Vec<u8>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(kinds: [Vec<&'a dyn Any>; 2], names: [&'a Names; 2]) -> Self {
        Self { kinds, names, lines: Smallest::new(), types: Vec::new(), scratch: Vec::new() }
    }

    pub(crate) fn finish(self) -> Diff {
        let len = self.lines.offered();
        Diff { lines: self.lines.finish().0.map(|(_, line)| line).collect(), len, types: self.types }
    }

    /// The two images of another kind.
    pub(crate) fn images<K: Any>(&self) -> [&'a K; 2] {
        let find = |kinds: &Vec<&'a dyn Any>| kinds.iter().find_map(|kind| kind.downcast_ref());
        self.kinds.each_ref().map(|kinds| find(kinds).expect("every kind is in the list"))
    }

    pub(crate) fn note(&mut self, section: Section, line: fmt::Arguments<'_>) {
        self.lines.offer((section, self.lines.offered()), || line.to_string());
    }

    /// Counts differences that come too late to be put into words.
    pub(crate) fn count(&mut self, differences: usize) {
        self.lines.skip(differences);
    }

    /// Notes a difference if the two sides are not equal.
    pub(crate) fn compare<T: PartialEq + fmt::Debug>(
        &mut self,
        section: Section,
        what: fmt::Arguments<'_>,
        [a, b]: [T; 2],
    ) {
        if a != b {
            self.note(section, format_args!("{what}: {a:?} != {b:?}"));
        }
    }

    /// Notes the first place at which two lists of plain values differ.
    pub(crate) fn compare_lists<T: Plain + fmt::Debug>(
        &mut self,
        section: Section,
        what: fmt::Arguments<'_>,
        [a, b]: [&ListImage; 2],
    ) {
        let differs = |&block: &usize| a.items_in::<T>(block) != b.items_in::<T>(block);
        if let Some(block) = a.unshared_blocks(b).find(differs) {
            self.compare_slices(section, what, block * BLOCK, [a, b].map(|list| list.items_in::<T>(block)));
        }
    }

    /// Notes the first place at which two slices differ. They begin at position `first` of their lists.
    pub(crate) fn compare_slices<T: PartialEq + fmt::Debug>(
        &mut self,
        section: Section,
        what: fmt::Arguments<'_>,
        first: usize,
        [a, b]: [&[T]; 2],
    ) {
        if let Some(at) = (0..a.len().max(b.len())).find(|&at| a.get(at) != b.get(at)) {
            let item = |list: &[T]| list.get(at).map_or("nothing".into(), |item| format!("{item:?}"));
            self.note(
                section,
                format_args!("{what}, at position {}: {} != {}", first + at, item(a), item(b)),
            );
        }
    }

    /// Notes each field in which two values differ.
    pub(crate) fn compare_values(&mut self, what: fmt::Arguments<'_>, values: [Option<Value<'_>>; 2]) {
        if self.differ(values) {
            self.describe(what, values);
        }
    }

    /// Whether two values differ, or cannot be shown not to. If so, their type is noted.
    pub(crate) fn differ(&mut self, values: [Option<Value<'_>>; 2]) -> bool {
        let Some(ty) = values.iter().flatten().next().map(|value| value.list.ty()) else { return false };
        let differ = !matches!(values, [Some(a), Some(b)] if self.equal(a, b));
        if differ {
            self.note_type(ty);
        }
        differ
    }

    /// Puts into words how two values [`differ`](Self::differ).
    pub(crate) fn describe(&mut self, what: fmt::Arguments<'_>, values: [Option<Value<'_>>; 2]) {
        let (before, lines) = (self.lines.offered(), &mut self.lines);
        let room = lines.room_after(&(Section::Values, before));
        if room == 0 {
            return lines.skip(1);
        }
        let values = values.map(|value| value.map(Value::any));
        let count = compare_values(values, room, &mut self.scratch, &mut |difference| {
            lines.offer((Section::Values, lines.offered()), || format!("{what}{difference}"));
        });
        lines.skip(count - (lines.offered() - before));
    }

    fn equal(&mut self, a: Value<'_>, b: Value<'_>) -> bool {
        let ty = a.list.ty();
        if ty.id != b.list.ty().id {
            return false;
        }
        let [(ours, our_row), (theirs, their_row)] = [a, b].map(|value| value.list.value(value.row));
        ty.layout.size() == 0
            || std::ptr::eq(ours, theirs) && our_row == their_row
            || compare_values([Some(a.any()), Some(b.any())], 0, &mut self.scratch, &mut |_| {}) == 0
    }

    fn note_type(&mut self, ty: &TypeInfo) {
        if !self.types.iter().any(|&(id, _)| id == ty.id) {
            self.types.push((ty.id, self.names[0].of(ty)));
        }
    }
}

/// Lines up the items of two sides by their keys, in key order. Those that share a key, as
/// flattened fields can, pair off in the order that they came.
pub(crate) fn paired<K: Ord, V>(
    sides: [impl Iterator<Item = (K, V)>; 2],
) -> impl Iterator<Item = (K, [Option<V>; 2])> {
    let [mut left, mut right] = sides.map(|side| {
        let mut items = Vec::from_iter(side);
        sort::by(&mut items, |a, b| a.0.cmp(&b.0));
        items.into_iter().peekable()
    });
    std::iter::from_fn(move || {
        let order = left.peek().zip(right.peek()).map_or(Ordering::Equal, |(a, b)| a.0.cmp(&b.0));
        let (left_key, left_value) = left.next_if(|_| order.is_le()).unzip();
        let (right_key, right_value) = right.next_if(|_| order.is_ge()).unzip();
        Some((left_key.or(right_key)?, [left_value, right_value]))
    })
}

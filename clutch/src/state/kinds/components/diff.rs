//! Differences in components, in which entities are alive, and in the order of rows.

use std::any::TypeId;

use super::image::{ComponentsImage, ENTITIES, columns};
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::sort;
use crate::state::blocks::{ListImage, Record, Records};
use crate::state::diff::{Comparison, Section, Smallest, Value, paired};
use crate::store::BLOCK;

pub(super) fn diff<'a>(images: [&'a ComponentsImage; 2], comparison: &mut Comparison<'a>) {
    let (names, mut different) = (comparison.names, Smallest::new());
    for_each_pair(images, Skip::EqualBlocks, &|_| true, &mut |entity, ty, values| {
        if comparison.differ(values) {
            different.offer((entity, names[0].of(ty), ty.id), || values);
        }
    });
    let (first, others) = different.finish();
    first.for_each(|((entity, name, _), values)| {
        comparison.describe(format_args!("entity {entity}, {name}"), values)
    });
    comparison.count(others);

    let tables = Vec::from_iter(same_types(images.map(|image| &image.tables), false));
    for (entity, rows) in moved_rows(&tables) {
        let alive = rows.map(|row| row.is_some());
        comparison.compare(Section::Entity(entity), format_args!("entity {entity} is alive"), alive);
    }
    compare_order("table", tables.into_iter(), comparison);
    compare_order("sparse set", same_types(images.map(|image| &image.sets), false), comparison);
}

/// The table or set of the same types on each side. One that is missing stands as an empty record.
type Pair<'a> = [&'a Record; 2];

/// One row of a table or set.
type RowOf<'a> = (&'a Record, usize);

type Visit<'a, 'f> = dyn FnMut(Entity, &'static TypeInfo, [Option<Value<'a>>; 2]) + 'f;

/// Which blocks of rows a visitor has no need to see.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Skip {
    Nothing,
    SharedBlocks,
    /// The shared ones, and others whose values are quickly found to be equal. Their stamps may differ.
    EqualBlocks,
}

impl Skip {
    fn covers(self, lists: [&ListImage; 2], block: usize, scratch: &mut Vec<u8>) -> bool {
        // A block is encoded whole, so this is only for types that own no memory, and are small.
        let mut are_equal = || {
            let [a, b] = lists.map(|list| list.values_in(block)?.digest_by_name(scratch).ok());
            a.is_some() && a == b
        };
        self != Self::Nothing && lists[0].shares_block(lists[1], block)
            || self == Self::EqualBlocks && lists[0].ty().drop.is_none() && are_equal()
    }
}

/// Shows `visit` the two values of each entity for each `wanted` type, in no particular order.
pub(crate) fn for_each_pair<'a>(
    images: [&'a ComponentsImage; 2],
    skip: Skip,
    wanted: &dyn Fn(&TypeInfo) -> bool,
    visit: &mut Visit<'a, '_>,
) {
    let (shared_too, mut scratch) = (skip == Skip::Nothing, Vec::new());
    // An entity is in one table, but in any number of sets.
    let tables = Vec::from_iter(same_types(images.map(|image| &image.tables), shared_too));
    let sets = Vec::from_iter(same_types(images.map(|image| &image.sets), shared_too));
    for group in [&tables[..]].into_iter().chain(sets.chunks(1)) {
        for &[a, b] in group {
            let lists = columns(a).iter().zip(columns(b)).filter(|(list, _)| wanted(list.ty()));
            lists.for_each(|lists| visit_unmoved([a, b], lists.into(), skip, &mut scratch, visit));
        }
        for (entity, rows) in moved_rows(group) {
            let values = |row: Option<RowOf<'a>>| {
                let values = row
                    .into_iter()
                    .flat_map(|(record, row)| columns(record).iter().map(move |list| Value { list, row }));
                values.filter(|value| wanted(value.list.ty())).map(|value| (value.list.ty().id, value))
            };
            for (_, values) in paired(rows.map(values)) {
                let ty = values[0].or(values[1]).expect("one side has the value").list.ty();
                visit(entity, ty, values);
            }
        }
    }
}

/// Visits the rows of one column that hold the same entity on both sides.
fn visit_unmoved<'a>(
    records: Pair<'a>,
    lists: [&'a ListImage; 2],
    skip: Skip,
    scratch: &mut Vec<u8>,
    visit: &mut Visit<'a, '_>,
) {
    for block in
        (0..lists[0].blocks().min(lists[1].blocks())).filter(|&block| !skip.covers(lists, block, scratch))
    {
        let [a, b] = records.map(|record| record.list(ENTITIES).items_in::<Entity>(block));
        for (row, (&entity, _)) in (block * BLOCK..).zip(a.iter().zip(b)).filter(|(_, (a, b))| a == b) {
            visit(entity, lists[0].ty(), lists.map(|list| Some(Value { list, row })));
        }
    }
}

/// Each entity that is not in the same row of the same pair on both sides, with its row on each.
fn moved_rows<'a>(pairs: &[Pair<'a>]) -> impl Iterator<Item = (Entity, [Option<RowOf<'a>>; 2])> {
    paired([0, 1].map(|side| {
        pairs.iter().flat_map(move |pair| {
            let (record, own, other) = (pair[side], pair[side].list(ENTITIES), pair[1 - side].list(ENTITIES));
            own.unshared_blocks(other).flat_map(move |block| {
                let others = other.items_in::<Entity>(block);
                let rows = own.items_in::<Entity>(block).iter().enumerate();
                let moved = rows.filter(move |&(at, entity)| others.get(at) != Some(entity));
                moved.map(move |(at, &entity)| (entity, (record, block * BLOCK + at)))
            })
        })
    }))
}

/// Pairs the records of the two sides by their types.
fn same_types(sides: [&Records; 2], shared_too: bool) -> impl Iterator<Item = Pair<'_>> {
    let keyed = |side: usize| {
        let records: Vec<&Record> = match shared_too {
            true => sides[side].iter().collect(),
            false => sides[side].unshared(sides[1 - side]).collect(),
        };
        let types = |record| -> Vec<TypeId> { columns(record).iter().map(|list| list.ty().id).collect() };
        records.into_iter().map(move |record| (types(record), record))
    };
    paired([0, 1].map(keyed)).map(|(_, pair)| pair.map(|record| record.unwrap_or(Record::none())))
}

fn compare_order<'a>(kind: &str, pairs: impl Iterator<Item = Pair<'a>>, comparison: &mut Comparison<'a>) {
    let named = |pair: Pair<'a>| {
        let side = usize::from(pair[0].lists().is_empty());
        let mut names =
            Vec::from_iter(columns(pair[side]).iter().map(|list| comparison.names[side].of(list.ty())));
        names.sort_unstable();
        (names, pair.map(|record| record.list(ENTITIES)))
    };
    let mut pairs = Vec::from_iter(pairs.map(named));
    sort::by(&mut pairs, |a, b| a.0.cmp(&b.0));
    for (names, lists) in pairs {
        let what = format_args!("the order of the {kind} ({})", names.join(", "));
        comparison.compare_lists::<Entity>(Section::RowOrder, what, lists);
    }
}

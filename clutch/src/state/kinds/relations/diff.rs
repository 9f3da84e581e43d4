//! Differences in edges, in their values and in link order.

use super::image::{CHUNKS, EDGES, RelationsImage, VALUES};
use crate::state::blocks::Record;
use crate::state::diff::{Comparison, Section, Value, paired};
use crate::store::{BLOCK, Chunk, Edge, Side};

pub(super) fn diff<'a>(images: [&'a RelationsImage; 2], comparison: &mut Comparison<'a>) {
    let names = comparison.names;
    let sides = [0, 1].map(|side| {
        images[side].0.unshared(&images[1 - side].0).map(move |record| {
            let ty = record.list(VALUES).ty();
            ((names[side].of(ty), ty.id), record)
        })
    });
    for ((name, _), records) in paired(sides) {
        let records = records.map(|record| record.unwrap_or(Record::none()));
        compare_edges(name, records, comparison);
        compare_order(name, records, comparison);
    }
}

fn compare_edges(name: &str, records: [&Record; 2], comparison: &mut Comparison<'_>) {
    let sides = [0, 1].map(|side| {
        let (edges, list) = (records[side].list(EDGES), records[side].list(VALUES));
        // The values count as written wherever the edges are.
        list.unshared_blocks(records[1 - side].list(VALUES)).flat_map(move |block| {
            let rows = (block * BLOCK..).zip(edges.items_in::<Edge>(block));
            rows.map(move |(row, edge)| (edge.ends, Value { list, row }))
        })
    });
    for ([source, target], values) in paired(sides) {
        comparison.compare_values(format_args!("edge {source} to {target}, {name}"), values);
    }
}

fn compare_order(name: &str, records: [&Record; 2], comparison: &mut Comparison<'_>) {
    let sides = [0, 1].map(|side| {
        let list = records[side].list(CHUNKS);
        let chunks = list
            .unshared_blocks(records[1 - side].list(CHUNKS))
            .flat_map(|block| list.items_in::<Chunk>(block));
        chunks.flat_map(move |chunk| {
            let links = chunk.links(move |at| list.item(at).expect("a list's chunks are all there"));
            links.map(|(before, item)| ((chunk.owner, chunk.side, item), before))
        })
    });
    for ((owner, side, item), before) in paired(sides) {
        if let [Some(a), Some(b)] = before {
            let list = if side == Side::Targets { "targets" } else { "sources" };
            let what = format_args!(
                "link order of the {name} {list} of the entity in slot {owner}, the one before {item}"
            );
            comparison.compare(Section::RowOrder, what, [a, b]);
        }
    }
}

//! The part of the checksum for each relation.
//!
//! It is made of sums, so it does not depend on which row or chunk anything is in, and a block that was
//! not written keeps its share.

use std::ops::Range;

use crate::error::{CodecError, StateError};
use crate::hash::Hash64;
use crate::state::checksum::{BlockDigests, Digester, PartKind, Parts, digest_at};
use crate::state::holder::Holder;
use crate::store::{Chunk, Edge, RelationSet, Store};

#[derive(Default)]
pub(crate) struct RelationDigest {
    edges: BlockSum,
    order: BlockSum,
}

#[derive(Default)]
struct BlockSum {
    blocks: BlockDigests,
    total: u64,
}

impl BlockSum {
    fn add_up(&mut self) {
        self.total = sum(self.blocks.as_slice().iter().copied());
    }
}

fn sum(terms: impl Iterator<Item = u64>) -> u64 {
    terms.fold(0, u64::wrapping_add)
}

pub(super) fn fold(
    store: &Store,
    digests: &mut Vec<RelationDigest>,
    parts: &mut Parts,
) -> Result<(), StateError> {
    let sets = &store.relations.all;
    for id in sets.ids().filter(|&id| sets[id].graph.len() > 0) {
        let (digest, ty) = (digest_at(digests, id), sets[id].values.ty());
        digest.refresh(&sets[id], &mut parts.digester).map_err(Holder::Relation.failed(ty))?;
        let hash = parts.add(PartKind::Relation, store.names.of(ty), Some(ty)).hash();
        [sets[id].graph.len() as u64, digest.edges.total, digest.order.total]
            .into_iter()
            .for_each(|word| hash.u64(word));
    }
    Ok(())
}

impl RelationDigest {
    fn refresh(
        &mut self,
        RelationSet { graph, values }: &RelationSet,
        digester: &mut Digester,
    ) -> Result<(), CodecError> {
        let (rules, size) = (digester.rules, values.ty().layout.size());
        let edges = |rows: Range<usize>, scratch: &mut Vec<u8>| {
            // Values that take no memory are all alike.
            let mut only = None;
            rows.into_iter().try_fold(0_u64, |sum, row| {
                let value = only.map_or_else(|| values.values().digest(row..row + 1, rules, scratch), Ok)?;
                only = (size == 0).then_some(value);
                let [source, target] = graph.edges.items()[row].ends;
                Ok(sum.wrapping_add(Hash64::of([source.to_bits(), target.to_bits(), value])))
            })
        };
        if self.edges.blocks.refresh(
            values.versions(),
            graph.len(),
            size_of::<Edge>() + size,
            digester,
            &edges,
        )? {
            self.edges.add_up();
        }

        let chunks = &graph.lists.chunks;
        let order = |rows: Range<usize>, _: &mut Vec<u8>| {
            Ok(sum(chunks.items()[rows].iter().flat_map(|chunk| {
                let list = u64::from(chunk.owner) << 1 | chunk.side as u64;
                let pairs =
                    chunk.links(|at| chunks.items()[at]).filter_map(|(before, item)| Some((before?, item)));
                pairs.map(move |(before, item)| Hash64::of([list, before.to_bits(), item.to_bits()]))
            })))
        };
        if self.order.blocks.refresh(chunks.versions(), chunks.len(), size_of::<Chunk>(), digester, &order)? {
            self.order.add_up();
        }
        Ok(())
    }
}

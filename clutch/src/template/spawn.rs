//! Spawning a template. All of its values are made first, so a `Clone` that panics changes nothing.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

use super::tree::{Node, Template};
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::store::{Maker, PendingDrops, Store, required_by};

/// The values wait in the bins of the pending drops. This drops those that are left after a panic.
struct Staged<'a>(&'a mut Store);

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        self.0.pending_drops.drop_all();
    }
}

pub(crate) struct Spawned {
    /// Depth first.
    pub(crate) entities: Arc<[Entity]>,
    /// The relation and the ends of each edge, as they were made.
    pub(crate) edges: Vec<(TypeId, [Entity; 2])>,
}

impl Template {
    /// Spawns, links and relates the whole tree. `root` must be reserved.
    #[track_caller]
    pub(crate) fn spawn_into(&self, store: &mut Store, root: Option<Entity>) -> Spawned {
        store.entities.flush();
        let handles =
            Arc::from_iter(root.into_iter().chain(store.entities.upcoming()).take(self.nodes.len()));
        let Staged(store) = &mut Staged(store);

        // A bin gives its last value first, so everything is made backwards.
        let edges = || {
            self.nodes.iter().enumerate().flat_map(|(at, node)| node.edges.iter().map(move |edge| (at, edge)))
        };
        edges().rev().for_each(|(at, edge)| edge.value.make(&mut store.pending_drops, &handles, at));
        let (mut types, mut ranges) = (Vec::new(), Vec::with_capacity(self.nodes.len()));
        for (at, node) in self.nodes.iter().enumerate().rev() {
            ranges.push(node.make(&mut store.pending_drops, &mut types, &handles, at));
        }

        // Each parent that has children to come, and how many.
        let mut open: Vec<(Entity, usize)> = Vec::new();
        for (at, (node, range)) in self.nodes.iter().zip(ranges.into_iter().rev()).enumerate() {
            let entity = store.spawn_from_bins(&types[range], root.filter(|_| at == 0));
            debug_assert_eq!(entity, handles[at]);
            if let Some((parent, left)) = open.pop() {
                store.hierarchy.attach(entity.index(), parent.index());
                open.extend((left > 1).then_some((parent, left - 1)));
            }
            open.extend((node.children > 0).then_some((entity, node.children)));
        }
        let edges = Vec::from_iter(edges().map(|(at, edge)| {
            let (id, ends) =
                (store.relations.id(edge.relation, &store.names), edge.ends.map(|end| handles[at + end]));
            store.relations.all[id].move_in(ends, store.pending_drops.bin(edge.relation));
            (edge.relation.id, ends)
        }));
        Spawned { entities: handles, edges }
    }
}

impl Node {
    /// Leaves one value in the bin of each of its types and of those that they require. It appends all
    /// those types to `types`, and says where.
    #[track_caller]
    fn make(
        &self,
        bins: &mut PendingDrops,
        types: &mut Vec<&'static TypeInfo>,
        handles: &Arc<[Entity]>,
        at: usize,
    ) -> Range<usize> {
        let start = types.len();
        for part in &self.parts {
            part.make(bins, handles, at);
            part.for_each_type(&mut |ty| match types[start..].iter().any(|known| known.id == ty.id) {
                true => drop_replaced(bins, ty),
                false => types.push(ty),
            });
        }
        for requirement in required_by(&types[start..]) {
            bins.bin(requirement.ty()).push_made(Maker::new(requirement));
            types.push(requirement.ty());
        }
        start..types.len()
    }
}

/// Drops the last value but one.
fn drop_replaced(bins: &mut PendingDrops, ty: &'static TypeInfo) {
    let bin = bins.bin(ty);
    bin.remove(bin.len() - 2);
}

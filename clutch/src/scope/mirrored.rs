//! The changes that a mirror takes from the world that it mirrors. They run hooks and observers like any
//! others, but none leads to another: there is no requirement, no cascade and no despawn of a subtree.

use std::collections::VecDeque;

use super::core::Core;
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::error::{Error, RelationError};
use crate::store::{Blob, NEVER};

impl Core {
    /// Spawns an entity with the one value of each blob, and says whether its slot was empty. No type may be
    /// named twice.
    pub(crate) fn spawn_mirrored(&mut self, entity: Entity, values: &mut [Blob]) -> bool {
        if !self.store.entities.reserve_at(entity) {
            return false;
        }
        let types = Vec::from_iter(values.iter().map(Blob::ty));
        values.iter_mut().for_each(|value| value.move_tail(0, self.store.pending_drops.bin(value.ty())));
        self.store.spawn_from_bins(&types, Some(entity));
        if self.gains.any() {
            self.spawned(entity);
        }
        true
    }

    /// [`Store::reshape`](crate::store::Store::reshape), with its reactions.
    pub(crate) fn edit_mirrored(
        &mut self,
        entity: Entity,
        values: &mut [Blob],
        removed: &[&'static TypeInfo],
    ) {
        if self.losses.any() {
            self.losing(entity, &|ty| removed.iter().any(|removed| removed.id == ty.id));
        }
        let written = self.gains.any().then(|| Vec::from_iter(values.iter().map(|value| value.ty().id)));
        let is_written = |ty: &TypeInfo| written.iter().flatten().any(|&id| id == ty.id);
        if written.is_some() {
            self.inserting(entity, &is_written);
        }
        self.store.reshape(entity, values, removed);
        self.guarded(|core| core.store.pending_drops.drop_all());
        if written.is_some() {
            self.inserted(entity, &is_written);
        }
    }

    /// Despawns a live entity alone. Its children become roots.
    pub(crate) fn despawn_mirrored(&mut self, entity: Entity) {
        self.guarded(|core| {
            if core.losses.any() {
                core.losing(entity, &|_| true);
            }
            core.discard_edges(entity, &mut VecDeque::new());
            while let Some(child) = core.store.hierarchy.first_child(entity.index()) {
                core.store.hierarchy.detach(child);
            }
            core.store.hierarchy.detach(entity.index());
            core.store.despawn_unlinked(entity, core.store.place_of(entity.index()));
        });
    }

    /// Makes an edge between two live entities with the one value of the blob, or replaces its value.
    pub(crate) fn relate_mirrored(&mut self, ends: [Entity; 2], value: &mut Blob) -> Result<(), Error> {
        let ty = value.ty();
        let id = self.store.relations.id(ty, &self.store.names);
        let set = &mut self.store.relations.all[id];
        let old = set.graph.find(ends);
        if let Some(row) = old {
            set.values.exchange(row, value, NEVER);
        } else if ty.relation.acyclic && set.graph.would_cycle(ends) {
            return Err(RelationError { relation: ty.type_name(), ends, unreachable: None }.into());
        } else if let Some([source, target]) = set.graph.rival(ends) {
            return Err(Error::other(format!(
                "`{ty:?}` is exclusive, and {source} is related to {target} already; unrelate them first"
            )));
        } else {
            set.move_in(ends, value);
        }
        self.related(ty.id, ends, old.is_none());
        Ok(())
    }

    /// Removes an edge, and says whether there was one.
    pub(crate) fn unrelate_mirrored(&mut self, ty: &TypeInfo, ends: [Entity; 2]) -> bool {
        let relations = &self.store.relations;
        let id = relations.find(ty.id).filter(|&id| relations.all[id].graph.find(ends).is_some());
        id.map(|id| self.discard_edge(id, ends)).is_some()
    }
}

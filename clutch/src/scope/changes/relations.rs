//! Making and removing the edges of relations.

use std::any::{TypeId, type_name};
use std::collections::VecDeque;
use std::marker::PhantomData;

use crate::component::Relation;
use crate::entity::Entity;
use crate::error::{Error, RelationError};
use crate::scope::bounds::{Bounds, is_gone};
use crate::scope::change::{Change, Outcome};
use crate::scope::core::Core;
use crate::store::{NEVER, RelationId, Side, Store};

/// Makes an edge from a source to a target, or replaces its value.
pub(crate) struct Relate<R>(pub(crate) [Entity; 2], pub(crate) R);

impl<R: Relation> Change for Relate<R> {
    type Output = Result<(), RelationError>;

    fn name() -> &'static str {
        "relate"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        self.0.iter().all(|&end| bounds.owns(store, end))
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let (Self(ends, value), ty) = (self, R::INFO.erased());
        reach::<R>(ends, &core.store, bounds)?;
        let id = core.store.relations.id(ty, &core.store.names);
        let set = &mut core.store.relations.all[id];
        let old = set.graph.find(ends);
        if let Some(row) = old {
            *set.values.get_mut(row, NEVER).expect("an edge has a value") = value;
        } else if ty.relation.acyclic && set.graph.would_cycle(ends) {
            return Err(RelationError { relation: type_name::<R>(), ends, unreachable: None });
        } else {
            while ty.relation.exclusive
                && let Some(rival) = core.store.relations.all[id].graph.rival(ends)
            {
                core.discard_edge(id, rival);
            }
            core.store.relations.all[id].insert(ends, value);
        }
        core.related(ty.id, ends, old.is_none());
        Ok(())
    }
}

/// Removes the edge from a source to a target, and returns its value if there was one.
pub(crate) struct Unrelate<R>(pub(crate) [Entity; 2], pub(crate) PhantomData<R>);

impl<R: Relation> Change for Unrelate<R> {
    type Output = Result<Option<R>, RelationError>;

    fn name() -> &'static str {
        "unrelate"
    }

    #[inline]
    fn in_scope(&self, store: &Store, bounds: Bounds) -> bool {
        self.0.iter().all(|&end| bounds.owns(store, end))
    }

    #[inline]
    fn apply(self, core: &mut Core, bounds: Bounds) -> Self::Output {
        let (ends, ty) = (self.0, TypeId::of::<R>());
        reach::<R>(ends, &core.store, bounds)?;
        let relations = &core.store.relations;
        let Some((id, row)) =
            relations.find(ty).and_then(|id| Some((id, relations.all[id].graph.find(ends)?)))
        else {
            return Ok(None);
        };
        core.unrelating(ty, ends);
        Ok(core.store.relations.all[id].take(row))
    }
}

/// Checks both ends. One that has gone is reported first, so that a queue skips whatever else is wrong.
#[inline]
fn reach<R>(ends: [Entity; 2], store: &Store, bounds: Bounds) -> Result<(), RelationError> {
    let error = match [bounds.find(store, ends[0]), bounds.find(store, ends[1])] {
        [Ok(_), Ok(_)] => return Ok(()),
        [Err(first), Err(second)] if !is_gone(first) => second,
        [Err(error), _] | [_, Err(error)] => error,
    };
    Err(RelationError { relation: type_name::<R>(), ends, unreachable: Some(error) })
}

/// An end that has gone is counted as a skip. Any other refusal is a failure.
impl<T> Outcome for Result<T, RelationError> {
    #[inline]
    fn report(self, core: &mut Core) -> Result<(), Error> {
        match self {
            Err(error) if error.unreachable.is_some_and(is_gone) => core.skipped += 1,
            Err(error) => return Err(error.into()),
            Ok(_) => {}
        }
        Ok(())
    }
}

impl Core {
    /// Removes an edge once its observers have run, and drops its value.
    #[inline]
    pub(in crate::scope) fn discard_edge(&mut self, id: RelationId, ends: [Entity; 2]) {
        self.unrelating(self.store.relations.all[id].values.ty().id, ends);
        let set = &mut self.store.relations.all[id];
        let row = set.graph.find(ends).expect("observers change no edge");
        set.discard(row, &mut self.store.pending_drops);
        self.guarded(|core| core.store.pending_drops.drop_all());
    }

    /// Removes every edge of an entity that is about to be despawned: by the name of the relation, those to its
    /// targets first, and in link order. The sources that must follow it join `doomed`.
    #[inline]
    pub(in crate::scope) fn discard_edges(&mut self, entity: Entity, doomed: &mut VecDeque<Entity>) {
        for at in 0..self.store.relations.by_name().len() {
            let id = self.store.relations.by_name()[at];
            let graph = &self.store.relations.all[id].graph;
            if graph.len() == 0 {
                continue;
            }
            let (sides, cascade, symmetric) = (graph.sides(), graph.rules.cascade, graph.rules.symmetric);
            for &side in sides {
                while let Some(other) = self.store.relations.all[id].graph.neighbours(entity, side).next() {
                    self.discard_edge(id, side.ends(entity, other));
                    doomed.extend((cascade && (symmetric || side == Side::Sources)).then_some(other));
                }
            }
        }
    }
}

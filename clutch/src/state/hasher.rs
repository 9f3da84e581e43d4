//! A digest of chosen state that ignores how it is laid out.

use std::any::TypeId;
use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use crate::component::{Component, Relation, Resource, TypeInfo};
use crate::entity::Entity;
use crate::hash::Hash64;
use crate::store::{RelationSet, Store};

const FORMAT_VERSION: u64 = 1;

/// The first word of each term of the sum, which keeps terms of different kinds apart.
mod kind {
    pub(super) const ENTITY: u64 = 1;
    pub(super) const COMPONENT: u64 = 2;
    pub(super) const RESOURCE: u64 = 3;
    pub(super) const LINK: u64 = 4;
    pub(super) const RELATION: u64 = 5;
}

/// Adds the terms of one registered type to the sums, starting each from the given hash.
type Fold = Arc<dyn Fn(&Store, Hash64, &mut Sums) + Send + Sync>;

struct Sums {
    world: u64,
    /// Where handles are ignored: the sum of each slot's components.
    entities: Option<Vec<u64>>,
    /// There too: a term for some slots, for their edges. Those depend on the sums of the components alone.
    edges: Vec<(u32, u64)>,
}

/// Answers "is this the same state?" for the types that you register.
///
/// The digest ignores the order of rows, tables, free slots and `register` calls, so two histories
/// that reach the same entities and values agree. It is the same on every platform and in every
/// release. To ask whether two worlds have the same *future*, use
/// [`World::checksum`](crate::World::checksum).
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Height(f32);
/// # #[derive(Component, Hash)] struct Team(u8);
/// let mut hasher = WorldHasher::new();
/// hasher.register::<Height>(|height, hash| hash.f32(height.0)).register_hashed::<Team>();
///
/// let (mut a, mut b) = (World::new(), World::new());
/// a.spawn((Height(1.8), Team(1)));
/// let entity = b.spawn(Team(1));
/// b.insert(entity, Height(1.8))?;
/// assert_eq!(hasher.hash(&a), hasher.hash(&b));
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct WorldHasher {
    folds: Vec<(u64, &'static TypeInfo, Fold)>,
    hierarchy: bool,
    ignore_handles: bool,
}

impl WorldHasher {
    /// A hasher of the entity list alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Folds each entity that has a `C`, with what `fold` makes of its value.
    pub fn register<C: Component>(
        &mut self,
        fold: impl Fn(&C, &mut Hash64) + Send + Sync + 'static,
    ) -> &mut Self {
        let fold = move |store: &Store, start: Hash64, sums: &mut Sums| {
            let Some(component) = store.components.get(TypeId::of::<C>()) else { return };
            let seed = start.finish();
            let term = |entity: Entity, value: &C, handles| {
                let mut hash = Hash64::with_handles(handles);
                hash.u64(seed);
                hash.entity(entity);
                fold(value, &mut hash);
                hash.finish()
            };
            for (entities, column) in store.columns_of(component.id) {
                let rows = entities.iter().zip(column.values().as_slice::<C>());
                match &mut sums.entities {
                    None => {
                        sums.world = rows.fold(sums.world, |sum, (&entity, value)| {
                            sum.wrapping_add(term(entity, value, true))
                        })
                    }
                    Some(slots) => rows.for_each(|(&entity, value)| {
                        add(&mut slots[entity.index() as usize], term(entity, value, false))
                    }),
                }
            }
        };
        self.folds.push((kind::COMPONENT, C::INFO.erased(), Arc::new(fold)));
        self
    }

    /// Like [`register`](Self::register), through the type's own `Hash`. An [`Entity`] in it folds
    /// its bits, even under [`ignore_handles`](Self::ignore_handles).
    pub fn register_hashed<C: Component + Hash>(&mut self) -> &mut Self {
        self.register::<C>(C::hash)
    }

    /// Folds whether there is an `R`, and then what `fold` makes of it.
    pub fn register_resource<R: Resource>(
        &mut self,
        fold: impl Fn(&R, &mut Hash64) + Send + Sync + 'static,
    ) -> &mut Self {
        let fold = move |store: &Store, mut hash: Hash64, sums: &mut Sums| {
            let resource = store.resources.get::<R>().ok();
            hash.bool(resource.is_some());
            resource.into_iter().for_each(|resource| fold(resource, &mut hash));
            add(&mut sums.world, hash.finish());
        };
        self.folds.push((kind::RESOURCE, R::INFO.erased(), Arc::new(fold)));
        self
    }

    /// Like [`register_resource`](Self::register_resource), through the type's own `Hash`.
    pub fn register_hashed_resource<R: Resource + Hash>(&mut self) -> &mut Self {
        self.register_resource::<R>(R::hash)
    }

    /// Folds each entity's edges of the relation `R`, in link order, with what `fold` makes of their values.
    pub fn register_relation<R: Relation>(
        &mut self,
        fold: impl Fn(&R, &mut Hash64) + Send + Sync + 'static,
    ) -> &mut Self {
        let fold = move |store: &Store, start: Hash64, sums: &mut Sums| {
            let Some(id) = store.relations.find(TypeId::of::<R>()) else { return };
            let (RelationSet { graph, values }, seed) = (&store.relations.all[id], start.finish());
            for (owner, &side) in graph
                .ends_by_slot()
                .into_iter()
                .flat_map(|owner| graph.sides().iter().map(move |side| (owner, side)))
            {
                for (place, other) in (0..).zip(graph.neighbours(owner, side)) {
                    let mut hash = Hash64::with_handles(sums.entities.is_none());
                    let far_end =
                        sums.entities.as_ref().map_or(other.to_bits(), |slots| slots[other.index() as usize]);
                    [seed, side as u64, place, far_end].into_iter().for_each(|word| hash.u64(word));
                    hash.entity(owner);
                    let row =
                        graph.find(side.ends(owner, other)).expect("a list holds only the ends of edges");
                    fold(&values.values().as_slice()[row], &mut hash);
                    match sums.entities {
                        None => add(&mut sums.world, hash.finish()),
                        Some(_) => sums.edges.push((owner.index(), hash.finish())),
                    }
                }
            }
        };
        self.folds.push((kind::RELATION, R::INFO.erased(), Arc::new(fold)));
        self
    }

    /// Like [`register_relation`](Self::register_relation), through the type's own `Hash`.
    pub fn register_hashed_relation<R: Relation + Hash>(&mut self) -> &mut Self {
        self.register_relation::<R>(R::hash)
    }

    /// Folds each entity's children, in link order.
    pub fn register_hierarchy(&mut self) -> &mut Self {
        self.hierarchy = true;
        self
    }

    /// Makes worlds agree even where their handles differ: values fold grouped by entity, the
    /// hierarchy by its shape, the far end of an edge by its components, and [`Hash64::entity`] as a constant.
    pub fn ignore_handles(&mut self) -> &mut Self {
        self.ignore_handles = true;
        self
    }

    pub(crate) fn hash_store(&self, store: &Store) -> u64 {
        let entities = self.ignore_handles.then(|| vec![0; store.entities.slots().len()]);
        let mut sums = Sums { world: 0, entities, edges: Vec::new() };
        let of_relations =
            |wanted| self.folds.iter().filter(move |fold| (fold.0 == kind::RELATION) == wanted);
        for (kind, ty, fold) in of_relations(false).chain(of_relations(true)) {
            let mut start = Hash64::with_handles(!self.ignore_handles);
            start.u64(*kind);
            start.str(store.names.of(ty));
            fold(store, start, &mut sums);
        }
        let structure = match sums.entities {
            Some(mut slots) => {
                sums.edges.into_iter().for_each(|(slot, term)| add(&mut slots[slot as usize], term));
                self.sum_by_shape(store, slots)
            }
            None => self.sum_by_handle(store),
        };
        Hash64::of([FORMAT_VERSION, sums.world.wrapping_add(structure)])
    }

    fn sum_by_handle(&self, store: &Store) -> u64 {
        let mut sum = entities(store)
            .fold(0, |sum: u64, entity| sum.wrapping_add(Hash64::of([kind::ENTITY, entity.to_bits()])));
        for parent in self.hierarchy.then(|| store.hierarchy.parents()).into_iter().flatten() {
            for (place, child) in (0..).zip(store.hierarchy.children(parent)) {
                let [parent, child] = [parent, child].map(|slot| store.entity_in(slot).to_bits());
                add(&mut sum, Hash64::of([kind::LINK, parent, place, child]));
            }
        }
        sum
    }

    fn sum_by_shape(&self, store: &Store, mut slots: Vec<u64>) -> u64 {
        let hierarchy = self.hierarchy.then_some(&store.hierarchy);
        let (mut sum, mut tree) = (0, Vec::new());
        for root in entities(store)
            .map(Entity::index)
            .filter(|&slot| hierarchy.is_none_or(|links| links.parent(slot).is_none()))
        {
            tree.extend(std::iter::successors(Some(root), |&slot| hierarchy?.next_within(root, slot)));
            // Backwards, every child comes before its parent.
            for slot in tree.drain(..).rev() {
                let mut hash = Hash64::new();
                hash.u64(kind::ENTITY);
                hash.u64(slots[slot as usize]);
                hierarchy
                    .into_iter()
                    .flat_map(|links| links.children(slot))
                    .for_each(|child| hash.u64(slots[child as usize]));
                slots[slot as usize] = hash.finish();
            }
            add(&mut sum, slots[root as usize]);
        }
        sum
    }
}

fn entities(store: &Store) -> impl Iterator<Item = Entity> {
    store.tables.listed_rows().flat_map(|rows| rows.entities()).copied()
}

#[inline]
fn add(sum: &mut u64, term: u64) {
    *sum = sum.wrapping_add(term);
}

impl fmt::Debug for WorldHasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let types: Vec<_> = self.folds.iter().map(|(_, ty, _)| ty).collect();
        f.debug_struct("WorldHasher")
            .field("types", &types)
            .field("hierarchy", &self.hierarchy)
            .field("ignore_handles", &self.ignore_handles)
            .finish()
    }
}

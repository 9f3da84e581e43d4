//! A world that holds part of another, under that one's handles.

use std::fmt;

use super::data_type::{DataType, Value};
use crate::component::DataKind;
use crate::entity::Entity;
use crate::error::Error;
use crate::sort;
use crate::store::{Blob, Side};
use crate::world::World;

/// A world never frees a table, so whoever feeds a mirror must not be able to make them without end.
const TABLE_LIMIT: usize = 1 << 16;

/// The way to change a *mirror*: a world that runs no simulation, and copies what happens in another.
///
/// Each method makes one change and nothing that would follow from it: it adds no required component, and a
/// despawn takes no child or source along. Hooks, observers, `Changed` and `Removed` all hear of it. After an
/// error nothing has changed. Links are made with [`World::link`] and [`World::unlink`], and resources are set with
/// [`Value::write_resource`].
///
/// A mirror differs from other worlds in these ways:
///
/// - It issues no handle. A spawn through the `World` panics, and a reserved handle is [`Entity::PLACEHOLDER`].
/// - Commands change only transient data, and the others are dropped. An observer that writes simulation state
///   does not run.
/// - It refuses to tick, and has no snapshots, checksums or saves.
pub struct Mirror<'w>(&'w mut World);

impl<'w> Mirror<'w> {
    /// Makes `world` a mirror for good, unless it is one. That despawns its entities, and drops its commands.
    pub fn of(world: &'w mut World) -> Self {
        if !world.core.store.entities.is_mirror() {
            world.despawn_all::<()>();
            world.core.discard_waiting();
            world.core.store.entities.become_mirror();
        }
        Self(world)
    }

    /// Does what the start of a tick does for events: [`World::events`] is empty again, and what the transient
    /// systems have read is forgotten.
    pub fn begin_frame(&mut self) {
        self.0.core.store.trim_channels(true, true);
    }

    /// Sets what [`World::current_tick`] gives.
    pub fn set_tick(&mut self, tick: u64) {
        self.0.core.store.tick = tick;
    }

    /// Spawns an entity with this handle, whose slot must be empty. **The world takes 6 bytes for each slot up to
    /// that one**, so check a handle from a stranger first. A mirror holds at most 65,536 sets of component types.
    pub fn spawn(
        &mut self,
        entity: Entity,
        components: impl IntoIterator<Item = Value>,
    ) -> Result<(), Error> {
        let mut values = self.checked(components, &[])?;
        match self.0.core.spawn_mirrored(entity, &mut values) {
            true => Ok(()),
            false => Err(Error::other(format!("entity {entity} cannot be spawned, since its slot is taken"))),
        }
    }

    /// Adds or replaces some components of an entity and removes others, in one move.
    pub fn edit(
        &mut self,
        entity: Entity,
        components: impl IntoIterator<Item = Value>,
        removed: &[DataType],
    ) -> Result<(), Error> {
        let mut values = self.checked(components, removed)?;
        self.0.core.store.find(entity)?;
        self.0.core.edit_mirrored(entity, &mut values, &Vec::from_iter(removed.iter().map(|ty| ty.info)));
        Ok(())
    }

    fn checked(
        &self,
        values: impl IntoIterator<Item = Value>,
        removed: &[DataType],
    ) -> Result<Vec<Blob>, Error> {
        let twice =
            |ty: DataType| Err(Error::other(format!("`{:?}` is named twice for one entity", ty.info)));
        for (at, &ty) in removed.iter().enumerate() {
            ty.expect(DataKind::Component)?;
            if removed[..at].contains(&ty) {
                return twice(ty);
            }
        }
        let mut blobs = Vec::<Blob>::new();
        for value in values {
            let ty = value.data_type();
            ty.expect(DataKind::Component)?;
            if removed.contains(&ty) || blobs.iter().any(|earlier| earlier.ty().id == ty.info.id) {
                return twice(ty);
            }
            blobs.push(value.blob);
        }
        if self.0.core.store.tables.all.len() > TABLE_LIMIT {
            return Err(Error::other(format!(
                "a mirror holds at most {TABLE_LIMIT} sets of component types"
            )));
        }
        Ok(blobs)
    }

    /// Despawns an entity, with its edges. Its children become roots.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), Error> {
        self.0.core.store.find(entity)?;
        self.0.core.despawn_mirrored(entity);
        Ok(())
    }

    /// Makes an edge, or replaces its value. One that the relation's options rule out is refused.
    pub fn relate(&mut self, source: Entity, mut value: Value, target: Entity) -> Result<(), Error> {
        value.expect(DataKind::Relation)?;
        self.0.core.store.find(source).and(self.0.core.store.find(target))?;
        self.0.core.relate_mirrored([source, target], &mut value.blob)
    }

    /// Removes an edge, and says whether there was one.
    pub fn unrelate(&mut self, relation: DataType, source: Entity, target: Entity) -> bool {
        self.0.core.unrelate_mirrored(relation.info, [source, target])
    }

    /// Puts the children of an entity in the order of their keys.
    pub fn sort_children(&mut self, parent: Entity, key: impl Fn(Entity) -> u64) {
        let store = &mut self.0.core.store;
        for child in sorted(store.children(parent), &key) {
            store.hierarchy.attach(child.index(), parent.index());
        }
    }

    /// Puts the targets of an entity in the order of their keys.
    pub fn sort_targets(&mut self, relation: DataType, source: Entity, key: impl Fn(Entity) -> u64) {
        self.sort_list(relation, source, Side::Targets, &key);
    }

    /// Puts the sources of an entity in the order of their keys.
    pub fn sort_sources(&mut self, relation: DataType, target: Entity, key: impl Fn(Entity) -> u64) {
        self.sort_list(relation, target, Side::Sources, &key);
    }

    fn sort_list(&mut self, relation: DataType, owner: Entity, side: Side, key: &dyn Fn(Entity) -> u64) {
        let store = &mut self.0.core.store;
        if let Some(id) = store.locate(owner).and(store.relations.find(relation.info.id)) {
            let graph = &mut store.relations.all[id].graph;
            sorted(graph.neighbours(owner, side), key)
                .for_each(|other| graph.move_to_end(owner, side, other));
        }
    }

    /// Removes a resource, if it is there.
    pub fn remove_resource(&mut self, resource: DataType) -> Result<(), Error> {
        resource.expect(DataKind::Resource)?;
        let store = &mut self.0.core.store;
        store.resources.replace(&mut Blob::new(resource.info), store.clock);
        Ok(())
    }

    /// Sends an event.
    pub fn send(&mut self, mut event: Value) -> Result<(), Error> {
        event.expect(DataKind::Event)?;
        let channels = &mut self.0.core.store.channels;
        let id = channels.id(event.blob.ty());
        channels[id].log.push_last_of(&mut event.blob);
        Ok(())
    }
}

fn sorted(entities: impl Iterator<Item = Entity>, key: &dyn Fn(Entity) -> u64) -> std::vec::IntoIter<Entity> {
    let mut keyed = Vec::from_iter(entities.map(|entity| (key(entity), entity)));
    sort::by_key(&mut keyed, |&(key, _)| key);
    Vec::from_iter(keyed.into_iter().map(|(_, entity)| entity)).into_iter()
}

impl fmt::Debug for Mirror<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mirror").finish_non_exhaustive()
    }
}

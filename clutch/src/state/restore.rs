//! Puts an [`Image`] back into a store.
//!
//! It goes in three steps, so that user code never meets a half-restored world: every `Clone` runs
//! first and changes nothing, then the change is made with no user code, and every `Drop` runs last.

use std::sync::atomic::Ordering::Relaxed;

use super::image::{ChannelImage, ChannelKey, Image, SystemImage};
use crate::entity::Entity;
use crate::error::StateError;
use crate::store::{
    ChannelId, Column, ColumnImage, ComponentId, Cursor, Marks, Memory, NONE, RowsImage, StampedImage, Store,
    TableId,
};

/// An image, looked up by the numbers of the store that it is restored into.
struct Aligned<'a> {
    image: &'a Image,
    /// The image's number for each table, set, resource and channel; none if they are the store's.
    numbers: Option<[Vec<u32>; 4]>,
}

impl<'a> Aligned<'a> {
    /// Registers the image's types, and makes room for its rows. Neither changes any state.
    fn new(image: &'a Image, store: &mut Store) -> Self {
        let foreign = image.world.as_ref() != Some(&store.id);
        let mut numbers = [const { Vec::new() }; 4];
        let mut note = |list: usize, ours: u32, theirs: usize| {
            let list: &mut Vec<u32> = &mut numbers[list];
            list.resize(list.len().max(ours as usize + 1), NONE);
            list[ours as usize] = theirs as u32;
        };
        for (mut id, rows) in image.listed_tables().filter(|(_, rows)| !rows.entities.items.is_empty()) {
            if foreign {
                let (theirs, components) = (id, rows.types().map(|ty| store.component(ty).id).collect());
                id = store.tables.find_or_add(components, &store.components, &store.names);
                note(0, id, theirs as usize);
            }
            store.tables.ensure(id, rows.entities.items.len(), &store.names);
        }
        if foreign {
            for (at, rows) in present(&image.sets) {
                rows.types().for_each(|ty| note(1, store.component(ty).set, at));
            }
            present(&image.resources)
                .for_each(|(at, column)| note(2, store.resources.id(column.values.ty()), at));
            for (at, ChannelImage { key, .. }) in present(&image.channels) {
                note(
                    3,
                    if key.removals {
                        store.component(key.subject).removals
                    } else {
                        store.channels.id(key.subject)
                    },
                    at,
                );
            }
        }
        Self { image, numbers: foreign.then_some(numbers) }
    }

    /// Whether the image's block versions are the store's.
    fn ours(&self) -> bool {
        self.numbers.is_none()
    }

    fn find<T>(&self, list: usize, items: &'a [Option<T>], at: usize) -> Option<&'a T> {
        let at = match &self.numbers {
            Some(numbers) => *numbers[list].get(at)? as usize,
            None => at,
        };
        items.get(at)?.as_ref()
    }

    fn table(&self, id: TableId) -> Option<&'a RowsImage> {
        self.find(0, &self.image.tables, id as usize)
    }

    fn set(&self, at: usize) -> Option<&'a RowsImage> {
        self.find(1, &self.image.sets, at)
    }

    fn channel(&self, id: ChannelId) -> Option<&'a ChannelImage> {
        self.find(3, &self.image.channels, id as usize)
    }

    /// Visits each column of simulation state, with its image if there is one.
    fn for_each_column(&self, store: &mut Store, mut visit: impl FnMut(&mut Column, Option<&ColumnImage>)) {
        let mut visit_all = |columns: &mut [Column], images: &[ColumnImage]| {
            let state = columns.iter_mut().enumerate().filter(|(_, column)| !column.ty().transient);
            state.for_each(|(at, column)| visit(column, images.get(at)));
        };
        let columns = |rows: Option<&'a RowsImage>| rows.map_or(&[][..], |rows| &rows.columns);
        for at in 0..store.tables.listed().len() {
            let id = store.tables.listed()[at];
            visit_all(&mut store.tables[id].rows.columns, columns(self.table(id)));
        }
        for (at, set) in store.sets.iter_mut().enumerate() {
            visit_all(&mut set.rows.columns, columns(self.set(at)));
        }
        for (at, system) in self.image.systems.iter().enumerate() {
            let index = store.memories.set_up_indices()[at];
            visit_all(&mut store.memories[index].locals, &system.locals);
        }
        for (at, column) in
            store.resources.iter_mut().enumerate().filter(|(_, column)| !column.ty().transient)
        {
            visit(column, self.find(2, &self.image.resources, at));
        }
        for (id, channel) in
            (0..).zip(store.channels.iter_mut()).filter(|(_, channel)| !channel.subject.transient)
        {
            visit(&mut channel.log, self.channel(id).map(|image| &image.log));
        }
    }
}

fn present<T>(list: &[Option<T>]) -> impl Iterator<Item = (usize, &T)> {
    list.iter().enumerate().filter_map(|(at, item)| Some((at, item.as_ref()?)))
}

/// Restores `image` into a sealed store.
pub(super) fn restore(image: &Image, store: &mut Store) -> Result<(), StateError> {
    check_set_up(image, store)?;
    let aligned = Aligned::new(image, store);
    let (ours, parallel) = (aligned.ours(), store.parallel);
    aligned.for_each_column(store, |column, image| column.stage(image, ours));

    let holders = note_holders(store);
    restore_entities(&aligned, store);
    aligned.for_each_column(store, |column, image| column.commit(image, ours, parallel));
    restore_readers(&aligned, store);
    report_undone(holders, store);
    store.hierarchy.restore(&image.hierarchy, ours);
    store.roster.copy_from(&image.roster);
    store.tick = image.tick;
    store.clock = store.clock.max(image.clock);
    store.restores += 1;

    store.drop_orphaned_transients();
    aligned.for_each_column(store, |column, _| column.drop_displaced());
    store.tables.sweep();
    Ok(())
}

fn check_set_up(image: &Image, store: &Store) -> Result<(), StateError> {
    let fits = |memory: &Memory, system: &SystemImage| {
        let channels = memory.cursors.iter().map(|cursor| ChannelKey::of(&store.channels[cursor.channel]));
        memory
            .locals
            .iter()
            .map(|local| local.ty().id)
            .eq(system.locals.iter().map(|local| local.values.ty().id))
            && channels.eq(system.cursors.iter().map(|&(key, _)| key))
    };
    let (mut ours, mut theirs) = (store.memories.set_up(), image.systems.iter());
    if image.world.as_ref() == Some(&store.id) && ours.len() == theirs.len() {
        return Ok(());
    }
    let difference = loop {
        match (ours.next(), theirs.next()) {
            (None, None) => return Ok(()),
            (Some(ours), None) => break format!("it lacks the system {}", ours.key),
            (None, Some(theirs)) => break format!("this world lacks the system {}", theirs.key),
            (Some(ours), Some(theirs)) if ours.key != theirs.key => {
                break format!("it has the system {} where this world has {}", theirs.key, ours.key);
            }
            (Some(ours), Some(theirs)) if !fits(ours, theirs) => {
                break format!("its system {} has other parameters", ours.key);
            }
            _ => {}
        }
    };
    Err(StateError::OtherSetUp(difference))
}

fn restore_entities(aligned: &Aligned<'_>, store: &mut Store) {
    static NOBODY: StampedImage<Entity> = StampedImage::of(Vec::new());
    let ours = aligned.ours();
    store.entities.restore(&aligned.image.allocator, ours);
    for at in 0..store.tables.listed().len() {
        let id = store.tables.listed()[at];
        store.restore_table_entities(id, aligned.table(id).map_or(&NOBODY, |rows| &rows.entities), ours);
    }
    for (at, set) in store.sets.iter_mut().enumerate().filter(|(_, set)| !set.column().ty().transient) {
        set.restore_entities(aligned.set(at).map_or(&NOBODY, |rows| &rows.entities), ours);
    }
}

fn restore_readers(aligned: &Aligned<'_>, store: &mut Store) {
    for (id, channel) in
        (0..).zip(store.channels.iter_mut()).filter(|(_, channel)| !channel.subject.transient)
    {
        channel.marks = aligned.channel(id).map_or(Marks::default(), |image| image.marks);
    }
    for (memory, image) in store.memories.set_up().zip(&aligned.image.systems) {
        memory.last_run.store(image.last_run, Relaxed);
        memory
            .cursors
            .iter()
            .zip(&image.cursors)
            .for_each(|(cursor, &(_, position))| cursor.position.store(position, Relaxed));
    }
    // Any value may have changed, so transient systems see all of them again. Each goes back to
    // where it was in the channels, since what it has read since may be from another branch.
    for memory in store.memories.readers().filter(|memory| memory.transient) {
        memory.last_run.store(0, Relaxed);
        for cursor in memory.cursors.iter().filter(|cursor| !store.channels[cursor.channel].subject.transient)
        {
            let image = aligned.channel(cursor.channel);
            let position =
                image.map_or(
                    0,
                    |image| if aligned.ours() { image.transient_position } else { image.marks.window },
                );
            cursor.position.store(position, Relaxed);
        }
    }
}

/// A transient reader of removals, and the entities that it takes to have the component.
struct Holders {
    memory: usize,
    cursor: usize,
    component: ComponentId,
    entities: Vec<Entity>,
}

fn note_holders(store: &Store) -> Vec<Holders> {
    let note = |cursor: &Cursor| {
        let channel = &store.channels[cursor.channel];
        let component = store
            .components
            .get(channel.subject.id)
            .filter(|_| channel.removals && !channel.subject.transient)?
            .id;
        let unread = &channel.log.values().as_slice::<Entity>()[channel.row(cursor.position())..];
        let lists = [&cursor.undone[cursor.undone_read.load(Relaxed)..], unread].into_iter();
        Some((
            component,
            lists
                .chain(store.columns_of(component).map(|(entities, _)| entities))
                .flatten()
                .copied()
                .collect(),
        ))
    };
    let transient = store.memories.iter().enumerate().filter(|(_, memory)| memory.transient);
    let cursors = transient.flat_map(|(index, memory)| {
        memory.cursors.iter().enumerate().map(move |(at, cursor)| (index, at, cursor))
    });
    cursors
        .filter_map(|(memory, at, cursor)| {
            note(cursor).map(|(component, entities)| Holders { memory, cursor: at, component, entities })
        })
        .collect()
}

/// Tells transient readers of the removals that the restore has made.
fn report_undone(holders: Vec<Holders>, store: &mut Store) {
    for Holders { memory, cursor, component, mut entities } in holders {
        entities.retain(|&entity| {
            store.locate(entity).is_none_or(|place| store.cell(entity, place, component).is_none())
        });
        entities.sort_unstable();
        entities.dedup();
        let cursor = &mut store.memories[memory].cursors[cursor];
        (cursor.undone, cursor.undone_read) = (entities, 0.into());
    }
}

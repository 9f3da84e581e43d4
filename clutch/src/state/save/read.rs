//! From the validated body of a save to an image in the types of this build.
//!
//! Types are matched by stable name and systems by key. A component may have become sparse since,
//! or have stopped being so, so rows are dealt out to the tables and sets that they now belong in.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::body::{self, Body};
use crate::component::cbor::Encoded;
use crate::component::{ENTITY, TypeInfo};
use crate::entity::Entity;
use crate::error::StateError;
use crate::state::audit::Holder;
use crate::state::image::{ChannelImage, ChannelKey, Image, SystemImage};
use crate::store::{
    AllocatorImage, ColumnImage, Hierarchy, Marks, Memory, Roster, RowTicks, RowsImage, StampedImage, Store,
};

/// One saved value of a component, with the type that it has now.
#[derive(Clone, Copy)]
struct Cell<'a> {
    ty: &'static TypeInfo,
    column: &'a body::Column<'a>,
    row: usize,
}

struct Reader<'a> {
    store: &'a Store,
    body: &'a Body<'a>,
    image: Image,
    dropped: BTreeSet<String>,
}

pub(super) fn image(body: &Body<'_>, store: &Store) -> Result<(Image, Vec<String>), StateError> {
    let mut reserved = body.reserved.clone();
    reserved.sort_unstable();
    let image = Image {
        tick: body.tick,
        clock: body.systems.len() as u64 + 2,
        allocator: AllocatorImage {
            slots: body.slots(),
            free: StampedImage::of(body.free.clone()),
            reserved,
            retired: body.retired.clone(),
        },
        roster: Roster {
            members: body.sessions.clone(),
            generations: body.session_generations,
            ..Roster::default()
        },
        ..Image::default()
    };
    let mut reader = Reader { store, body, image, dropped: BTreeSet::new() };
    reader.components()?;
    reader.hierarchy();
    reader.resources()?;
    reader.channels()?;
    reader.systems()?;
    Ok((reader.image, reader.dropped.into_iter().collect()))
}

fn push(column: &mut ColumnImage, value: &Encoded<'_>, holder: Holder<'_>) -> Result<(), StateError> {
    let ty = column.values.ty();
    if ty.deserialize.is_none() {
        return Err(holder.lacks(ty, "Deserialize"));
    }
    column.values.push_decoded(&value.0).map_err(holder.failed(ty))
}

fn decode(
    ty: &'static TypeInfo,
    values: &[Encoded<'_>],
    holder: Holder<'_>,
) -> Result<ColumnImage, StateError> {
    let mut column = ColumnImage::new(ty);
    values.iter().try_for_each(|value| push(&mut column, value, holder))?;
    column.pack();
    Ok(column)
}

/// Rows that are being gathered, by the sorted types of their columns.
#[derive(Default)]
struct Gathered(BTreeMap<Vec<TypeId>, RowsImage>, Vec<TypeId>);

impl Gathered {
    /// `cells` must be sorted by type.
    fn push(&mut self, entity: Entity, cells: &[Cell<'_>]) -> Result<(), StateError> {
        let Self(all, key) = self;
        key.clear();
        key.extend(cells.iter().map(|cell| cell.ty.id));
        let rows = match all.get_mut(key) {
            Some(rows) => rows,
            None => {
                all.entry(key.clone()).or_insert_with(|| RowsImage::new(cells.iter().map(|cell| cell.ty)))
            }
        };
        rows.entities.items.push(entity);
        for (column, cell) in rows.columns.iter_mut().zip(cells) {
            push(column, &cell.column.values[cell.row], Holder::Component)?;
            let (added, changed) = cell.column.ticks.get(cell.row).copied().unwrap_or((1, 1));
            column
                .ticks
                .extend(cell.ty.tracked.then_some(RowTicks { added: added.into(), changed: changed.into() }));
        }
        Ok(())
    }

    fn finish(self) -> Vec<Option<RowsImage>> {
        let pack = |mut rows: RowsImage| {
            rows.columns.iter_mut().for_each(ColumnImage::pack);
            Some(rows)
        };
        self.0.into_values().map(pack).collect()
    }
}

impl<'a> Reader<'a> {
    /// The simulation type among `types` that goes by `name`.
    fn find(
        &self,
        name: &str,
        types: impl Iterator<Item = &'static TypeInfo>,
    ) -> Result<Option<&'static TypeInfo>, StateError> {
        let mut found = types.filter(|ty| !ty.transient && self.store.names.of(ty) == name);
        match (found.next(), found.next()) {
            (Some(a), Some(b)) => Err(StateError::SharedName {
                name: self.store.names.of(a),
                types: [a.type_name(), b.type_name()],
            }),
            (found, _) => Ok(found),
        }
    }

    /// The columns of `rows` whose types this world knows.
    fn known_columns(&mut self, rows: &'a body::Rows<'a>) -> Result<Vec<Cell<'a>>, StateError> {
        let mut known = Vec::new();
        for column in &rows.columns {
            match self.find(column.name, self.store.components.iter().map(|component| component.ty))? {
                Some(ty) => known.push(Cell { ty, column, row: 0 }),
                None => _ = self.dropped.insert(format!("component `{}`", column.name)),
            }
        }
        Ok(known)
    }

    fn components(&mut self) -> Result<(), StateError> {
        let (mut tables, mut sets) = (Gathered::default(), Gathered::default());
        let mut no_longer_sparse = HashMap::<Entity, Vec<Cell<'_>>>::new();
        let mut in_table = Vec::new();
        let saved = self
            .body
            .sparse
            .iter()
            .map(|rows| (rows, false))
            .chain(self.body.tables.iter().map(|rows| (rows, true)));
        for (rows, is_table) in saved {
            let columns = self.known_columns(rows)?;
            for (row, &entity) in rows.entities.iter().enumerate() {
                for cell in columns.iter().map(|&cell| Cell { row, ..cell }) {
                    match cell.ty.sparse {
                        true => sets.push(entity, &[cell])?,
                        false if is_table => in_table.push(cell),
                        false => no_longer_sparse.entry(entity).or_default().push(cell),
                    }
                }
                if is_table {
                    in_table.extend(no_longer_sparse.remove(&entity).into_iter().flatten());
                    in_table.sort_unstable_by_key(|cell| cell.ty.id);
                    tables.push(entity, &in_table)?;
                    in_table.clear();
                }
            }
        }
        (self.image.tables, self.image.sets) = (tables.finish(), sets.finish());
        self.image.listed = (0..self.image.tables.len() as u32).collect();
        Ok(())
    }

    fn hierarchy(&mut self) {
        let mut hierarchy = Hierarchy::default();
        for (parent, children) in &self.body.children {
            children.iter().for_each(|child| hierarchy.attach(child.index(), parent.index()));
        }
        self.image.hierarchy = hierarchy.into_image();
    }

    fn resources(&mut self) -> Result<(), StateError> {
        for (name, value) in &self.body.resources {
            match self.find(name, self.store.resources.iter().map(|column| column.ty()))? {
                Some(ty) => self.image.resources.push(Some(decode(
                    ty,
                    std::slice::from_ref(value),
                    Holder::Resource,
                )?)),
                None => _ = self.dropped.insert(format!("resource `{name}`")),
            }
        }
        Ok(())
    }

    fn channels(&mut self) -> Result<(), StateError> {
        for &body::Channel { name, removals, start, window, burst, trimmed, ref entries } in
            &self.body.channels
        {
            let subjects = self
                .store
                .channels
                .iter()
                .filter(|channel| channel.removals == removals)
                .map(|channel| channel.subject);
            let Some(subject) = self.find(name, subjects)? else {
                self.dropped.extend((!removals && !entries.is_empty()).then(|| format!("event `{name}`")));
                continue;
            };
            self.image.channels.push(Some(ChannelImage {
                key: ChannelKey { subject, removals },
                marks: Marks { start, window, burst, trimmed },
                transient_position: window,
                log: decode(if removals { ENTITY } else { subject }, entries, Holder::Event)?,
            }));
        }
        Ok(())
    }

    fn systems(&mut self) -> Result<(), StateError> {
        let mut saved: BTreeMap<_, _> = self
            .body
            .systems
            .iter()
            .map(|system| ((system.stage, system.name, system.occurrence), system))
            .collect();
        for memory in self.store.memories.set_up() {
            let system = self.system(
                memory,
                saved.remove(&(&*memory.key.stage, memory.key.name, memory.key.occurrence)),
            )?;
            self.image.systems.push(system);
        }
        self.dropped.extend(saved.into_keys().map(|(stage, name, _)| format!("system `{name}` in {stage}")));
        Ok(())
    }

    /// Whatever `saved` does not have starts fresh.
    fn system(
        &mut self,
        memory: &Memory,
        saved: Option<&body::System<'_>>,
    ) -> Result<SystemImage, StateError> {
        let mut system = SystemImage::shaped_like(memory, self.store);
        let (locals, mut cursors) =
            saved.map_or((&[][..], Vec::new()), |saved| (&saved.locals, saved.cursors.clone()));
        system.last_run = saved.map_or(0, |saved| saved.seen.into());
        for (at, local) in system.locals.iter_mut().enumerate() {
            match locals.get(at) {
                Some(value) => push(local, value, Holder::Local(&memory.key))?,
                None => local.values.push_default(),
            }
            local.pack();
        }
        if locals.len() > system.locals.len() {
            self.dropped.insert(format!("a `Local` of system {}", memory.key));
        }
        for (key, position) in &mut system.cursors {
            let Some(channel) = self.image.channels.iter().flatten().find(|channel| channel.key == *key)
            else {
                continue;
            };
            let at = cursors.iter().position(|&(name, removals, _)| {
                (name, removals) == (self.store.names.of(key.subject), key.removals)
            });
            *position = at.map_or(channel.marks.window, |at| cursors.remove(at).2);
        }
        Ok(system)
    }
}

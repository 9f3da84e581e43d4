//! The entities of each table and sparse set, and their components.

mod checksum;
mod diff;
mod image;
#[cfg(feature = "save")]
mod load;
#[cfg(feature = "save")]
mod save;

pub(super) use diff::{Skip, for_each_pair};
pub(crate) use image::ComponentsImage;

use crate::entity::Entity;
use crate::error::StateError;
use crate::state::blocks::{Copier, ListCopier, ListImage, Record};
use crate::state::checksum::Parts;
use crate::state::diff::Comparison;
use crate::state::holder::Holder;
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Loader, Saver, Validation, Verdict, body::Body};
use crate::store::{BLOCK, Entities, PendingDrops, Rows, SetId, Stamp, Store, Table, TableId};
use image::{ENTITIES, FIRST_COLUMN};

impl StateKind for ComponentsImage {
    type Digests = checksum::ComponentDigests;

    fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError> {
        let tables = store.tables.all.since(since).map(|(_, table)| &table.rows);
        let rows = tables.chain(store.sets.since(since).map(|(_, set)| &set.rows));
        rows.flat_map(|rows| &rows.columns).try_for_each(|column| audit(Holder::Component, column))
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        let (tables, sets) = (&store.tables.all, &store.sets);
        copier.capture(
            &mut self.tables,
            tables.log(),
            |id: TableId| lists_of(&tables[id].rows),
            |id, lists, copier| capture_rows(lists, &tables[id].rows, copier),
        );
        copier.capture(
            &mut self.sets,
            sets.log(),
            |id: SetId| lists_of(&sets[id].rows),
            |id, lists, copier| capture_rows(lists, &sets[id].rows, copier),
        );
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.recycle(&mut self.sets);
        copier.recycle(&mut self.tables);
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, store: &mut Store) -> Self {
        let tables = self.tables.renumbered(|record| {
            let components =
                image::columns(record).iter().map(|column| store.component(column.ty()).id).collect();
            store.tables.find_or_add(components, &store.components, &store.names)
        });
        let sets = self.sets.renumbered(|record| store.set_of(record.list(FIRST_COLUMN).ty()));
        Self { tables, sets }
    }

    fn stage(&self, store: &mut Store, copier: &mut Copier) {
        let (since, mut previous) = (copier.since(), None);
        while let Some(id) = store.tables.all.next_since(since, previous) {
            let record = self.tables.get(id);
            store.tables.ensure(id, record.list(ENTITIES).len(), &store.names);
            stage_rows(record, &store.tables[id].rows, &mut copier.lists);
            previous = Some(id);
        }
        store.sets.for_each_since(since, |id, set| {
            let record = self.sets.get(id);
            set.rows.ensure(record.list(ENTITIES).len());
            stage_rows(record, &set.rows, &mut copier.lists);
        });
    }

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        let (since, mut emptied) = (copier.since(), 0);
        store.tables.all.for_each_since(since, |id, table| {
            let (record, had_rows) = (self.tables.get(id), table.rows.len() > 0);
            place_moved(record.list(ENTITIES), table, since, &mut store.entities);
            copier.lists.commit_vec(record.list(ENTITIES), &mut table.rows.entities);
            commit_columns(record, &mut table.rows, &mut copier.lists, &mut store.pending_drops);
            emptied += usize::from(had_rows && table.rows.len() == 0);
        });
        store.tables.note_emptied(emptied);
        store.sets.for_each_since(since, |id, set| {
            if !set.column().ty().transient {
                let record = self.sets.get(id);
                set.restore_entities(since, |entities| {
                    copier.lists.commit_vec(record.list(ENTITIES), entities)
                });
                commit_columns(record, &mut set.rows, &mut copier.lists, &mut store.pending_drops);
            }
        });
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        digests.fold(store, parts)
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        diff::diff(images, comparison);
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        save::save(saver, body)
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
        save::validate(body, validation)
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<Self, StateError> {
        load::load(body, loader)
    }
}

/// How many lists the record of these rows has. Rows that hold no state have no record.
fn lists_of(rows: &Rows) -> usize {
    let transient = rows.columns.first().is_some_and(|column| column.ty().transient);
    if rows.len() == 0 || transient { 0 } else { FIRST_COLUMN + rows.columns.len() }
}

fn capture_rows(lists: &mut [ListImage], rows: &Rows, copier: &mut ListCopier) {
    copier.capture_vec(&mut lists[ENTITIES], &rows.entities);
    lists[FIRST_COLUMN..]
        .iter_mut()
        .zip(&rows.columns)
        .for_each(|(list, column)| copier.capture_column(list, column));
}

fn stage_rows(record: &Record, rows: &Rows, copier: &mut ListCopier) {
    (FIRST_COLUMN..).zip(&rows.columns).for_each(|(at, column)| copier.stage(record.list(at), column));
}

/// Gives each entity of `image` its address, unless the table has it in that row already.
fn place_moved(image: &ListImage, table: &Table, since: Stamp, entities: &mut Entities) {
    for span in table.rows.entities.versions().since(since, image.len()) {
        let wanted = &image.items_in::<Entity>(span.start / BLOCK)[span.start % BLOCK..];
        for (row, entity) in span.zip(wanted) {
            if table.rows.entities().get(row) != Some(entity) {
                entities.place(*entity, table.address(row));
            }
        }
    }
}

fn commit_columns(record: &Record, rows: &mut Rows, copier: &mut ListCopier, drops: &mut PendingDrops) {
    (FIRST_COLUMN..)
        .zip(&mut rows.columns)
        .for_each(|(at, column)| copier.commit(record.list(at), column, drops));
}

//! The parts of the checksum for the tables and for each component.
//!
//! A part folds one digest from every table that it spans. Those digests are kept here, so a checksum
//! reads only the tables that were written, and folds again only the parts that they belong to.

use crate::error::StateError;
use crate::hash::Hash64;
use crate::state::checksum::{Digester, ListDigest, PartKind, Parts, digest_at};
use crate::state::holder::Holder;
use crate::store::{BLOCK, Column, Id, Rows, Stamp, Store, TableId};

/// How many pieces the tables are cut into, if threads are to share them.
const TASKS: usize = 32;

#[derive(Default)]
pub(crate) struct ComponentDigests {
    /// When `tables` was last brought up to date.
    seen: Stamp,
    tables: Vec<RowsDigest>,
    sets: Vec<RowsDigest>,
    /// The version of the listing that the three fields below were made for.
    version: u64,
    /// The listed tables in query order, each with its number of columns.
    listed: Vec<(TableId, usize)>,
    /// The names of their columns, end to end.
    names: Vec<&'static str>,
    components: Vec<ComponentPart>,
    /// The part for the tables themselves, unless it is out of date.
    layout: Option<Hash64>,
}

#[derive(Default)]
struct RowsDigest {
    has_rows: bool,
    entities: ListDigest,
    columns: Vec<ListDigest>,
}

impl RowsDigest {
    fn refresh(&mut self, rows: &Rows, digester: &mut Digester) -> Result<(), StateError> {
        self.has_rows = rows.len() > 0;
        self.entities.of_vec(&rows.entities, digester);
        self.columns.resize_with(rows.columns.len(), ListDigest::default);
        for (digest, column) in self.columns.iter_mut().zip(&rows.columns) {
            digest.of_column(column, digester).map_err(Holder::Component.failed(column.ty()))?;
        }
        Ok(())
    }
}

/// The part of one table component.
#[derive(Default)]
struct ComponentPart {
    /// The component's column in each listed table that has one, in query order.
    columns: Vec<(TableId, u32)>,
    /// None if no entity has the component.
    hash: Option<Hash64>,
    is_current: bool,
}

impl ComponentDigests {
    pub(super) fn fold(&mut self, store: &Store, parts: &mut Parts) -> Result<(), StateError> {
        if self.version != store.tables.listing.version()
            || self.components.len() != store.components.iter().len()
        {
            self.list_tables(store);
        }
        self.refresh_tables(store, &mut parts.digester)?;
        let layout = self.layout.take().unwrap_or_else(|| self.fold_layout());
        parts.structure("tables").clone_from(self.layout.insert(layout));

        for (component, part) in store.components.iter().zip(&mut self.components) {
            let hash = match component.set {
                Some(set) if store.sets[set].column().holds_state() => {
                    let digest = digest_at(&mut self.sets, set);
                    digest.refresh(&store.sets[set].rows, &mut parts.digester)?;
                    let mut hash = Hash64::new();
                    hash.u64(digest.entities.get());
                    hash.u64(digest.columns[0].get());
                    Some(hash)
                }
                Some(_) => None,
                None => part.fold(&self.tables),
            };
            if let Some(hash) = hash {
                *parts.add(PartKind::Component, store.names.of(component.ty), Some(component.ty)).hash() =
                    hash;
            }
        }
        Ok(())
    }

    /// Copies the order and the names of the tables, which puts every part out of date.
    fn list_tables(&mut self, store: &Store) {
        self.listed.clear();
        self.names.clear();
        self.layout = None;
        self.components.resize_with(store.components.iter().len(), ComponentPart::default);
        for part in &mut self.components {
            part.columns.clear();
            part.is_current = false;
        }
        for &id in store.tables.listed() {
            let table = &store.tables[id];
            digest_at(&mut self.tables, id);
            self.listed.push((id, table.components.len()));
            self.names.extend(table.types().map(|ty| store.names.of(ty)));
            (0..)
                .zip(&table.components)
                .for_each(|(at, component)| self.components[component.index()].columns.push((id, at)));
        }
        self.version = store.tables.listing.version();
    }

    fn refresh_tables(&mut self, store: &Store, digester: &mut Digester) -> Result<(), StateError> {
        for (id, table) in store.tables.all.since(self.seen) {
            if table.rows.entities.versions().log().any_since(self.seen) {
                self.layout = None;
            }
            for (column, component) in table.rows.columns.iter().zip(&table.components) {
                self.components[component.index()].is_current &=
                    !column.versions().log().any_since(self.seen);
            }
            digest_at(&mut self.tables, id);
        }
        let (tables, seen) = (&store.tables.all, self.seen);
        let refresh = |(first, digests): &mut (usize, &mut [RowsDigest]), digester: &mut Digester| {
            let mut id = tables.log().next_since(seen, *first);
            while let Some(digest) = digests.get_mut(id - *first) {
                digest.refresh(&tables.as_slice()[id].rows, digester)?;
                id = tables.log().next_since(seen, id + 1);
            }
            Ok(())
        };
        let bytes = || tables.since(seen).map(|(_, table)| written_bytes(&table.rows, seen)).sum();
        if digester.is_worth_sharing(bytes) {
            let size = self.tables.len().div_ceil(TASKS);
            digester.share((0..).step_by(size).zip(self.tables.chunks_mut(size)), refresh)?;
        } else {
            refresh(&mut (0, &mut self.tables), digester)?;
        }
        self.seen = digester.now;
        Ok(())
    }

    fn fold_layout(&self) -> Hash64 {
        let (mut hash, mut rest) = (Hash64::new(), &self.names[..]);
        for &(id, columns) in &self.listed {
            let (names, table);
            ((names, rest), table) = (rest.split_at(columns), &self.tables[id.index()]);
            if table.has_rows {
                hash.usize(columns);
                names.iter().for_each(|name| hash.str(name));
                hash.u64(table.entities.get());
            }
        }
        hash
    }
}

/// About how many bytes are in the blocks that were written after `since`.
fn written_bytes(rows: &Rows, since: Stamp) -> usize {
    let bytes = |column: &Column| {
        let blocks = column.versions().log().since(since, column.versions().blocks(rows.len())).count();
        rows.len().min(blocks * BLOCK) * column.ty().layout.size()
    };
    rows.columns.iter().map(bytes).sum()
}

impl ComponentPart {
    fn fold(&mut self, tables: &[RowsDigest]) -> Option<Hash64> {
        if !std::mem::replace(&mut self.is_current, true) {
            let mut hash = None::<Hash64>;
            for &(id, column) in &self.columns {
                let table = &tables[id.index()];
                if table.has_rows {
                    hash.get_or_insert_default().u64(table.columns[column as usize].get());
                }
            }
            self.hash = hash;
        }
        self.hash.clone()
    }
}

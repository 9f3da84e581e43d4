//! Tables and sparse sets in a save.
//!
//! A component may have become sparse since it was saved, or have stopped being so. A load therefore
//! deals the rows out to the tables and sets that they belong in now.

use std::any::TypeId;
use std::collections::BTreeMap;

use super::image::ComponentsImage;
use crate::component::{DataKind, TypeInfo};
use crate::entity::Entity;
use crate::error::StateError;
use crate::map::{Map, Set};
use crate::sort;
use crate::state::blocks::{Block, ListImage, Record, Records};
use crate::state::holder::Holder;
use crate::state::save::body::{self, Body};
use crate::state::save::{Loader, Saver, Validation, Verdict, decode_value, encode_values, require};
use crate::store::{Id, RowStamps, Rows, SetId, TableId};

pub(super) fn save<'a>(saver: &Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
    let tables = saver.store.tables.listed_rows().filter(|rows| rows.len() > 0);
    let sets = saver.store.sets.iter().filter(|set| set.column().holds_state());
    body.tables = tables.map(|rows| save_rows(saver, rows)).collect::<Result<_, _>>()?;
    body.sparse = sets.map(|set| save_rows(saver, &set.rows)).collect::<Result<_, _>>()?;
    sort::by_key(&mut body.sparse, |set| set.columns[0].name);
    Ok(())
}

fn save_rows<'a>(saver: &Saver<'a>, rows: &Rows) -> Result<body::Rows<'a>, StateError> {
    let mut columns = Vec::new();
    for column in &rows.columns {
        let stamps =
            column.changes().into_iter().flat_map(|changes| (0..column.len()).map(|row| changes.get(row)));
        columns.push(body::Column {
            name: saver.store.names.of(column.ty()),
            values: encode_values(column, 0..column.len(), Holder::Component)?,
            ticks: stamps.map(|stamps| (saver.rank(stamps.added), saver.rank(stamps.changed))).collect(),
        });
    }
    sort::by_key(&mut columns, |column| column.name);
    Ok(body::Rows { entities: rows.entities().to_vec(), columns })
}

pub(super) fn validate(body: &Body<'_>, validation: &Validation) -> Verdict {
    let latest = body.systems.len() as u64 + 1;
    for body::Rows { entities, columns } in body.tables.iter().chain(&body.sparse) {
        require!(!entities.is_empty(), "it has a table or sparse set with no rows");
        require!(
            columns.is_sorted_by(|a, b| a.name < b.name),
            "the columns of a table are repeated or out of order"
        );
        for column in columns {
            let (name, rows) = (column.name, entities.len());
            require!(
                column.values.len() == rows,
                "`{name}` has {} values for {rows} entities",
                column.values.len()
            );
            let in_range = column
                .ticks
                .iter()
                .all(|&(added, changed)| 0 < added && added <= changed && u64::from(changed) <= latest);
            require!(
                in_range && [0, rows].contains(&column.ticks.len()),
                "the change ticks of `{name}` are out of range"
            );
        }
    }
    let mut names: Set<_> =
        body.tables.iter().flat_map(|table| &table.columns).map(|column| column.name).collect();
    let mut last_set = vec![usize::MAX; validation.alive.len()];
    for (set, body::Rows { entities, columns }) in body.sparse.iter().enumerate() {
        require!(columns.len() == 1, "a sparse set has {} columns", columns.len());
        require!(names.insert(columns[0].name), "it stores `{}` twice", columns[0].name);
        for &entity in entities {
            require!(
                std::mem::replace(&mut last_set[validation.slot(entity)?], set) != set,
                "it repeats entity {entity} in `{}`",
                columns[0].name
            );
        }
    }
    Ok(())
}

/// One saved value of a component, with the type that it has now.
#[derive(Clone, Copy)]
struct Cell<'a> {
    ty: &'static TypeInfo,
    column: &'a body::Column<'a>,
    row: usize,
}

/// Rows that are being gathered, by the sorted types of their columns.
#[derive(Default)]
struct Gathered {
    rows: BTreeMap<Vec<TypeId>, (Vec<Entity>, Vec<Block>)>,
    /// Scratch for the key of one row.
    key: Vec<TypeId>,
}

impl Gathered {
    /// `cells` must be sorted by type.
    fn push(&mut self, entity: Entity, cells: &[Cell<'_>]) -> Result<(), StateError> {
        self.key.clear();
        self.key.extend(cells.iter().map(|cell| cell.ty.id));
        let (entities, columns) = match self.rows.get_mut(&self.key) {
            Some(rows) => rows,
            None => {
                let columns = cells.iter().map(|cell| Block::new(cell.ty)).collect();
                self.rows.entry(self.key.clone()).or_insert((Vec::new(), columns))
            }
        };
        entities.push(entity);
        for (column, cell) in columns.iter_mut().zip(cells) {
            decode_value(column, &cell.column.values[cell.row], Holder::Component)?;
            let (added, changed) = cell.column.ticks.get(cell.row).copied().unwrap_or((1, 1));
            column.stamps.extend(
                cell.ty.tracked.then_some(RowStamps { added: added.into(), changed: changed.into() }),
            );
        }
        Ok(())
    }

    fn into_records<I: Id>(self) -> Records {
        let mut records = Records::default();
        for (at, (entities, columns)) in self.rows.into_values().enumerate() {
            let lists =
                [ListImage::of(&entities)].into_iter().chain(columns.into_iter().map(ListImage::loaded));
            records.insert(I::new(at), Record::new(lists.collect()));
        }
        records
    }
}

pub(super) fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<ComponentsImage, StateError> {
    let (mut tables, mut sets) = (Gathered::default(), Gathered::default());
    let mut no_longer_sparse = Map::<Entity, Vec<Cell<'_>>>::default();
    let mut in_table = Vec::new();
    let saved =
        body.sparse.iter().map(|rows| (rows, false)).chain(body.tables.iter().map(|rows| (rows, true)));
    for (rows, is_table) in saved {
        let columns = known_columns(rows, loader)?;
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
    Ok(ComponentsImage { tables: tables.into_records::<TableId>(), sets: sets.into_records::<SetId>() })
}

/// The columns of `rows` whose types this world knows.
fn known_columns<'a>(rows: &'a body::Rows<'a>, loader: &mut Loader<'_>) -> Result<Vec<Cell<'a>>, StateError> {
    let mut known = Vec::new();
    for column in &rows.columns {
        match loader.find(DataKind::Component, column.name)? {
            Some(ty) => known.push(Cell { ty, column, row: 0 }),
            None => loader.note_dropped(format!("component `{}`", column.name)),
        }
    }
    Ok(known)
}

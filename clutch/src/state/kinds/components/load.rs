//! Loading the tables and sparse sets of a save.
//!
//! A component may have become sparse since it was saved, or have stopped being so. A load therefore
//! deals the rows out to the tables and sets that they belong in now.

use std::any::TypeId;
use std::collections::BTreeMap;

use super::image::ComponentsImage;
use crate::component::{DataKind, TypeInfo};
use crate::entity::Entity;
use crate::error::StateError;
use crate::map::Map;
use crate::state::blocks::{Block, ListImage, Record, Records};
use crate::state::holder::Holder;
use crate::state::save::body::{self, Body};
use crate::state::save::{Loader, Ticks, ValueLoader, shape_of};
use crate::store::{Id, RowStamps, SetId, TableId};

/// The saved values of one component that have yet to be dealt out.
struct Source<'a> {
    values: ValueLoader<'a>,
    stamps: Box<dyn Iterator<Item = RowStamps> + 'a>,
}

impl Source<'_> {
    fn read(&mut self, column: &mut Block, rows: usize) -> Result<(), StateError> {
        self.values.read(&mut column.values, rows)?;
        if self.values.ty.tracked {
            column.stamps.extend(self.stamps.by_ref().take(rows));
        }
        Ok(())
    }
}

/// The stamps of each row. If the type was not tracked when it was saved, its rows count as old.
fn stamps(ticks: &Ticks<'_>) -> impl Iterator<Item = RowStamps> {
    let run =
        |[len, added, changed]: [u64; 3]| std::iter::repeat_n(RowStamps { added, changed }, len as usize);
    ticks.runs().flatten().flat_map(run).chain(std::iter::repeat(RowStamps::at(1)))
}

/// The entities and the columns of each table or set that is being gathered, by its sorted types.
#[derive(Default)]
struct Gathered(BTreeMap<Vec<TypeId>, (Vec<Entity>, Vec<Block>)>);

impl Gathered {
    /// Adds rows to the table or set of these types, and gives its columns for the caller to fill.
    fn add(&mut self, mut types: Vec<&'static TypeInfo>, entities: &[Entity]) -> Columns<'_> {
        types.sort_unstable_by_key(|ty| ty.id);
        let empty = || (Vec::new(), types.iter().map(|&ty| Block::new(ty)).collect());
        let (rows, columns) = self.0.entry(types.iter().map(|ty| ty.id).collect()).or_insert_with(empty);
        rows.extend_from_slice(entities);
        Columns(columns)
    }

    fn into_records<I: Id>(self) -> Records {
        let mut records = Records::default();
        for (at, (entities, columns)) in self.0.into_values().enumerate() {
            let lists =
                [ListImage::of(&entities)].into_iter().chain(columns.into_iter().map(ListImage::loaded));
            records.insert(I::new(at), Record::new(lists.collect()));
        }
        records
    }
}

/// Columns that are sorted by type.
struct Columns<'a>(&'a mut [Block]);

impl Columns<'_> {
    fn of(&mut self, ty: &TypeInfo) -> &mut Block {
        &mut self.0[self.0.partition_point(|column| column.values.ty().id < ty.id)]
    }
}

#[derive(Default)]
struct Dealer {
    tables: Gathered,
    sets: Gathered,
    /// The values that wait for the table of their entity, one to a block.
    no_longer_sparse: Map<Entity, Vec<Block>>,
}

impl Dealer {
    fn deal_to_set(&mut self, source: &mut Source<'_>, entities: &[Entity]) -> Result<(), StateError> {
        let ty = source.values.ty;
        source.read(self.sets.add(vec![ty], entities).of(ty), entities.len())
    }

    fn deal_saved_set(&mut self, source: &mut Source<'_>, entities: &[Entity]) -> Result<(), StateError> {
        if source.values.ty.sparse {
            return self.deal_to_set(source, entities);
        }
        for &entity in entities {
            let mut value = Block::new(source.values.ty);
            source.read(&mut value, 1)?;
            self.no_longer_sparse.entry(entity).or_default().push(value);
        }
        Ok(())
    }

    fn deal_saved_table(
        &mut self,
        table: &body::Table<'_>,
        sources: &mut [Option<Source<'_>>],
    ) -> Result<(), StateError> {
        let (entities, mut staying) = (table.entities.to_vec(), Vec::new());
        for &at in &table.components {
            match &mut sources[at as usize] {
                Some(source) if source.values.ty.sparse => self.deal_to_set(source, &entities)?,
                Some(source) => staying.push((at as usize, source.values.ty)),
                None => {}
            }
        }
        // If some entities gain a column, each row may belong in another table than the one before.
        let together = if self.no_longer_sparse.is_empty() { entities.len() } else { 1 };
        for rows in entities.chunks(together) {
            let gained = self.no_longer_sparse.remove(&rows[0]).unwrap_or_default();
            let types = staying.iter().map(|&(_, ty)| ty).chain(gained.iter().map(|value| value.values.ty()));
            let mut columns = self.tables.add(types.collect(), rows);
            for &(at, ty) in &staying {
                sources[at].as_mut().expect("its type is known").read(columns.of(ty), rows.len())?;
            }
            for mut value in gained {
                let column = columns.of(value.values.ty());
                value.values.move_tail(0, &mut column.values);
                column.stamps.append(&mut value.stamps);
            }
        }
        Ok(())
    }
}

pub(super) fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<ComponentsImage, StateError> {
    let shapes = Vec::from_iter(body.components.iter().map(|component| shape_of(body, &component.values)));
    let (mut dealer, mut sources) = (Dealer::default(), Vec::new());
    for (component, shape) in body.components.iter().zip(&shapes) {
        let name = &body[component.name];
        let Some(ty) = loader.find(DataKind::Component, name)? else {
            loader.note_dropped(format!("component `{name}`"));
            sources.push(None);
            continue;
        };
        let values = ValueLoader::new(body, &component.values, shape, ty, Holder::Component)?;
        let mut source = Source { values, stamps: Box::new(stamps(&component.ticks)) };
        if let Some(entities) = &component.sparse {
            dealer.deal_saved_set(&mut source, &entities.to_vec())?;
        }
        sources.push(Some(source));
    }
    body.tables.iter().try_for_each(|table| dealer.deal_saved_table(table, &mut sources))?;
    sources.into_iter().flatten().try_for_each(|source| source.values.finish())?;
    Ok(ComponentsImage {
        tables: dealer.tables.into_records::<TableId>(),
        sets: dealer.sets.into_records::<SetId>(),
    })
}

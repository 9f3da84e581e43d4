//! Printing a world, and one entity of it.

use std::fmt;

use super::World;
use crate::entity::Entity;
use crate::error::EntityAccessError;
use crate::sort;
use crate::store::Column;

impl World {
    /// The components of one entity, for `{:?}`. Those that are not `Debug` show only their names.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// #[derive(Component, Debug)]
    /// struct Health(u32);
    /// #[derive(Component)]
    /// struct Secret;
    ///
    /// let mut world = World::new();
    /// let unit = world.spawn((Secret, Health(3)));
    /// assert_eq!(format!("{:?}", world.inspect(unit)?), "0v1 [Health(3), Secret { .. }]");
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn inspect(&self, entity: Entity) -> Result<impl fmt::Debug, EntityAccessError> {
        let store = &self.core.store;
        let place = store.find(entity)?;
        let mut cells: Vec<_> =
            store.components.iter().filter_map(|component| store.cell(entity, place, component.id)).collect();
        sort::by_key(&mut cells, |(column, _)| store.names.of(column.ty()));
        Ok(fmt::from_fn(move |f| {
            write!(f, "{entity} ")?;
            f.debug_list().entries(cells.iter().map(|(column, row)| column.values().debug(*row))).finish()
        }))
    }
}

/// A summary: the entities in each table and sparse set, and the names of the resources.
impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let store = &self.core.store;
        let names = |columns: &mut dyn Iterator<Item = &Column>| {
            let mut names: Vec<_> =
                columns.filter(|column| column.len() > 0).map(|column| store.names.of(column.ty())).collect();
            sort::by(&mut names, Ord::cmp);
            fmt::from_fn(move |f| write!(f, "({})", names.join(", ")))
        };
        let storage = fmt::from_fn(|f| {
            f.debug_map()
                .entries(store.all_rows().map(|rows| (names(&mut rows.columns.iter()), rows.len())))
                .finish()
        });
        f.debug_struct("World")
            .field("tick", &store.tick)
            .field("entities", &self.len())
            .field("storage", &storage)
            .field("resources", &names(&mut store.resources.columns.iter()))
            .field("systems", &store.systems.all.len())
            .finish()
    }
}

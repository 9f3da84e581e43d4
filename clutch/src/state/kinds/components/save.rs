//! Writing and validating the tables and sparse sets of a save.
//!
//! All the values of a component are stored together, whatever tables they are in, so that its name and
//! its shape are stored once.

use std::collections::BTreeMap;

use crate::error::StateError;
use crate::state::holder::Holder;
use crate::state::save::body::{self, Body};
use crate::state::save::{Handles, Saver, Ticks, Validation, Verdict, require};
use crate::store::{Column, Rows};

pub(super) fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
    let store = saver.store;
    let tables = || store.tables.listed_rows().filter(|rows| rows.len() > 0);
    let handles = |rows: &Rows| Handles::of(rows.entities().iter().copied());

    // The checksum has just been taken, so no two of these types share a name.
    let mut by_name = BTreeMap::<_, (Vec<&Column>, Option<Handles<'_>>)>::new();
    for column in tables().flat_map(|rows| &rows.columns) {
        by_name.entry(store.names.of(column.ty())).or_default().0.push(column);
    }
    for set in store.sets.iter().filter(|set| set.column().holds_state()) {
        by_name.insert(store.names.of(set.column().ty()), (vec![set.column()], Some(handles(&set.rows))));
    }

    let names = Vec::from_iter(by_name.keys().copied());
    for rows in tables() {
        let place =
            |column: &Column| names.partition_point(|&name| name < store.names.of(column.ty())) as u32;
        let mut components = Vec::from_iter(rows.columns.iter().map(place));
        components.sort_unstable();
        body.tables.push(body::Table { entities: handles(rows), components });
    }
    for (name, (columns, sparse)) in by_name {
        let sources = Vec::from_iter(columns.iter().map(|column| (column.values(), 0..column.len())));
        let tracked = columns.iter().filter_map(|column| Some((column.changes()?, column.len())));
        let stamps = tracked.flat_map(|(changes, len)| (0..len).map(|row| changes.get(row)));
        body.components.push(body::Component {
            name: saver.name(name),
            values: saver.values(columns[0].ty(), &sources, Holder::Component)?,
            ticks: Ticks::of(stamps.map(|stamps| (saver.rank(stamps.added), saver.rank(stamps.changed)))),
            sparse,
        });
    }
    Ok(())
}

pub(super) fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
    let mut rows_in_tables = vec![0; body.components.len()];
    for body::Table { entities, components } in &body.tables {
        require!(entities.len() > 0, "it has a table with no rows");
        require!(
            components.is_sorted_by(|a, b| a < b),
            "the columns of a table are repeated or out of order"
        );
        for &component in components {
            let rows = rows_in_tables.get_mut(component as usize);
            *rows.ok_or("a table has a component that is not there")? += entities.len() as u64;
        }
    }
    let (mut previous, mut last_set) = (None, Vec::new());
    for ((number, component), in_tables) in (1_u32..).zip(&body.components).zip(rows_in_tables) {
        let (name, count) = (validation.name(body, component.name)?, component.values.count);
        require!(previous.replace(name) < Some(name), "its components are repeated or out of order");
        require!(component.sparse.is_none() || in_tables == 0, "it stores `{name}` twice");
        let rows = component.sparse.as_ref().map_or(in_tables, |entities| entities.len() as u64);
        require!(count == rows && rows > 0, "`{name}` has {count} values for {rows} entities");
        validation.values(body, &component.values, name)?;
        require!(
            ticks_fit(&component.ticks, rows, body.systems.len() as u64 + 1),
            "the change ticks of `{name}` are out of range"
        );
        for entity in component.sparse.iter().flat_map(Handles::iter) {
            last_set.resize(validation.alive.len(), 0);
            require!(
                std::mem::replace(&mut last_set[validation.slot(entity)?], number) != number,
                "it repeats entity {entity} in `{name}`"
            );
        }
    }
    Ok(())
}

/// Whether there are ticks for no row or for each, and none is later than `latest`.
fn ticks_fit(ticks: &Ticks<'_>, rows: u64, latest: u64) -> bool {
    let covered = ticks.runs().try_fold(0_u64, |covered, run| {
        let [len, added, changed] = run?;
        covered.checked_add(len).filter(|_| 0 < len && 0 < added && added <= changed && changed <= latest)
    });
    covered.is_some_and(|covered| covered == 0 || covered == rows)
}

//! What a world is made of.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use clutch::World;
use clutch::dynamic::{Contents, DataType, Table};
use serde_json::{Value, json};

use crate::value::{Line, Node, Window, lines};

/// The most tables that are listed.
const TABLES: usize = 200;

/// Each component that some entity has, with their number, and the numeric fields of one of them.
pub(super) fn types(world: &World) -> Value {
    let (contents, mut types) = (Contents::of(world), BTreeMap::new());
    for table in contents.tables() {
        let Some(&first) = table.entities().first() else { continue };
        for ty in table.types() {
            types.entry(contents.name(ty)).or_insert((0, ty, first)).0 += table.entities().len();
        }
    }
    let described = types.into_iter().map(|(name, (count, ty, entity))| {
        let node = contents.component(entity, ty).and_then(|value| Node::of(value, Window::piece(0)).ok());
        let lines = node.into_iter().flat_map(|node| lines(&node, name, Window::piece(0)));
        let numbers = Vec::from_iter(lines.filter(Line::is_number).map(|line| line.path));
        json!({ "name": name, "count": count, "numbers": numbers })
    });
    described.collect()
}

pub(super) fn systems(world: &World) -> Value {
    let outline = world.outline();
    let stages = outline.stages().iter().map(|stage| {
        let systems = stage.systems().iter().map(|system| {
            let (notes, waits) =
                (Vec::from_iter(system.notes()), Vec::from_iter(system.follows().chain(system.waits_for())));
            json!({ "name": system.name(), "notes": notes, "waits": waits })
        });
        json!({ "title": stage.title(), "systems": Vec::from_iter(systems) })
    });
    stages.collect()
}

pub(super) fn tables(world: &World) -> Value {
    let contents = Contents::of(world);
    let mut tables = Vec::from_iter(contents.tables());
    tables.sort_by_cached_key(|table| Reverse(table.bytes()));
    let describe = |table: &Table<'_>| {
        let mut names = Vec::from_iter(table.types().map(|ty: DataType| contents.name(ty)));
        names.sort_unstable();
        json!({ "types": names, "rows": table.entities().len(), "bytes": table.bytes(), "sparse": table.is_sparse() })
    };
    json!({
        "count": tables.len(),
        "bytes": tables.iter().map(|table| table.bytes()).sum::<usize>(),
        "largest": Vec::from_iter(tables.iter().take(TABLES).map(describe)),
    })
}

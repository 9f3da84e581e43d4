//! Reads the body of a version 1 save, and rearranges it as one of the present version.
//!
//! The names of these fields are the format. Values stay CBOR. Only what the rearranging would hide is
//! checked here, and the result is validated like any other body.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::body::{self, Body, Name, Values};
use super::handles::Handles;
use super::ticks::Ticks;
use super::validation::{Verdict, require};
use crate::codec::cbor::{self, ByteString};
use crate::codec::{CBOR_SHAPE, NameTable, Put};
use crate::entity::Entity;
use crate::hash::Rules;
use crate::session_id::SessionId;

#[derive(Deserialize)]
#[serde(bound = "'de: 'a")]
struct OldBody<'a> {
    tick: u64,
    checksum: u64,
    free: Vec<Entity>,
    reserved: Vec<Entity>,
    retired: Vec<u32>,
    tables: Vec<Rows<'a>>,
    sparse: Vec<Rows<'a>>,
    children: Vec<(Entity, Vec<Entity>)>,
    resources: Vec<(&'a str, ByteString<'a>)>,
    channels: Vec<Channel<'a>>,
    systems: Vec<System<'a>>,
    sessions: Vec<SessionId>,
    session_generations: u64,
}

#[derive(Deserialize)]
struct Rows<'a> {
    entities: Vec<Entity>,
    #[serde(borrow)]
    columns: Vec<Column<'a>>,
}

#[derive(Deserialize)]
struct Column<'a> {
    name: &'a str,
    values: Vec<ByteString<'a>>,
    ticks: Vec<(u32, u32)>,
}

#[derive(Deserialize)]
struct Channel<'a> {
    name: &'a str,
    removals: bool,
    start: u64,
    window: u64,
    burst: u64,
    trimmed: u64,
    entries: Vec<ByteString<'a>>,
}

#[derive(Deserialize)]
struct System<'a> {
    stage: &'a str,
    name: &'a str,
    occurrence: u32,
    seen: u32,
    locals: Vec<ByteString<'a>>,
    cursors: Vec<(&'a str, bool, u64)>,
}

/// Gathers the names and the values.
#[derive(Default)]
struct Upgrade<'a> {
    names: NameTable<'a>,
    value_bytes: Vec<u8>,
}

pub(super) fn parse(bytes: &[u8]) -> Verdict<Body<'_>> {
    let old: OldBody<'_> = cbor::decode(bytes).map_err(|error| error.to_string())?;
    let mut upgrade = Upgrade::default();
    let (components, tables) = upgrade.components(&old)?;
    Ok(Body {
        relations: Vec::new(),
        resource_ticks: Vec::new(),
        rules: Rules::V1,
        tick: old.tick,
        checksum: old.checksum,
        parts: Vec::new(),
        setup: None,
        free: Handles::of(old.free),
        reserved: Handles::of(old.reserved),
        retired: old.retired,
        components,
        tables,
        hierarchy: body::Families {
            parents: Handles::of(old.children.iter().map(|&(parent, _)| parent)),
            sizes: old.children.iter().map(|(_, children)| children.len() as u32).collect(),
            children: Handles::of(old.children.into_iter().flat_map(|(_, children)| children)),
        },
        resources: old
            .resources
            .iter()
            .map(|(name, value)| (upgrade.name(name), upgrade.values([value])))
            .collect(),
        channels: old.channels.iter().map(|channel| upgrade.channel(channel)).collect(),
        systems: old.systems.iter().map(|system| upgrade.system(system)).collect(),
        sessions: old.sessions,
        session_generations: old.session_generations,
        names: upgrade.names.into_names(),
        value_bytes: upgrade.value_bytes.into(),
    })
}

impl<'a> Upgrade<'a> {
    fn name(&mut self, name: &'a str) -> Name {
        Name(self.names.number(name))
    }

    fn values<'v>(&mut self, values: impl IntoIterator<Item = &'v ByteString<'v>>) -> Values<'a> {
        let start = self.value_bytes.len();
        let count = values.into_iter().map(|value| self.value_bytes.put_sized(&value.0)).count() as u64;
        Values { count, shape: ByteString(CBOR_SHAPE.into()), start, len: self.value_bytes.len() - start }
    }

    fn components(&mut self, old: &OldBody<'a>) -> Verdict<(Vec<body::Component<'a>>, Vec<body::Table<'a>>)> {
        let mut by_name = BTreeMap::<_, (Vec<&Column<'_>>, Option<Handles<'_>>)>::new();
        for (at, Rows { entities, columns }) in old.tables.iter().chain(&old.sparse).enumerate() {
            let (is_sparse, rows) = (at >= old.tables.len(), entities.len());
            require!(!is_sparse || columns.len() == 1, "a sparse set has {} columns", columns.len());
            for column @ Column { name, values, ticks } in columns {
                require!(values.len() == rows, "`{name}` has {} values for {rows} entities", values.len());
                require!([0, rows].contains(&ticks.len()), "the change ticks of `{name}` are out of range");
                let (columns, sparse) = by_name.entry(*name).or_default();
                require!(!is_sparse || columns.is_empty(), "it stores `{name}` twice");
                columns.push(column);
                *sparse = is_sparse.then(|| Handles::of(entities.iter().copied()));
            }
        }
        let names = Vec::from_iter(by_name.keys().copied());
        let place = |column: &Column<'_>| names.partition_point(|&name| name < column.name) as u32;
        let tables = old.tables.iter().map(|table| body::Table {
            entities: Handles::of(table.entities.iter().copied()),
            components: table.columns.iter().map(place).collect(),
        });
        let components = by_name.into_iter().map(|(name, (columns, sparse))| body::Component {
            name: self.name(name),
            values: self.values(columns.iter().flat_map(|column| &column.values)),
            ticks: Ticks::of(columns.iter().flat_map(|column| column.ticks.iter().copied())),
            sparse,
        });
        Ok((components.collect(), tables.collect()))
    }

    fn channel(&mut self, old: &Channel<'a>) -> body::Channel<'a> {
        let &Channel { name, removals, start, window, burst, trimmed, ref entries } = old;
        let (name, entries) = (self.name(name), self.values(entries));
        body::Channel { name, removals, start, window, burst, trimmed, entries }
    }

    fn system(&mut self, old: &System<'a>) -> body::System<'a> {
        body::System {
            stage: self.name(old.stage),
            name: self.name(old.name),
            occurrence: old.occurrence,
            seen: old.seen,
            locals: old.locals.iter().map(|local| self.values([local])).collect(),
            cursors: old.cursors.iter().map(|&(log, removals, at)| (self.name(log), removals, at)).collect(),
        }
    }
}

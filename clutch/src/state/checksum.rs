//! The checksum of all simulation state, as `docs/formats.md` defines it.
//!
//! It is a hash of parts, one for each type and each structure, so that a tape can keep the parts
//! too and name those that differ.

use std::fmt;

use super::audit::{self, Holder, is_state};
use crate::access::Role;
use crate::component::TypeInfo;
use crate::error::StateError;
use crate::hash::Hash64;
use crate::scope::Core;
use crate::store::{Digester, Memory, NONE, Rows, Store, SystemKey};

const FORMAT_VERSION: u64 = 1;

/// The numbers are part of the format.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Structure = 0,
    Component = 1,
    Resource = 2,
    Events = 3,
    Changes = 4,
    Locals = 5,
}

pub(crate) struct Part {
    kind: Kind,
    name: &'static str,
    ty: Option<&'static TypeInfo>,
    /// None while nothing has been folded; the part then only claims its name.
    hash: Option<Hash64>,
}

impl Part {
    fn hash(&mut self) -> &mut Hash64 {
        self.hash.get_or_insert_default()
    }

    pub(crate) fn digest(&self) -> u64 {
        self.hash.as_ref().map_or(0, Hash64::finish)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            Kind::Structure => return write!(f, "the {}", self.name),
            Kind::Component => "component",
            Kind::Resource => "resource",
            Kind::Events => "unread events",
            Kind::Changes => "unread changes of",
            Kind::Locals => "locals of system",
        };
        write!(f, "{what} `{}`", self.name)
    }
}

/// Computes checksums, and keeps its memory between them.
#[derive(Default)]
pub(crate) struct Checksummer {
    parts: Vec<Part>,
    /// The part of each component, or `NONE`.
    component_parts: Vec<u32>,
    digester: Digester,
}

impl Checksummer {
    /// The parts of the last checksum.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(|part| part.hash.is_some())
    }

    pub(crate) fn checksum(&mut self, core: &mut Core) -> Result<u64, StateError> {
        let store = audit::settled(core)?;
        audit::require(store, "Serialize", |ty| ty.serialize.is_some())?;
        self.parts.clear();
        self.digester.parallel = store.parallel;
        self.fold_components(store)?;
        self.fold_structure(store);
        self.fold_resources(store)?;
        for at in 0..store.memories.set_up_indices().len() {
            let index = store.memories.set_up_indices()[at];
            self.fold_locals(&mut store.memories[index])?;
            self.fold_unread(store, &store.memories[index])?;
        }
        for channel in store.channels.iter().filter(|channel| !channel.removals && is_state(&channel.log)) {
            self.part(Kind::Events, store.names.of(channel.subject), Some(channel.subject));
        }
        self.finish()
    }

    fn finish(&mut self) -> Result<u64, StateError> {
        self.parts.sort_unstable_by_key(|part| (part.kind, part.name, part.ty.map(TypeInfo::type_name)));
        if let Some([a, b]) = self.parts.array_windows().find(|[a, b]| (a.kind, a.name) == (b.kind, b.name)) {
            return Err(StateError::SharedName {
                name: a.name,
                types: [a, b].map(|part| part.ty.map_or(part.name, TypeInfo::type_name)),
            });
        }
        let mut hash = Hash64::new();
        hash.u64(FORMAT_VERSION);
        for part in self.parts() {
            hash.u8(part.kind as u8);
            hash.str(part.name);
            hash.u64(part.digest());
        }
        Ok(hash.finish())
    }

    fn add(&mut self, kind: Kind, name: &'static str, ty: Option<&'static TypeInfo>) -> usize {
        self.parts.push(Part { kind, name, ty, hash: None });
        self.parts.len() - 1
    }

    /// Finds a part, or adds it.
    fn part(&mut self, kind: Kind, name: &'static str, ty: Option<&'static TypeInfo>) -> &mut Part {
        let id = |ty: Option<&TypeInfo>| ty.map(|ty| ty.id);
        let at = self
            .parts
            .iter()
            .rposition(|part| part.kind == kind && id(part.ty) == id(ty) && part.name == name);
        let at = at.unwrap_or_else(|| self.add(kind, name, ty));
        &mut self.parts[at]
    }

    fn fold_components(&mut self, store: &mut Store) -> Result<(), StateError> {
        self.component_parts.clear();
        self.component_parts.resize(store.components.iter().count(), NONE);
        let mut layout = Hash64::new();
        for at in 0..store.tables.listed().len() {
            let id = store.tables.listed()[at];
            let table = &mut store.tables[id];
            if table.rows.len() == 0 {
                continue;
            }
            layout.usize(table.rows.columns.len());
            table.types().for_each(|ty| layout.str(store.names.of(ty)));
            layout.u64(table.rows.entities_digest(&mut self.digester));
            for (column, &component) in table.rows.columns.iter_mut().zip(&table.components) {
                let (ty, component) = (column.ty(), component as usize);
                if self.component_parts[component] == NONE {
                    self.component_parts[component] =
                        self.add(Kind::Component, store.names.of(ty), Some(ty)) as u32;
                }
                let digest = column.digest(&mut self.digester).map_err(Holder::Component.failed(ty))?;
                self.parts[self.component_parts[component] as usize].hash().u64(digest);
            }
        }
        self.part(Kind::Structure, "tables", None).hash = Some(layout);
        for rows in store
            .sets
            .iter_mut()
            .map(|set| &mut set.rows)
            .filter(|rows: &&mut Rows| is_state(&rows.columns[0]))
        {
            let (entities, ty) = (rows.entities_digest(&mut self.digester), rows.columns[0].ty());
            let values = rows.columns[0].digest(&mut self.digester).map_err(Holder::Component.failed(ty))?;
            let hash = self.part(Kind::Component, store.names.of(ty), Some(ty)).hash();
            hash.u64(entities);
            hash.u64(values);
        }
        Ok(())
    }

    fn fold_structure(&mut self, store: &mut Store) {
        let allocator = store.entities.digest(&mut self.digester);
        let hierarchy = store.hierarchy.digest(&mut self.digester);
        for (name, word) in [
            ("allocator", allocator),
            ("hierarchy", hierarchy),
            ("tick", store.tick),
            ("sessions", store.roster.generations),
        ] {
            self.part(Kind::Structure, name, None).hash().u64(word);
        }
        let sessions = self.part(Kind::Structure, "sessions", None).hash();
        store.roster.members.iter().for_each(|session| sessions.u64(session.to_bits()));
    }

    fn fold_resources(&mut self, store: &mut Store) -> Result<(), StateError> {
        for column in store.resources.iter_mut().filter(|column| is_state(column)) {
            let ty = column.ty();
            let digest = column.digest(&mut self.digester).map_err(Holder::Resource.failed(ty))?;
            let at = self.add(Kind::Resource, store.names.of(ty), Some(ty));
            self.parts[at].hash().u64(digest);
        }
        Ok(())
    }

    fn fold_locals(&mut self, memory: &mut Memory) -> Result<(), StateError> {
        for local in &mut memory.locals {
            let ty = local.ty();
            let digest = local.digest(&mut self.digester).map_err(Holder::Local(&memory.key).failed(ty))?;
            fold_entry(self.part(Kind::Locals, memory.key.name, None), &memory.key, [digest]);
        }
        Ok(())
    }

    /// Folds what one system has yet to see. Change ticks and log positions stay out of it.
    fn fold_unread(&mut self, store: &Store, memory: &Memory) -> Result<(), StateError> {
        for (number, cursor) in (0..).zip(&memory.cursors) {
            let channel = &store.channels[cursor.channel];
            let (ty, unread) = (channel.subject, channel.row(cursor.position())..channel.log.len());
            let missed = channel.marks.start.saturating_sub(cursor.position());
            if missed == 0 && unread.is_empty() {
                continue;
            }
            let digest = match unread.is_empty() {
                true => 0,
                false => channel
                    .log
                    .values()
                    .digest(unread.clone(), &mut self.digester.scratch)
                    .map_err(Holder::Event.failed(ty))?,
            };
            let kind = if channel.removals { Kind::Changes } else { Kind::Events };
            fold_entry(
                self.part(kind, store.names.of(ty), Some(ty)),
                &memory.key,
                [number, missed, unread.len() as u64, digest],
            );
        }
        for watch in &memory.watches {
            let (mut count, mut sum) = (0, 0_u64);
            for (entities, column) in store.columns_of(watch.component) {
                let unseen = column
                    .changes()
                    .into_iter()
                    .flat_map(|changes| changes.unseen(entities.len(), watch.role, memory.last_run()));
                unseen.for_each(|row| {
                    (count, sum) = (count + 1, sum.wrapping_add(Hash64::of([entities[row].to_bits()])))
                });
            }
            if count > 0 {
                let ty = store.components[watch.component].ty;
                let filter = if watch.role == Role::Added { u64::MAX } else { u64::MAX - 1 };
                fold_entry(
                    self.part(Kind::Changes, store.names.of(ty), Some(ty)),
                    &memory.key,
                    [filter, 0, count, sum],
                );
            }
        }
        Ok(())
    }
}

fn fold_entry<const N: usize>(part: &mut Part, system: &SystemKey, words: [u64; N]) {
    let hash = part.hash();
    hash.str(&system.stage);
    hash.str(system.name);
    hash.u32(system.occurrence);
    words.into_iter().for_each(|word| hash.u64(word));
}

//! The checksum of all simulation state, as `docs/formats.md` defines it.
//!
//! It is a hash of parts, one for each type and each structure, so that a tape can keep the parts
//! too and name those that differ.

use std::fmt;

use super::digests::Digester;
use crate::component::TypeInfo;
use crate::error::StateError;
use crate::hash::Hash64;

const FORMAT_VERSION: u64 = 1;

/// The numbers are part of the format.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PartKind {
    Structure = 0,
    Component = 1,
    Resource = 2,
    Events = 3,
    Changes = 4,
    Locals = 5,
    Relation = 6,
}

pub(crate) struct Part {
    kind: PartKind,
    name: &'static str,
    ty: Option<&'static TypeInfo>,
    /// None while nothing has been folded; the part then only claims its name.
    hash: Option<Hash64>,
}

impl Part {
    pub(crate) fn hash(&mut self) -> &mut Hash64 {
        self.hash.get_or_insert_default()
    }

    /// The number of its kind, and its name. No other part has both.
    #[cfg(feature = "save")]
    pub(crate) fn key(&self) -> (u8, &'static str) {
        (self.kind as u8, self.name)
    }

    pub(crate) fn digest(&self) -> u64 {
        self.hash.as_ref().map_or(0, Hash64::finish)
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match self.kind {
            PartKind::Structure => return write!(f, "the {}", self.name),
            PartKind::Component => "component",
            PartKind::Resource => "resource",
            PartKind::Events => "unread events",
            PartKind::Changes => "unread changes of",
            PartKind::Relation => "relation",
            PartKind::Locals => "locals of system",
        };
        write!(f, "{what} `{}`", self.name)
    }
}

/// The parts of one checksum. It keeps its memory for the next.
#[derive(Default)]
pub(crate) struct Parts {
    parts: Vec<Part>,
    pub(crate) digester: Digester,
}

impl Parts {
    /// The parts that something has been folded into.
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter().filter(|part| part.hash.is_some())
    }

    pub(crate) fn clear(&mut self) {
        self.parts.clear();
    }

    /// Sorts the parts, and folds them into the checksum.
    pub(crate) fn finish(&mut self) -> Result<u64, StateError> {
        let type_name = |part: &Part| part.ty.map(TypeInfo::type_name);
        self.parts.sort_unstable_by(|a, b| {
            (a.kind, a.name).cmp(&(b.kind, b.name)).then_with(|| type_name(a).cmp(&type_name(b)))
        });
        if let Some([a, b]) = self.parts.array_windows().find(|[a, b]| (a.kind, a.name) == (b.kind, b.name)) {
            return Err(StateError::SharedName {
                name: a.name,
                types: [a, b].map(|part| part.ty.map_or(part.name, TypeInfo::type_name)),
            });
        }
        let mut hash = Hash64::new();
        hash.u64(FORMAT_VERSION);
        for part in self.iter() {
            hash.u8(part.kind as u8);
            hash.str(part.name);
            hash.u64(part.digest());
        }
        Ok(hash.finish())
    }

    /// Adds a part that is not there yet.
    pub(crate) fn add(
        &mut self,
        kind: PartKind,
        name: &'static str,
        ty: Option<&'static TypeInfo>,
    ) -> &mut Part {
        self.parts.push(Part { kind, name, ty, hash: None });
        self.parts.last_mut().expect("one has just been pushed")
    }

    /// Adds a part for one of the world's own structures.
    pub(crate) fn structure(&mut self, name: &'static str) -> &mut Hash64 {
        self.add(PartKind::Structure, name, None).hash()
    }

    pub(crate) fn find_or_add(
        &mut self,
        kind: PartKind,
        name: &'static str,
        ty: Option<&'static TypeInfo>,
    ) -> &mut Part {
        let id = |ty: Option<&TypeInfo>| ty.map(|ty| ty.id);
        match self
            .parts
            .iter()
            .rposition(|part| part.kind == kind && id(part.ty) == id(ty) && part.name == name)
        {
            Some(at) => &mut self.parts[at],
            None => self.add(kind, name, ty),
        }
    }
}

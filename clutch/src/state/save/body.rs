//! The inside of a save, apart from the bytes of its values. The names and the order of these fields are
//! the format.

use std::borrow::Cow;
use std::ops::Index;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::handles::Handles;
use super::ticks::Ticks;
use crate::codec::cbor::ByteString;
use crate::entity::Entity;
use crate::hash::Rules;
use crate::session_id::SessionId;

/// The most bytes in a name. It bounds the work that one reference to a name can cause.
pub(crate) const NAME_LIMIT: usize = 1024;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Body<'a> {
    /// The bytes that every [`Values`] points into. They are stored ahead of the other fields.
    #[serde(skip)]
    pub(crate) value_bytes: Cow<'a, [u8]>,
    /// The rules of `checksum`, which follow from the version of the file.
    #[serde(skip)]
    pub(crate) rules: Rules,

    pub(crate) tick: u64,
    pub(crate) checksum: u64,
    /// Each part of the checksum: its kind, its name, and the low 32 bits of its digest. Version 1 has none.
    pub(crate) parts: Vec<(u8, Name, u32)>,
    #[serde(borrow)]
    pub(crate) names: Vec<&'a str>,
    /// The lines of the set-up. Version 1 has none.
    #[serde(borrow)]
    pub(crate) setup: Option<Vec<&'a str>>,
    /// The next handle of each free slot; the last is issued first.
    #[serde(borrow)]
    pub(crate) free: Handles<'a>,
    #[serde(borrow)]
    pub(crate) reserved: Handles<'a>,
    pub(crate) retired: Vec<u32>,
    #[serde(borrow)]
    pub(crate) components: Vec<Component<'a>>,
    #[serde(borrow)]
    pub(crate) tables: Vec<Table<'a>>,
    #[serde(borrow)]
    pub(crate) hierarchy: Families<'a>,
    #[serde(borrow, default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) relations: Vec<Relation<'a>>,
    #[serde(borrow)]
    pub(crate) resources: Vec<(Name, Values<'a>)>,
    /// For each tracked resource: its place in `resources`, and when it was changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) resource_ticks: Vec<(u32, u32)>,
    #[serde(borrow)]
    pub(crate) channels: Vec<Channel<'a>>,
    #[serde(borrow)]
    pub(crate) systems: Vec<System<'a>>,
    pub(crate) sessions: Vec<SessionId>,
    pub(crate) session_generations: u64,
}

/// A place in [`Body::names`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Name(pub(super) u32);

/// Defines structs that are stored as arrays, so that their field names are not repeated in the file.
macro_rules! records {
    ($($(#[$doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        pub(crate) struct $name<'a> {
            $($(#[$field_doc])* pub(crate) $field: $ty,)*
        }

        impl Serialize for $name<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                ($(&self.$field,)*).serialize(serializer)
            }
        }

        impl<'de: 'a, 'a> Deserialize<'de> for $name<'a> {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Deserialize::deserialize(deserializer).map(|($($field,)*)| Self { $($field,)* })
            }
        }
    )*};
}

records! {
    /// Some values of one type.
    struct Values {
        count: u64,
        shape: ByteString<'a>,
        /// Where they lie in [`Body::value_bytes`].
        start: usize,
        len: usize,
    }

    /// Every value of one component: those of each table that has it in turn, or those of its sparse set.
    struct Component {
        name: Name,
        values: Values<'a>,
        /// Empty unless the type is tracked.
        ticks: Ticks<'a>,
        /// The entities of its sparse set, if it has one.
        sparse: Option<Handles<'a>>,
    }

    struct Table {
        entities: Handles<'a>,
        /// Places in [`Body::components`], in rising order.
        components: Vec<u32>,
    }

    #[derive(Default)]
    struct Families {
        parents: Handles<'a>,
        /// How many children each parent has.
        sizes: Vec<u32>,
        /// The children of each parent in turn, in link order.
        children: Handles<'a>,
    }

    /// Every edge of one relation, in an order in which they could have been made.
    struct Relation {
        name: Name,
        values: Values<'a>,
        sources: Handles<'a>,
        targets: Handles<'a>,
    }

    struct Channel {
        /// The event, or the component whose removals these are.
        name: Name,
        removals: bool,
        start: u64,
        window: u64,
        burst: u64,
        trimmed: u64,
        entries: Values<'a>,
    }

    struct System {
        stage: Name,
        name: Name,
        occurrence: u32,
        /// It has seen the additions and changes up to this tick.
        seen: u32,
        locals: Vec<Values<'a>>,
        /// The name of a channel, whether it is of removals, and the position in it.
        cursors: Vec<(Name, bool, u64)>,
    }
}

impl Body<'_> {
    pub(crate) fn slots(&self) -> u64 {
        let lists = self.tables.iter().map(|table| &table.entities).chain([&self.free, &self.reserved]);
        lists.map(|handles| handles.len() as u64).sum::<u64>() + self.retired.len() as u64
    }

    /// The text of a name that may not have been validated.
    pub(crate) fn name(&self, name: Name) -> Option<&str> {
        self.names.get(name.0 as usize).copied()
    }

    /// The bytes of values that have been validated.
    pub(crate) fn bytes_of(&self, values: &Values<'_>) -> &[u8] {
        &self.value_bytes[values.start..][..values.len]
    }
}

impl Families<'_> {
    /// Each child after its parent.
    pub(crate) fn links(&self) -> impl Iterator<Item = (Entity, Entity)> {
        let families = self.parents.iter().zip(&self.sizes);
        families
            .flat_map(|(parent, &size)| std::iter::repeat_n(parent, size as usize))
            .zip(self.children.iter())
    }
}

/// The text of a name that has been validated.
impl Index<Name> for Body<'_> {
    type Output = str;

    fn index(&self, name: Name) -> &str {
        self.names[name.0 as usize]
    }
}

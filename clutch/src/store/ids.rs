//! The numbers that a store gives to its tables, types, logs and systems.
//!
//! Each is given out in the order of first use, so nothing that users can observe may depend on one.

use std::num::NonZeroU32;

/// Stands for "no row" or "no slot" in the dense lists of `u32` that the hot paths read.
pub(crate) const NONE: u32 = u32::MAX;

/// A position in one particular list.
pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(NonZeroU32);

        // The index is stored plus one, so that an `Option` of an id takes no extra room.
        impl Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                let number = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
                Self(number.expect("a store numbers fewer than 2^32 things of one kind"))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }
    )*};
}

ids! {
    /// A bundle type.
    BundleId,
    /// The log of one event type, or of one component's removals.
    ChannelId,
    /// A component type.
    ComponentId,
    /// A way from one table to another.
    EdgeId,
    /// The index of one component.
    IndexId,
    /// A relation type.
    RelationId,
    /// A resource type.
    ResourceId,
    /// The sparse set of one component.
    SetId,
    /// A scheduled system.
    SystemId,
    /// A table.
    TableId,
}

impl TableId {
    /// The table with no columns, which every store has.
    pub(crate) const BARE: Self = Self(NonZeroU32::MIN);
}

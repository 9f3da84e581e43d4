//! Every type in the program that has one of the derives and is not generic, gathered by the linker.

use std::any::TypeId;

use super::info::{Info, TypeInfo};

/// What a type is to a world. One type can be several of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataKind {
    /// A [`Component`](trait@crate::Component).
    Component,
    /// A [`Resource`](trait@crate::Resource).
    Resource,
    /// An [`Event`](trait@crate::Event).
    Event,
    /// An [`Input`](trait@crate::Input).
    Input,
    /// A [`Relation`](trait@crate::Relation).
    Relation,
}

/// What one derive submits.
#[derive(Debug)]
pub struct CatalogEntry {
    #[cfg_attr(not(feature = "save"), expect(dead_code))]
    kind: DataKind,
    ty: &'static TypeInfo,
}

inventory::collect!(CatalogEntry);

impl CatalogEntry {
    /// Says that `T` is of this kind.
    pub const fn new<T>(kind: DataKind, info: &'static Info<T>) -> Self {
        Self { kind, ty: info.erased() }
    }
}

/// The types of one kind. Their order depends on the linker, so no result may depend on it.
#[cfg(feature = "save")]
pub(crate) fn types_of(kind: DataKind) -> impl Iterator<Item = &'static TypeInfo> {
    inventory::iter::<CatalogEntry>().filter(move |entry| entry.kind == kind).map(|entry| entry.ty)
}

/// Whether a type is known to be transient, as whatever kinds it is.
pub(crate) fn is_transient(id: TypeId) -> bool {
    let mut entries = inventory::iter::<CatalogEntry>().filter(|entry| entry.ty.id == id).peekable();
    entries.peek().is_some() && entries.all(|entry| entry.ty.transient)
}

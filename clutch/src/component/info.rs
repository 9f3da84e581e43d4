//! The registration of one type, built at compile time.

use std::alloc::Layout;
use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;

use super::erased::{self, CloneFns, DebugFn, DefaultFn, DeserializeFns, DropFn, Make, SerializeFns};
use super::probe::Abilities;
use crate::hash::TypeName;

/// Stands in for `TypeId`, which a const cannot compare, in the compile-time checks.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    hash: u64,
    exact: bool,
}

impl Key {
    /// The key of the one type defined at `site`.
    pub const fn exact(site: &str) -> Self {
        let (bytes, mut hash, mut at) = (site.as_bytes(), 0xcbf2_9ce4_8422_2325_u64, 0);
        while at < bytes.len() {
            hash = (hash ^ bytes[at] as u64).wrapping_mul(0x100_0000_01b3);
            at += 1;
        }
        Self { hash, exact: true }
    }

    /// The key that all instances of the generic type defined at `site` share.
    pub const fn generic(site: &str) -> Self {
        Self { exact: false, ..Self::exact(site) }
    }

    pub(crate) const fn is_generic(self) -> bool {
        !self.exact
    }

    pub(crate) const fn may_equal(self, other: Self) -> bool {
        self.hash == other.hash
    }

    pub(crate) const fn must_equal(self, other: Self) -> bool {
        self.exact && self.may_equal(other)
    }
}

/// One entry of `#[component(requires(..))]`.
pub trait Requirement: Make {
    /// The type of the value that it makes. It is asked for late, so that types can name each other.
    fn ty(&self) -> &'static TypeInfo;
}

/// The options of a relation. For any other type, none is set.
#[derive(Clone, Copy)]
pub(crate) struct RelationRules {
    pub(crate) exclusive: bool,
    pub(crate) symmetric: bool,
    pub(crate) acyclic: bool,
    pub(crate) cascade: bool,
}

impl RelationRules {
    /// Whether it is directed, and a source has one target at most.
    #[inline]
    pub(crate) const fn has_one_target(self) -> bool {
        self.exclusive && !self.symmetric
    }
}

/// All that the library knows about a type. Only [`Info::new`] makes one, so the functions in it
/// always belong to the type that `id` names.
#[derive(Clone, Copy)]
pub struct TypeInfo {
    pub(crate) id: TypeId,
    pub(crate) key: Key,
    /// The identifier in the source, for compile errors.
    pub(crate) ident: &'static str,
    /// The stable name, unless the world has renamed the type.
    pub(crate) name: &'static str,
    type_name: TypeName,
    pub(crate) layout: Layout,
    pub(crate) sparse: bool,
    pub(crate) tracked: bool,
    pub(crate) transient: bool,
    /// Whether the checksum folds the names of fields and the kinds of scalars too.
    pub(crate) by_name: bool,
    /// The type of a field that writes itself as though it were the whole value.
    pub(crate) writer: Option<TypeName>,
    /// The components that it requires directly, as listed.
    pub(crate) requires: &'static [&'static dyn Requirement],
    pub(crate) relation: RelationRules,
    /// For a client command, its `InputFns`, which a higher floor defines.
    pub(crate) input: Option<&'static (dyn Any + Sync)>,
    pub(crate) copy: bool,
    pub(crate) drop: Option<DropFn>,
    pub(crate) clone: Option<CloneFns>,
    pub(crate) serialize: Option<SerializeFns>,
    #[cfg_attr(not(feature = "save"), expect(dead_code))]
    pub(crate) deserialize: Option<DeserializeFns>,
    pub(crate) debug: Option<DebugFn>,
    /// Set for the type of a `Local`.
    pub(crate) default: Option<DefaultFn>,
}

impl TypeInfo {
    /// The full path of the type, which holds only within one build.
    pub(crate) fn type_name(&self) -> &'static str {
        (self.type_name)()
    }
}

/// Describes one of the library's own `Copy` types, so that a snapshot can hold it like any other.
#[inline]
pub(crate) const fn plain<T: Copy + Sync + 'static>() -> &'static TypeInfo {
    struct Plain<T>(T);

    impl<T: Copy + Sync + 'static> Plain<T> {
        const INFO: &'static Info<T> = &Info::new("plain", Key::generic("plain"), Abilities::PLAIN);
    }

    Plain::<T>::INFO.erased()
}

impl fmt::Debug for TypeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.type_name())
    }
}

/// A `TypeInfo` that is known to describe `T`, so that no hand-written impl can pass off
/// another type's.
#[derive(Debug)]
pub struct Info<T>(TypeInfo, PhantomData<fn(T) -> T>);

impl<T: 'static> Info<T> {
    /// Describes `T`, which is written `ident` in the source.
    pub const fn new(ident: &'static str, key: Key, abilities: Abilities<T>) -> Self {
        let info = TypeInfo {
            id: TypeId::of::<T>(),
            key,
            ident,
            name: ident,
            type_name: type_name::<T>,
            layout: Layout::new::<T>(),
            sparse: false,
            tracked: false,
            transient: false,
            by_name: false,
            writer: None,
            requires: &[],
            relation: RelationRules { exclusive: false, symmetric: false, acyclic: false, cascade: false },
            input: None,
            copy: abilities.copy,
            drop: erased::drop_fn::<T>(),
            clone: abilities.clone,
            serialize: abilities.serialize,
            deserialize: abilities.deserialize,
            debug: abilities.debug,
            default: None,
        };
        Self(info, PhantomData)
    }

    /// Describes the type of a `Local`.
    pub const fn local(abilities: Abilities<T>) -> Self
    where
        T: Default + Send,
    {
        let mut info = Self::new("Local", Key::generic("Local"), abilities);
        info.0.default = Some(erased::default_fn::<T>());
        info
    }

    /// Sets the stable name.
    pub const fn named(mut self, name: &'static str) -> Self {
        self.0.name = name;
        self
    }

    /// Stores the component beside the tables.
    pub const fn sparse(mut self) -> Self {
        self.0.sparse = true;
        self
    }

    /// Records additions, changes and removals.
    pub const fn tracked(mut self) -> Self {
        self.0.tracked = true;
        self
    }

    /// Leaves the type out of the simulation state.
    pub const fn transient(mut self) -> Self {
        self.0.transient = true;
        self.sparse()
    }

    /// Has every spawn and insert of the component add these where they are absent.
    pub const fn requires(mut self, requirements: &'static [&'static dyn Requirement]) -> Self {
        self.0.requires = requirements;
        self
    }

    /// Sets the options of a relation.
    pub const fn relation(mut self, [exclusive, symmetric, acyclic, cascade]: [bool; 4]) -> Self {
        self.0.relation = RelationRules { exclusive, symmetric, acyclic, cascade };
        self
    }

    /// Gives a client command its `InputFns`.
    pub const fn input(mut self, fns: &'static (dyn Any + Sync)) -> Self {
        self.0.input = Some(fns);
        self
    }

    /// Folds the type into the checksum by name.
    pub const fn by_name(mut self) -> Self {
        self.0.by_name = true;
        self
    }

    /// Says that a field of type `W` writes itself as though it were the whole value.
    pub const fn written_by<W>(mut self) -> Self {
        self.0.writer = Some(type_name::<W>);
        self
    }

    /// Folds a `Local` into the checksum as the derives on its type say, if it has any.
    pub const fn folded_like(mut self, mut derives: &[Option<&TypeInfo>]) -> Self {
        while let [derive, rest @ ..] = derives {
            if let Some(derive) = derive {
                self.0.by_name |= derive.by_name;
                self.0.writer = derive.writer;
            }
            derives = rest;
        }
        self
    }
}

impl<T> Info<T> {
    /// Whether the type is left out of the simulation state.
    pub const fn is_transient(&self) -> bool {
        self.0.transient
    }

    #[inline]
    pub(crate) const fn erased(&'static self) -> &'static TypeInfo {
        &self.0
    }
}

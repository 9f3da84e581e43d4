//! Finds out at compile time which traits a type has.
//!
//! An inherent const wins over a trait's const of the same name, but only where its bounds hold.
//! So `Probe::<T>::CLONE` is the inherent one if `T: Clone`, and [`Lacking`]'s otherwise. This
//! works only where `T` is written out, which is why the macros do the asking.

use std::fmt::Debug;
use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::erased::{CloneFns, DebugFn, DeserializeFns, SerializeFns};

/// The type whose consts say what `T` can do.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

/// One answer about `T`.
#[derive(Debug)]
pub struct Found<T, F>(Option<F>, PhantomData<fn(T) -> T>);

/// The answers for the traits that `T` does not have.
#[allow(missing_docs)]
pub trait Lacking<T> {
    const COPY: Found<T, ()> = Found(None, PhantomData);
    const CLONE: Found<T, CloneFns> = Found(None, PhantomData);
    const SERIALIZE: Found<T, SerializeFns> = Found(None, PhantomData);
    const DESERIALIZE: Found<T, DeserializeFns> = Found(None, PhantomData);
    const DEBUG: Found<T, DebugFn> = Found(None, PhantomData);
}

impl<T> Lacking<T> for Probe<T> {}

impl<T: Copy + Sync> Probe<T> {
    /// `T` is `Copy`.
    pub const COPY: Found<T, ()> = Found(Some(()), PhantomData);
}

// `Sync`, because a clone lands in a snapshot, which threads may share.
impl<T: Clone + Sync> Probe<T> {
    /// `T` is `Clone`.
    pub const CLONE: Found<T, CloneFns> = Found(Some(CloneFns::of::<T>()), PhantomData);
}

impl<T: Serialize + 'static> Probe<T> {
    /// `T` is `Serialize`.
    pub const SERIALIZE: Found<T, SerializeFns> = Found(Some(SerializeFns::of::<T>()), PhantomData);
}

impl<T: DeserializeOwned> Probe<T> {
    /// `T` is `DeserializeOwned`.
    pub const DESERIALIZE: Found<T, DeserializeFns> = Found(Some(DeserializeFns::of::<T>()), PhantomData);
}

impl<T: Debug> Probe<T> {
    /// `T` is `Debug`.
    pub const DEBUG: Found<T, DebugFn> = Found(Some(DebugFn::of::<T>()), PhantomData);
}

/// All the answers about `T`.
#[derive(Debug)]
pub struct Abilities<T> {
    pub(super) copy: bool,
    pub(super) clone: Option<CloneFns>,
    pub(super) serialize: Option<SerializeFns>,
    pub(super) deserialize: Option<DeserializeFns>,
    pub(super) debug: Option<DebugFn>,
    marker: PhantomData<fn(T) -> T>,
}

impl<T> Abilities<T> {
    /// For a type that no macro could probe.
    pub(crate) const UNKNOWN: Self = Self::new(
        <Probe<T> as Lacking<T>>::COPY,
        <Probe<T> as Lacking<T>>::CLONE,
        <Probe<T> as Lacking<T>>::SERIALIZE,
        <Probe<T> as Lacking<T>>::DESERIALIZE,
        <Probe<T> as Lacking<T>>::DEBUG,
    );

    /// Gathers the answers.
    pub const fn new(
        copy: Found<T, ()>,
        clone: Found<T, CloneFns>,
        serialize: Found<T, SerializeFns>,
        deserialize: Found<T, DeserializeFns>,
        debug: Found<T, DebugFn>,
    ) -> Self {
        Self {
            copy: copy.0.is_some(),
            clone: clone.0,
            serialize: serialize.0,
            deserialize: deserialize.0,
            debug: debug.0,
            marker: PhantomData,
        }
    }
}

impl<T: Copy + Sync> Abilities<T> {
    /// For a type that needs only to be copied.
    pub(super) const PLAIN: Self = Self { copy: true, ..Self::UNKNOWN };
}

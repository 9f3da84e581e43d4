//! What can be done to values whose type has been erased.
//!
//! Every function pointer here has one contract: a `source` or `values` pointer leads to that many
//! initialised values of the type that the pointer was made for, a `target` pointer leads to room
//! for as many, both are aligned, they do not overlap, and nothing else writes there meanwhile.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;
use std::{fmt, mem, ptr, slice};

use serde::Serialize;
use serde::de::DeserializeOwned;

#[cfg(feature = "save")]
use crate::codec::{Check, Reader, Writer};
use crate::error::CodecError;
use crate::hash::{self, AnyValue, RowFormat};

/// Drops `count` values. If one panics, the others are still dropped.
pub(crate) type DropFn = unsafe fn(values: *mut u8, count: usize);

pub(super) const fn drop_fn<T>() -> Option<DropFn> {
    if !mem::needs_drop::<T>() {
        return None;
    }
    Some(|values, count| {
        // SAFETY: the module's contract; the caller gives the values up.
        unsafe { ptr::slice_from_raw_parts_mut(values.cast::<T>(), count).drop_in_place() }
    })
}

/// Writes one default value.
pub(crate) type DefaultFn = unsafe fn(target: *mut u8);

pub(super) const fn default_fn<T: Default>() -> DefaultFn {
    // SAFETY: the module's contract.
    |target| unsafe { target.cast::<T>().write(T::default()) }
}

/// A closure that makes a value.
pub trait Make: Sync {
    /// # Safety
    /// `target` must meet the module's contract for the closure's return type.
    unsafe fn make(&self, target: *mut u8);
}

impl<T, F: Fn() -> T + Sync> Make for F {
    unsafe fn make(&self, target: *mut u8) {
        // SAFETY: passed on to the caller.
        unsafe { target.cast::<T>().write(self()) }
    }
}

/// A reference to a value of any type. Unlike a `&dyn Any`, it tells its type with no call.
pub(crate) struct AnyRef<'a> {
    ty: TypeId,
    value: *const u8,
    marker: PhantomData<&'a ()>,
}

impl<'a> AnyRef<'a> {
    #[inline]
    pub(crate) fn new<T: 'static>(value: &'a T) -> Self {
        Self { ty: TypeId::of::<T>(), value: ptr::from_ref(value).cast(), marker: PhantomData }
    }

    #[inline]
    pub(crate) fn downcast<T: 'static>(&self) -> Option<&'a T> {
        // SAFETY: it was made from a `&'a T`, since the types match.
        (self.ty == TypeId::of::<T>()).then(|| unsafe { &*self.value.cast() })
    }
}

/// # Safety
/// `values` must meet the module's contract for all of `'a`.
unsafe fn typed<'a, T>(values: *const u8, count: usize) -> &'a [T] {
    // SAFETY: passed on to the caller.
    unsafe { slice::from_raw_parts(values.cast(), count) }
}

/// `Clone`, erased.
#[derive(Clone, Copy, Debug)]
pub struct CloneFns {
    /// Clones into uninitialised room, raising `len` after each value.
    pub(crate) fill: unsafe fn(source: *const u8, target: *mut u8, count: usize, len: &mut usize),
    /// Clones over initialised values, reusing what they own.
    pub(crate) overwrite: unsafe fn(source: *const u8, target: *mut u8, count: usize),
}

impl CloneFns {
    pub(super) const fn of<T: Clone>() -> Self {
        Self {
            // SAFETY: the module's contract.
            fill: |source, target, count, len| unsafe {
                let mut filled = Tally(*len, len);
                for (at, value) in typed::<T>(source, count).iter().enumerate() {
                    target.cast::<T>().add(at).write(value.clone());
                    filled.0 += 1;
                }
            },
            // SAFETY: the module's contract, and the targets are initialised.
            overwrite: |source, target, count| unsafe {
                slice::from_raw_parts_mut(target.cast::<T>(), count).clone_from_slice(typed(source, count));
            },
        }
    }
}

/// Keeps a count in a register, and stores it when the loop ends or unwinds.
struct Tally<'a>(usize, &'a mut usize);

impl Drop for Tally<'_> {
    #[inline]
    fn drop(&mut self) {
        *self.1 = self.0;
    }
}

/// Gives the encodings of `count` values end to end, which it puts in `scratch`.
type CanonicalFn =
    unsafe fn(values: *const u8, count: usize, RowFormat, scratch: &mut Vec<u8>) -> Result<&[u8], CodecError>;

/// `Serialize`, erased.
#[derive(Clone, Copy, Debug)]
pub struct SerializeFns {
    pub(crate) canonical: CanonicalFn,
    /// Gives the same address, as a pointer to a value that can be compared.
    pub(crate) as_any: fn(*const u8) -> *const dyn AnyValue,
    #[cfg(feature = "save")]
    pub(crate) encode: unsafe fn(values: *const u8, count: usize, &mut Writer) -> Result<(), CodecError>,
}

impl SerializeFns {
    pub(super) const fn of<T: Serialize + 'static>() -> Self {
        Self {
            // SAFETY: the module's contract.
            canonical: |values, count, format, scratch| unsafe { hash::encode_rows(typed::<T>(values, count), format, scratch) },
            as_any: |value| value.cast::<T>(),
            #[cfg(feature = "save")]
            // SAFETY: the module's contract.
            encode: |values, count, writer| writer.write(unsafe { typed::<T>(values, count) }),
        }
    }
}

/// Reads values into uninitialised room, raising `len` after each.
#[cfg(feature = "save")]
type DecodeFn =
    unsafe fn(&mut Reader<'_>, target: *mut u8, count: usize, len: &mut usize) -> Result<(), CodecError>;

/// `DeserializeOwned`, erased.
#[derive(Clone, Copy, Debug)]
pub struct DeserializeFns {
    #[cfg(feature = "save")]
    pub(crate) decode: DecodeFn,
    #[cfg(feature = "save")]
    pub(crate) check: Check,
}

impl DeserializeFns {
    #[cfg_attr(not(feature = "save"), allow(clippy::extra_unused_type_parameters))]
    pub(super) const fn of<T: DeserializeOwned>() -> Self {
        Self {
            #[cfg(feature = "save")]
            decode: |reader, target, count, len| {
                let mut filled = Tally(*len, len);
                let mut next = target.cast::<T>();
                reader.read(count, |value| {
                    // SAFETY: the module's contract, and this is called at most `count` times.
                    next = unsafe {
                        next.write(value);
                        next.add(1)
                    };
                    filled.0 += 1;
                })
            },
            #[cfg(feature = "save")]
            check: |reader, count| reader.check::<T>(count),
        }
    }
}

/// `Debug`, erased.
#[derive(Clone, Copy, Debug)]
pub struct DebugFn(pub(crate) unsafe fn(*const u8, &mut fmt::Formatter<'_>) -> fmt::Result);

impl DebugFn {
    pub(super) const fn of<T: fmt::Debug>() -> Self {
        // SAFETY: the module's contract.
        Self(|value, f| unsafe { &*value.cast::<T>() }.fmt(f))
    }
}

//! One encoded value, and its difference from another.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasherDefault;
use std::sync::Arc;

use clutch::dynamic::ValueShape;

use crate::protocol::delta::Delta;
use crate::protocol::update;

/// No client chooses the keys of these, so they need no seed. Nothing that is sent may depend on their order.
pub(super) type Map<K, V> = HashMap<K, V, BuildHasherDefault<ahash::AHasher>>;
pub(super) type Set<T> = HashSet<T, BuildHasherDefault<ahash::AHasher>>;

pub(super) type Op = update::Op<ValueShape>;

const INLINE: usize = 16;

/// Bytes that are cheap to clone. Most components are short enough to need no allocation.
#[derive(Clone)]
pub(super) enum Bytes {
    Inline(usize, [u8; INLINE]),
    Shared(Arc<[u8]>),
}

impl Bytes {
    #[inline]
    pub(super) fn new(bytes: &[u8]) -> Self {
        let mut inline = [0; INLINE];
        match inline.get_mut(..bytes.len()) {
            Some(room) => room.copy_from_slice(bytes),
            None => return Self::Shared(bytes.into()),
        }
        Self::Inline(bytes.len(), inline)
    }

    /// Gives the old bytes. Short ones are written in place, since a processor stalls on moving what it has just
    /// written in pieces.
    #[inline]
    pub(super) fn replace(&mut self, new: &[u8]) -> Self {
        match self {
            Self::Inline(len, bytes) if new.len() <= INLINE => {
                let old = Self::Inline(std::mem::replace(len, new.len()), *bytes);
                bytes[..new.len()].copy_from_slice(new);
                old
            }
            _ => std::mem::replace(self, Self::new(new)),
        }
    }

    #[inline]
    pub(super) fn get(&self) -> &[u8] {
        match self {
            Self::Inline(len, bytes) => &bytes[..*len],
            Self::Shared(bytes) => bytes,
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.get(), other.get()) || self.get() == other.get()
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct Value {
    /// The number of its type.
    pub(super) ty: u32,
    pub(super) shape: ValueShape,
    pub(super) bytes: Bytes,
}

impl Value {
    pub(super) fn new(ty: u32, (shape, bytes): (&ValueShape, &[u8])) -> Self {
        Self { ty, shape: shape.clone(), bytes: Bytes::new(bytes) }
    }

    /// The op that makes this of `old`. The delta goes to `payload`.
    pub(super) fn op_from(&self, old: Option<&Self>, payload: &mut Vec<u8>) -> Op {
        let delta = Delta::write(old.map(|old| old.bytes.get()), self.bytes.get(), payload);
        Op {
            ty: self.ty,
            delta,
            shape: old.is_none_or(|old| old.shape != self.shape).then(|| self.shape.clone()),
        }
    }
}

pub(super) fn removal(ty: u32) -> Op {
    Op { ty, delta: Delta::Removed, shape: None }
}

/// Where the value of a type is, or belongs, among values in the order of their types.
#[inline]
pub(super) fn find(values: &[Value], ty: u32) -> Result<usize, usize> {
    values.binary_search_by_key(&ty, |value| value.ty)
}

/// Appends the ops and the deltas that make the `new` values of the `old`.
pub(super) fn diff(old: &[Value], new: &[Value], ops: &mut Vec<Op>, payload: &mut Vec<u8>) {
    ops.extend(old.iter().filter(|old| find(new, old.ty).is_err()).map(|old| removal(old.ty)));
    for new in new {
        let old = find(old, new.ty).ok().map(|at| &old[at]);
        if old != Some(new) {
            ops.push(new.op_from(old, payload));
        }
    }
}

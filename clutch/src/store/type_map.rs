//! A map from types to small values, on the path of every spawn, insert and `get`.
//!
//! A `TypeId` is already a hash and is known at compile time, so a look-up here is one masked
//! index and one comparison, a third of what a general hash map costs.

use std::any::TypeId;
use std::hash::{Hash, Hasher};

pub(crate) struct TypeMap<V> {
    /// Open addressing. The length is a power of two, and at most half are filled.
    slots: Box<[Option<(TypeId, V)>]>,
    len: usize,
}

impl<V: Copy> TypeMap<V> {
    #[inline]
    pub(crate) fn get(&self, id: TypeId) -> Option<V> {
        let mut at = bits(id);
        loop {
            match *self.slots.get(at & self.slots.len().wrapping_sub(1))? {
                Some((key, value)) if key == id => return Some(value),
                Some(_) => at = at.wrapping_add(1),
                None => return None,
            }
        }
    }

    /// Adds a type that is not in the map.
    pub(crate) fn insert(&mut self, id: TypeId, value: V) {
        if 2 * (self.len + 1) > self.slots.len() {
            let slots = vec![None; (2 * self.slots.len()).max(16)].into();
            let old = std::mem::replace(self, Self { slots, len: 0 });
            old.slots.into_iter().flatten().for_each(|(id, value)| self.insert(id, value));
        }
        let mask = self.slots.len() - 1;
        let mut at = bits(id) & mask;
        while self.slots[at].is_some() {
            at = (at + 1) & mask;
        }
        self.slots[at] = Some((id, value));
        self.len += 1;
    }
}

impl<V> Default for TypeMap<V> {
    fn default() -> Self {
        Self { slots: Box::default(), len: 0 }
    }
}

#[inline]
fn bits(id: TypeId) -> usize {
    struct Bits(u64);

    impl Hasher for Bits {
        #[inline]
        fn finish(&self) -> u64 {
            self.0
        }

        fn write(&mut self, bytes: &[u8]) {
            self.0 = bytes.iter().fold(self.0, |bits, &byte| bits.rotate_left(8) ^ u64::from(byte));
        }

        #[inline]
        fn write_u64(&mut self, word: u64) {
            self.0 ^= word;
        }
    }

    let mut bits = Bits(0);
    id.hash(&mut bits);
    bits.finish() as usize
}

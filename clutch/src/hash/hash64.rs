//! A small streaming hash that is the same on every platform.

use std::hash::Hasher;

use crate::entity::Entity;

const SEED: u64 = 0x243f_6a88_85a3_08d3;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A 64-bit hash of a stream of bytes, pinned for all platforms and releases.
///
/// Integers go in little-endian, `usize` and `isize` as 64 bits, and floats by their bits, so the
/// sign of zero and the payload of a NaN count. NaN bits differ between processors, and a `Hash`
/// impl that you do not own may differ between platforms and versions. It is not a cryptographic
/// hash.
///
/// ```
/// # use clutch::prelude::*;
/// let (mut a, mut b) = (Hash64::new(), Hash64::new());
/// a.usize(7);
/// b.u64(7);
/// assert_eq!(a.finish(), b.finish());
/// ```
#[derive(Clone, Debug)]
pub struct Hash64 {
    state: u64,
    /// The last `len % 8` bytes, which do not fill a word yet.
    pending: u64,
    len: u64,
    handles: bool,
}

macro_rules! integers {
    ($($ty:ident as $unsigned:ident),*) => {$(
        #[doc = concat!("Folds one `", stringify!($ty), "`.")]
        #[inline]
        pub fn $ty(&mut self, value: $ty) {
            self.push(value as $unsigned as u64, size_of::<$unsigned>() as u32);
        }
    )*};
}

impl Hash64 {
    /// Starts an empty stream.
    #[inline]
    pub const fn new() -> Self {
        Self { state: SEED, pending: 0, len: 0, handles: true }
    }

    /// Starts a stream in which every entity folds alike, unless `handles` is set.
    #[inline]
    pub(crate) const fn with_handles(handles: bool) -> Self {
        Self { handles, ..Self::new() }
    }

    /// The hash of `words`.
    #[inline]
    pub(crate) fn of<const N: usize>(words: [u64; N]) -> u64 {
        let mut hash = Self::new();
        words.into_iter().for_each(|word| hash.u64(word));
        hash.finish()
    }

    /// The hash of what has been folded so far.
    #[inline]
    pub const fn finish(&self) -> u64 {
        absorb(absorb(self.state, self.pending), self.len)
    }

    /// Appends the low `bytes` bytes of `value`, whose other bytes are zero.
    #[inline]
    fn push(&mut self, value: u64, bytes: u32) {
        let held = (self.len % 8) as u32;
        self.pending |= value << (8 * held);
        self.len += u64::from(bytes);
        if held + bytes >= 8 {
            self.state = absorb(self.state, self.pending);
            self.pending = value.unbounded_shr(64 - 8 * held);
        }
    }

    integers!(u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64);
    integers!(i8 as u8, i16 as u16, i32 as u32, i64 as u64, isize as u64);

    /// Folds one `u128`.
    #[inline]
    pub fn u128(&mut self, value: u128) {
        self.u64(value as u64);
        self.u64((value >> 64) as u64);
    }

    /// Folds one `i128`.
    #[inline]
    pub fn i128(&mut self, value: i128) {
        self.u128(value as u128);
    }

    /// Folds one byte: 0 or 1.
    #[inline]
    pub fn bool(&mut self, value: bool) {
        self.u8(value.into());
    }

    /// Folds the bits of an `f32`.
    #[inline]
    pub fn f32(&mut self, value: f32) {
        self.u32(value.to_bits());
    }

    /// Folds the bits of an `f64`.
    #[inline]
    pub fn f64(&mut self, value: f64) {
        self.u64(value.to_bits());
    }

    /// Folds the length, then the bytes.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.usize(bytes.len());
        self.write(bytes);
    }

    /// Folds the length in bytes, then the UTF-8.
    #[inline]
    pub fn str(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Folds a handle's bits, or a constant under
    /// [`WorldHasher::ignore_handles`](crate::WorldHasher::ignore_handles).
    #[inline]
    pub fn entity(&mut self, entity: Entity) {
        self.u64(if self.handles { entity.to_bits() } else { 0 });
    }
}

#[inline]
pub(super) const fn absorb(state: u64, word: u64) -> u64 {
    let product = (state ^ word) as u128 * MULTIPLIER as u128;
    product as u64 ^ (product >> 64) as u64
}

impl Default for Hash64 {
    fn default() -> Self {
        Self::new()
    }
}

macro_rules! forward {
    ($($method:ident $ty:ident),*) => {$(
        #[inline]
        fn $method(&mut self, value: $ty) {
            self.$ty(value);
        }
    )*};
}

impl Hasher for Hash64 {
    #[inline]
    fn finish(&self) -> u64 {
        Self::finish(self)
    }

    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|&word| self.u64(u64::from_le_bytes(word)));
        rest.iter().for_each(|&byte| self.u8(byte));
    }

    forward!(write_u8 u8, write_u16 u16, write_u32 u32, write_u64 u64, write_u128 u128);
    forward!(write_i8 i8, write_i16 i16, write_i32 i32, write_i64 i64, write_i128 i128);
    forward!(write_usize usize, write_isize isize);
}

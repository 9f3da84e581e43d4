//! Addresses, and moving bytes between them.
#![allow(unsafe_code)]

use std::ptr;

pub(super) const CACHE_LINE: usize = 64;

/// An address that threads may share and send. Following it is `unsafe`, and whoever does so answers
/// for the threads.
#[derive(Debug)]
pub(crate) struct SharedPtr<T>(pub(crate) *const T);

// SAFETY: safe code can do nothing with an address but copy and compare it.
unsafe impl<T> Send for SharedPtr<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for SharedPtr<T> {}

impl<T> Copy for SharedPtr<T> {}

impl<T> Clone for SharedPtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Asks the processor to load the two cache lines from `address` on, because they are needed soon.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    for offset in [0, CACHE_LINE] {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has the instruction, and it takes any address.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast::<i8>().wrapping_add(offset)) };
    }
}

/// Moves a value without passing it over the stack.
///
/// # Safety
/// `from` must point to a value that is given up, and need not be aligned. `to` must be room for one elsewhere.
#[inline]
pub(crate) unsafe fn relocate<T>(from: *const T, to: *mut T) {
    // SAFETY: passed on to the caller.
    unsafe { ptr::copy_nonoverlapping(from.cast::<u8>(), to.cast(), size_of::<T>()) }
}

/// Copies a value of `size` bytes for each `(from, to)`, which may be the same. A small one is a few
/// fixed-size pieces that overlap in the middle, which is much cheaper than `memcpy`.
///
/// # Safety
/// Each pointer must be valid for `size` bytes, and two that differ must not overlap.
#[inline(always)]
pub(super) unsafe fn move_values<const N: usize>(moves: [(*mut u8, *mut u8); N], size: usize) {
    macro_rules! in_pieces {
        ($piece:expr => $($start:expr),*) => {
            for (from, to) in moves {
                // SAFETY: in each use below, every piece lies within the value.
                $(unsafe { ptr::copy(from.add($start), to.add($start), $piece) };)*
            }
        };
    }
    if size > 16 {
        match size {
            ..=32 => in_pieces!(16 => 0, size - 16),
            33..=64 => in_pieces!(16 => 0, 16, size - 32, size - 16),
            _ => in_pieces!(size => 0),
        }
    } else if size >= 8 {
        in_pieces!(8 => 0, size - 8);
    } else if size >= 4 {
        in_pieces!(4 => 0, size - 4);
    } else if size > 0 {
        in_pieces!(1 => 0, size / 2, size - 1);
    }
}

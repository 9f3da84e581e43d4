//! Moving the bytes of values whose type is not known.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr;

use crate::pool;

/// Copies of at least this many bytes are shared between threads.
const SHARED_COPY: usize = 4 << 20;

pub(super) fn copy_bytes(from: &[MaybeUninit<u8>], to: &mut [MaybeUninit<u8>], parallel: bool) {
    const PIECE: usize = SHARED_COPY / 8;
    if parallel && from.len() >= SHARED_COPY && pool::threads() > 1 {
        let mut pieces: Vec<_> = to.chunks_mut(PIECE).zip(from.chunks(PIECE)).collect();
        pool::for_each(&mut pieces, |_, (to, from)| to.copy_from_slice(from));
    } else {
        to.copy_from_slice(from);
    }
}

/// # Safety
/// Both must be valid for `bytes` bytes, and not overlap.
pub(super) unsafe fn swap_bytes(a: *mut u8, b: *mut u8, bytes: usize) {
    // SAFETY: passed on to the caller.
    unsafe { ptr::swap_nonoverlapping(a.cast::<MaybeUninit<u8>>(), b.cast(), bytes) };
}

/// Copies a value of `size` bytes for each `(from, to)`, which may be the same. A small one is two
/// fixed-size pieces that overlap in the middle, which is much cheaper than `memcpy`.
///
/// # Safety
/// Each pointer must be valid for `size` bytes, and no `to` may be a later `from`.
#[inline(always)]
pub(super) unsafe fn move_values<const N: usize>(moves: [(*mut u8, *mut u8); N], size: usize) {
    #[inline(always)]
    unsafe fn in_pieces<P, const N: usize>(moves: [(*mut u8, *mut u8); N], size: usize) {
        let ends = |value: *mut u8| {
            [value, value.wrapping_add(size - size_of::<P>())].map(<*mut u8>::cast::<MaybeUninit<P>>)
        };
        // SAFETY: a piece is at most `size` bytes, so both ends lie within the value.
        unsafe {
            let pieces = moves.map(|(from, _)| ends(from).map(|end| end.read_unaligned()));
            for ((_, to), [first, second]) in moves.into_iter().zip(pieces) {
                ends(to)[0].write_unaligned(first);
                ends(to)[1].write_unaligned(second);
            }
        }
    }

    // SAFETY: in each arm, a piece is at most `size` bytes and at least half of it.
    unsafe {
        match size {
            8..=16 => in_pieces::<u64, N>(moves, size),
            4..8 => in_pieces::<u32, N>(moves, size),
            17..=32 => in_pieces::<[u64; 2], N>(moves, size),
            33..=64 => in_pieces::<[u64; 4], N>(moves, size),
            0 => {}
            _ => moves.into_iter().for_each(|(from, to)| ptr::copy(from, to, size)),
        }
    }
}

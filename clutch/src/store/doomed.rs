//! Drops that wait until the store is consistent again, because a `Drop` may panic.
#![allow(unsafe_code)]

use crate::component::DropFn;

/// Removed values that still lie past the end of their blobs.
#[derive(Default)]
pub(super) struct Doomed(Vec<(DropFn, *mut u8)>);

// SAFETY: it is empty between operations, and points at `Send` values during one.
unsafe impl Send for Doomed {}
// SAFETY: it has no method that takes `&self`.
unsafe impl Sync for Doomed {}

impl Doomed {
    /// # Safety
    /// `value` must be of the type that `drop` is for, be owned by nothing else, and stay in place
    /// until [`drop_all`](Self::drop_all).
    #[inline]
    pub(super) unsafe fn push(&mut self, drop: DropFn, value: *mut u8) {
        self.0.push((drop, value));
    }

    /// Drops every value, the rest too if one panics.
    #[inline]
    pub(super) fn drop_all(&mut self) {
        struct Rest<'a>(&'a mut Doomed);

        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.drop_all();
            }
        }

        while let Some((drop, value)) = self.0.pop() {
            let rest = Rest(self);
            // SAFETY: the contract of `push`.
            unsafe { drop(value, 1) };
            std::mem::forget(rest);
        }
    }
}

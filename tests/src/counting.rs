//! An allocator that keeps count, for a test binary to install.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// What one thread has asked of the allocator.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Calls that allocated or grew a block.
    pub calls: u64,
    /// Bytes allocated, less those freed.
    pub held: isize,
    /// The most that `held` has been.
    pub peak: isize,
}

thread_local! {
    static USAGE: Cell<Usage> = const { Cell::new(Usage { calls: 0, held: 0, peak: 0 }) };
}

/// The system's allocator, with a count for each thread.
#[derive(Debug)]
pub struct Counting;

fn note(calls: u64, bytes: isize) {
    let usage = USAGE.get();
    let held = usage.held + bytes;
    USAGE.set(Usage { calls: usage.calls + calls, held, peak: usage.peak.max(held) });
}

// SAFETY: every call goes to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(1, layout.size() as isize);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(1, layout.size() as isize);
        // SAFETY: the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        note(0, -(layout.size() as isize));
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(1, size as isize - layout.size() as isize);
        // SAFETY: the same contract.
        unsafe { System.realloc(block, layout, size) }
    }
}

/// Runs `work`, and gives what this thread allocated meanwhile.
pub fn measure<R>(work: impl FnOnce() -> R) -> (R, Usage) {
    USAGE.set(Usage { calls: 0, held: 0, peak: 0 });
    (work(), USAGE.get())
}

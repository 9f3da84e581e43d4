//! Counts drops and clones, and panics at a chosen one. The counts are those of the current thread.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

thread_local! {
    static ALIVE: RefCell<BTreeSet<u64>> = const { RefCell::new(BTreeSet::new()) };
    static ISSUED: Cell<u64> = const { Cell::new(0) };
    static FUSE: Cell<Option<u64>> = const { Cell::new(None) };
}

/// The payload of an injected panic.
#[derive(Debug)]
pub struct Fault;

/// Makes the `n`th fault point from now panic, counting from 0, and gives what was left of the
/// last setting.
pub fn set_fuse(n: Option<u64>) -> Option<u64> {
    FUSE.replace(n)
}

/// A place where user code could panic.
pub fn fault_point() {
    let fuse = FUSE.get();
    FUSE.set(fuse.and_then(|n| n.checked_sub(1)));
    if fuse == Some(0) {
        // Unlike `panic!`, this prints nothing.
        std::panic::resume_unwind(Box::new(Fault));
    }
}

/// Runs `work`, and gives `None` if an injected fault ended it. Any other panic goes on.
pub fn catch_fault<R>(work: impl FnOnce() -> R) -> Option<R> {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
        Err(payload) if !payload.is::<Fault>() => std::panic::resume_unwind(payload),
        outcome => outcome.ok(),
    }
}

/// How many tokens exist.
pub fn alive() -> usize {
    ALIVE.with_borrow(BTreeSet::len)
}

/// A value that knows if it is dropped twice. It owns memory, so that the sanitizers know too.
#[derive(Debug)]
pub struct Token(Box<u64>);

impl Default for Token {
    fn default() -> Self {
        let id = ISSUED.replace(ISSUED.get() + 1);
        ALIVE.with_borrow_mut(|alive| alive.insert(id));
        Self(Box::new(id))
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        assert!(ALIVE.with_borrow(|alive| alive.contains(&self.0)), "a dropped token was cloned");
        fault_point();
        Self::default()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        assert!(ALIVE.with_borrow_mut(|alive| alive.remove(&self.0)), "a token was dropped twice");
        fault_point();
    }
}

impl Serialize for Token {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_unit()
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <()>::deserialize(deserializer).map(|()| Self::default())
    }
}

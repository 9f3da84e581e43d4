//! Counts drops and clones, and panics at a chosen one. Each thread has its own count and fuse.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

thread_local! {
    static LEDGER: Arc<Mutex<Ledger>> = Arc::default();
    static FUSE: Cell<Option<u64>> = const { Cell::new(None) };
}

/// The tokens that one thread has made, and their clones, on whichever thread they are now.
#[derive(Debug, Default)]
struct Ledger {
    alive: BTreeSet<u64>,
    issued: u64,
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

/// How many of this thread's tokens exist.
pub fn alive() -> usize {
    LEDGER.with(|ledger| ledger.lock().expect("no holder panics").alive.len())
}

/// How many of this thread's tokens there have ever been.
pub fn issued() -> u64 {
    LEDGER.with(|ledger| ledger.lock().expect("no holder panics").issued)
}

/// A value that knows if it is dropped twice. It owns memory, so that the sanitizers know too.
#[derive(Debug)]
pub struct Token {
    id: Box<u64>,
    ledger: Arc<Mutex<Ledger>>,
}

impl Token {
    fn issue(from: &Arc<Mutex<Ledger>>) -> Self {
        let mut ledger = from.lock().expect("no holder panics");
        let id = ledger.issued;
        ledger.issued += 1;
        ledger.alive.insert(id);
        Self { id: Box::new(id), ledger: Arc::clone(from) }
    }
}

impl Default for Token {
    fn default() -> Self {
        LEDGER.with(Self::issue)
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        let alive = self.ledger.lock().expect("no holder panics").alive.contains(&self.id);
        assert!(alive, "a dropped token was cloned");
        fault_point();
        Self::issue(&self.ledger)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        let was_alive = self.ledger.lock().expect("no holder panics").alive.remove(&self.id);
        assert!(was_alive, "a token was dropped twice");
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

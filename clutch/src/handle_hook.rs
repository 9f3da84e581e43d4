//! Lets a template see and replace the handles in a value, while serde takes the value apart or builds it.
//!
//! To serde a handle is a plain `u64`, and users' stored data depends on that. So no serializer can
//! recognise one, and `Entity` itself reports here, to a hook of the current thread.

use std::any::type_name;
use std::cell::{Cell, RefCell};

/// Is shown the bits of a handle, and gives those to deserialize in its place.
type Hook = Box<dyn Fn(u64) -> u64>;

thread_local! {
    /// Whether there is a hook. It has no destructor, which makes it cheap to read.
    static IS_SET: Cell<bool> = const { Cell::new(false) };
    static HOOK: RefCell<Option<Hook>> = const { RefCell::new(None) };
}

/// Whether handles report to the hook when `S` serializes them. They do not for the checksum, so that its
/// loops hold no test: this is folded away when it is compiled. Templates use the same encoder on a
/// `dyn Sink`, which is a word larger.
#[inline]
pub(crate) fn reports_to<S>() -> bool {
    size_of::<S>() != 2 * size_of::<usize>()
        || !type_name::<S>().starts_with("clutch::hash::canonical::Encoder<")
}

/// Passes the bits of a handle through the hook, if there is one.
#[inline]
pub(crate) fn pass(bits: u64) -> u64 {
    #[cold]
    fn call(bits: u64) -> u64 {
        HOOK.with_borrow(|hook| hook.as_ref().map_or(bits, |hook| hook(bits)))
    }

    if IS_SET.get() { call(bits) } else { bits }
}

/// Runs `work` with `hook` in place.
pub(crate) fn with<R>(hook: impl Fn(u64) -> u64 + 'static, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Hook>);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_SET.set(self.0.is_some());
            HOOK.set(self.0.take());
        }
    }

    let _outer = Restore(HOOK.replace(Some(Box::new(hook))));
    IS_SET.set(true);
    work()
}

//! Scopes, the command queue, hooks and observers: every way to change the structure of a world.
//!
//! Each group of files imports only from the groups before it:
//!
//! 1. `bounds`, `tracer`, `queue`, `hooks` and `observers` are containers that know nothing of the world that holds them.
//! 2. `core` joins them to a store, `apply` runs its queue, and `reactions` its hooks and observers.
//! 3. `change` and `changes` hold the logic of each structural change, and `mirrored` that of a mirror's.
//! 4. `commands`, `view` and `view_mut` are the handles through which users make those changes.
//! 5. `command`, `workers` and `buffer` build on those handles.

/// Defines methods that call those of the same name on `$target`, which is a `$owner`.
macro_rules! forward {
    (to $owner:ident, |$this:ident| $target:expr;
     $($method:ident $(<$($param:ident: $bound:ident $(+ $more:tt)*),+>)? ($($arg:ident: $ty:ty),*) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("See [`", stringify!($owner), "::", stringify!($method), "`].")]
        #[inline]
        #[track_caller]
        pub fn $method$(<$($param: $bound $(+ $more)*),+>)?(&self, $($arg: $ty),*) $(-> $output)? {
            let $this = self;
            $target.$method$(::<$($param),+>)?($($arg),*)
        }
    )*};
}

mod apply;
mod bounds;
mod buffer;
mod change;
mod changes;
mod command;
mod commands;
mod core;
mod hooks;
#[cfg(feature = "save")]
mod mirrored;
mod observers;
mod queue;
mod reactions;
mod tracer;
mod view;
mod view_mut;
mod watched;
mod workers;

pub use apply::Applied;
pub use buffer::CommandBuffer;
pub use changes::{Despawn, Link, Spawn, Unlink};
pub use command::{Command, CommandErase};
pub use commands::Commands;
pub use view::Scope;
pub use view_mut::ScopeMut;
pub use workers::WorkerCommands;

pub(crate) use self::core::Core;
pub(crate) use hooks::Moment;
pub(crate) use tracer::{Actor, Tracer};

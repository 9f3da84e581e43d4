//! Scopes, the command queue and hooks: every way to change the structure of a world.

/// Defines methods that call those of the same name on `$target`, which is a `$owner`.
macro_rules! forward {
    (to $owner:ident, |$this:ident| $target:expr;
     $($method:ident $(<$param:ident: $bound:ident>)? ($($arg:ident: $ty:ty),*) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("See [`", stringify!($owner), "::", stringify!($method), "`].")]
        #[inline]
        #[track_caller]
        pub fn $method$(<$param: $bound>)?(&self, $($arg: $ty),*) $(-> $output)? {
            let $this = self;
            $target.$method$(::<$param>)?($($arg),*)
        }
    )*};
}

mod apply;
mod bounds;
mod buffer;
mod command;
mod commands;
mod core;
mod hooks;
mod queue;
mod view;
mod view_mut;
mod workers;

pub use apply::Applied;
pub use buffer::CommandBuffer;
pub use command::{Command, CommandErase, Despawn, Link, Spawn, Unlink};
pub use commands::Commands;
pub use view::Scope;
pub use view_mut::ScopeMut;
pub use workers::WorkerCommands;

pub(crate) use self::core::Core;
pub(crate) use hooks::Moment;

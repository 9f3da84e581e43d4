//! Running ticks again: to test that they come out the same, and from tapes.

mod advance;
#[cfg(feature = "save")]
mod background;
#[cfg(feature = "save")]
mod format;
mod frame;
#[cfg(feature = "save")]
mod pieces;
#[cfg(feature = "save")]
mod recorder;
mod sync_test;
#[cfg(feature = "save")]
mod tape;
#[cfg(feature = "save")]
mod through_saves;
#[cfg(feature = "save")]
mod tick_record;

#[cfg(feature = "save")]
pub use background::BackgroundRecorder;
#[cfg(feature = "save")]
pub use recorder::Recorder;
pub use sync_test::SyncTest;
#[cfg(feature = "save")]
pub use tape::Tape;

//! The server's recording.

use std::io::Write;

use clutch::{BackgroundRecorder, Error, Recorder, TickInput, World};

type Writer = Box<dyn Write + Send>;

pub(super) enum Tape {
    Inline(Box<Recorder<Writer>>),
    Threaded(Box<BackgroundRecorder<Writer>>),
}

impl Tape {
    pub(super) fn start(writer: Writer, world: &mut World, use_threads: bool) -> Result<Self, Error> {
        Ok(match use_threads {
            true => Self::Threaded(Box::new(BackgroundRecorder::new(writer, world)?)),
            false => Self::Inline(Box::new(Recorder::new(writer, world)?)),
        })
    }

    /// Runs and records a tick. A tape that is broken does neither.
    pub(super) fn tick(&mut self, world: &mut World, input: &TickInput) -> Result<(), Error> {
        match self {
            Self::Inline(recorder) => {
                let outcome = recorder.tick(world, input);
                outcome.and(recorder.flush())
            }
            Self::Threaded(recorder) => recorder.tick(world, input),
        }
    }

    pub(super) fn flushed(&self, world: &World) -> u64 {
        match self {
            Self::Inline(_) => world.current_tick(),
            Self::Threaded(recorder) => recorder.flushed(),
        }
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        match self {
            Self::Inline(recorder) => recorder.finish().map(drop),
            Self::Threaded(recorder) => recorder.finish().map(drop),
        }
    }
}

//! Writes a tape on a thread of its own, so that no tick waits for a keyframe or a disk.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::{fmt, panic};

use super::format::{self, kind};
use super::recorder::{DEFAULT_KEYFRAME_INTERVAL, Recorder};
use crate::error::{Error, FileError};
use crate::session::TickInput;
use crate::state::Snapshot;
use crate::world::World;

/// How many ticks may wait to be written. One more waits for room, which bounds the memory.
const QUEUE: usize = 1024;

/// A keyframe's snapshot on its way back to be refilled, and why it was left out, if it was.
type Returned = (Snapshot, Result<(), Error>);

enum Job {
    /// Whole records, and the number of the tick that comes after them.
    Records(Vec<u8>, u64),
    Keyframe(Snapshot, Sender<Returned>),
    Flush(Sender<()>),
}

/// A [`Recorder`] for a server: a keyframe costs the tick only a [`Snapshot`]. A thread encodes that,
/// and does all the writing. It needs all state to be `Clone`, and keeps one snapshot.
///
/// The tape has the bytes that a `Recorder` would have written, in the same order. The thread flushes
/// the writer whenever it has caught up, so a crash loses only the ticks from
/// [`flushed`](Self::flushed) on, which are those that were waiting behind a keyframe or a slow disk.
/// A tick waits only if 1,024 are waiting already, or if a keyframe is due before the last is done.
///
/// The thread's errors come from a later call. If the writer failed, every call after that fails too.
/// A keyframe that could not be encoded is left out, and the tape goes on.
///
/// ```
/// # use clutch::prelude::*;
/// let mut world = World::new();
/// let mut recorder = BackgroundRecorder::new(Vec::new(), &mut world)?;
/// for _ in 0..2000 {
///     recorder.tick(&mut world, &TickInput::new())?;
/// }
/// let bytes = recorder.finish()?;
/// Tape::read(&bytes[..])?.verify(&mut World::new())?;
/// # Ok::<(), clutch::Error>(())
/// ```
#[must_use = "a tape is whole only after `finish`"]
pub struct BackgroundRecorder<W> {
    /// It encodes the ticks, and writes no keyframe but the first.
    recorder: Recorder<Vec<u8>>,
    worker: Worker<W>,
    keyframe_interval: u64,
    last_keyframe: u64,
    snapshot: Snapshot,
    /// Set while the thread has the snapshot.
    returned: Option<Receiver<Returned>>,
    /// Why a keyframe was left out, until that has been reported.
    refusal: Option<Error>,
}

impl<W: Write + Send + 'static> BackgroundRecorder<W> {
    /// Starts a tape at the world's present state, which it encodes before it returns. It fails where
    /// there are no threads, as on wasm32.
    pub fn new(writer: W, world: &mut World) -> Result<Self, Error> {
        let mut recorder = Recorder::new(Vec::new(), world)?;
        recorder.set_keyframe_interval(0);
        let mut background = Self {
            recorder,
            // A type that lacks `Clone` is found now, and the first keyframe has memory to reuse.
            snapshot: world.snapshot()?,
            worker: Worker::start(writer, world.current_tick())?,
            keyframe_interval: DEFAULT_KEYFRAME_INTERVAL,
            last_keyframe: world.current_tick(),
            returned: None,
            refusal: None,
        };
        background.hand_over()?;
        Ok(background)
    }

    /// Like [`Recorder::set_keyframe_interval`].
    pub fn set_keyframe_interval(&mut self, ticks: u64) {
        self.keyframe_interval = ticks;
    }

    /// Like [`Recorder::tick`].
    pub fn tick(&mut self, world: &mut World, input: &TickInput) -> Result<(), Error> {
        self.worker.check()?;
        let outcome = self.recorder.tick(world, input);
        let was_recorded = self.hand_over()?;
        let is_due = |interval| interval > 0 && world.current_tick() - self.last_keyframe >= interval;
        if was_recorded && is_due(self.keyframe_interval) {
            self.keyframe(world)?;
        }
        outcome.and_then(|()| self.report_refusal())
    }

    /// Like [`Recorder::append`].
    pub fn append(&mut self, input: &TickInput, checksum: u64) -> Result<(), Error> {
        self.worker.check()?;
        self.recorder.append(input, checksum)?;
        self.hand_over()?;
        self.report_refusal()
    }

    /// Takes the snapshot for a keyframe now. The world must be at the end of the last recorded tick.
    pub fn keyframe(&mut self, world: &mut World) -> Result<(), Error> {
        self.worker.check()?;
        self.recorder.check(world)?;
        if let Some(Ok(returned)) = self.returned.take().map(|returned| returned.recv()) {
            self.take_back(returned);
        }
        world.snapshot_into(&mut self.snapshot)?;
        let (sender, receiver) = mpsc::channel();
        (self.returned, self.last_keyframe) = (Some(receiver), world.current_tick());
        self.worker.send(Job::Keyframe(std::mem::take(&mut self.snapshot), sender))
    }

    /// The number of the first tick that a crash could still lose. It does not wait.
    pub fn flushed(&self) -> u64 {
        self.worker.flushed.load(Acquire)
    }

    /// Waits until all that has been recorded is written and flushed.
    pub fn flush(&mut self) -> Result<(), Error> {
        self.worker.flush()?;
        self.report_refusal()
    }

    /// Marks the tape as whole, waits until it is written, and gives the writer back. Dropping the
    /// recorder waits too, and leaves the tape unfinished.
    pub fn finish(mut self) -> Result<W, Error> {
        self.worker.flush()?;
        let (refusal, end) = (self.report_refusal(), self.flushed());
        self.worker.send(Job::Records(self.recorder.finish()?, end))?;
        let writer = self.worker.stop()?;
        refusal.map(|()| writer)
    }

    /// Sends the new records to the thread, and says whether there were any.
    fn hand_over(&mut self) -> Result<bool, Error> {
        let (records, next_tick) = self.recorder.take_written();
        if records.is_empty() {
            return Ok(false);
        }
        self.worker.send(Job::Records(records, next_tick)).map(|()| true)
    }

    fn take_back(&mut self, (snapshot, outcome): Returned) {
        (self.snapshot, self.returned) = (snapshot, None);
        self.refusal = self.refusal.take().or(outcome.err());
    }

    fn report_refusal(&mut self) -> Result<(), Error> {
        if let Some(Ok(returned)) = self.returned.as_ref().map(Receiver::try_recv) {
            self.take_back(returned);
        }
        self.refusal.take().map_or(Ok(()), Err)
    }
}

impl<W> fmt::Debug for BackgroundRecorder<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BackgroundRecorder").field("flushed", &self.worker.flushed).finish_non_exhaustive()
    }
}

/// The thread that has the writer. It ends when the queue is closed, or the writer fails.
struct Worker<W> {
    running: Option<(SyncSender<Job>, JoinHandle<io::Result<W>>)>,
    flushed: Arc<AtomicU64>,
}

impl<W: Write + Send + 'static> Worker<W> {
    fn start(writer: W, first_tick: u64) -> io::Result<Self> {
        let ((jobs, queue), flushed) = (mpsc::sync_channel(QUEUE), Arc::new(AtomicU64::new(first_tick)));
        let (thread, shared) = (thread::Builder::new().name("clutch recorder".into()), Arc::clone(&flushed));
        let thread = thread.spawn(move || {
            let mut writer = writer;
            work(&mut writer, &queue, &shared).map(|()| writer)
        })?;
        Ok(Self { running: Some((jobs, thread)), flushed })
    }

    /// Fails if the thread has stopped: the first time with the cause.
    fn check(&mut self) -> Result<(), Error> {
        match &self.running {
            Some((_, thread)) if !thread.is_finished() => Ok(()),
            _ => Err(self.failure()),
        }
    }

    fn send(&mut self, job: Job) -> Result<(), Error> {
        let sent = self.running.as_ref().and_then(|(jobs, _)| jobs.send(job).ok());
        sent.ok_or_else(|| self.failure())
    }

    fn flush(&mut self) -> Result<(), Error> {
        let (sender, done) = mpsc::channel();
        self.send(Job::Flush(sender))?;
        done.recv().map_err(|_| self.failure())
    }

    fn failure(&mut self) -> Error {
        self.stop().err().unwrap_or_else(|| FileError::Broken.into())
    }

    /// Waits for the thread. If a `Clone`, a `Serialize` or the writer panicked there, this panics too.
    fn stop(&mut self) -> Result<W, Error> {
        let (jobs, thread) = self.running.take().ok_or(FileError::Broken)?;
        drop(jobs);
        Ok(thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))?)
    }
}

impl<W> Drop for Worker<W> {
    fn drop(&mut self) {
        if let Some((jobs, thread)) = self.running.take() {
            drop(jobs);
            // There is nobody left to tell of a failure.
            let _ = thread.join();
        }
    }
}

/// Does the jobs in order, and flushes the writer before anything that may take long.
fn work(writer: &mut dyn Write, queue: &Receiver<Job>, flushed: &AtomicU64) -> io::Result<()> {
    let mut written = flushed.load(Acquire);
    let flush = |writer: &mut dyn Write, written| writer.flush().map(|()| flushed.store(written, Release));
    while let Ok(first) = queue.recv() {
        for job in [first].into_iter().chain(queue.try_iter().take(QUEUE)) {
            match job {
                Job::Records(records, next_tick) => {
                    writer.write_all(&records)?;
                    written = next_tick;
                }
                Job::Keyframe(snapshot, returned) => {
                    flush(writer, written)?;
                    let mut record = Vec::new();
                    let outcome = format::write_record(&mut record, kind::KEYFRAME, |out| snapshot.save(out));
                    if outcome.is_ok() {
                        writer.write_all(&record)?;
                    }
                    // A recorder that is being dropped no longer listens.
                    let _ = returned.send((snapshot, outcome));
                }
                Job::Flush(done) => _ = done.send(flush(writer, written)?),
            }
        }
        flush(writer, written)?;
    }
    Ok(())
}

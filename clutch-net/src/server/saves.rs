//! Making the saves that clients start from, one at a time and off the tick's thread.

use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

use clutch::{Error, Snapshot, World};

use crate::protocol::save::{self, Context};

pub(super) struct Save {
    pub(super) tick: u64,
    pub(super) bytes: Vec<u8>,
}

/// The snapshot comes back with the save, so that the next one copies only what has changed.
type Made = (Snapshot, Result<Vec<u8>, Error>);

enum Job {
    Running(JoinHandle<Made>),
    Done(Made),
}

pub(super) struct Saves {
    snapshot: Snapshot,
    /// The save that is being made, with its tick.
    job: Option<(u64, Job)>,
    live: Vec<Weak<Save>>,
    use_threads: bool,
}

impl Saves {
    /// The first save copies what has changed since `snapshot`.
    pub(super) fn new(snapshot: Snapshot, use_threads: bool) -> Self {
        Self { snapshot, job: None, live: Vec::new(), use_threads }
    }

    /// The tick of the save that is being made.
    pub(super) fn making(&self) -> Option<u64> {
        self.job.as_ref().map(|&(tick, _)| tick)
    }

    /// The memory of the saves that are on their way to clients.
    pub(super) fn live_bytes(&mut self) -> usize {
        self.live.retain(|save| save.strong_count() > 0);
        self.live.iter().filter_map(Weak::upgrade).map(|save| save.bytes.len()).sum()
    }

    pub(super) fn start(&mut self, world: &mut World, context: Context) {
        let mut snapshot = std::mem::take(&mut self.snapshot);
        let taken = world.snapshot_into(&mut snapshot);
        let make = move || {
            let bytes = taken.and_then(|()| save::write(&context, &snapshot));
            (snapshot, bytes)
        };
        let job = match self.use_threads {
            true => match thread::Builder::new().name("clutch-net save".into()).spawn(make) {
                Ok(thread) => Job::Running(thread),
                Err(error) => Job::Done((Snapshot::default(), Err(error.into()))),
            },
            false => Job::Done(make()),
        };
        self.job = Some((world.current_tick(), job));
    }

    /// The save that was being made, once it is done. If a `Serialize` panicked, this panics too.
    pub(super) fn take_finished(&mut self) -> Option<Result<Arc<Save>, Error>> {
        let is_finished =
            |(_, job): &mut (u64, Job)| !matches!(job, Job::Running(thread) if !thread.is_finished());
        let (tick, job) = self.job.take_if(is_finished)?;
        let (snapshot, bytes) = match job {
            Job::Running(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Job::Done(made) => made,
        };
        self.snapshot = snapshot;
        Some(
            bytes
                .map(|bytes| Arc::new(Save { tick, bytes }))
                .inspect(|save| self.live.push(Arc::downgrade(save))),
        )
    }
}

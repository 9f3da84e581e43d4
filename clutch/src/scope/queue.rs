//! The memory that commands wait in.
//!
//! Commands lie end to end as bytes, and are moved out to an aligned place before they are used.
//! Neighbours of one type, scope and source line share a header and one typed loop.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::panic::Location;

use super::bounds::Bounds;
use super::command::Command;
use super::core::Core;
use crate::entity::Entity;
use crate::error::Failure;
use crate::store::Entities;

/// Where a command was queued from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) bounds: Bounds,
    pub(super) location: &'static Location<'static>,
}

/// What can be done with the commands of one type. Both functions need the queue's current run to
/// be of that type.
struct Kind {
    size: usize,
    apply_run: unsafe fn(&mut Queue, &mut Core, &mut Vec<Failure>),
    discard_run: unsafe fn(&mut Queue, Option<&mut Entities>),
    /// Its first eight bytes are an `Option<Entity>` for [`Queue::issue_handles`] to fill.
    awaits_handle: bool,
}

struct Run {
    kind: &'static Kind,
    origin: Origin,
    /// Those that have not been taken out yet.
    count: usize,
}

/// From `offset` on, `bytes` holds exactly the commands that the runs from `current` on count.
#[derive(Default)]
pub(super) struct Queue {
    runs: Vec<Run>,
    bytes: Vec<MaybeUninit<u8>>,
    current: usize,
    offset: usize,
}

/// A spawn from a worker thread, whose handle is issued once its place in the order is known.
#[repr(C)]
pub(super) struct AwaitingHandle<B> {
    pub(super) entity: Option<Entity>,
    pub(super) bundle: B,
}

/// A place in a queue that is being filled.
#[derive(Clone, Copy)]
pub(super) struct Bookmark {
    run: usize,
    /// The start of that run.
    offset: usize,
}

impl Queue {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.runs.iter().map(|run| run.count).sum()
    }

    /// Where the first command was queued.
    pub(super) fn first_location(&self) -> Option<&'static Location<'static>> {
        Some(self.runs.first()?.origin.location)
    }

    #[inline(always)]
    pub(super) fn push<C: Command>(&mut self, command: C, origin: Origin) {
        // SAFETY: the kind is that of `C`.
        unsafe { self.push_as(const { &kind::<C>(false) }, command, origin) }
    }

    #[inline]
    pub(super) fn push_awaiting<B>(&mut self, bundle: B, origin: Origin)
    where
        AwaitingHandle<B>: Command,
    {
        let command = AwaitingHandle { entity: None, bundle };
        // SAFETY: the kind is that of the command, which starts with an `Option<Entity>`.
        unsafe { self.push_as(const { &kind::<AwaitingHandle<B>>(true) }, command, origin) }
    }

    /// # Safety
    /// `kind` must describe `C`.
    #[inline(always)]
    unsafe fn push_as<C>(&mut self, kind: &'static Kind, command: C, origin: Origin) {
        self.bytes.reserve(size_of::<C>());
        match self.runs.last_mut() {
            // Kinds at one address have the same contents, even if they were made for two types.
            Some(run)
                if std::ptr::eq(run.kind, kind)
                    && std::ptr::eq(run.origin.location, origin.location)
                    && run.origin.bounds == origin.bounds =>
            {
                run.count += 1;
            }
            _ => self.runs.push(Run { kind, origin, count: 1 }),
        }
        let end = self.bytes.len();
        // SAFETY: room was reserved above, and `MaybeUninit` holds any bytes.
        unsafe {
            self.bytes.as_mut_ptr().add(end).cast::<C>().write_unaligned(command);
            self.bytes.set_len(end + size_of::<C>());
        }
    }

    /// Moves all of `other`, which must be untouched since it was filled, to the back.
    pub(super) fn append(&mut self, other: &mut Self) {
        assert!(other.offset == 0 && other.current == 0);
        self.bytes.reserve(other.bytes.len());
        self.runs.append(&mut other.runs);
        self.bytes.append(&mut other.bytes);
    }

    /// A place at or before the end of a queue that is being filled.
    pub(super) fn bookmark(&self) -> Bookmark {
        let last = self.runs.last().map_or(0, |run| run.count * run.kind.size);
        Bookmark { run: self.runs.len().saturating_sub(1), offset: self.bytes.len() - last }
    }

    /// Reserves a handle, in order, for each spawn from `from` on that has none.
    pub(super) fn issue_handles(&mut self, from: Bookmark, entities: &Entities) {
        let mut rest = &mut self.bytes[from.offset..];
        for run in &self.runs[from.run..] {
            let commands;
            (commands, rest) = rest.split_at_mut(run.count * run.kind.size);
            if !run.kind.awaits_handle {
                continue;
            }
            for command in commands.chunks_exact_mut(run.kind.size) {
                let slot = command.as_mut_ptr().cast::<Option<Entity>>();
                // SAFETY: a command of this kind starts with one.
                unsafe {
                    slot.write_unaligned(Some(slot.read_unaligned().unwrap_or_else(|| entities.reserve())))
                };
            }
        }
    }

    /// Takes the next command of the current run out, so that a panic cannot see it twice.
    ///
    /// # Safety
    /// The current run must be of type `C`.
    #[inline(always)]
    unsafe fn take<C>(&mut self) -> Option<C> {
        let run = &mut self.runs[self.current];
        run.count = run.count.checked_sub(1)?;
        let offset = self.offset;
        self.offset += size_of::<C>();
        // SAFETY: the run counted a `C` here, and no longer does.
        Some(unsafe { self.bytes.as_ptr().add(offset).cast::<C>().read_unaligned() })
    }

    /// Applies every command. After a panic, those that are left are still in the queue.
    pub(super) fn apply(&mut self, core: &mut Core, failures: &mut Vec<Failure>) {
        while let Some(run) = self.runs.get(self.current) {
            // SAFETY: it is the current run's own function.
            unsafe { (run.kind.apply_run)(self, core, failures) };
            self.current += 1;
        }
        self.reset();
    }

    /// Drops every command, the rest too if one panics, and releases the handles of the spawns.
    pub(super) fn discard(&mut self, entities: Option<&mut Entities>) {
        struct Rest<'a>(&'a mut Queue, Option<&'a mut Entities>);

        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.discard(self.1.take());
            }
        }

        let mut rest = Rest(self, entities);
        while let Some(run) = rest.0.runs.get(rest.0.current) {
            // SAFETY: it is the current run's own function.
            unsafe { (run.kind.discard_run)(rest.0, rest.1.as_deref_mut()) };
            rest.0.current += 1;
        }
        std::mem::forget(rest);
        self.reset();
    }

    fn reset(&mut self) {
        self.runs.clear();
        self.bytes.clear();
        (self.current, self.offset) = (0, 0);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.discard(None);
    }
}

const fn kind<C: Command>(awaits_handle: bool) -> Kind {
    Kind {
        size: size_of::<C>(),
        apply_run: |queue, core, failures| {
            let origin = queue.runs[queue.current].origin;
            // SAFETY: the current run is of this kind.
            while let Some(command) = unsafe { queue.take::<C>() } {
                if let Err(error) = core.apply_one(origin.bounds, command) {
                    failures.push(Failure { error, location: origin.location });
                }
            }
        },
        discard_run: |queue, mut entities| {
            // SAFETY: the current run is of this kind.
            while let Some(command) = unsafe { queue.take::<C>() } {
                if let (Some(entities), Some(entity)) = (&mut entities, command.reservation()) {
                    entities.release(entity);
                }
            }
        },
        awaits_handle,
    }
}

//! The memory that commands wait in.
//!
//! Commands are packed end to end as bytes, and each is moved out to an aligned place before it is
//! used. Consecutive commands with the same type, scope and source line form a group, which has one
//! header and is applied by one loop that is compiled for that type.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::panic::Location;

use super::bounds::Bounds;
use super::tracer::Author;
use crate::entity::Entity;
use crate::error::{Error, Failure};
use crate::store::Entities;

/// A command that can wait in a queue, to be executed on a `T`.
pub(super) trait Queued<T>: Sized + Send + 'static {
    fn execute(self, target: &mut T, bounds: Bounds) -> Result<(), Error>;

    /// The reserved handle to release if the command is dropped without being executed.
    fn handle_to_release(&self) -> Option<Entity>;
}

/// What commands are executed on. It is told when they are, so that a tick can be traced.
pub(super) trait Target {
    fn begin_group(&mut self, origin: Origin);
    fn after_command(&mut self);
    fn end_group(&mut self);
}

/// Takes the place of a change that was not permitted, or of an observer that failed, so that applying
/// the queue reports it.
pub(super) struct Refused(pub(super) Error);

impl<T> Queued<T> for Refused {
    fn execute(self, _: &mut T, _: Bounds) -> Result<(), Error> {
        Err(self.0)
    }

    fn handle_to_release(&self) -> Option<Entity> {
        None
    }
}

/// The type of a group that has no commands.
enum Boundary {}

impl<T> Queued<T> for Boundary {
    fn execute(self, _: &mut T, _: Bounds) -> Result<(), Error> {
        match self {}
    }

    fn handle_to_release(&self) -> Option<Entity> {
        match *self {}
    }
}

/// Where a command was queued from.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) bounds: Bounds,
    pub(super) location: &'static Location<'static>,
    /// Whether a transient system or hook queued it.
    pub(super) transient: bool,
    /// It is set by [`Queue::sign`], and only in a tick that is traced.
    pub(super) author: Author,
}

impl Origin {
    #[inline]
    pub(super) fn new(bounds: Bounds, location: &'static Location<'static>, transient: bool) -> Self {
        Self { bounds, location, transient, author: Author::default() }
    }
}

/// A number of commands, by who queued them.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub(super) simulation: usize,
    pub(super) transient: usize,
}

/// The operations on the commands of one type. Both functions need the queue's current group to be
/// of that type.
struct Vtable<T: 'static> {
    size: usize,
    apply_group: unsafe fn(&mut Queue<T>, &mut T, &mut Vec<Failure>),
    discard_group: unsafe fn(&mut Queue<T>, Option<&mut Entities>),
    /// Whether each command starts with an `Option<Entity>` for [`Queue::issue_handles`] to fill.
    awaits_handle: bool,
}

/// The header of consecutive commands that have the same type and origin.
struct Group<T: 'static> {
    vtable: &'static Vtable<T>,
    origin: Origin,
    /// How many of its commands have not been taken out yet.
    count: usize,
}

/// Commands that wait to be executed on a `T`.
///
/// Invariant: `bytes[offset..]` holds exactly the commands that `groups[current..]` count, in order.
pub(super) struct Queue<T: 'static> {
    groups: Vec<Group<T>>,
    bytes: Vec<MaybeUninit<u8>>,
    current: usize,
    offset: usize,
}

/// A spawn from a worker thread, whose handle is issued once its place in the order is known.
#[repr(C)]
pub(super) struct AwaitingHandle<B> {
    pub(super) entity: Option<Entity>,
    /// A bundle or a template.
    pub(super) contents: B,
}

/// A place in a queue that is being filled.
#[derive(Clone, Copy)]
pub(super) struct Bookmark {
    group: usize,
    /// Where that group starts in `bytes`.
    offset: usize,
}

impl<T: Target> Queue<T> {
    /// Gives the commands that have no author yet the one that `author` makes.
    pub(super) fn sign(&mut self, author: impl FnOnce() -> Author) {
        let unsigned = self.groups.iter().rev().take_while(|group| group.origin.author == Author::default());
        let first = self.groups.len() - unsigned.count();
        let Some(last) = self.groups[first..].iter().rfind(|group| group.count > 0) else { return };
        let (origin, author) = (last.origin, author());
        self.groups[first..].iter_mut().for_each(|group| group.origin.author = author);
        // This empty group keeps the next author's commands from joining the last one.
        self.groups.push(Group { vtable: const { &vtable::<T, Boundary>(false) }, origin, count: 0 });
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    pub(super) fn len(&self) -> usize {
        self.groups.iter().map(|group| group.count).sum()
    }

    pub(super) fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for group in &self.groups {
            *(if group.origin.transient { &mut counts.transient } else { &mut counts.simulation }) +=
                group.count;
        }
        counts
    }

    /// Where each run of commands was queued, in order.
    pub(super) fn origins(&self) -> impl Iterator<Item = Origin> {
        self.groups.iter().map(|group| group.origin)
    }

    /// Where the first command was queued.
    pub(super) fn first_location(&self) -> Option<&'static Location<'static>> {
        Some(self.groups.first()?.origin.location)
    }

    #[inline(always)]
    pub(super) fn push<C: Queued<T>>(&mut self, command: C, origin: Origin) {
        // SAFETY: the vtable is that of `C`.
        unsafe { self.push_as(const { &vtable::<T, C>(false) }, command, origin) }
    }

    #[inline]
    pub(super) fn push_awaiting<B>(&mut self, contents: B, origin: Origin)
    where
        AwaitingHandle<B>: Queued<T>,
    {
        let command = AwaitingHandle { entity: None, contents };
        // SAFETY: the vtable is that of the command, which starts with an `Option<Entity>`.
        unsafe { self.push_as(const { &vtable::<T, AwaitingHandle<B>>(true) }, command, origin) }
    }

    /// # Safety
    /// `vtable` must describe `C`.
    #[inline(always)]
    unsafe fn push_as<C>(&mut self, vtable: &'static Vtable<T>, command: C, origin: Origin) {
        self.bytes.reserve(size_of::<C>());
        match self.groups.last_mut() {
            // The compiler may give two types one vtable, but only if the contents are identical. So
            // equal addresses mean that the group's functions are right for `C` too.
            Some(group)
                if std::ptr::eq(group.vtable, vtable)
                    && std::ptr::eq(group.origin.location, origin.location)
                    && group.origin.bounds == origin.bounds
                    && group.origin.transient == origin.transient =>
            {
                group.count += 1;
            }
            _ => self.groups.push(Group { vtable, origin, count: 1 }),
        }
        let end = self.bytes.len();
        // SAFETY: room was reserved above, and `MaybeUninit` holds any bytes.
        unsafe {
            self.bytes.as_mut_ptr().add(end).cast::<C>().write_unaligned(command);
            self.bytes.set_len(end + size_of::<C>());
        }
    }

    /// Moves all the commands of `other` to the back. None may have been taken out of it yet.
    pub(super) fn append(&mut self, other: &mut Self) {
        assert!(other.offset == 0 && other.current == 0);
        self.bytes.reserve(other.bytes.len());
        self.groups.append(&mut other.groups);
        self.bytes.append(&mut other.bytes);
    }

    /// Marks the start of the last group, since commands that are pushed later may still join it.
    pub(super) fn bookmark(&self) -> Bookmark {
        let last = self.groups.last().map_or(0, |group| group.count * group.vtable.size);
        Bookmark { group: self.groups.len().saturating_sub(1), offset: self.bytes.len() - last }
    }

    /// Reserves a handle, in order, for each spawn from `from` on that has none.
    pub(super) fn issue_handles(&mut self, from: Bookmark, entities: &Entities) {
        let mut rest = &mut self.bytes[from.offset..];
        for group in &self.groups[from.group..] {
            let commands;
            (commands, rest) = rest.split_at_mut(group.count * group.vtable.size);
            if !group.vtable.awaits_handle {
                continue;
            }
            for command in commands.chunks_exact_mut(group.vtable.size) {
                let slot = command.as_mut_ptr().cast::<Option<Entity>>();
                // SAFETY: a command whose vtable has `awaits_handle` starts with an `Option<Entity>`.
                unsafe {
                    slot.write_unaligned(Some(slot.read_unaligned().unwrap_or_else(|| entities.reserve())))
                };
            }
        }
    }

    /// Takes the next command of the current group out, so that a panic cannot see it twice.
    ///
    /// # Safety
    /// The current group must be of type `C`.
    #[inline(always)]
    unsafe fn take<C>(&mut self) -> Option<C> {
        let group = &mut self.groups[self.current];
        group.count = group.count.checked_sub(1)?;
        let offset = self.offset;
        self.offset += size_of::<C>();
        // SAFETY: the group counted a `C` here, and no longer does.
        Some(unsafe { self.bytes.as_ptr().add(offset).cast::<C>().read_unaligned() })
    }

    /// Applies every command, except that those of transient work are dropped unless `with_transient`.
    /// Returns whether a command of the simulation failed. After a panic, those that are left are still
    /// in the queue.
    pub(super) fn apply(
        &mut self,
        target: &mut T,
        with_transient: bool,
        failures: &mut Vec<Failure>,
    ) -> bool {
        let mut simulation_failed = false;
        while let Some(&Group { vtable, origin, .. }) = self.groups.get(self.current) {
            let earlier_failures = failures.len();
            if origin.transient && !with_transient {
                // SAFETY: it is the current group's own function. Transient work reserves no handles.
                unsafe { (vtable.discard_group)(self, None) };
            } else {
                target.begin_group(origin);
                // SAFETY: it is the current group's own function.
                unsafe { (vtable.apply_group)(self, target, failures) };
                target.end_group();
            }
            simulation_failed |= !origin.transient && failures.len() > earlier_failures;
            self.current += 1;
        }
        self.reset();
        simulation_failed
    }
}

impl<T> Queue<T> {
    /// Drops every command, even if one of the drops panics, and releases the handles of the spawns.
    pub(super) fn discard(&mut self, entities: Option<&mut Entities>) {
        /// Discards the remaining commands if dropping one of them panics.
        struct Rest<'a, T: 'static>(&'a mut Queue<T>, Option<&'a mut Entities>);

        impl<T> Drop for Rest<'_, T> {
            fn drop(&mut self) {
                self.0.discard(self.1.take());
            }
        }

        let mut rest = Rest(self, entities);
        while let Some(group) = rest.0.groups.get(rest.0.current) {
            // SAFETY: it is the current group's own function.
            unsafe { (group.vtable.discard_group)(rest.0, rest.1.as_deref_mut()) };
            rest.0.current += 1;
        }
        std::mem::forget(rest);
        self.reset();
    }

    fn reset(&mut self) {
        self.groups.clear();
        self.bytes.clear();
        (self.current, self.offset) = (0, 0);
    }
}

impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { groups: Vec::new(), bytes: Vec::new(), current: 0, offset: 0 }
    }
}

impl<T> Drop for Queue<T> {
    fn drop(&mut self) {
        self.discard(None);
    }
}

const fn vtable<T: Target, C: Queued<T>>(awaits_handle: bool) -> Vtable<T> {
    Vtable {
        size: size_of::<C>(),
        apply_group: |queue, target, failures| {
            let origin = queue.groups[queue.current].origin;
            // SAFETY: the current group is of type `C`, as the callers of these functions promise.
            while let Some(command) = unsafe { queue.take::<C>() } {
                if let Err(error) = command.execute(target, origin.bounds) {
                    failures.push(Failure { error, location: origin.location });
                }
                target.after_command();
            }
        },
        discard_group: |queue, mut entities| {
            // SAFETY: the current group is of type `C`, as the callers of these functions promise.
            while let Some(command) = unsafe { queue.take::<C>() } {
                if let (Some(entities), Some(entity)) = (&mut entities, command.handle_to_release()) {
                    entities.release(entity);
                }
            }
        },
        awaits_handle,
    }
}

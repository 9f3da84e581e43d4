//! The parameters that send events, and that read events and removals.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::component::{Event, Tracked};
use crate::entity::Entity;
use crate::store::{Channel, Column, Cursor};

/// The entries of a channel that one cursor has not passed.
struct Unread<'w, T> {
    entries: &'w [T],
    position: &'w AtomicU64,
}

impl<'w, T: 'static> Unread<'w, T> {
    /// Also says how many entries were dropped before the cursor reached them, and moves it past those.
    #[inline]
    fn new(channel: &'w Channel, cursor: &'w Cursor) -> (Self, u64) {
        let missed = channel.marks.start.saturating_sub(cursor.position());
        cursor.position.store(cursor.position() + missed, Relaxed);
        let entries = &channel.log.values().as_slice()[channel.row(cursor.position())..];
        (Self { entries, position: &cursor.position }, missed)
    }

    #[inline]
    fn read(&mut self) -> impl ExactSizeIterator<Item = &'w T> {
        self.entries.iter().inspect(|_| {
            self.entries = &self.entries[1..];
            self.position.store(self.position.load(Relaxed) + 1, Relaxed);
        })
    }
}

/// A system parameter that reads each event once, in the order sent, however long the system has
/// sat out.
///
/// The world keeps the latest burst of events whole, and 65,536 before it; see
/// [`World::set_event_backlog`](crate::World::set_event_backlog).
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Resource)] struct Score(u32);
/// #[derive(Event)]
/// struct Goal;
///
/// #[system]
/// fn count_goals(mut goals: EventReader<Goal>, score: &mut Score) {
///     score.0 += goals.read().count() as u32;
/// }
/// ```
pub struct EventReader<'w, E> {
    unread: Unread<'w, E>,
    missed: u64,
}

impl<'w, E: Event> EventReader<'w, E> {
    #[inline]
    pub(super) fn new(channel: &'w Channel, cursor: &'w Cursor) -> Self {
        let (unread, missed) = Unread::new(channel, cursor);
        Self { unread, missed }
    }

    /// Iterates over the unread events. Those that the loop does not reach stay unread.
    #[inline]
    pub fn read(&mut self) -> impl ExactSizeIterator<Item = &'w E> {
        self.unread.read()
    }

    /// Passes over the unread events, and says how many there were.
    pub(crate) fn consume(&mut self) -> usize {
        let count = std::mem::take(&mut self.unread.entries).len();
        self.unread.position.fetch_add(count as u64, Relaxed);
        count
    }

    /// How many events are unread.
    pub fn len(&self) -> usize {
        self.unread.entries.len()
    }

    /// Whether all have been read.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many events fell out of the backlog unread since the system last ran.
    pub fn missed(&self) -> u64 {
        self.missed
    }
}

/// A system parameter that sends events, which readers later in the same stage already see.
pub struct EventWriter<'w, E> {
    log: &'w mut Column,
    marker: PhantomData<fn(E) -> E>,
}

impl<'w, E> EventWriter<'w, E> {
    #[inline]
    pub(super) fn new(channel: &'w mut Channel) -> Self {
        Self { log: &mut channel.log, marker: PhantomData }
    }
}

impl<E: Event> EventWriter<'_, E> {
    /// Sends one event.
    #[inline]
    pub fn send(&mut self, event: E) {
        self.log.push(event);
    }
}

/// A system parameter that reports each entity that has lost a `C`, by removal or despawn, once.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] #[component(tracked)] struct Shield;
/// #[system]
/// fn report(mut lost: Removed<Shield>) {
///     for entity in lost.read() {
///         println!("{entity} has lost its shield");
///     }
/// }
/// ```
pub struct Removed<'w, C> {
    unread: Unread<'w, Entity>,
    cursor: &'w Cursor,
    marker: PhantomData<fn() -> C>,
}

impl<'w, C> Removed<'w, C> {
    #[inline]
    pub(super) fn new(channel: &'w Channel, cursor: &'w Cursor) -> Self {
        Self { unread: Unread::new(channel, cursor).0, cursor, marker: PhantomData }
    }
}

impl<C: Tracked> Removed<'_, C> {
    /// Iterates over the unread removals in order. Those that the loop does not reach stay unread.
    pub fn read(&mut self) -> impl Iterator<Item = Entity> {
        let Cursor { undone, undone_read, .. } = self.cursor;
        let undone =
            undone[undone_read.load(Relaxed)..].iter().inspect(|_| _ = undone_read.fetch_add(1, Relaxed));
        undone.chain(self.unread.read()).copied()
    }
}

macro_rules! debug_by_name {
    ($($name:ident),*) => {$(
        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}<{}>", stringify!($name), std::any::type_name::<T>())
            }
        }
    )*};
}

debug_by_name!(EventReader, EventWriter, Removed);

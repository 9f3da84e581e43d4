//! One tick's client commands of one type.

use std::any::Any;
use std::fmt;
use std::iter::FusedIterator;

use crate::component::{Input, TypeInfo};
use crate::map::Map;
use crate::session_id::SessionId;

/// One command, as a system sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClientCommand<T> {
    /// Who sent it.
    pub session: SessionId,
    /// How many commands of any type the session had sent before this one.
    pub seq: u64,
    /// The tick that the client gave to [`send_at`](crate::Session::send_at).
    pub client_tick: Option<u64>,
    /// The command itself.
    pub value: T,
}

/// The commands of one session: `len` of them, linked from `first` to `last`.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    last: u32,
    len: u32,
}

const NO_RUN: Run = Run { first: 0, last: 0, len: 0 };

/// Commands lie in the order that they were added, and are linked in the order that they are read:
/// by session, then arrival. So adding one for any session moves nothing.
pub(super) struct Batch<T> {
    commands: Vec<ClientCommand<T>>,
    next: Vec<u32>,
    /// Sorted.
    sessions: Vec<SessionId>,
    runs: Map<SessionId, Run>,
}

impl<T: Input> Batch<T> {
    pub(super) fn view(&self) -> CommandBatch<'_, T> {
        let run = |session: Option<&SessionId>| session.map_or(NO_RUN, |session| self.runs[session]);
        let (first, last) = (run(self.sessions.first()).first, run(self.sessions.last()).last);
        CommandBatch {
            batch: Some(self),
            run: Run { first, last, len: self.commands.len() as u32 },
            only: None,
        }
    }

    /// Adds one command, over the session's last one if only the latest counts.
    pub(super) fn push(&mut self, command: ClientCommand<T>) {
        match self.runs.get(&command.session).filter(|_| T::PER_TICK.is_none()) {
            Some(run) => self.commands[run.last as usize] = command,
            None => {
                self.commands.push(command);
                self.link_from(self.commands.len() - 1);
            }
        }
    }

    /// Moves in all the commands of a session that has none here yet.
    pub(super) fn append(&mut self, commands: &mut Vec<ClientCommand<T>>) {
        let first = self.commands.len();
        self.commands.append(commands);
        self.link_from(first);
    }

    /// Links in the commands from `first` on, which are all of one session.
    fn link_from(&mut self, first: usize) {
        let session = self.commands[first].session;
        let end = u32::try_from(self.commands.len()).expect("too many commands in one tick");
        let (first, last) = (first as u32, end - 1);
        self.next.extend(first + 1..=end);
        let run = self.runs.entry(session).or_insert(Run { first, ..NO_RUN });
        let earlier = (run.len > 0).then_some(run.last);
        (run.last, run.len) = (last, run.len + end - first);
        let before = earlier.or_else(|| {
            let at = match self.sessions.last() {
                Some(&latest) if latest > session => self.sessions.partition_point(|&other| other < session),
                _ => self.sessions.len(),
            };
            self.sessions.insert(at, session);
            Some(self.runs[&self.sessions[at.checked_sub(1)?]].last)
        });
        self.next[last as usize] = match before {
            Some(before) => std::mem::replace(&mut self.next[before as usize], first),
            None => self.sessions.get(1).map_or(0, |after| self.runs[after].first),
        };
    }
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self { commands: Vec::new(), next: Vec::new(), sessions: Vec::new(), runs: Map::default() }
    }
}

/// A [`Batch`] of any type.
pub(super) trait AnyBatch: Any + Send + Sync {
    fn ty(&self) -> &'static TypeInfo;
    fn len(&self) -> usize;
    fn sessions(&self) -> &[SessionId];
    fn clear(&mut self);
    fn boxed_clone(&self) -> Box<dyn AnyBatch>;
    #[cfg(feature = "save")]
    fn encode(&self) -> Result<super::encoded::Commands<'static>, crate::error::StateError>;
}

impl<T: Input> AnyBatch for Batch<T> {
    fn ty(&self) -> &'static TypeInfo {
        T::INFO.erased()
    }

    fn len(&self) -> usize {
        self.commands.len()
    }

    fn sessions(&self) -> &[SessionId] {
        &self.sessions
    }

    fn clear(&mut self) {
        self.next.clear();
        self.sessions.clear();
        self.runs.clear();
        self.commands.clear();
    }

    fn boxed_clone(&self) -> Box<dyn AnyBatch> {
        let Self { commands, next, sessions, runs } = self;
        Box::new(Self {
            commands: commands.clone(),
            next: next.clone(),
            sessions: sessions.clone(),
            runs: runs.clone(),
        })
    }

    #[cfg(feature = "save")]
    fn encode(&self) -> Result<super::encoded::Commands<'static>, crate::error::StateError> {
        super::encoded::encode(self.view())
    }
}

/// A system parameter: this tick's client commands of one type, by session and then by arrival.
///
/// It is empty outside a tick. It is `Copy` and `Sync`, and reading it allocates nothing.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Pilot(SessionId);
/// # #[derive(Component)] struct Heading(f32);
/// #[derive(Input, Clone)]
/// #[input(latest_per_session)]
/// struct Steer(f32);
///
/// #[system]
/// fn steer(batch: CommandBatch<Steer>, mut ships: Query<(&Pilot, &mut Heading)>) {
///     ships.par_for_each(|(pilot, heading)| {
///         if let Some(command) = batch.latest(pilot.0) {
///             heading.0 = command.value.0;
///         }
///     });
/// }
/// ```
pub struct CommandBatch<'a, T> {
    batch: Option<&'a Batch<T>>,
    run: Run,
    /// The session that it has been narrowed to.
    only: Option<SessionId>,
}

impl<'a, T> CommandBatch<'a, T> {
    pub(crate) const EMPTY: Self = Self { batch: None, run: NO_RUN, only: None };

    /// The number of commands.
    #[inline]
    pub fn len(&self) -> usize {
        self.run.len as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.run.len == 0
    }

    /// Iterates over the commands.
    #[inline]
    pub fn iter(&self) -> BatchIter<'a, T> {
        let (commands, next) = self.batch.map_or((&[][..], &[][..]), |batch| (&batch.commands, &batch.next));
        BatchIter { commands, next, at: self.run.first, left: self.run.len }
    }

    /// The commands of one session, in constant time. An unknown or stale id has none.
    #[inline]
    pub fn for_session(&self, session: SessionId) -> Self {
        let batch = self.batch.filter(|_| self.only.is_none_or(|only| only == session));
        match batch.and_then(|batch| batch.runs.get(&session)) {
            Some(&run) => Self { batch, run, only: Some(session) },
            None => Self::EMPTY,
        }
    }

    /// The last command of one session, in constant time.
    #[inline]
    pub fn latest(&self, session: SessionId) -> Option<&'a ClientCommand<T>> {
        let Self { batch, run, .. } = self.for_session(session);
        batch?.commands.get(run.last as usize)
    }
}

impl<T> Clone for CommandBatch<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for CommandBatch<'_, T> {}

impl<T: fmt::Debug> fmt::Debug for CommandBatch<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<'a, T> IntoIterator for CommandBatch<'a, T> {
    type Item = &'a ClientCommand<T>;
    type IntoIter = BatchIter<'a, T>;

    fn into_iter(self) -> BatchIter<'a, T> {
        self.iter()
    }
}

impl<'a, T> IntoIterator for &CommandBatch<'a, T> {
    type Item = &'a ClientCommand<T>;
    type IntoIter = BatchIter<'a, T>;

    fn into_iter(self) -> BatchIter<'a, T> {
        self.iter()
    }
}

/// The commands of a [`CommandBatch`].
#[derive(Debug)]
#[must_use = "iterators do nothing unless consumed"]
pub struct BatchIter<'a, T> {
    commands: &'a [ClientCommand<T>],
    next: &'a [u32],
    at: u32,
    left: u32,
}

impl<'a, T> Iterator for BatchIter<'a, T> {
    type Item = &'a ClientCommand<T>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let at = self.at as usize;
        self.at = self.next[at];
        Some(&self.commands[at])
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl<T> Clone for BatchIter<'_, T> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<T> ExactSizeIterator for BatchIter<'_, T> {}
impl<T> FusedIterator for BatchIter<'_, T> {}

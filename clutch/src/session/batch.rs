//! One tick's client commands of one type.

use std::collections::BTreeSet;
use std::fmt;
use std::iter::FusedIterator;

use crate::component::Input;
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

/// A stretch of the linked list: `len` commands, from the index `first` to the index `last`.
#[derive(Clone, Copy)]
struct Chain {
    first: u32,
    last: u32,
    len: u32,
}

const EMPTY_CHAIN: Chain = Chain { first: 0, last: 0, len: 0 };

/// Commands are stored in the order that they were added. A linked list gives the order in which they
/// are read, which is by session and then by arrival, so adding a command never moves another.
#[derive(Clone)]
pub(super) struct Batch<T> {
    commands: Vec<ClientCommand<T>>,
    /// For each command, the index of the one that is read after it.
    next: Vec<u32>,
    /// The ends of the whole list.
    first: u32,
    last: u32,
    /// The sessions that have commands here: those that came in rising order, as a drain's do, and the others.
    sessions: Vec<SessionId>,
    latecomers: BTreeSet<SessionId>,
    chains: Map<SessionId, Chain>,
}

impl<T: Input> Batch<T> {
    pub(super) fn view(&self) -> CommandBatch<'_, T> {
        let Self { first, last, .. } = *self;
        CommandBatch {
            batch: Some(self),
            chain: Chain { first, last, len: self.commands.len() as u32 },
            only: None,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.commands.len()
    }

    /// The sessions that have commands here, in no order.
    pub(super) fn sessions(&self) -> impl Iterator<Item = SessionId> {
        self.sessions.iter().chain(&self.latecomers).copied()
    }

    pub(super) fn clear(&mut self) {
        self.next.clear();
        self.sessions.clear();
        self.latecomers.clear();
        self.chains.clear();
        self.commands.clear();
    }

    /// Adds one command. For a `latest_per_session` type, it replaces the session's earlier one.
    pub(super) fn push(&mut self, command: ClientCommand<T>) {
        match self.chains.get(&command.session).filter(|_| T::PER_TICK.is_none()) {
            Some(chain) => self.commands[chain.last as usize] = command,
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
        let chain = self.chains.entry(session).or_insert(Chain { first, ..EMPTY_CHAIN });
        let earlier = (chain.len > 0).then_some(chain.last);
        (chain.last, chain.len) = (last, chain.len + end - first);
        let before = earlier.or_else(|| self.add_session(session));
        let link = before.map_or(&mut self.first, |before| &mut self.next[before as usize]);
        self.next[last as usize] = std::mem::replace(link, first);
        if first == 0 || before == Some(self.last) {
            self.last = last;
        }
    }

    /// Lists a new session, and gives the last command of the one before it.
    fn add_session(&mut self, session: SessionId) -> Option<u32> {
        let highest = self.sessions.last().copied();
        if highest < Some(session) {
            self.sessions.push(session);
            return highest.map(|_| self.last);
        }
        self.latecomers.insert(session);
        let lower = &self.sessions[..self.sessions.partition_point(|&other| other < session)];
        Some(self.chains[lower.last().max(self.latecomers.range(..session).next_back())?].last)
    }
}

impl<T> Default for Batch<T> {
    fn default() -> Self {
        Self {
            commands: Vec::new(),
            next: Vec::new(),
            first: 0,
            last: 0,
            sessions: Vec::new(),
            latecomers: BTreeSet::new(),
            chains: Map::default(),
        }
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
    chain: Chain,
    /// The session that it has been narrowed to.
    only: Option<SessionId>,
}

impl<'a, T> CommandBatch<'a, T> {
    pub(crate) const EMPTY: Self = Self { batch: None, chain: EMPTY_CHAIN, only: None };

    /// The number of commands.
    #[inline]
    pub fn len(&self) -> usize {
        self.chain.len as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.chain.len == 0
    }

    /// Iterates over the commands.
    #[inline]
    pub fn iter(&self) -> BatchIter<'a, T> {
        let (commands, next) = self.batch.map_or((&[][..], &[][..]), |batch| (&batch.commands, &batch.next));
        BatchIter { commands, next, at: self.chain.first, left: self.chain.len }
    }

    /// The commands of one session, in constant time. An unknown or stale id has none.
    #[inline]
    pub fn for_session(&self, session: SessionId) -> Self {
        let batch = self.batch.filter(|_| self.only.is_none_or(|only| only == session));
        match batch.and_then(|batch| batch.chains.get(&session)) {
            Some(&chain) => Self { batch, chain, only: Some(session) },
            None => Self::EMPTY,
        }
    }

    /// The last command of one session, in constant time.
    #[inline]
    pub fn latest(&self, session: SessionId) -> Option<&'a ClientCommand<T>> {
        let Self { batch, chain, .. } = self.for_session(session);
        batch?.commands.get(chain.last as usize)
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

//! Everything that one tick takes from outside.

use std::any::Any;
use std::borrow::Cow;
use std::fmt;

use super::any_batch::{AnyBatch, downcast};
use super::batch::{Batch, ClientCommand, CommandBatch};
#[cfg(feature = "save")]
use super::encoded::EncodedBatch;
use crate::component::Input;
use crate::error::Error;
use crate::map::Map;
use crate::session_id::SessionId;
use crate::store::Roster;

/// The joins, client commands and leaves of one tick: plain data, with no timing left in it.
///
/// A server fills it with [`Inbox::drain`](crate::Inbox::drain). Lockstep and rollback code builds
/// it by hand. Joins count before the tick's commands, and leaves after.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Input, Clone)]
/// struct Jump;
///
/// let player = SessionId::new(0);
/// let mut input = TickInput::new();
/// input.join(player);
/// input.push(player, Jump);
/// assert_eq!(input.batch::<Jump>().len(), 1);
/// World::new().tick(&input)?;
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Default)]
pub struct TickInput {
    pub(crate) joins: Vec<SessionId>,
    pub(crate) leaves: Vec<SessionId>,
    pub(super) batches: Vec<Box<dyn AnyBatch>>,
    /// The `seq` of each session's next command.
    pub(super) counts: Map<SessionId, u64>,
    /// Entries for `counts` that a drain has left. Only `push` needs them, so it moves them over, and
    /// a drain does not pay for that.
    pub(super) counted: Vec<(SessionId, u64)>,
    /// Commands from a tape or a network, whose types are known only once somebody asks for them.
    #[cfg(feature = "save")]
    pub(super) encoded: Vec<EncodedBatch>,
}

impl TickInput {
    /// An input with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a session join. If it has joined already, in this tick or before, nothing happens.
    pub fn join(&mut self, session: SessionId) {
        self.joins.push(session);
    }

    /// Lets a session leave at the end of the tick. If it is not there, nothing happens.
    pub fn leave(&mut self, session: SessionId) {
        self.leaves.push(session);
    }

    /// The sessions that join, in the order in which they were listed.
    ///
    /// With [`leaves`](Self::leaves), it lets a tick that panicked be run again without its commands:
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// # let input = TickInput::new();
    /// let mut bare = TickInput::new();
    /// input.joins().for_each(|session| bare.join(session));
    /// input.leaves().for_each(|session| bare.leave(session));
    /// ```
    pub fn joins(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone {
        self.joins.iter().copied()
    }

    /// The sessions that leave, in the order in which they were listed.
    pub fn leaves(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone {
        self.leaves.iter().copied()
    }

    /// Adds a command, numbered within this input. A `latest_per_session` command replaces the
    /// session's earlier one. No limit applies.
    pub fn push<T: Input>(&mut self, session: SessionId, value: T) {
        let count = self.count_mut(session);
        let seq = std::mem::replace(count, count.saturating_add(1));
        self.batch_mut().push(ClientCommand { session, seq, client_tick: None, value });
    }

    pub(super) fn count_mut(&mut self, session: SessionId) -> &mut u64 {
        self.counts.extend(self.counted.drain(..));
        self.counts.entry(session).or_default()
    }

    /// Empties the input, and keeps its memory.
    pub fn clear(&mut self) {
        self.joins.clear();
        self.leaves.clear();
        self.counts.clear();
        self.counted.clear();
        #[cfg(feature = "save")]
        self.encoded.clear();
        self.batches.iter_mut().for_each(|batch| batch.clear());
    }

    /// The commands of one type, as a system would see them.
    pub fn batch<T: Input>(&self) -> CommandBatch<'_, T> {
        self.batch_named(T::INFO.erased().name)
    }

    /// The commands of `T`, which a tape would know by `name`.
    #[cfg_attr(not(feature = "save"), expect(unused_variables))]
    pub(crate) fn batch_named<T: Input>(&self, name: &str) -> CommandBatch<'_, T> {
        let batch = self.batches.iter().find_map(|batch| downcast(&**batch));
        #[cfg(feature = "save")]
        let batch = batch.or_else(|| self.encoded.iter().find_map(|encoded| encoded.decoded(name)));
        batch.map_or(CommandBatch::EMPTY, Batch::view)
    }

    pub(super) fn batch_mut<T: Input>(&mut self) -> &mut Batch<T> {
        let at = self.batches.iter().position(|batch| downcast::<T>(&**batch).is_some());
        let at = at.unwrap_or_else(|| {
            let batch: Box<dyn AnyBatch> = Box::<Batch<T>>::default();
            #[cfg(feature = "save")]
            let batch = self.take_encoded::<T>().unwrap_or(batch);
            self.batches.push(batch);
            self.batches.len() - 1
        });
        (&mut *self.batches[at] as &mut dyn Any).downcast_mut().expect("its type was just checked")
    }

    /// Takes the recorded commands of `T` out, so that more can be added to them.
    #[cfg(feature = "save")]
    fn take_encoded<T: Input>(&mut self) -> Option<Box<dyn AnyBatch>> {
        let at =
            self.encoded.iter().position(|encoded| encoded.decoded::<T>(T::INFO.erased().name).is_some())?;
        self.encoded.remove(at).into_decoded()
    }

    /// Refuses commands from a session that is not in `roster` and does not join now.
    pub(crate) fn check_senders(&self, roster: &Roster) -> Result<(), Error> {
        // A drain lists its joins in order, so only those that were listed by hand are copied and sorted.
        let mut joins = Cow::Borrowed(&self.joins[..]);
        if !joins.is_sorted() {
            joins.to_mut().sort_unstable();
        }
        let is_stranger =
            |session: &SessionId| !roster.contains(*session) && joins.binary_search(session).is_err();
        let strangers = self
            .batches
            .iter()
            .filter_map(|batch| Some((batch.stranger(&is_stranger)?, batch.ty().type_name())));
        #[cfg(feature = "save")]
        let strangers = strangers.chain(self.encoded.iter().filter_map(|encoded| {
            let input = encoded.ty.map_or("a recorded command", |ty| ty.type_name());
            Some((encoded.sessions.iter().copied().find(is_stranger)?, input))
        }));
        { strangers }.next().map_or(Ok(()), |(session, input)| Err(Error::NotJoined { session, input }))
    }
}

impl Clone for TickInput {
    fn clone(&self) -> Self {
        Self {
            joins: self.joins.clone(),
            leaves: self.leaves.clone(),
            batches: self
                .batches
                .iter()
                .filter(|batch| batch.len() > 0)
                .map(|batch| batch.boxed_clone())
                .collect(),
            counts: self.counts.clone(),
            counted: self.counted.clone(),
            #[cfg(feature = "save")]
            encoded: self.encoded.clone(),
        }
    }
}

impl fmt::Debug for TickInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = self.batches.iter().map(|batch| (batch.ty().name, batch.len()));
        #[cfg(feature = "save")]
        let counts =
            counts.chain(self.encoded.iter().map(|encoded| (&*encoded.name, encoded.commands.senders.len())));
        let commands = fmt::from_fn(|f| f.debug_map().entries(counts.clone()).finish());
        f.debug_struct("TickInput")
            .field("joins", &self.joins)
            .field("commands", &commands)
            .field("leaves", &self.leaves)
            .finish()
    }
}

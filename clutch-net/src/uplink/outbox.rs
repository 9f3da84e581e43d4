//! The client's own commands, from the game's call until the server confirms them.
//!
//! A command gets its `seq` at once. It is *sealed* when a tick is first predicted with it: that becomes its
//! `client_tick`, and it goes into the log for the server. Until then a held value can still be replaced. A replica
//! seals its commands when it sends them, with the tick that it shows.

use std::any::TypeId;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use clutch::{AnyInput, Error, Input, World, digest_of};
use serde::Serialize;

use crate::close_reason::{CloseReason, violation};
use crate::error_queue::ErrorQueue;
use crate::protocol::bytes::put;
use crate::protocol::command::{Action, Command, Format, Formats, Quota, Record};
use crate::protocol::log::Log;
use crate::protocol::message::Rules;

/// Why [`Client::send`](crate::Client::send) did not take a command.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SendRefusal {
    /// The client is closed, and neither by a failure of the network nor by a redirect.
    #[error("the client is closed; its `state()` says why")]
    Closed,
    /// As many commands are unconfirmed as [`queue_limit`](crate::ClientConfig::queue_limit) allows.
    #[error("too many commands are unconfirmed; send fewer, or raise `ClientConfig::queue_limit`")]
    QueueFull,
    /// The command is larger than the server allows.
    #[error(
        "`{input}` takes {bytes} bytes, and the limit is {limit}; split it, or raise `ServerConfig::command_size_limit`"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The name of its type.
        input: String,
        /// Its size when encoded.
        bytes: usize,
        /// The server's limit.
        limit: usize,
    },
    /// The command could not be encoded, or would not decode.
    #[error(transparent)]
    Encoding(#[from] Error),
}

impl From<SendRefusal> for Error {
    fn from(refusal: SendRefusal) -> Self {
        Self::other(refusal)
    }
}

#[derive(Default)]
pub(crate) struct Outbox {
    /// The `seq` of the first sealed command.
    first_seq: u64,
    /// Each with its `client_tick`.
    sealed: VecDeque<(u64, Action)>,
    sealed_bytes: usize,
    unsealed: VecDeque<Action>,
    /// The digest and the format of what the game holds, for each type.
    held: BTreeMap<TypeId, (u64, Arc<Format>)>,
    formats: Formats,
    /// The sealed commands that the server may not have.
    pub(crate) log: Log,
    /// The server's limits, once they are known.
    pub(crate) rules: Option<Rules>,
}

impl Outbox {
    pub(crate) fn send<T: Input>(
        &mut self,
        value: T,
        world: &mut World,
        limit: usize,
    ) -> Result<u64, SendRefusal> {
        let waiting = self.sealed.len() + self.unsealed.len();
        if waiting >= limit {
            return Err(SendRefusal::QueueFull);
        }
        let command = self.encode(value, world)?;
        self.unsealed.push_back(Action::Send(command));
        Ok(self.first_seq + waiting as u64)
    }

    pub(crate) fn hold<T: Input + Serialize>(
        &mut self,
        value: T,
        world: &mut World,
    ) -> Result<(), SendRefusal> {
        let digest = digest_of(&value)?;
        if self.held.get(&TypeId::of::<T>()).is_none_or(|&(held, _)| held != digest) {
            let command = self.encode(value, world)?;
            self.held.insert(TypeId::of::<T>(), (digest, Arc::clone(&command.format)));
            self.replace(&Arc::clone(&command.format), Action::Hold(command));
        }
        Ok(())
    }

    pub(crate) fn release(&mut self, ty: TypeId) {
        if let Some((_, format)) = self.held.remove(&ty) {
            self.replace(&Arc::clone(&format), Action::Release(format));
        }
    }

    /// Queues a hold or a release, in the place of any of its type that no tick has seen.
    fn replace(&mut self, format: &Format, action: Action) {
        let earlier = self.unsealed.iter_mut().find(|earlier| match earlier {
            Action::Hold(command) => command.format.name == format.name,
            Action::Release(released) => released.name == format.name,
            Action::Send(_) | Action::Skip => false,
        });
        match earlier {
            Some(earlier) => *earlier = action,
            None => self.unsealed.push_back(action),
        }
    }

    fn encode<T: Input>(&self, value: T, world: &mut World) -> Result<Arc<Command>, SendRefusal> {
        world.register_input::<T>();
        let command = Command::encode(&AnyInput::new(value), world)?;
        self.check_size(&command).map(|()| Arc::new(command))
    }

    fn check_size(&self, command: &Command) -> Result<(), SendRefusal> {
        match self.rules.map(|rules| rules.command_bytes as usize) {
            Some(limit) if command.len() > limit => {
                Err(SendRefusal::TooLarge { input: command.format.name.clone(), bytes: command.len(), limit })
            }
            _ => Ok(()),
        }
    }

    /// The commands from `seq` on that the server would run in `tick`, each with its `client_tick`. If the tick
    /// is predicted for the first time, `is_new`, that includes unsealed ones.
    pub(crate) fn due(
        &mut self,
        seq: u64,
        tick: u64,
        is_new: bool,
        errors: &mut ErrorQueue,
    ) -> Vec<(u64, Action)> {
        let (mut due, mut quota) = (Vec::new(), Quota::default());
        for (client_tick, action) in self.sealed.iter().skip((seq - self.first_seq) as usize) {
            if *client_tick > tick || !quota.take(action) {
                return due;
            }
            due.push((*client_tick, action.clone()));
        }
        while is_new && self.seal(tick, |action| quota.take(action), errors) {
            due.extend(self.sealed.back().cloned());
        }
        due
    }

    /// Seals the next command, if the server has room for it and it `fits` the tick. It says whether it did.
    fn seal(&mut self, tick: u64, fits: impl FnOnce(&Action) -> bool, errors: &mut ErrorQueue) -> bool {
        let (Some(rules), Some(next)) = (self.rules, self.unsealed.front()) else { return false };
        // One that was queued before the limit was known may be over it.
        if errors.note(next.command().map_or(Ok(()), |command| self.check_size(command))).is_none() {
            self.unsealed[0] = Action::Skip;
        }
        let has_room = |action: &Action| {
            self.sealed.len() < rules.waiting_commands as usize
                && self.sealed_bytes + action.len() <= rules.waiting_bytes()
        };
        let Some(action) = self.unsealed.pop_front_if(|action| has_room(action) && fits(action)) else {
            return false;
        };
        let mut record = Vec::new();
        put(&mut record, &Record { tick, action: self.formats.write(&action) });
        self.log.push(&record);
        self.sealed_bytes += action.len();
        self.sealed.push_back((tick, action));
        true
    }

    /// Seals as many commands as the server has room for.
    pub(crate) fn seal_all(&mut self, tick: u64, errors: &mut ErrorQueue) {
        while self.seal(tick, |_| true, errors) {}
    }

    /// Forgets the commands before `next_seq`, which the server has run.
    pub(crate) fn confirm(&mut self, next_seq: u64) -> Result<(), CloseReason> {
        let count = next_seq.checked_sub(self.first_seq).filter(|&count| count <= self.sealed.len() as u64);
        let count = count.ok_or_else(|| violation("the server has run other commands than were sent"))?;
        self.sealed.drain(..count as usize).for_each(|(_, action)| self.sealed_bytes -= action.len());
        self.first_seq = next_seq;
        Ok(())
    }
}

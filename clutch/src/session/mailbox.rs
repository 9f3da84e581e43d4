//! What one session has sent since the last drain.

use std::any::{Any, TypeId, type_name};

use super::batch::ClientCommand;
use super::input::TickInput;
use crate::component::Input;
use crate::error::SendError;
use crate::session_id::SessionId;

/// The waiting commands of one type.
trait Lane: Any + Send {
    fn drain_into(&mut self, input: &mut TickInput);
}

impl<T: Input> Lane for Vec<ClientCommand<T>> {
    fn drain_into(&mut self, input: &mut TickInput) {
        if !self.is_empty() {
            input.batch_mut().append(self);
        }
    }
}

pub(super) struct Mailbox {
    session: SessionId,
    lanes: Vec<(TypeId, Box<dyn Lane>)>,
    sent: u64,
    /// The waiting commands that count against the inbox's limit.
    waiting: u32,
    joining: bool,
    pub(super) leaving: bool,
    /// Whether this mailbox's flag in its group is already raised.
    pub(super) flagged: bool,
}

impl Mailbox {
    pub(super) fn joining(session: SessionId) -> Self {
        Self { session, joining: true, ..Self::default() }
    }

    /// The mailbox of a session that has joined through another inbox.
    pub(super) fn staying(session: SessionId) -> Self {
        Self { session, ..Self::default() }
    }

    /// Takes a command in. Returns its `seq`, and the command that it replaces, which the caller
    /// drops once it holds no lock.
    #[inline]
    pub(super) fn accept<T: Input>(
        &mut self,
        value: T,
        client_tick: Option<u64>,
        limit: u32,
    ) -> Result<(u64, Option<ClientCommand<T>>), SendError<T>> {
        let at = self.lanes.iter().position(|(id, _)| *id == TypeId::of::<T>());
        let at = at.unwrap_or_else(|| {
            self.lanes.push((TypeId::of::<T>(), Box::new(Vec::<ClientCommand<T>>::new())));
            self.lanes.len() - 1
        });
        let lane: &mut dyn Any = &mut *self.lanes[at].1;
        let lane: &mut Vec<ClientCommand<T>> = lane.downcast_mut().expect("it is filed under its type");
        let (session, seq) = (self.session, self.sent);
        let replaced = match T::PER_TICK {
            None => lane.pop(),
            Some(per_tick) if lane.len() < per_tick as usize && self.waiting < limit => {
                self.waiting += 1;
                None
            }
            Some(per_tick) => {
                let limit = if self.waiting < limit { per_tick } else { limit };
                return Err(SendError { command: value, input: type_name::<T>(), session, limit });
            }
        };
        lane.push(ClientCommand { session, seq, client_tick, value });
        self.sent += 1;
        Ok((seq, replaced))
    }

    /// Moves the contents into `input`. Returns the session if it has left, which frees its slot.
    pub(super) fn drain_into(&mut self, input: &mut TickInput) -> Option<SessionId> {
        if std::mem::take(&mut self.joining) {
            input.join(self.session);
        }
        self.lanes.iter_mut().for_each(|(_, lane)| lane.drain_into(input));
        input.counted.push((self.session, self.sent));
        self.waiting = 0;
        self.leaving.then(|| {
            input.leave(self.session);
            std::mem::take(self).session
        })
    }
}

impl Default for Mailbox {
    /// The mailbox of a slot that has no session.
    fn default() -> Self {
        Self {
            session: SessionId::new(0),
            lanes: Vec::new(),
            sent: 0,
            waiting: 0,
            joining: false,
            leaving: false,
            flagged: false,
        }
    }
}

//! What each session holds from tick to tick. With a frame's changes, that gives the tick's input.
//!
//! The server builds its own input with this code too, so both sides run exactly the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use clutch::{Error, SessionId, TickInput, World};
use serde::{Deserialize, Serialize};

use super::command::{Action, Command};
use super::frame::{Change, ChangeKind};
use crate::close_reason::{CloseReason, violation};

#[derive(Clone, Serialize, Deserialize)]
struct Held {
    seq: u64,
    client_tick: u64,
    command: Arc<Command>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Seat {
    /// The first of its client's commands that has not run.
    pub(crate) next_seq: u64,
    pub(crate) has_lapsed: bool,
    /// One for each type, by its name.
    holds: BTreeMap<String, Held>,
}

impl Seat {
    pub(crate) fn holds_any(&self) -> bool {
        !self.holds.is_empty()
    }

    /// Applies a change of this session, and adds what it brings for this tick alone to `input`.
    pub(crate) fn apply(&mut self, Change { session, kind }: &Change, input: &mut TickInput) {
        match *kind {
            ChangeKind::Join => input.join(*session),
            ChangeKind::Leave => input.leave(*session),
            ChangeKind::Lapse => self.has_lapsed = true,
            ChangeKind::Resume => self.has_lapsed = false,
            ChangeKind::Local { seq, client_tick, ref command } => {
                push(input, *session, seq, client_tick, command)
            }
            ChangeKind::Act { client_tick, ref action } => {
                let seq = self.next_seq;
                self.next_seq = seq.saturating_add(1);
                match action {
                    Action::Send(command) => push(input, *session, seq, Some(client_tick), command),
                    Action::Hold(command) => {
                        let held = Held { seq, client_tick, command: Arc::clone(command) };
                        self.holds.insert(command.format.name.clone(), held);
                    }
                    Action::Release(format) => _ = self.holds.remove(&format.name),
                    Action::Skip => {}
                }
            }
        }
    }

    pub(crate) fn push_holds(&self, session: SessionId, input: &mut TickInput) {
        for held in self.holds.values().filter(|_| !self.has_lapsed) {
            push(input, session, held.seq, Some(held.client_tick), &held.command);
        }
    }
}

fn push(input: &mut TickInput, session: SessionId, seq: u64, client_tick: Option<u64>, command: &Command) {
    if let Some(command) = &command.input {
        input.push_numbered(session, seq, client_tick, command);
    }
}

/// The seats of all sessions, between two ticks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Seats(BTreeMap<SessionId, Seat>);

impl Seats {
    pub(crate) fn get(&self, session: SessionId) -> Option<&Seat> {
        self.0.get(&session)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (SessionId, &Seat)> {
        self.0.iter().map(|(&session, seat)| (session, seat))
    }

    /// Moves on by one tick, and makes `input` the input of that tick.
    pub(crate) fn advance(&mut self, changes: &[Change], input: &mut TickInput) -> Result<(), CloseReason> {
        self.apply(changes, input)?;
        self.iter().for_each(|(session, seat)| seat.push_holds(session, input));
        self.retire(input);
        Ok(())
    }

    /// Moves on by a tick that need not be run.
    pub(crate) fn pass(&mut self, changes: &[Change], scratch: &mut TickInput) -> Result<(), CloseReason> {
        self.apply(changes, scratch).map(|()| self.retire(scratch))
    }

    fn apply(&mut self, changes: &[Change], input: &mut TickInput) -> Result<(), CloseReason> {
        input.clear();
        for change in changes {
            match (&change.kind, self.0.get_mut(&change.session)) {
                (_, Some(seat)) => seat.apply(change, input),
                (ChangeKind::Join, None) => self.0.entry(change.session).or_default().apply(change, input),
                // A session that the world had before the server began leaves without having had a seat.
                (ChangeKind::Leave, None) => input.leave(change.session),
                (_, None) => {
                    return Err(violation(format!("session {} acts, and has not joined", change.session)));
                }
            }
        }
        Ok(())
    }

    fn retire(&mut self, input: &TickInput) {
        input.leaves().for_each(|session| _ = self.0.remove(&session));
    }

    /// Decodes the held commands of seats that have just been deserialized.
    pub(crate) fn decode(&mut self, world: &World) -> Result<(), Error> {
        for held in self.0.values_mut().flat_map(|seat| seat.holds.values_mut()) {
            held.command = Arc::new(Command::clone(&held.command).decoded(world)?);
        }
        Ok(())
    }
}

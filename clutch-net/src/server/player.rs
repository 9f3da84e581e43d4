//! A session that a client has. It outlives any one connection, and orders the client's commands.

use std::any::TypeId;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use clutch::{AnyInput, Error, Session, SessionId, World};
use serde::{Deserialize, Serialize};

use super::allowance::Allowance;
use super::config::ServerConfig;
use super::stats::ServerStats;
use crate::close_reason::{CloseReason, violation};
use crate::protocol::bytes::parse;
use crate::protocol::command::{Action, Command, Format, Formats, Quota, Record};
use crate::protocol::frame::{Change, ChangeKind};
use crate::protocol::log::{Ack, Lane, Receiver};
use crate::protocol::message::{Rules, Secret};
use crate::protocol::seats::Seat;

/// What every record costs against the rate limit, besides its command's bytes.
pub(super) const RECORD_COST: usize = 16;

/// The types that clients may send, each with its test.
pub(super) type Accepted = BTreeMap<TypeId, Box<dyn Fn(&AnyInput) -> bool + Send>>;

/// What a record is judged by.
pub(super) struct Judge<'a> {
    pub(super) world: &'a World,
    pub(super) rules: &'a Rules,
    pub(super) accepted: &'a Accepted,
    pub(super) stats: &'a mut ServerStats,
}

pub(super) struct Player {
    /// It keeps the id in use. Dropping it makes the session leave.
    session: Session,
    pub(super) secret: Secret,
    pub(super) token: Vec<u8>,
    pub(super) last_heard: Duration,
    /// Whether it was handed over, and its client has not been heard here yet.
    is_awaited: bool,
    pub(super) is_replica: bool,
    /// The tick in which it joined.
    pub(super) joined: u64,
    /// How many of its commands have been dropped.
    pub(super) dropped: u64,
    /// Whether it leaves in the next tick.
    pub(super) is_leaving: bool,
    receiver: Receiver,
    queue: Queue,
    allowance: Allowance,
}

/// What a handover keeps of a [`Player`]. The order of its fields, and of theirs, is the format.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedPlayer {
    pub(super) session: SessionId,
    secret: Secret,
    #[serde(with = "serde_bytes")]
    token: Vec<u8>,
    is_replica: bool,
    joined: u64,
    dropped: u64,
    is_leaving: bool,
    /// The first of its commands that has not arrived.
    next_seq: u64,
    queue: Queue,
}

/// The commands that have arrived and have not run.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Queue {
    waiting: VecDeque<Waiting>,
    #[serde(skip)]
    bytes: usize,
    formats: Formats,
    /// The format of each type that will be held once all of these have run, by name.
    held: BTreeMap<String, Arc<Format>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Waiting {
    client_tick: u64,
    action: Action,
    /// Its size as it came, even if it was dropped.
    sent_bytes: usize,
}

impl Waiting {
    fn cost(&self) -> usize {
        self.sent_bytes.max(self.action.len()).saturating_add(RECORD_COST)
    }
}

/// One tick, as the players fill it one after another.
pub(super) struct Turn<'a> {
    pub(super) tick: u64,
    pub(super) now: Duration,
    pub(super) config: &'a ServerConfig,
    /// For how long each player's allowance grows: a tick, or less when the total rate must be shared out.
    pub(super) share: Duration,
    /// The bytes that the frame still has room for. The last command may go over.
    pub(super) room: usize,
    pub(super) changes: Vec<Change>,
    /// How many commands run later than their clients have predicted.
    pub(super) late: u64,
}

impl Player {
    pub(super) fn new(
        session: Session,
        secret: Secret,
        token: Vec<u8>,
        now: Duration,
        config: &ServerConfig,
    ) -> Self {
        let burst =
            config.rules.waiting_bytes() + RECORD_COST * config.rules.waiting_commands.min(1024) as usize;
        Self {
            session,
            secret,
            token,
            last_heard: now,
            is_awaited: false,
            is_replica: false,
            joined: 0,
            dropped: 0,
            is_leaving: false,
            receiver: Receiver::default(),
            queue: Queue::default(),
            allowance: Allowance::new(burst as f64, config.command_rate.into()),
        }
    }

    pub(super) fn save(&self) -> SavedPlayer {
        SavedPlayer {
            session: self.session.id(),
            secret: self.secret,
            token: self.token.clone(),
            is_replica: self.is_replica,
            joined: self.joined,
            dropped: self.dropped,
            is_leaving: self.is_leaving,
            next_seq: self.receiver.next(),
            queue: self.queue.clone(),
        }
    }

    pub(super) fn resume(
        session: Session,
        saved: SavedPlayer,
        world: &World,
        config: &ServerConfig,
    ) -> Result<Self, Error> {
        let SavedPlayer {
            session: _,
            secret,
            token,
            is_replica,
            joined,
            dropped,
            is_leaving,
            next_seq,
            mut queue,
        } = saved;
        queue.waiting.iter_mut().try_for_each(|waiting| waiting.action.decode(world))?;
        queue.bytes = queue.waiting.iter().fold(0, |sum, waiting| sum.saturating_add(waiting.sent_bytes));
        let fresh = Self::new(session, secret, token, Duration::ZERO, config);
        // It could never run, and would hold up all that follow it.
        if let Some(large) = queue.waiting.iter().find(|waiting| !fresh.allowance.covers(waiting.cost())) {
            return Err(Error::other(format!(
                "a command of {} bytes waits to run; raise `ServerConfig::command_size_limit` to the old server's",
                large.sent_bytes
            )));
        }
        Ok(Self {
            is_awaited: true,
            is_replica,
            joined,
            dropped,
            is_leaving,
            receiver: Receiver::starting_at(next_seq),
            queue,
            ..fresh
        })
    }

    pub(super) fn hear(&mut self, when: Duration) {
        (self.last_heard, self.is_awaited) = (when, false);
    }

    pub(super) fn ack(&self) -> Ack {
        self.receiver.ack()
    }

    pub(super) fn receive(
        &mut self,
        lane: Lane,
        first: u64,
        records: &[u8],
        mut judge: Judge<'_>,
    ) -> Result<(), CloseReason> {
        if first.saturating_sub(self.receiver.next()) > judge.rules.waiting_commands.into() {
            return Err(violation(format!("command {first} came where {} was due", self.receiver.next())));
        }
        self.receiver.receive(lane, first, records, |record| self.queue.push(parse(record)?, &mut judge))
    }

    /// Adds what this session does in the tick. Its `seat` is absent in the tick in which it joins.
    pub(super) fn play(&mut self, seat: Option<&Seat>, turn: &mut Turn<'_>) {
        let (session, Turn { tick, now, config, share, room, changes, late }) = (self.session.id(), turn);
        let is_silent = now.saturating_sub(self.last_heard) > config.lapse;
        match seat {
            Some(seat) if is_silent && !seat.has_lapsed && seat.holds_any() => {
                changes.push(Change { session, kind: ChangeKind::Lapse });
            }
            Some(seat) if !is_silent && !self.is_awaited && seat.has_lapsed => {
                changes.push(Change { session, kind: ChangeKind::Resume })
            }
            _ => {}
        }
        self.allowance.earn(*share);
        let mut quota = Quota::default();
        while *room > 0
            && let Some(waiting) = self.queue.waiting.pop_front_if(|next| {
                // Whoever leaves has no later tick to wait for.
                (next.client_tick <= *tick || self.is_leaving)
                    && self.allowance.covers(next.cost())
                    && quota.take(&next.action)
            })
        {
            self.allowance.spend(waiting.cost());
            *room = room.saturating_sub(waiting.cost());
            let Waiting { client_tick, action, sent_bytes } = waiting;
            self.queue.bytes -= sent_bytes;
            self.dropped += u64::from(matches!(action, Action::Skip));
            *late += u64::from(client_tick < *tick && !self.is_replica);
            changes.push(Change { session, kind: ChangeKind::Act { client_tick, action } });
        }
    }
}

impl Queue {
    fn push(&mut self, record: Record<'_>, judge: &mut Judge<'_>) -> Result<(), CloseReason> {
        let Judge { world, rules, .. } = *judge;
        let lead = record.tick.saturating_sub(world.current_tick());
        if lead > rules.lead.into() {
            return Err(violation(format!(
                "a command is {lead} ticks ahead, and the limit is {}",
                rules.lead
            )));
        }
        let action = self.formats.read(record.action, world, rules.command_bytes as usize)?;
        let sent_bytes = action.len();
        if self.waiting.len() >= rules.waiting_commands as usize
            || self.bytes + sent_bytes > rules.waiting_bytes()
        {
            return Err(violation("more commands wait than the server allows"));
        }
        let action = self.vet(action, judge)?;
        self.bytes += sent_bytes;
        self.waiting.push_back(Waiting { client_tick: record.tick, action, sent_bytes });
        Ok(())
    }

    /// What the other clients will be told. None of the sender's own bytes are passed on.
    fn vet(&mut self, action: Action, judge: &mut Judge<'_>) -> Result<Action, CloseReason> {
        let (command, is_held) = match &action {
            Action::Send(command) => (command, false),
            Action::Hold(command) => (command, true),
            Action::Release(format) => {
                return Ok(self.held.remove(&format.name).map_or(Action::Skip, Action::Release));
            }
            Action::Skip => return Ok(Action::Skip),
        };
        if command.input.as_ref().is_some_and(|input| input.per_tick().is_none() != is_held) {
            let (name, kind) = (&command.format.name, if is_held { "held" } else { "sent only once" });
            return Err(violation(format!("`{name}` was {kind}, which the server's type does not allow")));
        }
        let Some(command) = judge.accept(command) else {
            judge.stats.dropped_commands += 1;
            return Ok(Action::Skip);
        };
        if !is_held {
            return Ok(Action::Send(Arc::new(command)));
        }
        self.held.insert(command.format.name.clone(), Arc::clone(&command.format));
        Ok(Action::Hold(Arc::new(command)))
    }
}

impl Judge<'_> {
    /// The command as this build encodes it, if that may run.
    fn accept(&self, command: &Command) -> Option<Command> {
        let input = command.input.as_ref()?;
        let test = self.accepted.get(&input.input_type())?;
        let command = Command::encode(input, self.world).ok()?;
        (command.len() <= self.rules.command_bytes as usize && test(command.input.as_ref()?))
            .then_some(command)
    }
}

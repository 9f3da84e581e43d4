//! The world, its players and its frames: all of the server that is not a connection.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;
use std::time::Duration;

use clutch::{AnyInput, ClientCommand, Error, Inbox, SessionId, TickInput, World};

use super::config::ServerConfig;
use super::player::{Accepted, Judge, Player, RECORD_COST, Turn};
use super::replication::{Progress, Replication, Sources};
use super::stats::ServerStats;
use super::tape::Tape;
use crate::close_reason::CloseReason;
use crate::error_queue::ErrorQueue;
use crate::protocol::command::Command;
use crate::protocol::frame::{Change, ChangeKind, Frame};
use crate::protocol::log::{Lane, Log};
use crate::protocol::message::Secret;
use crate::protocol::save::Context;

/// The bytes of one frame that are for the players' commands, and those for the inbox's.
const PLAYERS_ROOM: usize = 1 << 20;
const INBOX_ROOM: usize = 2 << 20;

pub(super) struct Game {
    pub(super) world: World,
    pub(super) config: ServerConfig,
    pub(super) accepted: Accepted,
    /// It issues the ids of all sessions, and has the commands of the server's own.
    pub(super) inbox: Inbox,
    pub(super) players: BTreeMap<SessionId, Player>,
    /// The latest frames. Each one's number is its tick.
    pub(super) frames: Log,
    pub(super) context: Context,
    pub(super) replication: Replication,
    pub(super) checksum: u64,
    pub(super) tape: Option<Tape>,
    pub(super) stats: ServerStats,
    pub(super) errors: ErrorQueue,
    /// Once it is, no tick runs, no session opens and no command is acknowledged.
    pub(super) is_handed_over: bool,
    /// The session that plays first in the next tick.
    first_player: SessionId,
    input: TickInput,
}

impl Game {
    pub(super) fn new(mut world: World, config: ServerConfig) -> Result<Self, Error> {
        config.check()?;
        world.apply()?;
        Ok(Self {
            config,
            accepted: Accepted::new(),
            inbox: Inbox::resume(&world),
            players: BTreeMap::new(),
            frames: Log::starting_at(world.current_tick()),
            context: Context::default(),
            replication: Replication::new(world.current_tick()),
            checksum: world.checksum()?,
            tape: None,
            stats: ServerStats::default(),
            errors: ErrorQueue::default(),
            is_handed_over: false,
            first_player: SessionId::new(0),
            input: TickInput::new(),
            world,
        })
    }

    /// Opens a session, which joins in the next tick.
    pub(super) fn add_player(
        &mut self,
        secret: Secret,
        token: Vec<u8>,
        is_replica: bool,
        now: Duration,
    ) -> Result<SessionId, CloseReason> {
        let session = self.inbox.connect().map_err(|_| CloseReason::Full)?;
        let id = session.id();
        let mut player = Player::new(session, secret, token, now, &self.config);
        (player.is_replica, player.joined) = (is_replica, self.world.current_tick());
        self.players.insert(id, player);
        Ok(id)
    }

    /// Has a session leave in the next tick, and says whether that is news.
    pub(super) fn remove_player(&mut self, session: SessionId) -> bool {
        self.players.get_mut(&session).is_some_and(|player| !std::mem::replace(&mut player.is_leaving, true))
    }

    /// Takes in records of a session's log.
    pub(super) fn receive(
        &mut self,
        session: SessionId,
        lane: Lane,
        first: u64,
        records: &[u8],
    ) -> Result<(), CloseReason> {
        if self.is_handed_over {
            return Ok(());
        }
        let Self { world, config, accepted, stats, .. } = self;
        let player = self.players.get_mut(&session).ok_or(CloseReason::SessionEnded)?;
        player.receive(lane, first, records, Judge { world, rules: &config.rules, accepted, stats })
    }

    /// What the next update of a replica is made from.
    pub(super) fn sources(&mut self, session: Option<SessionId>) -> Option<(Progress, Sources<'_>)> {
        let progress = Progress {
            next_seq: session
                .and_then(|session| self.context.seats.get(session))
                .map_or(0, |seat| seat.next_seq),
            dropped: session
                .and_then(|session| self.players.get(&session))
                .map_or(0, |player| player.dropped),
        };
        Some((progress, self.replication.sources(session, &self.world, &mut self.errors)?))
    }

    /// Runs one tick, and adds its frame.
    pub(super) fn tick(&mut self, now: Duration) {
        let tick = self.world.current_tick();
        assert_eq!(tick, self.frames.end(), "the server's world was ticked or restored through `world_mut`");
        let changes = self.gather(tick, now);
        self.context.seats.advance(&changes, &mut self.input).expect("only sessions that have joined act");
        // A command that was queued through `world_mut`, and fails, would keep the tick from beginning.
        self.errors.note(self.world.apply());
        if let Some(tape) = &mut self.tape {
            self.errors.note(tape.tick(&mut self.world, &self.input));
        }
        if self.world.current_tick() == tick {
            // If there is a tape, it has refused, and the game goes on without it.
            self.tape = None;
            self.errors.note(self.world.tick(&self.input));
        }
        self.replication.note_tick(&self.world, &mut self.errors);
        self.checksum = self.errors.note(self.world.checksum()).unwrap_or(0);
        let frame = Frame { changes, check: Frame::check_of(self.checksum) };
        self.frames.push(&frame.write(tick, &mut self.context.formats));
    }

    /// The changes of one tick: joins, then commands, then leaves.
    fn gather(&mut self, tick: u64, now: Duration) -> Vec<Change> {
        let mut played = self.play(tick, now);
        self.inbox.drain(&mut self.input);
        let mut changes =
            Vec::from_iter(self.input.joins().map(|session| Change { session, kind: ChangeKind::Join }));
        changes.append(&mut played);
        let mut room = INBOX_ROOM;
        for ClientCommand { session, seq, client_tick, value, .. } in self.input.commands() {
            // A command that cannot be sent must not run here either.
            if let Some(command) = self.errors.note(encode_local(value, &self.world, &mut room)) {
                changes.push(Change { session, kind: ChangeKind::Local { seq, client_tick, command } });
            }
        }
        changes.extend(self.input.leaves().map(|session| Change { session, kind: ChangeKind::Leave }));
        changes
    }

    /// What the players do in one tick. If it fills up, those who were left out go first in the next.
    fn play(&mut self, tick: u64, now: Duration) -> Vec<Change> {
        let config = &self.config;
        let wanted = f64::from(config.command_rate) * self.players.len() as f64;
        let share = Duration::from_secs_f64((f64::from(config.total_command_rate) / wanted).min(1.0))
            / config.rules.tick_rate;
        let mut turn = Turn { tick, now, config, share, room: PLAYERS_ROOM, changes: Vec::new(), late: 0 };
        let (first, mut left_out) = (self.first_player, None);
        for part in [(Included(first), Unbounded), (Unbounded, Excluded(first))] {
            for (&session, player) in self.players.range_mut(part) {
                left_out = left_out.or((turn.room == 0).then_some(session));
                player.play(self.context.seats.get(session), &mut turn);
            }
        }
        self.first_player = left_out.unwrap_or(first);
        self.players.retain(|_, player| !player.is_leaving);
        self.stats.late_inputs += turn.late;
        turn.changes
    }
}

/// Encodes a command from the inbox, and takes `room` for it.
fn encode_local(input: AnyInput, world: &World, room: &mut usize) -> Result<Arc<Command>, Error> {
    let mut command = Command::encode(&input, world)?;
    *room = room.checked_sub(command.len() + RECORD_COST).ok_or_else(|| {
        let name = &command.format.name;
        Error::other(format!(
            "a `{name}` was dropped, since the inbox may send {INBOX_ROOM} bytes in a tick; spread them out"
        ))
    })?;
    // No system reads a type that the world does not know, but the tape should have it.
    command.input.get_or_insert(input);
    Ok(Arc::new(command))
}

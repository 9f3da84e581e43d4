//! One admitted client's connection: what it sends, and the frames and saves that it gets.

use std::sync::Arc;
use std::time::Duration;

use clutch::SessionId;
use serde_bytes::Bytes;

use super::admission::{Applicant, is_same};
use super::allowance::Allowance;
use super::game::Game;
use super::saves::Save;
use crate::close_reason::{CloseReason, one_line, violation};
use crate::protocol::bytes::{parse, put, take};
use crate::protocol::channel::Channel;
use crate::protocol::log::{Lane, MESSAGE_ROOM, Sender};
use crate::protocol::message::{
    ClientHeader, Echo, KEEP_ALIVE, Role, Secret, ServerHeader, ToClient, ToServer, Welcome,
};

/// The most bytes that one update reads from one stream.
const READ_LIMIT: usize = 256 << 10;
const CHUNK: usize = 16 << 10;
/// Every third datagram has an echo, once the client's clock has had this many to settle.
const EARLY_ECHOES: u64 = 16;
/// A stream that has not moved for this long is stuck, and not just slow.
const STUCK: Duration = Duration::from_secs(5);
const REPAIRS_PER_SECOND: f64 = 0.1;

/// How far a save for this client has got.
enum Transfer {
    None,
    /// It waits for the save that is being made.
    Making,
    Sending {
        save: Arc<Save>,
        sent: usize,
    },
    /// All is sent, and the client has not said that it is done.
    Loading,
}

pub(super) struct Connection {
    pub(super) channel: Channel,
    secret: Secret,
    pub(super) session: Option<SessionId>,
    /// Which of its client's reconnects it is.
    pub(super) attempt: u64,
    role: Role,
    token: Vec<u8>,
    /// It is absent until a save says where the frames begin.
    sender: Option<Sender>,
    needs_save: bool,
    transfer: Transfer,
    /// When the present need of a save arose.
    transfer_since: Duration,
    last_heard: Duration,
    last_sent: Duration,
    /// When the stream was last seen not to be stuck.
    last_flowed: Duration,
    datagrams_sent: u64,
    /// The first datagram since the last echo, and when it came.
    echo: Option<(Echo, Duration)>,
    packets: Allowance,
    repairs: Allowance,
}

impl Connection {
    pub(super) fn welcome(
        mut channel: Channel,
        applicant: &Applicant<'_>,
        secret: Secret,
        now: Duration,
        game: &Game,
    ) -> Self {
        let Applicant { role, token, resume, session } = *applicant;
        let (config, rules) = (&game.config, game.config.rules);
        let next_seq = session.map_or(0, |session| game.players[&session].ack().next);
        channel.send(&ToClient::Welcome(Welcome { rules, secret, next_seq }));
        if let Some(session) = session {
            channel.send(&ToClient::Joined(session));
        }
        // Well above what a client sends, with room for the pile that a stall of the server leaves.
        let packet_rate = f64::from(4 * rules.tick_rate + config.command_rate / 256 + 256);
        Self {
            channel,
            secret,
            session,
            attempt: resume.map_or(0, |resume| resume.attempt),
            role,
            token: token.to_vec(),
            sender: None,
            needs_save: true,
            transfer: Transfer::None,
            transfer_since: now,
            last_heard: now,
            last_sent: now,
            last_flowed: now,
            datagrams_sent: 0,
            echo: None,
            packets: Allowance::new((4096 + rules.waiting_bytes() / 256) as f64, packet_rate),
            repairs: Allowance::new(config.repair_limit.into(), REPAIRS_PER_SECOND),
        }
    }

    /// Whether the applicant is this connection's client, come again.
    pub(super) fn is_resumed_by(&self, applicant: &Applicant<'_>) -> bool {
        applicant.resume.is_some_and(|resume| is_same(&resume.secret, &self.secret))
    }

    /// Handles all that has arrived. `elapsed` is the time since the last call.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        elapsed: Duration,
        game: &mut Game,
    ) -> Result<(), CloseReason> {
        self.packets.earn(elapsed);
        self.repairs.earn(elapsed);
        if self.channel.flush() {
            self.last_flowed = now;
        }
        let filled = self.channel.fill(READ_LIMIT);
        while let Some(message) =
            self.channel.next_message(game.config.rules.command_bytes as usize + MESSAGE_ROOM + 64)?
        {
            self.hear(&message, now)?;
            self.on_message(parse(&message)?, now, game)?;
        }
        while let Some(datagram) = self.channel.next_datagram()? {
            self.hear(&datagram, now)?;
            self.on_datagram(&datagram, now, game)?;
        }
        if let Some(player) = self.session.and_then(|session| game.players.get_mut(&session)) {
            player.hear(self.last_heard);
        }
        filled?;
        if self.has_timed_out(now, game) { Err(CloseReason::TimedOut) } else { Ok(()) }
    }

    fn hear(&mut self, packet: &[u8], now: Duration) -> Result<(), CloseReason> {
        self.last_heard = now;
        if self.packets.spend(1 + packet.len() / 1024) {
            Ok(())
        } else {
            Err(violation("the client floods the server"))
        }
    }

    fn on_message(
        &mut self,
        message: ToServer<'_>,
        now: Duration,
        game: &mut Game,
    ) -> Result<(), CloseReason> {
        match message {
            ToServer::Records { first, records } => self.on_records(Lane::Stream, first, records, game)?,
            ToServer::Loaded if !matches!(self.transfer, Transfer::Loading) => {
                return Err(violation("the client has loaded a save that was not sent"));
            }
            ToServer::Loaded => {
                (self.transfer, self.transfer_since) = (Transfer::None, now);
                if self.role == Role::Player && self.session.is_none() && !game.is_handed_over {
                    let session = game.add_player(self.secret, std::mem::take(&mut self.token), now)?;
                    self.session = Some(session);
                    self.channel.send(&ToClient::Joined(session));
                }
            }
            ToServer::Repair => {
                game.stats.desyncs += 1;
                if !self.repairs.spend(1) {
                    return Err(CloseReason::KeepsDiffering);
                }
                self.need_save(now);
            }
            ToServer::Goodbye(None) => return Err(CloseReason::Left),
            ToServer::Goodbye(Some(fault)) => return Err(CloseReason::GaveUp(one_line(fault))),
        }
        Ok(())
    }

    fn on_datagram(&mut self, mut bytes: &[u8], now: Duration, game: &mut Game) -> Result<(), CloseReason> {
        let ClientHeader { ack, first, probe } = take(&mut bytes)?;
        game.frames.check(ack)?;
        if let Some(sender) = &mut self.sender {
            sender.acknowledge(ack);
        }
        self.echo.get_or_insert((Echo { probe, tick: game.frames.end(), held_ms: 0 }, now));
        self.on_records(Lane::Datagram, first, bytes, game)
    }

    fn on_records(
        &mut self,
        lane: Lane,
        first: u64,
        records: &[u8],
        game: &mut Game,
    ) -> Result<(), CloseReason> {
        match self.session {
            Some(session) => game.receive(session, lane, first, records),
            None => {
                game.stats.dropped_commands += u64::from(!records.is_empty());
                Ok(())
            }
        }
    }

    fn has_timed_out(&self, now: Duration, game: &Game) -> bool {
        let config = &game.config;
        let unacknowledged = self.sender.as_ref().map_or(0, |sender| game.frames.end() - sender.acked());
        now.saturating_sub(self.last_heard.min(self.last_flowed)) >= config.patience()
            || unacknowledged > config.ticks_in(config.patience().saturating_add(config.history))
            || (self.is_transferring() && now.saturating_sub(self.transfer_since) >= config.join_timeout)
    }

    fn is_transferring(&self) -> bool {
        self.needs_save || !matches!(self.transfer, Transfer::None)
    }

    fn need_save(&mut self, now: Duration) {
        if !self.is_transferring() {
            self.transfer_since = now;
        }
        self.needs_save = true;
    }

    pub(super) fn wants_save(&self) -> bool {
        self.needs_save && matches!(self.transfer, Transfer::None)
    }

    /// Puts it down for the save that is about to be made, if it wants one.
    pub(super) fn claim_save(&mut self) {
        if self.wants_save() {
            (self.needs_save, self.transfer) = (false, Transfer::Making);
        }
    }

    /// Whether it keeps a save in memory, and has stopped reading it.
    pub(super) fn sits_on_save(&self, now: Duration) -> bool {
        matches!(self.transfer, Transfer::Sending { .. }) && now.saturating_sub(self.last_flowed) >= STUCK
    }

    pub(super) fn awaits_save(&self) -> bool {
        matches!(self.transfer, Transfer::Making)
    }

    /// Begins to send a save. The frames before it go first if they can, so that a client that differs can
    /// reach the same tick and compare.
    pub(super) fn send_save(&mut self, save: &Arc<Save>, game: &Game) {
        let sender = self.sender.get_or_insert_with(|| Sender::starting_at(save.tick));
        sender.owe(save.tick);
        if sender.is_stranded(&game.frames) {
            *sender = Sender::starting_at(save.tick);
        }
        self.stream_frames(game, true);
        self.channel.send(&ToClient::Save { tick: save.tick, len: save.bytes.len() as u64 });
        self.transfer = Transfer::Sending { save: Arc::clone(save), sent: 0 };
    }

    /// Sends what is new. While a save is on its way, the frames go with it on the stream.
    /// `scratch` is for the datagram.
    pub(super) fn send(&mut self, now: Duration, has_ticked: bool, game: &Game, scratch: &mut Vec<u8>) {
        // A frame that was sent again would wait behind the save, by when the next that it lacks might be forgotten.
        if let (Transfer::Sending { .. } | Transfer::Loading, Some(sender)) =
            (&self.transfer, &mut self.sender)
        {
            sender.owe(game.frames.end());
        }
        if has_ticked || now.saturating_sub(self.last_sent) >= KEEP_ALIVE {
            self.send_datagram(now, game, scratch);
        }
        // A save for a client that is away would be stale by the time that it is back.
        let is_listening = now.saturating_sub(self.last_heard) <= game.config.lapse;
        if is_listening
            && self.sender.take_if(|sender| sender.is_stranded(&game.frames)).is_some()
            && !self.awaits_save()
        {
            self.need_save(now);
        }
        self.stream_frames(game, false);
        while let Transfer::Sending { save, sent } = &mut self.transfer
            && self.channel.has_room()
        {
            let chunk = &save.bytes[*sent..save.bytes.len().min(*sent + CHUNK)];
            self.channel.send(&ToClient::Chunk(Bytes::new(chunk)));
            *sent += chunk.len();
            if *sent == save.bytes.len() {
                self.transfer = Transfer::Loading;
            }
        }
    }

    fn send_datagram(&mut self, now: Duration, game: &Game, out: &mut Vec<u8>) {
        let frames = self.sender.as_mut().map_or(0..0, |sender| sender.next_datagram(&game.frames));
        let ack = self.session.and_then(|session| game.players.get(&session)).map(|player| player.ack());
        let is_echo_due = self.datagrams_sent < EARLY_ECHOES || self.datagrams_sent.is_multiple_of(3);
        let echo = self.echo.take_if(|_| is_echo_due).map(|(echo, arrived)| Echo {
            held_ms: now.saturating_sub(arrived).as_millis().try_into().unwrap_or(u32::MAX),
            ..echo
        });
        out.clear();
        put(out, &ServerHeader { ack: ack.unwrap_or_default(), first: frames.start, echo });
        game.frames.write(frames, out);
        self.channel.send_datagram(out);
        (self.last_sent, self.datagrams_sent) = (now, self.datagrams_sent + 1);
    }

    /// Sends the frames that the stream owes: all of them, or as many as the client keeps up with.
    fn stream_frames(&mut self, game: &Game, all: bool) {
        while (all || self.channel.has_room())
            && let Some((first, records)) =
                self.sender.as_mut().and_then(|sender| sender.next_message(&game.frames))
        {
            self.channel.send(&ToClient::Records { first, records: Bytes::new(&records) });
        }
    }

    /// Sends every frame that the client may lack, so that it sees the game to its end.
    pub(super) fn send_last_frames(&mut self, game: &Game) {
        if let Some(sender) = &mut self.sender {
            sender.owe(game.frames.end());
        }
        self.stream_frames(game, false);
    }
}

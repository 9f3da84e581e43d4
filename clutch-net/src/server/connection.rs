//! One admitted client's connection: what it sends, and the feed that it gets.

use std::time::Duration;

use clutch::SessionId;

use super::admission::{Applicant, is_same};
use super::allowance::Allowance;
use super::frame_feed::FrameFeed;
use super::game::Game;
use super::replication::UpdateFeed;
use crate::close_reason::{CloseReason, one_line, violation};
use crate::protocol::bytes::{parse, put, take};
use crate::protocol::channel::Channel;
use crate::protocol::log::{Lane, MESSAGE_ROOM};
use crate::protocol::message::{
    ClientHeader, Echo, KEEP_ALIVE, Purpose, Role, Secret, ServerHeader, ToClient, ToServer, Welcome,
};

/// The most bytes that one update reads from one stream.
const READ_LIMIT: usize = 256 << 10;
/// Every third datagram has an echo, once the client's clock has had this many to settle.
const EARLY_ECHOES: u64 = 16;
/// A stream that has not moved for this long is stuck, and not just slow.
const STUCK: Duration = Duration::from_secs(5);

/// What the ticks of one server update have made due.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Due {
    Nothing,
    Frames,
    /// The replicas' updates too.
    Updates,
}

enum Feed {
    Frames(FrameFeed),
    /// A replica that has yet to answer the welcome. Only then is it sure to have its secret, and gets a session.
    Greeting {
        since: Duration,
        events_from: Option<u64>,
    },
    Updates(Box<UpdateFeed>),
}

pub(super) struct Connection {
    pub(super) channel: Channel,
    secret: Secret,
    pub(super) session: Option<SessionId>,
    /// Which of its client's reconnects it is.
    pub(super) attempt: u64,
    role: Role,
    token: Vec<u8>,
    feed: Feed,
    last_heard: Duration,
    last_sent: Duration,
    /// When the stream was last seen not to be stuck.
    last_flowed: Duration,
    datagrams_sent: u64,
    /// The first datagram since the last echo, and when it came.
    echo: Option<(Echo, Duration)>,
    packets: Allowance,
}

impl Connection {
    pub(super) fn welcome(
        mut channel: Channel,
        applicant: &Applicant<'_>,
        secret: Secret,
        now: Duration,
        game: &mut Game,
    ) -> Self {
        let Applicant { purpose, token, resume, session } = *applicant;
        if let Some(player) = session.and_then(|session| game.players.get_mut(&session)) {
            player.is_replica = purpose.is_replica();
        }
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
            role: purpose.role(),
            token: token.to_vec(),
            feed: match purpose {
                Purpose::Replica { events_from, .. } => Feed::Greeting { since: now, events_from },
                Purpose::Player | Purpose::Spectator => Feed::Frames(FrameFeed::new(now, game)),
            },
            last_heard: now,
            last_sent: now,
            last_flowed: now,
            datagrams_sent: 0,
            echo: None,
            packets: Allowance::new((4096 + rules.waiting_bytes() / 256) as f64, packet_rate),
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
        match &mut self.feed {
            Feed::Frames(feed) => feed.earn(elapsed),
            Feed::Updates(feed) => feed.earn(elapsed),
            Feed::Greeting { .. } => {}
        }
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
            ToServer::Loaded => self.on_loaded(now, game)?,
            ToServer::Repair => {
                let Feed::Frames(feed) = &mut self.feed else {
                    return Err(violation("a replica has asked for a save"));
                };
                game.stats.desyncs += 1;
                feed.on_repair(now)?;
            }
            ToServer::Goodbye(None) => return Err(CloseReason::Left),
            ToServer::Goodbye(Some(fault)) => return Err(CloseReason::GaveUp(one_line(fault))),
        }
        Ok(())
    }

    fn on_loaded(&mut self, now: Duration, game: &mut Game) -> Result<(), CloseReason> {
        match self.feed {
            Feed::Frames(ref mut feed) => feed.on_loaded(now)?,
            Feed::Updates(_) => return Err(violation("the replica has answered the welcome twice")),
            Feed::Greeting { events_from, .. } => {
                // Only a session that was here at the time may have the events of earlier ticks.
                let tick = game.world.current_tick();
                let joined =
                    self.session.and_then(|session| game.players.get(&session)).map(|player| player.joined);
                let lacks = events_from.or(joined).map_or(tick, |from| from.min(tick));
                let missed = lacks..lacks.max(joined.unwrap_or(tick));
                self.feed = Feed::Updates(Box::new(UpdateFeed::new(missed, &game.config)));
            }
        }
        if self.role == Role::Player && self.session.is_none() && !game.is_handed_over {
            let is_replica = self.updates().is_some();
            let session = game.add_player(self.secret, std::mem::take(&mut self.token), is_replica, now)?;
            self.session = Some(session);
            self.channel.send(&ToClient::Joined(session));
        }
        Ok(())
    }

    fn on_datagram(&mut self, mut bytes: &[u8], now: Duration, game: &mut Game) -> Result<(), CloseReason> {
        let ClientHeader { ack, first, probe } = take(&mut bytes)?;
        match &mut self.feed {
            Feed::Frames(feed) => feed.acknowledge(ack, game)?,
            Feed::Updates(feed) => feed.acknowledge(ack)?,
            Feed::Greeting { .. } => {}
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
        let patience = game.config.patience();
        now.saturating_sub(self.last_heard.min(self.last_flowed)) >= patience
            || match &self.feed {
                Feed::Frames(feed) => feed.has_timed_out(now, game),
                Feed::Greeting { since, .. } => now.saturating_sub(*since) >= game.config.join_timeout,
                Feed::Updates(feed) => feed.lag(now) >= patience.saturating_add(game.config.history),
            }
    }

    /// Its frames and saves, if it predicts.
    pub(super) fn frames(&mut self) -> Option<(&mut FrameFeed, &mut Channel)> {
        if let Feed::Frames(feed) = &mut self.feed { Some((feed, &mut self.channel)) } else { None }
    }

    /// Its updates, if it is a replica that has answered the welcome.
    pub(super) fn updates(&self) -> Option<&UpdateFeed> {
        if let Feed::Updates(feed) = &self.feed { Some(feed) } else { None }
    }

    /// Whether it keeps a save in memory, and has stopped reading it.
    pub(super) fn sits_on_save(&self, now: Duration) -> bool {
        matches!(&self.feed, Feed::Frames(feed) if feed.holds_save())
            && now.saturating_sub(self.last_flowed) >= STUCK
    }

    /// Sends what is new. `scratch` is for the datagram's records.
    pub(super) fn send(&mut self, now: Duration, due: Due, game: &mut Game, scratch: &mut Vec<u8>) {
        match &mut self.feed {
            Feed::Frames(feed) => feed.keep_frames_with_save(game),
            Feed::Updates(feed) if due == Due::Updates => {
                let is_congested = !self.channel.has_room() || feed.lag(now) > game.config.ack_window;
                if let Some((progress, sources)) = game.sources(self.session) {
                    feed.advance(now, is_congested, progress, sources);
                }
            }
            Feed::Updates(_) | Feed::Greeting { .. } => {}
        }
        let is_quiet = now.saturating_sub(self.last_sent) >= KEEP_ALIVE;
        if due != Due::Nothing || is_quiet {
            scratch.clear();
            let first = match &mut self.feed {
                Feed::Frames(feed) => feed.next_datagram(game, scratch),
                Feed::Updates(feed) => feed.next_datagram(scratch),
                Feed::Greeting { .. } => 0,
            };
            // A client steers its clock by the datagrams, and a replica needs only those that carry something.
            if is_quiet || !scratch.is_empty() || matches!(self.feed, Feed::Frames(_)) {
                self.send_datagram(now, first, scratch, game);
            }
        }
        let is_listening = now.saturating_sub(self.last_heard) <= game.config.lapse;
        match &mut self.feed {
            Feed::Frames(feed) => feed.stream(now, is_listening, &mut self.channel, game),
            Feed::Updates(feed) => feed.stream(&mut self.channel, false),
            Feed::Greeting { .. } => {}
        }
    }

    /// Puts a header before the `records`, which begin with the one numbered `first`, and sends them.
    fn send_datagram(&mut self, now: Duration, first: u64, records: &mut Vec<u8>, game: &Game) {
        let ack = self.session.and_then(|session| game.players.get(&session)).map(|player| player.ack());
        let is_echo_due = self.datagrams_sent < EARLY_ECHOES || self.datagrams_sent.is_multiple_of(3);
        let echo = self.echo.take_if(|_| is_echo_due).map(|(echo, arrived)| Echo {
            held_ms: now.saturating_sub(arrived).as_millis().try_into().unwrap_or(u32::MAX),
            ..echo
        });
        let len = records.len();
        put(records, &ServerHeader { ack: ack.unwrap_or_default(), first, echo });
        records.rotate_left(len);
        self.channel.send_datagram(records);
        (self.last_sent, self.datagrams_sent) = (now, self.datagrams_sent + 1);
    }

    /// Sends all that the client may lack, so that it sees the game to its end.
    pub(super) fn send_last(&mut self, game: &mut Game) {
        match &mut self.feed {
            Feed::Frames(feed) => feed.finish(&mut self.channel, game),
            Feed::Updates(feed) => {
                if let Some((progress, sources)) = game.sources(self.session) {
                    feed.finish(self.last_sent, progress, sources);
                }
                feed.stream(&mut self.channel, true);
            }
            Feed::Greeting { .. } => {}
        }
    }
}

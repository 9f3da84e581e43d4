//! The client's end of one connection: the hello, the saves, and both logs.

use std::time::Duration;

use clutch::World;
use serde_bytes::Bytes;

use super::clock::Clock;
use super::config::ClientConfig;
use super::timeline::{Standing, Timeline};
use crate::close_reason::{CloseReason, one_line, violation};
use crate::protocol::bytes::{parse, put, take};
use crate::protocol::channel::Channel;
use crate::protocol::log::{Ack, Lane, Receiver, Sender};
use crate::protocol::message::{
    ClientHeader, Hello, KEEP_ALIVE, MAGIC, MESSAGE_LIMIT, Preamble, Resume, Role, Rules, Secret,
    ServerHeader, ToClient, ToServer, VERSION, Welcome,
};
use crate::protocol::save;
use crate::transport::Transport;

/// The most that one update reads: bytes of the stream, and datagrams.
const READ_LIMIT: usize = 4 << 20;
const DATAGRAMS_LIMIT: usize = 2048;
/// Ticks and offsets are floats in the clock, which are exact up to here.
const TICK_LIMIT: u64 = 1 << 48;

pub(super) struct Connection {
    channel: Channel,
    /// It is absent until the server's welcome.
    link: Option<Link>,
    has_heard: bool,
    silence: Duration,
    /// How long it has waited to be following, with a seat if it plays.
    waited: Duration,
}

/// The part of a connection that needs the server's welcome.
struct Link {
    clock: Clock,
    sender: Sender,
    /// It is absent until a save says where the frames begin.
    receiver: Option<Receiver>,
    download: Option<Download>,
    has_asked_for_repair: bool,
    last_sent: Option<Duration>,
    datagram: Vec<u8>,
}

struct Download {
    tick: u64,
    missing: usize,
    /// It is absent if the save turned out not to be needed.
    bytes: Option<Vec<u8>>,
}

/// The rest of the client, as its connection sees it.
pub(super) struct Parts<'a> {
    pub(super) world: &'a mut World,
    pub(super) timeline: &'a mut Timeline,
    pub(super) config: &'a ClientConfig,
    /// What the server has given it to come back with.
    pub(super) secret: &'a mut Option<Secret>,
}

impl Connection {
    /// Says hello.
    pub(super) fn open(transport: Box<dyn Transport>, attempt: u64, parts: &Parts<'_>) -> Self {
        let has_session = parts.timeline.session.is_some();
        let resume = parts.secret.map(|secret| Resume { secret, has_session, attempt });
        let (setup, token) = (parts.world.setup().digest(), Bytes::new(&parts.config.token));
        let mut channel = Channel::new(transport);
        channel.send(&(
            Preamble { magic: MAGIC, version: VERSION },
            Hello { setup, role: parts.config.role, token, resume },
        ));
        Self { channel, link: None, has_heard: false, silence: Duration::ZERO, waited: Duration::ZERO }
    }

    /// The tick that the world should be at, once the clock knows.
    pub(super) fn clock(&self) -> Option<f64> {
        self.link.as_ref()?.clock.ticks()
    }

    /// Handles all that has arrived. `elapsed` is the time since the last call.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        elapsed: Duration,
        parts: &mut Parts<'_>,
    ) -> Result<(), CloseReason> {
        if let Some(link) = &mut self.link {
            link.clock.set_time(now);
        }
        let known = parts.timeline.backlog.end();
        let filled = self.channel.fill(READ_LIMIT);
        let mut was_heard = filled.as_ref().is_ok_and(|&bytes| bytes > 0);
        while let Some(message) = self.channel.next_message(MESSAGE_LIMIT)? {
            self.on_message(parse(&message)?, now, parts)?;
        }
        for _ in 0..DATAGRAMS_LIMIT {
            let Some(datagram) = self.channel.next_datagram()? else { break };
            was_heard = true;
            // One that has overtaken the welcome is as good as lost.
            if let Some(link) = &mut self.link {
                link.on_datagram(&datagram, parts.timeline)?;
            }
        }
        filled?;
        if let Some(Link { clock, .. }) = &mut self.link {
            if parts.timeline.backlog.end() != known {
                clock.on_frames(parts.timeline.backlog.end());
            }
            clock.steer();
            parts.timeline.stats.round_trip = clock.round_trip().unwrap_or(parts.timeline.stats.round_trip);
        }
        self.check_timeouts(elapsed, was_heard, parts)
    }

    fn check_timeouts(
        &mut self,
        elapsed: Duration,
        was_heard: bool,
        parts: &Parts<'_>,
    ) -> Result<(), CloseReason> {
        // After a stall of its own, the client gives the server a moment to be heard.
        let elapsed = elapsed.min(parts.config.timeout / 2);
        let has_joined = parts.config.role == Role::Spectator || parts.timeline.seat().is_some();
        let is_waiting = parts.timeline.standing != Standing::Following || !has_joined;
        self.silence = if was_heard { Duration::ZERO } else { self.silence.saturating_add(elapsed) };
        self.waited = if is_waiting { self.waited.saturating_add(elapsed) } else { Duration::ZERO };
        let has_timed_out = self.silence > parts.config.timeout || self.waited > parts.config.join_timeout;
        self.has_heard |= was_heard;
        match has_timed_out {
            true if self.has_heard => Err(CloseReason::TimedOut),
            true => Err(CloseReason::NoAnswer),
            false => Ok(()),
        }
    }

    fn on_message(
        &mut self,
        message: ToClient<'_>,
        now: Duration,
        parts: &mut Parts<'_>,
    ) -> Result<(), CloseReason> {
        let timeline = &mut *parts.timeline;
        match (message, &mut self.link) {
            (ToClient::Closed(reason), _) => return Err(reason),
            (ToClient::OtherSetup(theirs), None) => {
                let difference =
                    theirs.difference_between(&parts.world.setup(), ["the server", "the client"]);
                return Err(CloseReason::OtherSetup(one_line(&difference.unwrap_or_default())));
            }
            (ToClient::Welcome(welcome), None) => {
                *parts.secret = Some(welcome.secret);
                self.link = Some(Link::new(&welcome, parts.config.role, now, timeline)?);
            }
            (ToClient::Joined(session), Some(_)) if parts.config.role == Role::Player => {
                if timeline.session.replace(session).is_some_and(|earlier| earlier != session) {
                    return Err(violation("the server has changed the client's session"));
                }
            }
            (ToClient::Save { tick, len }, Some(link @ Link { download: None, .. })) => {
                link.on_save(tick, len, parts)?
            }
            (ToClient::Chunk(chunk), Some(link)) => {
                if link.on_chunk(chunk, parts)? {
                    self.channel.send(&ToServer::Loaded);
                }
            }
            (ToClient::Records { first, records }, Some(Link { receiver: Some(receiver), .. })) => {
                receiver.receive(Lane::Stream, first, records, |frame| timeline.backlog.push(frame))?;
            }
            _ => return Err(violation("a message came out of turn")),
        }
        Ok(())
    }

    /// Sends what is new. `has_ticked` says whether this update has moved the world on.
    pub(super) fn send(&mut self, now: Duration, has_ticked: bool, timeline: &mut Timeline) {
        self.channel.flush();
        if let Some(link) = &mut self.link {
            if matches!(timeline.standing, Standing::Diverged(_)) && !link.has_asked_for_repair {
                link.has_asked_for_repair = true;
                self.channel.send(&ToServer::Repair);
            }
            let pause =
                timeline.outbox.rules.map_or(KEEP_ALIVE, |rules| Duration::from_secs(2) / rules.tick_rate);
            if has_ticked || link.last_sent.is_none_or(|sent| now - sent >= pause.min(KEEP_ALIVE)) {
                link.last_sent = Some(now);
                self.channel.send_datagram(link.next_datagram(timeline));
            }
        }
        self.stream_commands(timeline, false);
    }

    /// Sends the commands that the stream owes: all of them, or as many as the server keeps up with.
    fn stream_commands(&mut self, timeline: &Timeline, all: bool) {
        while (all || self.channel.has_room())
            && let Some((first, records)) =
                self.link.as_mut().and_then(|link| link.sender.next_message(&timeline.outbox.log))
        {
            self.channel.send(&ToServer::Records { first, records: Bytes::new(&records) });
        }
    }

    /// Sends the last commands, and ends the session.
    pub(super) fn say_goodbye(&mut self, fault: Option<&str>, timeline: &Timeline) {
        if let Some(link) = &mut self.link {
            link.sender.owe(timeline.outbox.log.end());
        }
        self.stream_commands(timeline, true);
        self.channel.send(&ToServer::Goodbye(fault.map(one_line).as_deref()));
        self.channel.close();
    }

    pub(super) fn count_traffic(&mut self, timeline: &mut Timeline) {
        let traffic = self.channel.take_traffic();
        timeline.stats.bytes_received += traffic.received;
        timeline.stats.bytes_sent += traffic.sent;
    }
}

impl Link {
    fn new(
        welcome: &Welcome,
        role: Role,
        now: Duration,
        timeline: &mut Timeline,
    ) -> Result<Self, CloseReason> {
        let (&Welcome { rules, next_seq, .. }, log) = (welcome, &timeline.outbox.log);
        if !(1..=Rules::MAX_TICK_RATE).contains(&rules.tick_rate)
            || !(log.start()..=log.end()).contains(&next_seq)
        {
            return Err(violation("the welcome is impossible"));
        }
        timeline.outbox.rules = Some(rules);
        Ok(Self {
            clock: Clock::new(role, rules.tick_rate, now),
            sender: Sender::starting_at(next_seq),
            receiver: None,
            download: None,
            has_asked_for_repair: false,
            last_sent: None,
            datagram: Vec::new(),
        })
    }

    fn on_save(&mut self, tick: u64, len: u64, parts: &mut Parts<'_>) -> Result<(), CloseReason> {
        let limit = parts.config.save_limit;
        let missing =
            usize::try_from(len).ok().filter(|&len| len <= limit).ok_or_else(|| save::too_large(limit))?;
        if tick > TICK_LIMIT {
            return Err(violation(format!("a save is of tick {tick}")));
        }
        if self.receiver.as_ref().is_none_or(|receiver| receiver.next() < tick) {
            self.receiver = Some(Receiver::starting_at(tick));
            parts.timeline.restart(tick);
        }
        self.download =
            Some(Download { tick, missing, bytes: parts.timeline.needs_save(tick).then(Vec::new) });
        Ok(())
    }

    /// Says whether that was the last chunk.
    fn on_chunk(&mut self, chunk: &[u8], parts: &mut Parts<'_>) -> Result<bool, CloseReason> {
        let download = self.download.as_mut().filter(|download| chunk.len() <= download.missing);
        let download = download.ok_or_else(|| violation("a save is longer than was announced"))?;
        download.missing -= chunk.len();
        download.bytes.iter_mut().for_each(|bytes| bytes.extend_from_slice(chunk));
        let Some(download) = self.download.take_if(|download| download.missing == 0) else {
            return Ok(false);
        };
        if let Some(bytes) = download.bytes {
            self.has_asked_for_repair = false;
            parts.timeline.load(parts.world, download.tick, &bytes, parts.config.save_limit)?;
        }
        Ok(true)
    }

    fn on_datagram(&mut self, mut bytes: &[u8], timeline: &mut Timeline) -> Result<(), CloseReason> {
        let ServerHeader { ack, first, echo } = take(&mut bytes)?;
        timeline.outbox.log.check(ack)?;
        self.sender.acknowledge(ack);
        timeline.outbox.log.forget_before(self.sender.acked());
        if let Some(echo) = echo {
            self.clock.on_echo(echo);
        }
        match &mut self.receiver {
            Some(receiver) => {
                receiver.receive(Lane::Datagram, first, bytes, |frame| timeline.backlog.push(frame))
            }
            None => Ok(()),
        }
    }

    fn next_datagram(&mut self, timeline: &Timeline) -> &[u8] {
        let commands = self.sender.next_datagram(&timeline.outbox.log);
        let ack = self.receiver.as_ref().map_or_else(Ack::default, Receiver::ack);
        self.datagram.clear();
        put(&mut self.datagram, &ClientHeader { ack, first: commands.start, probe: self.clock.probe() });
        timeline.outbox.log.write(commands, &mut self.datagram);
        &self.datagram
    }
}

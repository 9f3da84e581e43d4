//! The client's end of one connection: the hello, both logs, and the goodbye.

use std::time::Duration;

use serde_bytes::Bytes;

use super::account::Account;
use super::clock::Clock;
use crate::close_reason::{CloseReason, one_line, violation};
use crate::protocol::bytes::{parse, put, take};
use crate::protocol::channel::Channel;
use crate::protocol::log::{Ack, Lane, Receiver, Sender};
use crate::protocol::message::{
    ClientHeader, Hello, KEEP_ALIVE, MAGIC, MESSAGE_LIMIT, Preamble, Purpose, Resume, Role, Rules,
    ServerHeader, ToClient, ToServer, VERSION, Welcome,
};
use crate::transport::Transport;

/// The most that one update reads: bytes of the stream, and datagrams.
const READ_LIMIT: usize = 4 << 20;
const DATAGRAMS_LIMIT: usize = 2048;
/// Ticks and offsets are floats in the clock, which are exact up to here.
pub(crate) const TICK_LIMIT: u64 = 1 << 48;

/// The rest of a client or a replica, as its connection sees it.
pub(crate) trait Follower {
    fn account(&mut self) -> &mut Account;

    /// Handles a message that the connection has no use for.
    fn on_message(&mut self, message: ToClient<'_>, connection: &mut Connection) -> Result<(), CloseReason>;

    /// Whether it has yet to join, or waits for a repair.
    fn is_waiting(&self) -> bool;
}

pub(crate) fn out_of_turn() -> CloseReason {
    violation("a message came out of turn")
}

pub(crate) struct Connection {
    channel: Channel,
    purpose: Purpose,
    /// It is absent until the server's welcome.
    link: Option<Link>,
    /// It is absent until it is known where the server's log begins. For a client, a save says that.
    pub(crate) receiver: Option<Receiver>,
    has_heard: bool,
    silence: Duration,
    /// How long its follower has been waiting.
    waited: Duration,
}

/// The part of a connection that needs the server's welcome.
struct Link {
    clock: Clock,
    sender: Sender,
    last_sent: Option<Duration>,
    datagram: Vec<u8>,
}

impl Connection {
    /// Says hello. `setup` is the digest of the world's.
    pub(crate) fn open(
        transport: Box<dyn Transport>,
        purpose: Purpose,
        setup: u64,
        account: &mut Account,
    ) -> Self {
        let (has_session, attempt) = (account.session.is_some(), account.attempts);
        let resume = account.secret.map(|secret| Resume { secret, has_session, attempt });
        account.attempts += 1;
        let mut channel = Channel::new(transport);
        channel.send(&(
            Preamble { magic: MAGIC, version: VERSION },
            Hello { setup, purpose, token: Bytes::new(&account.config.token), resume },
        ));
        let (silence, waited) = (Duration::ZERO, Duration::ZERO);
        Self { channel, purpose, link: None, receiver: None, has_heard: false, silence, waited }
    }

    pub(super) fn clock(&self) -> Option<f64> {
        self.link.as_ref()?.clock.ticks()
    }

    pub(crate) fn is_welcome(&self) -> bool {
        self.link.is_some()
    }

    /// Handles all that has arrived. `elapsed` is the time since the last call.
    pub(super) fn receive(
        &mut self,
        now: Duration,
        elapsed: Duration,
        follower: &mut impl Follower,
    ) -> Result<(), CloseReason> {
        if let Some(link) = &mut self.link {
            link.clock.set_time(now);
        }
        let filled = self.channel.fill(READ_LIMIT);
        let mut was_heard = filled.as_ref().is_ok_and(|&bytes| bytes > 0);
        while let Some(message) = self.channel.next_message(MESSAGE_LIMIT)? {
            if let Some(other) = self.on_message(parse(&message)?, now, follower.account())? {
                follower.on_message(other, self)?;
            }
        }
        for _ in 0..DATAGRAMS_LIMIT {
            let Some(datagram) = self.channel.next_datagram()? else { break };
            was_heard = true;
            self.on_datagram(&datagram, follower.account())?;
        }
        filled?;
        let is_waiting = follower.is_waiting();
        self.check_timeouts(elapsed, was_heard, is_waiting, follower.account())
    }

    /// Steers the clock. `arrived` is the end of the ticks that have come, if this update has brought any.
    pub(crate) fn steer(&mut self, arrived: Option<u64>, account: &mut Account) {
        if let Some(Link { clock, .. }) = &mut self.link {
            arrived.into_iter().for_each(|end| clock.on_ticks(end));
            clock.steer();
            account.stats.round_trip = clock.round_trip().unwrap_or(account.stats.round_trip);
        }
    }

    fn check_timeouts(
        &mut self,
        elapsed: Duration,
        was_heard: bool,
        is_waiting: bool,
        Account { config, .. }: &Account,
    ) -> Result<(), CloseReason> {
        // After a stall of its own, the client gives the server a moment to be heard.
        let elapsed = elapsed.min(config.timeout / 2);
        self.silence = if was_heard { Duration::ZERO } else { self.silence.saturating_add(elapsed) };
        self.waited = if is_waiting { self.waited.saturating_add(elapsed) } else { Duration::ZERO };
        let has_timed_out = self.silence > config.timeout || self.waited > config.join_timeout;
        self.has_heard |= was_heard;
        match has_timed_out {
            true if self.has_heard => Err(CloseReason::TimedOut),
            true => Err(CloseReason::NoAnswer),
            false => Ok(()),
        }
    }

    /// Gives the message back if it is for the follower.
    fn on_message<'a>(
        &mut self,
        message: ToClient<'a>,
        now: Duration,
        account: &mut Account,
    ) -> Result<Option<ToClient<'a>>, CloseReason> {
        match (message, &mut self.receiver) {
            (ToClient::Closed(reason), _) => return Err(reason),
            (ToClient::Welcome(welcome), _) if self.link.is_none() => {
                self.on_welcome(&welcome, now, account)?
            }
            (ToClient::Joined(session), _) if self.link.is_some() && account.config.role == Role::Player => {
                if account.session.replace(session).is_some_and(|earlier| earlier != session) {
                    return Err(violation("the server has changed the client's session"));
                }
            }
            (ToClient::Records { first, records }, Some(receiver)) => {
                receiver.receive(Lane::Stream, first, records, |record| account.backlog.push(record))?;
            }
            (other, _) => return Ok(Some(other)),
        }
        Ok(None)
    }

    fn on_welcome(
        &mut self,
        welcome: &Welcome,
        now: Duration,
        account: &mut Account,
    ) -> Result<(), CloseReason> {
        let (&Welcome { rules, secret, next_seq }, log) = (welcome, &account.outbox.log);
        if !(1..=Rules::MAX_TICK_RATE).contains(&rules.tick_rate)
            || !(log.start()..=log.end()).contains(&next_seq)
        {
            return Err(violation("the welcome is impossible"));
        }
        (account.secret, account.outbox.rules) = (Some(secret), Some(rules));
        // A replica's clock stays behind what has arrived, as a spectator's does.
        let steering = if self.purpose == Purpose::Player { Role::Player } else { Role::Spectator };
        self.link = Some(Link {
            clock: Clock::new(steering, rules.tick_rate, now),
            sender: Sender::starting_at(next_seq),
            last_sent: None,
            datagram: Vec::new(),
        });
        if self.purpose.is_replica() {
            self.receiver = Some(Receiver::default());
            self.channel.send(&ToServer::Loaded);
        }
        Ok(())
    }

    fn on_datagram(&mut self, mut bytes: &[u8], account: &mut Account) -> Result<(), CloseReason> {
        // One that has overtaken the welcome is as good as lost.
        let Some(link) = &mut self.link else { return Ok(()) };
        let ServerHeader { ack, first, echo } = take(&mut bytes)?;
        account.outbox.log.check(ack)?;
        link.sender.acknowledge(ack);
        account.outbox.log.forget_before(link.sender.acked());
        if let Some(echo) = echo {
            link.clock.on_echo(echo);
        }
        match &mut self.receiver {
            Some(receiver) => {
                receiver.receive(Lane::Datagram, first, bytes, |record| account.backlog.push(record))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn tell(&mut self, message: &ToServer<'_>) {
        self.channel.send(message);
    }

    /// Sends what is new. A datagram goes out if this update `has_news`, or if none has for a while.
    pub(crate) fn send(&mut self, now: Duration, has_news: bool, account: &mut Account) {
        self.channel.flush();
        let pause =
            account.tick_rate().map_or(KEEP_ALIVE, |rate| KEEP_ALIVE.min(Duration::from_secs(2) / rate));
        if let Some(Link { clock, sender, last_sent, datagram }) = &mut self.link
            && (has_news || last_sent.is_none_or(|sent| now - sent >= pause))
        {
            *last_sent = Some(now);
            let commands = sender.next_datagram(&account.outbox.log);
            let ack = self.receiver.as_ref().map_or_else(Ack::default, Receiver::ack);
            datagram.clear();
            put(datagram, &ClientHeader { ack, first: commands.start, probe: clock.probe() });
            account.outbox.log.write(commands, datagram);
            self.channel.send_datagram(datagram);
        }
        self.stream_commands(account, false);
        self.count_traffic(account);
    }

    /// Sends the commands that the stream owes: all of them, or as many as the server keeps up with.
    fn stream_commands(&mut self, account: &Account, all: bool) {
        while (all || self.channel.has_room())
            && let Some((first, records)) =
                self.link.as_mut().and_then(|link| link.sender.next_message(&account.outbox.log))
        {
            self.channel.send(&ToServer::Records { first, records: Bytes::new(&records) });
        }
    }

    /// Sends the last commands, and ends the session.
    pub(super) fn say_goodbye(&mut self, fault: Option<&str>, account: &Account) {
        if let Some(link) = &mut self.link {
            link.sender.owe(account.outbox.log.end());
        }
        self.stream_commands(account, true);
        self.channel.send(&ToServer::Goodbye(fault.map(one_line).as_deref()));
        self.channel.close();
    }

    pub(super) fn count_traffic(&mut self, account: &mut Account) {
        let traffic = self.channel.take_traffic();
        account.stats.bytes_received += traffic.received;
        account.stats.bytes_sent += traffic.sent;
    }
}

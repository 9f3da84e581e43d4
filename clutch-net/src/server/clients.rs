//! All the connections, from their arrival to their closing.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use clutch::SessionId;

use super::admission::{self, Admit, Applicant, Newcomer};
use super::connection::{Connection, Due};
use super::frame_feed::FrameFeed;
use super::game::Game;
use super::saves::{Save, Saves};
use crate::close_reason::CloseReason;
use crate::protocol::channel::Channel;
use crate::protocol::message::ToClient;
use crate::transport::Listener;

pub(super) struct Clients {
    /// Oldest first.
    newcomers: VecDeque<Newcomer>,
    connections: Vec<Connection>,
    pub(super) admit: Admit,
    /// The connections that have ended since the last update began.
    pub(super) closed: Vec<(Option<SessionId>, CloseReason)>,
    saves: Saves,
    /// What every newcomer is told, once the game has moved.
    redirection: Option<CloseReason>,
    datagram: Vec<u8>,
    /// It is dropped last, since it may wait for the connections' last words to be delivered.
    listener: Box<dyn Listener>,
}

impl Clients {
    pub(super) fn new(listener: Box<dyn Listener>, saves: Saves) -> Self {
        Self {
            newcomers: VecDeque::new(),
            connections: Vec::new(),
            admit: Box::new(|_| true),
            closed: Vec::new(),
            saves,
            redirection: None,
            datagram: Vec::new(),
            listener,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.connections.len()
    }

    /// Takes in new connections and all that has arrived. `elapsed` is the time since the last call.
    pub(super) fn receive(&mut self, now: Duration, elapsed: Duration, game: &mut Game) {
        // Between a handover and the redirect there is no answer to give, so newcomers wait in the listener.
        if !game.is_handed_over || self.redirection.is_some() {
            self.accept(now, game);
        }
        self.close_where(game, |connection, game| connection.receive(now, elapsed, game).err());

        let grace = game.config.grace.max(game.config.lapse);
        let expired =
            game.players.iter().filter(|(_, player)| now.saturating_sub(player.last_heard) >= grace);
        for session in Vec::from_iter(expired.map(|(&session, _)| session)) {
            self.remove(session, CloseReason::TimedOut, game);
        }
    }

    fn accept(&mut self, now: Duration, game: &mut Game) {
        let limit = game.config.client_limit.max(1);
        let arrivals = std::iter::from_fn(|| self.listener.accept()).take(limit);
        self.newcomers
            .extend(arrivals.map(|transport| Newcomer { channel: Channel::new(transport), since: now }));
        for _ in 0..self.newcomers.len() {
            let Some(mut newcomer) = self.newcomers.pop_front() else { break };
            match newcomer.hello(now, game.config.hello_timeout) {
                Ok(None) => self.newcomers.push_back(newcomer),
                Ok(Some(hello)) => match self.judge(&hello, game) {
                    Ok(applicant) => self.welcome(newcomer.channel, &applicant, now, game),
                    Err(reason) => self.part(&mut newcomer.channel, None, reason, game),
                },
                Err(reason) => self.part(&mut newcomer.channel, None, reason, game),
            }
        }
        while self.newcomers.len() > limit
            && let Some(mut oldest) = self.newcomers.pop_front()
        {
            self.part(&mut oldest.channel, None, CloseReason::Full, game);
        }
    }

    fn judge<'a>(&mut self, hello: &'a [u8], game: &Game) -> Result<Applicant<'a>, CloseReason> {
        self.redirection.clone().map_or(Ok(()), Err)?;
        let applicant = admission::read_hello(hello, game)?;
        let older = self.connections.iter().find(|connection| connection.is_resumed_by(&applicant));
        if older.zip(applicant.resume).is_some_and(|(older, resume)| older.attempt > resume.attempt) {
            return Err(CloseReason::Displaced);
        }
        let has_place = applicant.session.is_some() || older.is_some_and(|older| older.session.is_none());
        let without_session = self.connections.iter().filter(|connection| connection.session.is_none());
        if !has_place && game.players.len() + without_session.count() >= game.config.client_limit {
            return Err(CloseReason::Full);
        }
        applicant.ask(&mut self.admit).map(|()| applicant)
    }

    fn welcome(&mut self, channel: Channel, applicant: &Applicant<'_>, now: Duration, game: &mut Game) {
        let connections = self.connections.len();
        self.close_where(game, |older, _| older.is_resumed_by(applicant).then_some(CloseReason::Displaced));
        // A secret is kept only if this server has issued it.
        let is_known = applicant.session.is_some() || self.connections.len() < connections;
        let secret = applicant
            .resume
            .filter(|_| is_known)
            .map_or_else(|| self.listener.secret(), |resume| resume.secret);
        self.connections.push(Connection::welcome(channel, applicant, secret, now, game));
    }

    /// Sends what is new, and then starts a save if a client needs one, so that no frame waits for the snapshot.
    pub(super) fn send(&mut self, now: Duration, due: Due, game: &mut Game) {
        match self.saves.take_finished() {
            Some(Ok(save)) => self.hand_out(&save, game),
            Some(Err(error)) => {
                let reason = CloseReason::BadState(error.to_string());
                self.close_where(game, |connection, _| {
                    connection.frames().is_some_and(|(feed, _)| feed.awaits_save()).then(|| reason.clone())
                });
                game.errors.push(error);
            }
            None => {}
        }
        if due == Due::Updates {
            let has_replicas = self.connections.iter().any(|connection| connection.updates().is_some());
            game.replication.refresh(&mut game.world, has_replicas, &mut game.errors);
        }
        for connection in &mut self.connections {
            connection.send(now, due, game, &mut self.datagram);
            game.stats.count(connection.channel.take_traffic());
        }
        if self.saves.making().is_none() && self.frame_feeds().any(|(feed, _)| feed.wants_save()) {
            self.start_save(now, game);
        }
        let oldest = game.frames.end().saturating_sub(game.config.ticks_in(game.config.history));
        game.frames.forget_before(self.saves.making().map_or(oldest, |tick| tick.min(oldest)));
        if due == Due::Updates {
            game.replication.settle(&game.world, oldest, |session| game.players.contains_key(&session));
        }
    }

    fn frame_feeds(&mut self) -> impl Iterator<Item = (&mut FrameFeed, &mut Channel)> {
        self.connections.iter_mut().filter_map(Connection::frames)
    }

    fn start_save(&mut self, now: Duration, game: &mut Game) {
        if self.saves.live_bytes() > game.config.save_memory {
            return self.close_where(game, |connection, _| {
                connection.sits_on_save(now).then_some(CloseReason::TimedOut)
            });
        }
        self.frame_feeds().for_each(|(feed, _)| feed.claim_save());
        game.stats.saves += 1;
        self.saves.start(&mut game.world, game.context.clone());
    }

    pub(super) fn is_connected(&self, session: SessionId) -> bool {
        self.connections.iter().any(|connection| connection.session == Some(session))
    }

    fn hand_out(&mut self, save: &Arc<Save>, game: &Game) {
        for (feed, channel) in self.frame_feeds().filter(|(feed, _)| feed.awaits_save()) {
            feed.send_save(save, channel, game);
        }
    }

    /// Has a session leave, and closes its connection. It says whether the session was staying until now.
    pub(super) fn remove(&mut self, session: SessionId, reason: CloseReason, game: &mut Game) -> bool {
        let was_staying = game.remove_player(session);
        self.close_where(game, |connection, _| (connection.session == Some(session)).then(|| reason.clone()));
        was_staying
    }

    pub(super) fn redirect(&mut self, address: &str, game: &mut Game) {
        self.redirection = Some(CloseReason::Redirected(address.to_owned()));
        self.close_all(game);
    }

    pub(super) fn close_all(&mut self, game: &mut Game) {
        let reason = self.redirection.clone().unwrap_or(CloseReason::ShutDown);
        self.close_where(game, |connection, game| {
            connection.send_last(game);
            Some(reason.clone())
        });
        while let Some(mut newcomer) = self.newcomers.pop_front() {
            self.part(&mut newcomer.channel, None, reason.clone(), game);
        }
    }

    /// Closes each connection for which `reason` gives one.
    fn close_where(
        &mut self,
        game: &mut Game,
        mut reason: impl FnMut(&mut Connection, &mut Game) -> Option<CloseReason>,
    ) {
        let mut at = 0;
        while let Some(connection) = self.connections.get_mut(at) {
            match reason(connection, game) {
                Some(reason) => {
                    let mut connection = self.connections.swap_remove(at);
                    connection.updates().into_iter().for_each(|feed| game.replication.forget(feed));
                    self.part(&mut connection.channel, connection.session, reason, game);
                }
                None => at += 1,
            }
        }
    }

    /// Tells a client why its connection ends. Its session stays only if it may come back.
    fn part(
        &mut self,
        channel: &mut Channel,
        session: Option<SessionId>,
        reason: CloseReason,
        game: &mut Game,
    ) {
        match reason {
            CloseReason::OtherSetup(_) => channel.send(&ToClient::OtherSetup(game.world.setup())),
            _ => channel.send(&ToClient::Closed(reason.clone())),
        }
        channel.close();
        game.stats.count(channel.take_traffic());
        if let Some(session) = session.filter(|_| !reason.keeps_session() && reason != CloseReason::Displaced)
        {
            game.remove_player(session);
        }
        self.closed.push((session, reason));
    }
}

//! Connections that have yet to say who they are, and the judging of what they say.

use std::cell::Cell;
use std::fmt;
use std::time::Duration;

use clutch::SessionId;
use subtle::ConstantTimeEq;

use super::game::Game;
use crate::close_reason::{CloseReason, violation};
use crate::protocol::bytes::{parse, take};
use crate::protocol::channel::Channel;
use crate::protocol::message::{Hello, MAGIC, Preamble, Purpose, Resume, Role, Secret, TOKEN_LIMIT, VERSION};

const HELLO_LIMIT: usize = TOKEN_LIMIT + 256;

/// A client that asks to come in, as [`Server::admit`](crate::Server::admit) sees it.
pub struct Request<'a> {
    token: &'a [u8],
    purpose: Purpose,
    session: Option<SessionId>,
    refusal: Cell<String>,
}

impl<'a> Request<'a> {
    /// What the client gave to [`ClientConfig::token`](crate::ClientConfig::token).
    pub fn token(&self) -> &'a [u8] {
        self.token
    }

    /// Whether it wants to play or to watch.
    pub fn role(&self) -> Role {
        self.purpose.role()
    }

    /// Whether it is a [`Replica`](crate::Replica). Any other client will see the whole world.
    pub fn is_replica(&self) -> bool {
        self.purpose.is_replica()
    }

    /// The session that it wants back, if it is reconnecting. It has shown that session's secret.
    pub fn session(&self) -> Option<SessionId> {
        self.session
    }

    /// Gives `false`, and has the client told why: `is_current || request.refuse("update your game")`.
    #[must_use = "return it from the test"]
    pub fn refuse(&self, why: impl Into<String>) -> bool {
        self.refusal.set(why.into());
        false
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("role", &self.role())
            .field("is_replica", &self.is_replica())
            .field("session", &self.session)
            .finish_non_exhaustive()
    }
}

pub(super) type Admit = Box<dyn FnMut(&Request<'_>) -> bool + Send>;

pub(super) struct Newcomer {
    pub(super) channel: Channel,
    pub(super) since: Duration,
}

impl Newcomer {
    /// Its first message, once that is whole.
    pub(super) fn hello(&mut self, now: Duration, timeout: Duration) -> Result<Option<Vec<u8>>, CloseReason> {
        let filled = self.channel.fill(HELLO_LIMIT);
        match self.channel.next_message(HELLO_LIMIT)? {
            None if filled.map(|_| now.saturating_sub(self.since) >= timeout)? => Err(CloseReason::TimedOut),
            hello => Ok(hello),
        }
    }
}

/// A client that asks to come in, and speaks this protocol for this game.
pub(super) struct Applicant<'a> {
    pub(super) purpose: Purpose,
    pub(super) token: &'a [u8],
    pub(super) resume: Option<Resume>,
    /// The session whose secret it has shown.
    pub(super) session: Option<SessionId>,
}

impl Applicant<'_> {
    /// Asks the game's own test.
    pub(super) fn ask(&self, admit: &mut Admit) -> Result<(), CloseReason> {
        let request = Request {
            token: self.token,
            purpose: self.purpose,
            session: self.session,
            refusal: Cell::default(),
        };
        if admit(&request) { Ok(()) } else { Err(CloseReason::Refused(request.refusal.take())) }
    }
}

/// Reads a first message.
pub(super) fn read_hello<'a>(mut bytes: &'a [u8], game: &Game) -> Result<Applicant<'a>, CloseReason> {
    match take(&mut bytes) {
        Ok(Preamble { magic: MAGIC, version: VERSION }) => {}
        Ok(Preamble { magic: MAGIC, version }) => {
            return Err(CloseReason::OtherProtocol { server: VERSION, client: version });
        }
        _ => return Err(violation("this is not a clutch-net client")),
    }
    let Hello { setup, purpose, token, resume } = parse(bytes)?;
    // This comes first, since the answer to another set-up shows the server's, with the arguments of its systems.
    if game.config.replicas_only && !purpose.is_replica() {
        return Err(CloseReason::ReplicasOnly);
    }
    if !purpose.is_replica() && setup != game.world.setup().digest() {
        return Err(CloseReason::OtherSetup("the digests of the set-ups differ".into()));
    }
    let shown = resume.filter(|_| purpose.role() == Role::Player).map(|resume| resume.secret);
    let mut staying = game.players.iter().filter(|(_, player)| !player.is_leaving);
    let session = shown.and_then(|shown| staying.find(|(_, player)| is_same(&player.secret, &shown)));
    let session = session.map(|(&session, _)| session);
    match session {
        None if resume.is_some_and(|resume| resume.has_session) => Err(CloseReason::SessionEnded),
        _ => Ok(Applicant { purpose, token, resume, session }),
    }
}

/// Compares secrets in a time that does not tell how much of a guess was right.
pub(super) fn is_same(a: &Secret, b: &Secret) -> bool {
    a.ct_eq(b).into()
}

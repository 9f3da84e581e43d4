//! Connections that have yet to say who they are, and the judging of what they say.

use std::fmt;
use std::time::Duration;

use clutch::SessionId;
use subtle::ConstantTimeEq;

use super::game::Game;
use crate::close_reason::{CloseReason, violation};
use crate::protocol::bytes::{parse, take};
use crate::protocol::channel::Channel;
use crate::protocol::message::{Hello, MAGIC, Preamble, Role, Secret, TOKEN_LIMIT, VERSION};

const HELLO_LIMIT: usize = TOKEN_LIMIT + 256;

/// A client that asks to come in, as [`Server::admit`](crate::Server::admit) sees it.
pub struct Request<'a> {
    token: &'a [u8],
    role: Role,
    session: Option<SessionId>,
}

impl<'a> Request<'a> {
    /// What the client gave to [`ClientConfig::token`](crate::ClientConfig::token).
    pub fn token(&self) -> &'a [u8] {
        self.token
    }

    /// Whether it wants to play or to watch.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The session that it wants back, if it is reconnecting. It has shown that session's secret.
    pub fn session(&self) -> Option<SessionId> {
        self.session
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("role", &self.role)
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

/// A client that may come in.
pub(super) struct Admitted {
    pub(super) role: Role,
    /// The secret that it has shown, which may be that of an older connection.
    pub(super) shown: Option<Secret>,
    /// The session that has that secret.
    pub(super) session: Option<SessionId>,
}

/// Judges a first message. `is_full` says whether there is no room for a client that is not here already.
pub(super) fn judge(
    mut bytes: &[u8],
    game: &Game,
    is_full: bool,
    admit: &mut Admit,
) -> Result<Admitted, CloseReason> {
    match take(&mut bytes) {
        Ok(Preamble { magic: MAGIC, version: VERSION }) => {}
        Ok(Preamble { magic: MAGIC, version }) => {
            return Err(CloseReason::OtherProtocol { server: VERSION, client: version });
        }
        _ => return Err(violation("this is not a clutch-net client")),
    }
    let Hello { setup, role, token, resume } = parse(bytes)?;
    if setup != game.world.setup().digest() {
        return Err(CloseReason::OtherSetup("the digests of the set-ups differ".into()));
    }
    let resume = resume.filter(|_| role == Role::Player);
    let shown = resume.map(|resume| resume.secret);
    let mut staying = game.players.iter().filter(|(_, player)| !player.is_leaving);
    let session = shown.and_then(|shown| staying.find(|(_, player)| is_same(&player.secret, &shown)));
    let session = session.map(|(&session, _)| session);
    match session {
        None if resume.is_some_and(|resume| resume.has_session) => Err(CloseReason::SessionEnded),
        None if is_full => Err(CloseReason::Full),
        _ if admit(&Request { token, role, session }) => Ok(Admitted { role, shown, session }),
        _ => Err(CloseReason::Refused),
    }
}

/// Compares secrets in a time that does not tell how much of a guess was right.
pub(super) fn is_same(a: &Secret, b: &Secret) -> bool {
    a.ct_eq(b).into()
}

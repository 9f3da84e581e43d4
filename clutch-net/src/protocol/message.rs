//! The messages of the stream, and the headers of datagrams. The order of fields and variants is the format.

use std::time::Duration;

use clutch::{SessionId, Setup};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::log::Ack;
use crate::close_reason::CloseReason;

pub(crate) const MAGIC: [u8; 6] = *b"clutch";
pub(crate) const VERSION: u32 = 1;
/// The most bytes in one message to a client. The server keeps its frames well within it.
pub(crate) const MESSAGE_LIMIT: usize = 16 << 20;
pub(crate) const TOKEN_LIMIT: usize = 8 << 10;
/// Each side sends a datagram at least this often, even if no tick has passed.
pub(crate) const KEEP_ALIVE: Duration = Duration::from_millis(100);

pub(crate) type Secret = [u8; 16];

/// What a client comes for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Role {
    /// It has a session, and sends commands.
    Player,
    /// It only watches.
    Spectator,
}

/// How a client's first message begins in every version of the protocol. A [`Hello`] follows.
#[derive(Serialize, Deserialize)]
pub(crate) struct Preamble {
    pub(crate) magic: [u8; 6],
    pub(crate) version: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Hello<'a> {
    /// The digest of the client's `Setup`. A replica's does not matter.
    pub(crate) setup: u64,
    pub(crate) purpose: Purpose,
    #[serde(borrow)]
    pub(crate) token: &'a Bytes,
    pub(crate) resume: Option<Resume>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Player,
    Spectator,
    Replica {
        role: Role,
        /// On a reconnect, the first tick whose events it lacks.
        events_from: Option<u64>,
    },
}

impl Purpose {
    pub(crate) fn role(self) -> Role {
        match self {
            Self::Player => Role::Player,
            Self::Spectator => Role::Spectator,
            Self::Replica { role, .. } => role,
        }
    }

    pub(crate) fn is_replica(self) -> bool {
        matches!(self, Self::Replica { .. })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Resume {
    pub(crate) secret: Secret,
    /// Whether the client has heard of its session. If not, it will take a new one.
    pub(crate) has_session: bool,
    /// Counts the client's reconnects, so that one which it has given up cannot displace a later one.
    pub(crate) attempt: u64,
}

/// What a client sends after its first message.
#[derive(Serialize, Deserialize)]
pub(crate) enum ToServer<'a> {
    Records {
        first: u64,
        #[serde(borrow)]
        records: &'a Bytes,
    },
    /// It has had all of a save, or is a replica and has had the welcome. After the first, its session joins.
    Loaded,
    /// Its checksum differs.
    Repair,
    /// The session leaves. If that is because of a fault, the text describes it.
    Goodbye(Option<&'a str>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToClient<'a> {
    /// It is the first variant in every version, so that any client understands `OtherProtocol`.
    Closed(CloseReason),
    /// A refusal, with the server's set-up so that the client can name the difference.
    OtherSetup(Setup),
    Welcome(Welcome),
    /// A save of `len` bytes follows in chunks, and the frames go on from `tick` at the latest.
    Save {
        tick: u64,
        len: u64,
    },
    Chunk(#[serde(borrow)] &'a Bytes),
    Joined(SessionId),
    Records {
        first: u64,
        #[serde(borrow)]
        records: &'a Bytes,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Welcome {
    pub(crate) rules: Rules,
    pub(crate) secret: Secret,
    /// The first of the client's commands that the server lacks.
    pub(crate) next_seq: u64,
}

/// The settings of the server that a client must keep to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Rules {
    pub(crate) tick_rate: u32,
    /// The most bytes in one command, with its name and shape.
    pub(crate) command_bytes: u32,
    /// How many of a session's commands may have been sent and not yet run.
    pub(crate) waiting_commands: u32,
    /// How many ticks ahead of the server a command may be.
    pub(crate) lead: u32,
}

impl Rules {
    pub(crate) const MAX_TICK_RATE: u32 = 1000;

    /// How many bytes of a session's commands may have been sent and not yet run.
    pub(crate) fn waiting_bytes(&self) -> usize {
        (self.command_bytes as usize).saturating_mul(4)
    }
}

/// The start of a client's datagram. Records fill the rest.
#[derive(Serialize, Deserialize)]
pub(crate) struct ClientHeader {
    pub(crate) ack: Ack,
    pub(crate) first: u64,
    /// Counts the client's datagrams, for the [`Echo`].
    pub(crate) probe: u64,
}

/// The start of a server's datagram. Records fill the rest.
#[derive(Serialize, Deserialize)]
pub(crate) struct ServerHeader {
    pub(crate) ack: Ack,
    pub(crate) first: u64,
    pub(crate) echo: Option<Echo>,
}

/// When one of the client's datagrams arrived.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Echo {
    pub(crate) probe: u64,
    /// The first tick that its commands could still run in.
    pub(crate) tick: u64,
    /// How long the server has had it.
    pub(crate) held_ms: u32,
}

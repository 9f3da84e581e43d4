//! The protocol written out by hand from `docs/protocol.md`, for peers that do what no real one would.

use clutch::{AnyInput, EncodedCommand, Input, World};
use clutch_net::{CloseReason, Transport};
use serde::Serialize;

/// The numbers of the variants.
pub mod to_server {
    pub const RECORDS: u8 = 0;
    pub const LOADED: u8 = 1;
    pub const REPAIR: u8 = 2;
    pub const GOODBYE: u8 = 3;
}

pub mod to_client {
    pub const CLOSED: u8 = 0;
    pub const WELCOME: u8 = 2;
    pub const SAVE: u8 = 3;
    pub const CHUNK: u8 = 4;
    pub const JOINED: u8 = 5;
    pub const RECORDS: u8 = 6;
}

pub const SEND: u8 = 0;
pub const HOLD: u8 = 1;

pub fn bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("it is plain data")
}

/// A player's first message. `resume` is a secret, and whether it has a session.
pub fn hello(world: &World, resume: Option<([u8; 16], bool)>) -> Vec<u8> {
    let resume = resume.map(|(secret, has_session)| (secret, has_session, 1_u64));
    bytes(&(*b"clutch", 1_u32, world.setup().digest(), 0_u8, "", resume))
}

/// The first message of a replica that plays.
pub fn replica_hello() -> Vec<u8> {
    bytes(&(*b"clutch", 1_u32, 0_u64, (2_u8, 0_u8, None::<u64>), "", None::<()>))
}

/// The items of an update.
pub mod item {
    use super::bytes;

    const fn tag(number: u8) -> u8 {
        number << 2 | 3
    }

    pub const COMPONENT: u8 = 0;
    pub const RELATION: u8 = 3;

    pub fn name_type(kind: u8, name: &str) -> Vec<u8> {
        bytes(&(tag(0), kind, name))
    }

    /// `ops` has their count, the ops and then their deltas.
    pub fn spawn(gap: u64, generation: u64, ops: &[u8]) -> Vec<u8> {
        [&bytes(&(gap << 2 | 2, generation << 1)), ops].concat()
    }

    pub fn change(gap: u64, ops: &[u8]) -> Vec<u8> {
        [&bytes(&(gap << 2 | 1)), ops].concat()
    }

    /// The op that gives a type's whole value with a new shape, and its delta.
    pub fn whole(ty: u8, shape: &[u8], value: &[u8]) -> Vec<u8> {
        bytes(&(ty << 3 | 4 | 1, 0_u8, shape, value))
    }

    pub fn despawn(slot: u32) -> Vec<u8> {
        bytes(&(tag(1), 1_u8, slot))
    }

    pub fn link(child: u32, parent: u32) -> Vec<u8> {
        bytes(&(tag(4), child, parent, 1_u8))
    }

    /// An edge of the first type, whose value is a small `u32`.
    pub fn edge(source: u32, target: u32) -> Vec<u8> {
        [bytes(&(tag(6), source, target)), whole(0, &[0, 5], &[1]), vec![1, 1]].concat()
    }
}

/// A record of a replica's log, with its length in front, that holds a whole update of one tick.
pub fn update(items: &[u8]) -> Vec<u8> {
    bytes(&[&[0, 1, 1], items].concat())
}

/// A welcome at 60 ticks a second.
pub fn welcome() -> Vec<u8> {
    bytes(&(to_client::WELCOME, (60_u32, 65_536_u32, 1024_u32, 1024_u32), [7_u8; 16], 0_u64))
}

pub fn encode(command: impl Input) -> EncodedCommand {
    World::new().encode_command(&AnyInput::new(command)).expect("it can be encoded")
}

/// One record of a client's log, with its length in front, and with a format that is new.
pub fn record(tick: u64, action: u8, command: &EncodedCommand) -> Vec<u8> {
    bytes(&bytes(&(tick, action, 1_u8, command.name, &command.shape, &command.value)))
}

/// A client's datagram that acknowledges the frames before `ack`.
pub fn client_datagram(ack: u64, first: u64, records: &[u8]) -> Vec<u8> {
    [&bytes(&(ack, false, first, 0_u64)), records].concat()
}

pub type Misdeed<'a> = &'a dyn Fn(&mut Raw);

/// One end of a link.
pub struct Raw {
    pub link: Box<dyn Transport>,
    received: Vec<u8>,
    /// The messages that have come.
    pub messages: Vec<Vec<u8>>,
}

impl Raw {
    pub fn new(link: impl Transport) -> Self {
        Self { link: Box::new(link), received: Vec::new(), messages: Vec::new() }
    }

    pub fn send(&mut self, message: &[u8]) {
        self.link.write(&[&(message.len() as u32).to_le_bytes(), message].concat());
    }

    pub fn receive(&mut self) {
        while self.link.read(&mut self.received, usize::MAX).is_ok_and(|count| count > 0) {}
        while let Some((&len, rest)) = self.received.split_first_chunk()
            && let Some(message) = rest.get(..u32::from_le_bytes(len) as usize)
        {
            self.messages.push(message.to_vec());
            self.received.drain(..4 + u32::from_le_bytes(len) as usize);
        }
    }

    /// The first message of a kind that has come, without its number.
    pub fn find(&mut self, kind: u8) -> Option<&[u8]> {
        self.receive();
        self.messages.iter().find_map(|message| message.strip_prefix(&[kind]))
    }

    /// Why the server has closed it.
    pub fn close_reason(&mut self) -> Option<CloseReason> {
        self.find(to_client::CLOSED).map(|reason| postcard::from_bytes(reason).expect("it is a reason"))
    }
}

//! Commands as bytes. A command's format is sent once, and after that goes by a number.

use std::sync::Arc;

use clutch::{AnyInput, Error, World};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use crate::close_reason::{CloseReason, violation};

const SLOTS: usize = 128;
/// A larger format is sent every time, so that the table stays small.
const KEPT_FORMAT_LIMIT: usize = 8 << 10;

/// The part of a command's encoding that seldom changes.
#[derive(PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Format {
    /// The stable name of its type.
    pub(crate) name: String,
    #[serde(with = "serde_bytes")]
    shape: Vec<u8>,
}

impl Format {
    fn len(&self) -> usize {
        self.name.len() + self.shape.len()
    }
}

/// A command, both as it travels and as it runs.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Command {
    pub(crate) format: Arc<Format>,
    #[serde(with = "serde_bytes")]
    value: Vec<u8>,
    /// What the bytes decode to. It is `None` if this world has no such type, so that no system reads it.
    #[serde(skip)]
    pub(crate) input: Option<AnyInput>,
}

impl Command {
    /// Encodes a command. What runs is the value read back, so that serde's losses are the same everywhere.
    pub(crate) fn encode(input: &AnyInput, world: &World) -> Result<Self, Error> {
        let encoded = world.encode_command(input)?;
        let format = Arc::new(Format { name: encoded.name.to_owned(), shape: encoded.shape });
        Self { format, value: encoded.value, input: None }.decoded(world)
    }

    /// Fills in `input` from the bytes.
    pub(crate) fn decoded(self, world: &World) -> Result<Self, Error> {
        Ok(Self { input: world.decode_command(&self.format.name, &self.format.shape, &self.value)?, ..self })
    }

    pub(crate) fn len(&self) -> usize {
        self.format.len() + self.value.len()
    }
}

/// What a session does with one of its numbers.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Action {
    /// A command for one tick.
    Send(Arc<Command>),
    /// A command for every tick from now on, in place of the last of its type.
    Hold(Arc<Command>),
    /// The end of holding the type that has this format.
    Release(Arc<Format>),
    /// The number of a command that was dropped.
    Skip,
}

impl Action {
    pub(crate) fn command(&self) -> Option<&Command> {
        match self {
            Self::Send(command) | Self::Hold(command) => Some(command),
            Self::Release(_) | Self::Skip => None,
        }
    }

    /// Decodes the command of an action that has just been deserialized.
    pub(crate) fn decode(&mut self, world: &World) -> Result<(), Error> {
        if let Self::Send(command) | Self::Hold(command) = self {
            *command = Arc::new(Command::clone(command).decoded(world)?);
        }
        Ok(())
    }

    /// What it counts for in the limits on bytes.
    pub(crate) fn len(&self) -> usize {
        self.command().map_or(0, Command::len)
    }
}

/// One record of a client's log. Its number there is the command's `seq`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record<'a> {
    /// The tick in which the client predicted it.
    pub(crate) tick: u64,
    #[serde(borrow)]
    pub(crate) action: WireAction<'a>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum WireAction<'a> {
    Send(#[serde(borrow)] WireCommand<'a>),
    Hold(WireCommand<'a>),
    Release(WireFormat<'a>),
    Skip,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct WireCommand<'a> {
    format: WireFormat<'a>,
    #[serde(borrow)]
    value: &'a Bytes,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum WireFormat<'a> {
    Slot(u8),
    New { name: &'a str, shape: &'a Bytes },
}

/// The formats that a log has carried lately. Its writer and its reader each keep one, and change it alike.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Formats {
    slots: Vec<Arc<Format>>,
    /// The slot that is replaced next, once all are in use.
    oldest: u8,
}

impl Formats {
    fn keep(&mut self, format: &Arc<Format>) {
        if format.len() > KEPT_FORMAT_LIMIT {
            return;
        }
        if self.slots.len() < SLOTS {
            self.slots.push(Arc::clone(format));
        } else {
            let oldest = usize::from(self.oldest) % SLOTS;
            self.slots[oldest] = Arc::clone(format);
            self.oldest = oldest as u8 + 1;
        }
    }

    fn write_format<'a>(&mut self, format: &'a Arc<Format>) -> WireFormat<'a> {
        if let Some(slot) = self.slots.iter().position(|known| known == format) {
            return WireFormat::Slot(slot as u8);
        }
        self.keep(format);
        WireFormat::New { name: &format.name, shape: Bytes::new(&format.shape) }
    }

    fn read_format(&mut self, format: WireFormat<'_>) -> Result<Arc<Format>, CloseReason> {
        match format {
            WireFormat::Slot(slot) => {
                self.slots.get(usize::from(slot)).cloned().ok_or_else(|| violation("a format was never sent"))
            }
            WireFormat::New { name, shape } => {
                let format = Arc::new(Format { name: name.to_owned(), shape: shape.to_vec() });
                self.keep(&format);
                Ok(format)
            }
        }
    }

    pub(crate) fn write_command<'a>(&mut self, command: &'a Command) -> WireCommand<'a> {
        WireCommand { format: self.write_format(&command.format), value: Bytes::new(&command.value) }
    }

    /// Decodes a command, unless it has more than `limit` bytes.
    pub(crate) fn read_command(
        &mut self,
        wire: WireCommand<'_>,
        world: &World,
        limit: usize,
    ) -> Result<Arc<Command>, CloseReason> {
        let command =
            Command { format: self.read_format(wire.format)?, value: wire.value.to_vec(), input: None };
        if command.len() > limit {
            return Err(violation(format!(
                "a command has {} bytes, and the limit is {limit}",
                command.len()
            )));
        }
        command.decoded(world).map(Arc::new).map_err(violation)
    }

    pub(crate) fn write<'a>(&mut self, action: &'a Action) -> WireAction<'a> {
        match action {
            Action::Send(command) => WireAction::Send(self.write_command(command)),
            Action::Hold(command) => WireAction::Hold(self.write_command(command)),
            Action::Release(format) => WireAction::Release(self.write_format(format)),
            Action::Skip => WireAction::Skip,
        }
    }

    pub(crate) fn read(
        &mut self,
        wire: WireAction<'_>,
        world: &World,
        limit: usize,
    ) -> Result<Action, CloseReason> {
        Ok(match wire {
            WireAction::Send(command) => Action::Send(self.read_command(command, world, limit)?),
            WireAction::Hold(command) => Action::Hold(self.read_command(command, world, limit)?),
            WireAction::Release(format) => Action::Release(self.read_format(format)?),
            WireAction::Skip => Action::Skip,
        })
    }
}

/// Counts one session's one-off commands in one tick, against each type's `per_tick`.
#[derive(Default)]
pub(crate) struct Quota(Vec<(std::any::TypeId, u32)>);

impl Quota {
    /// Whether the tick has room for `action`, which then takes it.
    pub(crate) fn take(&mut self, action: &Action) -> bool {
        let input = action.command().and_then(|command| command.input.as_ref());
        let Some((ty, limit)) = input.and_then(|input| Some((input.input_type(), input.per_tick()?))) else {
            return true;
        };
        match self.0.iter_mut().find(|(counted, _)| *counted == ty) {
            Some((_, count)) if *count >= limit => return false,
            Some((_, count)) => *count += 1,
            None => self.0.push((ty, 1)),
        }
        true
    }
}

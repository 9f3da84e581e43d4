//! One record of the server's log: what changes in one tick, and the checksum after it.

use std::sync::Arc;

use clutch::{SessionId, World};
use serde::{Deserialize, Serialize};

use super::bytes::{put, take};
use super::command::{Action, Command, Formats, WireAction, WireCommand};
use crate::close_reason::CloseReason;

/// Something that happens to a session in a tick. Held input that merely goes on is no change.
#[derive(Clone)]
pub(crate) struct Change {
    pub(crate) session: SessionId,
    pub(crate) kind: ChangeKind,
}

#[derive(Clone)]
pub(crate) enum ChangeKind {
    Join,
    Leave,
    /// Its held input stops, because its client is silent.
    Lapse,
    Resume,
    /// The next record of its client's log.
    Act {
        client_tick: u64,
        action: Action,
    },
    /// A command from the server's own inbox, which numbers them itself.
    Local {
        seq: u64,
        client_tick: Option<u64>,
        command: Arc<Command>,
    },
}

#[derive(Serialize, Deserialize)]
struct WireChange<'a> {
    slot: u32,
    generation: u32,
    #[serde(borrow)]
    kind: WireKind<'a>,
}

#[derive(Serialize, Deserialize)]
enum WireKind<'a> {
    Join,
    Leave,
    Lapse,
    Resume,
    Act {
        /// The frame's tick less the client's.
        lateness: i64,
        #[serde(borrow)]
        action: WireAction<'a>,
    },
    Local {
        seq: u64,
        client_tick: Option<u64>,
        command: WireCommand<'a>,
    },
}

pub(crate) struct Frame {
    pub(crate) changes: Vec<Change>,
    /// The low half of the checksum. A desync lasts, so one that slips by in a tick is caught in the next.
    pub(crate) check: u32,
}

impl Frame {
    pub(crate) fn check_of(checksum: u64) -> u32 {
        checksum as u32
    }

    pub(crate) fn write(&self, tick: u64, formats: &mut Formats) -> Vec<u8> {
        let mut out = self.check.to_le_bytes().to_vec();
        for Change { session, kind } in &self.changes {
            let kind = match kind {
                ChangeKind::Join => WireKind::Join,
                ChangeKind::Leave => WireKind::Leave,
                ChangeKind::Lapse => WireKind::Lapse,
                ChangeKind::Resume => WireKind::Resume,
                ChangeKind::Act { client_tick, action } => WireKind::Act {
                    lateness: tick.wrapping_sub(*client_tick).cast_signed(),
                    action: formats.write(action),
                },
                &ChangeKind::Local { seq, client_tick, ref command } => {
                    WireKind::Local { seq, client_tick, command: formats.write_command(command) }
                }
            };
            put(&mut out, &WireChange { slot: session.slot(), generation: session.generation(), kind });
        }
        out
    }

    pub(crate) fn read(
        mut bytes: &[u8],
        tick: u64,
        formats: &mut Formats,
        world: &World,
    ) -> Result<Self, CloseReason> {
        let (check, mut changes) = (u32::from_le_bytes(take(&mut bytes)?), Vec::new());
        while !bytes.is_empty() {
            let WireChange { slot, generation, kind } = take(&mut bytes)?;
            let kind = match kind {
                WireKind::Join => ChangeKind::Join,
                WireKind::Leave => ChangeKind::Leave,
                WireKind::Lapse => ChangeKind::Lapse,
                WireKind::Resume => ChangeKind::Resume,
                WireKind::Act { lateness, action } => ChangeKind::Act {
                    client_tick: tick.wrapping_sub(lateness.cast_unsigned()),
                    action: formats.read(action, world, usize::MAX)?,
                },
                WireKind::Local { seq, client_tick, command } => ChangeKind::Local {
                    seq,
                    client_tick,
                    command: formats.read_command(command, world, usize::MAX)?,
                },
            };
            changes.push(Change { session: SessionId::with_generation(slot, generation), kind });
        }
        Ok(Self { changes, check })
    }
}

//! A tick's input as a version 1 tape holds it. Its values stay CBOR.

use serde::Deserialize;

use super::codec::EncodedCommands;
use super::saved::SavedInput;
use crate::codec::cbor::ByteString;
use crate::codec::{CBOR_SHAPE, Put, with_names};
use crate::session_id::SessionId;

/// `[session, seq, client tick, value]`.
type Command<'a> = (SessionId, u64, Option<u64>, ByteString<'a>);

/// `[joins, leaves, batches]`, with each batch after the stable name of its type.
#[derive(Deserialize)]
pub(crate) struct OldInput<'a>(
    Vec<SessionId>,
    Vec<SessionId>,
    #[serde(borrow)] Vec<(String, Vec<Command<'a>>)>,
);

impl OldInput<'_> {
    /// Gives none if its types, or the sessions of one, are out of order.
    pub(crate) fn upgrade(self) -> Option<SavedInput> {
        let Self(joins, leaves, batches) = self;
        let is_ordered = batches.is_sorted_by(|a, b| a.0 < b.0)
            && batches.iter().all(|(_, commands)| commands.is_sorted_by_key(|command| command.0));
        let batches = batches.into_iter().map(|(name, commands)| {
            let mut values = Vec::new();
            commands.iter().for_each(|(.., value)| values.put_sized(&value.0));
            let senders = commands.iter().map(|&(session, seq, client_tick, _)| (session, seq, client_tick));
            (name, EncodedCommands { senders: senders.collect(), shape: with_names(&[], CBOR_SHAPE), values })
        });
        is_ordered.then(|| SavedInput { joins, leaves, batches: batches.collect() })
    }
}

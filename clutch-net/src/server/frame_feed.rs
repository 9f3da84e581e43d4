//! What a client that predicts is sent: saves, and the frame of every tick.

use std::sync::Arc;
use std::time::Duration;

use serde_bytes::Bytes;

use super::allowance::Allowance;
use super::game::Game;
use super::saves::Save;
use crate::close_reason::{CloseReason, violation};
use crate::protocol::channel::Channel;
use crate::protocol::log::{Ack, Sender};
use crate::protocol::message::ToClient;

const CHUNK: usize = 16 << 10;
const REPAIRS_PER_SECOND: f64 = 0.1;

/// How far a save for this client has got.
enum Transfer {
    None,
    /// It waits for the save that is being made.
    Making,
    Sending {
        save: Arc<Save>,
        sent: usize,
    },
    /// All is sent, and the client has not said that it is done.
    Loading,
}

pub(super) struct FrameFeed {
    /// It is absent until a save says where the frames begin.
    sender: Option<Sender>,
    needs_save: bool,
    transfer: Transfer,
    /// When the present need of a save arose.
    transfer_since: Duration,
    repairs: Allowance,
}

impl FrameFeed {
    pub(super) fn new(now: Duration, game: &Game) -> Self {
        let repairs = Allowance::new(game.config.repair_limit.into(), REPAIRS_PER_SECOND);
        Self { sender: None, needs_save: true, transfer: Transfer::None, transfer_since: now, repairs }
    }

    pub(super) fn earn(&mut self, elapsed: Duration) {
        self.repairs.earn(elapsed);
    }

    pub(super) fn acknowledge(&mut self, ack: Ack, game: &Game) -> Result<(), CloseReason> {
        game.frames.check(ack).map(|()| self.sender.iter_mut().for_each(|sender| sender.acknowledge(ack)))
    }

    pub(super) fn on_loaded(&mut self, now: Duration) -> Result<(), CloseReason> {
        if !matches!(self.transfer, Transfer::Loading) {
            return Err(violation("the client has loaded a save that was not sent"));
        }
        (self.transfer, self.transfer_since) = (Transfer::None, now);
        Ok(())
    }

    pub(super) fn on_repair(&mut self, now: Duration) -> Result<(), CloseReason> {
        if !self.repairs.spend(1) {
            return Err(CloseReason::KeepsDiffering);
        }
        self.need_save(now);
        Ok(())
    }

    pub(super) fn has_timed_out(&self, now: Duration, game: &Game) -> bool {
        let config = &game.config;
        let unacknowledged = self.sender.as_ref().map_or(0, |sender| game.frames.end() - sender.acked());
        unacknowledged > config.ticks_in(config.patience().saturating_add(config.history))
            || (self.is_transferring() && now.saturating_sub(self.transfer_since) >= config.join_timeout)
    }

    fn is_transferring(&self) -> bool {
        self.needs_save || !matches!(self.transfer, Transfer::None)
    }

    fn need_save(&mut self, now: Duration) {
        if !self.is_transferring() {
            self.transfer_since = now;
        }
        self.needs_save = true;
    }

    pub(super) fn wants_save(&self) -> bool {
        self.needs_save && matches!(self.transfer, Transfer::None)
    }

    /// Puts it down for the save that is about to be made, if it wants one.
    pub(super) fn claim_save(&mut self) {
        if self.wants_save() {
            (self.needs_save, self.transfer) = (false, Transfer::Making);
        }
    }

    pub(super) fn holds_save(&self) -> bool {
        matches!(self.transfer, Transfer::Sending { .. })
    }

    pub(super) fn awaits_save(&self) -> bool {
        matches!(self.transfer, Transfer::Making)
    }

    /// Begins to send a save. The frames before it go first if they can, so that a client that differs can
    /// reach the same tick and compare.
    pub(super) fn send_save(&mut self, save: &Arc<Save>, channel: &mut Channel, game: &Game) {
        let sender = self.sender.get_or_insert_with(|| Sender::starting_at(save.tick));
        sender.owe(save.tick);
        if sender.is_stranded(&game.frames) {
            *sender = Sender::starting_at(save.tick);
        }
        self.stream_frames(channel, game, true);
        channel.send(&ToClient::Save { tick: save.tick, len: save.bytes.len() as u64 });
        self.transfer = Transfer::Sending { save: Arc::clone(save), sent: 0 };
    }

    /// While a save is on its way, the frames go with it on the stream. One that was sent again would wait behind
    /// the save, by when the next that the client lacks might be forgotten.
    pub(super) fn keep_frames_with_save(&mut self, game: &Game) {
        if let (Transfer::Sending { .. } | Transfer::Loading, Some(sender)) =
            (&self.transfer, &mut self.sender)
        {
            sender.owe(game.frames.end());
        }
    }

    /// Appends the frames for the next datagram to `out`, and gives the number of the first.
    pub(super) fn next_datagram(&mut self, game: &Game, out: &mut Vec<u8>) -> u64 {
        let frames = self.sender.as_mut().map_or(0..0, |sender| sender.next_datagram(&game.frames));
        game.frames.write(frames.clone(), out);
        frames.start
    }

    /// Sends what the stream has to carry. A save for a client that is not listening would be stale by the time
    /// that it is back.
    pub(super) fn stream(&mut self, now: Duration, is_listening: bool, channel: &mut Channel, game: &Game) {
        if is_listening
            && self.sender.take_if(|sender| sender.is_stranded(&game.frames)).is_some()
            && !self.awaits_save()
        {
            self.need_save(now);
        }
        self.stream_frames(channel, game, false);
        while let Transfer::Sending { save, sent } = &mut self.transfer
            && channel.has_room()
        {
            let chunk = &save.bytes[*sent..save.bytes.len().min(*sent + CHUNK)];
            channel.send(&ToClient::Chunk(Bytes::new(chunk)));
            *sent += chunk.len();
            if *sent == save.bytes.len() {
                self.transfer = Transfer::Loading;
            }
        }
    }

    /// Sends the frames that the stream owes: all of them, or as many as the client keeps up with.
    fn stream_frames(&mut self, channel: &mut Channel, game: &Game, all: bool) {
        while (all || channel.has_room())
            && let Some((first, records)) =
                self.sender.as_mut().and_then(|sender| sender.next_message(&game.frames))
        {
            channel.send(&ToClient::Records { first, records: Bytes::new(&records) });
        }
    }

    /// Sends every frame that the client may lack, so that it sees the game to its end.
    pub(super) fn finish(&mut self, channel: &mut Channel, game: &Game) {
        if let Some(sender) = &mut self.sender {
            sender.owe(game.frames.end());
        }
        self.stream_frames(channel, game, false);
    }
}

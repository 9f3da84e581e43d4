//! Getting the saves that a client starts from.

use clutch::World;

use super::timeline::{Standing, Timeline};
use crate::close_reason::{CloseReason, one_line, violation};
use crate::protocol::log::Receiver;
use crate::protocol::message::{Role, ToClient, ToServer};
use crate::protocol::save;
use crate::uplink::{Account, Connection, Follower, TICK_LIMIT, out_of_turn};

/// How far the saves of one connection have got.
#[derive(Default)]
pub(super) struct Downloads {
    current: Option<Download>,
    has_asked_for_repair: bool,
}

struct Download {
    tick: u64,
    missing: usize,
    /// It is absent if the save turned out not to be needed.
    bytes: Option<Vec<u8>>,
}

impl Downloads {
    pub(super) fn ask_for_repair(&mut self, connection: &mut Connection) {
        if connection.is_welcome() && !std::mem::replace(&mut self.has_asked_for_repair, true) {
            connection.tell(&ToServer::Repair);
        }
    }
}

/// The parts of a client that a save concerns.
pub(super) struct Downloader<'a> {
    pub(super) world: &'a mut World,
    pub(super) timeline: &'a mut Timeline,
    pub(super) downloads: &'a mut Downloads,
}

impl Follower for Downloader<'_> {
    fn account(&mut self) -> &mut Account {
        &mut self.timeline.account
    }

    fn on_message(&mut self, message: ToClient<'_>, connection: &mut Connection) -> Result<(), CloseReason> {
        match message {
            ToClient::OtherSetup(theirs) if !connection.is_welcome() => {
                let difference = theirs.difference_between(&self.world.setup(), ["the server", "the client"]);
                Err(CloseReason::OtherSetup(one_line(&difference.unwrap_or_default())))
            }
            ToClient::Save { tick, len } if connection.is_welcome() && self.downloads.current.is_none() => {
                self.on_save(tick, len, connection)
            }
            ToClient::Chunk(chunk) if connection.is_welcome() => self.on_chunk(chunk, connection),
            _ => Err(out_of_turn()),
        }
    }

    fn is_waiting(&self) -> bool {
        let has_joined =
            self.timeline.account.config.role == Role::Spectator || self.timeline.seat().is_some();
        self.timeline.standing != Standing::Following || !has_joined
    }
}

impl Downloader<'_> {
    fn on_save(&mut self, tick: u64, len: u64, connection: &mut Connection) -> Result<(), CloseReason> {
        let limit = self.timeline.account.config.save_limit;
        let missing =
            usize::try_from(len).ok().filter(|&len| len <= limit).ok_or_else(|| save::too_large(limit))?;
        if tick > TICK_LIMIT {
            return Err(violation(format!("a save is of tick {tick}")));
        }
        if connection.receiver.as_ref().is_none_or(|receiver| receiver.next() < tick) {
            connection.receiver = Some(Receiver::starting_at(tick));
            self.timeline.restart(tick);
        }
        self.downloads.current =
            Some(Download { tick, missing, bytes: self.timeline.needs_save(tick).then(Vec::new) });
        Ok(())
    }

    fn on_chunk(&mut self, chunk: &[u8], connection: &mut Connection) -> Result<(), CloseReason> {
        let download = self.downloads.current.as_mut().filter(|download| chunk.len() <= download.missing);
        let download = download.ok_or_else(|| violation("a save is longer than was announced"))?;
        download.missing -= chunk.len();
        download.bytes.iter_mut().for_each(|bytes| bytes.extend_from_slice(chunk));
        let Some(download) = self.downloads.current.take_if(|download| download.missing == 0) else {
            return Ok(());
        };
        if let Some(bytes) = download.bytes {
            self.downloads.has_asked_for_repair = false;
            let limit = self.timeline.account.config.save_limit;
            self.timeline.load(self.world, download.tick, &bytes, limit)?;
        }
        connection.tell(&ToServer::Loaded);
        Ok(())
    }
}

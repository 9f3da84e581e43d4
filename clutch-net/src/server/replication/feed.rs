//! When one replica is sent an update, how large it may be, and which way it goes.
//!
//! Each update builds on the one before, and the log gets them all across. While the replica is behind with its
//! acknowledgements, or its budget is spent, none is written, and the next one covers all the ticks since.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use clutch::World;
use serde_bytes::Bytes;

use super::events::EventLog;
use super::recipient::Recipient;
use super::scene::Scene;
use super::types::Types;
use super::view::View;
use super::writer::Writer;
use crate::close_reason::CloseReason;
use crate::error_queue::ErrorQueue;
use crate::protocol::bytes::put;
use crate::protocol::channel::Channel;
use crate::protocol::log::{Ack, COPIES, Log, SMALL_RECORD, Sender};
use crate::protocol::message::ToClient;
use crate::protocol::update::{Header, PART, Tag};
use crate::server::allowance::Allowance;
use crate::server::config::ServerConfig;

/// The most bytes of entities in one update, whatever the budget.
const UPDATE_LIMIT: usize = 16 << 20;
/// How much of the budget can be saved up, in seconds.
const BURST: f64 = 0.25;
/// About what carrying an update takes, in a datagram or in a message.
const CARRIAGE: usize = 12;
/// The part of that which is a record's length and its first byte.
const RECORD_HEAD: usize = 2;

/// All that an update is made from.
pub(crate) struct Sources<'a> {
    pub(super) world: &'a World,
    pub(super) scene: &'a mut Scene,
    pub(super) types: &'a mut Types,
    pub(super) events: &'a EventLog,
    pub(super) view: &'a View,
    pub(super) errors: &'a mut ErrorQueue,
}

/// How far a replica's own commands have got.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Progress {
    pub(crate) next_seq: u64,
    pub(crate) dropped: u64,
}

pub(crate) struct UpdateFeed {
    recipient: Recipient,
    writer: Writer,
    log: Log,
    sender: Sender,
    /// For each update that is not acknowledged, the end of its records and when it was written.
    unacknowledged: VecDeque<(u64, Duration)>,
    budget: Allowance,
    /// An update is paid for when it is written. This many of those bytes have yet to be sent.
    prepaid: usize,
    /// The largest update that is worth sending in datagrams, where each goes several times.
    small: usize,
    /// What the last update said.
    tick: u64,
    progress: Progress,
    /// The first tick whose events it is to get, and the ticks before that one whose events it lacks.
    events_from: u64,
    passed_over: u64,
}

impl UpdateFeed {
    /// It gets no event of the ticks in `missed`, and all from there on.
    pub(crate) fn new(missed: Range<u64>, config: &ServerConfig) -> Self {
        let rate = f64::from(config.budget);
        let gap = f64::from(config.ticks_per_update) / f64::from(config.rules.tick_rate);
        Self {
            recipient: Recipient::new(),
            writer: Writer::default(),
            log: Log::default(),
            sender: Sender::starting_at(0),
            unacknowledged: VecDeque::new(),
            prepaid: 0,
            small: SMALL_RECORD.min((rate * gap) as usize / COPIES),
            budget: Allowance::new(rate * BURST.max(2.0 * gap), rate),
            tick: 0,
            progress: Progress::default(),
            events_from: missed.end,
            passed_over: missed.end - missed.start,
        }
    }

    pub(super) fn release(&self, scene: &mut Scene) {
        self.recipient.release(&mut scene.records);
    }

    pub(crate) fn earn(&mut self, elapsed: Duration) {
        self.budget.earn(elapsed);
    }

    pub(crate) fn acknowledge(&mut self, ack: Ack) -> Result<(), CloseReason> {
        self.log.check(ack)?;
        self.sender.acknowledge(ack);
        while self.unacknowledged.pop_front_if(|(end, _)| *end <= self.sender.acked()).is_some() {}
        Ok(())
    }

    /// For how long an update has waited to be acknowledged.
    pub(crate) fn lag(&self, now: Duration) -> Duration {
        self.unacknowledged.front().map_or(Duration::ZERO, |&(_, written)| now.saturating_sub(written))
    }

    /// Takes in the latest ticks, and writes an update unless the replica `is_congested` or its budget is spent.
    pub(crate) fn advance(
        &mut self,
        now: Duration,
        is_congested: bool,
        progress: Progress,
        sources: Sources<'_>,
    ) {
        let Sources { world, scene, types, events, view, errors } = sources;
        let room = Some(self.budget.balance().min(UPDATE_LIMIT)).filter(|&room| room > 0 && !is_congested);
        self.recipient.follow_view(view, world, scene, types, errors);
        self.recipient.follow_changes(room, world, scene, types);
        if let Some(room) = room {
            self.write(now, room, progress, Sources { world, scene, types, events, view, errors });
        }
    }

    /// Writes what the replica still lacks, so that it sees the game to its end.
    pub(crate) fn finish(&mut self, now: Duration, progress: Progress, sources: Sources<'_>) {
        // Until its first update, it has not even looked at its view.
        if self.log.end() > 0 {
            self.write(now, UPDATE_LIMIT, progress, sources);
            self.sender.owe(self.log.end());
        }
    }

    fn write(&mut self, now: Duration, room: usize, progress: Progress, sources: Sources<'_>) {
        let (Sources { world, scene, types, events, view, .. }, writer) = (sources, &mut self.writer);
        writer.begin(&types.by_number, world);
        // A server may close between two updates. The view has not seen those ticks, so only their events can go.
        let is_whole = scene.tick == world.current_tick()
            && self.recipient.write(room, view, world, scene, types, writer);

        let (tick, from) = (world.current_tick(), self.events_from.max(events.start));
        let passed_over = std::mem::take(&mut self.passed_over) + (from - self.events_from);
        if passed_over > 0 {
            writer.tagged(Tag::PassedOver, &passed_over);
        }
        events.from(from).for_each(|event| writer.event(event));
        if std::mem::replace(&mut self.progress, progress) != progress {
            writer.tagged(Tag::Commands, &(progress.next_seq, progress.dropped));
        }

        let mut header = Vec::new();
        put(&mut header, &Header { ticks: tick - self.tick, is_whole });
        (self.tick, self.events_from) = (tick, tick);
        self.post(now, header);
    }

    /// Puts the update that has just been written into the log.
    fn post(&mut self, now: Duration, mut header: Vec<u8>) {
        let (items, len) = (&self.writer.out, header.len() + self.writer.out.len());
        let parts = items.len().div_ceil(PART).max(1);
        for part in 0..parts {
            let bytes = &items[part * PART..items.len().min((part + 1) * PART)];
            self.log.push_pieces(&[&[u8::from(part + 1 < parts)], &std::mem::take(&mut header), bytes]);
        }
        self.unacknowledged.push_back((self.log.end(), now));
        self.budget.charge(len + CARRIAGE);
        self.prepaid += len + RECORD_HEAD * parts;
        // Copies in datagrams hide a loss, but only a small update has room for them, and only a budget to spare.
        if len + CARRIAGE > self.small || !self.budget.is_half_full() {
            self.sender.owe(self.log.end());
        }
        self.writer.out.shrink_to(2 * len + PART);
    }

    /// Appends the records for the next datagram to `out`, and gives the number of the first.
    pub(crate) fn next_datagram(&mut self, out: &mut Vec<u8>) -> u64 {
        let (records, start) = (self.sender.next_datagram(&self.log), out.len());
        self.log.write(records.clone(), out);
        self.pay_for_copies(out.len() - start);
        records.start
    }

    fn pay_for_copies(&mut self, sent: usize) {
        self.budget.charge(sent.saturating_sub(self.prepaid));
        self.prepaid = self.prepaid.saturating_sub(sent);
    }

    /// Sends the records that the stream owes: all of them, or as many as the replica keeps up with.
    pub(crate) fn stream(&mut self, channel: &mut Channel, all: bool) {
        while (all || channel.has_room())
            && let Some((first, records)) = self.sender.next_message(&self.log)
        {
            self.pay_for_copies(records.len());
            channel.send(&ToClient::Records { first, records: Bytes::new(&records) });
        }
        self.log.forget_before(self.sender.safe());
    }
}

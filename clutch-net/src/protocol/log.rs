//! A numbered log of records, which reaches the other side once each and in order.
//!
//! Each record goes out in three datagrams in a row, so a lost datagram delays nothing by more than a tick.
//! The stream carries what is left: records that were lost all three times, and those that do not fit.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::bytes::{put_number, take};
use crate::close_reason::{CloseReason, violation};
use crate::transport::DATAGRAM_LIMIT;

pub(crate) const COPIES: usize = 3;
/// The bytes of records in one datagram. The rest is for its header.
const DATAGRAM_ROOM: usize = DATAGRAM_LIMIT - 64;
/// A larger record would not fit all its datagrams beside its neighbours.
pub(crate) const SMALL_RECORD: usize = DATAGRAM_ROOM / COPIES - 2;
/// The bytes of records in one message of the stream, unless it has only one.
pub(crate) const MESSAGE_ROOM: usize = 16 << 10;
/// How many records a receiver keeps while it waits for an earlier one.
const AHEAD_LIMIT: usize = 256;

/// What a receiver has.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Ack {
    /// The first record that it lacks.
    pub(crate) next: u64,
    /// Whether the datagrams have moved on past that one.
    pub(crate) has_gap: bool,
}

/// The records that may still be needed, each with its length in front.
#[derive(Default)]
pub(crate) struct Log {
    start: u64,
    records: VecDeque<Vec<u8>>,
}

impl Log {
    pub(crate) fn starting_at(start: u64) -> Self {
        Self { start, records: VecDeque::new() }
    }

    pub(crate) fn start(&self) -> u64 {
        self.start
    }

    pub(crate) fn end(&self) -> u64 {
        self.start + self.records.len() as u64
    }

    pub(crate) fn push(&mut self, record: &[u8]) {
        self.push_pieces(&[record]);
    }

    /// Adds one record, which is the pieces end to end.
    pub(crate) fn push_pieces(&mut self, pieces: &[&[u8]]) {
        let len = pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let mut sized = Vec::with_capacity(len + 4);
        put_number(&mut sized, len as u64);
        pieces.iter().for_each(|piece| sized.extend_from_slice(piece));
        self.records.push_back(sized);
    }

    pub(crate) fn check(&self, ack: Ack) -> Result<(), CloseReason> {
        if ack.next > self.end() {
            return Err(violation(format!("record {} is acknowledged, and was never sent", ack.next - 1)));
        }
        Ok(())
    }

    pub(crate) fn forget_before(&mut self, index: u64) {
        while self.start < index && self.records.pop_front().is_some() {
            self.start += 1;
        }
    }

    fn get(&self, index: u64) -> &[u8] {
        &self.records[(index - self.start) as usize]
    }

    pub(crate) fn write(&self, indices: Range<u64>, out: &mut Vec<u8>) {
        indices.for_each(|index| out.extend_from_slice(self.get(index)));
    }
}

/// How far one connection has got in a [`Log`].
pub(crate) struct Sender {
    /// The receiver has every record before this.
    acked: u64,
    /// Every record before this has been put on the stream, unless it was acknowledged first.
    streamed: u64,
    /// No datagram will carry the records before this, so the stream must.
    owed: u64,
    /// The end of the log at each of the last datagrams, oldest first.
    ends: [u64; COPIES],
    /// The first record of the last datagram.
    first: u64,
}

impl Sender {
    pub(crate) fn starting_at(start: u64) -> Self {
        Self { acked: start, streamed: start, owed: start, ends: [start; COPIES], first: start }
    }

    pub(crate) fn acked(&self) -> u64 {
        self.acked
    }

    /// The records before this will never be sent again: they have arrived, or are on the stream.
    pub(crate) fn safe(&self) -> u64 {
        self.acked.max(self.streamed)
    }

    /// Takes in an acknowledgement that has passed [`Log::check`].
    pub(crate) fn acknowledge(&mut self, ack: Ack) {
        // A gap that the stream is filling already needs nothing more.
        if ack.has_gap && ack.next >= self.acked.max(self.owed) {
            self.owe(self.first);
        }
        self.acked = self.acked.max(ack.next);
    }

    /// Has the stream carry every record before `end` that the receiver may lack.
    pub(crate) fn owe(&mut self, end: u64) {
        self.owed = self.owed.max(end);
    }

    /// Whether the receiver needs records that the log has forgotten.
    pub(crate) fn is_stranded(&self, log: &Log) -> bool {
        let unsent = self.unsent();
        !unsent.is_empty() && unsent.start < log.start
    }

    /// What the stream has yet to carry.
    fn unsent(&self) -> Range<u64> {
        self.safe()..self.owed
    }

    /// The records for the next datagram, which count as sent.
    pub(crate) fn next_datagram(&mut self, log: &Log) -> Range<u64> {
        let wanted = self.ends[0].max(self.acked).max(self.owed);
        let (mut first, mut bytes) = (log.end(), 0);
        while first > wanted.max(log.start) && bytes + log.get(first - 1).len() <= DATAGRAM_ROOM {
            first -= 1;
            bytes += log.get(first).len();
        }
        if first > wanted {
            self.owe(first);
        }
        self.ends.rotate_left(1);
        (self.ends[COPIES - 1], self.first) = (log.end(), first);
        first..log.end()
    }

    /// The number of the first record for the stream's next message, and the records. They count as sent.
    pub(crate) fn next_message(&mut self, log: &Log) -> Option<(u64, Vec<u8>)> {
        if self.is_stranded(log) {
            return None;
        }
        let (unsent, mut records) = (self.unsent(), Vec::new());
        for index in unsent.clone() {
            if !records.is_empty() && records.len() + log.get(index).len() > MESSAGE_ROOM {
                break;
            }
            records.extend_from_slice(log.get(index));
            self.streamed = index + 1;
        }
        (!records.is_empty()).then_some((unsent.start, records))
    }
}

/// Which way some records came.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lane {
    Datagram,
    Stream,
}

/// Puts records back in order.
#[derive(Default)]
pub(crate) struct Receiver {
    next: u64,
    /// The latest record that a datagram has begun with.
    horizon: u64,
    ahead: BTreeMap<u64, Vec<u8>>,
}

impl Receiver {
    pub(crate) fn starting_at(next: u64) -> Self {
        Self { next, ..Self::default() }
    }

    pub(crate) fn next(&self) -> u64 {
        self.next
    }

    pub(crate) fn ack(&self) -> Ack {
        Ack { next: self.next, has_gap: self.horizon > self.next }
    }

    /// Takes in the records from `first` on, and calls `deliver` with each whose turn has come.
    pub(crate) fn receive(
        &mut self,
        lane: Lane,
        first: u64,
        mut records: &[u8],
        mut deliver: impl FnMut(&[u8]) -> Result<(), CloseReason>,
    ) -> Result<(), CloseReason> {
        if first > u64::MAX / 2 || (lane == Lane::Stream && first > self.next) {
            return Err(violation(format!("record {first} came where {} was due", self.next)));
        }
        self.horizon = self.horizon.max(first);
        let mut index = first;
        while !records.is_empty() {
            let record: &[u8] = take(&mut records)?;
            if index == self.next {
                deliver(record)?;
                self.next += 1;
            } else if index > self.next && self.ahead.len() < AHEAD_LIMIT {
                self.ahead.entry(index).or_insert_with(|| record.to_vec());
            }
            index += 1;
        }
        while let Some(entry) = self.ahead.first_entry().filter(|entry| *entry.key() <= self.next) {
            let (index, record) = entry.remove_entry();
            if index == self.next {
                deliver(&record)?;
                self.next += 1;
            }
        }
        Ok(())
    }
}

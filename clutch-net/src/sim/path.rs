//! One direction of a simulated link.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use fastrand::Rng;

use crate::conditions::Conditions;
use crate::transport::DATAGRAM_LIMIT;

/// How many datagrams may be under way or unread. One more pushes out the earliest.
const DATAGRAMS: usize = 1024;
/// How many segments of the stream may be under way or unread: about a megabyte.
const WINDOW: usize = 1024;
/// What a lost segment waits before it is sent again, beyond a round trip.
const RETRY: Duration = Duration::from_millis(20);

enum Content {
    Open,
    Bytes(Vec<u8>),
    End,
}

struct Segment {
    content: Content,
    /// When it arrives, or, if it was lost, when it is sent again.
    at: Duration,
    is_lost: bool,
}

pub(super) struct Path {
    pub(super) conditions: Conditions,
    rng: Rng,
    now: Duration,
    /// In order of arrival.
    datagrams: VecDeque<(Duration, Vec<u8>)>,
    stream: VecDeque<Segment>,
    has_ended: bool,
}

impl Path {
    pub(super) fn new(conditions: Conditions, rng: Rng, now: Duration) -> Self {
        let mut path = Self {
            conditions,
            rng,
            now,
            datagrams: VecDeque::new(),
            stream: VecDeque::new(),
            has_ended: false,
        };
        path.push(Content::Open);
        path
    }

    pub(super) fn advance(&mut self, now: Duration) {
        self.now = now;
        for at in 0..self.stream.len() {
            if self.stream[at].is_lost && self.stream[at].at <= now {
                (self.stream[at].at, self.stream[at].is_lost) = self.roll();
            }
        }
    }

    /// The `at` and the `is_lost` of a segment that is sent now.
    fn roll(&mut self) -> (Duration, bool) {
        let travel = self.conditions.roll(&mut self.rng).min();
        let wait = travel.unwrap_or_else(|| self.conditions.round_trip().saturating_add(RETRY));
        (self.now.saturating_add(wait), travel.is_none())
    }

    fn push(&mut self, content: Content) {
        let (at, is_lost) = self.roll();
        self.stream.push_back(Segment { content, at, is_lost });
    }

    /// The first segment, if it has arrived.
    fn arrived(&mut self) -> Option<&mut Content> {
        let segment = self.stream.front_mut().filter(|segment| !segment.is_lost && segment.at <= self.now);
        segment.map(|segment| &mut segment.content)
    }

    /// Whether the other end has heard of the link yet.
    pub(super) fn has_opened(&mut self) -> bool {
        self.arrived().is_some()
    }

    pub(super) fn send_datagram(&mut self, bytes: &[u8]) {
        for travel in self.conditions.roll(&mut self.rng).filter(|_| !self.has_ended) {
            if self.datagrams.len() == DATAGRAMS {
                self.datagrams.pop_front();
            }
            let arrival = self.now.saturating_add(travel);
            let at = self.datagrams.partition_point(|&(other, _)| other <= arrival);
            self.datagrams.insert(at, (arrival, bytes.to_vec()));
        }
    }

    pub(super) fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        self.datagrams.pop_front_if(|&mut (arrival, _)| arrival <= self.now).map(|(_, bytes)| bytes)
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> usize {
        let room = if self.has_ended { 0 } else { WINDOW.saturating_sub(self.stream.len()) };
        let taken = &bytes[..bytes.len().min(room * DATAGRAM_LIMIT)];
        self.push_bytes(taken);
        taken.len()
    }

    fn push_bytes(&mut self, bytes: &[u8]) {
        bytes.chunks(DATAGRAM_LIMIT).for_each(|chunk| self.push(Content::Bytes(chunk.to_vec())));
    }

    pub(super) fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        let mut count = 0;
        loop {
            match self.arrived() {
                Some(Content::End) if count == 0 => {
                    return Err(io::Error::new(
                        io::ErrorKind::ConnectionAborted,
                        "the other end has hung up",
                    ));
                }
                Some(Content::End) | None => return Ok(count),
                Some(Content::Open) => {}
                Some(Content::Bytes(bytes)) => {
                    let taken = bytes.len().min(limit - count);
                    into.extend(bytes.drain(..taken));
                    count += taken;
                    if !bytes.is_empty() {
                        return Ok(count);
                    }
                }
            }
            self.stream.pop_front();
        }
    }

    pub(super) fn end(&mut self, last: &[u8]) {
        if !std::mem::replace(&mut self.has_ended, true) {
            self.push_bytes(last);
            self.push(Content::End);
        }
    }
}

//! The client's clock: which tick it should be at, and when.
//!
//! The clock is the local time, in ticks, plus an offset. Each sample says what offset would have been just
//! enough, and the clock steers for one that covers nine in ten of the latest. So it follows delay, jitter
//! and drift alike, and needs neither side's time to agree with the other's.

use std::collections::VecDeque;
use std::time::Duration;

use crate::protocol::message::{Echo, Role};

const SAMPLES: usize = 32;
/// How many datagrams are remembered for their echoes.
const PROBES: usize = 1024;
/// A player's input arrives a tick early, so the next datagram's copy is still in time if one is lost.
/// The half keeps updates that come at the tick rate away from the edge between two ticks.
const PLAYER_MARGIN: f64 = 1.5;
const SPECTATOR_MARGIN: f64 = 0.5;
/// How much faster or slower than real time the clock runs while it steers.
const SLEW: f64 = 0.1;
/// Further behind than this many ticks, it jumps, because every command would be late meanwhile.
const JUMP_AHEAD: f64 = 4.0;
/// A longer gap between two updates is a stall, and says nothing about the next.
const LONGEST_FRAME: Duration = Duration::from_millis(250);

struct Probe {
    sent: Duration,
    /// The update before. The ticks since then are those whose commands the datagram carries.
    covers_from: Duration,
}

pub(super) struct Clock {
    role: Role,
    rate: f64,
    /// It is absent until there is a sample.
    offset: Option<f64>,
    previous: Duration,
    now: Duration,
    samples: Recent<f64>,
    round_trips: Recent<Duration>,
    probes: VecDeque<Probe>,
    next_probe: u64,
}

impl Clock {
    pub(super) fn new(role: Role, tick_rate: u32, now: Duration) -> Self {
        Self {
            role,
            rate: tick_rate.into(),
            offset: None,
            previous: now,
            now,
            samples: Recent::default(),
            round_trips: Recent::default(),
            probes: VecDeque::new(),
            next_probe: 0,
        }
    }

    pub(super) fn set_time(&mut self, now: Duration) {
        (self.previous, self.now) = (self.now.max(now.saturating_sub(LONGEST_FRAME)), now);
    }

    fn in_ticks(&self, time: Duration) -> f64 {
        time.as_secs_f64() * self.rate
    }

    /// The tick that the world should be at, with the fraction of the next that has passed.
    pub(super) fn ticks(&self) -> Option<f64> {
        Some(self.in_ticks(self.now) + self.offset?)
    }

    pub(super) fn round_trip(&self) -> Option<Duration> {
        self.round_trips.percentile(50)
    }

    /// Numbers a datagram that is sent now.
    pub(super) fn probe(&mut self) -> u64 {
        if self.probes.len() == PROBES {
            self.probes.pop_front();
        }
        self.probes.push_back(Probe { sent: self.now, covers_from: self.previous });
        self.next_probe += 1;
        self.next_probe - 1
    }

    pub(super) fn on_echo(&mut self, echo: Echo) {
        let oldest = self.next_probe - self.probes.len() as u64;
        let at = echo.probe.checked_sub(oldest).and_then(|at| usize::try_from(at).ok());
        let Some(&Probe { sent, covers_from }) = at.and_then(|at| self.probes.get(at)) else { return };
        self.round_trips.push((self.now - sent).saturating_sub(Duration::from_millis(echo.held_ms.into())));
        if self.role == Role::Player {
            self.samples.push(echo.tick as f64 - self.in_ticks(covers_from));
        }
    }

    /// Notes that the ticks before `end` have arrived by now. A spectator's clock stays just behind them.
    pub(super) fn on_ticks(&mut self, end: u64) {
        if self.role == Role::Spectator {
            self.samples.push(end as f64 - self.in_ticks(self.now));
        }
    }

    /// Moves the offset towards what the samples ask for.
    pub(super) fn steer(&mut self) {
        let target = match self.role {
            Role::Player => self.samples.percentile(90).map(|offset| offset + PLAYER_MARGIN),
            Role::Spectator => self.samples.percentile(10).map(|offset| offset - SPECTATOR_MARGIN),
        };
        let Some(target) = target else { return };
        let offset = self.offset.get_or_insert(target);
        let (error, step) = (target - *offset, SLEW * (self.now - self.previous).as_secs_f64() * self.rate);
        // Going back stops the game until the clock is there again, so it is kept for an error of half a second.
        let is_near = (-(self.rate / 2.0).max(JUMP_AHEAD)..=JUMP_AHEAD).contains(&error);
        *offset += if is_near { error.clamp(-step, step) } else { error };
    }
}

/// The latest few samples, in order of arrival and of size.
#[derive(Default)]
struct Recent<T> {
    arrived: VecDeque<T>,
    sorted: Vec<T>,
}

impl<T: Copy + PartialOrd> Recent<T> {
    fn push(&mut self, sample: T) {
        if self.arrived.len() == SAMPLES
            && let Some(oldest) = self.arrived.pop_front()
        {
            self.sorted.remove(self.sorted.partition_point(|&other| other < oldest));
        }
        self.arrived.push_back(sample);
        self.sorted.insert(self.sorted.partition_point(|&other| other < sample), sample);
    }

    fn percentile(&self, percent: usize) -> Option<T> {
        self.sorted.get(self.sorted.len() * percent / 100).copied()
    }
}

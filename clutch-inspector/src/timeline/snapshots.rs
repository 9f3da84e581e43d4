//! The snapshots that a timeline keeps: a few spread over the tape, and more just before the last seek.

use std::collections::BTreeMap;
use std::ops::Range;

use clutch::dynamic::Contents;
use clutch::{Error, Snapshot, World};

/// The ticks between two snapshots near the last seek. A step back replays no more than this.
pub(super) const STRIDE: u64 = 8;
/// How far before the last seek that is so.
const NEAR: u64 = 4 * STRIDE;
const COUNTS: [usize; 2] = [8, 128];
const MEMORY: usize = 256 << 20;

pub(super) struct Snapshots {
    /// It always has the tape's start.
    by_tick: BTreeMap<u64, Snapshot>,
    ticks: Range<u64>,
    /// The tick of the last seek.
    pub(super) focus: u64,
}

impl Snapshots {
    pub(super) fn new(start: Snapshot, ticks: Range<u64>) -> Self {
        Self { by_tick: BTreeMap::from([(ticks.start, start)]), focus: ticks.start, ticks }
    }

    /// The last one before `tick`, or the start.
    pub(super) fn before(&self, tick: u64) -> &Snapshot {
        let (_, snapshot) =
            self.by_tick.range(..tick.max(self.ticks.start + 1)).next_back().expect("the start stays");
        snapshot
    }

    /// The first that is missing near the focus.
    pub(super) fn first_gap(&self) -> Option<u64> {
        let first = self.focus.saturating_sub(NEAR).max(self.ticks.start).next_multiple_of(STRIDE);
        (first..self.focus).step_by(STRIDE as usize).find(|tick| !self.by_tick.contains_key(tick))
    }

    /// Takes one of the world, if its tick is worth it.
    pub(super) fn offer(&mut self, world: &mut World) -> Result<(), Error> {
        let tick = world.current_tick();
        if !tick.is_multiple_of(STRIDE) || self.by_tick.contains_key(&tick) {
            return Ok(());
        }
        let bytes = Contents::of(world).tables().map(|table| table.bytes()).sum::<usize>();
        let room = (MEMORY / bytes.max(1)).clamp(COUNTS[0], COUNTS[1]);
        let spacing = (self.ticks.end - self.ticks.start) / (room as u64 / 2);
        if self.is_near(tick) || tick - self.before(tick).tick() >= spacing {
            let mut snapshot = Snapshot::default();
            while self.by_tick.len() >= room {
                snapshot = self.remove_least_needed();
            }
            world.snapshot_into(&mut snapshot)?;
            self.by_tick.insert(tick, snapshot);
        }
        Ok(())
    }

    fn is_near(&self, tick: u64) -> bool {
        (self.focus.saturating_sub(NEAR)..=self.focus).contains(&tick)
    }

    /// That is the one whose loss leaves the smallest gap, far from the focus.
    fn remove_least_needed(&mut self) -> Snapshot {
        let ticks = Vec::from_iter(self.by_tick.keys().copied().chain([self.ticks.end]));
        let least = ticks.windows(3).min_by_key(|three| (self.is_near(three[1]), three[2] - three[0]));
        least.and_then(|three| self.by_tick.remove(&three[1])).expect("there is room for more than the start")
    }

    pub(super) fn len(&self) -> usize {
        self.by_tick.len()
    }
}

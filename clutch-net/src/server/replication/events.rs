//! The events of the latest ticks, kept so that a replica which falls behind or reconnects still gets each once.

use std::collections::VecDeque;

use clutch::World;

use super::types::Types;
use super::value::Value;
use crate::error_queue::ErrorQueue;

/// Beyond this many bytes, the oldest ticks go before their time.
const BYTE_LIMIT: usize = 8 << 20;

pub(super) struct EventLog {
    /// Each with the tick that sent it.
    events: VecDeque<(u64, Value)>,
    bytes: usize,
    /// The first tick whose events are here.
    pub(super) start: u64,
}

fn cost(event: &Value) -> usize {
    size_of::<(u64, Value)>() + event.bytes.get().len()
}

impl EventLog {
    pub(super) fn starting_at(start: u64) -> Self {
        Self { events: VecDeque::new(), bytes: 0, start }
    }

    pub(super) fn collect(&mut self, world: &World, types: &mut Types, errors: &mut ErrorQueue) {
        for read in &mut types.events {
            read(world, &mut |event| {
                if let Some(event) = errors.note(event) {
                    self.bytes += cost(&event);
                    self.events.push_back((world.current_tick() - 1, event));
                }
            });
        }
    }

    /// The events of `tick` and those after it.
    pub(super) fn from(&self, tick: u64) -> impl Iterator<Item = &Value> {
        self.events.range(self.events.partition_point(|&(sent, _)| sent < tick)..).map(|(_, event)| event)
    }

    pub(super) fn forget_before(&mut self, tick: u64) {
        while let Some((sent, event)) =
            self.events.pop_front_if(|(sent, _)| *sent < tick.max(self.start) || self.bytes > BYTE_LIMIT)
        {
            self.bytes -= cost(&event);
            self.start = self.start.max(sent + 1);
        }
    }
}

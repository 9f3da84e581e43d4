//! The time that each system takes, from one traced tick.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use clutch::World;
use clutch::dynamic::trace_next_tick;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// By the title of a stage and a place in it, the microseconds of a system with its commands.
#[derive(Default)]
pub(crate) struct Timings(Arc<Mutex<BTreeMap<String, BTreeMap<usize, f64>>>>);

impl Timings {
    /// Forgets what it has, and times the world's next tick.
    pub(crate) fn start(&mut self, world: &mut World) {
        *self = Self::default();
        let (stages, mut since) = (Arc::clone(&self.0), Instant::now());
        trace_next_tick(world, move |step, _| {
            if let Some(step) = step {
                let time = since.elapsed().as_secs_f64() * 1e6;
                *stages.lock().entry(step.stage().into()).or_default().entry(step.position()).or_default() +=
                    time;
            }
            since = Instant::now();
        });
    }

    /// It is `null` until a system has run.
    pub(crate) fn to_json(&self) -> Value {
        let stages = self.0.lock();
        json!((!stages.is_empty()).then_some(&*stages))
    }
}

//! `soak [TICKS]`: a million ticks of spawning, linking, events, joins, leaves, rollbacks and
//! recording. It fails if memory is not flat after the first tenth.

use std::collections::VecDeque;

use clutch::prelude::*;
use clutch_tests::counting::{Counting, measure};
use clutch_tests::scenario;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How far memory may rise above that of the warm-up. Over a million ticks, a leak of one byte in each exceeds it.
const TOLERANCE: f64 = 0.1;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ticks: u64 = std::env::args().nth(1).map_or(Ok(1_000_000), |ticks| ticks.parse())?;
    let (mut world, inbox, mut input) = (scenario::new_world()?, Inbox::new(), TickInput::new());
    // The counts are for one thread.
    world.set_parallel(false);
    let (mut sessions, mut snapshot) = (VecDeque::new(), Snapshot::default());
    let mut recorder = Recorder::new(std::io::sink(), &mut world)?;
    let mut tick = |tick: u64| -> Result<(), clutch::Error> {
        sessions.push_back(inbox.connect()?);
        sessions.pop_front_if(|_| tick >= 8).into_iter().for_each(drop);
        sessions.iter_mut().try_for_each(|session| scenario::chatter(session, tick))?;
        inbox.drain(&mut input);
        if tick.is_multiple_of(50) {
            world.snapshot_into(&mut snapshot)?;
            world.tick(&input)?;
            world.restore(&snapshot)?;
            world.run_stage("draw")?;
        }
        recorder.tick(&mut world, &input)
    };
    let (mut held, mut warm) = (0, None);
    for tenth in 0..10 {
        let (outcome, usage) =
            measure(|| (ticks * tenth / 10..ticks * (tenth + 1) / 10).try_for_each(&mut tick));
        outcome?;
        held += usage.held;
        println!("{:>8} ticks: {held} bytes", ticks * (tenth + 1) / 10);
        if held as f64 > *warm.get_or_insert(held) as f64 * (1.0 + TOLERANCE) {
            return Err("memory has grown since the warm-up".into());
        }
    }
    Ok(())
}

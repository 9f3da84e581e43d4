//! Which systems of a segment must wait for which.

use std::ops::Range;

use super::scheduled::{ScheduledSystem, SystemId};
use crate::access::{Clash, by_type_id};

/// Why one system waits for an earlier one.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    Condition,
    /// Both are sides of one condition.
    Side,
    Clash(Clash),
}

/// For each system of the segment, the earlier ones that it waits for. A wait that others already
/// imply is left out.
pub(super) fn waits(stage: &[ScheduledSystem], segment: Range<usize>) -> Vec<Vec<(SystemId, Reason)>> {
    // For each system, whether it waits for each earlier one, directly or not.
    let mut behind: Vec<Vec<bool>> = Vec::new();
    let waits = segment.clone().map(|later| {
        let (mut direct, mut all) = (Vec::new(), vec![false; later - segment.start]);
        for earlier in (segment.start..later).rev() {
            let offset = earlier - segment.start;
            if !all[offset]
                && let Some(reason) = reason(stage, SystemId(earlier), &stage[later])
            {
                direct.push((SystemId(earlier), reason));
                all.iter_mut().zip(&behind[offset]).for_each(|(ours, theirs)| *ours |= theirs);
                all[offset] = true;
            }
        }
        behind.push(all);
        direct.reverse();
        direct
    });
    waits.collect()
}

fn reason(stage: &[ScheduledSystem], earlier: SystemId, later: &ScheduledSystem) -> Option<Reason> {
    if later.depends_on(earlier) {
        return Some(if later.guard == Some(earlier) { Reason::Condition } else { Reason::Side });
    }
    by_type_id::between(&stage[earlier.0].definition().access(), &later.definition().access())
        .map(Reason::Clash)
}

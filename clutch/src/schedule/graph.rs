//! Which steps of a segment must wait for which.

use std::ops::Range;

use super::executor::Step;
use crate::access::{Clash, by_type_id};

/// Why one step waits for an earlier one.
#[derive(Clone, Copy)]
pub(super) enum Reason {
    Condition,
    Clash(Clash),
}

/// For each step of the segment, the earlier ones that it waits for, by their places in the stage.
/// A wait that others already imply is left out.
pub(super) fn waits(steps: &[Step], segment: Range<usize>) -> Vec<Vec<(usize, Reason)>> {
    // For each step, whether it waits for each earlier one, directly or not.
    let mut behind: Vec<Vec<bool>> = Vec::new();
    let waits = segment.clone().map(|at| {
        let (mut direct, mut all) = (Vec::new(), vec![false; at - segment.start]);
        for earlier in (segment.start..at).rev() {
            let offset = earlier - segment.start;
            if !all[offset]
                && let Some(reason) = reason(steps, earlier, at)
            {
                direct.push((earlier, reason));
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

fn reason(steps: &[Step], earlier: usize, later: usize) -> Option<Reason> {
    if steps[later].guard == Some(earlier) {
        return Some(Reason::Condition);
    }
    by_type_id::between(&steps[earlier].system.definition.access, &steps[later].system.definition.access)
        .map(Reason::Clash)
}

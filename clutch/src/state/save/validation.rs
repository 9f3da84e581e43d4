//! The tools for refusing a save that contradicts itself.
//!
//! A restore trusts its image, and unsafe code trusts the restored store. So each kind's `validate` is
//! as sensitive as any `unsafe` block.

use crate::entity::Entity;

/// Far above any real count of ticks or events, and far enough below overflow.
pub(crate) const COUNTER_LIMIT: u64 = 1 << 62;

/// An error says what is wrong, as a clause about the file.
pub(crate) type Verdict<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err(format!($($cause)*));
        }
    };
}

pub(crate) use require;

/// What the kinds that have been validated have found out, for those that come later.
#[derive(Default)]
pub(crate) struct Validation {
    /// The entity that is alive in each slot.
    pub(crate) alive: Vec<Option<Entity>>,
}

impl Validation {
    /// The slot of an entity, which must be alive in the save.
    pub(crate) fn slot(&self, entity: Entity) -> Verdict<usize> {
        let slot = entity.index() as usize;
        require!(
            self.alive.get(slot) == Some(&Some(entity)),
            "it uses entity {entity}, which is not alive in it"
        );
        Ok(slot)
    }
}

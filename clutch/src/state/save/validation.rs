//! The tools for refusing a save that contradicts itself.
//!
//! A restore trusts its image, and unsafe code trusts the restored store. So each kind's `validate` is
//! as sensitive as any `unsafe` block.

use super::body::{Body, Name, Values};
use crate::codec::{Shape, holds_at_most};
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
    /// The generation of the entity that is alive in each slot, or zero.
    pub(crate) alive: Vec<u32>,
    /// How many bytes the lists of values have claimed.
    value_bytes: usize,
}

impl Validation {
    /// The slot of an entity, which must be alive in the save.
    pub(crate) fn slot(&self, entity: Entity) -> Verdict<usize> {
        let slot = entity.index() as usize;
        require!(
            self.alive.get(slot) == Some(&entity.generation()),
            "it uses entity {entity}, which is not alive in it"
        );
        Ok(slot)
    }

    /// The text of a name, which must be in the save's list.
    pub(crate) fn name<'a>(&self, body: &Body<'a>, name: Name) -> Verdict<&'a str> {
        body.names.get(name.0 as usize).copied().ok_or_else(|| "it refers to a name that is not there".into())
    }

    /// Checks all that can be checked about the values of `name` without their type.
    pub(crate) fn values(&mut self, body: &Body<'_>, values: &Values<'_>, name: &str) -> Verdict {
        // Lists that overlapped could make the same bytes be read any number of times.
        self.value_bytes = self.value_bytes.saturating_add(values.len);
        require!(
            values.start.saturating_add(values.len).max(self.value_bytes) <= body.value_bytes.len(),
            "the values of `{name}` overlap others, or lie outside the file"
        );
        require!(
            values.count <= holds_at_most(values.len).min(u32::MAX.into()),
            "it claims more values of `{name}` than their length allows"
        );
        let shape = Shape::read(&values.shape.0, &body.names);
        shape.map(drop).map_err(|error| format!("in the values of `{name}`, {error}"))
    }

    /// The same for a resource or a `Local`, which has one value.
    pub(crate) fn value(&mut self, body: &Body<'_>, values: &Values<'_>, name: &str) -> Verdict {
        require!(values.count == 1, "`{name}` has {} values where one belongs", values.count);
        self.values(body, values, name)
    }
}

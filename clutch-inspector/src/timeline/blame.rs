//! Watching one field through traced ticks.

use std::panic::Location;

use clutch::Error;
use clutch::dynamic::{Contents, Step};
use serde_json::Value;

use crate::value::{Field, Node, Window};

/// Stands for the system, where the world itself has made the change.
const NO_SYSTEM: &str = "(the world)";

/// One change of a value, as [`Timeline::blame`](crate::Timeline::blame) finds it.
///
/// The values are as `serde_json` would have them, except that floats which are not finite, and integers past 2^53,
/// are strings. Where there was no such part, the value is `null`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Blame {
    /// The tick that made it. Seek there for the state before, and one further for the state after.
    pub tick: u64,
    /// The system or the observer that made it, or that queued the command.
    pub system: &'static str,
    /// If a command made it, the line that queued that.
    pub location: Option<&'static Location<'static>>,
    /// The value just before.
    pub before: Value,
    /// The value just after.
    pub after: Value,
}

pub(crate) struct Change {
    pub(crate) tick: u64,
    pub(crate) system: &'static str,
    /// The title of the system's stage, and its place there.
    pub(crate) place: Option<(String, usize)>,
    pub(crate) location: Option<&'static Location<'static>>,
    pub(crate) values: [Option<Node>; 2],
}

impl From<Change> for Blame {
    fn from(Change { tick, system, location, values, .. }: Change) -> Self {
        let [before, after] = values.map(|value| value.as_ref().map_or(Value::Null, Node::to_json));
        Self { tick, system, location, before, after }
    }
}

pub(super) struct Witness {
    field: Field,
    value: Option<Node>,
    last: Option<Change>,
    failure: Option<Error>,
}

impl Witness {
    pub(super) fn new(field: Field, contents: Contents<'_>) -> Result<Self, Error> {
        Ok(Self { value: field.read(contents, Window::WHOLE)?, field, last: None, failure: None })
    }

    /// Whatever has changed since the last look is the work of `step`.
    pub(super) fn look(&mut self, tick: u64, step: Option<Step<'_>>, contents: Contents<'_>) {
        match self.field.read(contents, Window::WHOLE) {
            Ok(value) if value == self.value => {}
            Ok(value) => {
                self.last = Some(Change {
                    tick,
                    system: step.map_or(NO_SYSTEM, Step::system),
                    place: step.map(|step| (step.stage().into(), step.position())),
                    location: step.and_then(Step::location),
                    values: [std::mem::replace(&mut self.value, value.clone()), value],
                });
            }
            Err(error) => self.failure = Some(error),
        }
    }

    pub(super) fn last_change(&mut self) -> Result<Option<Change>, Error> {
        self.failure.take().map_or(Ok(self.last.take()), Err)
    }
}

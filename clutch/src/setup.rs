//! What must match for two worlds to have one future, as text that can be compared and sent.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::hash::Hash64;

/// All that must match, besides the state and the inputs, for two worlds to have one future.
///
/// It lists the stages in running order with their simulation systems, conditions and arguments, the
/// observers, the states, the number of hooks on each simulation type, the renamed types and the event
/// backlog. Whatever is transient is left out, so a client that draws has the same set-up as a server that
/// does not. It knows systems and types by their stable names, and cannot see what their code does.
///
/// ```
/// # use clutch::prelude::*;
/// # #[system] fn steer() {}
/// # #[system] fn collide() {}
/// let (mut server, mut client) = (World::new(), World::new());
/// server.add_schedule(Schedule::new(Update, (steer, collide)))?;
/// client.add_schedule(Schedule::new(Update, steer))?;
///
/// assert_ne!(server.setup().digest(), client.setup().digest());
/// assert_eq!(
///     server.setup().difference(&client.setup()).unwrap(),
///     "only the first has: system `collide` in Update"
/// );
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setup(Arc<[String]>);

impl Setup {
    /// `docs/formats.md` defines the lines.
    pub(crate) fn from_lines(lines: Vec<String>) -> Self {
        Self(lines.into())
    }

    pub(crate) fn lines(&self) -> &[String] {
        &self.0
    }

    /// A number to compare in a handshake. It is the same on every platform.
    pub fn digest(&self) -> u64 {
        let mut hash = Hash64::new();
        self.lines().iter().for_each(|line| hash.str(line));
        hash.finish()
    }

    /// Names the first difference, if there is any. It calls `self` the first and `other` the second.
    pub fn difference(&self, other: &Self) -> Option<String> {
        self.difference_between(other, ["the first", "the second"])
    }

    /// Like [`difference`](Self::difference), with other names for the two, such as `["the server", "the client"]`.
    pub fn difference_between(&self, other: &Self, names: [&str; 2]) -> Option<String> {
        let [first, second] = names;
        let same = self.lines().iter().zip(other.lines()).take_while(|(a, b)| a == b).count();
        let (ours, theirs) = (&self.lines()[same..], &other.lines()[same..]);
        let only = |side, line| format!("only {side} has: {line}");
        Some(match (ours.first(), theirs.first()) {
            (None, None) => return None,
            (Some(line), None) => only(first, line),
            (None, Some(line)) => only(second, line),
            (Some(a), Some(b)) => match (theirs.contains(a), ours.contains(b)) {
                (false, true) => only(first, a),
                (true, false) => only(second, b),
                (true, true) => format!("the order differs: {first} has {a} where {second} has {b}"),
                (false, false) => format!("{first} has {a} where {second} has {b}"),
            },
        })
    }
}

/// One line for each part.
impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}

impl Serialize for Setup {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.lines().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Setup {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(Self::from_lines)
    }
}

//! The differences between two snapshots, as users see them.

use std::any::TypeId;
use std::fmt;

/// How many differences are put into words. The rest are counted.
pub(super) const DESCRIBED: usize = 100;

/// The differences between two snapshots, from [`Snapshot::diff`](crate::Snapshot::diff).
///
/// It prints one line for each, with the entity, the type, the path of the field and both values.
///
/// ```
/// # use clutch::prelude::*;
/// #[derive(Component, Clone, serde::Serialize)]
/// struct Health { points: u32 }
///
/// let mut world = World::new();
/// let unit = world.spawn(Health { points: 10 });
/// let before = world.snapshot()?;
/// world.get_mut::<Health>(unit)?.points = 7;
/// let diff = before.diff(&world.snapshot()?);
/// assert_eq!(diff.to_string(), "entity 0v1, Health.points: 10 != 7");
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Diff {
    pub(super) lines: Vec<String>,
    pub(super) len: usize,
    /// The components, resources and events whose values differ, with their stable names.
    pub(super) types: Vec<(TypeId, &'static str)>,
}

impl Diff {
    /// Whether the snapshots are the same.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of differences.
    pub fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn types(&self) -> &[(TypeId, &'static str)] {
        &self.types
    }

    /// The diff of a snapshot that is filled and one that is not.
    pub(crate) fn one_is_empty() -> Self {
        Self { lines: vec!["one of the snapshots is empty".into()], len: 1, types: Vec::new() }
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("no differences");
        }
        let shown = f.precision().unwrap_or(DESCRIBED).min(self.lines.len());
        f.write_str(&self.lines[..shown].join("\n"))?;
        if self.len > shown {
            write!(f, "\nand {} more", self.len - shown)?;
        }
        Ok(())
    }
}

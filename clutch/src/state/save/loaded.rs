//! The outcome of a load.

/// What [`World::load`](crate::World::load) made of a save.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loaded {
    pub(crate) dropped: Vec<String>,
    pub(crate) exact: bool,
}

impl Loaded {
    /// What the save held that this world has no place for, such as ``component `Armor` `` or
    /// ``system `regenerate` in Update``, sorted. Fields that serde ignored are not listed.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }

    /// Whether the world's checksum came out as it was saved, so that it will have the same future.
    pub fn exact(&self) -> bool {
        self.exact
    }
}

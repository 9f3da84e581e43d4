//! The outcome of a load.

/// What [`World::load`](crate::World::load) made of a save.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a load drops what this world has no place for; look at `exact` or `dropped`, or use `load_exact`"]
pub struct Loaded {
    pub(crate) dropped: Vec<String>,
    pub(crate) exact: bool,
    pub(crate) same_setup: Option<bool>,
}

impl Loaded {
    /// What the save held that this world has no place for, such as ``component `Armor` `` or
    /// ``system `regenerate` in Update``, sorted. Fields that serde ignored are not listed.
    pub fn dropped(&self) -> &[String] {
        &self.dropped
    }

    /// Whether the world's checksum came out as it was saved. With the same set-up, it then has the same future.
    pub fn exact(&self) -> bool {
        self.exact
    }

    /// Whether the save came from a world with the same [`Setup`](crate::Setup). A save of format
    /// version 1 does not say.
    pub fn same_setup(&self) -> Option<bool> {
        self.same_setup
    }
}

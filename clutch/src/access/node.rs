//! What a query or a bundle touches.

use crate::component::TypeInfo;

/// What a query does with one component type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Role {
    Read,
    Write,
    With,
    Without,
    Has,
    Added,
    Changed,
}

impl Role {
    /// Whether only entities with the component can match.
    pub(crate) const fn requires(self) -> bool {
        !matches!(self, Self::Without | Self::Has)
    }

    /// Whether it is a change filter, which reads the change stamps of the component.
    pub(crate) const fn watches(self) -> bool {
        matches!(self, Self::Added | Self::Changed)
    }
}

/// The shape of a query or a bundle. Its leaves, from left to right, are its terms.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// One component type.
    Term(&'static TypeInfo, Role),
    /// Every branch must match.
    All(&'static [Node]),
    /// At least one branch must match.
    Any(&'static [Node]),
    /// The branch is fetched where it matches, and constrains nothing.
    Optional(&'static Node),
}

impl Node {
    pub(crate) const fn branches(&self) -> &'static [Node] {
        match *self {
            Self::Term(..) => &[],
            Self::All(branches) | Self::Any(branches) => branches,
            Self::Optional(branch) => std::slice::from_ref(branch),
        }
    }

    /// The number of terms.
    pub(crate) const fn terms(&self) -> usize {
        let branches = self.branches();
        let (mut count, mut index) = (matches!(self, Self::Term(..)) as usize, 0);
        while index < branches.len() {
            count += branches[index].terms();
            index += 1;
        }
        count
    }

    /// Works out which properties hold for at least one of the terms.
    pub(crate) const fn summary(&self) -> NodeSummary {
        let mut summary = NodeSummary::NONE;
        if let Self::Term(ty, role) = *self {
            summary.tables = !ty.sparse;
            summary.sparse = ty.sparse;
            summary.simulated = !ty.transient;
            summary.transient = ty.transient;
            summary.requires_sparse = ty.sparse && role.requires();
            summary.brings_more = !ty.requires.is_empty();
            summary.watches = role.watches();
            summary.writes = matches!(role, Role::Write);
            summary.writes_tracked = summary.writes && ty.tracked;
        }
        let (branches, mut index) = (self.branches(), 0);
        while index < branches.len() {
            let branch = branches[index].summary();
            summary.tables |= branch.tables;
            summary.sparse |= branch.sparse;
            summary.simulated |= branch.simulated;
            summary.transient |= branch.transient;
            summary.requires_sparse |= branch.requires_sparse && matches!(self, Self::All(_));
            summary.brings_more |= branch.brings_more;
            summary.watches |= branch.watches;
            summary.writes |= branch.writes;
            summary.writes_tracked |= branch.writes_tracked;
            index += 1;
        }
        summary
    }

    /// Whether a term is of this type.
    pub(crate) fn names(&self, ty: &TypeInfo) -> bool {
        match self {
            Self::Term(own, _) => own.id == ty.id,
            _ => self.branches().iter().any(|branch| branch.names(ty)),
        }
    }

    /// Calls `visit` with each term in order, and whether every match must satisfy it.
    pub(crate) fn for_each_term(&self, visit: &mut dyn FnMut(&'static TypeInfo, Role, bool)) {
        match *self {
            Self::Term(ty, role) => visit(ty, role, true),
            Self::All(branches) => branches.iter().for_each(|branch| branch.for_each_term(visit)),
            _ => {
                for branch in self.branches() {
                    branch.for_each_term(&mut |ty, role, _| visit(ty, role, false));
                }
            }
        }
    }
}

/// What holds for at least one term of a [`Node`]. Loops branch on these at compile time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NodeSummary {
    /// A term names a component that is stored in tables.
    pub(crate) tables: bool,
    /// A term names a component that is stored in a sparse set.
    pub(crate) sparse: bool,
    /// A term names a component that is simulation state.
    pub(crate) simulated: bool,
    /// A term names a transient component.
    pub(crate) transient: bool,
    /// Every match must have a certain sparse component.
    pub(crate) requires_sparse: bool,
    /// A term names a component that requires others.
    pub(crate) brings_more: bool,
    /// A term is `Added` or `Changed`.
    pub(crate) watches: bool,
    /// A term writes its component.
    pub(crate) writes: bool,
    /// A term writes a component whose changes are tracked.
    pub(crate) writes_tracked: bool,
}

impl NodeSummary {
    const NONE: Self = Self {
        tables: false,
        sparse: false,
        simulated: false,
        transient: false,
        requires_sparse: false,
        brings_more: false,
        watches: false,
        writes: false,
        writes_tracked: false,
    };

    /// Whether the rows of one table can differ in whether they match.
    pub(crate) const fn per_row(self) -> bool {
        self.sparse || self.watches
    }
}

//! What a query or a system touches, as a tree that consts can build and inspect.
//!
//! One description serves the compile-time checks, their run-time twins, table matching, the
//! executor's ordering and the printed schedule.

mod conflict;
mod message;

pub(crate) use conflict::{Clash, by_type_id};
pub use message::{check_bundle, check_param, check_query};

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

    /// Whether it looks at change ticks.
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
        let (mut count, mut at) = (matches!(self, Self::Term(..)) as usize, 0);
        while at < branches.len() {
            count += branches[at].terms();
            at += 1;
        }
        count
    }

    /// Sums up the terms.
    pub(crate) const fn traits(&self) -> Traits {
        let mut traits = Traits::NONE;
        if let Self::Term(ty, role) = *self {
            traits.tables = !ty.sparse;
            traits.sparse = ty.sparse;
            traits.simulated = !ty.transient;
            traits.transient = ty.transient;
            traits.requires_sparse = ty.sparse && role.requires();
            traits.watches = role.watches();
            traits.writes = matches!(role, Role::Write);
            traits.writes_tracked = traits.writes && ty.tracked;
        }
        let (branches, mut at) = (self.branches(), 0);
        while at < branches.len() {
            let branch = branches[at].traits();
            traits.tables |= branch.tables;
            traits.sparse |= branch.sparse;
            traits.simulated |= branch.simulated;
            traits.transient |= branch.transient;
            traits.requires_sparse |= branch.requires_sparse && matches!(self, Self::All(_));
            traits.watches |= branch.watches;
            traits.writes |= branch.writes;
            traits.writes_tracked |= branch.writes_tracked;
            at += 1;
        }
        traits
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
pub(crate) struct Traits {
    pub(crate) tables: bool,
    pub(crate) sparse: bool,
    pub(crate) simulated: bool,
    pub(crate) transient: bool,
    pub(crate) requires_sparse: bool,
    pub(crate) watches: bool,
    pub(crate) writes: bool,
    pub(crate) writes_tracked: bool,
}

impl Traits {
    const NONE: Self = Self {
        tables: false,
        sparse: false,
        simulated: false,
        transient: false,
        requires_sparse: false,
        watches: false,
        writes: false,
        writes_tracked: false,
    };

    /// Whether the rows of one table can differ in whether they match.
    pub(crate) const fn per_row(self) -> bool {
        self.sparse || self.watches
    }
}

/// What a system parameter touches.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Access {
    Query(&'static Node),
    Resource {
        ty: &'static TypeInfo,
        write: bool,
        required: bool,
    },
    Events {
        ty: &'static TypeInfo,
        write: bool,
    },
    Removed(&'static TypeInfo),
    Input(&'static TypeInfo),
    Local(&'static TypeInfo),
    Commands,
    Exclusive,
    /// Parameters that are held together.
    Group(&'static [Access]),
    /// Parameters that are lent one at a time.
    Set(&'static [Access]),
}

impl Access {
    /// A parameter that touches nothing that another could.
    pub(crate) const NONE: Self = Self::Group(&[]);

    /// Gives a `Local` the registration that a macro probed for it.
    pub const fn probed<T: Send + 'static>(self, info: &'static crate::component::Info<T>) -> Self {
        match self {
            Self::Local(_) => Self::Local(info.erased()),
            other => other,
        }
    }

    pub(crate) const fn members(&self) -> Option<&'static [Access]> {
        match *self {
            Self::Group(members) | Self::Set(members) => Some(members),
            _ => None,
        }
    }

    /// The number of leaves.
    pub(crate) const fn leaves(&self) -> usize {
        let Some(members) = self.members() else { return 1 };
        let (mut count, mut at) = (0, 0);
        while at < members.len() {
            count += members[at].leaves();
            at += 1;
        }
        count
    }

    /// Whether it can change anything but the system's own memory.
    pub(crate) const fn writes(&self) -> bool {
        match *self {
            Self::Query(node) => node.traits().writes,
            Self::Resource { write, .. } | Self::Events { write, .. } => write,
            Self::Removed(_) | Self::Input(_) | Self::Local(_) => false,
            Self::Commands | Self::Exclusive => true,
            Self::Group(members) | Self::Set(members) => {
                let mut at = 0;
                while at < members.len() && !members[at].writes() {
                    at += 1;
                }
                at < members.len()
            }
        }
    }

    /// Whether it is, or holds, a `ScopeMut`.
    pub(crate) const fn is_exclusive(&self) -> bool {
        let Some(members) = self.members() else { return matches!(self, Self::Exclusive) };
        let mut at = 0;
        while at < members.len() && !members[at].is_exclusive() {
            at += 1;
        }
        at < members.len()
    }

    /// Calls `visit` with each leaf in order.
    pub(crate) fn for_each_leaf(&self, visit: &mut dyn FnMut(Access)) {
        match self.members() {
            Some(members) => members.iter().for_each(|member| member.for_each_leaf(visit)),
            None => visit(*self),
        }
    }
}

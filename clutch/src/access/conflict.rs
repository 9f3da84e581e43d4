//! Decides whether two accesses can alias.
//!
//! The rules are written once and compiled twice. [`by_key`] runs in consts, where it cannot tell
//! the instances of a generic type apart and so assumes that they do not conflict. [`by_type_id`]
//! runs before any access is granted, and is the one that memory safety rests on.

use super::node::{Node, Role};
use super::param::Access;
use crate::component::TypeInfo;

/// Why two accesses cannot be held together.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Clash {
    /// One query writes the component and also fetches it.
    Items(&'static TypeInfo),
    /// Two queries can meet at one entity's component, and one writes it.
    Queries(&'static TypeInfo),
    Resource(&'static TypeInfo),
    Events(&'static TypeInfo),
    Relation(&'static TypeInfo),
    /// A query writes the component that a `Lookup` reads.
    Index(&'static TypeInfo),
    /// A `ScopeMut` is held together with another parameter.
    Exclusive,
}

/// Gives the first `Some` that the body returns. It is a loop because consts have no iterators, and
/// because recursing along a list would exceed the compiler's limit on const stack frames.
macro_rules! first {
    ($item:ident in $list:expr => $body:expr) => {{
        let (list, mut at, mut found) = ($list, 0, None);
        while found.is_none() && at < list.len() {
            let $item = &list[at];
            found = $body;
            at += 1;
        }
        found
    }};
}

macro_rules! any {
    ($item:ident in $list:expr => $body:expr) => {
        first!($item in $list => if $body { Some(()) } else { None }).is_some()
    };
}

/// The first `Some` that the body gives for two different items.
macro_rules! first_pair {
    ($a:ident, $b:ident in $list:expr => $body:expr) => {{
        let (mut rest, mut found) = ($list, None);
        while let (None, [$a, others @ ..]) = (&found, rest) {
            found = first!($b in others => $body);
            rest = others;
        }
        found
    }};
}

macro_rules! rules {
    ($($constness:ident)?) => {
        /// A clash inside one parameter.
        pub(crate) $($constness)? fn within(access: &Access) -> Option<Clash> {
            match *access {
                Access::Query(node) => match repeated(node) {
                    Some(ty) => Some(Clash::Items(ty)),
                    None => None,
                },
                // A `ScopeMut` could move the rows that the plans of the other members point at.
                Access::Set(_) if access.is_exclusive() => Some(Clash::Exclusive),
                Access::Set(members) => first!(member in members => within(member)),
                Access::Group(members) => match first!(member in members => within(member)) {
                    None => first_pair!(a, b in members => between(a, b)),
                    found => found,
                },
                _ => None,
            }
        }

        /// A clash between two parameters, or two systems.
        pub(crate) $($constness)? fn between(a: &Access, b: &Access) -> Option<Clash> {
            if a.is_exclusive() || b.is_exclusive() {
                return Some(Clash::Exclusive);
            }
            if let Some(members) = a.members() {
                return first!(member in members => between(member, b));
            }
            if let Some(members) = b.members() {
                return first!(member in members => between(a, member));
            }
            match (*a, *b) {
                (Access::Query(a), Access::Query(b)) => match shared(a, b, true) {
                    Some(ty) if !disjoint(a, b) => Some(Clash::Queries(ty)),
                    _ => None,
                },
                (Access::Resource { ty, write, .. }, Access::Resource { ty: other, write: too, .. })
                    if (write || too) && same(ty, other) => Some(Clash::Resource(ty)),
                (Access::Events { ty, write }, Access::Events { ty: other, write: too })
                    if (write || too) && same(ty, other) => Some(Clash::Events(ty)),
                (Access::Relation { ty, write }, Access::Relation { ty: other, write: too })
                    if (write || too) && same(ty, other) => Some(Clash::Relation(ty)),
                (Access::Index(ty, _), Access::Query(node)) | (Access::Query(node), Access::Index(ty, _))
                    if shared(&Node::Term(ty, Role::Read), node, false).is_some() => Some(Clash::Index(ty)),
                _ => None,
            }
        }

        /// A type that one term of `node` writes and another reads.
        pub(crate) $($constness)? fn repeated(node: &Node) -> Option<&'static TypeInfo> {
            match first!(branch in node.branches() => repeated(branch)) {
                None => first_pair!(a, b in node.branches() => shared(a, b, false)),
                found => found,
            }
        }

        /// A type that one side writes and the other reads. With `filters_read`, a change
        /// filter counts as a read.
        $($constness)? fn shared(a: &Node, b: &Node, filters_read: bool) -> Option<&'static TypeInfo> {
            match (*a, *b) {
                (Node::Term(ty, Role::Write), Node::Term(other, role))
                | (Node::Term(other, role), Node::Term(ty, Role::Write)) => {
                    let reads = matches!(role, Role::Read | Role::Write) || filters_read && role.watches();
                    if reads && same(ty, other) { Some(ty) } else { None }
                }
                (Node::Term(..), _) => first!(branch in b.branches() => shared(a, branch, filters_read)),
                _ => first!(branch in a.branches() => shared(branch, b, filters_read)),
            }
        }

        /// Whether no entity can match both.
        $($constness)? fn disjoint(a: &Node, b: &Node) -> bool {
            match (*a, *b) {
                (Node::Optional(_), _) | (_, Node::Optional(_)) => false,
                (Node::Term(ty, Role::Without), Node::Term(other, role))
                | (Node::Term(other, role), Node::Term(ty, Role::Without)) => {
                    role.requires() && maybe_same(ty, other)
                }
                (Node::Any(branches), other) | (other, Node::Any(branches)) => {
                    !any!(branch in branches => !disjoint(branch, &other))
                }
                _ => {
                    any!(branch in a.branches() => disjoint(branch, b))
                        || any!(branch in b.branches() => disjoint(a, branch))
                }
            }
        }
    };
}

pub(super) mod by_key {
    use super::*;

    const fn same(a: &TypeInfo, b: &TypeInfo) -> bool {
        a.key.must_equal(b.key)
    }

    const fn maybe_same(a: &TypeInfo, b: &TypeInfo) -> bool {
        a.key.may_equal(b.key)
    }

    rules!(const);
}

pub(crate) mod by_type_id {
    use super::*;
    use same as maybe_same;

    fn same(a: &TypeInfo, b: &TypeInfo) -> bool {
        a.id == b.id
    }

    rules!();
}

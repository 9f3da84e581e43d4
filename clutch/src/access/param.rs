//! What a system parameter touches.

use std::any::Any;

use super::node::Node;
use crate::component::{Info, TypeInfo};

/// What sets an observer off. Those on components must stay first, because they are places in a list.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Trigger {
    Add,
    Insert,
    Discard,
    Remove,
    Event,
    Relate,
    Unrelate,
}

impl Trigger {
    /// The name of its parameter type.
    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Add => "OnAdd",
            Self::Insert => "OnInsert",
            Self::Discard => "OnDiscard",
            Self::Remove => "OnRemove",
            Self::Event => "On",
            Self::Relate => "OnRelate",
            Self::Unrelate => "OnUnrelate",
        }
    }

    pub(crate) const fn is_on_components(self) -> bool {
        (self as usize) < Self::Event as usize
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
        /// Whether the parameter tells if the resource has changed.
        watches: bool,
    },
    Events {
        ty: &'static TypeInfo,
        write: bool,
    },
    Relation {
        ty: &'static TypeInfo,
        write: bool,
    },
    Removed(&'static TypeInfo),
    Input(&'static TypeInfo),
    Local(&'static TypeInfo),
    Trigger(Trigger, &'static TypeInfo),
    /// It follows a query that must match one entity, and holds the test, whose type is of a higher floor.
    Single(&'static (dyn Any + Send + Sync)),
    /// It reads every value of the component, and holds what makes the index, likewise.
    Index(&'static TypeInfo, &'static (dyn Any + Send + Sync)),
    Commands,
    Exclusive,
    /// Parameters that are held together.
    Group(&'static [Access]),
    /// Parameters that are lent one at a time.
    Set(&'static [Access]),
}

impl Access {
    /// The access of a parameter that cannot conflict with any other.
    pub(crate) const NONE: Self = Self::Group(&[]);

    /// If this is a `Local`, replaces its type information with `info`. Only a macro sees the concrete
    /// type, so only a macro can find out whether that type can be cloned and serialized.
    pub const fn probed<T: Send + 'static>(self, info: &'static Info<T>) -> Self {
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

    /// The number of leaves, which are the parameters that are neither a group nor a set.
    pub(crate) const fn leaves(&self) -> usize {
        let Some(members) = self.members() else { return 1 };
        let (mut count, mut index) = (0, 0);
        while index < members.len() {
            count += members[index].leaves();
            index += 1;
        }
        count
    }

    /// Whether it can change anything but the system's own memory.
    pub(crate) const fn writes(&self) -> bool {
        match *self {
            Self::Query(node) => node.summary().writes,
            Self::Resource { write, .. } | Self::Events { write, .. } | Self::Relation { write, .. } => write,
            Self::Removed(_)
            | Self::Input(_)
            | Self::Local(_)
            | Self::Trigger(..)
            | Self::Single(_)
            | Self::Index(..) => false,
            Self::Commands | Self::Exclusive => true,
            Self::Group(members) | Self::Set(members) => {
                let mut index = 0;
                while index < members.len() && !members[index].writes() {
                    index += 1;
                }
                index < members.len()
            }
        }
    }

    /// Whether it is, or holds, a `ScopeMut`.
    pub(crate) const fn is_exclusive(&self) -> bool {
        let Some(members) = self.members() else { return matches!(self, Self::Exclusive) };
        let mut index = 0;
        while index < members.len() && !members[index].is_exclusive() {
            index += 1;
        }
        index < members.len()
    }

    /// The trigger that it starts with, which makes a system an observer.
    pub(crate) const fn trigger(&self) -> Option<(Trigger, &'static TypeInfo)> {
        match *self {
            Self::Trigger(trigger, ty) => Some((trigger, ty)),
            Self::Group([first, ..]) => first.trigger(),
            _ => None,
        }
    }

    /// The number of triggers anywhere in it.
    pub(crate) const fn triggers(&self) -> usize {
        let Some(members) = self.members() else { return matches!(self, Self::Trigger(..)) as usize };
        let (mut count, mut index) = (0, 0);
        while index < members.len() {
            count += members[index].triggers();
            index += 1;
        }
        count
    }

    /// Calls `visit` with each leaf in order.
    pub(crate) fn for_each_leaf(&self, visit: &mut dyn FnMut(Access)) {
        match self.members() {
            Some(members) => members.iter().for_each(|member| member.for_each_leaf(visit)),
            None => visit(*self),
        }
    }
}

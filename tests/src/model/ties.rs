//! The relations of the world that is compared with the model, and their observers.

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

use super::game::{Numbered, Ping, numbered};
use crate::token::{Token, fault_point};

/// The relations, in the order of their stable names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    Allied,
    /// Zero-sized, so its value is always 0. Its removal is observed.
    Bound,
    Feeds,
    Hunts,
    /// With a destructor. All that happens to it is observed.
    Knows,
    Owned,
}

impl Tie {
    pub const ALL: [Self; 6] =
        [Self::Allied, Self::Bound, Self::Feeds, Self::Hunts, Self::Knows, Self::Owned];

    pub fn is_symmetric(self) -> bool {
        matches!(self, Self::Allied | Self::Bound)
    }

    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Bound | Self::Hunts | Self::Owned)
    }

    pub fn is_acyclic(self) -> bool {
        matches!(self, Self::Feeds | Self::Owned)
    }

    pub fn cascades(self) -> bool {
        matches!(self, Self::Bound | Self::Knows | Self::Owned)
    }
}

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(symmetric)]
pub struct Allied(pub u32);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(symmetric, exclusive, cascade)]
pub struct Bound;

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(acyclic)]
pub struct Feeds(pub u32);

#[derive(Relation, Clone, Copy, Serialize, Deserialize)]
#[relation(exclusive)]
pub struct Hunts(pub u32);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(cascade)]
pub struct Knows(pub u32, Token);

#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(exclusive, acyclic, cascade)]
pub struct Owned(pub u32);

numbered!(Allied, Feeds, Hunts, Knows with Token, Owned);

impl Numbered for Bound {
    fn new(_: u32) -> Self {
        Self
    }

    fn number(&self) -> u32 {
        0
    }
}

/// Evaluates `$body` with `$ty` as the type of `$tie`.
macro_rules! with_tie {
    ($tie:expr, $ty:ident => $body:expr) => {
        with_tie!($tie, $ty => $body; Allied Bound Feeds Hunts Knows Owned)
    };
    ($tie:expr, $ty:ident => $body:expr; $($name:ident)*) => {
        match $tie {
            $(Tie::$name => {
                type $ty = $name;
                $body
            })*
        }
    };
}

pub(super) use with_tie;

/// What an observer sends for an edge that is about to go.
pub fn farewell([source, target]: [Entity; 2], number: u32) -> u32 {
    (source.index() * 31 + target.index()).wrapping_mul(256).wrapping_add(number)
}

#[system]
pub(super) fn meet(edge: OnRelate<Knows>, knows: Relations<Knows>, mut total: Local<u32>) {
    *total = total.wrapping_add(knows.get(edge.source(), edge.target()).expect("it was just made").0);
    fault_point();
}

#[system]
pub(super) fn forget(edge: OnUnrelate<Knows>, knows: Relations<Knows>, commands: Commands) {
    let number = knows.get(edge.source(), edge.target()).expect("it is still there").0;
    commands.send(Ping(farewell([edge.source(), edge.target()], number)));
    fault_point();
}

#[system]
pub(super) fn part(edge: OnUnrelate<Bound>, commands: Commands) {
    commands.send(Ping(farewell([edge.source(), edge.target()], 0)));
}

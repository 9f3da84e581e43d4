//! The types that the plugins share.

use std::ops::Range;

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

/// What a player can do. A later act replaces one that the hero has not got round to.
#[derive(Input, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[input(per_tick = 4)]
pub enum Act {
    Ready,
    Walk(Direction),
    Shoot,
    Use(Kind),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::Left, Self::Right, Self::Up, Self::Down];
}

#[derive(States, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    Lobby,
    Play,
    Ending,
}

/// The parts of a tick of play, in order.
#[derive(SystemSet)]
pub enum Turn {
    Heroes,
    Monsters,
    Aftermath,
}

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Quest {
    pub floors: u8,
    /// It counts from 1.
    pub floor: u8,
    pub slain: u32,
    pub ticks: u64,
    pub won: bool,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, range: Range<i16>) -> i16 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        range.start + ((self.0 >> 33) % range.len() as u64) as i16
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(0..choices.len() as i16) as usize]
    }
}

/// Something for the players to read.
#[derive(Event, Clone, Serialize, Deserialize)]
pub struct Notice(pub String);

#[derive(Event)]
pub struct Hit {
    pub victim: Entity,
    pub damage: i16,
}

/// A hero reaches for an item of this kind.
#[derive(Event)]
pub struct Used(pub Entity, pub Kind);

/// Where a thing stands. What is carried has none.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(indexed)]
pub struct Tile {
    pub x: i16,
    pub y: i16,
}

impl Tile {
    pub fn next(self, direction: Direction) -> Self {
        let (x, y) = [(-1, 0), (1, 0), (0, -1), (0, 1)][direction as usize];
        Self { x: self.x + x, y: self.y + y }
    }

    pub fn distance(self, other: Self) -> i16 {
        (self.x - other.x).abs() + (self.y - other.y).abs()
    }

    /// The tiles up to `x` to either side, and `y` above and below.
    pub fn area(self, x: i16, y: i16) -> impl Iterator<Item = Self> + Clone {
        (-y..=y).flat_map(move |down| (-x..=x).map(move |right| Self { x: self.x + right, y: self.y + down }))
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Wall,
    Door,
    Stairs,
    Hero,
    Rat,
    Goblin,
    Archer,
    Ogre,
    Dragon,
    Potion,
    Bomb,
    Sword,
    Shield,
}

/// Nothing can walk onto its tile.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Solid;

/// It is the parent of the walls and the rooms.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Floor;

/// It is the parent of whatever is in it, heroes included.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Room {
    /// Its column and row on the floor.
    pub cell: (i16, i16),
}

impl Room {
    /// From the top left wall of one room to that of the next.
    pub const SIZE: (i16, i16) = (25, 9);
    /// The rooms of a floor, in the order in which they are reached.
    pub const CELLS: [(i16, i16); 6] = [(0, 0), (1, 0), (2, 0), (2, 1), (1, 1), (0, 1)];

    /// A doorway belongs to the room that it leads to, so one who stands there is in the fight.
    pub fn cell_of(tile: Tile) -> Option<(i16, i16)> {
        let spans = |at, cell, size| (cell * size..=(cell + 1) * size).contains(&at);
        let mut cells = Self::CELLS.into_iter();
        cells.rfind(|cell| spans(tile.x, cell.0, Self::SIZE.0) && spans(tile.y, cell.1, Self::SIZE.1))
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Vitality {
    pub left: i16,
    pub most: i16,
}

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(Solid, Cooldown))]
pub struct Fighter {
    pub damage: i16,
    /// The ticks that a step takes.
    pub pace: u8,
}

/// The ticks until a fighter can act again.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Cooldown(pub u8);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(
    Kind = Kind::Hero,
    Fighter = Fighter { damage: 4, pace: 2 },
    Vitality = Vitality { left: 40, most: 40 },
))]
pub struct Hero {
    pub session: SessionId,
    pub is_ready: bool,
    pub intent: Option<Act>,
}

impl Hero {
    pub fn name(&self) -> &'static str {
        ["Ash", "Bryn", "Cole", "Dara", "Edda", "Finn", "Gale", "Hart"][self.session.slot() as usize % 8]
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Monster;

#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Item;

/// A tile that is about to burn.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Blast {
    pub fuse: u8,
    pub damage: i16,
    pub hurts_heroes: bool,
}

/// From an item to whoever has it.
#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(exclusive, acyclic, cascade)]
pub struct CarriedBy;

/// From a fighter to its foe.
#[derive(Relation, Clone, Serialize, Deserialize)]
#[relation(exclusive)]
pub struct Targets;

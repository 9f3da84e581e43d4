//! What the game wants a replica to see.

use std::fmt;

use clutch::{Entity, World};

use super::value::{Map, Set};

/// A weight of nothing would starve an entity.
const WEIGHTS: [f64; 2] = [1e-3, 1e6];

/// The entities that one [`Replica`](crate::Replica) is shown. Get it from [`Server::view`](crate::Server::view).
///
/// It starts empty, and outlasts reconnects, but not a [handover](crate::Server::hand_over). An entity is in it if it
/// is shown and not hidden, by itself or through a scope that it lies in. A change takes effect with the next tick
/// that is sent, and is for entities that are alive by then.
///
/// ```
/// # use clutch::prelude::*;
/// fn enter(view: &mut clutch_net::View, room: Entity, trap: Entity, hero: Entity) {
///     view.show_scope(room).hide(trap).priority(hero, 10);
/// }
/// ```
pub struct View {
    shows_all: bool,
    /// Each with the number of the last call of `set` that named it, which tells those that the next one drops.
    shown: Map<Entity, u64>,
    sets: u64,
    hidden: Set<Entity>,
    shown_scopes: Set<Entity>,
    hidden_scopes: Set<Entity>,
    weights: Map<Entity, f32>,
    /// What may have come into view or left it, since the last tick that was sent.
    touched: Vec<Entity>,
    touched_scopes: Vec<Entity>,
    is_all_touched: bool,
    /// How many entities it named after the dead ones were last dropped.
    living: usize,
}

impl View {
    pub(super) fn new() -> Self {
        Self {
            shows_all: false,
            shown: Map::default(),
            sets: 0,
            hidden: Set::default(),
            shown_scopes: Set::default(),
            hidden_scopes: Set::default(),
            weights: Map::default(),
            touched: Vec::new(),
            touched_scopes: Vec::new(),
            is_all_touched: false,
            living: 0,
        }
    }

    /// Shows an entity, without its children. It ends a `hide` or a `hide_scope` of that same entity.
    pub fn show(&mut self, entity: Entity) -> &mut Self {
        self.touched.extend(self.shown.insert(entity, self.sets).is_none().then_some(entity));
        self.unhide(entity)
    }

    /// Shows an entity and whatever is in its subtree, now or later. It ends a `hide` or a `hide_scope` of that
    /// same entity.
    pub fn show_scope(&mut self, entity: Entity) -> &mut Self {
        self.touched_scopes.extend(self.shown_scopes.insert(entity).then_some(entity));
        self.unhide(entity)
    }

    /// Ends a `show` or a `show_scope` of this same entity. It stays in view if it is shown in some other way.
    pub fn unshow(&mut self, entity: Entity) -> &mut Self {
        self.touched.extend(self.shown.remove(&entity).map(|_| entity));
        self.touched_scopes.extend(self.shown_scopes.take(&entity));
        self
    }

    /// Ends a `hide` or a `hide_scope` of this same entity, without showing it.
    pub fn unhide(&mut self, entity: Entity) -> &mut Self {
        self.touched.extend(self.hidden.take(&entity));
        self.touched_scopes.extend(self.hidden_scopes.take(&entity));
        self
    }

    /// Shows every entity that is not hidden, now or later.
    pub fn show_all(&mut self) -> &mut Self {
        self.is_all_touched |= !std::mem::replace(&mut self.shows_all, true);
        self
    }

    /// Shows these entities in place of all that was shown, scopes included. What is hidden stays hidden.
    ///
    /// Only the difference is sent, so call it after every tick with whatever is near the player.
    pub fn set(&mut self, entities: impl IntoIterator<Item = Entity>) -> &mut Self {
        self.is_all_touched |= std::mem::take(&mut self.shows_all);
        self.touched_scopes.extend(self.shown_scopes.drain());
        self.sets += 1;
        entities.into_iter().for_each(|entity| {
            self.touched.extend(self.shown.insert(entity, self.sets).is_none().then_some(entity));
        });
        self.touched.extend(self.shown.extract_if(|_, set| *set != self.sets).map(|(entity, _)| entity));
        self
    }

    /// Hides an entity, but not its children, until [`unhide`](Self::unhide), [`show`](Self::show) or
    /// [`show_scope`](Self::show_scope) of that same entity.
    pub fn hide(&mut self, entity: Entity) -> &mut Self {
        self.touched.extend(self.hidden.insert(entity).then_some(entity));
        self
    }

    /// Like [`hide`](Self::hide), with whatever is in its subtree, even if that is shown by itself.
    pub fn hide_scope(&mut self, entity: Entity) -> &mut Self {
        self.touched_scopes.extend(self.hidden_scopes.insert(entity).then_some(entity));
        self
    }

    /// Makes it as it was at first: nothing is shown, nothing is hidden, and every weight is 1.
    pub fn clear(&mut self) -> &mut Self {
        self.touched.extend(self.hidden.drain());
        self.touched_scopes.extend(self.hidden_scopes.drain());
        self.weights.clear();
        self.set([])
    }

    /// Multiplies an entity's wait by `weight`, where the [`budget`](crate::ServerConfig::budget) sends the longest
    /// waiting first. It is 1 by default, and is kept from 0.001 to a million.
    pub fn priority(&mut self, entity: Entity, weight: impl Into<f64>) -> &mut Self {
        let [least, most] = WEIGHTS;
        // Unlike `clamp`, this turns a NaN into a number.
        self.weights.insert(entity, weight.into().max(least).min(most) as f32);
        self
    }

    /// Whether an entity is alive in the server's `world`, and in this view.
    pub fn contains(&self, world: &World, entity: Entity) -> bool {
        world.contains(entity) && self.decide(entity, self.coverage_of(entity, world))
    }

    pub(super) fn weight(&self, entity: Entity) -> f32 {
        self.weights.get(&entity).copied().unwrap_or(1.0)
    }

    fn has_scopes(&self) -> bool {
        !self.shown_scopes.is_empty() || !self.hidden_scopes.is_empty()
    }

    fn coverage_of(&self, entity: Entity, world: &World) -> Coverage {
        let scopes = self.has_scopes().then(|| world.ancestors(entity).chain([entity]));
        scopes.into_iter().flatten().fold(Coverage::None, |coverage, scope| self.cover(coverage, scope))
    }

    fn cover(&self, outer: Coverage, scope: Entity) -> Coverage {
        if self.hidden_scopes.contains(&scope) {
            Coverage::Hidden
        } else if self.shown_scopes.contains(&scope) {
            outer.max(Coverage::Shown)
        } else {
            outer
        }
    }

    fn decide(&self, entity: Entity, coverage: Coverage) -> bool {
        let is_shown = self.shows_all || coverage == Coverage::Shown || self.shown.contains_key(&entity);
        is_shown && coverage != Coverage::Hidden && !self.hidden.contains(&entity)
    }

    /// Tells of at least each live entity that has come into view or left it, and says whether it is in view now.
    pub(super) fn for_each_change(&self, world: &World, news: News<'_>, mut tell: impl FnMut(Entity, bool)) {
        let is_root = |entity: &Entity| world.parent(*entity).is_none();
        let (mut entities, mut tops) = (Vec::new(), Vec::new());
        match news {
            News::Everything if !self.shows_all => {
                entities.extend(self.shown.keys());
                tops.extend(&self.shown_scopes);
            }
            News::Since { spawned, moved } if !self.is_all_touched => {
                entities.extend(&self.touched);
                tops.extend(&self.touched_scopes);
                if self.shows_all {
                    entities.extend(spawned.iter().copied().filter(is_root));
                }
                // What has left a scope that was just dropped is no longer below that one.
                if self.shows_all || self.has_scopes() || !self.touched_scopes.is_empty() {
                    tops.extend(moved);
                }
            }
            _ => tops.extend(world.query::<Entity>().iter().filter(is_root)),
        }
        for entity in entities.into_iter().filter(|&entity| world.contains(entity)) {
            tell(entity, self.decide(entity, self.coverage_of(entity, world)));
        }
        let tops = tops.into_iter().filter(|&top| world.contains(top));
        let mut stack = Vec::from_iter(tops.map(|top| (top, self.coverage_of(top, world))));
        while let Some((entity, coverage)) = stack.pop() {
            tell(entity, self.decide(entity, coverage));
            stack.extend(world.children(entity).map(|child| (child, self.cover(coverage, child))));
        }
    }

    fn named(&self) -> usize {
        self.shown.len()
            + self.hidden.len()
            + self.shown_scopes.len()
            + self.hidden_scopes.len()
            + self.weights.len()
    }

    /// Forgets what was touched, and now and then the entities that have died.
    pub(super) fn settle(&mut self, world: &World) {
        if self.named() > 2 * self.living + 64 {
            for set in [&mut self.hidden, &mut self.shown_scopes, &mut self.hidden_scopes] {
                set.retain(|&entity| world.contains(entity));
            }
            self.shown.retain(|&entity, _| world.contains(entity));
            self.weights.retain(|&entity, _| world.contains(entity));
            self.living = self.named();
        }
        self.touched.clear();
        self.touched_scopes.clear();
        self.is_all_touched = false;
    }
}

/// What the scopes that an entity lies in say of it. A later one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    None,
    Shown,
    Hidden,
}

/// What has happened in the world since a replica last looked at its view.
pub(super) enum News<'a> {
    /// It has never looked.
    Everything,
    /// At least the entities that are new, and the tops of the subtrees that have another parent.
    Since { spawned: &'a [Entity], moved: &'a [Entity] },
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("shows_all", &self.shows_all)
            .field("shown", &self.shown.len())
            .field("shown_scopes", &self.shown_scopes.len())
            .field("hidden", &self.hidden.len())
            .field("hidden_scopes", &self.hidden_scopes.len())
            .finish_non_exhaustive()
    }
}

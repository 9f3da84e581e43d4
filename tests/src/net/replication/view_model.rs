//! The rules of a view, as the manual states them and with no regard for speed.

use std::collections::BTreeSet;

use clutch::{Entity, World};
use clutch_net::View;
use fastrand::Rng;

use super::realm::pick;

#[derive(Default)]
pub(super) struct ViewModel {
    shows_all: bool,
    shown: BTreeSet<Entity>,
    hidden: BTreeSet<Entity>,
    shown_scopes: BTreeSet<Entity>,
    hidden_scopes: BTreeSet<Entity>,
}

impl ViewModel {
    /// Makes one random change, here and in the real view.
    pub(super) fn change(&mut self, view: &mut View, world: &World, rng: &mut Rng) {
        let all = Vec::from_iter(world.query::<Entity>().iter());
        let Some(entity) = pick(&all, rng) else { return };
        let choice = rng.u8(..20);
        if choice < 8 {
            self.hidden.remove(&entity);
            self.hidden_scopes.remove(&entity);
        }
        match choice {
            0..4 => _ = (view.show(entity), self.shown.insert(entity)),
            4..8 => _ = (view.show_scope(entity), self.shown_scopes.insert(entity)),
            8..11 => _ = (view.hide(entity), self.hidden.insert(entity)),
            11 | 12 => _ = (view.hide_scope(entity), self.hidden_scopes.insert(entity)),
            13..16 => self.show_all(view),
            16 | 17 => {
                (self.shows_all, self.shown) = (false, all.into_iter().filter(|_| rng.bool()).collect());
                self.shown_scopes.clear();
                view.set(self.shown.iter().copied());
            }
            18 => _ = view.priority(entity, [0.25, 4.0][usize::from(rng.bool())]),
            _ => {
                view.clear();
                *self = Self::default();
            }
        }
    }

    pub(super) fn show_all(&mut self, view: &mut View) {
        view.show_all();
        self.shows_all = true;
    }

    /// Sets up a new view that is like this one.
    pub(super) fn copy_to(&self, view: &mut View) {
        if self.shows_all {
            view.show_all();
        }
        self.shown.iter().for_each(|&entity| _ = view.show(entity));
        self.shown_scopes.iter().for_each(|&entity| _ = view.show_scope(entity));
        self.hidden.iter().for_each(|&entity| _ = view.hide(entity));
        self.hidden_scopes.iter().for_each(|&entity| _ = view.hide_scope(entity));
    }

    pub(super) fn visible(&self, world: &World) -> BTreeSet<Entity> {
        let is_in = |scopes: &BTreeSet<Entity>, entity| {
            world.ancestors(entity).chain([entity]).any(|scope| scopes.contains(&scope))
        };
        let is_visible = |&entity: &Entity| {
            (self.shows_all || self.shown.contains(&entity) || is_in(&self.shown_scopes, entity))
                && !self.hidden.contains(&entity)
                && !is_in(&self.hidden_scopes, entity)
        };
        world.query::<Entity>().iter().filter(is_visible).collect()
    }
}

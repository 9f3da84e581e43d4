//! Who stands where.

use clutch::prelude::*;

use super::data::*;

/// Finds things by their tiles, and moves them. Each look sees the moves before it.
#[derive(SystemParam)]
pub struct Board<'w> {
    tiles: ParamSet<'w, (Lookup<'w, Tile>, Query<'w, &'static mut Tile>)>,
    solid: Query<'w, (), With<Solid>>,
}

impl Board<'_> {
    pub fn tile_of(&mut self, entity: Entity) -> Option<Tile> {
        self.tiles.p1().get(entity).ok().copied()
    }

    pub fn blocker(&mut self, tile: Tile) -> Option<Entity> {
        self.tiles.p0().get(&tile).find(|&entity| self.solid.contains(entity))
    }

    pub fn put(&mut self, entity: Entity, tile: Tile) {
        if let Ok(place) = self.tiles.p1().get_mut(entity) {
            *place = tile;
        }
    }
}

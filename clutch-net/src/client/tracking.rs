//! Copies of components, for drawing between ticks and for easing corrections.

use std::any::Any;

use clutch::{Component, Entity, World};

/// When a copy is taken.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    /// Before the latest tick.
    Previous,
    BeforeCorrection,
    AfterCorrection,
}

/// The tracked types.
#[derive(Default)]
pub(super) struct Tracking(Vec<Box<dyn AnyTrack>>);

impl Tracking {
    pub(super) fn track<C: Component + Clone>(&mut self) {
        if self.find::<C>().is_none() {
            self.0.push(Box::new(Track::<C>(std::array::from_fn(|_| Copies {
                values: Vec::new(),
                rows: Vec::new(),
            }))));
        }
    }

    fn find<C: Component>(&self) -> Option<&Track<C>> {
        self.0.iter().find_map(|track| (&**track as &dyn Any).downcast_ref())
    }

    pub(super) fn get<C: Component>(&self, moment: Moment, entity: Entity) -> Option<&C> {
        let copies = &self.find::<C>()?.0[moment as usize];
        let (owner, value) = copies.values.get(*copies.rows.get(entity.index() as usize)? as usize)?;
        (*owner == entity).then_some(value)
    }

    pub(super) fn copy(&mut self, moment: Moment, world: &World) {
        self.0.iter_mut().for_each(|track| track.copy(moment, world));
    }

    pub(super) fn forget(&mut self, moment: Moment) {
        self.0.iter_mut().for_each(|track| track.forget(moment));
    }
}

trait AnyTrack: Any + Send {
    fn copy(&mut self, moment: Moment, world: &World);
    fn forget(&mut self, moment: Moment);
}

/// The copies for each [`Moment`].
struct Track<C>([Copies<C>; 3]);

/// A sparse set. Stale rows are never cleared: a row counts only if the entity there is the one asked for.
struct Copies<C> {
    values: Vec<(Entity, C)>,
    /// By the entity's index.
    rows: Vec<u32>,
}

impl<C: Component + Clone> AnyTrack for Track<C> {
    fn copy(&mut self, moment: Moment, world: &World) {
        let Copies { values, rows } = &mut self.0[moment as usize];
        values.clear();
        world.query::<(Entity, &C)>().for_each(|(entity, value)| {
            let index = entity.index() as usize;
            rows.resize(rows.len().max(index + 1), 0);
            rows[index] = values.len() as u32;
            values.push((entity, value.clone()));
        });
    }

    fn forget(&mut self, moment: Moment) {
        self.0[moment as usize].values.clear();
    }
}

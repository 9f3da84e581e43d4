//! The earlier values of the tracked components, for drawing a little behind the latest update.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use clutch::dynamic::DataType;
use clutch::{Component, Entity, World};

use super::held::Values;
use super::meter::Charge;

/// The most changes that are kept of one value, however long the delay.
const STEP_LIMIT: usize = 256;

pub(super) struct History {
    /// It has a limit of its own, so that drawing never takes the room that an update needs.
    meter: Charge,
    tracks: Vec<(DataType, Box<dyn AnyTrack>)>,
    /// The `current_tick()` at which every value was last known to be right.
    pub(super) whole_tick: u64,
}

impl History {
    pub(super) fn new(limit: usize) -> Self {
        Self { meter: Charge::with_limit(limit), tracks: Vec::new(), whole_tick: 0 }
    }

    pub(super) fn track<C: Component + Clone>(&mut self) {
        if self.find(DataType::component::<C>()).is_none() {
            self.tracks.push((DataType::component::<C>(), Box::new(Track::<C>(BTreeMap::new()))));
        }
    }

    fn find(&mut self, ty: DataType) -> Option<&mut Box<dyn AnyTrack>> {
        self.tracks.iter_mut().find(|(tracked, _)| *tracked == ty).map(|(_, track)| track)
    }

    /// Keeps one of an entity's `values`, which is about to be replaced. It was right at the first of the `ticks`,
    /// and the next is right at their end. If there is no room, the entity is drawn where it is.
    pub(super) fn note(
        &mut self,
        ty: DataType,
        entity: Entity,
        values: &Values,
        ticks: Range<u64>,
        world: &World,
    ) {
        let ticks = ticks.start.max(self.whole_tick)..ticks.end;
        let track = self.tracks.iter_mut().find(|(tracked, _)| *tracked == ty && !ticks.is_empty());
        if let Some((_, track)) = track
            && let Some(old) = values.get(ty)
        {
            match self.meter.another(old.cost()) {
                Ok(charge) => track.note(entity, ticks, charge, world),
                Err(_) => track.forget(entity),
            }
        }
    }

    pub(super) fn forget(&mut self, ty: DataType, entity: Entity) {
        self.find(ty).into_iter().for_each(|track| track.forget(entity));
    }

    /// Forgets the changes that were over by `tick`.
    pub(super) fn forget_until(&mut self, tick: u64) {
        self.tracks.iter_mut().for_each(|(_, track)| track.forget_until(tick));
    }

    pub(super) fn clear(&mut self) {
        self.forget_until(u64::MAX);
        // No change that this connection's first update makes can be dated.
        self.whole_tick = u64::MAX;
    }

    /// The values on either side of a moment, and how far it is from the first to the second.
    pub(super) fn between<'a, C: Component>(
        &'a self,
        entity: Entity,
        tick: f64,
        world: &'a World,
    ) -> Option<(&'a C, &'a C, f32)> {
        let Track(by_entity) =
            self.tracks.iter().find_map(|(_, track)| (&**track as &dyn Any).downcast_ref())?;
        let latest = world.get::<C>(entity).ok()?;
        let steps = by_entity.get(&entity).into_iter().flatten();
        let mut ahead = steps.skip_while(|step| step.ticks.end as f64 <= tick);
        let Some(Step { ticks, before, .. }) = ahead.next() else { return Some((latest, latest, 0.0)) };
        let fraction = (tick - ticks.start as f64) / (ticks.end - ticks.start) as f64;
        let after = ahead.next().map_or(latest, |next| &next.before);
        Some((before, after, (fraction as f32).clamp(0.0, 1.0_f32.next_down())))
    }
}

trait AnyTrack: Any + Send {
    fn note(&mut self, entity: Entity, ticks: Range<u64>, charge: Charge, world: &World);
    fn forget(&mut self, entity: Entity);
    fn forget_until(&mut self, tick: u64);
}

/// The changes that have yet to be drawn, oldest first. An idle entity has none.
struct Track<C>(BTreeMap<Entity, VecDeque<Step<C>>>);

/// One change of a value. What it became is in the next step, or else in the world.
struct Step<C> {
    ticks: Range<u64>,
    before: C,
    _charge: Charge,
}

impl<C: Component + Clone> AnyTrack for Track<C> {
    fn note(&mut self, entity: Entity, ticks: Range<u64>, _charge: Charge, world: &World) {
        let Ok(before) = world.get::<C>(entity) else { return };
        let steps = self.0.entry(entity).or_default();
        steps.drain(..usize::from(steps.len() == STEP_LIMIT));
        steps.push_back(Step { ticks, before: before.clone(), _charge });
    }

    fn forget(&mut self, entity: Entity) {
        self.0.remove(&entity);
    }

    fn forget_until(&mut self, tick: u64) {
        self.0.retain(|_, steps| {
            steps.drain(..steps.partition_point(|step| step.ticks.end <= tick));
            !steps.is_empty()
        });
    }
}

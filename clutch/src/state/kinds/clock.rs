//! The number of ticks that have finished, and the clock that stamps writes.

use crate::error::StateError;
use crate::state::blocks::Copier;
use crate::state::checksum::Parts;
use crate::state::diff::{Comparison, Section};
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{COUNTER_LIMIT, Loader, Saver, Validation, Verdict, body::Body, require};
use crate::store::{Stamp, Store};

#[derive(Clone, Default)]
pub(crate) struct ClockImage {
    pub(crate) tick: u64,
    /// No stamp in any kind's image is later than this.
    clock: Stamp,
}

impl StateKind for ClockImage {
    type Digests = ();

    fn audit(_: &Store, _: Stamp, _: &mut Audit<'_>) -> Result<(), StateError> {
        Ok(())
    }

    fn capture(&mut self, store: &Store, _: &mut Copier) {
        *self = Self { tick: store.tick, clock: store.clock };
    }

    fn recycle(&mut self, _: &mut Copier) {}

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, _: &mut Store) -> Self {
        self.clone()
    }

    fn stage(&self, _: &mut Store, _: &mut Copier) {}

    fn commit(&self, store: &mut Store, _: &mut Copier) {
        store.tick = self.tick;
        // The clock is never wound back, because readers keep stamps across a restore.
        store.clock = store.clock.max(self.clock);
    }

    fn checksum(store: &Store, _: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        parts.structure("tick").u64(store.tick);
        Ok(())
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        comparison.compare(Section::Tick, format_args!("the tick"), images.map(|image| image.tick));
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        body.tick = saver.store.tick;
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, _: &mut Validation) -> Verdict {
        require!(body.tick < COUNTER_LIMIT, "its tick is out of range");
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, _: &mut Loader<'_>) -> Result<Self, StateError> {
        // Saved stamps are ranks among the systems.
        Ok(Self { tick: body.tick, clock: body.systems.len() as u64 + 2 })
    }
}

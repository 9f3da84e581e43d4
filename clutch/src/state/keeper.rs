//! The operations on the whole state: snapshot, restore and checksum.

use std::sync::Arc;

use super::blocks::Copier;
use super::checksum::{Part, Parts};
use super::history::History;
use super::kinds::{Digests, Image};
use super::snapshot::Snapshot;
use super::transients::Transients;
use crate::component::TypeInfo;
use crate::error::StateError;
use crate::hash::Rules;
use crate::scope::Core;
use crate::store::{NEVER, Stamp, Store};

/// What one world remembers between these operations, so that each does only what has changed.
#[derive(Default)]
pub(crate) struct Keeper {
    history: History,
    copier: Copier,
    transients: Transients,
    digests: Digests,
    parts: Parts,
    /// The stamp of the last checksum that succeeded.
    checksummed: Stamp,
}

impl Keeper {
    pub(crate) fn snapshot(&mut self, core: &mut Core, snapshot: &mut Snapshot) -> Result<(), StateError> {
        let (store, now) = sealed(core)?;
        let (base, since) = self.history.latest().map_or((None, NEVER), |(base, since)| (Some(base), since));
        require(store, since, "Clone", |ty| ty.clone.is_some())?;

        let old = snapshot.image.take();
        // If the snapshot is the only holder of the base, the base is brought up to date where it is.
        let in_place = base
            .as_ref()
            .zip(old.as_ref())
            .is_some_and(|(base, old)| Arc::ptr_eq(base, old) && Arc::strong_count(old) == 2);
        let base = base.filter(|_| !in_place);
        let mut image = old.and_then(|old| self.reclaim(old)).unwrap_or_default();
        let target = Arc::get_mut(&mut image).expect("the image is new or has been reclaimed");
        self.copier.run(since, store.parallel, |copier| {
            copier.lists.in_place = in_place;
            if !in_place {
                target.recycle(copier);
                *target = base.as_deref().cloned().unwrap_or_default();
            }
            target.capture(store, copier);
        });
        self.history.push(&image, now);
        snapshot.image = Some(image);
        Ok(())
    }

    /// Gives an image back to be overwritten, unless a snapshot or another world still knows it.
    fn reclaim(&mut self, mut image: Arc<Image>) -> Option<Arc<Image>> {
        if Arc::strong_count(&image) == 1 {
            self.history.forget(&image);
        }
        Arc::get_mut(&mut image).is_some().then_some(image)
    }

    pub(crate) fn restore(&mut self, core: &mut Core, snapshot: &Snapshot) -> Result<(), StateError> {
        let image = snapshot.image.as_ref().ok_or(StateError::EmptySnapshot)?;
        let (store, _) = sealed(core)?;
        let Some(since) = self.history.stamp_of(image) else { return self.restore_foreign(store, image) };
        image.check(store)?;
        let now = self.put_back(store, image, since);
        self.history.forget(image);
        self.history.push(image, now);
        store.pending_drops.drop_all();
        Ok(())
    }

    /// Frees the spare blocks that wait for the next snapshots.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.copier = Copier::default();
    }

    /// Ends a resimulation: each entity that has come back gets its transient components again.
    pub(crate) fn settle(&mut self, store: &mut Store) {
        store.resimulating = false;
        self.transients.settle(store);
        store.pending_drops.drop_all();
    }

    /// Restores an image from another world or from a save, of which no block is known to be in place.
    pub(super) fn restore_foreign(&mut self, store: &mut Store, image: &Image) -> Result<(), StateError> {
        image.check(store)?;
        let image = image.renumber(store);
        self.put_back(store, &image, NEVER);
        store.pending_drops.drop_all();
        Ok(())
    }

    /// Makes the store equal an image that it last equalled at `since`, and returns the new stamp.
    ///
    /// User code never meets a half-restored world. Every `Clone` runs first and changes nothing, then
    /// the change is made with no user code, and the caller runs every `Drop` last.
    fn put_back(&mut self, store: &mut Store, image: &Image, since: Stamp) -> Stamp {
        self.copier.run(since, store.parallel, |copier| {
            image.stage(store, copier);
            self.transients.before_restore(store, since);
            image.commit(store, copier);
            self.transients.after_restore(store);
            store.restores += 1;
            store.seal()
        })
    }

    pub(crate) fn checksum(&mut self, core: &mut Core) -> Result<u64, StateError> {
        self.checksum_by(core, Rules::Current)
    }

    /// A checksum by other rules than the last one's reads the whole state again.
    pub(crate) fn checksum_by(&mut self, core: &mut Core, rules: Rules) -> Result<u64, StateError> {
        let (store, now) = sealed(core)?;
        self.checksum_sealed(store, now, rules)
    }

    pub(super) fn checksum_sealed(
        &mut self,
        store: &Store,
        now: Stamp,
        rules: Rules,
    ) -> Result<u64, StateError> {
        if std::mem::replace(&mut self.parts.digester.rules, rules) != rules {
            self.digests = Digests::default();
        }
        require(store, self.checksummed, "Serialize", |ty| ty.serialize.is_some())?;
        self.parts.clear();
        (self.parts.digester.now, self.parts.digester.parallel) = (now, store.parallel);
        Image::checksum(store, &mut self.digests, &mut self.parts)?;
        self.checksummed = now;
        self.parts.finish()
    }

    /// The parts of the last checksum.
    #[cfg_attr(not(feature = "save"), expect(dead_code))]
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> + Clone {
        self.parts.iter()
    }
}

/// Refuses a mirror, or a world with waiting commands, and otherwise seals its store.
pub(super) fn sealed(core: &mut Core) -> Result<(&mut Store, Stamp), StateError> {
    // A mirror's empty slots are in none of the lists from which a restore rebuilds the slots.
    if core.store.entities.is_mirror() {
        return Err(StateError::Mirror);
    }
    if core.has_waiting() {
        return Err(StateError::UnappliedCommands);
    }
    let now = core.store.seal();
    Ok((&mut core.store, now))
}

/// Refuses a store that holds a value whose type lacks the trait named `needs`. Whatever was not
/// written after `since` passed this check then.
fn require(
    store: &Store,
    since: Stamp,
    needs: &'static str,
    has: fn(&TypeInfo) -> bool,
) -> Result<(), StateError> {
    Image::audit(store, since, &mut |holder, column| match column.holds_state() && !has(column.ty()) {
        true => Err(holder.lacks(column.ty(), needs)),
        false => Ok(()),
    })
}

//! The handle allocator: how many slots there are, and which are free, reserved or retired.

use crate::entity::Entity;
use crate::error::StateError;
use crate::hash::Hash64;
use crate::state::blocks::{Copier, ListImage};
use crate::state::checksum::{ListDigest, Parts};
use crate::state::diff::{Comparison, Section};
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Handles, Loader, Saver, Validation, Verdict, body::Body, require};
use crate::store::{Stamp, Store};

#[derive(Clone, Default)]
pub(crate) struct AllocatorImage {
    slots: usize,
    free: ListImage,
    reserved: ListImage,
    retired: ListImage,
}

impl StateKind for AllocatorImage {
    type Digests = ListDigest;

    fn audit(_: &Store, _: Stamp, _: &mut Audit<'_>) -> Result<(), StateError> {
        Ok(())
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        self.slots = store.entities.slots().len();
        copier.lists.capture_vec(&mut self.free, &store.entities.free);
        copier.lists.capture_vec(&mut self.reserved, &store.entities.reserved);
        copier.lists.capture_vec(&mut self.retired, &store.entities.retired);
    }

    fn recycle(&mut self, copier: &mut Copier) {
        for list in [&mut self.retired, &mut self.reserved, &mut self.free] {
            copier.lists.recycle(list);
        }
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, _: &mut Store) -> Self {
        self.clone()
    }

    fn stage(&self, _: &mut Store, _: &mut Copier) {}

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        copier.lists.commit_vec(&self.free, &mut store.entities.free);
        copier.lists.commit_vec(&self.reserved, &mut store.entities.reserved);
        copier.lists.commit_vec(&self.retired, &mut store.entities.retired);
        store.entities.rebuild_slots(self.slots, copier.since());
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        let mut hash = Hash64::new();
        hash.usize(store.entities.slots().len());
        hash.u64(digests.of_vec(&store.entities.free, &mut parts.digester));
        store.entities.reserved.items().iter().for_each(|&entity| hash.entity(entity));
        parts.structure("allocator").u64(hash.finish());
        Ok(())
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        let section = Section::Allocator;
        comparison.compare(section, format_args!("the allocator's slots"), images.map(|image| image.slots));
        let (free, reserved) = (images.map(|image| &image.free), images.map(|image| &image.reserved));
        comparison.compare_lists::<Entity>(section, format_args!("the allocator's free list"), free);
        comparison.compare_lists::<Entity>(
            section,
            format_args!("the allocator's reserved handles"),
            reserved,
        );
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        let entities = &saver.store.entities;
        body.free = Handles::of(entities.free.items().iter().copied());
        body.reserved = Handles::of(entities.reserved.items().iter().copied());
        body.retired = entities.retired.items().to_vec();
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
        // Every slot must be exactly one of alive, free, reserved and retired.
        require!(body.slots() < u32::MAX.into(), "it has too many entities");
        let slots = body.slots() as usize;
        let (mut used, mut alive) = (vec![false; slots], vec![0; slots]);
        let mut claim = |index: u32| {
            require!(
                (index as usize) < slots,
                "it names the entity index {index}, but accounts for only {slots} slots"
            );
            require!(
                !std::mem::replace(&mut used[index as usize], true),
                "it repeats the entity with index {index}"
            );
            Ok(index as usize)
        };
        for table in &body.tables {
            for run in table.entities.runs() {
                for entity in run {
                    alive[claim(entity.index())?] = entity.generation();
                }
            }
        }
        let unused = body.free.iter().chain(body.reserved.iter()).map(|entity| entity.index());
        unused.chain(body.retired.iter().copied()).try_for_each(|index| claim(index).map(drop))?;
        validation.alive = alive;
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, _: &mut Loader<'_>) -> Result<Self, StateError> {
        let mut reserved = body.reserved.to_vec();
        reserved.sort_unstable();
        Ok(Self {
            slots: body.slots() as usize,
            free: ListImage::of(&body.free.to_vec()),
            reserved: ListImage::of(&reserved),
            retired: ListImage::of(&body.retired),
        })
    }
}

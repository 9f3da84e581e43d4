//! What systems remember: their `Local`s, and how far they have read changes, events and removals.

mod checksum;
mod diff;
mod image;
#[cfg(feature = "save")]
mod save;
mod unread;
mod unseen;

pub(crate) use image::SystemsImage;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::StateError;
use crate::state::blocks::ListImage;
use crate::state::blocks::{Copier, Records};
use crate::state::checksum::Parts;
use crate::state::diff::Comparison;
use crate::state::holder::Holder;
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Loader, Saver, Validation, Verdict, body::Body};
use crate::store::{Stamp, Store, SystemId, SystemShape};

impl StateKind for SystemsImage {
    type Digests = checksum::SystemDigests;

    fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError> {
        for (_, system) in store.systems.all.since(since).filter(|(_, system)| !system.transient) {
            system.locals.iter().try_for_each(|local| audit(Holder::Local(&system.key), local))?;
        }
        Ok(())
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        let (systems, manifest) = (&store.systems.all, store.systems.manifest());
        self.manifest = Some(Arc::clone(manifest));
        let lists = |id: SystemId| if systems[id].transient { 0 } else { systems[id].locals.len() };
        copier.capture(&mut self.locals, systems.log(), lists, |id, lists, copier| {
            lists
                .iter_mut()
                .zip(&systems[id].locals)
                .for_each(|(list, local)| copier.capture_column(list, local));
        });

        copier.words.clear();
        for system in manifest.readers.iter().map(|&id| &systems[id]) {
            copier.words.push(system.last_run());
            copier.words.extend(system.cursors.iter().map(|cursor| cursor.position()));
        }
        copier.lists.capture_slice(&mut self.progress, &copier.words);

        copier.words.clear();
        copier.words.extend(store.systems.transient_cursors().map(|cursor| cursor.position()));
        copier.lists.capture_slice(&mut self.transient_positions, &copier.words);
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.lists.recycle(&mut self.transient_positions);
        copier.lists.recycle(&mut self.progress);
        copier.recycle(&mut self.locals);
    }

    fn check(&self, store: &Store) -> Result<(), StateError> {
        let manifest = store.systems.manifest();
        if self.manifest.as_ref().is_some_and(|own| Arc::ptr_eq(own, manifest)) {
            return Ok(());
        }
        first_difference(self.shapes(), &manifest.systems)
            .map_or(Ok(()), |difference| Err(StateError::OtherSetUp(difference)))
    }

    fn renumber(&self, store: &mut Store) -> Self {
        let manifest = store.systems.manifest();
        let (mut locals, mut progress) = (Records::default(), Vec::new());
        for (system, here) in self.systems().zip(&manifest.systems) {
            if !here.locals.is_empty() {
                locals.insert(here.id, system.locals.clone());
            }
            if here.is_reader() {
                progress.push(system.last_run);
                progress.extend(system.positions);
            }
        }
        Self {
            manifest: Some(Arc::clone(manifest)),
            locals,
            progress: ListImage::of(&progress),
            transient_positions: ListImage::default(),
        }
    }

    fn stage(&self, store: &mut Store, copier: &mut Copier) {
        for (id, system) in store.systems.all.since(copier.since()) {
            self.locals
                .get(id)
                .lists()
                .iter()
                .zip(&system.locals)
                .for_each(|(list, local)| copier.lists.stage(list, local));
        }
    }

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        store.systems.all.for_each_since(copier.since(), |id, system| {
            for (list, local) in self.locals.get(id).lists().iter().zip(&mut system.locals) {
                copier.lists.commit(list, local, &mut store.pending_drops);
            }
        });
        let readers = store.systems.manifest().readers.iter().map(|&id| &store.systems.all[id]);
        let words = readers.flat_map(|system| {
            [&system.last_run].into_iter().chain(system.cursors.iter().map(|cursor| &cursor.position))
        });
        words.zip(self.progress.items()).for_each(|(word, value)| word.store(value, Relaxed));

        // What a transient system has read since may be from another branch, so it goes back to where it
        // was. If that is not known, it starts where a new reader would.
        let mut positions = self.transient_positions.items();
        for cursor in store.systems.transient_cursors() {
            let position = positions.next().unwrap_or(store.channels[cursor.channel].marks.window);
            cursor.position.store(position, Relaxed);
        }
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        digests.fold(store, parts)
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        diff::diff(images, comparison);
    }

    #[cfg(feature = "save")]
    fn equip(&self, store: &mut Store) {
        self.shapes().iter().for_each(|shape| save::add_stand_in(shape, store));
    }

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        save::save(saver, body)
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
        save::validate(body, validation)
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<Self, StateError> {
        save::load(body, loader)
    }
}

/// Says how the systems of an image differ from those of a world, in words about the image.
fn first_difference(image: &[SystemShape], world: &[SystemShape]) -> Option<String> {
    let same_parameters = |a: &SystemShape, b: &SystemShape| {
        a.locals.iter().map(|ty| ty.id).eq(b.locals.iter().map(|ty| ty.id))
            && a.cursors == b.cursors
            && a.is_reader() == b.is_reader()
    };
    (0..image.len().max(world.len())).find_map(|at| match (image.get(at), world.get(at)) {
        (None, Some(here)) => Some(format!("it lacks the system {}", here.key)),
        (Some(there), None) => Some(format!("this world lacks the system {}", there.key)),
        (Some(there), Some(here)) if here.comparable_key() != there.comparable_key() => {
            Some(format!("it has the system {} where this world has {}", there.key, here.key))
        }
        (Some(there), Some(here)) if !same_parameters(here, there) => {
            Some(format!("its system {} has other parameters", here.key))
        }
        _ => None,
    })
}

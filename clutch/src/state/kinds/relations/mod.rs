//! The edges of the relations, and their values.

mod checksum;
mod diff;
mod image;
#[cfg(feature = "save")]
mod save;

pub(crate) use image::RelationsImage;

use image::{CHUNKS, EDGES, FREE_CHUNKS, LISTS, VALUES};

use crate::error::StateError;
use crate::state::blocks::Copier;
use crate::state::checksum::Parts;
use crate::state::diff::Comparison;
use crate::state::holder::Holder;
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Loader, Saver, Validation, Verdict, body::Body};
use crate::store::{RelationId, Stamp, Store};

impl StateKind for RelationsImage {
    type Digests = Vec<checksum::RelationDigest>;

    fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError> {
        store.relations.all.since(since).try_for_each(|(_, set)| audit(Holder::Relation, &set.values))
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        let sets = &store.relations.all;
        let lists = |id: RelationId| if sets[id].graph.len() == 0 { 0 } else { LISTS };
        copier.capture(&mut self.0, sets.log(), lists, |id, lists, copier| {
            let graph = &sets[id].graph;
            copier.capture_vec(&mut lists[EDGES], &graph.edges);
            copier.capture_vec(&mut lists[CHUNKS], &graph.lists.chunks);
            copier.capture_vec(&mut lists[FREE_CHUNKS], &graph.lists.free);
            copier.capture_column(&mut lists[VALUES], &sets[id].values);
        });
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.recycle(&mut self.0);
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, store: &mut Store) -> Self {
        Self(self.0.renumbered(|record| store.relations.id(record.list(VALUES).ty(), &store.names)))
    }

    fn stage(&self, store: &mut Store, copier: &mut Copier) {
        for (id, set) in store.relations.all.since(copier.since()) {
            copier.lists.stage(self.0.get(id).list(VALUES), &set.values);
        }
    }

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        let since = copier.since();
        store.relations.all.for_each_since(since, |id, set| {
            let (record, lists) = (self.0.get(id), &copier.lists);
            set.graph.restore(
                since,
                |edges| lists.commit_vec(record.list(EDGES), edges),
                |chunks| lists.commit_vec(record.list(CHUNKS), chunks),
            );
            lists.commit_vec(record.list(FREE_CHUNKS), &mut set.graph.lists.free);
            copier.lists.commit(record.list(VALUES), &mut set.values, &mut store.pending_drops);
        });
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        checksum::fold(store, digests, parts)
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        diff::diff(images, comparison);
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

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

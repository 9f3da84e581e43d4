//! The resources.

use crate::component::TypeInfo;
use crate::error::StateError;
use crate::state::blocks::{Copier, Records};
use crate::state::checksum::{ListDigest, PartKind, Parts, digest_at};
use crate::state::diff::{Comparison, Value, paired};
use crate::state::holder::Holder;
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Loader, Saver, Validation, Verdict, body::Body, load_block, require};
use crate::store::{ResourceId, Stamp, Store};
#[cfg(feature = "save")]
use crate::{
    component::DataKind,
    sort,
    state::blocks::{ListImage, Record},
    store::{Id, RowStamps},
};

/// A record of one list for each resource that is there.
#[derive(Clone, Default)]
pub(crate) struct ResourcesImage(Records);

impl ResourcesImage {
    /// When a tracked resource was last inserted or written, if it is there.
    pub(super) fn changed_at(&self, ty: &TypeInfo) -> Option<Stamp> {
        let mut lists = self.0.iter().map(|record| record.list(0));
        lists.find(|list| list.len() > 0 && list.ty().id == ty.id).map(|list| list.stamps(0).changed)
    }
}

impl StateKind for ResourcesImage {
    type Digests = Vec<ListDigest>;

    fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError> {
        store.resources.columns.since(since).try_for_each(|(_, column)| audit(Holder::Resource, column))
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        let columns = &store.resources.columns;
        copier.capture(
            &mut self.0,
            columns.log(),
            |id: ResourceId| usize::from(columns[id].holds_state()),
            |id, lists, copier| copier.capture_column(&mut lists[0], &columns[id]),
        );
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.recycle(&mut self.0);
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, store: &mut Store) -> Self {
        Self(self.0.renumbered(|record| store.resources.id(record.list(0).ty())))
    }

    fn stage(&self, store: &mut Store, copier: &mut Copier) {
        for (id, column) in store.resources.columns.since(copier.since()) {
            copier.lists.stage(self.0.get(id).list(0), column);
        }
    }

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        let mut came_or_went = false;
        store.resources.columns.for_each_since(copier.since(), |id, column| {
            if !column.ty().transient {
                let image = self.0.get(id).list(0);
                came_or_went |= image.len() != column.len();
                copier.lists.commit(image, column, &mut store.pending_drops);
            }
        });
        if came_or_went {
            store.resources.note_moved();
        }
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        let columns = &store.resources.columns;
        for id in columns.ids().filter(|&id| columns[id].holds_state()) {
            let ty = columns[id].ty();
            let digest = digest_at(digests, id).of_column(&columns[id], &mut parts.digester);
            let digest = digest.map_err(Holder::Resource.failed(ty))?;
            parts.add(PartKind::Resource, store.names.of(ty), Some(ty)).hash().u64(digest);
        }
        Ok(())
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        let names = comparison.names;
        let sides = [0, 1].map(|side| {
            let values =
                images[side].0.unshared(&images[1 - side].0).filter_map(|record| Value::only(record.list(0)));
            values.map(move |value| ((names[side].of(value.list.ty()), value.list.ty().id), value))
        });
        for ((name, _), values) in paired(sides) {
            comparison.compare_values(format_args!("resource {name}"), values);
        }
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        let store = saver.store;
        let mut columns =
            Vec::from_iter(store.resources.columns.iter().filter(|column| column.holds_state()));
        sort::by_key(&mut columns, |column| store.names.of(column.ty()));
        for column in columns {
            let name = saver.name(store.names.of(column.ty()));
            body.resources
                .push((name, saver.values(column.ty(), &[(column.values(), 0..1)], Holder::Resource)?));
            let changed = column.changes().map(|changes| saver.rank(changes.get(0).changed));
            body.resource_ticks.extend(changed.map(|tick| (body.resources.len() as u32 - 1, tick)));
        }
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
        let mut previous = None;
        for (name, value) in &body.resources {
            let name = validation.name(body, *name)?;
            require!(previous.replace(name) < Some(name), "its resources are repeated or out of order");
            validation.value(body, value, name)?;
        }
        let ticks = &body.resource_ticks;
        let in_range = |&(at, tick): &(u32, u32)| {
            (at as usize) < body.resources.len() && (1..=body.systems.len() + 1).contains(&(tick as usize))
        };
        require!(
            ticks.is_sorted_by(|a, b| a.0 < b.0) && ticks.iter().all(in_range),
            "the change ticks of its resources are repeated or out of range"
        );
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<Self, StateError> {
        let mut records = Records::default();
        for (at, (name, value)) in body.resources.iter().enumerate() {
            let name = &body[*name];
            match loader.find(DataKind::Resource, name)? {
                Some(ty) => {
                    let mut block = load_block(body, value, ty, Holder::Resource)?;
                    // If the type was not tracked when it was saved, it counts as old.
                    let ticks = &body.resource_ticks;
                    let tick =
                        ticks.binary_search_by_key(&at, |tick| tick.0 as usize).map_or(1, |at| ticks[at].1);
                    block.stamps.extend(ty.tracked.then_some(RowStamps::at(tick.into())));
                    records.insert(ResourceId::new(at), Record::new(vec![ListImage::loaded(block)]));
                }
                None => loader.note_dropped(format!("resource `{name}`")),
            }
        }
        Ok(Self(records))
    }
}

//! The links between parents and children.

use super::components::ComponentsImage;
use crate::entity::Entity;
use crate::error::StateError;
use crate::hash::{Hash64, digest_plain};
use crate::state::blocks::{Copier, ListImage};
use crate::state::checksum::{BlockDigests, Parts};
use crate::state::diff::{Comparison, Section};
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{
    Handles, Loader, Saver, Validation, Verdict,
    body::{Body, Families},
    require,
};
use crate::store::{BLOCK, Links, NONE, Stamp, Store};

/// The digest of a page in which no slot has a parent. Such a page is left out of the checksum.
const NO_CHILDREN: u64 = 0;

#[derive(Clone, Default)]
pub(crate) struct HierarchyImage {
    pages: ListImage,
    links: ListImage,
}

impl HierarchyImage {
    /// The parent and the next sibling of a slot.
    fn neighbours(&self, slot: usize) -> [Option<u32>; 2] {
        let page = self.pages.item::<u32>(slot / BLOCK).filter(|&page| page != NONE);
        let links = page.and_then(|page| self.links.item::<Links>(page as usize * BLOCK + slot % BLOCK));
        links.map_or([None; 2], |links| [links.parent(), links.next_sibling()])
    }
}

#[derive(Default)]
pub(crate) struct HierarchyDigest {
    pages: BlockDigests,
    digest: u64,
}

impl StateKind for HierarchyImage {
    type Digests = HierarchyDigest;

    fn audit(_: &Store, _: Stamp, _: &mut Audit<'_>) -> Result<(), StateError> {
        Ok(())
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        copier.lists.capture_vec(&mut self.pages, &store.hierarchy.pages);
        copier.lists.capture_vec(&mut self.links, &store.hierarchy.links);
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.lists.recycle(&mut self.links);
        copier.lists.recycle(&mut self.pages);
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, _: &mut Store) -> Self {
        self.clone()
    }

    fn stage(&self, _: &mut Store, _: &mut Copier) {}

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        copier.lists.commit_vec(&self.pages, &mut store.hierarchy.pages);
        copier.lists.commit_vec(&self.links, &mut store.hierarchy.links);
        store.hierarchy.note_replaced();
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        let links = &store.hierarchy.links;
        let digest_page = |rows, scratch: &mut _| {
            let page: &[Links] = &links.items()[rows];
            if page.iter().all(|links| links.parent().is_none()) {
                Ok(NO_CHILDREN)
            } else {
                digest_plain(page, scratch)
            }
        };
        let written = digests.pages.refresh(
            links.versions(),
            links.len(),
            size_of::<Links>(),
            &mut parts.digester,
            &digest_page,
        );
        // The list of pages changes only when the links do.
        if written.expect("plain numbers always serialize") {
            let mut hash = Hash64::new();
            for (number, &page) in store.hierarchy.pages.items().iter().enumerate() {
                if let Some(&digest) =
                    digests.pages.as_slice().get(page as usize).filter(|&&digest| digest != NO_CHILDREN)
                {
                    hash.usize(number);
                    hash.u64(digest);
                }
            }
            digests.digest = hash.finish();
        }
        parts.structure("hierarchy").u64(digests.digest);
        Ok(())
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        let ([a, b], components) = (images, comparison.images::<ComponentsImage>());
        let same_links =
            a.links.unshared_blocks(&b.links).chain(a.pages.unshared_blocks(&b.pages)).next().is_none();
        if same_links && (a.links.len() == 0 || components[0].shares_entities(components[1])) {
            return;
        }
        // Links name slots, so the entity in each slot is needed to tell whether two are the same.
        let slots = a.pages.len().max(b.pages.len()) * BLOCK;
        let alive = components.map(|components| {
            let mut alive: Vec<Option<Entity>> = vec![None; slots];
            let linkable = components.entities().filter(|entity| (entity.index() as usize) < slots);
            linkable.for_each(|entity| alive[entity.index() as usize] = Some(entity));
            alive
        });
        for slot in 0..slots {
            let Some(entity) = alive[0][slot].filter(|&entity| alive[1][slot] == Some(entity)) else {
                continue;
            };
            let [a, b] =
                [0, 1].map(|side| images[side].neighbours(slot).map(|other| alive[side][other? as usize]));
            comparison.compare(
                Section::Entity(entity),
                format_args!("entity {entity}, parent"),
                [a[0], b[0]],
            );
            comparison.compare(
                Section::Entity(entity),
                format_args!("entity {entity}, next sibling"),
                [a[1], b[1]],
            );
        }
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        let (store, hierarchy) = (saver.store, &saver.store.hierarchy);
        let children = hierarchy.parents().flat_map(|parent| hierarchy.children(parent));
        body.hierarchy = Families {
            parents: Handles::of(hierarchy.parents().map(|parent| store.entity_in(parent))),
            sizes: hierarchy.parents().map(|parent| hierarchy.children(parent).count() as u32).collect(),
            children: Handles::of(children.map(|child| store.entity_in(child))),
        };
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
        let Families { parents, sizes, children } = &body.hierarchy;
        let linked: u64 = sizes.iter().map(|&size| u64::from(size)).sum();
        require!(
            sizes.len() == parents.len() && linked == children.len() as u64,
            "the counts of its parents and children disagree"
        );
        if linked == 0 {
            return Ok(());
        }
        let mut parents = vec![None; validation.alive.len()];
        for (parent, child) in body.hierarchy.links() {
            let parent = validation.slot(parent)? as u32;
            require!(
                parents[validation.slot(child)?].replace(parent).is_none(),
                "it links entity {child} twice"
            );
        }
        // Each climb stops at the first slot that any climb has passed; if that was this one, it looped.
        let mut climb_of = vec![None; parents.len()];
        for start in 0..parents.len() {
            let mut next = Some(start);
            while let Some(slot) = next.filter(|&slot| climb_of[slot].is_none()) {
                climb_of[slot] = Some(start as u32);
                next = parents[slot].map(|parent| parent as usize);
            }
            let looped = next.filter(|&slot| climb_of[slot] == Some(start as u32));
            require!(
                looped.is_none(),
                "its hierarchy has a cycle through the entity with index {}",
                looped.unwrap_or(start)
            );
        }
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, _: &mut Loader<'_>) -> Result<Self, StateError> {
        let mut hierarchy = crate::store::Hierarchy::default();
        body.hierarchy.links().for_each(|(parent, child)| hierarchy.attach(child.index(), parent.index()));
        Ok(Self {
            pages: ListImage::of(hierarchy.pages.items()),
            links: ListImage::of(hierarchy.links.items()),
        })
    }
}

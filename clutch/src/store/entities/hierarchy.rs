//! The forest of entities, as links between slots.

use serde::Serialize;

use crate::store::ids::NONE;
use crate::store::lists::VersionedVec;
use crate::store::values::BLOCK;
use crate::store::writes::Stamp;

/// The links of one slot. Siblings form a list in link order, in which the first one's `previous`
/// is the last one.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Links {
    parent: u32,
    first_child: u32,
    previous: u32,
    next: u32,
}

const UNLINKED: Links = Links { parent: NONE, first_child: NONE, previous: NONE, next: NONE };

impl Links {
    pub(crate) fn parent(&self) -> Option<u32> {
        some(self.parent)
    }

    pub(crate) fn next_sibling(&self) -> Option<u32> {
        some(self.next)
    }
}

impl Serialize for Links {
    #[inline]
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // The other two follow from these.
        (self.parent, self.next).serialize(serializer)
    }
}

/// Links are kept in pages of one block, made when a slot in them is first linked, so that
/// entities outside any hierarchy cost nothing.
#[derive(Default)]
pub(crate) struct Hierarchy {
    /// The block of `links` for each `BLOCK` slots, or `NONE`.
    pub(crate) pages: VersionedVec<u32>,
    pub(crate) links: VersionedVec<Links>,
    cuts: u64,
}

#[inline]
fn position(pages: &[u32], slot: u32) -> Option<usize> {
    let page = *pages.get(slot as usize / BLOCK).filter(|&&page| page != NONE)?;
    Some(page as usize * BLOCK + slot as usize % BLOCK)
}

#[inline]
fn some(slot: u32) -> Option<u32> {
    (slot != NONE).then_some(slot)
}

impl Hierarchy {
    #[inline]
    fn find(&self, slot: u32) -> Option<&Links> {
        position(self.pages.items(), slot).map(|at| &self.links.items()[at])
    }

    #[inline]
    fn get(&self, slot: u32) -> Links {
        self.find(slot).copied().unwrap_or(UNLINKED)
    }

    #[inline]
    fn get_mut(&mut self, slot: u32) -> &mut Links {
        let at = position(self.pages.items(), slot).unwrap_or_else(|| self.add_page(slot));
        self.links.get_mut(at)
    }

    #[cold]
    fn add_page(&mut self, slot: u32) -> usize {
        let (page, start) = (slot as usize / BLOCK, self.links.len());
        while self.pages.len() <= page {
            self.pages.push(NONE);
        }
        *self.pages.get_mut(page) = (start / BLOCK) as u32;
        self.links.extend(&[UNLINKED; BLOCK]);
        start + slot as usize % BLOCK
    }

    /// Changes whenever an entity may have left a subtree.
    pub(crate) fn cuts(&self) -> u64 {
        self.cuts
    }

    #[inline]
    pub(crate) fn is_linked(&self, slot: u32) -> bool {
        self.find(slot).is_some_and(|links| links.parent & links.first_child != NONE)
    }

    #[inline]
    pub(crate) fn parent(&self, slot: u32) -> Option<u32> {
        some(self.get(slot).parent)
    }

    #[inline]
    pub(crate) fn first_child(&self, slot: u32) -> Option<u32> {
        some(self.get(slot).first_child)
    }

    #[inline]
    pub(crate) fn next_sibling(&self, slot: u32) -> Option<u32> {
        some(self.get(slot).next)
    }

    pub(crate) fn children(&self, slot: u32) -> impl Iterator<Item = u32> + Clone {
        std::iter::successors(self.first_child(slot), |&child| self.next_sibling(child))
    }

    /// The slots that have children, in rising order.
    pub(crate) fn parents(&self) -> impl Iterator<Item = u32> {
        let pages = (0..).step_by(BLOCK).zip(self.pages.items()).filter(|(_, page)| **page != NONE);
        pages
            .flat_map(|(first, _)| (0..BLOCK as u32).map(move |at| first + at))
            .filter(|&slot| self.first_child(slot).is_some())
    }

    /// The slot after `slot` in the subtree of `root`: depth first, parents before children.
    #[inline]
    pub(crate) fn next_within(&self, root: u32, mut slot: u32) -> Option<u32> {
        let mut links = self.get(slot);
        if links.first_child != NONE {
            return Some(links.first_child);
        }
        while slot != root {
            if links.next != NONE {
                return Some(links.next);
            }
            slot = some(links.parent)?;
            links = self.get(slot);
        }
        None
    }

    /// Whether `slot` is `root` or one of its descendants.
    ///
    /// It climbs from `slot` while it walks the subtree of `root`, and gives up when either ends:
    /// nothing lies deeper than its tree is large. So joining a deep chain at either end is cheap.
    #[inline]
    pub(crate) fn is_within(&self, slot: u32, root: u32) -> bool {
        let (mut ancestor, mut walked) = (slot, root);
        while ancestor != root {
            let Some(next) = self.next_within(root, walked) else { return false };
            let Some(parent) = self.parent(ancestor) else { return false };
            (ancestor, walked) = (parent, next);
        }
        true
    }

    /// Makes `child` the last child of `parent`, which must not be within it.
    #[inline]
    pub(crate) fn attach(&mut self, child: u32, parent: u32) {
        self.detach(child);
        let previous = match self.first_child(parent) {
            None => {
                self.get_mut(parent).first_child = child;
                child
            }
            Some(first) => {
                let last = std::mem::replace(&mut self.get_mut(first).previous, child);
                self.get_mut(last).next = child;
                last
            }
        };
        let links = self.get_mut(child);
        (links.parent, links.previous) = (parent, previous);
    }

    /// Makes `child` a root.
    #[inline]
    pub(crate) fn detach(&mut self, child: u32) {
        let Links { parent, first_child, previous, next } = self.get(child);
        if parent == NONE {
            return;
        }
        self.cuts += 1;
        let first = self.get(parent).first_child;
        match first == child {
            true => self.get_mut(parent).first_child = next,
            false => self.get_mut(previous).next = next,
        }
        self.get_mut(some(next).unwrap_or(first)).previous = previous;
        *self.get_mut(child) = Links { first_child, ..UNLINKED };
    }

    /// Notes that the links have been replaced, so that any entity may have left its subtree.
    pub(crate) fn note_replaced(&mut self) {
        self.cuts += 1;
    }

    pub(crate) fn seal(&mut self, now: Stamp) {
        self.pages.seal(now);
        self.links.seal(now);
    }
}

//! A row for some of the entities' slots.

use crate::store::ids::NONE;

/// Slots per page.
const SLOTS: usize = 512;

/// A page is made when one of its slots first gets a row, so a few entities with high slots take little memory.
#[derive(Default)]
pub(crate) struct SlotIndex(Vec<Option<Box<[u32; SLOTS]>>>);

impl SlotIndex {
    pub(crate) const EMPTY: &Self = &Self(Vec::new());

    #[inline]
    pub(crate) fn get(&self, slot: u32) -> Option<usize> {
        let row = self.0.get(slot as usize / SLOTS)?.as_ref()?[slot as usize % SLOTS];
        (row != NONE).then_some(row as usize)
    }

    #[inline]
    pub(super) fn set(&mut self, slot: u32, row: usize) {
        match self.0.get_mut(slot as usize / SLOTS) {
            Some(Some(page)) => page[slot as usize % SLOTS] = row as u32,
            _ => self.set_on_new_page(slot as usize, row),
        }
    }

    #[cold]
    fn set_on_new_page(&mut self, slot: usize, row: usize) {
        self.0.resize_with(self.0.len().max(slot / SLOTS + 1), || None);
        self.0[slot / SLOTS].insert(Box::new([NONE; SLOTS]))[slot % SLOTS] = row as u32;
    }

    #[inline]
    pub(super) fn remove(&mut self, slot: u32) -> Option<usize> {
        let row = &mut self.0.get_mut(slot as usize / SLOTS)?.as_mut()?[slot as usize % SLOTS];
        (*row != NONE).then(|| std::mem::replace(row, NONE) as usize)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.0.iter_mut().for_each(|page| _ = page.take_if(|page| **page == [NONE; SLOTS]));
        while self.0.pop_if(|page| page.is_none()).is_some() {}
        self.0.shrink_to_fit();
    }
}

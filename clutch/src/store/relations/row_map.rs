//! A map from numbers that are made of slots to rows.

use crate::map::Map;
use crate::store::ids::NONE;
use crate::store::lists::VersionedVec;
use crate::store::writes::Stamp;

/// The most places that the plain list may have for each entry of the map.
const PLACES: u64 = 32;

/// Low keys index a plain list, which is several times faster than hashing them. The list grows only as the
/// entries do, so a few high keys take little memory.
#[derive(Default)]
pub(super) struct RowMap {
    low: Vec<u32>,
    /// The entries whose keys are past the end of `low`.
    high: Map<u64, u32>,
    len: u64,
}

impl RowMap {
    #[inline]
    pub(super) fn get(&self, key: u64) -> Option<u32> {
        match self.low.get(place(key)) {
            Some(&row) => (row != NONE).then_some(row),
            None => self.get_high(key),
        }
    }

    fn get_high(&self, key: u64) -> Option<u32> {
        self.high.get(&key).copied()
    }

    #[inline]
    pub(super) fn insert(&mut self, key: u64, row: u32) {
        match self.low.get_mut(place(key)) {
            Some(old) => self.len += u64::from(std::mem::replace(old, row) == NONE),
            None => self.insert_high(key, row),
        }
    }

    fn insert_high(&mut self, key: u64, row: u32) {
        self.len += u64::from(self.high.insert(key, row).is_none());
        let places = (key + 1).max(2 * self.low.len() as u64);
        if places <= PLACES * self.len {
            self.low.resize(place(places), NONE);
            self.high.extract_if(|&key, _| key < places).for_each(|(key, row)| self.low[place(key)] = row);
        }
    }

    #[inline]
    pub(super) fn remove(&mut self, key: u64) {
        self.len -= u64::from(match self.low.get_mut(place(key)) {
            Some(old) => std::mem::replace(old, NONE) != NONE,
            None => self.high.remove(&key).is_some(),
        });
    }

    /// Lets `restore` put back the rows of `list` that were written after `since`, and mends this map, which holds
    /// the row of each item that has a `key`.
    pub(super) fn follow_restore<T: Copy>(
        &mut self,
        list: &mut VersionedVec<T>,
        since: Stamp,
        restore: impl FnOnce(&mut VersionedVec<T>),
        key: impl Fn(&T) -> Option<u64>,
    ) {
        list.rows_since(since).filter_map(|(_, item)| key(&item)).for_each(|key| self.remove(key));
        restore(list);
        let restored = list.rows_since(since).filter_map(|(row, item)| Some((key(&item)?, row as u32)));
        restored.for_each(|(key, row)| self.insert(key, row));
    }

    pub(super) fn shrink_to_fit(&mut self) {
        let Self { low, high, .. } = std::mem::take(self);
        (0..)
            .zip(low)
            .filter(|&(_, row)| row != NONE)
            .chain(high)
            .for_each(|(key, row)| self.insert(key, row));
    }
}

#[inline]
fn place(key: u64) -> usize {
    key.try_into().unwrap_or(usize::MAX)
}

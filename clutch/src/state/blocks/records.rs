//! The tables, sets, resources, logs or systems of a world at one moment, each as a few lists.

use triomphe::{Arc, UniqueArc};

use super::list::ListImage;
use super::list_copier::ListCopier;
use super::shared_vec::{Branch, Purpose, SharedVec, Spares};
use super::shelf::Shelf;
use crate::store::{Id, Stamp, WriteLog};

/// Spares that were not needed during this many snapshots begin to be freed.
const TRIM_PERIOD: u32 = 64;

static NO_LIST: ListImage = ListImage::EMPTY;
static NO_RECORD: Record = Record(Vec::new());

/// The lists of one table, sparse set, resource, log or system.
#[derive(Clone)]
pub(crate) struct Record(Vec<ListImage>);

impl Record {
    #[cfg(feature = "save")]
    pub(crate) fn new(lists: Vec<ListImage>) -> Self {
        Self(lists)
    }

    /// The record that stands for nothing.
    pub(crate) fn none() -> &'static Self {
        &NO_RECORD
    }

    pub(crate) fn lists(&self) -> &[ListImage] {
        &self.0
    }

    /// In a record that stands for nothing, every list is empty.
    #[inline]
    pub(crate) fn list(&self, at: usize) -> &ListImage {
        self.0.get(at).unwrap_or(&NO_LIST)
    }
}

/// Records by the ids of one store, with gaps for what is empty or transient.
#[derive(Clone, Default)]
pub(crate) struct Records {
    records: SharedVec<Record>,
    /// No record has this index or a higher one.
    end: usize,
}

impl Records {
    /// A gap gives a record of empty lists.
    #[inline]
    pub(crate) fn get(&self, id: impl Id) -> &Record {
        self.records.get(id.index()).map_or(&NO_RECORD, |record| record)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Record> + Clone {
        (0..self.end).filter_map(|index| Some(&**self.records.get(index)?))
    }

    /// The records that `other` does not share.
    pub(crate) fn unshared(&self, other: &Self) -> impl Iterator<Item = &Record> {
        (0..self.end).filter_map(|index| {
            let record = self.records.get(index)?;
            other.records.get(index).is_none_or(|other| !Arc::ptr_eq(record, other)).then_some(&**record)
        })
    }

    pub(crate) fn insert(&mut self, id: impl Id, record: Record) {
        let (index, mut record) = (id.index(), Some(Arc::new(record)));
        self.end = self.end.max(index + 1);
        let next = |from: usize| from.max(index);
        self.records.update(Purpose::Replace, index + 1, next, &mut Copier::default(), |_, place, _| {
            *place = record.take()
        });
    }

    /// The same records, each under the id that `id_of` gives it.
    pub(crate) fn renumbered<I: Id>(&self, mut id_of: impl FnMut(&Record) -> I) -> Self {
        let mut renumbered = Self::default();
        self.iter().for_each(|record| renumbered.insert(id_of(record), record.clone()));
        renumbered
    }
}

/// Copies state between a store and its images, and keeps the spare memory of that store's snapshots.
#[derive(Default)]
pub(crate) struct Copier {
    pub(crate) lists: ListCopier,
    /// Scratch for gathering numbers into a list.
    pub(crate) words: Vec<u64>,
    /// A shelf for each number of lists.
    records: Vec<Shelf<Record>>,
    branches: Shelf<Branch<Record>>,
    uses_since_trim: u32,
}

impl Copier {
    /// When the store last equalled the image that is being captured or restored.
    pub(crate) fn since(&self) -> Stamp {
        self.lists.since
    }

    /// Does one capture or restore, and then drops the spare values, even after a panic.
    pub(crate) fn run<T>(&mut self, since: Stamp, parallel: bool, work: impl FnOnce(&mut Self) -> T) -> T {
        struct Cleanup<'a>(&'a mut Copier);

        impl Drop for Cleanup<'_> {
            fn drop(&mut self) {
                self.0.lists.staged.clear();
                self.0.lists.spares.drop_values();
            }
        }

        (self.lists.since, self.lists.parallel) = (since, parallel);
        self.uses_since_trim = (self.uses_since_trim + 1) % TRIM_PERIOD;
        if self.uses_since_trim == 0 {
            self.lists.spares.trim();
            self.records.iter_mut().for_each(Shelf::trim);
            self.branches.trim();
        }
        work(Cleanup(self).0)
    }

    /// Brings the record of each written item of `log` up to date. `lists` says how many lists an item
    /// has, or zero to leave a gap, and `capture` captures them.
    pub(crate) fn capture<I: Id>(
        &mut self,
        image: &mut Records,
        log: &WriteLog,
        lists: impl Fn(I) -> usize,
        capture: impl Fn(I, &mut [ListImage], &mut ListCopier),
    ) {
        let since = self.since();
        image.end = log.covered();
        image.records.update(
            Purpose::Edit,
            image.end,
            |from| log.next_since(since, from),
            self,
            |index, place, copier| match lists(I::new(index)) {
                0 => copier.release(place.take()),
                lists => capture(I::new(index), copier.own(place, lists), &mut copier.lists),
            },
        );
    }

    /// Empties an image, and keeps the memory that no other shares.
    pub(crate) fn recycle(&mut self, image: &mut Records) {
        std::mem::take(image).records.recycle(self);
    }

    /// Makes the record in `place` one that no snapshot shares.
    fn own<'a>(&mut self, place: &'a mut Option<Arc<Record>>, lists: usize) -> &'a mut [ListImage] {
        if !place.as_ref().is_some_and(Arc::is_unique) {
            let spare = self.records.get_mut(lists).and_then(Shelf::take);
            let mut own = spare.unwrap_or_else(|| UniqueArc::new(Record(vec![ListImage::EMPTY; lists])));
            place.iter().for_each(|shared| own.0.clone_from_slice(&shared.0));
            *place = Some(own.shareable());
        }
        &mut place.as_mut().and_then(Arc::get_mut).expect("no snapshot shares it").0
    }
}

impl Spares<Record> for Copier {
    fn branches(&mut self) -> &mut Shelf<Branch<Record>> {
        &mut self.branches
    }

    fn shelve(&mut self, mut record: UniqueArc<Record>) {
        record.0.iter_mut().rev().for_each(|list| self.lists.recycle(list));
        let lists = record.0.len();
        self.records.resize_with(self.records.len().max(lists + 1), Shelf::default);
        self.records[lists].put(record);
    }
}

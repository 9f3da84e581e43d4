//! Spare allocations of one size.

use triomphe::UniqueArc;

use crate::store::prefetch;

pub(super) struct Shelf<T> {
    spares: Vec<UniqueArc<T>>,
    /// The fewest spares that there have been since the last trim. So many were never needed.
    idle: usize,
}

impl<T> Shelf<T> {
    #[inline]
    pub(super) fn take(&mut self) -> Option<UniqueArc<T>> {
        let spare = self.spares.pop();
        self.idle = self.idle.min(self.spares.len());
        if let [.., after_next, _] = &self.spares[..] {
            prefetch::<T>(&**after_next);
        }
        spare
    }

    /// The spare that `take` gives next.
    #[inline]
    pub(super) fn peek(&self) -> Option<&T> {
        self.spares.last().map(|spare| &**spare)
    }

    #[inline]
    pub(super) fn put(&mut self, spare: UniqueArc<T>) {
        self.spares.push(spare);
    }

    /// Frees half of the spares that were not needed since the last call. The other half stays for a
    /// while, in case the next stretch is a little busier.
    pub(super) fn trim(&mut self) {
        self.spares.truncate(self.spares.len() - self.idle / 2);
        self.idle = self.spares.len();
    }
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { spares: Vec::new(), idle: 0 }
    }
}

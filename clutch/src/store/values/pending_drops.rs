//! Drops that wait until the store is consistent again, because a `Drop` may panic.

use super::blob::Blob;
use crate::component::TypeInfo;
use crate::store::type_map::TypeMap;

/// Removed values wait in one bin for each type. It is empty between operations.
///
/// The values of a template wait here too, on their way in, so that a panic drops them.
#[derive(Default)]
pub(crate) struct PendingDrops {
    bins: Vec<Blob>,
    by_type: TypeMap<usize>,
    /// The bins that may hold values.
    filled: Vec<usize>,
}

impl PendingDrops {
    /// The bin to move values of this type into.
    #[inline]
    pub(crate) fn bin(&mut self, ty: &'static TypeInfo) -> &mut Blob {
        let at = self.by_type.get(ty.id).unwrap_or_else(|| self.add_bin(ty));
        if self.bins[at].len() == 0 {
            self.filled.push(at);
        }
        &mut self.bins[at]
    }

    #[cold]
    fn add_bin(&mut self, ty: &'static TypeInfo) -> usize {
        self.by_type.insert(ty.id, self.bins.len());
        self.bins.push(Blob::new(ty));
        self.bins.len() - 1
    }

    /// Like [`drop_all`](Self::drop_all), which goes by type from the last, but from the first.
    #[inline]
    pub(crate) fn drop_in_order(&mut self) {
        self.filled.reverse();
        self.drop_all();
    }

    /// Drops every value, the rest too if one panics.
    #[inline]
    pub(crate) fn drop_all(&mut self) {
        struct Rest<'a>(&'a mut PendingDrops);

        impl Drop for Rest<'_> {
            fn drop(&mut self) {
                self.0.drop_all();
            }
        }

        while let Some(at) = self.filled.pop() {
            let rest = Rest(self);
            rest.0.bins[at].truncate(0);
            std::mem::forget(rest);
        }
    }
}

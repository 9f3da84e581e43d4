//! A vector whose element type is known only at run time.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::{fmt, slice};

use super::raw::{CACHE_LINE, move_values, relocate};
#[cfg(feature = "save")]
use crate::codec::{Reader, Writer};
use crate::component::{Requirement, TypeInfo};
use crate::error::CodecError;
use crate::hash::{AnyValue, Encoding, RowFormat, Rules, Unserializable, WrittenAs, xxh3};
use crate::pool;

/// A blob of this many bytes starts on a cache line, so that no vector load straddles two.
const LARGE: usize = 1024;

/// A requirement with the type of its value, which is looked up once.
#[derive(Clone, Copy)]
pub(crate) struct Maker(&'static dyn Requirement, &'static TypeInfo);

impl Maker {
    pub(crate) fn new(requirement: &'static dyn Requirement) -> Self {
        Self(requirement, requirement.ty())
    }
}

/// The first `len` of the `capacity` slots at `data` hold values of the type that `ty` describes.
///
/// Queries and resource borrows write through [`data`](Self::data) while the blob is only shared.
/// They answer for no method here being called on those rows meanwhile.
pub(crate) struct Blob {
    data: NonNull<u8>,
    len: usize,
    /// This repeats what `ty` says, to save the hot paths a load.
    size: usize,
    capacity: usize,
    ty: &'static TypeInfo,
}

// SAFETY: components, resources, events, client commands and `Local`s are all `Send`.
unsafe impl Send for Blob {}
// SAFETY: components, resources and events are `Sync`. A `Local` may not be, but only one thread
// at a time reads one: that of its system, or one that holds the whole world. The probe lets only
// `Sync` types be cloned into a snapshot.
unsafe impl Sync for Blob {}

impl Blob {
    pub(crate) fn new(ty: &'static TypeInfo) -> Self {
        let aligned = ptr::without_provenance_mut(ty.layout.align());
        let data = NonNull::new(aligned).expect("an alignment is not zero");
        Self { data, len: 0, size: ty.layout.size(), capacity: 0, ty }
    }

    #[inline]
    pub(crate) fn ty(&self) -> &'static TypeInfo {
        self.ty
    }

    /// Describes the same type in another way. One type can be both a `Local` and a resource.
    #[inline]
    pub(crate) fn describe_as(&mut self, ty: &'static TypeInfo) {
        self.expect_type(ty.id);
        self.ty = ty;
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub(crate) fn data(&self) -> *mut u8 {
        self.data.as_ptr()
    }

    #[inline]
    pub(crate) fn slot(&self, row: usize) -> *mut u8 {
        self.data().wrapping_add(row * self.size)
    }

    /// The first of `rows`, which must all hold values.
    #[inline]
    fn values(&self, rows: &Range<usize>) -> *mut u8 {
        assert!(rows.start <= rows.end && rows.end <= self.len, "rows out of bounds");
        self.slot(rows.start)
    }

    /// # Panics
    /// If that many values would not fit in memory.
    pub(crate) fn layout(&self, capacity: usize) -> Layout {
        let bytes = self.size.checked_mul(capacity);
        let align = |bytes| self.ty.layout.align().max(if bytes < LARGE { 1 } else { CACHE_LINE });
        let layout = bytes.and_then(|bytes| Layout::from_size_align(bytes, align(bytes)).ok());
        layout.expect("capacity overflow")
    }

    /// Makes room for `rows` values in all, at least doubling the capacity if it must grow.
    #[inline]
    pub(crate) fn ensure(&mut self, rows: usize) {
        if rows > self.capacity {
            self.grow_to(rows.max(self.capacity.saturating_mul(2)));
        }
    }

    #[cold]
    pub(crate) fn grow_to(&mut self, capacity: usize) {
        assert!(capacity >= self.capacity);
        let (old, new) = (self.layout(self.capacity), self.layout(capacity));
        if new.size() > 0 {
            let allocated = |data| NonNull::new(data).unwrap_or_else(|| alloc::handle_alloc_error(new));
            // SAFETY: `new` is a valid layout of some bytes. If `old` has any, `data` was allocated
            // with it, and they fit in the new block.
            self.data = unsafe {
                if old.size() == 0 {
                    allocated(alloc::alloc(new))
                } else if old.align() == new.align() {
                    allocated(alloc::realloc(self.data(), old, new.size()))
                } else {
                    let data = allocated(alloc::alloc(new));
                    data.copy_from_nonoverlapping(self.data, old.size());
                    alloc::dealloc(self.data(), old);
                    data
                }
            };
        }
        self.capacity = capacity;
    }

    #[inline]
    pub(super) fn expect_type(&self, id: TypeId) {
        assert!(self.ty.id == id, "a column was used as another type");
    }

    #[inline]
    pub(crate) fn as_slice<T: 'static>(&self) -> &[T] {
        self.expect_type(TypeId::of::<T>());
        // SAFETY: the type matches, and `len` values are initialised.
        unsafe { slice::from_raw_parts(self.data().cast(), self.len) }
    }

    #[inline]
    pub(crate) fn as_mut_slice<T: 'static>(&mut self) -> &mut [T] {
        self.expect_type(TypeId::of::<T>());
        // SAFETY: as in `as_slice`, and the borrow is exclusive.
        unsafe { slice::from_raw_parts_mut(self.data().cast(), self.len) }
    }

    #[inline]
    pub(crate) fn push<T: 'static>(&mut self, value: T) {
        self.expect_type(TypeId::of::<T>());
        self.ensure(self.len + 1);
        // SAFETY: the type matches, there is room, and the value is not dropped.
        unsafe { self.push_unchecked::<T>(&*ManuallyDrop::new(value)) }
    }

    /// # Safety
    /// `T` must be the blob's type, there must be room, and `value` must be as for [`relocate`].
    #[inline]
    pub(crate) unsafe fn push_unchecked<T: 'static>(&mut self, value: *const T) {
        debug_assert!(self.ty.id == TypeId::of::<T>() && self.len < self.capacity);
        let row = self.len;
        self.len = row + 1;
        // SAFETY: the slot is in bounds and empty.
        unsafe { relocate(value, self.data().cast::<T>().add(row)) };
    }

    pub(crate) fn pop<T: 'static>(&mut self) -> Option<T> {
        let last = self.as_slice::<T>().len().checked_sub(1)?;
        // SAFETY: the type and the row have just been checked.
        Some(unsafe { self.swap_take(last) })
    }

    /// Replaces all the values.
    pub(crate) fn assign<T: Copy + 'static>(&mut self, values: &[T]) {
        self.expect_type(TypeId::of::<T>());
        self.ensure(values.len());
        // SAFETY: the type matches and has no drop, there is room, and `values` is borrowed elsewhere.
        unsafe { ptr::copy_nonoverlapping(values.as_ptr(), self.data().cast(), values.len()) };
        self.len = values.len();
    }

    pub(crate) fn push_default(&mut self) {
        let default = self.ty.default.expect("the type of a `Local` has a default");
        self.ensure(self.len + 1);
        // SAFETY: the slot is in bounds and empty.
        unsafe { default(self.slot(self.len)) };
        self.len += 1;
    }

    /// Makes a value, and appends it.
    #[inline]
    pub(crate) fn push_made(&mut self, Maker(requirement, ty): Maker) {
        if !ptr::eq(ty, self.ty) {
            self.expect_type(ty.id);
        }
        let row = self.len;
        self.ensure(row + 1);
        // SAFETY: a requirement makes a value of its own type, which is the blob's. The slot is in bounds and empty.
        unsafe { requirement.make(self.slot(row)) };
        self.len = row + 1;
    }

    /// # Safety
    /// The blob must have `len` slots, and they must hold values.
    pub(crate) unsafe fn set_len(&mut self, len: usize) {
        debug_assert!(len <= self.capacity);
        self.len = len;
    }

    /// Takes the value at `row`, and moves the last one there.
    ///
    /// # Safety
    /// `T` must be the blob's type, and `row` must hold a value.
    #[inline]
    pub(crate) unsafe fn swap_take<T: 'static>(&mut self, row: usize) -> T {
        debug_assert!(self.ty.id == TypeId::of::<T>() && row < self.len);
        let (last, values) = (self.len - 1, self.data().cast::<T>());
        self.len = last;
        // SAFETY: both rows hold values. The one at `row` is read before it is overwritten, and
        // the last slot is no longer counted.
        unsafe {
            let value = values.add(row).read();
            ptr::copy(values.add(last), values.add(row), 1);
            value
        }
    }

    /// Moves the value at `row` to the end of `target`, and the last one into its place.
    ///
    /// # Safety
    /// `row` must hold a value, `last` must be the last that does, and `target` must have the same
    /// type, `end` values and room for another.
    #[inline(always)]
    pub(crate) unsafe fn swap_move(&mut self, row: usize, last: usize, target: &mut Self, end: usize) {
        debug_assert!(self.ty.id == target.ty.id && row <= last && last + 1 == self.len);
        debug_assert!(end == target.len && end < target.capacity);
        (self.len, target.len) = (last, end + 1);
        let (value, last, end) =
            (self.slot(row), self.slot(last), target.data().wrapping_add(end * self.size));
        // SAFETY: all three are slots of this size, and each value ends up counted once.
        unsafe { move_values([(value, end), (last, value)], self.size) };
    }

    /// Moves the last value over the one at `row`, which is not dropped.
    #[inline]
    pub(crate) fn swap_forget(&mut self, row: usize) {
        assert!(row < self.len, "row out of bounds");
        self.len -= 1;
        // SAFETY: two slots of this blob, of which the last is no longer counted.
        unsafe { move_values([(self.slot(self.len), self.slot(row))], self.size) };
    }

    /// Like [`swap_move`](Self::swap_move), with every condition checked.
    #[inline]
    pub(crate) fn swap_remove_into(&mut self, row: usize, target: &mut Self) {
        self.expect_type(target.ty.id);
        assert!(row < self.len, "row out of bounds");
        target.ensure(target.len + 1);
        // SAFETY: the type, the row and the room have just been checked.
        unsafe { self.swap_move(row, self.len - 1, target, target.len) };
    }

    /// Drops the value at `row`, and moves the later ones up.
    pub(crate) fn remove(&mut self, row: usize) {
        // Rotating whole slots only reorders the values, and puts this one last.
        let (start, size) = (row * self.size, self.size);
        assert!(row < self.len, "row out of bounds");
        self.bytes_mut()[start..].rotate_left(size);
        self.truncate(self.len - 1);
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        let count = self.len.saturating_sub(len);
        self.len -= count;
        if let Some(drop) = self.ty.drop {
            // SAFETY: the slots held values and are no longer counted, even if a drop panics.
            unsafe { drop(self.slot(self.len), count) };
        }
    }

    /// Drops the first `count` values, and moves the rest to the front.
    pub(crate) fn drop_front(&mut self, count: usize) {
        let kept = self.len.checked_sub(count).expect("rows out of bounds");
        let bytes = count * self.size;
        // Rotating whole slots only reorders the values.
        self.bytes_mut().rotate_left(bytes);
        self.truncate(kept);
    }

    /// Clones `rows` of `source` to the rows from `at` on, over values or past the end.
    #[inline]
    pub(crate) fn clone_rows(&mut self, at: usize, source: &Self, rows: Range<usize>) {
        self.expect_type(source.ty.id);
        assert!(at <= self.len, "a gap between rows");
        let (from, count) = (source.values(&rows), rows.len());
        self.ensure(at + count);
        // Only one side may know that a `Local` is `Copy`, and a restore then counts on no `Clone` running.
        if self.ty.copy || source.ty.copy {
            // SAFETY: both ranges are in bounds and in different blobs, and the type is `Copy`.
            unsafe { move_values([(from, self.slot(at))], count * self.size) };
            self.len = self.len.max(at + count);
        } else {
            let clone = source.ty.clone.expect("checked before any copy begins");
            let held = count.min(self.len - at);
            // SAFETY: the first `held` targets hold values, and the rest is room at the end.
            unsafe {
                (clone.overwrite)(from, self.slot(at), held);
                (clone.fill)(from.add(held * self.size), self.slot(self.len), count - held, &mut self.len);
            }
        }
    }

    /// Appends clones of each of these `spans` of `source`.
    #[inline]
    pub(crate) fn gather(&mut self, source: &Self, spans: impl Iterator<Item = Range<usize>>) {
        if !source.ty.copy {
            return spans.for_each(|rows| self.clone_rows(self.len, source, rows));
        }
        self.expect_type(source.ty.id);
        for rows in spans {
            self.ensure(self.len + rows.len());
            // SAFETY: the rows hold values of a `Copy` type, and go to room in another blob.
            unsafe { move_values([(source.values(&rows), self.slot(self.len))], rows.len() * self.size) };
            self.len += rows.len();
        }
    }

    /// Copies each blob of `pieces` over the values from its row on, using several threads. The type
    /// must be `Copy`, and the pieces must be in order and not overlap.
    pub(crate) fn overwrite_in_parallel<'a>(&mut self, pieces: impl Iterator<Item = (usize, &'a Self)>) {
        const PIECES_PER_TASK: usize = 64;
        assert!(self.ty.copy, "only `Copy` values are copied as bytes");
        let (id, size) = (self.ty.id, self.size);
        let (mut rest, mut rest_row) = (self.bytes_mut(), 0);
        let mut copies = Vec::new();
        for (row, source) in pieces {
            source.expect_type(id);
            let gap = row.checked_sub(rest_row).and_then(|rows| rows.checked_mul(size));
            let target = gap.and_then(|gap| {
                rest.split_off_mut(..gap)?;
                rest.split_off_mut(..source.len * size)
            });
            copies.push((target.expect("rows out of bounds"), source));
            rest_row = row + source.len;
        }
        pool::for_each(&mut Vec::from_iter(copies.chunks_mut(PIECES_PER_TASK)), |_, copies| {
            for (target, source) in copies.iter_mut() {
                // SAFETY: the target is as long as the source's values, and is borrowed exclusively.
                unsafe { ptr::copy_nonoverlapping(source.data(), target.as_mut_ptr().cast(), target.len()) };
            }
        });
    }

    /// The bytes of all the values. Whoever writes them must leave a whole value in each slot.
    fn bytes_mut(&mut self) -> &mut [MaybeUninit<u8>] {
        // SAFETY: the blob has `len` slots, and `MaybeUninit` allows any bytes in them.
        unsafe { slice::from_raw_parts_mut(self.data().cast(), self.len * self.size) }
    }

    /// Exchanges `rows` with as many rows of `other`, from `at` on.
    pub(crate) fn swap_rows(&mut self, rows: Range<usize>, other: &mut Self, at: usize) {
        self.expect_type(other.ty.id);
        let (a, b) = (self.values(&rows), other.values(&(at..at + rows.len())));
        // SAFETY: values of one type, in different blobs.
        unsafe { ptr::swap_nonoverlapping(a.cast::<MaybeUninit<u8>>(), b.cast(), rows.len() * self.size) };
    }

    /// Moves the values from row `from` on to the end of `target`.
    pub(crate) fn move_tail(&mut self, from: usize, target: &mut Self) {
        self.expect_type(target.ty.id);
        let values = self.values(&(from..self.len));
        let count = self.len - from;
        target.ensure(target.len + count);
        // SAFETY: the values go to room in another blob, and only that one counts them after.
        unsafe { ptr::copy_nonoverlapping(values, target.slot(target.len), count * self.size) };
        self.len = from;
        target.len += count;
    }

    /// The digest of `rows`. The type must be `Serialize`.
    pub(crate) fn digest(
        &self,
        rows: Range<usize>,
        rules: Rules,
        scratch: &mut Vec<u8>,
    ) -> Result<u64, CodecError> {
        self.canonical(rows, rules, scratch).map(xxh3)
    }

    /// The bytes that the digest of `rows` is taken over. The type must be `Serialize`.
    pub(crate) fn canonical<'a>(
        &self,
        rows: Range<usize>,
        rules: Rules,
        scratch: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], CodecError> {
        let by_name = self.ty.by_name && rules != Rules::V1;
        let encoding = if by_name { Encoding::ByName } else { Encoding::Canonical };
        self.encoded(rows, RowFormat { rules, encoding, writer: self.ty.writer }, scratch)
    }

    /// A digest of all the values, which two blobs share only if a diff finds them equal.
    pub(crate) fn digest_by_name(&self, scratch: &mut Vec<u8>) -> Result<u64, CodecError> {
        let format =
            RowFormat { rules: Rules::Current, encoding: Encoding::BothForms, writer: self.ty.writer };
        self.encoded(0..self.len, format, scratch).map(xxh3)
    }

    fn encoded<'a>(
        &self,
        rows: Range<usize>,
        format: RowFormat,
        scratch: &'a mut Vec<u8>,
    ) -> Result<&'a [u8], CodecError> {
        let serialize = self.ty.serialize.ok_or_else(unsupported)?;
        // SAFETY: the rows hold values of this type.
        unsafe { (serialize.canonical)(self.values(&rows), rows.len(), format, scratch) }
    }

    /// One value, whose type has been erased.
    pub(crate) fn any_value(&self, row: usize) -> WrittenAs<'_> {
        let value: &dyn AnyValue = match self.ty.serialize {
            // SAFETY: the row holds a value of this type.
            Some(serialize) => unsafe { &*(serialize.as_any)(self.values(&(row..row + 1))) },
            None => &Unserializable(unsupported),
        };
        WrittenAs { value, writer: self.ty.writer }
    }

    /// Hands `rows` to the writer. The type must be `Serialize`.
    #[cfg(feature = "save")]
    pub(super) fn encode(&self, rows: Range<usize>, writer: &mut Writer) -> Result<(), CodecError> {
        let serialize = self.ty.serialize.ok_or_else(unsupported)?;
        // SAFETY: the rows hold values of this type.
        unsafe { (serialize.encode)(self.values(&rows), rows.len(), writer) }
    }

    /// Pushes the reader's next `count` values. The type must be `DeserializeOwned`.
    #[cfg(feature = "save")]
    pub(crate) fn push_decoded(&mut self, reader: &mut Reader<'_>, count: usize) -> Result<(), CodecError> {
        let deserialize = self.ty.deserialize.ok_or_else(unsupported)?;
        self.ensure(self.len.checked_add(count).expect("capacity overflow"));
        // SAFETY: the slots are in bounds and empty, and each is counted only once it holds a value.
        unsafe { (deserialize.decode)(reader, self.slot(self.len), count, &mut self.len) }
    }

    /// Prints one value, or only its type's name if it is not `Debug`.
    pub(crate) fn debug(&self, row: usize) -> impl fmt::Debug {
        fmt::from_fn(move |f| match self.ty.debug {
            // SAFETY: the row holds a value of this type.
            Some(debug) => unsafe { debug.0(self.values(&(row..row + 1)), f) },
            None => write!(f, "{} {{ .. }}", self.ty.ident),
        })
    }
}

fn unsupported() -> CodecError {
    CodecError::new("it does not implement the serde trait")
}

impl Drop for Blob {
    fn drop(&mut self) {
        /// Frees the memory even if a value's drop panics.
        struct Allocation(*mut u8, Layout);

        impl Drop for Allocation {
            fn drop(&mut self) {
                if self.1.size() > 0 {
                    // SAFETY: allocated in `grow_to` with this layout.
                    unsafe { alloc::dealloc(self.0, self.1) };
                }
            }
        }

        let _allocation = Allocation(self.data(), self.layout(self.capacity));
        self.truncate(0);
    }
}

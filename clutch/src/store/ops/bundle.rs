//! Sets of components that are written together.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, needs_drop};

use crate::access::{Node, Role, check_bundle};
use crate::component::Component;
use crate::entity::Entity;
use crate::store::components::SparseSet;
use crate::store::ids::{Id, SetId};
use crate::store::lists::Column;
use crate::store::values::{PendingDrops, relocate};
use crate::store::writes::{Logged, Stamp};

/// Components that are spawned or inserted together: a lone component, a tuple of bundles,
/// [`bundle!`](crate::bundle), or a struct with [`#[derive(Bundle)]`](macro@crate::Bundle).
///
/// A type may appear only once in a bundle, however it is nested.
///
/// # Safety
/// Implement it only by derive. `put` must hand the writer one value for each term of `NODE`, in
/// order, and run no other code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle of components",
    label = "not a component",
    note = "add `#[derive(Component)]` to the type, or `#[derive(Bundle)]` if its fields are the components"
)]
pub unsafe trait Bundle: Sized + Send + 'static {
    #[doc(hidden)]
    const NODE: Node;

    /// Moves the components out of `bundle`. It takes an address, because a debug build copies a value that is
    /// passed to a function, and a large one would fill the stack.
    ///
    /// # Safety
    /// `bundle` must point to a value, which need not be aligned, and is neither used nor dropped afterwards. The
    /// writer's next targets must be those of this bundle, and its destination as its own documentation says.
    #[doc(hidden)]
    unsafe fn put(bundle: *const Self, writer: &mut BundleWriter<'_>);
}

/// Naming [`VALID`](Self::VALID) fails the build if `B` holds a type twice. Each public method that
/// takes a bundle does, so that the compiler points at its caller.
pub(crate) struct CheckedBundle<B>(B);

impl<B: Bundle> CheckedBundle<B> {
    pub(crate) const VALID: () = if let Some(refusal) = check_bundle(&B::NODE).refusal() {
        panic!("{}", refusal);
    };
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Insert,
    /// A value that the entity has already is kept.
    InsertIfNew,
    /// The entity is new, so each column ends just before its row.
    Spawn,
}

/// Puts the components of a bundle in their places.
pub struct BundleWriter<'a>(pub(super) Destination<'a>);

/// Each caller makes one variant in plain sight, so the others are compiled away.
pub(super) enum Destination<'a> {
    Entity(EntityWriter<'a>),
    /// One row of a batch, whose values are counted later, all at once. Each term has the start of its column,
    /// which has room for the row.
    Row(std::slice::Iter<'a, *mut u8>, usize),
    /// The end of the bin of each type.
    Bins(&'a mut PendingDrops),
}

pub(super) struct EntityWriter<'a> {
    /// Each has room for `row`, and reaches it already or ends just before it.
    pub(super) columns: &'a mut [Column],
    pub(super) sets: &'a mut Logged<SetId, SparseSet>,
    /// For each term, the index of its column or its sparse set.
    pub(super) targets: std::slice::Iter<'a, u32>,
    pub(super) purpose: Purpose,
    pub(super) row: usize,
    pub(super) entity: Entity,
    pub(super) now: Stamp,
    /// Takes the values that are replaced or turned away, for the caller to drop.
    pub(super) drops: &'a mut PendingDrops,
}

impl EntityWriter<'_> {
    /// # Safety
    /// The targets must be those of `B`, and the fields as their documentation says.
    #[inline(always)]
    pub(super) unsafe fn put<B: Bundle>(self, bundle: B) {
        // SAFETY: passed on to the caller.
        unsafe { Destination::Entity(self).put(bundle) }
    }
}

impl Destination<'_> {
    /// # Safety
    /// It must be as its documentation says, for the terms of `B`.
    #[inline(always)]
    unsafe fn put<B: Bundle>(self, bundle: B) {
        let bundle = ManuallyDrop::new(bundle);
        // SAFETY: the bundle is not dropped, and the rest is passed on to the caller.
        unsafe { B::put(&*bundle, &mut BundleWriter(self)) }
    }
}

/// The most terms that a bundle can have to be written as a batch.
const BATCH_TERMS: usize = 32;

/// Writes the values of whole rows, and leaves the counting to its caller. It holds copies of the columns'
/// addresses, which no write can change, so a loop keeps them in registers.
pub(crate) struct BatchWriter<B>([*mut u8; BATCH_TERMS], PhantomData<B>);

impl<B: Bundle> BatchWriter<B> {
    /// Whether the bundle's own table columns are all that it needs.
    pub(crate) const IS_POSSIBLE: bool =
        !B::NODE.summary().sparse && !B::NODE.summary().brings_more && B::NODE.terms() <= BATCH_TERMS;

    /// `targets` are the indices of the bundle's columns.
    #[inline(always)]
    pub(super) fn new(columns: &[Column], targets: &[u32]) -> Self {
        assert!(Self::IS_POSSIBLE);
        let mut starts = [std::ptr::null_mut(); BATCH_TERMS];
        for term in 0..const { B::NODE.terms() } {
            starts[term] = columns[targets[term] as usize].values().data();
        }
        Self(starts, PhantomData)
    }

    /// # Safety
    /// The columns must be those of `B`, must not have moved, and must have room for `row` and no value there.
    #[inline(always)]
    pub(super) unsafe fn write(&self, row: usize, bundle: B) {
        // SAFETY: passed on to the caller.
        unsafe { Destination::Row(self.0.iter(), row).put(bundle) };
    }
}

impl fmt::Debug for BundleWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BundleWriter").finish_non_exhaustive()
    }
}

/// Appends each component of a bundle to the bin of its type.
pub(crate) fn unpack<B: Bundle>(bundle: B, bins: &mut PendingDrops) {
    // SAFETY: bins ask for nothing.
    unsafe { Destination::Bins(bins).put(bundle) };
}

// SAFETY: one term, one value.
#[diagnostic::do_not_recommend]
unsafe impl<C: Component> Bundle for C {
    const NODE: Node = Node::Term(C::INFO.erased(), Role::Write);

    #[inline(always)]
    unsafe fn put(value: *const C, writer: &mut BundleWriter<'_>) {
        let set_aside = |value: *const C, bins: &mut PendingDrops| {
            let bin = bins.bin(C::INFO.erased());
            bin.ensure(bin.len() + 1);
            // SAFETY: it is the bin of `C`, and has room. Each use below gives the value up.
            unsafe { bin.push_unchecked(value) };
        };
        let writer = match &mut writer.0 {
            Destination::Entity(writer) => writer,
            Destination::Row(starts, row) => {
                // SAFETY: the caller vouches that the next column is that of `C`, and has room for the row.
                return unsafe { relocate(value, starts.next().unwrap_unchecked().cast::<C>().add(*row)) };
            }
            Destination::Bins(bins) => return set_aside(value, bins),
        };
        // SAFETY: the caller vouches that a target is left.
        let target = unsafe { *writer.targets.next().unwrap_unchecked() } as usize;
        let (column, row) = if const { C::INFO.erased().sparse } {
            let set = &mut writer.sets[SetId::new(target)];
            let row = set.row(writer.entity).unwrap_or_else(|| set.list(writer.entity));
            (set.column_mut(), row)
        } else {
            // SAFETY: the caller vouches that the target is the index of a column.
            (unsafe { writer.columns.get_unchecked_mut(target) }, writer.row)
        };
        if writer.purpose != Purpose::Spawn && row < column.len() {
            let mut discard = |value| needs_drop::<C>().then(|| set_aside(value, writer.drops));
            if writer.purpose == Purpose::InsertIfNew {
                discard(value);
            } else {
                let old: *mut C = column.get_mut(row, writer.now).expect("the column reaches the row");
                discard(old);
                // SAFETY: the row's value has just been moved out, or needs no drop.
                unsafe { relocate(value, old) };
            }
            return;
        }
        if const { C::INFO.erased().tracked } {
            column.note_added(row..row + 1, writer.now);
        }
        // SAFETY: the caller vouches that it is the column of `C`. It ends just before the row, for
        // which the caller, or `list` above, has made room.
        unsafe { column.values_mut().push_unchecked(value) };
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt),*) => {
        // SAFETY: each part puts its own terms, in the order of the node.
        unsafe impl<$($part: Bundle),*> Bundle for ($($part,)*) {
            const NODE: Node = Node::All(&[$($part::NODE),*]);

            #[inline(always)]
            #[allow(unused_variables)]
            unsafe fn put(bundle: *const Self, writer: &mut BundleWriter<'_>) {
                // SAFETY: each part is given up with the whole, and finds its own targets next.
                $(unsafe { $part::put(&raw const (*bundle).$index, writer) };)*
            }
        }
    };
}

for_each_tuple!(tuple_bundle);

/// A bundle on the heap, which costs no stack as it is passed from one function to the next.
pub(crate) struct Boxed<B>(pub(crate) Box<B>);

impl<B> Boxed<B> {
    pub(crate) const IS_WORTH_IT: bool = size_of::<B>() > 8 << 10;
}

// SAFETY: it puts what `B` does.
unsafe impl<B: Bundle> Bundle for Boxed<B> {
    const NODE: Node = B::NODE;

    unsafe fn put(bundle: *const Self, writer: &mut BundleWriter<'_>) {
        // SAFETY: the box is given up, and is freed without its contents. The rest is passed on to the caller.
        unsafe {
            let contents = Box::from_raw(Box::into_raw(bundle.read_unaligned().0).cast::<ManuallyDrop<B>>());
            B::put(&**contents, writer);
        }
    }
}

/// Evaluates `$use` with `$bundle`, a `$B`, or with a [`Boxed`] one in its place if it is large.
macro_rules! boxed_if_large {
    ($bundle:ident: $B:ty => $use:expr) => {
        if const { $crate::store::Boxed::<$B>::IS_WORTH_IT } {
            let $bundle = $crate::store::Boxed(Box::new($bundle));
            $use
        } else {
            $use
        }
    };
}

pub(crate) use boxed_if_large;

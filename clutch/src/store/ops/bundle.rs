//! Sets of components that are written together.
#![allow(unsafe_code)]

use std::fmt;

use crate::access::{Node, Role, check_bundle};
use crate::component::Component;
use crate::entity::Entity;
use crate::store::components::SparseSet;
use crate::store::ids::{Id, SetId};
use crate::store::lists::Column;
use crate::store::values::PendingDrops;
use crate::store::writes::{Logged, NEVER, Stamp};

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

    /// Writes the components, and returns those that they replace for the caller to drop.
    ///
    /// # Safety
    /// Unless the writer has bins, its next targets must be those of this bundle, and its columns and
    /// its purpose must be as their own documentation says.
    #[doc(hidden)]
    unsafe fn put(self, writer: &mut BundleWriter<'_>) -> impl Sized + use<Self>;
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
    /// The values are only written, and are counted later, all at once. None may be sparse.
    Batch,
}

/// Puts the components of a bundle in their places.
pub struct BundleWriter<'a> {
    /// Each has room for `row`. Outside a batch, each reaches it already or ends just before it.
    pub(super) columns: &'a mut [Column],
    pub(super) sets: &'a mut Logged<SetId, SparseSet>,
    /// If this is given, the values go to the ends of its bins, and no other field is used.
    pub(super) bins: Option<&'a mut PendingDrops>,
    /// For each term, the index of its column or its sparse set.
    pub(super) targets: std::slice::Iter<'a, u32>,
    pub(super) purpose: Purpose,
    pub(super) row: usize,
    pub(super) entity: Entity,
    pub(super) now: Stamp,
}

impl fmt::Debug for BundleWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BundleWriter").field("entity", &self.entity).finish_non_exhaustive()
    }
}

/// Appends each component of a bundle to the bin of its type.
pub(crate) fn unpack<B: Bundle>(bundle: B, bins: &mut PendingDrops) {
    let mut writer = BundleWriter {
        columns: &mut [],
        sets: &mut Logged::default(),
        bins: Some(bins),
        targets: [].iter(),
        purpose: Purpose::Spawn,
        row: 0,
        entity: Entity::PLACEHOLDER,
        now: NEVER,
    };
    // SAFETY: a writer that has bins needs no targets.
    unsafe { bundle.put(&mut writer) };
}

// SAFETY: one term, one value.
#[diagnostic::do_not_recommend]
unsafe impl<C: Component> Bundle for C {
    const NODE: Node = Node::Term(C::INFO.erased(), Role::Write);

    #[inline(always)]
    unsafe fn put(self, writer: &mut BundleWriter<'_>) -> impl Sized + use<C> {
        if let Some(bins) = &mut writer.bins {
            bins.bin(C::INFO.erased()).push(self);
            return None;
        }
        // SAFETY: the caller vouches that a target is left.
        let target = unsafe { *writer.targets.next().unwrap_unchecked() } as usize;
        let (column, row) = if const { C::INFO.erased().sparse } {
            let set = &mut writer.sets[SetId::new(target)];
            let row = set.row(writer.entity).unwrap_or_else(|| set.list(writer.entity));
            (set.column_mut(), row)
        } else {
            // SAFETY: the caller vouches that the target is the index of a column.
            let column = unsafe { writer.columns.get_unchecked_mut(target) };
            if writer.purpose == Purpose::Batch {
                // SAFETY: the caller vouches that it is the column of `C`, and has room for the row.
                unsafe { column.values().data().cast::<C>().add(writer.row).write(self) };
                return None;
            }
            (column, writer.row)
        };
        if writer.purpose != Purpose::Spawn && row < column.len() {
            if writer.purpose == Purpose::InsertIfNew {
                return Some(self);
            }
            return column.get_mut(row, writer.now).map(|old| std::mem::replace(old, self));
        }
        if const { C::INFO.erased().tracked } {
            column.note_added(row..row + 1, writer.now);
        }
        // SAFETY: the caller vouches that it is the column of `C`. It ends just before the row, for
        // which the caller, or `list` above, has made room.
        unsafe { column.values_mut().push_unchecked(self) };
        None
    }
}

macro_rules! tuple_bundle {
    ($($part:ident $index:tt),*) => {
        // SAFETY: each part puts its own terms, in the order of the node.
        unsafe impl<$($part: Bundle),*> Bundle for ($($part,)*) {
            const NODE: Node = Node::All(&[$($part::NODE),*]);

            #[inline(always)]
            #[allow(unused_variables, clippy::unused_unit)]
            unsafe fn put(self, writer: &mut BundleWriter<'_>) -> impl Sized + use<$($part),*> {
                // SAFETY: each part finds its own targets next.
                ($(unsafe { self.$index.put(writer) },)*)
            }
        }
    };
}

for_each_tuple!(tuple_bundle);

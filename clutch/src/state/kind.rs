//! What a kind of state must be able to do.

use std::any::Any;

use super::blocks::Copier;
use super::checksum::Parts;
use super::diff::Comparison;
use super::holder::Holder;
#[cfg(feature = "save")]
use super::save::{Loader, Saver, Validation, Verdict, body::Body};
use crate::error::StateError;
use crate::store::{Column, Stamp, Store};

/// Is shown a column of the user's values, and may refuse it.
pub(super) type Audit<'a> = dyn FnMut(Holder<'_>, &Column) -> Result<(), StateError> + 'a;

/// One kind of simulation state. The implementing type is that state at one moment, which is called
/// its image. The default image is that of an empty world, and cloning one must copy no value.
///
/// Every method is given a sealed store, and visits only what was written since the stamp that it is
/// given or has kept. No method has a default, so a kind that lacks a part does not compile.
pub(super) trait StateKind: Any + Clone + Default + Send + Sync {
    /// What [`checksum`](Self::checksum) keeps from one call to the next.
    type Digests: Default;

    /// Shows `audit` at least each column of the user's values that was written after `since`.
    fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError>;

    /// Becomes an image of the store, which it already was at `copier.since()`.
    fn capture(&mut self, store: &Store, copier: &mut Copier);

    /// Hands the memory that no other image shares to `copier`. The image is overwritten next.
    fn recycle(&mut self, copier: &mut Copier);

    /// Refuses a store that this image cannot be restored into.
    fn check(&self, store: &Store) -> Result<(), StateError>;

    /// Gives an image from another world, or from a save, the ids of this store. It may register types,
    /// but changes no state.
    fn renumber(&self, store: &mut Store) -> Self;

    /// The first step of a restore, which runs every `Clone` and makes room, but changes no state.
    fn stage(&self, store: &mut Store, copier: &mut Copier);

    /// The second step, which must neither fail nor run user code. It visits columns in the same order.
    fn commit(&self, store: &mut Store, copier: &mut Copier);

    /// Adds the kind's parts of the checksum.
    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError>;

    /// Notes how two images differ.
    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>);

    /// Gives a new store whatever a restore leaves alone, but a checksum or a save depends on. With the
    /// image restored into it, that store can be saved in place of the world.
    #[cfg(feature = "save")]
    fn equip(&self, store: &mut Store);

    /// Fills in the kind's fields of a save.
    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError>;

    /// Checks everything about those fields that `load`, `commit` and the store's unsafe code assume,
    /// in time and memory bounded by their size.
    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict;

    /// Makes an image of a validated save, in the types of this build.
    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<Self, StateError>;
}

//! The tools for turning the validated body of a save into an image in the types of this build.

use std::collections::BTreeSet;

use crate::component::cbor::Encoded;
use crate::component::{DataKind, TypeInfo};
use crate::error::StateError;
use crate::state::blocks::{Block, ListImage};
use crate::state::holder::Holder;
use crate::store::Store;

pub(crate) struct Loader<'a> {
    pub(crate) store: &'a Store,
    dropped: BTreeSet<String>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Self { store, dropped: BTreeSet::new() }
    }

    /// Notes something that the save holds and this world has no place for.
    pub(crate) fn note_dropped(&mut self, what: String) {
        self.dropped.insert(what);
    }

    pub(crate) fn into_dropped(self) -> Vec<String> {
        self.dropped.into_iter().collect()
    }

    /// The simulation type that goes by `name`.
    pub(crate) fn find(&self, kind: DataKind, name: &str) -> Result<Option<&'static TypeInfo>, StateError> {
        match self.store.met_type(kind, name)? {
            None if self.store.knows_all_types => self.store.catalog_type(kind, name),
            met => Ok(met),
        }
    }
}

/// Appends one value to `block`.
pub(crate) fn decode_value(
    block: &mut Block,
    value: &Encoded<'_>,
    holder: Holder<'_>,
) -> Result<(), StateError> {
    let ty = block.values.ty();
    if ty.deserialize.is_none() {
        return Err(holder.lacks(ty, "Deserialize"));
    }
    block.values.push_decoded(&value.0).map_err(holder.failed(ty))
}

pub(crate) fn decode_column(
    ty: &'static TypeInfo,
    values: &[Encoded<'_>],
    holder: Holder<'_>,
) -> Result<ListImage, StateError> {
    let mut block = Block::new(ty);
    values.iter().try_for_each(|value| decode_value(&mut block, value, holder))?;
    Ok(ListImage::loaded(block))
}

//! The tools for turning the validated body of a save into an image in the types of this build.

use std::collections::BTreeSet;

use super::body::{Body, Values};
use crate::codec::{Reader, Shape};
use crate::component::{DataKind, TypeInfo};
use crate::error::StateError;
use crate::state::blocks::{Block, ListImage};
use crate::state::holder::Holder;
use crate::store::{Blob, Store, decode_values};

pub(crate) struct Loader<'a> {
    pub(crate) store: &'a Store,
    /// Whether names may mean types that the store has not met.
    all_types: bool,
    dropped: BTreeSet<String>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(store: &'a Store, all_types: bool) -> Self {
        Self { store, all_types, dropped: BTreeSet::new() }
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
            None if self.all_types => self.store.catalog_type(kind, name),
            met => Ok(met),
        }
    }
}

/// The shape of values that have been validated.
pub(crate) fn shape_of<'a>(body: &Body<'a>, values: &Values<'_>) -> Shape<'a> {
    Shape::read(&values.shape.0, &body.names).expect("validation has read it")
}

/// Reads one list of saved values as the type that they have now.
pub(crate) struct ValueLoader<'a> {
    pub(crate) ty: &'static TypeInfo,
    holder: Holder<'a>,
    reader: Reader<'a>,
}

impl<'a> ValueLoader<'a> {
    pub(crate) fn new(
        body: &'a Body<'_>,
        values: &Values<'_>,
        shape: &'a Shape<'_>,
        ty: &'static TypeInfo,
        holder: Holder<'a>,
    ) -> Result<Self, StateError> {
        if values.count > 0 && ty.deserialize.is_none() {
            return Err(holder.lacks(ty, "Deserialize"));
        }
        let reader = Reader::new(shape, body.bytes_of(values), values.count).map_err(holder.failed(ty))?;
        Ok(Self { ty, holder, reader })
    }

    /// Appends the next `count` values to `blob`.
    pub(crate) fn read(&mut self, blob: &mut Blob, count: usize) -> Result<(), StateError> {
        decode_values(blob, &mut self.reader, count).map_err(self.holder.failed(self.ty))
    }

    /// Checks that the values took all their bytes.
    pub(crate) fn finish(self) -> Result<(), StateError> {
        self.reader.finish().map(drop).map_err(self.holder.failed(self.ty))
    }
}

/// Reads a whole list of values into one column.
pub(crate) fn load_column(
    body: &Body<'_>,
    values: &Values<'_>,
    ty: &'static TypeInfo,
    holder: Holder<'_>,
) -> Result<ListImage, StateError> {
    load_block(body, values, ty, holder).map(ListImage::loaded)
}

/// The same, for a caller that has stamps to add.
pub(crate) fn load_block(
    body: &Body<'_>,
    values: &Values<'_>,
    ty: &'static TypeInfo,
    holder: Holder<'_>,
) -> Result<Block, StateError> {
    let (shape, mut block) = (shape_of(body, values), Block::new(ty));
    let mut loader = ValueLoader::new(body, values, &shape, ty, holder)?;
    loader.read(&mut block.values, values.count as usize)?;
    loader.finish()?;
    Ok(block)
}

//! Putting the values of one type through serde where they stand, to find out whether that changes them.

use std::any::TypeId;

use super::kinds::Image;
use crate::codec::Reader;
use crate::error::{CodecError, Error};
use crate::store::{Blob, Column, NEVER, Store, decode_values, encode_values};

/// The types of which the store holds simulation state, each with what an error calls it.
pub(crate) fn types(store: &Store) -> Vec<(TypeId, String)> {
    let mut types = Vec::new();
    let listed = Image::audit(store, NEVER, &mut |holder, column| {
        if column.holds_state() && types.iter().all(|&(id, _)| id != column.ty().id) {
            types.push((column.ty().id, holder.subject(column.ty())));
        }
        Ok(())
    });
    listed.expect("nothing is refused");
    types
}

/// Replaces each value of one type with what saving and loading it gives.
pub(crate) fn reload(store: &mut Store, ty: TypeId) -> Result<(), Error> {
    let mut outcome = Ok(());
    store.for_each_column(|column| {
        if outcome.is_ok() && column.ty().id == ty && column.holds_state() {
            outcome = reload_column(column);
        }
    });
    outcome.map_err(Error::other)
}

fn reload_column(column: &mut Column) -> Result<(), CodecError> {
    let (len, mut bytes, mut loaded) = (column.len(), Vec::new(), Blob::new(column.ty()));
    let shape = encode_values(column.ty(), &[(column.values(), 0..len)], &mut bytes)?;
    decode_values(&mut loaded, &mut Reader::new(&shape, &bytes, len as u64)?, len)?;
    column.values_mut().swap_rows(0..len, &mut loaded, 0);
    column.versions_mut().mark_all(0..len);
    Ok(())
}

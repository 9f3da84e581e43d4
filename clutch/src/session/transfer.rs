//! Encoding an input in one world and decoding it in another, by the stable names of its types.

use super::input::TickInput;
use super::wire;
use crate::error::Error;
use crate::store::Store;

impl TickInput {
    /// Appends the input to `out`, or changes nothing.
    pub(crate) fn encode(&self, store: &Store, out: &mut Vec<u8>) -> Result<(), Error> {
        // What a world like this one would refuse to decode is refused here already.
        self.check_encoded(store)?;
        let saved = self.to_saved(|ty| store.names.of(ty))?;
        saved.check_names(store)?;
        wire::write(&saved, out)
    }

    /// Reads an input, and checks each value of a type that the store knows.
    pub(crate) fn decode(store: &Store, bytes: &[u8]) -> Result<Self, Error> {
        let mut input = wire::read(bytes)?.into_input();
        for encoded in &mut input.encoded {
            encoded.ty = encoded.checked_type(store)?;
        }
        Ok(input)
    }
}

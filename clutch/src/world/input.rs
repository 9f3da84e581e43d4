//! Sending a tick's input to another machine.

use super::World;
use crate::error::Error;
use crate::session::{AnyInput, EncodedCommand, TickInput};

/// # Input as bytes
impl World {
    /// Appends `input` to `out`, for [`decode_input`](Self::decode_input) to read. Its commands need
    /// `Serialize`, and go by the stable names that their types have in this world.
    ///
    /// It keeps `seq`, `client_tick` and all that serde keeps of each value. One that its own type would
    /// fail to deserialize is refused by name. After an error, `out` is as it was.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// #[derive(Input, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Fire(u8);
    ///
    /// let (world, mut input, mut bytes) = (World::new(), TickInput::new(), Vec::new());
    /// input.join(SessionId::new(0));
    /// input.push(SessionId::new(0), Fire(3));
    /// world.encode_input(&input, &mut bytes)?;
    ///
    /// let received = world.decode_input(&bytes)?;
    /// assert!(received.joins().eq([SessionId::new(0)]));
    /// assert!(received.batch::<Fire>().iter().map(|command| command.value.0).eq([3]));
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn encode_input(&self, input: &TickInput, out: &mut Vec<u8>) -> Result<(), Error> {
        input.encode(&self.core.store, out)
    }

    /// Reads the one input that `bytes` holds. The result can be run, added to, recorded and encoded
    /// like any other.
    ///
    /// The bytes may come from anyone. If they are truncated, damaged, too deep or too large, the error
    /// says so, in time and memory that their length bounds. Each command is checked against its type
    /// if a system of this world names that, or it was [registered](Self::register_input). Commands of
    /// other types are kept as they came, and reach no system here.
    pub fn decode_input(&self, bytes: &[u8]) -> Result<TickInput, Error> {
        TickInput::decode(&self.core.store, bytes)
    }

    /// Encodes one command by the rules of [`encode_input`](Self::encode_input), for netcode that has
    /// a framing of its own.
    ///
    /// ```
    /// # use clutch::prelude::*;
    /// #[derive(Input, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Fire(u8);
    ///
    /// let mut world = World::new();
    /// world.register_input::<Fire>();
    /// let sent = world.encode_command(&clutch::AnyInput::new(Fire(3)))?;
    /// let received = world.decode_command(sent.name, &sent.shape, &sent.value)?.unwrap();
    /// assert_eq!(received.downcast_ref::<Fire>().unwrap().0, 3);
    /// # Ok::<(), clutch::Error>(())
    /// ```
    pub fn encode_command(&self, command: &AnyInput) -> Result<EncodedCommand, Error> {
        Ok(command.encode(&self.core.store)?)
    }

    /// Reads the parts of an [`EncodedCommand`], which may come from anyone, as
    /// [`decode_input`](Self::decode_input) would. It gives `None` if this world knows no type of that name.
    ///
    /// The value may be nested 64 levels deep, which leaves room for a world to keep it and still be saved.
    pub fn decode_command(&self, name: &str, shape: &[u8], value: &[u8]) -> Result<Option<AnyInput>, Error> {
        Ok(AnyInput::decode(&self.core.store, name, shape, value)?)
    }
}

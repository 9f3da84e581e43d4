//! Which version of the checksum is being taken.

/// The rules of the checksum. They differ only for state that version 1 judged wrongly, and
/// `docs/formats.md` lists those cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Rules {
    /// For comparing with the checksums in a version 1 save or tape.
    V1,
    #[default]
    Current,
}

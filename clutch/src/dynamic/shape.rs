//! The part of a value's encoding that seldom changes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::codec::Shape;
use crate::error::{Error, StateError};

self_cell::self_cell! {
    /// The tree's names point into the bytes.
    struct Parsed {
        owner: Box<[u8]>,
        #[covariant]
        dependent: Shape,
    }
}

/// The names of a value's fields and variants, and the kinds of its parts. Many values have an equal one, so a
/// protocol need send it only once. Clones share it.
#[derive(Clone)]
pub struct ValueShape(Arc<Parsed>);

impl ValueShape {
    /// Undoes [`as_bytes`](Self::as_bytes). The bytes may come from anyone, and it takes at most 256 bytes of
    /// memory for each.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let parsed = Parsed::try_new(bytes.into(), |bytes| Shape::from_bytes(bytes));
        parsed.map(|parsed| Self(Arc::new(parsed))).map_err(|error| {
            StateError::Serde { subject: "the shape of a value".into(), message: error.to_string() }.into()
        })
    }

    /// The shape as `docs/formats.md` defines that of a command.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.borrow_owner()
    }

    pub(super) fn tree(&self) -> &Shape<'_> {
        self.0.borrow_dependent()
    }

    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl PartialEq for ValueShape {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.is(other) || self.as_bytes() == other.as_bytes()
    }
}

impl Eq for ValueShape {}

impl Hash for ValueShape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl fmt::Debug for ValueShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ValueShape({} bytes)", self.as_bytes().len())
    }
}

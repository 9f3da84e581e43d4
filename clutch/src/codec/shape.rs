//! What the values of one type have in common.

use std::sync::atomic::AtomicBool;

use crate::error::CodecError;

/// How deep values may nest. Each option, collection, tuple, struct and enum is one level.
pub(super) const DEPTH_LIMIT: u16 = 384;

/// What reading one part of a value counts as, beside the length of its name.
pub(super) const PART_WEIGHT: u64 = 8;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $code:literal,)*) => {
        /// What one part of a value is. The numbers are part of the format.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Kind {
            $($(#[$doc])* $kind = $code,)*
            /// A place where the encoder has not yet met a value. It is stored as a choice of nothing.
            Unseen,
        }

        impl Kind {
            pub(super) fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$kind),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    /// A field that this value leaves out, or the contents of a unit variant.
    Absent = 0,
    Unit = 1,
    Bool = 2,
    U8 = 3,
    U16 = 4,
    U32 = 5,
    U64 = 6,
    U128 = 7,
    I8 = 8,
    I16 = 9,
    I32 = 10,
    I64 = 11,
    I128 = 12,
    F32 = 13,
    F64 = 14,
    Char = 15,
    Str = 16,
    Bytes = 17,
    None = 18,
    Some = 19,
    Seq = 20,
    Map = 21,
    /// Its one part has the variant's name, and is the variant's contents.
    Enum = 22,
    Tuple = 23,
    Struct = 24,
    /// Its parts are the shapes that values have had in this place. Each value says which it has.
    Choice = 25,
    /// A whole value as CBOR, which is how version 1 stored them.
    Cbor = 26,
}

impl Kind {
    /// How many parts a shape of this kind has, unless the shape itself says.
    pub(super) fn fixed_parts(self) -> Option<usize> {
        match self {
            Self::Tuple | Self::Struct | Self::Choice | Self::Unseen => None,
            Self::Some | Self::Seq | Self::Enum => Some(1),
            Self::Map => Some(2),
            _ => Some(0),
        }
    }
}

/// One place in the values of a type, with the places inside it.
pub(crate) struct Shape<'a> {
    pub(super) kind: Kind,
    /// The name of the field or the variant, or else empty.
    pub(super) name: &'a str,
    pub(super) parts: Vec<Shape<'a>>,
    /// What `is_human_readable` answers here.
    pub(super) readable: bool,
    /// How many levels lie above it.
    pub(super) depth: u16,

    // These two are set by `prepare`, for the decoder.
    /// The work of reading one value here, apart from what its choices and collections add.
    pub(super) weight: u64,
    pub(super) is_key: bool,

    // These three are notes for the writer.
    /// A tuple or a struct has been written to its end with this shape.
    pub(super) completed: bool,
    /// A `Serialize` has called `is_human_readable` here.
    pub(super) asked: AtomicBool,
    /// A `Deserialize` has taken whatever was here, and did not call `is_human_readable` first.
    pub(super) buffered: AtomicBool,
}

impl<'a> Shape<'a> {
    pub(super) const fn new(kind: Kind, name: &'a str, readable: bool, depth: u16) -> Self {
        Self {
            kind,
            name,
            parts: Vec::new(),
            readable,
            depth,
            weight: 0,
            is_key: false,
            completed: false,
            asked: AtomicBool::new(false),
            buffered: AtomicBool::new(false),
        }
    }

    /// How many levels lie above its deepest place.
    pub(crate) fn deepest(&self) -> u16 {
        self.parts.iter().map(Self::deepest).fold(self.depth, u16::max)
    }

    /// Fills in what the decoder needs, once the shape is whole.
    pub(super) fn prepare(&mut self, is_key: bool) {
        let kind = self.kind;
        for (at, part) in self.parts.iter_mut().enumerate() {
            part.prepare(if kind == Kind::Choice { is_key } else { kind == Kind::Map && at == 0 });
        }
        let within = match kind {
            Kind::Choice | Kind::Seq | Kind::Map => 0,
            _ => self.parts.iter().map(|part| part.weight).sum(),
        };
        (self.weight, self.is_key) = (PART_WEIGHT + self.name.len() as u64 + within, is_key);
    }
}

#[cold]
pub(super) fn too_deep() -> CodecError {
    CodecError::new(format_args!("it is nested too deeply: the limit is {DEPTH_LIMIT} levels"))
}

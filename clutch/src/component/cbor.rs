//! Values to and from CBOR.

use std::borrow::Cow;
use std::fmt;

use cbor4ii::core::dec::{Read, Reference};
use cbor4ii::core::utils::SliceReader;
use cbor4ii::serde::DecodeError;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::CodecError;

/// Appends `value` to `out`.
pub(crate) fn encode<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    cbor4ii::serde::to_writer(out, value).map_err(|error| match error {
        cbor4ii::serde::EncodeError::Custom(message) => CodecError::new(message),
        other => CodecError::new(other),
    })
}

/// Reads the one value that `bytes` holds. The reader refuses deep nesting.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, CodecError> {
    let mut deserializer = cbor4ii::serde::Deserializer::new(SliceReader::new(bytes));
    let value = T::deserialize(&mut deserializer).map_err(|error| match error {
        DecodeError::Custom(message) => CodecError::new(message),
        DecodeError::Core(cbor4ii::core::error::DecodeError::DepthOverflow { .. }) => {
            CodecError::new("it is nested too deeply")
        }
        DecodeError::Core(other) => CodecError::new(format_args!("unexpected CBOR: {other}")),
    })?;
    match deserializer.into_inner().fill(1) {
        Ok(Reference::Long([])) => Ok(value),
        _ => Err(CodecError::new("it is followed by bytes that its type does not read")),
    }
}

/// One encoded value inside a byte string, so that it can be skipped without knowing its type.
#[derive(Clone, Debug)]
pub(crate) struct Encoded<'a>(pub(crate) Cow<'a, [u8]>);

impl Encoded<'_> {
    pub(crate) fn into_owned(self) -> Encoded<'static> {
        Encoded(Cow::Owned(self.0.into_owned()))
    }
}

impl Serialize for Encoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Encoded<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;

        impl<'de> de::Visitor<'de> for Bytes {
            type Value = &'de [u8];

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a byte string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(bytes)
            }
        }

        deserializer.deserialize_bytes(Bytes).map(|bytes| Self(Cow::Borrowed(bytes)))
    }
}

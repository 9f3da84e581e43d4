//! CBOR, which holds the outline of a save, and the values in version 1 files.

use std::borrow::Cow;
use std::{fmt, io};

use cbor4ii::core::dec::{Decode, IgnoredAny, Read, Reference};
use cbor4ii::core::error::DecodeError as CoreError;
use cbor4ii::core::utils::SliceReader;
use cbor4ii::serde::DecodeError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::CodecError;

/// How many bytes [`encode`] writes.
pub(crate) fn encoded_len<T: Serialize>(value: &T) -> Result<usize, CodecError> {
    struct Tally(usize);

    impl io::Write for Tally {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut tally = Tally(0);
    encode(value, &mut tally).map(|()| tally.0)
}

pub(crate) fn encode<T: Serialize>(value: &T, out: &mut dyn io::Write) -> Result<(), CodecError> {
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
        DecodeError::Core(CoreError::DepthOverflow { .. }) => CodecError::new("it is nested too deeply"),
        DecodeError::Core(other) => CodecError::new(format_args!("unexpected CBOR: {other}")),
    })?;
    match deserializer.into_inner().fill(1) {
        Ok(Reference::Long([])) => Ok(value),
        _ => Err(CodecError::new("it is followed by bytes that its type does not read")),
    }
}

/// Like [`decode`], for a type whose lists may nest. serde reserves up to a megabyte for each list on the
/// strength of the length that it claims. Skipping over the value first proves that every claim is true.
#[cold]
pub(super) fn decode_untrusted<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    check_lengths(bytes)?;
    decode(bytes)
}

fn check_lengths(bytes: &[u8]) -> Result<(), CodecError> {
    match IgnoredAny::decode(&mut SliceReader::new(bytes)) {
        // Skipping counts depth in its own way, so that is left for the type to judge.
        Ok(_) | Err(CoreError::DepthOverflow { .. }) => Ok(()),
        Err(other) => Err(CodecError::new(format_args!("unexpected CBOR: {other}"))),
    }
}

/// Bytes that serde treats as one string, and not as a list of numbers.
#[derive(Clone, Debug, Default)]
pub(crate) struct ByteString<'a>(pub(crate) Cow<'a, [u8]>);

impl Serialize for ByteString<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for ByteString<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Borrowed;

        impl<'de> de::Visitor<'de> for Borrowed {
            type Value = &'de [u8];

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a byte string")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(bytes)
            }
        }

        deserializer.deserialize_bytes(Borrowed).map(|bytes| Self(Cow::Borrowed(bytes)))
    }
}

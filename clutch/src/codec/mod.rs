//! The encoding of the user's values in saves, tapes and inputs. `docs/formats.md` defines it.
//!
//! Values of one type are written as one [`Shape`], which holds their field names and the kinds of
//! their parts, and then as bare bytes. So the encoding describes itself, as migrations and untagged
//! enums need, and is still about as small as one that does not.
//!
//! | File | Job |
//! |---|---|
//! | `shape`, `shape_bytes` | What a shape is, and how it is stored |
//! | `encoder`, `writer` | Writing one value while its shape is learnt; writing many until they read back |
//! | `lone` | Writing values that share no shape |
//! | `input`, `decoder`, `reader` | Reading bytes within a budget, one value, and many values |
//! | `bytes`, `names`, `cbor` | Numbers and byte strings; names stored once; CBOR |

mod bytes;
pub(crate) mod cbor;
mod decoder;
mod encoder;
mod input;
mod lone;
mod names;
mod reader;
mod shape;
mod shape_bytes;
mod writer;

pub(crate) use bytes::{Cursor, Malformed, Put};
pub(crate) use lone::LoneShape;
pub(crate) use names::NameTable;
pub(crate) use reader::{Reader, holds_at_most};
pub(crate) use shape::Shape;
pub(crate) use shape_bytes::{CBOR_SHAPE, with_names};
pub(crate) use writer::{Check, ReadBack, Writer, write_values};

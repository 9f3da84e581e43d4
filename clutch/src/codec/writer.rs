//! Writes the values of one type, as often as it takes for them to read back.
//!
//! Nearly always once is enough. They are written again in two cases:
//!
//! - A place turned out to need a choice, which the values before that one did not write.
//! - A type with a compact and a readable form lies in a tagged, untagged or flattened container.
//!   serde reads those into a buffer first, and the buffer always claims to be human readable. No
//!   serializer can see that coming, but reading back shows it, and that place becomes readable,
//!   unless the compact form came back right all the same.

use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::IgnoredAny;

use super::encoder::{Encoder, Output};
use super::input::bytes_needed;
use super::names::NameTable;
use super::reader::Reader;
use super::shape::{Kind, Shape};
use crate::error::CodecError;

/// How often single places are made readable, before the whole value is.
const FORM_ROUNDS: usize = 6;
/// A `Serialize` that gives the same each time needs two passes for each choice of forms, at most.
const PASSES: usize = 3;

/// [`Reader::check`] for the type of the values.
pub(crate) type Check = fn(&mut Reader<'_>, usize) -> Result<(), CodecError>;

/// Reads so many values, and hands them to the writer.
type Rewrite<'a> = &'a dyn Fn(&mut Reader<'_>, usize, &mut Writer) -> Result<(), CodecError>;

/// How the values can be read as their own type.
#[derive(Clone, Copy)]
pub(crate) struct ReadBack<'a> {
    pub(crate) check: Check,
    pub(crate) rewrite: Rewrite<'a>,
}

pub(crate) struct Writer {
    pub(super) shape: Shape<'static>,
    pub(super) out: Output,
    count: usize,
    /// The length that the values are padded to, once they have settled.
    pub(super) least_len: usize,
}

impl Writer {
    pub(super) fn new(bytes: Vec<u8>, readable: bool) -> Self {
        Self {
            shape: Shape::new(Kind::Unseen, "", readable, 0),
            out: Output::new(bytes),
            count: 0,
            least_len: 0,
        }
    }

    pub(crate) fn write<T: Serialize>(&mut self, values: &[T]) -> Result<(), CodecError> {
        self.count += values.len();
        let Self { shape, out, .. } = self;
        values.iter().try_for_each(|value| value.serialize(Encoder { place: shape, name: "", out }))
    }

    /// Writes all the values from `start` on, and leaves a shape that fits each of them.
    fn write_all(&mut self, start: usize, write: WriteAll<'_>) -> Result<(), CodecError> {
        for _ in 0..PASSES {
            self.out.bytes.truncate(start);
            (self.out.stale, self.count) = (false, 0);
            write(self)?;
            if !self.out.stale {
                self.shape.prepare(false);
                return Ok(());
            }
        }
        Err(CodecError::new("its `Serialize` gives something else each time"))
    }

    fn reader(&self, start: usize) -> Reader<'_> {
        Reader::unlimited(&self.shape, &self.out.bytes[start..], self.count as u64)
    }

    /// Gives the work that reading the values takes.
    fn read_back(&self, start: usize, read: Option<ReadBack<'_>>) -> Result<u64, CodecError> {
        let mut reader = self.reader(start);
        match read {
            Some(read) => (read.check)(&mut reader, self.count)?,
            None => reader.check::<IgnoredAny>(self.count)?,
        }
        reader.finish()
    }

    /// Whether the values that are read back have the readable form of those that were written.
    fn reads_back_alike(&self, start: usize, write: WriteAll<'_>, read: ReadBack<'_>) -> bool {
        let theirs = readable_form(&|writer| (read.rewrite)(&mut self.reader(start), self.count, writer));
        theirs.is_some() && theirs == readable_form(write)
    }

    pub(super) fn settle(
        &mut self,
        write: WriteAll<'_>,
        read: Option<ReadBack<'_>>,
    ) -> Result<(), CodecError> {
        let start = self.out.bytes.len();
        let mut round = 0;
        loop {
            self.write_all(start, write)?;
            let outcome = self.read_back(start, read);
            let misreads = |read| {
                has_buffered_compact_form(&self.shape)
                    && !(outcome.is_ok() && self.reads_back_alike(start, write, read))
            };
            let changed = read.is_some_and(misreads);
            if changed {
                make_buffered_readable(&mut self.shape);
            }
            round += 1;
            match outcome {
                _ if changed && round < FORM_ROUNDS => {}
                Ok(work) if !changed => {
                    self.least_len = bytes_needed(work);
                    let len = self.out.bytes.len().max(start + self.least_len);
                    self.out.bytes.resize(len, 0);
                    return Ok(());
                }
                Err(error) if !changed && !has_compact_form(&self.shape) => {
                    return Err(CodecError::new(format_args!("it could not be read back: {error}")));
                }
                // Either a compact form is at fault, or there are too many to find them one by one.
                _ => self.shape = Shape::new(Kind::Unseen, "", true, 0),
            }
        }
    }
}

/// Hands every value to the writer. It may be called again, and must then hand over the same.
type WriteAll<'a> = &'a dyn Fn(&mut Writer) -> Result<(), CodecError>;

/// Appends values to `out`, and gives their shape. With `read`, values that it refuses are an error.
pub(crate) fn write_values(
    out: &mut Vec<u8>,
    write: WriteAll<'_>,
    read: Option<ReadBack<'_>>,
) -> Result<Shape<'static>, CodecError> {
    let mut writer = Writer::new(std::mem::take(out), false);
    let outcome = writer.settle(write, read);
    *out = writer.out.bytes;
    outcome.map(|()| writer.shape)
}

/// The bytes, the shape and the names of some values in their readable form, to compare them by.
fn readable_form(write: WriteAll<'_>) -> Option<(Vec<u8>, Vec<&'static str>)> {
    let (mut writer, mut names) = (Writer::new(Vec::new(), true), NameTable::default());
    writer.write_all(0, write).ok()?;
    writer.shape.write(&mut names, &mut writer.out.bytes);
    Some((writer.out.bytes, names.into_names()))
}

/// Whether a `Serialize` was told to give its compact form at this very place.
fn is_compact_form(place: &Shape<'_>) -> bool {
    place.asked.load(Relaxed) && !place.readable
}

fn has_compact_form(place: &Shape<'_>) -> bool {
    is_compact_form(place) || place.parts.iter().any(has_compact_form)
}

fn is_buffered_compact_form(place: &Shape<'_>) -> bool {
    let buffered = |shape: &Shape<'_>| shape.buffered.load(Relaxed);
    is_compact_form(place)
        && (buffered(place) || place.kind == Kind::Choice && place.parts.iter().any(buffered))
}

fn has_buffered_compact_form(place: &Shape<'_>) -> bool {
    is_buffered_compact_form(place) || place.parts.iter().any(has_buffered_compact_form)
}

/// Starts afresh, as readable, each place whose compact form went into a buffer.
fn make_buffered_readable(place: &mut Shape<'static>) {
    if is_buffered_compact_form(place) {
        let kind = if place.kind == Kind::Choice { Kind::Choice } else { Kind::Unseen };
        *place = Shape::new(kind, "", true, place.depth);
    }
    place.parts.iter_mut().for_each(make_buffered_readable);
}

//! The encoding by name: the canonical bytes, with field names and a tag before each piece.
//!
//! No two values that serde tells apart share it, except by the bits of a NaN, the order of an
//! unordered collection, or the name of a type.

use std::cell::Cell;

use super::sink::{PathSegment, Scalar, Sink, Tag};

/// Gives the sink inside it the encoding by name, in place of the canonical one.
pub(super) struct ByName<'a, S> {
    sink: &'a mut S,
    readable: bool,
    asked: Cell<bool>,
}

impl<'a, S: Sink> ByName<'a, S> {
    /// With `readable`, a type that has two forms gives the readable one.
    pub(super) fn new(sink: &'a mut S, readable: bool) -> Self {
        Self { sink, readable, asked: Cell::new(false) }
    }

    /// Whether it has met a type that has two forms. A save may then hold either, so two values are
    /// equal only if they agree in both.
    pub(super) fn met_two_forms(&self) -> bool {
        self.asked.get()
    }

    #[inline]
    fn tag(&mut self, tag: Tag) {
        self.put(&[tag as u8]);
    }

    #[inline]
    fn name(&mut self, name: &str) {
        self.put(&(name.len() as u64).to_le_bytes());
        self.put(name.as_bytes());
    }
}

impl<S: Sink> Sink for ByName<'_, S> {
    #[inline]
    fn put(&mut self, bytes: &[u8]) {
        self.sink.put(bytes);
    }

    #[inline]
    fn begin_entry(&mut self) -> usize {
        self.sink.begin_entry()
    }

    #[inline]
    fn end_entry(&mut self, begun: usize) -> u64 {
        self.sink.end_entry(begun)
    }

    #[inline]
    fn is_human_readable(&self) -> bool {
        self.asked.set(true);
        self.readable
    }

    #[inline]
    fn scalar(&mut self, scalar: Scalar<'_>) {
        self.tag(scalar.tag);
        scalar.put_into(self);
    }

    #[inline]
    fn some(&mut self) {
        self.put(&[Tag::Some as u8, 1]);
    }

    #[inline]
    fn variant(&mut self, tag: Tag, index: u32, name: &'static str) {
        self.tag(tag);
        self.put(&index.to_le_bytes());
        self.name(name);
    }

    #[inline]
    fn open(&mut self, tag: Tag) {
        self.tag(tag);
    }

    #[inline]
    fn close(&mut self, _: Tag, _: usize) {
        self.tag(Tag::End);
    }

    #[inline]
    fn enter(&mut self, segment: PathSegment<'_>) {
        if let PathSegment::Field(name) = segment {
            self.tag(Tag::Field);
            self.name(name);
        }
    }
}

//! A value as a stream of leaves, each with its path.

use std::fmt;

use super::fingerprint::Fingerprint;
use crate::hash::hash64::absorb;
use crate::hash::sink::{AnyValue, Done, PathSegment, Scalar, Sink, Tag};
use crate::hash::xxh3::xxh3;

/// A string or a byte string of more bytes than this is long.
const LONG: usize = 256;
/// A long string is compared in pieces of this many bytes.
pub(super) const PIECE: usize = 32;
/// Any number serves that is unlike the small ones that are folded into it.
const ROOT_HASH: u64 = 0x1319_8a2e_0370_7344;

/// Puts the key of an unordered entry into words.
pub(super) type KeyText = fn(&dyn AnyValue) -> String;

/// What a path remembers of one segment, so that it can be printed if that is wanted.
enum Label {
    Field(&'static str),
    Position(usize),
    Element(usize),
    Key(String),
    /// The piece of a long string that starts at this byte.
    Piece(usize),
}

/// The way from a value to one of its leaves. It prints as `.items[3].name`.
#[derive(Default)]
pub(super) struct Path {
    /// Each segment, with the hash of the path up to there.
    segments: Vec<(Label, u64)>,
}

impl Path {
    pub(super) fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    pub(super) fn hash(&self) -> u64 {
        self.segments.last().map_or(ROOT_HASH, |&(_, hash)| hash)
    }

    fn push(&mut self, label: Label, [kind, word]: [u64; 2]) {
        self.segments.push((label, absorb(absorb(self.hash(), kind), word)));
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.segments.iter().try_for_each(|(label, _)| match label {
            Label::Field(name) => write!(f, ".{name}"),
            Label::Position(index) => write!(f, ".{index}"),
            Label::Element(index) => write!(f, "[{index}]"),
            Label::Key(key) => write!(f, "[{key}]"),
            Label::Piece(start) => write!(f, "[{start}..{}]", start + PIECE),
        })
    }
}

/// The hash of a leaf together with its path.
pub(super) fn leaf_hash(path: &Path, leaf: Scalar<'_>) -> u64 {
    absorb(absorb(path.hash(), xxh3(leaf.bytes)), leaf.tag as u64)
}

pub(super) fn is_long(leaf: Scalar<'_>) -> bool {
    leaf.has_length() && leaf.bytes.len() > LONG
}

/// Visits each leaf of `value`, and each long string whole. Without `key_text`, the paths are good
/// only for their hashes, and nothing is formatted.
pub(super) fn each_leaf(
    value: &dyn AnyValue,
    key_text: Option<KeyText>,
    visit: impl FnMut(&mut Path, Scalar<'_>),
) -> Done {
    value.encode(&mut Leaves { path: Path::default(), somes: 0, key_text, scratch: Vec::new(), visit })
}

/// Does the same, but visits a long string as its length and then its pieces.
pub(super) fn each_short_leaf(
    value: &dyn AnyValue,
    key_text: Option<KeyText>,
    mut visit: impl FnMut(&Path, Scalar<'_>),
) -> Done {
    each_leaf(value, key_text, |path, leaf| match is_long(leaf) {
        true => split(path, leaf, &mut visit),
        false => visit(path, leaf),
    })
}

fn split(path: &mut Path, leaf: Scalar<'_>, visit: &mut dyn FnMut(&Path, Scalar<'_>)) {
    let (tag, len) = (leaf.tag, leaf.bytes.len());
    let string = (tag == Tag::String).then(|| str::from_utf8(leaf.bytes).ok()).flatten();
    let noun = if string.is_some() { "string" } else { "byte string" };
    // The length takes the tag of a collection, so that it equals no short string.
    let text = format_args!("a {noun} of {len} bytes");
    visit(path, Scalar { tag: Tag::Sequence, bytes: &(len as u64).to_le_bytes(), text: &text });
    for start in (0..len).step_by(PIECE) {
        path.push(Label::Piece(start), [0, start as u64]);
        if let Some(string) = string {
            let piece = &string[string.floor_char_boundary(start)..string.floor_char_boundary(start + PIECE)];
            visit(path, Scalar { tag, bytes: piece.as_bytes(), text: &piece });
        } else {
            let piece = &leaf.bytes[start..len.min(start + PIECE)];
            visit(path, Scalar { tag, bytes: piece, text: &piece });
        }
        path.segments.pop();
    }
}

struct Leaves<F> {
    path: Path,
    /// How many `Some`s lie directly around the next piece of the value.
    somes: usize,
    key_text: Option<KeyText>,
    scratch: Vec<u8>,
    visit: F,
}

impl<F: FnMut(&mut Path, Scalar<'_>)> Sink for Leaves<F> {
    fn put(&mut self, _: &[u8]) {}

    fn begin_entry(&mut self) -> usize {
        0
    }

    fn end_entry(&mut self, _: usize) -> u64 {
        0
    }

    fn follows_paths(&self) -> bool {
        true
    }

    fn scalar(&mut self, scalar: Scalar<'_>) {
        let somes = std::mem::take(&mut self.somes);
        if scalar.tag != Tag::None {
            return (self.visit)(&mut self.path, scalar);
        }
        // A `Some` is not part of a path, so the leaf itself must tell `Some(None)` from `None`.
        let text = fmt::from_fn(|f| write!(f, "{}None{}", "Some(".repeat(somes), ")".repeat(somes)));
        (self.visit)(&mut self.path, Scalar { bytes: &(somes as u64).to_le_bytes(), text: &text, ..scalar });
    }

    fn some(&mut self) {
        self.somes += 1;
    }

    fn variant(&mut self, tag: Tag, _: u32, name: &'static str) {
        self.scalar(Scalar { tag, bytes: name.as_bytes(), text: &format_args!("{name}") });
    }

    fn close(&mut self, tag: Tag, count: usize) {
        let text = match tag {
            Tag::Sequence | Tag::OrderedMap if count == 0 => "[]",
            Tag::UnorderedSet | Tag::UnorderedMap if count == 0 => "{}",
            _ => return,
        };
        self.scalar(Scalar { tag, bytes: &[], text: &format_args!("{text}") });
    }

    fn enter(&mut self, segment: PathSegment<'_>) {
        self.somes = 0;
        match segment {
            PathSegment::Field(name) => self.path.push(Label::Field(name), [1, xxh3(name.as_bytes())]),
            PathSegment::Position(index) => self.path.push(Label::Position(index), [2, index as u64]),
            PathSegment::Element(index) => self.path.push(Label::Element(index), [3, index as u64]),
            PathSegment::Key(key) => {
                // A key that cannot be serialized fails the fingerprint of the whole value first.
                let digest = Fingerprint::of(key, &mut self.scratch).map_or(0, |key| key.digest.0);
                let text = self.key_text.map(|text| text(key)).unwrap_or_default();
                self.path.push(Label::Key(text), [4, digest]);
            }
        }
    }

    fn leave(&mut self) {
        self.somes = 0;
        self.path.segments.pop();
    }
}

//! A shape as bytes.

use super::bytes::{Cursor, Put};
use super::names::NameTable;
use super::shape::{DEPTH_LIMIT, Kind, Shape, too_deep};
use crate::error::CodecError;

/// The flags in a shape's first byte, above its kind.
const NAMED: u8 = 0x40;
const READABLE: u8 = 0x80;

/// The shape of values that were read from a version 1 file. Each is CBOR, after its length.
pub(crate) const CBOR_SHAPE: &[u8] = &[Kind::Cbor as u8];

impl<'a> Shape<'a> {
    pub(crate) fn write(&self, names: &mut NameTable<'a>, out: &mut Vec<u8>) {
        let kind = self.stored_kind();
        let named = !self.name.is_empty();
        out.push(kind as u8 | (u8::from(named) * NAMED) | (u8::from(self.readable) * READABLE));
        if named {
            out.put_number(names.number(self.name).into());
        }
        if kind.fixed_parts().is_none() {
            out.put_number(self.parts.len() as u64);
        }
        self.parts.iter().for_each(|part| part.write(names, out));
    }

    /// The shape after the names that it uses, for one that is stored alone.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let (mut names, mut shape) = (NameTable::default(), Vec::new());
        self.write(&mut names, &mut shape);
        with_names(&names.into_names(), &shape)
    }

    /// Undoes [`to_bytes`](Self::to_bytes).
    pub(crate) fn from_bytes(bytes: &'a [u8]) -> Result<Self, CodecError> {
        let (mut cursor, mut names) = (Cursor(bytes), Vec::new());
        for _ in 0..cursor.number()? {
            names.push(cursor.text()?);
        }
        Self::read(cursor.0, &names)
    }

    /// Whether the two are stored as the same bytes.
    pub(crate) fn is_stored_like(&self, other: &Shape<'_>) -> bool {
        let (ours, theirs) = (&self.parts, &other.parts);
        (self.stored_kind(), self.name, self.readable, ours.len())
            == (other.stored_kind(), other.name, other.readable, theirs.len())
            && ours.iter().zip(theirs).all(|(ours, theirs)| ours.is_stored_like(theirs))
    }

    fn stored_kind(&self) -> Kind {
        if self.kind == Kind::Unseen { Kind::Choice } else { self.kind }
    }

    /// Reads the one shape that `bytes` holds. Memory grows with what is read, and not with any count.
    pub(crate) fn read(bytes: &[u8], names: &[&'a str]) -> Result<Self, CodecError> {
        let mut cursor = Cursor(bytes);
        let mut shape = Self::read_part(&mut cursor, names, None, 0)?;
        if !cursor.0.is_empty() {
            return Err(CodecError::new("there are bytes after the end of its shape"));
        }
        shape.prepare(false);
        Ok(shape)
    }

    fn read_part(
        cursor: &mut Cursor<'_>,
        names: &[&'a str],
        parent: Option<Kind>,
        depth: u16,
    ) -> Result<Self, CodecError> {
        if depth > DEPTH_LIMIT {
            return Err(too_deep());
        }
        let [head] = cursor.array()?;
        let kind = Kind::from_code(head & !(NAMED | READABLE))
            .filter(|&kind| {
                !matches!((parent, kind), (Some(_), Kind::Cbor) | (Some(Kind::Choice), Kind::Choice))
            })
            .ok_or_else(|| CodecError::new("its shape has a part of an unknown or misplaced kind"))?;
        let name = match head & NAMED {
            0 => "",
            _ => usize::try_from(cursor.number()?)
                .ok()
                .and_then(|number| names.get(number))
                .ok_or_else(|| CodecError::new("its shape refers to a name that is not there"))?,
        };
        let mut shape = Self::new(kind, name, head & READABLE != 0, depth);
        let count = kind.fixed_parts().map_or_else(|| cursor.number(), |count| Ok(count as u64))?;
        // A short list is given just the room that it needs, where growing would give it more.
        shape.parts.reserve_exact(count.min(4) as usize);
        for _ in 0..count {
            let depth = depth + u16::from(kind != Kind::Choice);
            shape.parts.push(Self::read_part(cursor, names, Some(kind), depth)?);
        }
        Ok(shape)
    }
}

/// Puts the names that a shape uses ahead of it.
pub(crate) fn with_names(names: &[&str], shape: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    bytes.put_number(names.len() as u64);
    names.iter().for_each(|name| bytes.put_sized(name.as_bytes()));
    bytes.put(shape);
    bytes
}

//! A list of entity handles, stored in runs of neighbouring slots.

use std::num::NonZeroU32;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::codec::cbor::ByteString;
use crate::codec::{Cursor, Put};
use crate::entity::Entity;

/// A run takes at least two bytes, so this bounds how many handles a file of some length can hold.
const LONGEST_RUN: u32 = 32;

/// The flags in a run's first byte, above its length less one.
const FALLING: u8 = 0x20;
const NEW_GENERATION: u8 = 0x40;

/// Handles of one generation, whose indices rise or fall by one.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    len: u32,
    falling: bool,
    generation: NonZeroU32,
}

impl Run {
    /// What the first run of a list is written as a step from.
    const BEFORE_ALL: Self = Self { first: 0, len: 1, falling: false, generation: NonZeroU32::MIN };

    fn index(self, at: u32) -> u32 {
        if self.falling { self.first.wrapping_sub(at) } else { self.first.wrapping_add(at) }
    }

    fn last(self) -> u32 {
        self.index(self.len - 1)
    }

    /// Adds a handle at the end, if it belongs there.
    #[inline]
    fn extend(&mut self, entity: Entity) -> bool {
        let falling = if self.len == 1 { entity.index() < self.first } else { self.falling };
        let longer = Self { len: self.len + 1, falling, ..*self };
        let fits = self.len < LONGEST_RUN && Entity::new(longer.last(), self.generation) == entity;
        if fits {
            *self = longer;
        }
        fits
    }

    fn write(self, previous: Self, out: &mut Vec<u8>) {
        let is_new = self.generation != previous.generation;
        out.push(
            (self.len - 1) as u8 | (u8::from(self.falling) * FALLING) | (u8::from(is_new) * NEW_GENERATION),
        );
        out.put_signed(self.first.wrapping_sub(previous.last()).cast_signed().into());
        if is_new {
            out.put_number(self.generation.get().into());
        }
    }

    fn read(previous: Self, cursor: &mut Cursor<'_>) -> Option<Self> {
        let [head] = cursor.array().ok().filter(|&[head]| head < 0x80)?;
        let first = previous.last().wrapping_add_signed(cursor.signed().ok()?.try_into().ok()?);
        let generation = match head & NEW_GENERATION {
            0 => previous.generation,
            _ => NonZeroU32::new(cursor.number().ok()?.try_into().ok()?)?,
        };
        Some(Self { first, len: u32::from(head) % LONGEST_RUN + 1, falling: head & FALLING != 0, generation })
    }
}

/// The bytes are always whole runs, which hold `len` handles.
#[derive(Default)]
pub(crate) struct Handles<'a> {
    bytes: ByteString<'a>,
    len: usize,
}

impl Handles<'_> {
    pub(crate) fn of(entities: impl IntoIterator<Item = Entity>) -> Self {
        let (mut entities, mut previous) = (entities.into_iter().peekable(), Run::BEFORE_ALL);
        let (mut bytes, mut len) = (Vec::new(), 0);
        while let Some(first) = entities.next() {
            let generation = NonZeroU32::new(first.generation()).expect("no generation is zero");
            let mut run = Run { first: first.index(), len: 1, falling: false, generation };
            while entities.next_if(|&entity| run.extend(entity)).is_some() {}
            run.write(previous, &mut bytes);
            (previous, len) = (run, len + run.len as usize);
        }
        bytes.shrink_to_fit();
        Self { bytes: ByteString(bytes.into()), len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Entity> {
        self.runs().flatten()
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = impl Iterator<Item = Entity>> {
        let (mut cursor, mut run) = (Cursor(&self.bytes.0), Run::BEFORE_ALL);
        let runs = std::iter::from_fn(move || Run::read(run, &mut cursor).inspect(|&next| run = next));
        runs.map(|run| (0..run.len).map(move |at| Entity::new(run.index(at), run.generation)))
    }

    pub(crate) fn to_vec(&self) -> Vec<Entity> {
        let mut entities = Vec::with_capacity(self.len);
        self.runs().for_each(|run| entities.extend(run));
        entities
    }
}

impl Serialize for Handles<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.bytes.serialize(serializer)
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Handles<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = ByteString::deserialize(deserializer)?;
        let (mut cursor, mut run, mut len) = (Cursor(&bytes.0), Run::BEFORE_ALL, 0_u32);
        while !cursor.0.is_empty() {
            run = Run::read(run, &mut cursor)
                .ok_or_else(|| de::Error::custom("a run of entity handles is malformed"))?;
            len = len.checked_add(run.len).ok_or_else(|| de::Error::custom("it has too many entities"))?;
        }
        Ok(Self { bytes, len: len as usize })
    }
}

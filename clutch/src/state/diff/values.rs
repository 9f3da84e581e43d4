//! Differences in components, resources, locals and what systems have yet to read.

use std::fmt;

use super::{Comparison, DESCRIBED, paired};
use crate::component::TypeInfo;
use crate::entity::Entity;
use crate::state::image::{ChannelKey, Image, SystemImage};
use crate::store::ColumnImage;

/// One value in an image.
#[derive(Clone, Copy)]
struct Value<'a> {
    column: &'a ColumnImage,
    row: usize,
    /// Tells the column from the others of its type in the same world.
    home: u32,
}

impl<'a> Value<'a> {
    fn only(column: &'a ColumnImage) -> Option<Self> {
        (column.values.len() > 0).then_some(Self { column, row: 0, home: 0 })
    }
}

fn components(image: &Image) -> impl Iterator<Item = (Entity, Value<'_>)> {
    let sets = image.sets.iter().flatten().map(|rows| (0, rows));
    image.listed_tables().chain(sets).flat_map(|(home, rows)| {
        let entities = &rows.entities.items;
        rows.columns.iter().flat_map(move |column| {
            entities.iter().enumerate().map(move |(row, &entity)| (entity, Value { column, row, home }))
        })
    })
}

/// The entries of a channel from `position` on, and how many before those were dropped unread.
fn unread(image: &Image, key: ChannelKey, position: u64) -> (Vec<Value<'_>>, u64) {
    let Some(channel) = image.channels.iter().flatten().find(|channel| channel.key == key) else {
        return (Vec::new(), 0);
    };
    let (start, column) = (channel.marks.start, &channel.log);
    let rows = position.saturating_sub(start) as usize..column.values.len();
    (rows.map(|row| Value { column, row, home: 0 }).collect(), start.saturating_sub(position))
}

impl<'a> Comparison<'a> {
    pub(super) fn components(&mut self) {
        let sides = self.images.map(|image| {
            components(image).map(|(entity, value)| {
                let ty = value.column.values.ty();
                ((entity, image.names.of(ty), ty.id), value)
            })
        });
        for ((entity, name, _), values) in paired(sides) {
            self.values(format_args!("entity {entity}, {name}"), values);
        }
    }

    pub(super) fn resources(&mut self) {
        let sides = self.images.map(|image| {
            let values = image.resources.iter().flatten().filter_map(Value::only);
            values
                .map(|value| ((image.names.of(value.column.values.ty()), value.column.values.ty().id), value))
        });
        for ((name, _), values) in paired(sides) {
            self.values(format_args!("resource {name}"), values);
        }
    }

    pub(super) fn systems(&mut self) {
        let keys = self
            .images
            .map(|image| image.systems.iter().map(|system| system.key.to_string()).collect::<Vec<_>>());
        self.diff.compare_lists(format_args!("the set-up"), [&keys[0], &keys[1]]);
        for (key, systems) in
            paired(self.images.map(|image| image.systems.iter().map(|system| (&system.key, system))))
        {
            let [Some(a), Some(b)] = systems else { continue };
            for (number, locals) in
                paired([a, b].map(|system| system.locals.iter().filter_map(Value::only).enumerate()))
            {
                self.values(format_args!("system {key}, Local {number}"), locals);
            }
            self.unread([a, b]);
            self.unseen([a, b]);
        }
    }

    fn unread(&mut self, [a, b]: [&SystemImage; 2]) {
        for (&(key, ours), &(other_key, theirs)) in a.cursors.iter().zip(&b.cursors) {
            let (system, name) = (&a.key, self.images[0].names.of(key.subject));
            let kind = if key.removals { "removal of" } else { "event" };
            let [ours, theirs] =
                [unread(self.images[0], key, ours), unread(self.images[1], other_key, theirs)];
            self.diff.compare(format_args!("system {system}, missed events {name}"), [ours.1, theirs.1]);
            for (number, values) in paired([ours.0, theirs.0].map(|values| values.into_iter().enumerate())) {
                self.values(format_args!("system {system}, unread number {number}, {kind} {name}"), values);
            }
        }
    }

    fn unseen(&mut self, [a, b]: [&SystemImage; 2]) {
        for &(ty, role) in &a.watches {
            let unseen = |image: &'a Image, last_run| {
                let values = components(image).filter(move |(_, value)| value.column.values.ty().id == ty.id);
                values.filter(move |(_, value)| value.column.ticks[value.row].watched(role) > last_run)
            };
            let name = self.images[0].names.of(ty);
            for (entity, seen) in
                paired([unseen(self.images[0], a.last_run), unseen(self.images[1], b.last_run)])
            {
                self.diff.compare(
                    format_args!("entity {entity}, {name} is still `{role:?}` for system {}", a.key),
                    seen.map(|value| value.is_some()),
                );
            }
        }
    }

    /// Notes each field in which two values differ.
    fn values(&mut self, what: fmt::Arguments<'_>, values: [Option<Value<'_>>; 2]) {
        let Some(ty) = values.iter().flatten().next().map(|value| value.column.values.ty()) else { return };
        if let [Some(a), Some(b)] = values
            && self.equal(a, b)
        {
            return;
        }
        self.note_type(ty);
        let before = self.diff.len;
        if before >= DESCRIBED {
            return self.diff.note(what);
        }
        match values.map(|value| value.map(|value| value.column.values.fields(value.row))) {
            [Some(Ok(a)), Some(Ok(b))] => {
                let sides =
                    [&a, &b].map(|fields| fields.leaves.iter().map(|(path, text)| (path, text.as_str())));
                for (path, texts) in paired(sides).filter(|(_, [a, b])| a != b) {
                    let [a, b] = texts.map(|text| text.unwrap_or("absent"));
                    self.diff.note(format_args!("{what}{path}: {a} != {b}"));
                }
            }
            [Some(Err(error)), Some(_)] | [Some(_), Some(Err(error))] => {
                self.diff.note(format_args!(
                    "{what}: may differ, but cannot be compared through `Serialize`: {error}"
                ));
            }
            sides => {
                let [a, b] = sides.map(|side| {
                    side.map_or("absent".into(), |fields| {
                        fields.map_or("present".into(), |fields| fields.to_string())
                    })
                });
                self.diff.note(format_args!("{what}: {a} != {b}"));
            }
        }
        if self.diff.len == before {
            self.diff.note(format_args!("{what}: the values print alike, but serialize differently"));
        }
    }

    fn equal(&mut self, a: Value<'_>, b: Value<'_>) -> bool {
        let (ty, [ours, theirs]) = (a.column.values.ty(), self.images);
        let same_place = ours.world == theirs.world && (a.home, a.row) == (b.home, b.row);
        if ty.id != b.column.values.ty().id {
            return false;
        }
        if ty.layout.size() == 0 || same_place && a.column.shares(b.column, a.row) {
            return true;
        }
        let [a, b] =
            [a, b].map(|value| value.column.values.digest(value.row..value.row + 1, &mut self.scratch).ok());
        a.is_some() && a == b
    }

    fn note_type(&mut self, ty: &TypeInfo) {
        if !self.diff.types.iter().any(|&(id, _)| id == ty.id) {
            self.diff.types.push((ty.id, self.images[0].names.of(ty)));
        }
    }
}

//! Differences in entities, order, the hierarchy, the allocator and the sessions.

use super::{Comparison, paired};
use crate::entity::Entity;
use crate::map::Map;
use crate::sort;
use crate::state::image::Image;

fn entities(image: &Image) -> impl Iterator<Item = Entity> {
    image.listed_tables().flat_map(|(_, rows)| rows.entities.items.iter().copied())
}

impl Comparison<'_> {
    pub(super) fn structure(&mut self) {
        let (diff, images) = (&mut *self.diff, self.images);
        diff.compare(format_args!("the tick"), images.map(|image| image.tick));

        let slots =
            images.map(|image| entities(image).map(|entity| (entity.index(), entity)).collect::<Map<_, _>>());
        for (entity, alive) in paired(images.map(|image| entities(image).map(|entity| (entity, ())))) {
            diff.compare(format_args!("entity {entity} is alive"), alive.map(|alive| alive.is_some()));
            if alive == [Some(()); 2] {
                let links = |side: usize| {
                    images[side].hierarchy.neighbours(entity.index()).map(|slot| slots[side].get(&slot?))
                };
                let ([our_parent, our_next], [their_parent, their_next]) = (links(0), links(1));
                diff.compare(format_args!("entity {entity}, parent"), [our_parent, their_parent]);
                diff.compare(format_args!("entity {entity}, next sibling"), [our_next, their_next]);
            }
        }

        let lists = images.map(|image| {
            let tables = image.listed_tables().map(|(_, rows)| (false, rows));
            tables.chain(image.sets.iter().flatten().map(|rows| (true, rows))).map(|(sparse, rows)| {
                let mut names: Vec<_> = rows.types().map(|ty| (image.names.of(ty), ty.id)).collect();
                sort::by(&mut names, Ord::cmp);
                ((sparse, names), &rows.entities.items[..])
            })
        });
        for ((sparse, names), lists) in paired(lists) {
            let (kind, names) = (
                if sparse { "sparse set" } else { "table" },
                Vec::from_iter(names.iter().map(|&(name, _)| name)).join(", "),
            );
            diff.compare_lists(
                format_args!("the order of the {kind} ({names})"),
                lists.map(Option::unwrap_or_default),
            );
        }

        let allocators = images.map(|image| &image.allocator);
        diff.compare(format_args!("the allocator's slots"), allocators.map(|allocator| allocator.slots));
        diff.compare_lists(
            format_args!("the allocator's free list"),
            allocators.map(|allocator| &allocator.free.items[..]),
        );
        diff.compare_lists(
            format_args!("the allocator's reserved handles"),
            allocators.map(|allocator| &allocator.reserved[..]),
        );
        diff.compare_lists(format_args!("the sessions"), images.map(|image| &image.roster.members[..]));
        diff.compare(
            format_args!("the generations of sessions"),
            images.map(|image| image.roster.generations),
        );
    }
}

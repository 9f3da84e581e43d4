//! Differences in `Local`s, and in what systems have yet to read.

use super::image::{SystemImage, SystemsImage};
use crate::state::diff::{Comparison, Section, Smallest, Value, paired};
use crate::state::kinds::components::{ComponentsImage, Skip, for_each_pair};
use crate::state::kinds::events::EventsImage;
use crate::state::kinds::resources::ResourcesImage;
use crate::store::{Watch, Watched};

pub(super) fn diff<'a>(images: [&'a SystemsImage; 2], comparison: &mut Comparison<'a>) {
    let keys = images
        .map(|image| Vec::from_iter(image.shapes().iter().map(|system| system.comparable_key().to_string())));
    comparison.compare_slices(Section::Values, format_args!("the set-up"), 0, [&keys[0], &keys[1]]);
    for (key, systems) in
        paired(images.map(|image| image.systems().map(|system| (&system.shape.key, system))))
    {
        let [Some(a), Some(b)] = &systems else { continue };
        for (number, locals) in
            paired([a, b].map(|system| system.locals.lists().iter().filter_map(Value::only).enumerate()))
        {
            comparison.compare_values(format_args!("system {key}, Local {number}"), locals);
        }
        compare_unread([a, b], comparison);
        for &watch in &a.shape.watches {
            match watch.of {
                Watched::Component(_) => compare_unseen([a, b], watch, comparison),
                Watched::Resource(_) => compare_unseen_resource([a, b], watch, comparison),
            }
        }
    }
}

fn compare_unseen_resource(systems: [&SystemImage<'_>; 2], watch: Watch, comparison: &mut Comparison<'_>) {
    let resources = comparison.images::<ResourcesImage>();
    let unseen = [0, 1].map(|side| resources[side].changed_at(watch.ty) > Some(systems[side].last_run));
    let (name, system) = (comparison.names[0].of(watch.ty), &systems[0].shape.key);
    comparison.compare(
        Section::Values,
        format_args!("resource {name} is still changed for system {system}"),
        unseen,
    );
}

fn compare_unread(systems: [&SystemImage<'_>; 2], comparison: &mut Comparison<'_>) {
    let (events, system) = (comparison.images::<EventsImage>(), &systems[0].shape.key);
    for (at, key) in systems[0].shape.cursors.iter().enumerate().take(systems[1].positions.len()) {
        let name = comparison.names[0].of(key.subject);
        let kind = if key.removals { "removal of" } else { "event" };
        let [(a_missed, a_overdue, mut a), (b_missed, b_overdue, mut b)] = [0, 1]
            .map(|side| events[side].unread(systems[side].shape.cursors[at], systems[side].positions[at]));
        comparison.compare(
            Section::Values,
            format_args!("system {system}, missed events {name}"),
            [a_missed, b_missed],
        );
        comparison.compare(
            Section::Values,
            format_args!("system {system}, events {name} that the backlog drops next"),
            [a_overdue, b_overdue],
        );
        let entries =
            std::iter::repeat_with(|| [a.next(), b.next()]).take_while(|[a, b]| a.is_some() || b.is_some());
        for (number, values) in entries.enumerate() {
            comparison.compare_values(
                format_args!("system {system}, unread number {number}, {kind} {name}"),
                values,
            );
        }
    }
}

fn compare_unseen(
    systems: [&SystemImage<'_>; 2],
    Watch { ty, role, .. }: Watch,
    comparison: &mut Comparison<'_>,
) {
    let (runs, mut different) = (systems.map(|system| system.last_run), Smallest::new());
    // A shared block has the same stamps on both sides, so it can differ only if the runs do.
    for_each_pair(
        comparison.images::<ComponentsImage>(),
        if runs[0] == runs[1] { Skip::SharedBlocks } else { Skip::Nothing },
        &|other| other.id == ty.id,
        &mut |entity, _, values| {
            let unseen = [0, 1].map(|side| {
                values[side].is_some_and(|value| value.list.stamps(value.row).watched(role) > runs[side])
            });
            if unseen[0] != unseen[1] {
                different.offer(entity, || unseen);
            }
        },
    );
    let (name, system) = (comparison.names[0].of(ty), &systems[0].shape.key);
    let (first, others) = different.finish();
    for (entity, unseen) in first {
        comparison.compare(
            Section::Values,
            format_args!("entity {entity}, {name} is still `{role:?}` for system {system}"),
            unseen,
        );
    }
    comparison.count(others);
}

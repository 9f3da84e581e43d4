//! The questions that take more than one tick of a tape.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow::{self, Break, Continue};

use clutch::dynamic::{Contents, DataKind};
use clutch::{Entity, Error, World};
use serde_json::{Value, json};

use super::details::{PAGE, types_of};
use super::question::History;
use crate::search::Search;
use crate::timeline::{Change, Timeline};
use crate::value::{Field, parse_entity};

/// The most moments in an entity's life, and stretches in a series.
const MOMENTS: usize = 1000;
/// The most characters of a value that was changed.
const EXCERPT: usize = 300;

pub(crate) fn answer_from_history(
    question: &History,
    tick: u64,
    timeline: &mut Timeline,
) -> Result<Value, Error> {
    match question {
        History::Blame { field } => {
            let field = field.resolve(timeline.seek(tick)?)?;
            Ok(timeline.last_change(&field, tick)?.map(describe).into())
        }
        History::First { search } => first(&Search::parse(search, timeline.world())?, timeline),
        History::Diff { other } => {
            let theirs = timeline.seek_mut(*other)?.snapshot()?;
            let diff = theirs.diff(&timeline.seek_mut(tick)?.snapshot()?);
            Ok(json!({ "count": diff.len(), "lines": Vec::from_iter(format!("{diff:.200}").lines()) }))
        }
        History::Life { entity } => life(parse_entity(entity)?, timeline),
        History::Series { field } => series(&field.resolve(timeline.world())?, timeline),
    }
}

fn describe(Change { tick, system, place, location, values }: Change) -> Value {
    let [before, after] =
        values.map(|value| value.map(|value| String::from_iter(value.to_string().chars().take(EXCERPT))));
    let location = location.map(|location| format!("{}:{}", location.file(), location.line()));
    json!({ "tick": tick, "system": system, "place": place, "location": location, "before": before, "after": after })
}

/// Scans as much of the tape as verifies. The page says where that ends.
fn scan<T>(
    timeline: &mut Timeline,
    visit: impl FnMut(&World) -> Result<ControlFlow<T>, Error>,
) -> Result<Option<T>, Error> {
    timeline
        .scan(visit)
        .or_else(|error| if matches!(error, Error::Desync(_)) { Ok(None) } else { Err(error) })
}

fn first(search: &Search, timeline: &mut Timeline) -> Result<Value, Error> {
    let found = scan(timeline, |world| {
        let contents = Contents::of(world);
        let slots = search.candidates(contents).unwrap_or_else(|| (0..contents.slots()).collect());
        for entity in slots.into_iter().filter_map(|slot| contents.entity_in(slot)) {
            if search.matches(entity, contents)? {
                return Ok(Break(json!({ "tick": world.current_tick(), "entity": entity.to_string() })));
            }
        }
        Ok(Continue(()))
    });
    found?.map_or_else(|| search.verdict().map(|()| Value::Null), Ok)
}

/// Its components, its parent and its targets, in words.
fn traits(entity: Entity, contents: Contents<'_>) -> BTreeSet<String> {
    let components = contents.components(entity).filter(|(ty, _)| !ty.is_transient());
    let edges = types_of(DataKind::Relation, contents).into_iter().flat_map(|ty| {
        contents.targets(ty, entity).take(PAGE).map(move |target| format!("{} {target}", contents.name(ty)))
    });
    let parent = contents.parent(entity).map(|parent| format!("the parent {parent}"));
    components.map(|(ty, _)| contents.name(ty).into()).chain(edges).chain(parent).collect()
}

fn life(entity: Entity, timeline: &mut Timeline) -> Result<Value, Error> {
    let (mut moments, mut had) = (Vec::new(), None::<BTreeSet<String>>);
    scan(timeline, |world| {
        let has = world.contains(entity).then(|| traits(entity, Contents::of(world)));
        let (tick, nothing) = (world.current_tick(), BTreeSet::new());
        let what = match (&had, &has) {
            _ if had == has => return Ok(Continue(())),
            (_, None) => "despawned",
            (None, _) => "appears",
            _ => "changes",
        };
        let (old, new) = (had.as_ref().unwrap_or(&nothing), has.as_ref().unwrap_or(&nothing));
        let (gains, loses) = (Vec::from_iter(new.difference(old)), Vec::from_iter(old.difference(new)));
        moments.push(json!({ "tick": tick, "what": what, "gains": gains, "loses": loses }));
        had = has;
        Ok(if had.is_none() || moments.len() == MOMENTS { Break(()) } else { Continue(()) })
    })?;
    Ok(json!({ "is_cut": moments.len() == MOMENTS, "moments": moments }))
}

/// The lowest and the highest value of each stretch, so that no spike is lost, or else that it has none.
fn series(field: &Field, timeline: &mut Timeline) -> Result<Value, Error> {
    let stretch = timeline.tape().len().div_ceil(MOMENTS).max(1) as u64;
    let mut extremes = BTreeMap::<u64, [(u64, Option<f64>); 2]>::new();
    scan(timeline, |world| {
        let point = (world.current_tick(), field.number(Contents::of(world))?);
        let [low, high] = extremes.entry(point.0 / stretch).or_insert([point; 2]);
        if point.1.is_some() && (low.1.is_none() || point.1 < low.1) {
            *low = point;
        }
        if point.1 > high.1 {
            *high = point;
        }
        Ok(Continue::<()>(()))
    })?;
    Ok(json!(Vec::from_iter(BTreeMap::from_iter(extremes.into_values().flatten()))))
}

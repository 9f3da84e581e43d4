//! Going through a world's entities a slice at a time. A live game ticks between the slices.

use std::time::{Duration, Instant};

use clutch::dynamic::{Contents, DataKind};
use clutch::{Entity, Error, World};
use serde_json::{Value, json};

use super::details::{PAGE, row};
use crate::search::Search;
use crate::value::Path;

/// The most points in a plot.
const POINTS: usize = 2000;
/// The most slots that are tested between two looks at the clock. They are fewer while a batch is not quick.
const BATCH: usize = 32;
const QUICK: Duration = Duration::from_micros(50);
/// Steps of this many slots come by each once, and scatter them, since it is a prime above any number of slots.
const SCATTER: u64 = 11_400_714_819_323_198_549;

pub(crate) struct Scan {
    search: Search,
    slots: Box<dyn Iterator<Item = u32> + Send>,
    goal: Goal,
    found: Vec<Value>,
}

enum Goal {
    Rows {
        roots: bool,
    },
    /// From this place among them on.
    Children(usize),
    Points(Vec<Path>),
}

impl Scan {
    /// The first matches from a slot on.
    pub(super) fn rows(search: &str, from: u32, roots: bool, world: &World) -> Result<Box<Self>, Error> {
        let (search, contents) = (Search::parse(search, world)?, Contents::of(world));
        let slots: Box<dyn Iterator<Item = u32> + Send> = match search.candidates(contents) {
            Some(slots) => Box::new(slots.into_iter().skip_while(move |&slot| slot < from)),
            None => Box::new(from..contents.slots()),
        };
        Ok(Box::new(Self { search, slots, goal: Goal::Rows { roots }, found: Vec::new() }))
    }

    pub(super) fn children(parent: Entity, from: usize, world: &World) -> Box<Self> {
        let slots = Vec::from_iter(world.children(parent).skip(from).take(PAGE + 1).map(Entity::index));
        let (search, slots) = (Search::default(), Box::new(slots.into_iter()));
        Box::new(Self { search, slots, goal: Goal::Children(from), found: Vec::new() })
    }

    /// The matches that have numbers for both axes, or an even sample of them.
    pub(super) fn points(search: &str, axes: &[String], world: &World) -> Result<Box<Self>, Error> {
        if !(2..=3).contains(&axes.len()) {
            return Err(Error::other("a plot takes two fields, and a third for its colour"));
        }
        let axes = axes
            .iter()
            .map(|axis| Path::parse(axis, &[DataKind::Component], world))
            .collect::<Result<_, _>>()?;
        let count = u64::from(Contents::of(world).slots());
        let slots = Box::new((0..count).map(move |place| (place * (SCATTER % count) % count) as u32));
        Ok(Box::new(Self {
            search: Search::parse(search, world)?,
            slots,
            goal: Goal::Points(axes),
            found: Vec::new(),
        }))
    }

    /// Goes on until it has the answer, or until about `deadline`.
    pub(crate) fn work(&mut self, world: &World, deadline: Instant) -> Result<Option<Value>, Error> {
        let (contents, mut last_look) = (Contents::of(world), Instant::now());
        let (mut batch, mut tested) = (1, 0);
        while let Some(slot) = self.slots.next() {
            if let Some(entity) = contents.entity_in(slot)
                && self.search.matches(entity, contents)?
                && let Some(found) = self.describe(entity, world)?
            {
                if self.found.len() == if matches!(self.goal, Goal::Points(_)) { POINTS } else { PAGE } {
                    return Ok(Some(self.finish(Some(slot), contents)));
                }
                self.found.push(found);
            }
            tested += 1;
            if tested == batch {
                let now = Instant::now();
                if now >= deadline {
                    return Ok(None);
                }
                batch = if now - last_look < QUICK { BATCH.min(2 * batch) } else { 1 };
                (tested, last_look) = (0, now);
            }
        }
        self.search.verdict()?;
        if let Goal::Points(axes) = &self.goal {
            axes.iter().try_for_each(Path::verdict)?;
        }
        Ok(Some(self.finish(None, contents)))
    }

    fn describe(&self, entity: Entity, world: &World) -> Result<Option<Value>, Error> {
        let axes = match &self.goal {
            Goal::Rows { roots } => {
                return Ok((!roots || world.parent(entity).is_none()).then(|| row(entity, world)));
            }
            Goal::Children(_) => return Ok(Some(row(entity, world))),
            Goal::Points(axes) => axes,
        };
        let number = |axis: &Path| {
            Contents::of(world).component(entity, axis.ty).map_or(Ok(None), |value| axis.number(value))
        };
        let (Some(x), Some(y)) = (number(&axes[0])?, number(&axes[1])?) else { return Ok(None) };
        Ok(Some(json!([entity.to_string(), x, y, axes.get(2).map_or(Ok(None), number)?])))
    }

    /// `next` is the slot of the first match that is left out.
    fn finish(&mut self, next: Option<u32>, contents: Contents<'_>) -> Value {
        let searched = Vec::from_iter(self.search.required().map(|ty| contents.name(ty)));
        let (key, next) = match self.goal {
            Goal::Rows { .. } => ("rows", json!(next)),
            Goal::Children(from) => ("rows", json!(next.map(|_| from + PAGE))),
            Goal::Points(_) => ("points", json!(next)),
        };
        let mut answer = json!({ "next": next, "searched": searched });
        answer[key] = std::mem::take(&mut self.found).into();
        answer
    }
}

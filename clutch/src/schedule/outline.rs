//! A picture of a world's schedules, as text and as Graphviz.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use super::executor::Sequence;
use super::graph::{self, Reason};
use super::observers::AddedObservers;
use super::scheduled::ScheduledSystem;
use super::stages::Stages;
use crate::system::Definition;

/// The stages, systems and observers of a world, what each reads and writes, and why one waits for another.
///
/// Get it from [`World::outline`](crate::World::outline). It prints as text; the wording may change
/// between releases.
///
/// ```
/// # use clutch::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// #[system]
/// fn fall(_: Query<&mut Position>) {}
/// #[system]
/// fn look(_: Query<&Position>) {}
///
/// let mut world = World::new();
/// world.add_schedule(Schedule::new(Update, (fall, look)))?;
/// assert!(world.outline().to_string().contains("waits for fall: both use Position"));
/// # Ok::<(), clutch::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ScheduleOutline(Vec<StageOutline>);

#[derive(Clone, Debug)]
struct StageOutline {
    title: String,
    systems: Vec<SystemOutline>,
}

#[derive(Clone, Debug)]
struct SystemOutline {
    name: &'static str,
    notes: Vec<String>,
    /// Earlier systems of the stage, each with the reason.
    waits: Vec<(usize, String)>,
}

impl Stages {
    pub(crate) fn outline(&self, observers: &AddedObservers) -> ScheduleOutline {
        let stages = self.in_order().into_iter().filter(|&id| !self[id].sequence.systems.is_empty());
        let stages =
            stages.map(|id| StageOutline { title: self.title(id), systems: outline(&self[id].sequence) });
        let mut stages = Vec::from_iter(stages);
        let first_trigger = stages.len();
        for observer in &observers.0 {
            let known = stages[first_trigger..].iter().position(|stage| stage.title == *observer.title);
            let at = known.map_or(stages.len(), |at| first_trigger + at);
            if known.is_none() {
                stages.push(StageOutline { title: observer.title.to_string(), systems: Vec::new() });
            }
            let mut notes = uses(&observer.definition);
            notes.extend(observer.transient.then(|| "transient".into()));
            stages[at].systems.push(SystemOutline {
                name: observer.definition.name(),
                notes,
                waits: Vec::new(),
            });
        }
        ScheduleOutline(stages)
    }
}

fn outline(Sequence { systems: stage, segments }: &Sequence) -> Vec<SystemOutline> {
    let mut systems = Vec::new();
    for segment in segments {
        for (index, waits) in segment.systems.clone().zip(graph::waits(stage, segment.systems.clone())) {
            let mut waits: Vec<_> =
                waits.into_iter().map(|(earlier, reason)| (earlier.0, explain(reason))).collect();
            if segment.transient {
                waits = Vec::from_iter(
                    index
                        .checked_sub(1)
                        .map(|earlier| (earlier, "transient systems run one at a time".into())),
                );
            } else if let Some(earlier) = segment.systems.start.checked_sub(1).filter(|_| waits.is_empty()) {
                waits.push((earlier, why_it_holds_back(&stage[earlier]).into()));
            }
            let (system, mut notes) = (&stage[index], uses(stage[index].definition()));
            notes.extend(
                system
                    .holds_back()
                    .then(|| format!("holds back later systems: {}", why_it_holds_back(system))),
            );
            notes.extend(
                stage[index].guard.map(|guard| format!("runs if {}", stage[guard.0].definition().name())),
            );
            notes.extend(segment.transient.then(|| "transient".into()));
            systems.push(SystemOutline { name: stage[index].definition().name(), notes, waits });
        }
    }
    systems
}

fn explain(reason: Reason) -> String {
    match reason {
        Reason::Condition => "it is the condition".into(),
        Reason::Clash(clash) => match clash.subject() {
            Some(name) => format!("both use {name}, and one writes it"),
            None => "exclusive access".into(),
        },
    }
}

fn why_it_holds_back(system: &ScheduledSystem) -> &'static str {
    match system.definition() {
        definition if definition.access().is_exclusive() => "it has exclusive access",
        _ if system.queues => "it queues commands",
        definition if definition.is_fallible() => "it can fail",
        _ => "a transient schedule runs alone",
    }
}

fn uses(definition: &Definition) -> Vec<String> {
    let (mut reads, mut writes) = (BTreeSet::new(), BTreeSet::new());
    definition.access().for_each_use(&mut |ty, how| {
        if how.reads() {
            (if how.writes() { &mut writes } else { &mut reads }).insert(ty.ident);
        }
    });
    let lists =
        [("reads", &reads - &writes), ("writes", writes)].into_iter().filter(|(_, names)| !names.is_empty());
    lists.map(|(verb, names)| format!("{verb} {}", Vec::from_iter(names).join(", "))).collect()
}

impl ScheduleOutline {
    /// The same as a Graphviz graph, for `dot -Tsvg`.
    pub fn to_dot(&self) -> String {
        let mut dot = String::new();
        self.write_dot(&mut dot).expect("writing to a string cannot fail");
        dot
    }

    fn write_dot(&self, dot: &mut String) -> fmt::Result {
        let quoted = |text: &str| {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
        };
        writeln!(dot, "digraph schedule {{\n  node [shape=box];")?;
        for (number, stage) in self.0.iter().enumerate() {
            writeln!(dot, "  subgraph cluster_{number} {{\n    label={};", quoted(&stage.title))?;
            for (index, system) in stage.systems.iter().enumerate() {
                let label = format!("{}\n{}", system.name, system.notes.join("\n"));
                writeln!(dot, "    s{number}_{index} [label={}];", quoted(label.trim_end()))?;
                for (earlier, why) in &system.waits {
                    writeln!(dot, "    s{number}_{earlier} -> s{number}_{index} [label={}];", quoted(why))?;
                }
            }
            writeln!(dot, "  }}")?;
        }
        writeln!(dot, "}}")
    }
}

impl fmt::Display for ScheduleOutline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for stage in &self.0 {
            writeln!(f, "{}", stage.title)?;
            for system in &stage.systems {
                writeln!(f, "  {}", system.name)?;
                system.notes.iter().try_for_each(|note| writeln!(f, "    {note}"))?;
                for (earlier, why) in &system.waits {
                    writeln!(f, "    waits for {}: {why}", stage.systems[*earlier].name)?;
                }
            }
        }
        Ok(())
    }
}

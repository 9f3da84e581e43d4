//! A picture of a world's schedules, as text and as Graphviz.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

use super::condition::Logic;
use super::executor::Sequence;
use super::graph::{self, Reason};
use super::observers::AddedObservers;
use super::scheduled::{ScheduledSystem, SystemId};
use super::stages::Stages;
use super::systems::Rule;
use crate::store::Store;
use crate::system::Definition;

/// The stages, systems and observers of a world, what each reads and writes, why it stands where it does,
/// and why one waits for another.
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

/// One stage of a [`ScheduleOutline`], or the observers of one trigger.
#[derive(Clone, Debug)]
pub struct StageOutline {
    title: String,
    systems: Vec<SystemOutline>,
}

/// One system, condition or observer of a [`StageOutline`].
#[derive(Clone, Debug)]
pub struct SystemOutline {
    name: String,
    notes: Vec<String>,
    /// The earlier systems of the stage that constraints put it behind, each with the reason.
    follows: Vec<(usize, String)>,
    /// Those that threads cannot run it beside.
    waits: Vec<(usize, String)>,
}

impl Stages {
    pub(crate) fn outline(&self, observers: &AddedObservers, store: &Store) -> ScheduleOutline {
        let stages = self.in_order().into_iter().filter_map(|id| {
            let sequence = self[id].sequence.as_ref().filter(|sequence| !sequence.systems.is_empty())?;
            let unstarted = self[id].label.state.is_some_and(|(_, state)| !store.systems.has_state(state.id));
            let warning =
                if unstarted { ", which no tick runs: `add_state` has not been called" } else { "" };
            Some(StageOutline { title: self.title(id) + warning, systems: outline(sequence) })
        });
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
                name: observer.definition.full_name(),
                notes,
                follows: Vec::new(),
                waits: Vec::new(),
            });
        }
        ScheduleOutline(stages)
    }
}

fn outline(sequence: &Sequence) -> Vec<SystemOutline> {
    let (stage, mut systems) = (&sequence.systems, Vec::new());
    for segment in &sequence.segments {
        for (index, waits) in segment.systems.clone().zip(graph::waits(stage, segment.systems.clone())) {
            let mut waits: Vec<_> =
                waits.into_iter().map(|(earlier, reason)| (earlier.0, explain(reason))).collect();
            if segment.transient.is_some() {
                waits = Vec::from_iter(
                    index.checked_sub(1).map(|earlier| (earlier, "a transient system runs alone".into())),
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
            let guards = std::iter::successors(system.guard, |guard| stage[guard.0].guard);
            notes.extend(guards.map(|guard| format!("runs if {}", condition(stage, guard))));
            notes.extend(segment.transient.map(|_| "transient".into()));
            systems.push(SystemOutline {
                name: system.definition().full_name(),
                notes,
                follows: Vec::new(),
                waits,
            });
        }
    }
    explain_order(sequence, &mut systems);
    systems
}

/// The whole condition whose last side stands at `last`.
fn condition(stage: &[ScheduledSystem], last: SystemId) -> String {
    let own = stage[last.0].definition().full_name();
    stage[last.0].logic.iter().fold(own, |text, logic| match logic.map(|side| condition(stage, side)) {
        Logic::Not => format!("not {text}"),
        Logic::And(earlier) => format!("({earlier} and {text})"),
        Logic::Or(earlier) => format!("({earlier} or {text})"),
    })
}

/// Adds each system's rules to its notes, and shows the last system that each rule keeps it behind.
fn explain_order(Sequence { added, positions, .. }: &Sequence, systems: &mut [SystemOutline]) {
    let members = added.members();
    for (system, position) in added.systems.iter().zip(positions) {
        let note = |rule: &Rule| match rule.target() {
            Some(label) if !members.contains_key(&label) => {
                format!("{rule}, which is not in this stage and binds nothing")
            }
            _ => rule.to_string(),
        };
        systems[position.0].notes.extend(system.listed.rules.iter().map(note));
    }
    let mut latest = BTreeMap::new();
    for step in added.constraints() {
        let (first, second) = (positions[step.first].0, positions[step.second].0);
        if first > second {
            let note = format!("cannot precede {}: the simulation's order comes first", systems[second].name);
            systems[first].notes.push(note);
        } else if step.cause.is_some() || first + 1 < second {
            let last = latest.entry((second, added.reason(step))).or_insert(first);
            *last = first.max(*last);
        }
    }
    latest.into_iter().for_each(|((second, why), first)| systems[second].follows.push((first, why)));
}

fn explain(reason: Reason) -> String {
    match reason {
        Reason::Condition => "it is the condition".into(),
        Reason::Side => "their results are combined".into(),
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
        _ if system.transient => "a transient schedule runs alone",
        _ => "an index is brought up to date in between",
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

#[cfg(feature = "save")]
impl StageOutline {
    /// The name of the stage and where it is attached, or the trigger.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// In running order.
    pub fn systems(&self) -> &[SystemOutline] {
        &self.systems
    }
}

#[cfg(feature = "save")]
impl SystemOutline {
    /// Its name, with its arguments.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it reads and writes, its conditions and its constraints, in words.
    pub fn notes(&self) -> impl Iterator<Item = &str> {
        self.notes.iter().map(String::as_str)
    }

    /// The earlier systems of the stage that constraints put it behind, each by its place and with the reason.
    pub fn follows(&self) -> impl Iterator<Item = (usize, &str)> {
        self.follows.iter().map(|(earlier, why)| (*earlier, why.as_str()))
    }

    /// Likewise those that threads cannot run it beside.
    pub fn waits_for(&self) -> impl Iterator<Item = (usize, &str)> {
        self.waits.iter().map(|(earlier, why)| (*earlier, why.as_str()))
    }
}

impl ScheduleOutline {
    /// The stages that have systems, in running order, and then the observers.
    #[cfg(feature = "save")]
    pub fn stages(&self) -> &[StageOutline] {
        &self.0
    }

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
                for (earlier, why) in &system.follows {
                    let why = quoted(why);
                    writeln!(
                        dot,
                        "    s{number}_{earlier} -> s{number}_{index} [label={why}, style=dashed];"
                    )?;
                }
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
                for (earlier, why) in &system.follows {
                    writeln!(f, "    follows {}: {why}", stage.systems[*earlier].name)?;
                }
                for (earlier, why) in &system.waits {
                    writeln!(f, "    waits for {}: {why}", stage.systems[*earlier].name)?;
                }
            }
        }
        Ok(())
    }
}

//! The record of how a world was set up. It changes rarely, and every snapshot shares the summary.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use crate::component::{TypeInfo, catalog};
use crate::setup::Setup;
use crate::store::names::Names;
use crate::type_names::without_paths;

/// One simulation system, in words.
#[derive(Clone)]
pub(crate) struct SystemLine {
    pub(crate) stage: Arc<str>,
    /// Its name, with its arguments.
    pub(crate) name: String,
    /// What its line says after the stage, such as the condition that it runs under.
    pub(crate) remarks: Vec<String>,
}

#[derive(Default)]
pub(crate) struct SetupRecord {
    /// The title and the simulation systems of each stage, by the number that the schedules gave it.
    stages: Vec<(String, Vec<SystemLine>)>,
    /// The stages that have simulation systems or lead to some, in running order.
    order: Vec<usize>,
    /// The observers of the simulation with their conditions, in groups that run together.
    observers: BTreeMap<String, Vec<SystemLine>>,
    /// The stable names of the states, in the order added.
    states: Vec<&'static str>,
    /// The moment and the component of each hook on a simulation type.
    hooks: Vec<(&'static str, &'static TypeInfo)>,
    /// Each renamed type, with the compiler's name for it and its new stable name.
    renames: Vec<(TypeId, &'static str, &'static str)>,
    summary: OnceLock<Arc<SetupSummary>>,
}

pub(crate) struct SetupSummary {
    pub(crate) setup: Setup,
    /// The simulation systems in running order, and then the observers.
    pub(crate) systems: Vec<SystemLine>,
}

impl SetupRecord {
    /// The record of a store that only stands in for another world, and is never set up further.
    #[cfg(feature = "save")]
    pub(crate) fn summed_up_as(summary: Arc<SetupSummary>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }

    /// Names a stage, and appends systems to it.
    pub(crate) fn extend_stage(
        &mut self,
        stage: usize,
        title: String,
        systems: impl Iterator<Item = SystemLine>,
    ) {
        self.stages.resize_with(self.stages.len().max(stage + 1), Default::default);
        self.stages[stage].0 = title;
        self.stages[stage].1.extend(systems);
        self.note_changed();
    }

    /// Forgets the systems of a stage, so that they can be given again in another order.
    pub(crate) fn clear_stage(&mut self, stage: usize) {
        self.stages.get_mut(stage).into_iter().for_each(|(_, systems)| systems.clear());
        self.note_changed();
    }

    pub(crate) fn add_state(&mut self, name: &'static str) {
        self.states.push(name);
        self.note_changed();
    }

    pub(crate) fn set_order(&mut self, stages: Vec<usize>) {
        self.order = stages;
        self.note_changed();
    }

    pub(crate) fn add_observer(&mut self, group: &str, lines: impl Iterator<Item = SystemLine>) {
        self.observers.entry(group.into()).or_default().extend(lines);
        self.note_changed();
    }

    pub(crate) fn add_hook(&mut self, moment: &'static str, ty: &'static TypeInfo) {
        if !ty.transient {
            self.hooks.push((moment, ty));
            self.note_changed();
        }
    }

    pub(crate) fn rename(&mut self, ty: TypeId, type_name: &'static str, name: &'static str) {
        self.renames.retain(|rename| rename.0 != ty);
        self.renames.extend((!catalog::is_transient(ty)).then_some((ty, type_name, name)));
        self.note_changed();
    }

    pub(crate) fn note_changed(&mut self) {
        self.summary.take();
    }

    /// Whoever changes `names` or `backlog` must call [`note_changed`](Self::note_changed).
    pub(crate) fn summary(&self, names: &Names, backlog: u64) -> &Arc<SetupSummary> {
        self.summary.get_or_init(|| {
            let stages = self.order.iter().map(|&stage| &self.stages[stage]);
            let mut lines = Vec::new();
            for (title, systems) in stages.clone() {
                lines.push(format!("stage {title}"));
                lines.extend(systems.iter().map(SystemLine::text));
            }
            let observers = self.observers.values().flatten();
            lines.extend(observers.clone().map(SystemLine::text));
            lines.extend(self.states.iter().map(|name| format!("state `{name}`")));
            lines.extend(self.hook_lines(names));
            lines.extend(self.rename_lines());
            lines.push(format!("an event backlog of {backlog}"));
            let systems = stages.flat_map(|(_, systems)| systems).chain(observers).cloned().collect();
            Arc::new(SetupSummary { setup: Setup::from_lines(lines), systems })
        })
    }

    fn hook_lines(&self, names: &Names) -> impl Iterator<Item = String> {
        let mut counts = BTreeMap::<_, usize>::new();
        self.hooks.iter().for_each(|&(moment, ty)| *counts.entry((names.of(ty), moment)).or_default() += 1);
        counts.into_iter().map(|((name, moment), count)| format!("`{moment}` hooks on `{name}`: {count}"))
    }

    fn rename_lines(&self) -> Vec<String> {
        let line = |&(_, type_name, name): &_| format!("`{}` renamed to `{name}`", without_paths(type_name));
        let mut lines = Vec::from_iter(self.renames.iter().map(line));
        lines.sort_unstable();
        lines
    }
}

impl SystemLine {
    fn text(&self) -> String {
        let line = format!("system `{}` in {}", self.name, self.stage);
        self.remarks.iter().fold(line, |line, remark| line + ", " + remark)
    }
}

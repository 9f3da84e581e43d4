//! A system that has been bound to one store, ready to be called.
#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::definition::{Definition, Outcome, SystemKind};
use super::param::{Binding, Context, Params};
use crate::access::Access;
use crate::error::{Error, ScheduleError};
use crate::query::RunStamps;
use crate::scope::Core;
use crate::session::TickInput;
use crate::store::{Column, Cursor, Memory, Plan, Store, SystemKey, Watch};

pub(crate) struct Prepared {
    pub(crate) definition: Definition,
    kind: SystemKind,
    /// One for each leaf of its access.
    bindings: Box<[Binding]>,
    plans: Box<[Plan]>,
    /// The versions of the tables and resources that the plans and bindings are for, if it is ready.
    versions: [u64; 2],
    /// It has a change filter, so it must know when it last ran.
    watches: bool,
}

/// A system that has passed its checks.
pub(crate) struct Valid(Definition, SystemKind);

impl Definition {
    pub(crate) fn checked(self, kind: SystemKind) -> Result<Valid, ScheduleError> {
        self.validate(kind).map(|()| Valid(self, kind))
    }
}

impl Valid {
    /// Registers the types that the system names, and gives it a fresh memory.
    pub(crate) fn prepare(self, stage: &Arc<str>, store: &mut Store) -> (Prepared, Memory) {
        let Self(definition, kind) = self;
        let mut memory = Memory {
            key: SystemKey { stage: Arc::clone(stage), name: definition.name, occurrence: 0 },
            transient: kind == SystemKind::Transient,
            last_run: 0.into(),
            locals: Vec::new(),
            cursors: Vec::new(),
            watches: Vec::new(),
        };
        let (mut indices, mut plans) = (Vec::new(), Vec::new());
        fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
            list.push(item);
            list.len() as u32 - 1
        }
        let follow = |store: &Store, channel| Cursor::new(channel, store.channels[channel].marks.window);
        definition.access.for_each_leaf(&mut |leaf| {
            indices.push(match leaf {
                Access::Query(node) => {
                    node.for_each_term(&mut |ty, role, _| {
                        let watch = Watch { component: store.component(ty).id, role };
                        if role.watches() && !memory.watches.contains(&watch) {
                            memory.watches.push(watch);
                        }
                    });
                    push(&mut plans, Plan::new(node))
                }
                Access::Resource { ty, .. } => store.resources.id(ty),
                Access::Events { ty, write: true } => store.channels.id(ty),
                Access::Events { ty, write: false } => {
                    let channel = store.channels.id(ty);
                    push(&mut memory.cursors, follow(store, channel))
                }
                Access::Removed(ty) => {
                    let channel = store.component(ty).removals;
                    push(&mut memory.cursors, follow(store, channel))
                }
                Access::Local(ty) => push(&mut memory.locals, Column::with_default(ty)),
                Access::Input(ty) => {
                    store.register_input(ty);
                    0
                }
                Access::Commands | Access::Exclusive | Access::Group(_) | Access::Set(_) => 0,
            });
        });
        (
            Prepared {
                definition,
                kind,
                bindings: indices.into_iter().map(Binding::new).collect(),
                plans: plans.into(),
                versions: [0; 2],
                watches: !memory.watches.is_empty(),
            },
            memory,
        )
    }
}

impl Prepared {
    /// Brings the plans up to date, and checks that the resources are there.
    #[inline(always)]
    pub(crate) fn ready(&mut self, store: &Store) -> Result<(), Error> {
        if self.versions == [store.tables.version(), store.resources.version()] {
            Ok(())
        } else {
            self.refresh(store)
        }
    }

    #[inline(never)]
    fn refresh(&mut self, store: &Store) -> Result<(), Error> {
        if self.versions[0] != store.tables.version() {
            self.plans.iter_mut().for_each(|plan| plan.refresh(store));
        }
        let (mut bindings, mut missing) = (self.bindings.iter_mut(), None);
        self.definition.access.for_each_leaf(&mut |leaf| {
            if let (Some(binding), Access::Resource { ty, required, .. }) = (bindings.next(), leaf) {
                let column = &store.resources[binding.index];
                binding.resource = (column.len() > 0)
                    .then(|| (column.values().data(), NonNull::from_ref(&column.flags()[0])));
                missing = missing.or((required && column.len() == 0).then_some(ty));
            }
        });
        if let Some(ty) = missing {
            return Err(Error::ResourceNotFound {
                resource: ty.type_name(),
                system: Some(self.definition.name),
            });
        }
        self.versions = [store.tables.version(), store.resources.version()];
        Ok(())
    }

    /// The rows in the tables of its queries.
    #[cfg(feature = "parallel")]
    pub(crate) fn rows(&self, store: &Store) -> usize {
        self.plans.iter().flat_map(|plan| &plan.tables).map(|&id| store.tables[id].rows.len()).sum()
    }

    /// Calls the system, whose writes get the change tick `this_run`.
    ///
    /// # Safety
    /// `core` and `memory` must be those that it was prepared with, and `ready` must have succeeded
    /// since their structure last changed. Nothing that conflicts with its access may run meanwhile,
    /// and only one system at a time may queue commands. For an exclusive system, `core` must come
    /// from an exclusive borrow.
    #[inline(always)]
    pub(crate) unsafe fn call(
        &self,
        core: NonNull<Core>,
        memory: &Memory,
        input: Option<&TickInput>,
        this_run: u64,
    ) -> Outcome {
        let mut stamps = RunStamps { last_run: 0, this_run, simulating: self.kind == SystemKind::Simulation };
        if self.watches {
            stamps.last_run = memory.last_run();
            memory.last_run.store(this_run, Relaxed);
        }

        let context = Context { core, memory, plans: &self.plans, input, stamps };
        (self.definition.run)(Params::new(&context, &self.bindings))
    }
}

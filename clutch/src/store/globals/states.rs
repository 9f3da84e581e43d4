//! The value that each state last entered.
//!
//! It is kept as the one `Local` of a system that bears the state's name and that no stage runs. So
//! snapshots, checksums and saves need know nothing of states.

use std::any::TypeId;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::systems::{SystemKey, SystemState, SystemStates};
use crate::component::{Abilities, Info, Probe, States};
use crate::store::lists::Column;
use crate::store::writes::NEVER;

/// The stage in the key of those systems. It is part of the formats.
const STAGE: &str = "the states";

/// How far a state has got. At most one field is set. After the load of a save that lacks the state,
/// neither is.
#[derive(Clone, Copy)]
pub(crate) struct Progress<S> {
    pub(crate) entered: Option<S>,
    /// The value that the first tick is to enter.
    pub(crate) first: Option<S>,
}

impl<S: States> Progress<S> {
    const INFO: &'static Info<Self> = &Info::local(Abilities::new(
        Probe::<Self>::COPY,
        Probe::<Self>::CLONE,
        Probe::<Self>::SERIALIZE,
        Probe::<Self>::DESERIALIZE,
        <Probe<Self> as crate::component::Lacking<Self>>::DEBUG,
    ));
}

impl<S> Default for Progress<S> {
    fn default() -> Self {
        Self { entered: None, first: None }
    }
}

impl<S: Serialize> Serialize for Progress<S> {
    fn serialize<T: Serializer>(&self, serializer: T) -> Result<T::Ok, T::Error> {
        (&self.entered, &self.first).serialize(serializer)
    }
}

impl<'de, S: Deserialize<'de>> Deserialize<'de> for Progress<S> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(deserializer).map(|(entered, first)| Self { entered, first })
    }
}

impl SystemStates {
    /// Has the first tick enter `first`, unless a value has been entered. Says whether the state is new.
    pub(crate) fn start<S: States>(&mut self, first: S, name: &'static str) -> bool {
        let is_new = self.states.get(TypeId::of::<S>()).is_none();
        if is_new {
            let mut system = SystemState::new(SystemKey::new(STAGE.into(), name), false);
            system.locals.push(Column::with_default(Progress::<S>::INFO.erased()));
            let id = self.add(system);
            self.states.insert(TypeId::of::<S>(), id);
        }
        if self.progress::<S>().entered.is_none() {
            self.set_progress(Progress { entered: None, first: Some(first) });
        }
        is_new
    }

    pub(crate) fn enter<S: States>(&mut self, value: S) {
        self.set_progress(Progress { entered: Some(value), first: None });
    }

    pub(crate) fn has_state(&self, ty: TypeId) -> bool {
        self.states.get(ty).is_some()
    }

    /// A state that was never added has entered nothing.
    #[inline]
    pub(crate) fn progress<S: States>(&self) -> Progress<S> {
        let id = self.states.get(TypeId::of::<S>());
        id.map_or_else(Progress::default, |id| self.all[id].locals[0].values().as_slice()[0])
    }

    fn set_progress<S: States>(&mut self, progress: Progress<S>) {
        let id = self.states.get(TypeId::of::<S>()).expect("the state has been added");
        *self.all[id].locals[0].get_mut(0, NEVER).expect("a `Local` has a value") = progress;
    }
}

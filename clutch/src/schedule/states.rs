//! States: the stages that a change runs, and the check for changes as a tick begins.

use super::stage::{Stage, StageLabel};
use crate::component::States;
use crate::store::Store;

/// The stage that runs when a [state](trait@States) takes this value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OnEnter<S>(pub S);

/// The stage that runs when a [state](trait@States) leaves this value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OnExit<S>(pub S);

impl<S: States> OnEnter<S> {
    fn label(self) -> StageLabel<'static> {
        StageLabel::of_state::<Self>("OnEnter", S::INFO.erased(), self.0.variant_name())
    }
}

impl<S: States> OnExit<S> {
    fn label(self) -> StageLabel<'static> {
        StageLabel::of_state::<Self>("OnExit", S::INFO.erased(), self.0.variant_name())
    }
}

impl<S: States> Stage for OnEnter<S> {
    fn stage_label(&self) -> StageLabel<'_> {
        self.label()
    }
}

impl<S: States> Stage for OnExit<S> {
    fn stage_label(&self) -> StageLabel<'_> {
        self.label()
    }
}

/// Takes one state through a change. It keeps nothing from one tick to the next.
pub(super) trait Transition: Send {
    /// Notes the value that is asked for, if it is another than was last entered.
    fn begin(&mut self, store: &Store);

    /// The stage of the value that is being left, if there is one.
    fn exit(&self, store: &Store) -> Option<StageLabel<'static>>;

    /// Makes the noted value the one last entered, and gives its stage.
    fn enter(&self, store: &mut Store) -> Option<StageLabel<'static>>;
}

/// The value that a state is about to enter.
pub(super) struct Next<S>(pub(super) Option<S>);

impl<S: States> Transition for Next<S> {
    fn begin(&mut self, store: &Store) {
        let progress = store.systems.progress::<S>();
        let wanted = progress.first.or_else(|| store.resources.get().ok().copied());
        self.0 = wanted.filter(|&wanted| progress.entered != Some(wanted));
    }

    fn exit(&self, store: &Store) -> Option<StageLabel<'static>> {
        self.0.and(store.systems.progress::<S>().entered).map(|old| OnExit(old).label())
    }

    fn enter(&self, store: &mut Store) -> Option<StageLabel<'static>> {
        let next = self.0?;
        store.systems.enter(next);
        Some(OnEnter(next).label())
    }
}

//! Sending and triggering events, which any scope may do.

use crate::component::Event;
use crate::scope::bounds::Bounds;
use crate::scope::change::Change;
use crate::scope::core::Core;
use crate::store::Store;

pub(crate) struct SendEvent<E>(pub(crate) E);

impl<E: Event> Change for SendEvent<E> {
    type Output = ();
    const TRANSIENT: bool = E::INFO.erased().transient;

    fn name() -> &'static str {
        "send"
    }

    #[inline]
    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    #[inline]
    fn apply(self, core: &mut Core, _: Bounds) {
        core.store.channels.send(self.0);
    }
}

pub(crate) struct TriggerEvent<E>(pub(crate) E);

impl<E: Event> Change for TriggerEvent<E> {
    type Output = ();
    const TRANSIENT: bool = E::INFO.erased().transient;

    fn name() -> &'static str {
        "trigger"
    }

    #[inline]
    fn in_scope(&self, _: &Store, _: Bounds) -> bool {
        true
    }

    #[inline]
    fn apply(self, core: &mut Core, _: Bounds) {
        core.trigger(&self.0);
    }
}

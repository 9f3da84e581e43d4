//! The set-up of the world. It is not state, but a snapshot must know it, to check a world and to be saved.

use std::sync::Arc;

use crate::error::StateError;
use crate::state::blocks::Copier;
use crate::state::checksum::Parts;
use crate::state::diff::{Comparison, Section};
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Loader, Saver, Validation, Verdict, body::Body};
use crate::store::{SetupSummary, Stamp, Store, SystemLine};

/// A loaded image has none, because a load takes a save of any set-up.
#[derive(Clone, Default)]
pub(crate) struct SetupImage(Option<Arc<SetupSummary>>);

/// Says where two lists of systems part, if they hold the same ones in another order.
fn first_reordered(sides: [&[SystemLine]; 2]) -> Option<[String; 2]> {
    let reordered = |key: fn(&SystemLine) -> (&str, &str)| {
        let mut keys = sides.map(|systems| Vec::from_iter(systems.iter().map(key)));
        let at = keys[0].iter().zip(&keys[1]).position(|(a, b)| a != b)?;
        keys.iter_mut().for_each(|keys| keys.sort_unstable());
        (keys[0] == keys[1]).then_some(at)
    };
    // The first test holds even where the systems have other generic arguments.
    let at = reordered(|system| (&system.stage, ""))
        .or_else(|| reordered(|system| (&system.stage, &system.name)))?;
    Some(sides.map(|systems| format!("`{}` in {}", systems[at].name, systems[at].stage)))
}

impl StateKind for SetupImage {
    type Digests = ();

    fn audit(_: &Store, _: Stamp, _: &mut Audit<'_>) -> Result<(), StateError> {
        Ok(())
    }

    fn capture(&mut self, store: &Store, _: &mut Copier) {
        self.0 = Some(Arc::clone(store.setup()));
    }

    fn recycle(&mut self, _: &mut Copier) {}

    fn check(&self, store: &Store) -> Result<(), StateError> {
        let other = self.0.as_ref().filter(|own| !Arc::ptr_eq(own, store.setup()));
        match other.and_then(|own| first_reordered([&own.systems, &store.setup().systems])) {
            Some([there, here]) => {
                Err(StateError::OtherSetUp(format!("it runs {there} where this world runs {here}")))
            }
            None => Ok(()),
        }
    }

    fn renumber(&self, _: &mut Store) -> Self {
        self.clone()
    }

    fn stage(&self, _: &mut Store, _: &mut Copier) {}

    fn commit(&self, _: &mut Store, _: &mut Copier) {}

    fn checksum(_: &Store, _: &mut Self::Digests, _: &mut Parts) -> Result<(), StateError> {
        Ok(())
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        if let [Self(Some(a)), Self(Some(b))] = images
            && !Arc::ptr_eq(a, b)
            && let Some([a, b]) = first_reordered([&a.systems, &b.systems])
        {
            comparison.note(Section::Values, format_args!("the order of the systems: {a} != {b}"));
        }
    }

    #[cfg(feature = "save")]
    fn equip(&self, store: &mut Store) {
        store.setup = self.0.clone().map(crate::store::SetupRecord::summed_up_as).unwrap_or_default();
    }

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        body.setup = Some(saver.store.setup().setup.lines().iter().map(String::as_str).collect());
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(_: &Body<'_>, _: &mut Validation) -> Verdict {
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(_: &Body<'_>, _: &mut Loader<'_>) -> Result<Self, StateError> {
        Ok(Self(None))
    }
}

//! The kinds of simulation state, and the image of a whole world that is made of them.

mod allocator;
mod clock;
mod components;
mod events;
mod hierarchy;
mod relations;
mod resources;
mod sessions;
mod setup;
mod systems;

use std::any::Any;

use super::blocks::Copier;
use super::checksum::Parts;
use super::diff::{Comparison, Diff};
use super::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use super::save::{Loader, Saver, Validation, Verdict, body::Body};
use crate::error::StateError;
use crate::store::{Names, Stamp, Store};

/// Defines [`Image`] and [`Digests`], with each method calling that of every kind in turn.
macro_rules! kinds {
    ($($field:ident: $kind:ty,)*) => {
        /// All simulation state at one moment. A snapshot holds one, and a save is read into one.
        #[derive(Clone, Default)]
        pub(super) struct Image {
            names: Names,
            $(pub(super) $field: $kind,)*
        }

        #[derive(Default)]
        pub(super) struct Digests {
            $($field: <$kind as StateKind>::Digests,)*
        }

        impl Image {
            pub(super) fn audit(store: &Store, since: Stamp, audit: &mut Audit<'_>) -> Result<(), StateError> {
                $(<$kind>::audit(store, since, audit)?;)*
                Ok(())
            }

            pub(super) fn capture(&mut self, store: &Store, copier: &mut Copier) {
                self.names.clone_from(&store.names);
                $(self.$field.capture(store, copier);)*
            }

            pub(super) fn recycle(&mut self, copier: &mut Copier) {
                $(self.$field.recycle(copier);)*
            }

            pub(super) fn check(&self, store: &Store) -> Result<(), StateError> {
                $(self.$field.check(store)?;)*
                Ok(())
            }

            pub(super) fn renumber(&self, store: &mut Store) -> Self {
                Self { names: store.names.clone(), $($field: self.$field.renumber(store),)* }
            }

            pub(super) fn stage(&self, store: &mut Store, copier: &mut Copier) {
                $(self.$field.stage(store, copier);)*
            }

            pub(super) fn commit(&self, store: &mut Store, copier: &mut Copier) {
                $(self.$field.commit(store, copier);)*
            }

            pub(super) fn checksum(store: &Store, digests: &mut Digests, parts: &mut Parts) -> Result<(), StateError> {
                $(<$kind>::checksum(store, &mut digests.$field, parts)?;)*
                Ok(())
            }

            pub(super) fn diff(&self, other: &Self) -> Diff {
                let kinds = [self, other].map(|image| vec![$(&image.$field as &dyn Any),*]);
                let mut comparison = Comparison::new(kinds, [&self.names, &other.names]);
                $(<$kind>::diff([&self.$field, &other.$field], &mut comparison);)*
                comparison.finish()
            }
        }

        #[cfg(feature = "save")]
        impl Image {
            pub(super) fn equip(&self, store: &mut Store) {
                store.names.clone_from(&self.names);
                $(self.$field.equip(store);)*
            }

            pub(super) fn save<'a>(saver: &mut Saver<'a>) -> Result<Body<'a>, StateError> {
                let mut body = Body::default();
                $(<$kind>::save(saver, &mut body)?;)*
                Ok(body)
            }

            pub(super) fn validate(body: &Body<'_>) -> Verdict {
                let mut validation = Validation::default();
                $(<$kind>::validate(body, &mut validation)?;)*
                Ok(())
            }

            pub(super) fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<Self, StateError> {
                Ok(Self { names: loader.store.names.clone(), $($field: <$kind>::load(body, loader)?,)* })
            }
        }
    };
}

// A kind may rely on those above it having been validated and committed.
kinds! {
    clock: clock::ClockImage,
    allocator: allocator::AllocatorImage,
    components: components::ComponentsImage,
    hierarchy: hierarchy::HierarchyImage,
    relations: relations::RelationsImage,
    resources: resources::ResourcesImage,
    events: events::EventsImage,
    systems: systems::SystemsImage,
    sessions: sessions::SessionsImage,
    setup: setup::SetupImage,
}

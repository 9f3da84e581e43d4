//! The sessions that have joined.

use crate::error::StateError;
use crate::hash::Hash64;
use crate::session_id::SessionId;
use crate::state::blocks::{Copier, ListImage};
use crate::state::checksum::Parts;
use crate::state::diff::{Comparison, Section};
use crate::state::kind::{Audit, StateKind};
#[cfg(feature = "save")]
use crate::state::save::{Loader, Saver, Validation, Verdict, body::Body, require};
use crate::store::{Stamp, Store};

#[derive(Clone, Default)]
pub(crate) struct SessionsImage {
    members: ListImage,
    generations: u64,
}

#[derive(Default)]
pub(crate) struct SessionsDigest {
    hash: Hash64,
    generations: u64,
    seen: Stamp,
}

impl StateKind for SessionsImage {
    type Digests = SessionsDigest;

    fn audit(_: &Store, _: Stamp, _: &mut Audit<'_>) -> Result<(), StateError> {
        Ok(())
    }

    fn capture(&mut self, store: &Store, copier: &mut Copier) {
        copier.lists.capture_vec(&mut self.members, &store.roster.members);
        self.generations = store.roster.generations;
    }

    fn recycle(&mut self, copier: &mut Copier) {
        copier.lists.recycle(&mut self.members);
    }

    fn check(&self, _: &Store) -> Result<(), StateError> {
        Ok(())
    }

    fn renumber(&self, _: &mut Store) -> Self {
        self.clone()
    }

    fn stage(&self, _: &mut Store, _: &mut Copier) {}

    fn commit(&self, store: &mut Store, copier: &mut Copier) {
        let roster = &mut store.roster;
        copier.lists.commit_vec(&self.members, &mut roster.members);
        roster.generations = self.generations;
        // A tick that panicked leaves these filled.
        roster.joined.clear();
        roster.left.clear();
    }

    fn checksum(store: &Store, digests: &mut Self::Digests, parts: &mut Parts) -> Result<(), StateError> {
        let (members, generations) = (&store.roster.members, store.roster.generations);
        if members.versions().log().any_since(digests.seen) || digests.generations != generations {
            let mut hash = Hash64::new();
            hash.u64(generations);
            members.items().iter().for_each(|session| hash.u64(session.to_bits()));
            *digests = SessionsDigest { hash, generations, seen: parts.digester.now };
        }
        parts.structure("sessions").clone_from(&digests.hash);
        Ok(())
    }

    fn diff<'a>(images: [&'a Self; 2], comparison: &mut Comparison<'a>) {
        let (members, generations) =
            (images.map(|image| &image.members), images.map(|image| image.generations));
        comparison.compare_lists::<SessionId>(Section::Sessions, format_args!("the sessions"), members);
        comparison.compare(Section::Sessions, format_args!("the generations of sessions"), generations);
    }

    #[cfg(feature = "save")]
    fn equip(&self, _: &mut Store) {}

    #[cfg(feature = "save")]
    fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
        body.sessions = saver.store.roster.members.items().to_vec();
        body.session_generations = saver.store.roster.generations;
        Ok(())
    }

    #[cfg(feature = "save")]
    fn validate(body: &Body<'_>, _: &mut Validation) -> Verdict {
        require!(body.sessions.is_sorted_by(|a, b| a < b), "its sessions are repeated or out of order");
        let issued =
            body.sessions.iter().all(|session| u64::from(session.generation()) < body.session_generations);
        require!(
            issued && body.session_generations <= 1 << 32,
            "the generations of its sessions are out of range"
        );
        Ok(())
    }

    #[cfg(feature = "save")]
    fn load(body: &Body<'_>, _: &mut Loader<'_>) -> Result<Self, StateError> {
        Ok(Self { members: ListImage::of(&body.sessions), generations: body.session_generations })
    }
}

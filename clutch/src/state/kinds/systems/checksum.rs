//! The parts of the checksum for `Local`s, and for what each system has yet to see.
//!
//! Stamps and positions in logs stay out of it, because transient systems affect those.

use super::unread::UnreadDigest;
use super::unseen::UnseenDigest;
use crate::access::Role;
use crate::error::StateError;
use crate::hash::Rules;
use crate::state::checksum::{ListDigest, Part, PartKind, Parts, digest_at};
use crate::state::holder::Holder;
use crate::store::{Store, SystemKey, SystemState, Watched};

#[derive(Default)]
pub(crate) struct SystemDigests(Vec<SystemDigest>);

#[derive(Default)]
struct SystemDigest {
    locals: Vec<ListDigest>,
    unread: Vec<UnreadDigest>,
    unseen: Vec<UnseenDigest>,
}

impl SystemDigests {
    pub(super) fn fold(&mut self, store: &Store, parts: &mut Parts) -> Result<(), StateError> {
        for &id in &store.systems.manifest().stateful {
            let (digest, system) = (digest_at(&mut self.0, id), &store.systems.all[id]);
            digest.fold_locals(system, parts)?;
            digest.fold_unread(system, store, parts)?;
            digest.fold_unseen(system, store, parts);
        }
        Ok(())
    }
}

impl SystemDigest {
    fn fold_locals(&mut self, system: &SystemState, parts: &mut Parts) -> Result<(), StateError> {
        self.locals.resize_with(system.locals.len(), ListDigest::default);
        for (digest, local) in self.locals.iter_mut().zip(&system.locals) {
            let digest = digest
                .of_column(local, &mut parts.digester)
                .map_err(Holder::Local(&system.key).failed(local.ty()))?;
            fold_entry(parts.find_or_add(PartKind::Locals, system.key.name, None), &system.key, &[digest]);
        }
        Ok(())
    }

    fn fold_unread(
        &mut self,
        system: &SystemState,
        store: &Store,
        parts: &mut Parts,
    ) -> Result<(), StateError> {
        self.unread.resize_with(system.cursors.len(), UnreadDigest::default);
        for ((number, cursor), digest) in (0..).zip(&system.cursors).zip(&mut self.unread) {
            let (channel, ty, position) =
                (&store.channels[cursor.channel], cursor.key.subject, cursor.position());
            let missed = channel.marks.start.saturating_sub(position);
            let unread = (channel.log.len() - channel.row(position)) as u64;
            if missed == 0 && unread == 0 {
                continue;
            }
            let overdue = match parts.digester.rules {
                Rules::V1 => 0,
                Rules::Current => {
                    channel.marks.overdue(position, channel.key.backlog(store.channels.backlog))
                }
            };
            let digest = match overdue {
                0 => digest.of_run(store, channel, position, &mut parts.digester),
                _ => digest.of_window(store, channel, position, &mut parts.digester),
            };
            let words = [number, missed, unread, digest.map_err(Holder::Event.failed(ty))?, overdue];
            let kind = if cursor.key.removals { PartKind::Changes } else { PartKind::Events };
            let part = parts.find_or_add(kind, store.names.of(ty), Some(ty));
            fold_entry(part, &system.key, if overdue == 0 { &words[..4] } else { &words });
        }
        Ok(())
    }

    fn fold_unseen(&mut self, system: &SystemState, store: &Store, parts: &mut Parts) {
        self.unseen.resize_with(system.watches.len(), UnseenDigest::default);
        for (watch, digest) in system.watches.iter().zip(&mut self.unseen) {
            let (name, ty) = (store.names.of(watch.ty), Some(watch.ty));
            match watch.of {
                Watched::Component(id) => {
                    let tally = digest.of(id, watch, system.last_run(), store, parts.digester.now);
                    if tally.count > 0 {
                        let filter = if watch.role == Role::Added { u64::MAX } else { u64::MAX - 1 };
                        let part = parts.find_or_add(PartKind::Changes, name, ty);
                        fold_entry(part, &system.key, &[filter, 0, tally.count, tally.sum]);
                    }
                }
                Watched::Resource(id) if store.resources.changed_at(id) > Some(system.last_run()) => {
                    fold_entry(parts.find_or_add(PartKind::Resource, name, ty), &system.key, &[]);
                }
                Watched::Resource(_) => {}
            }
        }
    }
}

fn fold_entry(part: &mut Part, system: &SystemKey, words: &[u64]) {
    let hash = part.hash();
    hash.str(&system.stage);
    hash.str(system.name);
    hash.u32(system.occurrence);
    words.iter().for_each(|&word| hash.u64(word));
}

//! What systems remember, in a save. Systems are matched by key, and their cursors by log.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::image::SystemsImage;
use crate::error::StateError;
use crate::map::{Map, Set};
use crate::state::blocks::{Block, ListImage, Record, Records};
use crate::state::holder::Holder;
use crate::state::save::body::{self, Body, Name};
use crate::state::save::{Loader, Saver, Validation, Verdict, load_column, require};
use crate::store::{
    ChannelKey, Column, Cursor, NEVER, Names, Store, SystemShape, SystemState, Watch, Watched,
};

/// Adds a system that remembers the same things as `shape`, and that no schedule runs.
pub(super) fn add_stand_in(shape: &SystemShape, store: &mut Store) {
    let cursor = |&key| {
        let channel = store.channel(key);
        Cursor::new(channel, &store.channels[channel])
    };
    let cursors = shape.cursors.iter().map(cursor).collect();
    let watch = |&watch: &Watch| match watch.of {
        Watched::Component(_) => Watch { of: Watched::Component(store.component(watch.ty).id), ..watch },
        Watched::Resource(_) => Watch { of: Watched::Resource(store.resources.id(watch.ty)), ..watch },
    };
    let watches = shape.watches.iter().map(watch).collect();
    let locals = shape.locals.iter().map(|&ty| Column::new(ty)).collect();
    store.systems.add_numbered(SystemState {
        locals,
        cursors,
        watches,
        ..SystemState::new(shape.key.clone(), false)
    });
}

pub(super) fn save<'a>(saver: &mut Saver<'a>, body: &mut Body<'a>) -> Result<(), StateError> {
    let store = saver.store;
    for system in store.systems.simulation() {
        let mut locals = Vec::new();
        for local in &system.locals {
            locals.push(saver.values(local.ty(), &[(local.values(), 0..1)], Holder::Local(&system.key))?);
        }
        // A log that nothing was ever sent to is left out, and so are its cursors.
        let cursors = system.cursors.iter().filter(|cursor| store.channels[cursor.channel].end() > 0);
        let has_seen = !system.watches.is_empty() && system.last_run() != NEVER;
        body.systems.push(body::System {
            stage: saver.name(&system.key.stage),
            name: saver.name(system.key.name),
            occurrence: system.key.occurrence,
            seen: if has_seen { saver.rank(system.last_run()) } else { 0 },
            locals,
            cursors: cursors
                .map(|cursor| {
                    (saver.name(store.names.of(cursor.key.subject)), cursor.key.removals, cursor.position())
                })
                .collect(),
        });
    }
    Ok(())
}

pub(super) fn validate(body: &Body<'_>, validation: &mut Validation) -> Verdict {
    let end = |log: &body::Channel<'_>| log.start + log.entries.count;
    let ends: Map<_, _> =
        body.channels.iter().map(|log| ((&body[log.name], log.removals), end(log))).collect();
    let mut keys = Set::default();
    for system in &body.systems {
        let (stage, name) = (validation.name(body, system.stage)?, validation.name(body, system.name)?);
        require!(keys.insert((stage, name, system.occurrence)), "it repeats the system `{name}`");
        system.locals.iter().try_for_each(|local| validation.value(body, local, name))?;
        let mut in_range = true;
        for &(log, removals, position) in &system.cursors {
            in_range &=
                ends.get(&(validation.name(body, log)?, removals)).is_some_and(|&end| position <= end);
        }
        require!(
            in_range && system.seen as usize <= body.systems.len(),
            "the cursors of the system `{name}` are out of range"
        );
    }
    Ok(())
}

/// Whatever the save does not have starts fresh.
pub(super) fn load(body: &Body<'_>, loader: &mut Loader<'_>) -> Result<SystemsImage, StateError> {
    let (store, manifest) = (loader.store, loader.store.systems.manifest());
    let mut unmatched: BTreeMap<_, _> = body
        .systems
        .iter()
        .map(|system| ((&body[system.stage], &body[system.name], system.occurrence), system))
        .collect();
    let (mut locals, mut progress) = (Records::default(), Vec::new());
    for system in &manifest.systems {
        let saved = unmatched.remove(&(&*system.key.stage, system.key.name, system.key.occurrence));
        let record = load_locals(system, saved, body, loader)?;
        if !system.locals.is_empty() {
            locals.insert(system.id, record);
        }
        if system.is_reader() {
            let mut cursors = saved.map_or(Vec::new(), |saved| saved.cursors.clone());
            progress.push(saved.map_or(NEVER, |saved| saved.seen.into()));
            progress.extend(
                system.cursors.iter().map(|&key| take_position(key, &mut cursors, body, &store.names)),
            );
        }
    }
    unmatched
        .into_keys()
        .for_each(|(stage, name, _)| loader.note_dropped(format!("system `{name}` in {stage}")));
    let manifest = Some(Arc::clone(manifest));
    Ok(SystemsImage {
        manifest,
        locals,
        progress: ListImage::of(&progress),
        transient_positions: ListImage::default(),
    })
}

fn load_locals(
    system: &SystemShape,
    saved: Option<&body::System<'_>>,
    body: &Body<'_>,
    loader: &mut Loader<'_>,
) -> Result<Record, StateError> {
    let saved = saved.map_or(&[][..], |saved| &saved.locals);
    let mut lists = Vec::new();
    for (at, &ty) in system.locals.iter().enumerate() {
        lists.push(match saved.get(at) {
            Some(value) => load_column(body, value, ty, Holder::Local(&system.key))?,
            None => {
                let mut block = Block::new(ty);
                block.values.push_default();
                ListImage::loaded(block)
            }
        });
    }
    if saved.len() > lists.len() {
        loader.note_dropped(format!("a `Local` of system {}", system.key));
    }
    Ok(Record::new(lists))
}

/// Uses up the first saved cursor in the log `key`. If none is left, it starts where a new reader would.
fn take_position(
    key: ChannelKey,
    cursors: &mut Vec<(Name, bool, u64)>,
    body: &Body<'_>,
    names: &Names,
) -> u64 {
    let wanted = (names.of(key.subject), key.removals);
    let log = body.channels.iter().find(|log| (&body[log.name], log.removals) == wanted);
    let Some(log) = log.filter(|_| !key.subject.transient) else { return 0 };
    let at = cursors.iter().position(|&(name, removals, _)| (&body[name], removals) == wanted);
    at.map_or(log.window, |at| cursors.remove(at).2)
}

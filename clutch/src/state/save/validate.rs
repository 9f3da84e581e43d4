//! Refuses a save that contradicts itself, in time and memory bounded by its size.
//!
//! A restore trusts its image, and unsafe code trusts the restored store, so everything that those
//! assume about entities, rows and links is checked here.

use std::collections::{HashMap, HashSet};

use super::body::{Body, Rows};
use crate::entity::Entity;
use crate::store::NONE;

/// Far above any real count of ticks or events, and far enough below overflow.
const COUNTER_LIMIT: u64 = 1 << 62;

type Checked<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($cause:tt)*) => {
        if !$condition {
            return Err(format!($($cause)*));
        }
    };
}

pub(super) fn validate(body: &Body<'_>) -> Checked {
    require!(body.tick < COUNTER_LIMIT, "its tick is out of range");
    let alive = entities(body)?;
    components(body, &alive)?;
    hierarchy(body, &alive)?;
    require!(body.resources.is_sorted_by(|a, b| a.0 < b.0), "its resources are repeated or out of order");
    readers(body)?;
    require!(body.sessions.is_sorted_by(|a, b| a < b), "its sessions are repeated or out of order");
    let issued =
        body.sessions.iter().all(|session| u64::from(session.generation()) < body.session_generations);
    require!(
        issued && body.session_generations <= 1 << 32,
        "the generations of its sessions are out of range"
    );
    Ok(())
}

/// The entity that is alive in each slot.
struct Alive(Vec<Option<Entity>>);

impl Alive {
    fn slot(&self, entity: Entity) -> Checked<usize> {
        let slot = entity.index() as usize;
        require!(
            self.0.get(slot) == Some(&Some(entity)),
            "it uses entity {entity}, which is not alive in it"
        );
        Ok(slot)
    }
}

/// Every slot must be exactly one of alive, free, reserved and retired.
fn entities(body: &Body<'_>) -> Checked<Alive> {
    let slots = body.slots();
    require!(slots < NONE as usize, "it has too many entities");
    let alive = || body.tables.iter().flat_map(|table| &table.entities);
    let indices = alive().chain(&body.free).chain(&body.reserved).map(|entity| entity.index());
    let mut used = vec![false; slots];
    for index in indices.chain(body.retired.iter().copied()) {
        require!(
            (index as usize) < slots,
            "it names the entity index {index}, but accounts for only {slots} slots"
        );
        require!(
            !std::mem::replace(&mut used[index as usize], true),
            "it repeats the entity with index {index}"
        );
    }
    let mut by_slot = vec![None; slots];
    alive().for_each(|&entity| by_slot[entity.index() as usize] = Some(entity));
    Ok(Alive(by_slot))
}

fn components(body: &Body<'_>, alive: &Alive) -> Checked {
    let latest = body.systems.len() as u64 + 1;
    for Rows { entities, columns } in body.tables.iter().chain(&body.sparse) {
        require!(!entities.is_empty(), "it has a table or sparse set with no rows");
        require!(
            columns.is_sorted_by(|a, b| a.name < b.name),
            "the columns of a table are repeated or out of order"
        );
        for column in columns {
            let (name, rows) = (column.name, entities.len());
            require!(
                column.values.len() == rows,
                "`{name}` has {} values for {rows} entities",
                column.values.len()
            );
            let in_range = column
                .ticks
                .iter()
                .all(|&(added, changed)| 0 < added && added <= changed && u64::from(changed) <= latest);
            require!(
                in_range && [0, rows].contains(&column.ticks.len()),
                "the change ticks of `{name}` are out of range"
            );
        }
    }
    let mut names: HashSet<_> =
        body.tables.iter().flat_map(|table| &table.columns).map(|column| column.name).collect();
    let mut last_set = vec![usize::MAX; alive.0.len()];
    for (set, Rows { entities, columns }) in body.sparse.iter().enumerate() {
        require!(columns.len() == 1, "a sparse set has {} columns", columns.len());
        require!(names.insert(columns[0].name), "it stores `{}` twice", columns[0].name);
        for &entity in entities {
            require!(
                std::mem::replace(&mut last_set[alive.slot(entity)?], set) != set,
                "it repeats entity {entity} in `{}`",
                columns[0].name
            );
        }
    }
    Ok(())
}

fn hierarchy(body: &Body<'_>, alive: &Alive) -> Checked {
    let mut parents = vec![None; alive.0.len()];
    for (parent, children) in &body.children {
        let parent = alive.slot(*parent)?;
        for &child in children {
            require!(parents[alive.slot(child)?].replace(parent).is_none(), "it links entity {child} twice");
        }
    }
    // Each climb stops at the first slot that any climb has passed; if that was this one, it looped.
    let mut climb_of = vec![None; parents.len()];
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(slot) = next.filter(|&slot| climb_of[slot].is_none()) {
            climb_of[slot] = Some(start);
            next = parents[slot];
        }
        let looped = next.filter(|&slot| climb_of[slot] == Some(start));
        require!(
            looped.is_none(),
            "its hierarchy has a cycle through the entity with index {}",
            looped.unwrap_or(start)
        );
    }
    Ok(())
}

fn readers(body: &Body<'_>) -> Checked {
    let mut ends = HashMap::new();
    for channel in &body.channels {
        let (name, end) = (channel.name, channel.start.saturating_add(channel.entries.len() as u64));
        let in_range = channel.start <= channel.window
            && channel.burst <= channel.trimmed
            && channel.window.max(channel.trimmed) <= end;
        require!(in_range && end < COUNTER_LIMIT, "the positions in the log of `{name}` are out of range");
        require!(ends.insert((name, channel.removals), end).is_none(), "it has two logs of `{name}`");
    }
    let mut keys = HashSet::new();
    for system in &body.systems {
        let name = system.name;
        require!(keys.insert((system.stage, name, system.occurrence)), "it repeats the system `{name}`");
        let in_range = system
            .cursors
            .iter()
            .all(|&(log, removals, position)| ends.get(&(log, removals)).is_some_and(|&end| position <= end));
        require!(
            in_range && system.seen as usize <= body.systems.len(),
            "the cursors of the system `{name}` are out of range"
        );
    }
    Ok(())
}

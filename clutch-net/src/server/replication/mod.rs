//! The server's side of replication.
//!
//! After each tick the work that all replicas share is done once: the entities that any of them sees are encoded
//! where they were written, and each change becomes a delta. A replica that keeps up is sent those deltas as they
//! are. One that falls behind remembers what it has, and later gets the difference from that.
//!
//! | File | Job |
//! |---|---|
//! | `types`, `value` | What is replicated; one encoded value |
//! | `records`, `changes` | The encoded entities and resources; what the last ticks changed in them |
//! | `edges`, `events` | Links and relations; the latest events |
//! | `scene` | Those together: all that the replicas share |
//! | `view` | What the game wants one replica to see |
//! | `recipient`, `writer`, `feed` | What one replica has and lacks; its updates' bytes; when they are sent |

mod changes;
mod edges;
mod events;
mod feed;
mod recipient;
mod records;
mod scene;
mod types;
mod value;
mod view;
mod writer;

use std::collections::BTreeMap;

use clutch::{SessionId, World};
use events::EventLog;
pub(super) use feed::{Progress, Sources, UpdateFeed};
use scene::Scene;
use types::Types;
pub use view::View;

use crate::error_queue::ErrorQueue;

pub(super) struct Replication {
    pub(super) types: Types,
    events: EventLog,
    /// There is none while no replica is connected, so that replication then costs nothing.
    scene: Option<Scene>,
    /// By session. The one with none is for all spectators.
    views: BTreeMap<Option<SessionId>, View>,
}

impl Replication {
    pub(super) fn new(tick: u64) -> Self {
        Self {
            types: Types::default(),
            events: EventLog::starting_at(tick),
            scene: None,
            views: BTreeMap::new(),
        }
    }

    pub(super) fn view(&mut self, session: Option<SessionId>) -> &mut View {
        self.views.entry(session).or_insert_with(View::new)
    }

    /// Keeps the events of the tick that has just run.
    pub(super) fn note_tick(&mut self, world: &World, errors: &mut ErrorQueue) {
        self.events.collect(world, &mut self.types, errors);
    }

    /// Finds what the latest ticks have changed. Every feed must then be advanced, before [`settle`](Self::settle).
    pub(super) fn refresh(&mut self, world: &mut World, has_replicas: bool, errors: &mut ErrorQueue) {
        match has_replicas {
            true => self.scene.get_or_insert_default().refresh(world, &mut self.types, errors),
            false => self.scene = None,
        }
    }

    /// What the feed of a session draws on, unless the replica has come since the last refresh.
    pub(super) fn sources<'a>(
        &'a mut self,
        session: Option<SessionId>,
        world: &'a World,
        errors: &'a mut ErrorQueue,
    ) -> Option<Sources<'a>> {
        let view = self.views.entry(session).or_insert_with(View::new);
        Some(Sources {
            world,
            scene: self.scene.as_mut()?,
            types: &mut self.types,
            events: &self.events,
            view,
            errors,
        })
    }

    /// Stops encoding what only this feed has seen.
    pub(super) fn forget(&mut self, feed: &UpdateFeed) {
        self.scene.iter_mut().for_each(|scene| feed.release(scene));
    }

    /// Forgets what every feed has now taken in, the events before `oldest`, and the views of those who have left.
    pub(super) fn settle(&mut self, world: &World, oldest: u64, stays: impl Fn(SessionId) -> bool) {
        self.scene.iter_mut().for_each(Scene::settle);
        self.events.forget_before(oldest);
        self.views.retain(|session, _| session.is_none_or(&stays));
        self.views.values_mut().for_each(|view| view.settle(world));
    }
}

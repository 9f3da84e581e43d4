//! Following events through rollbacks, so that each is announced once and settled once.
//!
//! A rollback makes *orphans* of all pending events. A tick that then sends an equal event, near enough in
//! time, adopts one. An orphan is cancelled once no tick that could adopt it is left unconfirmed.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};

use clutch::{Error, Event, World, digest_of};
use serde::Serialize;

use crate::error_queue::ErrorQueue;

/// Names one event of one client, from its prediction until it is settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(u64);

/// What has become of an event. Each is `Predicted` once, and then `Confirmed` or `Cancelled` once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The client's world has sent it. Play the sound now.
    Predicted,
    /// The server's world sent it too. Award the achievement now.
    Confirmed,
    /// It did not happen after all, or that can no longer be known.
    Cancelled,
}

/// News of one event, from [`Client::events`](crate::Client::events).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WatchedEvent<E> {
    /// The same in both pieces of news about it.
    pub id: EventId,
    /// What has become of it.
    pub status: Status,
    /// The tick that sent it, as far as is known. A rollback may move it.
    pub tick: u64,
    /// The event.
    pub value: E,
}

/// The watched types.
pub(super) struct Events {
    types: Vec<Box<dyn AnyWatch>>,
    slack: u64,
    next_id: u64,
}

impl Events {
    pub(super) fn new(slack: u32) -> Self {
        Self { types: Vec::new(), slack: slack.into(), next_id: 0 }
    }

    pub(super) fn watch<E: Event + Clone + Serialize>(&mut self) {
        if self.find::<E>().is_none() {
            let watch = Watch::<E> { pending: VecDeque::new(), orphans: BTreeMap::new(), news: Vec::new() };
            self.types.push(Box::new(watch));
        }
    }

    fn find<E: Event>(&self) -> Option<&Watch<E>> {
        self.types.iter().find_map(|watch| (&**watch as &dyn Any).downcast_ref())
    }

    pub(super) fn news<E: Event>(&self) -> &[WatchedEvent<E>] {
        self.find().map_or(&[], |watch| &watch.news)
    }

    pub(super) fn clear_news(&mut self) {
        self.types.iter_mut().for_each(|watch| watch.clear_news());
    }

    /// Takes in the events of the tick that `world` has just run.
    pub(super) fn collect(&mut self, world: &World, errors: &mut ErrorQueue) {
        for watch in &mut self.types {
            errors.note(watch.collect(world, self.slack, &mut self.next_id));
        }
    }

    pub(super) fn roll_back(&mut self) {
        self.types.iter_mut().for_each(|watch| watch.roll_back());
    }

    pub(super) fn confirm(&mut self, tick: u64) {
        self.types.iter_mut().for_each(|watch| watch.confirm(tick));
        self.cancel_before((tick + 1).saturating_sub(self.slack));
    }

    /// Cancels the orphans from before `tick`.
    pub(super) fn cancel_before(&mut self, tick: u64) {
        self.types.iter_mut().for_each(|watch| watch.cancel_before(tick));
    }
}

trait AnyWatch: Any + Send {
    fn clear_news(&mut self);
    fn collect(&mut self, world: &World, slack: u64, next_id: &mut u64) -> Result<(), Error>;
    fn roll_back(&mut self);
    fn confirm(&mut self, tick: u64);
    fn cancel_before(&mut self, tick: u64);
}

/// Orphans are sorted by this, so that the earliest equal one is found at once.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    digest: u64,
    tick: u64,
    id: EventId,
}

struct Watch<E> {
    /// The events of the unconfirmed ticks, in the order in which they were sent.
    pending: VecDeque<(Key, E)>,
    orphans: BTreeMap<Key, E>,
    news: Vec<WatchedEvent<E>>,
}

fn news<E>((Key { tick, id, .. }, value): (Key, E), status: Status) -> WatchedEvent<E> {
    WatchedEvent { id, status, tick, value }
}

impl<E: Event + Clone + Serialize> AnyWatch for Watch<E> {
    fn clear_news(&mut self) {
        self.news.clear();
    }

    fn collect(&mut self, world: &World, slack: u64, next_id: &mut u64) -> Result<(), Error> {
        let tick = world.current_tick() - 1;
        for event in world.events::<E>() {
            let mut key = Key { digest: digest_of(event)?, tick, id: EventId(*next_id) };
            let earliest = Key { tick: tick.saturating_sub(slack), id: EventId(0), ..key };
            match self.orphans.extract_if(earliest..Key { tick: tick + slack, ..key }, |_, _| true).next() {
                Some((orphan, _)) => key.id = orphan.id,
                None => {
                    *next_id += 1;
                    self.news.push(news((key, event.clone()), Status::Predicted));
                }
            }
            self.pending.push_back((key, event.clone()));
        }
        Ok(())
    }

    fn roll_back(&mut self) {
        self.orphans.extend(self.pending.drain(..));
    }

    fn confirm(&mut self, tick: u64) {
        while let Some(event) = self.pending.pop_front_if(|(key, _)| key.tick <= tick) {
            self.news.push(news(event, Status::Confirmed));
        }
    }

    fn cancel_before(&mut self, tick: u64) {
        let start = self.news.len();
        let cancelled = self.orphans.extract_if(.., |key, _| key.tick < tick);
        self.news.extend(cancelled.map(|event| news(event, Status::Cancelled)));
        self.news[start..].sort_by_key(|event| event.id);
    }
}

//! What a client or a replica keeps from one connection to the next.

use std::any::TypeId;

use clutch::{AnyInput, Error, Input, SessionId, World};
use serde::Serialize;

use super::backlog::Backlog;
use super::config::ClientConfig;
use super::outbox::{Outbox, SendRefusal};
use super::stats::ClientStats;
use crate::error_queue::ErrorQueue;
use crate::protocol::message::{Role, Secret};

pub(crate) struct Account {
    pub(crate) config: ClientConfig,
    /// The session that the server has named. It may not have joined yet.
    pub(crate) session: Option<SessionId>,
    /// What the server has given it to come back with.
    pub(super) secret: Option<Secret>,
    /// How many connections it has opened.
    pub(super) attempts: u64,
    pub(crate) backlog: Backlog,
    pub(crate) outbox: Outbox,
    pub(crate) stats: ClientStats,
    pub(crate) errors: ErrorQueue,
}

impl Account {
    pub(crate) fn new(config: ClientConfig) -> Result<Self, Error> {
        config.check()?;
        Ok(Self {
            session: None,
            secret: None,
            attempts: 0,
            backlog: Backlog::new(config.backlog_limit),
            outbox: Outbox::default(),
            stats: ClientStats::default(),
            errors: ErrorQueue::default(),
            config,
        })
    }

    pub(crate) fn send<T: Input>(&mut self, command: T, world: &mut World) -> Result<u64, SendRefusal> {
        const {
            assert!(
                AnyInput::per_tick_of::<T>().is_some(),
                "a `latest_per_session` command is held: use `hold`"
            );
        }
        if self.config.role == Role::Spectator {
            self.stats.dropped_commands += 1;
            return Ok(self.stats.dropped_commands - 1);
        }
        self.outbox.send(command, world, self.config.queue_limit)
    }

    pub(crate) fn hold<T: Input + Serialize>(&mut self, command: T, world: &mut World) {
        const {
            assert!(
                AnyInput::per_tick_of::<T>().is_none(),
                "only a `latest_per_session` command is held: use `send`"
            );
        }
        if self.config.role == Role::Spectator {
            self.stats.dropped_commands += 1;
        } else {
            self.errors.note(self.outbox.hold(command, world));
        }
    }

    pub(crate) fn release<T: Input>(&mut self) {
        self.outbox.release(TypeId::of::<T>());
    }

    pub(crate) fn tick_rate(&self) -> Option<u32> {
        Some(self.outbox.rules?.tick_rate)
    }
}

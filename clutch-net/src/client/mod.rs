//! The client, which runs the server's world ahead of it.
//!
//! | File | Job |
//! |---|---|
//! | `connection`, `clock` | Talking to the server; which tick to be at |
//! | `timeline`, `backlog` | Predicting, confirming, rolling back and loading; the frames that wait for that |
//! | `outbox` | The client's own commands |
//! | `events`, `tracking` | What the game plays and draws |
//! | `config`, `stats` | Limits and counts |

mod backlog;
mod clock;
mod config;
mod connection;
mod events;
mod outbox;
mod stats;
mod timeline;
mod tracking;

use std::any::TypeId;
use std::fmt;
use std::time::Duration;

use clutch::{AnyInput, Component, Diff, Entity, Error, Event, Input, SessionId, World};
pub use config::ClientConfig;
use connection::{Connection, Parts};
pub use events::{EventId, Status, WatchedEvent};
pub use outbox::SendRefusal;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use stats::ClientStats;
use timeline::{Standing, Timeline};
use tracking::Moment;

use crate::close_reason::CloseReason;
use crate::protocol::message::{Role, Secret};
use crate::transport::Transport;

/// Where a [`Client`] stands with its server.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientState {
    /// It is being admitted, or is loading the world, or waits for its session to join.
    Connecting,
    /// It follows the server, as a player or as a spectator. It stays so during a repair.
    Playing,
    /// The connection has ended. The world stays as it was.
    Closed(CloseReason),
}

/// Runs the server's world a little ahead of it, so that the player's own commands show at once.
///
/// Dropping it is like pulling the cable: the session stays until its grace ends. [`close`](Self::close) leaves
/// at once.
pub struct Client {
    world: World,
    config: ClientConfig,
    timeline: Timeline,
    /// After a goodbye it is kept, so that only the client's drop waits for that to arrive.
    connection: Option<Connection>,
    secret: Option<Secret>,
    reconnects: u64,
    state: ClientState,
    session: Option<SessionId>,
    /// The time of the last update with this connection.
    latest: Option<Duration>,
    /// How far the clock is past the world's tick. It only grows, until the world ticks.
    past_tick: f64,
}

impl Client {
    /// Starts to connect. The world must have the server's [`Setup`](clutch::Setup), and may have transient
    /// systems and resources of its own. Its simulation state is replaced by the server's.
    pub fn new(mut world: World, link: impl Transport, config: ClientConfig) -> Result<Self, Error> {
        config.check()?;
        world.apply()?;
        let mut client = Self {
            world,
            timeline: Timeline::new(&config),
            config,
            connection: None,
            secret: None,
            reconnects: 0,
            state: ClientState::Connecting,
            session: None,
            latest: None,
            past_tick: 0.0,
        };
        client.reconnect(link);
        Ok(client)
    }

    /// Sends a command that runs in exactly one tick, and returns its `seq`.
    ///
    /// It shows in the next tick that the client predicts, or later if its type's `per_tick` is used up. While
    /// the client connects, or may [`reconnect`](Self::reconnect), it waits. For a `latest_per_session` type
    /// this does not compile: use [`hold`](Self::hold).
    ///
    /// ```compile_fail,E0080
    /// # use clutch::prelude::*;
    /// # use clutch_net::{Client, ClientConfig, sim::{Conditions, Network}};
    /// # let link = Network::new(0).connect(Conditions::default());
    /// # let mut client = Client::new(World::new(), link, ClientConfig::default()).unwrap();
    /// #[derive(Input, Clone, serde::Serialize, serde::Deserialize)]
    /// #[input(latest_per_session)]
    /// struct Steer(i8);
    ///
    /// client.send(Steer(1));
    /// ```
    pub fn send<T: Input + Serialize + DeserializeOwned>(&mut self, command: T) -> Result<u64, SendRefusal> {
        const {
            assert!(
                AnyInput::per_tick_of::<T>().is_some(),
                "a `latest_per_session` command is held: use `hold`"
            );
        }
        if matches!(&self.state, ClientState::Closed(reason) if !reason.keeps_session()) {
            return Err(SendRefusal::Closed);
        }
        if self.config.role == Role::Spectator {
            self.timeline.stats.dropped_commands += 1;
            return Ok(self.timeline.stats.dropped_commands - 1);
        }
        self.timeline.outbox.send(command, &mut self.world, self.config.queue_limit)
    }

    /// Has a `latest_per_session` command run in every tick, until the next `hold` or
    /// [`release`](Self::release) of its type. Holding an equal value does nothing, so call it in every frame.
    ///
    /// A value that cannot be encoded, or is too large, is the error of the next [`update`](Self::update). For
    /// any other type this does not compile: use [`send`](Self::send).
    ///
    /// ```compile_fail,E0080
    /// # use clutch::prelude::*;
    /// # use clutch_net::{Client, ClientConfig, sim::{Conditions, Network}};
    /// # let link = Network::new(0).connect(Conditions::default());
    /// # let mut client = Client::new(World::new(), link, ClientConfig::default()).unwrap();
    /// #[derive(Input, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Fire;
    ///
    /// client.hold(Fire);
    /// ```
    pub fn hold<T: Input + Serialize + DeserializeOwned>(&mut self, command: T) {
        const {
            assert!(
                AnyInput::per_tick_of::<T>().is_none(),
                "only a `latest_per_session` command is held: use `send`"
            );
        }
        if self.config.role == Role::Spectator {
            self.timeline.stats.dropped_commands += 1;
        } else {
            let held = self.timeline.outbox.hold(command, &mut self.world);
            self.timeline.errors.note(held);
        }
    }

    /// Stops holding the command of this type, if one is held.
    pub fn release<T: Input>(&mut self) {
        self.timeline.outbox.release(TypeId::of::<T>());
    }

    /// Takes in what has arrived, rolls back if it must, runs the ticks that are due at `now`, and sends. Call it
    /// once for each frame that is drawn.
    ///
    /// `now` counts from any fixed start. The end of the connection is no error: see [`state`](Self::state).
    /// A failed tick is one once the server has confirmed it, and the client can go on. If there were several
    /// errors, the following calls return the others.
    pub fn update(&mut self, now: Duration) -> Result<(), Error> {
        let elapsed = self.latest.map_or(Duration::ZERO, |latest| now.saturating_sub(latest));
        let now = *self.latest.insert(self.latest.map_or(now, |latest| latest.max(now)));
        self.timeline.events.clear_news();
        self.timeline.tracking.forget(Moment::BeforeCorrection);
        self.timeline.tracking.forget(Moment::AfterCorrection);
        // What was queued through `world_mut` would keep a snapshot from being taken.
        self.timeline.errors.note(self.world.apply());

        let before = self.world.current_tick();
        if !self.is_closed()
            && let Self { connection: Some(connection), world, timeline, config, secret, .. } = self
        {
            let received = connection.receive(now, elapsed, &mut Parts { world, timeline, config, secret });
            self.close_on(received);
        }
        self.note_join();
        let target = self.target();
        let advanced = self.timeline.advance(&mut self.world, target);
        self.close_on(advanced);
        self.note_join();

        let (tick, is_closed) = (self.world.current_tick(), self.is_closed());
        let past_tick = self.clock().map_or(self.past_tick, |clock| clock - tick as f64);
        self.past_tick = if tick == before { past_tick.max(self.past_tick) } else { past_tick };
        if let Some(connection) = self.connection.as_mut().filter(|_| !is_closed) {
            connection.send(now, tick != before, &mut self.timeline);
            connection.count_traffic(&mut self.timeline);
        } else if self.timeline.known_end() <= tick {
            self.timeline.cancel_events();
        }
        self.timeline.errors.report()
    }

    fn clock(&self) -> Option<f64> {
        self.connection.as_ref()?.clock()
    }

    /// The tick that this update should end at.
    fn target(&self) -> u64 {
        let known = self.timeline.known_end();
        let (Some(clock), Some(rules), ClientState::Playing) =
            (self.clock(), self.timeline.outbox.rules, &self.state)
        else {
            return known;
        };
        match self.timeline.seat() {
            Some(_) => (clock as u64).clamp(known, known + u64::from(self.config.window.min(rules.lead))),
            None => (clock as u64).min(known),
        }
    }

    fn note_join(&mut self) {
        let has_seat = self.timeline.seat().is_some();
        self.session = self.session.or(self.timeline.session.filter(|_| has_seat));
        if self.state == ClientState::Connecting
            && self.timeline.standing == Standing::Following
            && (has_seat || self.config.role == Role::Spectator)
        {
            self.state = ClientState::Playing;
        }
    }

    fn is_closed(&self) -> bool {
        matches!(self.state, ClientState::Closed(_))
    }

    fn close_on(&mut self, outcome: Result<(), CloseReason>) {
        let Some(reason) = outcome.err().filter(|_| !self.is_closed()) else { return };
        if let Some(mut connection) = self.connection.take() {
            // A fault that the client has found will not mend by itself, so the session need not wait for it.
            let is_fault = matches!(reason, CloseReason::BadState(_) | CloseReason::Violation(_));
            let says_goodbye = is_fault || reason == CloseReason::Left;
            if says_goodbye {
                connection.say_goodbye(is_fault.then(|| reason.to_string()).as_deref(), &self.timeline);
            }
            connection.count_traffic(&mut self.timeline);
            self.connection = says_goodbye.then_some(connection);
        }
        self.state = ClientState::Closed(reason);
    }

    /// Goes on over a new link, in any state. Within the server's [`grace`](crate::ServerConfig::grace) the
    /// session is kept, and each command still runs once. If the session has left, the client is closed with
    /// [`CloseReason::SessionEnded`].
    pub fn reconnect(&mut self, link: impl Transport) {
        self.timeline.restart(0);
        let Self { world, timeline, config, secret, .. } = self;
        self.connection = Some(Connection::open(
            Box::new(link),
            self.reconnects,
            &Parts { world, timeline, config, secret },
        ));
        self.reconnects += 1;
        (self.state, self.latest) = (ClientState::Connecting, None);
    }

    /// Leaves at once. Commands that were sent run in the session's last tick, as far as their limits allow.
    /// The next [`update`](Self::update) cancels the events that are not settled.
    pub fn close(&mut self) {
        let (tick, timeline) = (self.world.current_tick().saturating_sub(1), &mut self.timeline);
        if self.state == ClientState::Playing {
            while timeline.outbox.seal(tick, |_| true, &mut timeline.errors) {}
        }
        self.close_on(Err(CloseReason::Left));
    }

    /// Whether it is connecting, playing or closed.
    pub fn state(&self) -> ClientState {
        self.state.clone()
    }

    /// Its session, once that has joined. A spectator has none.
    pub fn session(&self) -> Option<SessionId> {
        self.session
    }

    /// The predicted world. Until the client is first [`Playing`](ClientState::Playing), it may be as it was given.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The predicted world, for transient work. A change to the simulation is undone by a rollback or a repair.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// The latest `current_tick()` at which the world is known to have been the server's, and the checksum there.
    pub fn verified(&self) -> Option<(u64, u64)> {
        self.timeline.verified
    }

    /// The report of the latest desync, once it has been repaired: the first `current_tick()` at which the
    /// checksums differed, and how the client's world differed from the server's a round trip later.
    pub fn take_desync(&mut self) -> Option<(u64, Diff)> {
        self.timeline.desync.take()
    }

    /// What it has counted so far.
    pub fn stats(&self) -> ClientStats {
        self.timeline.stats
    }

    /// Follows the simulation's events of this type through rollbacks, for [`events`](Self::events).
    pub fn watch<E: Event + Clone + Serialize>(&mut self) {
        self.world.register_event::<E>();
        self.timeline.events.watch::<E>();
    }

    /// What the last update learnt about events of this type. Confirmed ones come in the server's order.
    /// A type that was not given to [`watch`](Self::watch) has none.
    pub fn events<E: Event>(&self) -> std::slice::Iter<'_, WatchedEvent<E>> {
        self.timeline.events.news().iter()
    }

    /// Keeps copies of this component for drawing. It costs a copy of each value in each update that ticks, and
    /// two more in each that rolls back.
    pub fn track<C: Component + Clone>(&mut self) {
        self.timeline.tracking.track::<C>();
    }

    /// How much of the time until the next tick has passed, from 0 up to but not including 1. Draw each entity
    /// that far from its [`previous`](Self::previous) value to its present one.
    pub fn alpha(&self) -> f32 {
        (self.past_tick as f32).clamp(0.0, 1.0_f32.next_down())
    }

    /// The server's ticks a second, once it has said.
    pub fn tick_rate(&self) -> Option<u32> {
        Some(self.timeline.outbox.rules?.tick_rate)
    }

    /// Whether the world stands still for want of word from the server, while the client is still `Playing`.
    pub fn is_stalled(&self) -> bool {
        self.state == ClientState::Playing
            && self.clock().is_some_and(|clock| clock >= (self.world.current_tick() + 2) as f64)
    }

    /// An entity's value a tick ago, if the type is [tracked](Self::track) and the entity had one then.
    pub fn previous<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.timeline.tracking.get(Moment::Previous, entity)
    }

    /// The value that the last update's rollback or repair replaced, if it had one and the type is
    /// [tracked](Self::track).
    pub fn before_correction<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.timeline.tracking.get(Moment::BeforeCorrection, entity)
    }

    /// What took the place of [`before_correction`](Self::before_correction), before the update ran any new tick.
    /// The difference between the two is the error to ease out.
    pub fn after_correction<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.timeline.tracking.get(Moment::AfterCorrection, entity)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("state", &self.state)
            .field("session", &self.session)
            .field("tick", &self.world.current_tick())
            .field("verified", &self.timeline.verified)
            .field("stats", &self.timeline.stats)
            .finish_non_exhaustive()
    }
}

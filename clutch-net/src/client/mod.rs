//! The client, which runs the server's world ahead of it.
//!
//! | File | Job |
//! |---|---|
//! | `download` | Getting saves |
//! | `timeline` | Predicting, confirming, rolling back and loading |
//! | `events`, `tracking` | What the game plays and draws |

mod download;
mod events;
mod timeline;
mod tracking;

use std::fmt;
use std::time::Duration;

use clutch::{Component, Diff, Entity, Error, Event, Input, SessionId, World};
use download::{Downloader, Downloads};
pub use events::{EventId, Status, WatchedEvent};
use serde::Serialize;
use serde::de::DeserializeOwned;
use timeline::{Standing, Timeline};
use tracking::Moment;

use crate::protocol::message::{Purpose, Role};
use crate::transport::Transport;
use crate::uplink::{Account, ClientConfig, ClientState, ClientStats, Connection, SendRefusal, Uplink};

/// Runs the server's world a little ahead of it, so that the player's own commands show at once.
///
/// Dropping it is like pulling the cable: the session stays until its grace ends. [`close`](Self::close) leaves
/// at once.
pub struct Client {
    world: World,
    timeline: Timeline,
    uplink: Uplink,
    downloads: Downloads,
    session: Option<SessionId>,
    /// How far the clock is past the world's tick. It only grows, until the world ticks.
    past_tick: f64,
}

impl Client {
    /// Starts to connect. The world must have the server's [`Setup`](clutch::Setup), and may have transient
    /// systems and resources of its own. Its simulation state is replaced by the server's.
    pub fn new(mut world: World, link: impl Transport, config: ClientConfig) -> Result<Self, Error> {
        let mut timeline = Timeline::new(Account::new(config)?);
        world.apply()?;
        let uplink = connect(Box::new(link), &world, &mut timeline.account);
        Ok(Self { world, timeline, uplink, downloads: Downloads::default(), session: None, past_tick: 0.0 })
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
        self.uplink.check_open().and_then(|()| self.timeline.account.send(command, &mut self.world))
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
        self.timeline.account.hold(command, &mut self.world);
    }

    /// Stops holding the command of this type, if one is held.
    pub fn release<T: Input>(&mut self) {
        self.timeline.account.release::<T>();
    }

    /// Takes in what has arrived, rolls back if it must, runs the ticks that are due at `now`, and sends. Call it
    /// once for each frame that is drawn.
    ///
    /// `now` counts from any fixed start. The end of the connection is no error: see [`state`](Self::state).
    /// A failed tick is one once the server has confirmed it, and the client can go on. If there were several
    /// errors, the following calls return the others.
    pub fn update(&mut self, now: Duration) -> Result<(), Error> {
        let Self { world, timeline, uplink, downloads, .. } = self;
        timeline.events.clear_news();
        timeline.tracking.forget(Moment::BeforeCorrection);
        timeline.tracking.forget(Moment::AfterCorrection);
        // What was queued through `world_mut` would keep a snapshot from being taken.
        timeline.account.errors.note(world.apply());

        let (before, known) = (world.current_tick(), timeline.account.backlog.end());
        let now = uplink.receive(now, &mut Downloader { world, timeline, downloads });
        if let Some(connection) = uplink.open() {
            let arrived = Some(timeline.account.backlog.end()).filter(|&end| end != known);
            connection.steer(arrived, &mut timeline.account);
        }
        self.note_join();
        let target = self.target();
        let advanced = self.timeline.advance(&mut self.world, target);
        self.uplink.close_on(advanced, &mut self.timeline.account);
        self.note_join();

        let tick = self.world.current_tick();
        let past_tick = self.uplink.clock().map_or(self.past_tick, |clock| clock - tick as f64);
        self.past_tick = if tick == before { past_tick.max(self.past_tick) } else { past_tick };
        if let Some(connection) = self.uplink.open() {
            if matches!(self.timeline.standing, Standing::Diverged(_)) {
                self.downloads.ask_for_repair(connection);
            }
            connection.send(now, tick != before, &mut self.timeline.account);
        } else if self.timeline.known_end() <= tick {
            self.timeline.cancel_events();
        }
        self.timeline.account.errors.report()
    }

    /// The tick that this update should end at.
    fn target(&self) -> u64 {
        let (known, account) = (self.timeline.known_end(), &self.timeline.account);
        let (Some(clock), Some(rules), ClientState::Playing) =
            (self.uplink.clock(), account.outbox.rules, &self.uplink.state)
        else {
            return known;
        };
        match self.timeline.seat() {
            Some(_) => (clock as u64).clamp(known, known + u64::from(account.config.window.min(rules.lead))),
            None => (clock as u64).min(known),
        }
    }

    fn note_join(&mut self) {
        let (has_seat, account) = (self.timeline.seat().is_some(), &self.timeline.account);
        self.session = self.session.or(account.session.filter(|_| has_seat));
        if self.uplink.state == ClientState::Connecting
            && self.timeline.standing == Standing::Following
            && (has_seat || account.config.role == Role::Spectator)
        {
            self.uplink.state = ClientState::Playing;
        }
    }

    /// Goes on over a new link, in any state. Within the server's [`grace`](crate::ServerConfig::grace) the
    /// session is kept, and each command still runs once. If the session has left, the client is closed with
    /// [`SessionEnded`](crate::CloseReason::SessionEnded).
    pub fn reconnect(&mut self, link: impl Transport) {
        self.timeline.restart(0);
        self.uplink = connect(Box::new(link), &self.world, &mut self.timeline.account);
        self.downloads = Downloads::default();
    }

    /// Leaves at once. Commands that were sent run in the session's last tick, as far as their limits allow.
    /// The next [`update`](Self::update) cancels the events that are not settled.
    pub fn close(&mut self) {
        self.uplink.leave(self.world.current_tick().saturating_sub(1), &mut self.timeline.account);
    }

    /// Whether it is connecting, playing or closed.
    pub fn state(&self) -> ClientState {
        self.uplink.state.clone()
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
        self.timeline.account.stats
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
        self.timeline.account.tick_rate()
    }

    /// Whether the world stands still for want of word from the server, while the client is still `Playing`.
    pub fn is_stalled(&self) -> bool {
        self.uplink.state == ClientState::Playing
            && self.uplink.clock().is_some_and(|clock| clock >= (self.world.current_tick() + 2) as f64)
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

fn connect(link: Box<dyn Transport>, world: &World, account: &mut Account) -> Uplink {
    let purpose = match account.config.role {
        Role::Player => Purpose::Player,
        Role::Spectator => Purpose::Spectator,
    };
    Uplink::new(Connection::open(link, purpose, world.setup().digest(), account))
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("state", &self.uplink.state)
            .field("session", &self.session)
            .field("tick", &self.world.current_tick())
            .field("verified", &self.timeline.verified)
            .field("stats", &self.timeline.account.stats)
            .finish_non_exhaustive()
    }
}

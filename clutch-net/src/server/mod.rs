//! The server, which runs the world and orders all input.
//!
//! | File | Job |
//! |---|---|
//! | `clients`, `admission`, `connection` | The connections: all of them, a new one, and an admitted one |
//! | `frame_feed`, `replication` | What a client is sent; what a replica is sent |
//! | `game`, `player` | The world and its frames; one session's commands |
//! | `saves`, `tape`, `handover` | Saves for clients; the recording; the file that moves a match |
//! | `config`, `stats`, `allowance` | Limits, counts, and rates |

mod admission;
mod allowance;
mod clients;
mod config;
mod connection;
mod frame_feed;
mod game;
mod handover;
mod player;
mod replication;
mod saves;
mod stats;
mod tape;

use std::any::TypeId;
use std::fmt;
use std::io::{Read, Write};
use std::time::Duration;

pub use admission::Request;
use clients::Clients;
use clutch::dynamic::DataType;
use clutch::{
    AnyInput, Component, Error, Event, Inbox, Input, Relation, Resource, SessionId, Snapshot, World,
};
pub use config::ServerConfig;
use connection::Due;
use game::Game;
use player::Player;
pub use replication::View;
use saves::Saves;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use stats::ServerStats;
use tape::Tape;

use crate::close_reason::CloseReason;
use crate::transport::Listener;

/// Runs a world at a fixed rate, on the commands of its clients, and sends them each tick's input and checksum.
/// To replicas it sends what has changed in their views.
///
/// It never waits for a client. Dropping it is like [`close`](Self::close).
pub struct Server {
    game: Game,
    clients: Clients,
    clock: Option<Clock>,
    use_threads: bool,
    is_closed: bool,
}

/// A tick may run this early, so that updates at the tick rate run one each, however their times are rounded.
const EARLY: Duration = Duration::from_micros(100);

struct Clock {
    start: Duration,
    latest: Duration,
    /// The ticks since the start, run or skipped.
    ticks: u64,
}

impl Server {
    /// Takes a world whose state is `Clone` and has serde's traits. Sessions that it has leave in the first tick.
    pub fn new(world: World, listener: impl Listener, config: ServerConfig) -> Result<Self, Error> {
        Self::start(Game::new(world, config)?, Box::new(listener))
    }

    /// Goes on from what [`hand_over`](Self::hand_over) wrote. `setup` is a world with the same systems.
    ///
    /// The clients' sessions stay, with the commands that had arrived, and their grace starts again at the first
    /// update. Those of the inbox leave. Call [`accept`](Self::accept), [`admit`](Self::admit),
    /// [`record`](Self::record) and the rest again. A file that is damaged, or is from another set-up, is refused.
    pub fn resume(
        setup: World,
        mut reader: impl Read,
        listener: impl Listener,
        config: ServerConfig,
    ) -> Result<Self, Error> {
        Self::start(handover::read(setup, &mut reader, config)?, Box::new(listener))
    }

    fn start(mut game: Game, listener: Box<dyn Listener>) -> Result<Self, Error> {
        let use_threads = !listener.is_simulated() && !cfg!(target_family = "wasm");
        // This also refuses state that is not `Clone`, now and not when the first client comes.
        let snapshot = if game.config.replicas_only { Snapshot::default() } else { game.world.snapshot()? };
        let clients = Clients::new(listener, Saves::new(snapshot, use_threads));
        Ok(Self { game, clients, clock: None, use_threads, is_closed: false })
    }

    /// Lets clients send or hold commands of this type. Any other is dropped, and counted.
    pub fn accept<T: Input + Serialize + DeserializeOwned>(&mut self) {
        self.accept_if(|_: &T| true);
    }

    /// Like [`accept`](Self::accept), for the values that pass `test`. If a value that a client holds is
    /// dropped, the one before stays held. A later call for the type replaces this one.
    pub fn accept_if<T: Input + Serialize + DeserializeOwned>(
        &mut self,
        test: impl Fn(&T) -> bool + Send + 'static,
    ) {
        self.game.world.register_input::<T>();
        let test = move |input: &AnyInput| input.downcast_ref().is_some_and(&test);
        self.game.accepted.insert(TypeId::of::<T>(), Box::new(test));
    }

    /// Decides who may connect, and reconnect, before any state is sent. By default everyone may.
    pub fn admit(&mut self, test: impl FnMut(&Request<'_>) -> bool + Send + 'static) {
        self.clients.admit = Box::new(test);
    }

    /// Records a [`Tape`](clutch::Tape) from the present tick on, and finishes any earlier one.
    ///
    /// The tape is flushed as it goes. If the writer fails, `update` says so and the game goes on without it.
    /// A thread does the writing, and ticks wait only for a writer that has stalled for 1,024 of them.
    pub fn record(&mut self, writer: impl Write + Send + 'static) -> Result<(), Error> {
        let tape = Tape::start(Box::new(writer), &mut self.game.world, self.use_threads)?;
        self.game.tape.replace(tape).map_or(Ok(()), Tape::finish)
    }

    /// The `current_tick()` up to which the tape has been flushed, and so would survive a crash of this process.
    pub fn recorded(&self) -> Option<u64> {
        self.game.tape.as_ref().map(|tape| tape.flushed(&self.game.world))
    }

    /// Takes in what has arrived, runs the ticks that are due at `now`, and sends. Call it at least once a tick.
    ///
    /// `now` counts from any fixed start. The first call starts the clock, and runs no tick. It must keep
    /// growing, or clients hear nothing: to pause a game, pause its systems.
    ///
    /// An error, such as that of a failed tick, is returned once all the work is done, and the server can go
    /// on. If there were several, the following calls return the others.
    pub fn update(&mut self, now: Duration) -> Result<(), Error> {
        self.update_with(now, |_, _, _| {})
    }

    /// Like [`update`](Self::update). Between running ticks and sending them to the replicas, it calls `aim` with the
    /// view of each replica's session.
    ///
    /// A view that is changed between two updates is a tick behind the world. Here it is not, so what a tick has
    /// made secret can be hidden before any of it goes out.
    pub fn update_with(
        &mut self,
        now: Duration,
        mut aim: impl FnMut(&World, SessionId, &mut View),
    ) -> Result<(), Error> {
        self.clients.closed.clear();
        if !self.is_closed {
            let clock = self.clock.get_or_insert_with(|| {
                self.game.players.values_mut().for_each(|player| player.last_heard = now);
                Clock { start: now, latest: now, ticks: 0 }
            });
            let elapsed = now.saturating_sub(clock.latest);
            clock.latest += elapsed;
            let (now, game) = (clock.latest, &mut self.game);
            let due = game.config.ticks_in((now - clock.start).saturating_add(EARLY)) - clock.ticks;
            let due = if game.is_handed_over { 0 } else { due };
            let run = due.min(game.config.ticks_in(game.config.catch_up).max(1));
            clock.ticks += due;
            game.stats.skipped_ticks += due - run;

            self.clients.receive(now, elapsed, game);
            let (before, gap) = (game.world.current_tick(), u64::from(game.config.ticks_per_update));
            (0..run).for_each(|_| game.tick(now));
            let due = match game.world.current_tick() {
                tick if tick == before => Due::Nothing,
                tick if tick / gap == before / gap => Due::Frames,
                _ => Due::Updates,
            };
            if due == Due::Updates {
                for (&session, _) in game.players.iter().filter(|(_, player)| player.is_replica) {
                    aim(&game.world, session, game.replication.view(Some(session)));
                }
            }
            self.clients.send(now, due, game);
        }
        self.game.errors.report()
    }

    /// The world, as the latest tick left it.
    pub fn world(&self) -> &World {
        &self.game.world
    }

    /// The world, for transient work. To change the simulation, send a command through the
    /// [`inbox`](Self::inbox): any other change makes every client desync, and spoils the tape.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.game.world
    }

    /// The world's checksum after the latest tick.
    pub fn checksum(&self) -> u64 {
        self.game.checksum
    }

    /// The sessions in the world, in order. Those within their grace, and those of the inbox, are among them.
    /// It is a copy, so a loop over it can [`kick`](Self::kick).
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = SessionId> + Clone + use<> {
        Vec::from_iter(self.game.world.sessions()).into_iter()
    }

    /// Where the server's own bots and operators connect. What they send needs no [`accept`](Self::accept), and
    /// reaches the clients like any command. Leave the draining to the server.
    pub fn inbox(&self) -> &Inbox {
        &self.game.inbox
    }

    /// Closes a client, and has its session leave in the next tick. It gives `false` if no client has that
    /// session. One of the inbox's leaves when it is dropped.
    pub fn kick(&mut self, session: SessionId) -> bool {
        self.kick_because(session, "")
    }

    /// Like [`kick`](Self::kick), and the client is told why.
    pub fn kick_because(&mut self, session: SessionId, why: impl Into<String>) -> bool {
        self.clients.remove(session, CloseReason::Kicked(why.into()), &mut self.game)
    }

    /// The token that a session's client joined with, until it leaves. It tells whose session it is.
    pub fn token(&self, session: SessionId) -> Option<&[u8]> {
        Some(&self.game.players.get(&session)?.token)
    }

    /// Whether a session's client has been heard within the [`lapse`](ServerConfig::lapse), and is connected.
    pub fn is_present(&self, session: SessionId) -> bool {
        let silence =
            |player: &Player| self.clock.as_ref().map(|clock| clock.latest.saturating_sub(player.last_heard));
        let silence = self.game.players.get(&session).and_then(silence);
        silence.is_some_and(|silence| silence <= self.game.config.lapse) && self.clients.is_connected(session)
    }

    /// The connections that ended in the last update or since, each with its session if it had one. For logs.
    pub fn closed(&self) -> impl ExactSizeIterator<Item = (Option<SessionId>, &CloseReason)> {
        self.clients.closed.iter().map(|(session, reason)| (*session, reason))
    }

    /// What it has counted so far.
    pub fn stats(&self) -> ServerStats {
        ServerStats { connections: self.clients.len(), ..self.game.stats }
    }

    /// Writes the world and the sessions for [`resume`](Self::resume), and stops the ticks for good.
    ///
    /// Keep calling [`update`](Self::update), so that the clients wait, and then [`redirect`](Self::redirect)
    /// them. What they send meanwhile runs on the new server. What waits in the [`inbox`](Self::inbox) never
    /// does. **The file holds the secrets and the tokens of all sessions.**
    ///
    /// After an error nothing has changed: the game goes on, and this can be called again. It can be after a success
    /// too, and writes the same match, so see to it that only one file is resumed. The writer is flushed, not synced.
    pub fn hand_over(&mut self, mut writer: impl Write) -> Result<(), Error> {
        self.game.errors.note(self.game.world.apply());
        handover::write(&mut self.game, &mut writer)?;
        self.game.is_handed_over = true;
        Ok(())
    }

    /// Sends each client the last ticks, and closes it with [`CloseReason::Redirected`]. Those that arrive later
    /// are told the same, for as long as this server is updated. No session leaves because of it.
    pub fn redirect(&mut self, address: &str) {
        self.clients.redirect(address, &mut self.game);
    }

    /// Stops for good: sends the last ticks, closes every client, and finishes the tape. The error is the tape's.
    pub fn close(&mut self) -> Result<(), Error> {
        self.is_closed = true;
        self.clients.close_all(&mut self.game);
        self.game.tape.take().map_or(Ok(()), Tape::finish)
    }
}

/// # Replication
///
/// Only the types that are named here reach a [`Replica`](crate::Replica). A value that cannot be encoded is an
/// error of [`update`](Self::update), and the replicas keep the one before. A transient type does not compile:
///
/// ```compile_fail,E0080
/// # use clutch::prelude::*;
/// # use clutch_net::{Server, ServerConfig, sim::Network};
/// # let mut server = Server::new(World::new(), Network::new(0).listen(), ServerConfig::default()).unwrap();
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// #[component(transient)]
/// struct Sprite(u32);
///
/// server.replicate::<Sprite>();
/// ```
impl Server {
    /// Sends a component to the replicas that see its entity.
    pub fn replicate<C: Component + Serialize + DeserializeOwned>(&mut self) {
        const { expect_state(DataType::component::<C>()) }
        self.game.replication.types.add_component::<C>();
    }

    /// Sends a resource to every replica.
    pub fn replicate_resource<R: Resource + Serialize + DeserializeOwned>(&mut self) {
        const { expect_state(DataType::resource::<R>()) }
        self.game.replication.types.add_resource::<R>();
    }

    /// Sends the events of a type to every replica, once each and in order.
    pub fn replicate_event<E: Event + Serialize + DeserializeOwned>(&mut self) {
        const { expect_state(DataType::event::<E>()) }
        self.game.replication.types.add_event::<E>();
    }

    /// Sends the edges of a relation to the replicas that see both of their ends. Links are always sent so.
    pub fn replicate_relation<R: Relation + Serialize + DeserializeOwned>(&mut self) {
        self.game.replication.types.add_relation::<R>();
    }

    /// What a session is shown, until it leaves. For one that has no replica, it has no effect.
    pub fn view(&mut self, session: SessionId) -> &mut View {
        self.game.replication.view(Some(session))
    }

    /// What the replicas that [spectate](crate::ClientConfig::spectate) are shown. They share one view.
    pub fn spectator_view(&mut self) -> &mut View {
        self.game.replication.view(None)
    }
}

const fn expect_state(ty: DataType) {
    assert!(!ty.is_transient(), "a transient type is each machine's own, and cannot be replicated");
}

impl Drop for Server {
    fn drop(&mut self) {
        // After a panic the tape stays unfinished, which tells its reader so. Nobody is left to hear of an error.
        if !std::thread::panicking() {
            let _ = self.close();
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("tick", &self.game.world.current_tick())
            .field("stats", &self.stats())
            .finish_non_exhaustive()
    }
}

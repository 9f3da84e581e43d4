//! The replica, which holds what the server shows it.
//!
//! | File | Job |
//! |---|---|
//! | `reader`, `apply` | Decoding an update; making its changes |
//! | `edge_order` | The order in which its edges are quickest to make |
//! | `held`, `meter` | The bytes that deltas refer to; the limit on memory |
//! | `history` | Earlier values, for drawing |

mod apply;
mod edge_order;
mod held;
mod history;
mod meter;
mod reader;

use std::fmt;
use std::time::Duration;

use apply::Applier;
use clutch::dynamic::Mirror;
use clutch::{Component, Entity, Error, Input, SessionId, World};
use held::Held;
use history::History;
use meter::Charge;
use reader::Reader;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::close_reason::{CloseReason, violation};
use crate::protocol::message::{Purpose, Role, ToClient};
use crate::transport::Transport;
use crate::uplink::{
    Account, ClientConfig, ClientState, ClientStats, Connection, Follower, SendRefusal, Uplink, out_of_turn,
};

/// Once the updates in one call have decoded about this many bytes, the others wait for the next.
const WORK_LIMIT: usize = 256 << 20;

/// Holds the entities that the server [shows](crate::View) it, under the server's own handles. It runs no simulation.
///
/// It joins, sends commands, reconnects and leaves as a [`Client`](crate::Client) does.
///
/// ```standalone_crate
/// use std::time::Duration;
///
/// use clutch::prelude::*;
/// use clutch_net::sim::{Conditions, Network};
/// use clutch_net::{ClientConfig, Replica, Server, ServerConfig};
///
/// #[derive(Component, serde::Serialize, serde::Deserialize)]
/// struct Card(u8);
///
/// let (network, mut world) = (Network::new(7), World::new());
/// let (mine, theirs) = (world.spawn(Card(3)), world.spawn(Card(12)));
/// let mut server = Server::new(world, network.listen(), ServerConfig::default().replicas_only())?;
/// server.replicate::<Card>();
///
/// let mut replica = Replica::new(World::new(), network.connect(Conditions::default()), ClientConfig::default())?;
/// for frame in 0..10 {
///     let now = Duration::from_secs(frame) / 60;
///     network.advance(now);
///     server.update_with(now, |_, _, view| _ = view.show(mine))?;
///     replica.update(now)?;
/// }
/// assert_eq!(replica.world().get::<Card>(mine)?.0, 3);
/// assert!(!replica.world().contains(theirs));
/// # Ok::<(), clutch::Error>(())
/// ```
pub struct Replica {
    world: World,
    account: Account,
    uplink: Uplink,
    held: Held,
    history: History,
    meter: Charge,
    reader: Reader,
    /// The parts of an update whose last part has yet to come.
    parts: Vec<u8>,
    session: Option<SessionId>,
    /// The `current_tick()` of the last update, whole or not.
    latest_tick: Option<u64>,
    is_current: bool,
    /// The first of its commands that had not run, by the last update and by the last whole one.
    next_seq: u64,
    whole_next_seq: u64,
    /// The moment that is drawn, in ticks, and the time of the update that chose it.
    drawn: f64,
    drawn_at: Duration,
    /// When it last had something to send, and whether it has had an update since.
    last_news: Option<Duration>,
    owes_ack: bool,
}

impl Replica {
    /// Starts to connect. The world needs none of the server's systems, and may have hooks, observers and transient
    /// systems of its own. It loses its entities, and becomes a [`Mirror`] that knows
    /// [all the program's types](World::register_all).
    pub fn new(mut world: World, link: impl Transport, config: ClientConfig) -> Result<Self, Error> {
        let meter = Charge::with_limit(config.replica_limit);
        let mut account = Account::new(config)?;
        world.apply()?;
        world.register_all();
        Mirror::of(&mut world).set_tick(0);
        Ok(Self {
            world,
            uplink: connect(Box::new(link), None, &mut account),
            account,
            held: Held::new(meter.empty()),
            history: History::new(meter.limit() / 4),
            reader: Reader::new(meter.empty()),
            meter,
            parts: Vec::new(),
            session: None,
            latest_tick: None,
            is_current: false,
            next_seq: 0,
            whole_next_seq: 0,
            drawn: 0.0,
            drawn_at: Duration::ZERO,
            last_news: None,
            owes_ack: false,
        })
    }

    /// Like [`Client::send`](crate::Client::send). The command runs in the server's next tick after it arrives, and
    /// its `client_tick` is the replica's [`tick`](Self::tick) when it goes out.
    pub fn send<T: Input + Serialize + DeserializeOwned>(&mut self, command: T) -> Result<u64, SendRefusal> {
        self.uplink.check_open().and_then(|()| self.account.send(command, &mut self.world))
    }

    /// Like [`Client::hold`](crate::Client::hold).
    pub fn hold<T: Input + Serialize + DeserializeOwned>(&mut self, command: T) {
        self.account.hold(command, &mut self.world);
    }

    /// Stops holding the command of this type, if one is held.
    pub fn release<T: Input>(&mut self) {
        self.account.release::<T>();
    }

    /// Takes in what has arrived, changes the world, and sends. Call it once for each frame that is drawn.
    ///
    /// `now` counts from any fixed start. The end of the connection is no error: see [`state`](Self::state). The
    /// failure of a hook's command or of an observer is one, and the replica can go on.
    pub fn update(&mut self, now: Duration) -> Result<(), Error> {
        self.account.errors.note(self.world.apply());
        Mirror::of(&mut self.world).begin_frame();
        let (before, is_waiting) = (self.latest_tick, self.uplink.state == ClientState::Connecting);
        let now = self.uplink.receive(now, &mut Listener { account: &mut self.account, is_waiting });
        if let Err(reason) = self.apply_updates() {
            self.account.backlog.restart(0);
            self.uplink.close_on(Err(reason), &mut self.account);
        }
        let has_joined = self.account.session.is_some() || self.account.config.role == Role::Spectator;
        if self.uplink.state == ClientState::Connecting && self.reader.has_begun() && has_joined {
            (self.uplink.state, self.session) = (ClientState::Playing, self.account.session);
        }
        if let Some(connection) = self.uplink.open() {
            connection.steer(self.latest_tick.filter(|_| self.latest_tick != before), &mut self.account);
        }
        self.move_drawing_on(now);
        self.send_news(now);
        self.account.errors.report()
    }

    fn apply_updates(&mut self) -> Result<(), CloseReason> {
        let (mut work, limit) = (0, self.account.config.backlog_limit);
        while work < WORK_LIMIT
            && let Some(record) = self.account.backlog.pop()
        {
            let Some((&more, part)) = record.split_first() else {
                return Err(violation("an update is empty"));
            };
            if self.parts.len() + part.len() > limit {
                return Err(violation(format!(
                    "an update has over {limit} bytes; see `ClientConfig::backlog_limit`"
                )));
            }
            self.parts.extend_from_slice(part);
            if more == 0 {
                let bytes = std::mem::take(&mut self.parts);
                work = work.saturating_add(match self.reader.has_begun() {
                    true => self.apply_update(&bytes)?,
                    false => self.meter.empty().while_replacing(|| self.apply_update(&bytes))?,
                });
            }
        }
        Ok(())
    }

    fn apply_update(&mut self, bytes: &[u8]) -> Result<usize, CloseReason> {
        let update = self.reader.read(bytes, &mut self.held, &self.world)?;
        let (tick, is_first, is_whole) = (update.tick, update.is_first, update.is_whole);
        let stats = &mut self.account.stats;
        stats.ticks_passed_over = stats.ticks_passed_over.saturating_add(update.passed_over);
        if let Some((next_seq, dropped)) = update.commands {
            self.account.outbox.confirm(next_seq)?;
            (self.next_seq, stats.dropped_commands) = (next_seq, dropped);
        }

        self.is_current = false;
        if Some(tick) < self.latest_tick {
            self.history.clear();
        }
        let Self { world, held, history, meter, .. } = self;
        let work = Applier { world, held, history, meter }.apply(update)?;
        (self.latest_tick, self.is_current, self.owes_ack) = (Some(tick), is_whole, true);
        if is_whole || is_first {
            self.history.whole_tick = tick;
        }
        if is_whole {
            Mirror::of(&mut self.world).set_tick(tick);
            self.whole_next_seq = self.next_seq;
        }
        self.account.errors.note(self.world.apply());
        Ok(work)
    }

    fn move_drawing_on(&mut self, now: Duration) {
        let rate = f64::from(self.account.tick_rate().unwrap_or(0));
        let delay = self.account.config.drawing_delay.as_secs_f64() * rate;
        let elapsed = now.saturating_sub(std::mem::replace(&mut self.drawn_at, now)).as_secs_f64() * rate;
        // Between connections there is no clock to follow, and what has arrived is drawn to its end.
        self.drawn = self.uplink.clock().map_or(self.drawn + elapsed, |clock| clock - delay);
        self.history.forget_until(self.drawn as u64);
    }

    /// However often it is updated, it sends no more than twice a tick.
    fn send_news(&mut self, now: Duration) {
        let (pause, tick) = (Duration::from_millis(500) / self.account.tick_rate().unwrap_or(1), self.tick());
        let (account, mut has_news) = (&mut self.account, false);
        if self.last_news.is_none_or(|last| now.saturating_sub(last) >= pause) {
            let sealed = account.outbox.log.end();
            if self.uplink.state == ClientState::Playing {
                account.outbox.seal_all(tick, &mut account.errors);
            }
            has_news = std::mem::take(&mut self.owes_ack) || account.outbox.log.end() > sealed;
            self.last_news = has_news.then_some(now);
        }
        self.uplink.open().into_iter().for_each(|connection| connection.send(now, has_news, account));
    }

    /// Like [`Client::reconnect`](crate::Client::reconnect). The world stays as it is until the server's first update,
    /// and an entity that is in that keeps its transient components.
    pub fn reconnect(&mut self, link: impl Transport) {
        self.account.backlog.restart(0);
        (self.reader, self.parts, self.last_news) = (Reader::new(self.meter.empty()), Vec::new(), None);
        self.uplink = connect(Box::new(link), self.latest_tick, &mut self.account);
    }

    /// Leaves at once. Commands that were sent run in the session's last tick, as far as their limits allow.
    pub fn close(&mut self) {
        self.uplink.leave(self.world.current_tick(), &mut self.account);
    }

    /// Whether it is connecting, playing or closed. It is `Playing` from its first update on.
    pub fn state(&self) -> ClientState {
        self.uplink.state.clone()
    }

    /// Its session, once that has joined. A spectator has none.
    pub fn session(&self) -> Option<SessionId> {
        self.session
    }

    /// What it has been shown. [`World::events`] has the events of the last [`update`](Self::update).
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The world, for transient work. It is a [`Mirror`], so it cannot spawn or tick. Leave the rest alone: a value that
    /// is changed here stays wrong until the server changes it, and a despawn can close the replica.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// The server's `current_tick()` at the last update that was whole, or 0. The world has it too.
    pub fn tick(&self) -> u64 {
        self.world.current_tick()
    }

    /// Whether the world is exactly the server's view at [`tick`](Self::tick). It is not while entities wait for the
    /// [`budget`](crate::ServerConfig::budget): each is then whole, but some are of later ticks.
    pub fn is_current(&self) -> bool {
        self.is_current
    }

    /// The `seq` of the last of its commands that the server had run by [`tick`](Self::tick). A dropped one counts as
    /// run. Each change of what is held takes a number too, so compare with `>=`.
    pub fn applied_seq(&self) -> Option<u64> {
        self.whole_next_seq.checked_sub(1)
    }

    /// What it has counted so far.
    pub fn stats(&self) -> ClientStats {
        self.account.stats
    }

    /// The server's ticks a second, once it has said.
    pub fn tick_rate(&self) -> Option<u32> {
        self.account.tick_rate()
    }

    /// Keeps the earlier values of this component, for [`between`](Self::between). It costs a copy of each that changes.
    pub fn track<C: Component + Clone>(&mut self) {
        self.history.track::<C>();
    }

    /// An entity's values before and after the moment to draw, and how far that is from the first to the second: from 0
    /// up to but not including 1. The moment is the [`drawing_delay`](ClientConfig::drawing_delay) behind the updates.
    ///
    /// If the value stands still then, both are the same. It is `None` if the type is not [tracked](Self::track), or
    /// the entity has no such component now.
    pub fn between<C: Component>(&self, entity: Entity) -> Option<(&C, &C, f32)> {
        self.history.between(entity, self.drawn, &self.world)
    }
}

fn connect(link: Box<dyn Transport>, events_from: Option<u64>, account: &mut Account) -> Uplink {
    Uplink::new(Connection::open(
        link,
        Purpose::Replica { role: account.config.role, events_from },
        0,
        account,
    ))
}

/// All that a replica needs comes in the server's log.
struct Listener<'a> {
    account: &'a mut Account,
    is_waiting: bool,
}

impl Follower for Listener<'_> {
    fn account(&mut self) -> &mut Account {
        self.account
    }

    fn on_message(&mut self, _: ToClient<'_>, _: &mut Connection) -> Result<(), CloseReason> {
        Err(out_of_turn())
    }

    fn is_waiting(&self) -> bool {
        self.is_waiting
    }
}

impl fmt::Debug for Replica {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replica")
            .field("state", &self.uplink.state)
            .field("session", &self.session)
            .field("tick", &self.tick())
            .field("is_current", &self.is_current)
            .field("entities", &self.world.len())
            .field("stats", &self.account.stats)
            .finish_non_exhaustive()
    }
}

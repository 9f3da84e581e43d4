//! Players inside the test. They send a command in every tick's time, whatever the servers are doing.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clutch::prelude::*;
use clutch_net::quic::{self, Fingerprint, Trust};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Replica};

use crate::game::{self, Act, Direction, Hero, Phase, TICKS_PER_SECOND};
use crate::process::wait_until;

pub struct Party {
    players: Vec<Player>,
    pin: Fingerprint,
    start: Instant,
    /// When the next commands are due. With `None` no more are sent.
    next_command: Option<Duration>,
}

/// A client that predicts, or a replica.
enum Peer {
    Client(Box<Client>),
    Replica(Box<Replica>),
}

/// Calls a method that both have.
macro_rules! on {
    ($peer:expr, $($call:tt)*) => {
        match $peer {
            Peer::Client(client) => client.$($call)*,
            Peer::Replica(replica) => replica.$($call)*,
        }
    };
}

impl Peer {
    /// The latest `current_tick()` that it has from a server.
    fn confirmed(&self) -> u64 {
        match self {
            Self::Client(client) => client.verified().map_or(0, |(tick, _)| tick),
            Self::Replica(replica) => replica.tick(),
        }
    }
}

struct Player {
    client: Peer,
    /// The first that it was given.
    session: Option<SessionId>,
    /// Of the server that it was last sent to.
    address: String,
    sent: Vec<(u64, Act)>,
    /// How many of those it sent between two servers.
    sent_on_the_way: usize,
}

impl Party {
    /// Joins with a replica as the last player, and plays until the quest is under way.
    pub fn join(count: usize, address: &str, pin: Fingerprint) -> Self {
        let players = Vec::from_iter((1..=count).map(|number| {
            let link = quic::connect(address, Trust::Pinned(pin)).unwrap();
            let config = ClientConfig::default();
            let client = match number < count {
                true => Peer::Client(Client::new(game::new_setup().unwrap(), link, config).unwrap().into()),
                false => Peer::Replica(Replica::new(World::new(), link, config).unwrap().into()),
            };
            Player { client, session: None, address: address.into(), sent: Vec::new(), sent_on_the_way: 0 }
        }));
        let mut party = Self { players, pin, start: Instant::now(), next_command: Some(Duration::ZERO) };
        party.play_on(address);
        party.play_until(|party| party.world().resource::<Phase>().is_ok_and(|phase| *phase == Phase::Play));
        party
    }

    /// The world as the first player sees it.
    pub fn world(&self) -> &World {
        on!(&self.players[0].client, world())
    }

    /// The latest tick that the first player has from a server.
    #[cfg(feature = "agones")]
    pub fn verified(&self) -> u64 {
        self.players[0].client.confirmed()
    }

    #[track_caller]
    pub fn play_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        wait_until(|| {
            let now = self.start.elapsed();
            let is_due = self.next_command.is_some_and(|due| now >= due);
            if is_due {
                self.next_command = Some(now + Duration::from_secs(1) / TICKS_PER_SECOND as u32);
            }
            self.players.iter_mut().for_each(|player| player.update(now, is_due, self.pin));
            is_done(self)
        });
    }

    /// Plays until everyone is on the server at `address`, and has verified half a second there.
    #[track_caller]
    pub fn play_on(&mut self, address: &str) {
        let has_arrived = |player: &Player| {
            player.address == address && on!(&player.client, state()) == ClientState::Playing
        };
        self.play_until(|party| party.players.iter().all(has_arrived));
        self.verify_ahead(TICKS_PER_SECOND / 2);
    }

    /// Plays until the server has run this many ticks beyond what anyone has predicted.
    #[track_caller]
    pub fn verify_ahead(&mut self, ticks: u64) {
        let predicted =
            self.players.iter().map(|player| on!(&player.client, world()).current_tick()).max().unwrap();
        let has_verified = |player: &Player| player.client.confirmed() >= predicted + ticks;
        self.play_until(|party| party.players.iter().all(has_verified));
    }

    /// Sends nothing more, and gives what was sent the time to run.
    pub fn settle(&mut self) {
        self.next_command = None;
        self.verify_ahead(TICKS_PER_SECOND / 2);
    }

    /// Plays until the server has shut down.
    pub fn play_out(&mut self) {
        let is_out =
            |player: &Player| on!(&player.client, state()) == ClientState::Closed(CloseReason::ShutDown);
        self.play_until(|party| party.players.iter().all(is_out));
    }

    /// Checks the tapes of the servers that the game has been on, in order: that they make up one game, in
    /// which nobody left, and that every command is in it once and in order.
    pub fn audit(&self, tapes: &[PathBuf]) {
        let tapes = Vec::from_iter(tapes.iter().map(|path| Tape::read(File::open(path).unwrap()).unwrap()));
        let (mut inputs, mut end, mut party) = (Vec::new(), None, Vec::new());
        for tape in &tapes {
            let (mut world, ticks) = (game::new_setup().unwrap(), tape.ticks());
            tape.seek(&mut world, ticks.start).unwrap();
            assert!(
                end.is_none_or(|end| end == (ticks.start, world.checksum().unwrap())),
                "the tapes do not meet"
            );
            tape.verify(&mut world).unwrap();
            (end, party) = (Some((ticks.end, world.checksum().unwrap())), heroes(&world));

            let of_tape = Vec::from_iter(ticks.map(|tick| tape.input(tick).unwrap()));
            assert!(tape.is_finished() && of_tape.iter().any(|input| !input.batch::<Act>().is_empty()));
            inputs.extend(of_tape);
        }
        assert_eq!(inputs.iter().flat_map(TickInput::joins).count(), self.players.len());
        assert_eq!(inputs.iter().flat_map(TickInput::leaves).count(), 0);

        for Player { client, session, sent, sent_on_the_way, .. } in &self.players {
            let ran = inputs.iter().flat_map(|input| input.batch::<Act>().for_session(session.unwrap()));
            assert_eq!(&Vec::from_iter(ran.map(|act| (act.seq, act.value))), sent);
            assert!(*sent_on_the_way >= tapes.len() - 1);
            match client {
                Peer::Client(client) => assert_eq!((client.stats().desyncs, client.verified()), (0, end)),
                Peer::Replica(replica) => {
                    assert_eq!(
                        (replica.is_current(), Some(replica.tick())),
                        (true, end.map(|(tick, _)| tick))
                    );
                    assert_eq!(replica.applied_seq(), sent.last().map(|&(seq, _)| seq));
                    assert_eq!(
                        (&heroes(replica.world()), replica.world().len()),
                        (&party, self.players.len())
                    );
                }
            }
        }
    }
}

fn heroes(world: &World) -> Vec<(Entity, SessionId)> {
    let mut heroes =
        Vec::from_iter(world.query::<(Entity, &Hero)>().iter().map(|(entity, hero)| (entity, hero.session)));
    heroes.sort_unstable();
    heroes
}

impl Player {
    fn update(&mut self, now: Duration, is_due: bool, pin: Fingerprint) {
        on!(&mut self.client, update(now)).unwrap();
        match on!(&self.client, state()) {
            ClientState::Playing => {
                self.session = self.session.or(on!(&self.client, session()));
                assert_eq!(on!(&self.client, session()), self.session);
            }
            ClientState::Closed(CloseReason::Redirected(address)) => {
                if self.session.is_some() {
                    self.send();
                    self.sent_on_the_way += 1;
                }
                on!(&mut self.client, reconnect(quic::connect(&address, Trust::Pinned(pin)).unwrap()));
                self.address = address;
            }
            ClientState::Closed(reason) => return assert_eq!(reason, CloseReason::ShutDown),
            _ => {}
        }
        if is_due && self.session.is_some() {
            self.send();
        }
    }

    /// It paces about, which keeps it in the first room and so alive.
    fn send(&mut self) {
        let acts = [Act::Ready, Act::Walk(Direction::Left), Act::Shoot, Act::Walk(Direction::Right)];
        let act = acts[self.sent.len() % acts.len()];
        self.sent.push((on!(&mut self.client, send(act)).unwrap(), act));
    }
}

//! A server and its clients on a simulated network, stepped together 60 times a second.

use std::time::Duration;

use clutch::prelude::*;
use clutch_net::sim::{Conditions, LinkId, Network};
use clutch_net::{Client, ClientConfig, ClientState, Server, ServerConfig, WatchedEvent};

use super::game::{self, Sound};
use super::referee::Referee;

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A round trip of 100 ms.
pub fn distant() -> Conditions {
    Conditions::default().delay(ms(50))
}

pub struct Peer {
    pub client: Client,
    pub link: LinkId,
    /// All the news of sounds that it has had.
    pub sounds: Vec<WatchedEvent<Sound>>,
    /// While this is set, it is not updated.
    pub is_suspended: bool,
}

pub struct Rig {
    pub network: Network,
    pub server: Server,
    pub referee: Referee,
    pub peers: Vec<Peer>,
    /// What the updates have returned: a client's with its index, and the server's with none.
    pub errors: Vec<(Option<usize>, clutch::Error)>,
    pub frame: u32,
}

impl Rig {
    pub fn new(config: ServerConfig) -> Self {
        Self::with_game(game::new_game, config)
    }

    pub fn with_game(new_game: impl Fn() -> World, config: ServerConfig) -> Self {
        let (network, mut world) = (Network::new(1), new_game());
        let referee = Referee::new(new_game(), &mut world);
        let mut server = Server::new(world, network.listen(), config).expect("the settings are valid");
        game::accept_commands(&mut server);
        Self { network, server, referee, peers: Vec::new(), errors: Vec::new(), frame: 0 }
    }

    /// Drops the server, and has a new one go on from a handover.
    pub fn resume(&mut self, file: &[u8], config: ServerConfig) {
        let mut setup = game::new_setup();
        Referee::prepare(&mut setup);
        self.server = Server::resume(setup, file, self.network.listen(), config).expect("the file is whole");
        game::accept_commands(&mut self.server);
    }

    /// Adds a client, and gives its index.
    pub fn connect_with(&mut self, world: World, conditions: Conditions, config: ClientConfig) -> usize {
        let link = self.network.connect(conditions);
        let (id, mut client) = (link.id(), Client::new(world, link, config).expect("the settings are valid"));
        client.watch::<Sound>();
        self.peers.push(Peer { client, link: id, sounds: Vec::new(), is_suspended: false });
        self.peers.len() - 1
    }

    pub fn connect(&mut self, conditions: Conditions, config: ClientConfig) -> usize {
        self.connect_with(game::new_setup(), conditions, config)
    }

    /// Adds a player, and runs until its clock has settled.
    pub fn join(&mut self, conditions: Conditions) -> usize {
        let peer = self.connect(conditions, ClientConfig::default());
        self.run_until(600, |rig| rig.peers[peer].client.state() == ClientState::Playing);
        self.run(30);
        peer
    }

    pub fn reconnect(&mut self, peer: usize, conditions: Conditions) {
        let link = self.network.connect(conditions);
        self.peers[peer].link = link.id();
        self.peers[peer].client.reconnect(link);
    }

    pub fn set_conditions(&self, peer: usize, conditions: Conditions) {
        self.network.set_conditions(self.peers[peer].link, conditions);
    }

    pub fn cut(&self, peer: usize) {
        self.set_conditions(peer, Conditions::default().loss(1.0));
    }

    pub fn client(&mut self, peer: usize) -> &mut Client {
        &mut self.peers[peer].client
    }

    pub fn session(&self, peer: usize) -> SessionId {
        self.peers[peer].client.session().expect("it has joined")
    }

    pub fn now(&self) -> Duration {
        Duration::from_secs(self.frame.into()) / 60
    }

    /// Runs one frame, and checks that whatever a client has verified is the server's.
    pub fn step(&mut self) {
        self.frame += 1;
        let now = self.now();
        self.network.advance(now);
        self.errors.extend(self.server.update(now).err().map(|error| (None, error)));
        self.referee.follow(&mut self.server);
        for (index, peer) in self.peers.iter_mut().enumerate().filter(|(_, peer)| !peer.is_suspended) {
            self.errors.extend(peer.client.update(now).err().map(|error| (Some(index), error)));
            peer.sounds.extend(peer.client.events().cloned());
            if let Some((tick, checksum)) = peer.client.verified() {
                assert_eq!(self.referee.checksum_at(tick), Some(checksum), "client {index} at tick {tick}");
            }
        }
    }

    pub fn run(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.step());
    }

    /// Runs until `is_done`, which must be within `frames`. It gives the frames that it took.
    #[track_caller]
    pub fn run_until(&mut self, frames: u32, mut is_done: impl FnMut(&mut Self) -> bool) -> u32 {
        for frame in 0..frames {
            if is_done(self) {
                return frame;
            }
            self.step();
        }
        panic!(
            "not done after {frames} frames: {:#?}",
            Vec::from_iter(self.peers.iter().map(|peer| &peer.client))
        )
    }

    /// Runs until a client has verified the tick that the server is at now.
    #[track_caller]
    pub fn catch_up(&mut self, peer: usize) {
        let tick = self.server.world().current_tick();
        self.run_until(600, |rig| rig.client(peer).verified().is_some_and(|(verified, _)| verified >= tick));
    }
}

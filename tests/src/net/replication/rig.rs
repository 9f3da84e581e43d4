//! A server and its replicas on a simulated network, stepped together 60 times a second.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clutch::prelude::*;
use clutch_net::sim::{Conditions, Link, LinkId, Network};
use clutch_net::{ClientConfig, ClientState, Replica, Server, ServerConfig, Transport, View};

/// All that has come down some links: the stream's bytes in a row, and then the datagrams'.
#[derive(Clone, Default)]
pub struct Wiretap(Arc<Mutex<[Vec<u8>; 2]>>);

impl Wiretap {
    pub fn on(&self, link: Link) -> impl Transport {
        Tapped(link, self.clone())
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.lock().expect("nothing has panicked").concat()
    }

    pub fn has_carried(&self, needle: &[u8]) -> bool {
        self.bytes().windows(needle.len()).any(|window| window == needle)
    }

    fn note(&self, lane: usize, bytes: &[u8]) {
        self.0.lock().expect("nothing has panicked")[lane].extend(bytes);
    }
}

struct Tapped(Link, Wiretap);

impl Transport for Tapped {
    fn send_datagram(&mut self, bytes: &[u8]) {
        self.0.send_datagram(bytes);
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        self.0.receive_datagram().inspect(|bytes| self.1.note(1, bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.0.write(bytes)
    }

    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        self.0.read(into, limit).inspect(|&count| self.1.note(0, &into[into.len() - count..]))
    }

    fn close(&mut self, last: &[u8]) {
        self.0.close(last);
    }
}

/// It has one replica. With no client that predicts and no tape, a test may change the server's world by hand.
pub struct Rig {
    pub network: Network,
    pub server: Server,
    pub replica: Replica,
    pub link: LinkId,
    pub wiretap: Wiretap,
    frame: u32,
}

impl Rig {
    /// Runs until the replica plays, over a perfect link.
    pub fn new(world: World, config: ServerConfig, replicate: impl FnOnce(&mut Server)) -> Self {
        Self::with_replica(world, config, replicate, World::new(), ClientConfig::default())
    }

    pub fn with_replica(
        world: World,
        config: ServerConfig,
        replicate: impl FnOnce(&mut Server),
        replicas_world: World,
        replicas_config: ClientConfig,
    ) -> Self {
        let (network, wiretap) = (Network::new(1), Wiretap::default());
        let mut server = Server::new(world, network.listen(), config).expect("the settings are valid");
        replicate(&mut server);
        let link = network.connect(Conditions::default());
        let (link, tapped) = (link.id(), wiretap.on(link));
        let replica = Replica::new(replicas_world, tapped, replicas_config).expect("the settings are valid");
        let mut rig = Self { network, server, replica, link, wiretap, frame: 0 };
        rig.run_until(10, |rig| rig.replica.state() == ClientState::Playing);
        rig
    }

    pub fn view(&mut self) -> &mut View {
        self.server.view(self.replica.session().expect("it has joined"))
    }

    /// The server's.
    pub fn world(&mut self) -> &mut World {
        self.server.world_mut()
    }

    /// The replica's entities.
    pub fn seen(&self) -> Vec<Entity> {
        let mut seen = Vec::from_iter(self.replica.world().query::<Entity>().iter());
        seen.sort_unstable();
        seen
    }

    pub fn set_conditions(&self, conditions: Conditions) {
        self.network.set_conditions(self.link, conditions);
    }

    pub fn reconnect(&mut self) {
        let link = self.network.connect(Conditions::default());
        self.link = link.id();
        self.replica.reconnect(self.wiretap.on(link));
    }

    pub fn now(&self) -> Duration {
        Duration::from_secs(self.frame.into()) / 60
    }

    /// Runs one frame of the server alone.
    pub fn step_server(&mut self) -> Result<(), clutch::Error> {
        self.frame += 1;
        self.network.advance(self.now());
        self.server.update(self.now())
    }

    #[track_caller]
    pub fn step(&mut self) {
        self.step_server().and_then(|()| self.replica.update(self.now())).expect("nothing fails");
    }

    /// Gives the bytes that the replica has had meanwhile.
    #[track_caller]
    pub fn run(&mut self, frames: u32) -> u64 {
        let before = self.replica.stats().bytes_received;
        (0..frames).for_each(|_| self.step());
        self.replica.stats().bytes_received - before
    }

    /// Runs until `is_done`, which must be within `frames`.
    #[track_caller]
    pub fn run_until(&mut self, frames: u32, mut is_done: impl FnMut(&mut Self) -> bool) {
        let end = self.frame + frames;
        while !is_done(self) {
            assert!(self.frame < end, "not done after {frames} frames: {:?}", self.replica);
            self.step();
        }
    }
}

//! A match on clutch-net.

use std::time::{Duration, Instant};

use clutch::World;
use clutch_net::quic::{self, Identity, Trust};
use clutch_net::sim::{self, Conditions, Network};
use clutch_net::{Client, ClientConfig, ClientState, Listener, Server, ServerConfig, Transport};

use super::game::{Play, Stick};
use crate::harness::time;

#[derive(Clone, Copy, PartialEq)]
pub enum Wires {
    /// A round trip of 100 ms, in simulated time.
    Simulated,
    /// The same in real time, so that the server makes its saves on a thread.
    Paced,
    /// Loopback, in real time.
    Quic,
}

struct Paced(sim::Listener);

impl Listener for Paced {
    fn accept(&mut self) -> Option<Box<dyn Transport>> {
        self.0.accept()
    }

    fn secret(&mut self) -> [u8; 16] {
        self.0.secret()
    }
}

pub struct Match {
    pub clients: Vec<Client>,
    pub server: Server,
    network: Network,
    connect: Box<dyn Fn() -> Box<dyn Transport>>,
    wires: Wires,
    play: Play,
    frame: u64,
    last_frame: Instant,
}

/// The nanoseconds of one frame's updates.
pub struct Times {
    pub server: f64,
    pub first_client: f64,
}

impl Match {
    pub fn new(world: World, wires: Wires, play: Play) -> Self {
        let (network, config) = (Network::new(1), ServerConfig::default());
        let (links, delay) = (network.clone(), Conditions::default().delay(Duration::from_millis(50)));
        let mut connect: Box<dyn Fn() -> Box<dyn Transport>> =
            Box::new(move || Box::new(links.connect(delay)));
        let server = match wires {
            Wires::Simulated => Server::new(world, network.listen(), config),
            Wires::Paced => Server::new(world, Paced(network.listen()), config),
            Wires::Quic => {
                let identity = Identity::generate().unwrap();
                let listener = quic::listen("127.0.0.1:0", &identity).unwrap();
                let (address, trust) =
                    (listener.address().to_string(), Trust::Pinned(identity.fingerprint()));
                connect = Box::new(move || Box::new(quic::connect(&address, trust).unwrap()));
                Server::new(world, listener, config)
            }
        };
        let mut server = server.unwrap();
        server.accept::<Stick>();
        Self {
            clients: Vec::new(),
            server,
            network,
            connect,
            wires,
            play,
            frame: 0,
            last_frame: Instant::now(),
        }
    }

    pub fn add_client(&mut self, world: World) {
        self.clients.push(Client::new(world, (self.connect)(), ClientConfig::default()).unwrap());
    }

    /// Adds players, and runs until their clocks have settled.
    pub fn with_players(mut self, count: usize, new_world: impl Fn() -> World) -> Self {
        (0..count).for_each(|_| self.add_client(new_world()));
        while !self.all_play() {
            self.step();
        }
        (0..60).for_each(|_| _ = self.step());
        self
    }

    pub fn all_play(&self) -> bool {
        self.clients.iter().all(|client| match client.state() {
            ClientState::Closed(reason) => panic!("{reason}"),
            state => state == ClientState::Playing && client.stats().desyncs == 0,
        })
    }

    /// One frame, in which the server runs one tick.
    pub fn step(&mut self) -> Times {
        const FRAME: Duration = Duration::from_nanos(16_666_667);
        if self.wires != Wires::Simulated {
            std::thread::sleep(FRAME.saturating_sub(self.last_frame.elapsed()));
            self.last_frame = Instant::now();
        }
        self.frame += 1;
        let now = FRAME * self.frame as u32;
        self.network.advance(now);
        let mut times = Times { server: time(1, || self.server.update(now).unwrap()), first_client: 0.0 };
        for (player, client) in self.clients.iter_mut().enumerate().rev() {
            client.hold(self.play.stick(player, self.frame));
            times.first_client = time(1, || client.update(now).unwrap());
        }
        times
    }
}

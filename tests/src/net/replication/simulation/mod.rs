//! A server with replicas and one client that predicts, put through all that a network can do, from one seed. The
//! world and the views change at random, and now and then the match moves to another server.
//!
//! After each update, `audit` checks the promises. Then the network calms down, and nobody may starve. Then the world
//! does, and all must converge.

mod audit;

use std::time::Duration;

pub use audit::Coverage;
use audit::{Audit, Pictures};
use clutch::prelude::*;
use clutch_net::sim::{Conditions, LinkId, Network};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Replica, Server, ServerConfig};
use fastrand::Rng;

use super::picture::Picture;
use super::realm::{self, Order, Spot};
use super::rig::Wiretap;
use super::view_model::ViewModel;
use crate::net::rig::ms;

const STEP: Duration = ms(10);
const TICK_RATE: u32 = 25;
/// How long the network is calm while the world still changes, and the most that converging may take after that.
const CALM: Duration = Duration::from_secs(7);
const STILL: Duration = Duration::from_secs(10);

/// Something done wrong on purpose, to see that the audit notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The server shows an entity that should be hidden.
    Leak,
    /// The same, but the replica's world is not looked at.
    LeakUnseen,
    /// A value changes in a replica that is past its budget.
    Tamper,
    /// The events of some updates never reach the game.
    LoseEvents,
    /// Some entities get next to no share of the budget.
    Starve,
}

#[derive(Component)]
#[component(transient)]
struct Sprite;

struct Peer {
    replica: Replica,
    view: ViewModel,
    audit: Audit,
    wiretap: Wiretap,
    link: LinkId,
    next_update: Duration,
}

struct Simulation {
    rng: Rng,
    now: Duration,
    network: Network,
    config: ServerConfig,
    server: Server,
    /// The one that the match has left, which still redirects.
    old_server: Option<Server>,
    client: Client,
    peers: Vec<Peer>,
    pictures: Pictures,
    coverage: Coverage,
    fault: Option<Fault>,
}

/// Runs one seed for `duration` of trouble. It panics if a promise is broken.
pub fn run(seed: u64, duration: Duration, fault: Option<Fault>) -> Coverage {
    let mut simulation = Simulation::new(seed, duration + CALM, fault);
    while simulation.now < duration {
        simulation.make_trouble();
        simulation.step(true);
    }
    simulation.calm_down(duration + CALM);
    simulation.finish(duration + CALM + STILL)
}

impl Simulation {
    fn new(seed: u64, restless: Duration, fault: Option<Fault>) -> Self {
        let (mut rng, network) = (Rng::with_seed(seed), Network::new(seed));
        let (budget, pace) = match fault {
            Some(Fault::Tamper) => (1000, 30),
            // At a higher pace, no entity lives through the calm.
            Some(Fault::Starve) => (1000, 12),
            _ => ([1000, 2000, u32::MAX][rng.u32(..3) as usize], rng.u32(1..30)),
        };
        let config = ServerConfig::default()
            .tick_rate(TICK_RATE)
            .history(ms(rng.u64(300..4000)))
            .ack_window(ms(rng.u64(100..1000)))
            .budget(budget);
        // With the network's own seed, the game's secrets would be those of the sessions.
        let game = realm::new_game(!seed, pace, restless.as_secs() * u64::from(TICK_RATE));
        let mut server = Server::new(game, network.listen(), config.clone()).expect("the settings are valid");
        realm::replicate(&mut server);
        let link = network.connect(Conditions::default());
        let client =
            Client::new(realm::new_setup(), link, ClientConfig::default().spectate()).expect("they are");
        let peers = (0..rng.u32(1..=3)).map(|_| Peer::new(&network, &mut rng)).collect();
        let (now, old_server, pictures, coverage) = Default::default();
        Self { rng, now, network, config, server, old_server, client, peers, pictures, coverage, fault }
    }

    fn once_in(&mut self, seconds: u32) -> bool {
        self.rng.u32(..seconds * (1000 / STEP.as_millis() as u32)) == 0
    }

    fn make_trouble(&mut self) {
        for at in 0..self.peers.len() {
            if self.once_in(2) {
                self.network.set_conditions(self.peers[at].link, conditions(&mut self.rng));
            }
            if self.once_in(8) {
                self.peers[at].reconnect(&self.network, conditions(&mut self.rng));
            }
            if self.once_in(8) {
                self.peers[at].next_update = self.now + ms(self.rng.u64(..3000));
            }
        }
        if self.once_in(10) {
            self.move_match();
        }
    }

    fn move_match(&mut self) {
        let mut file = Vec::new();
        self.server.hand_over(&mut file).expect("it can be saved");
        let mut next =
            Server::resume(realm::new_setup(), &file[..], self.network.listen(), self.config.clone())
                .expect("the file is whole");
        realm::replicate(&mut next);
        for peer in &self.peers {
            peer.replica.session().into_iter().for_each(|session| peer.view.copy_to(next.view(session)));
        }
        self.server.redirect("the next");
        self.old_server = Some(std::mem::replace(&mut self.server, next));
        self.coverage.moves += 1;
    }

    fn step(&mut self, is_restless: bool) {
        self.now += STEP;
        self.network.advance(self.now);
        self.old_server.iter_mut().for_each(|old| old.update(self.now).expect("it runs no tick"));
        self.update_server(is_restless);
        self.client.update(self.now).expect("no tick fails");
        if matches!(self.client.state(), ClientState::Closed(_)) {
            self.client.reconnect(self.network.connect(Conditions::default()));
        }
        for peer in self.peers.iter_mut().filter(|peer| peer.next_update <= self.now) {
            if is_restless && self.rng.u8(..8) == 0 {
                peer.audit.sent = peer.replica.send(Order).expect("it can always come back") + 1;
            }
            peer.replica.update(self.now).expect("no hook fails");
            if self.fault == Some(Fault::Tamper) && !peer.replica.is_current() {
                peer.replica.world_mut().query_mut::<&mut Spot>().for_each(|spot| spot.0[0] = -1.0);
            }
            if self.fault != Some(Fault::LeakUnseen) {
                let hears = self.fault != Some(Fault::LoseEvents) || self.rng.bool();
                peer.audit.check(&peer.replica, hears, &self.pictures, &mut self.coverage);
            }
            let world = peer.replica.world();
            assert!(world.query::<(&Spot, Has<Sprite>)>().iter().all(|(_, has)| has), "a hook has not run");
            match peer.replica.state() {
                ClientState::Closed(CloseReason::Redirected(_)) => {
                    peer.reconnect(&self.network, conditions(&mut self.rng).loss(0.0))
                }
                ClientState::Closed(reason) if reason.is_network_failure() => {
                    peer.reconnect(&self.network, Conditions::default())
                }
                ClientState::Closed(reason) => panic!("a replica was closed: {reason}"),
                _ => {}
            }
            peer.next_update = self.now + ms(self.rng.u64(..40));
        }
    }

    fn update_server(&mut self, is_restless: bool) {
        let Self { server, peers, rng, fault, .. } = self;
        let before = server.world().current_tick();
        let updated = server.update_with(self.now, |world, session, view| {
            let Some(peer) = peers.iter_mut().find(|peer| peer.replica.session() == Some(session)) else {
                return;
            };
            if *fault == Some(Fault::Starve) {
                peer.view.show_all(view);
            } else if is_restless && rng.u8(..4) == 0 {
                peer.view.change(view, world, rng);
            }
            for entity in world.query::<Entity>().iter().filter(|entity| entity.index() % 4 == 0) {
                match fault {
                    Some(Fault::Leak | Fault::LeakUnseen) => _ = view.show(entity),
                    Some(Fault::Starve) => _ = view.priority(entity, 0),
                    _ => {}
                }
            }
        });
        updated.expect("no tick fails");
        let world = server.world();
        if world.current_tick() > before {
            self.pictures.insert(world.current_tick(), Picture::of(world));
            peers
                .iter_mut()
                .for_each(|peer| peer.audit.note_view(world.current_tick(), peer.view.visible(world)));
        }
    }

    fn calm_down(&mut self, end: Duration) {
        let tick = self.server.world().current_tick();
        while self.now < end {
            self.peers.iter().for_each(|peer| self.network.set_conditions(peer.link, Conditions::default()));
            self.peers.iter_mut().for_each(|peer| peer.next_update = peer.next_update.min(self.now + ms(40)));
            self.step(false);
        }
        if self.fault != Some(Fault::LeakUnseen) {
            self.peers
                .iter()
                .for_each(|peer| peer.audit.check_none_starved(&peer.replica, tick, &self.pictures));
        }
    }

    fn finish(mut self, end: Duration) -> Coverage {
        (0..100).for_each(|_| self.step(false));
        let tick = self.server.world().current_tick();
        while !self.peers.iter().all(|peer| peer.replica.is_current() && peer.replica.tick() >= tick) {
            assert!(self.now < end, "the replicas did not converge");
            self.step(false);
        }
        for Peer { replica, audit, wiretap, .. } in &self.peers {
            self.coverage.secrets += audit.check_secrets(&wiretap.bytes(), &self.pictures);
            audit.check_end(replica, realm::bells(self.server.world()));
        }
        assert!(
            self.client.verified().is_some_and(|(verified, _)| verified + 10 > tick),
            "the client has stopped"
        );
        assert_eq!(self.client.stats().desyncs, 0);
        self.coverage
    }
}

impl Peer {
    fn new(network: &Network, rng: &mut Rng) -> Self {
        let (mut world, wiretap, link) = (World::new(), Wiretap::default(), network.connect(conditions(rng)));
        world.on_add::<Spot>(|scope, entity| _ = scope.queue().insert(entity, Sprite));
        let (link, tapped) = (link.id(), wiretap.on(link));
        let config = ClientConfig::default().timeout(Duration::from_secs(2));
        let replica = Replica::new(world, tapped, config).expect("the settings are valid");
        Self {
            replica,
            view: ViewModel::default(),
            audit: Audit::default(),
            wiretap,
            link,
            next_update: Duration::ZERO,
        }
    }

    fn reconnect(&mut self, network: &Network, conditions: Conditions) {
        let link = network.connect(conditions);
        self.link = link.id();
        self.replica.reconnect(self.wiretap.on(link));
    }
}

fn conditions(rng: &mut Rng) -> Conditions {
    let loss = [0.0, 0.0, 0.05, 0.3, 1.0][rng.u32(..5) as usize];
    let conditions = Conditions::default().delay(ms(rng.u64(..150))).jitter(ms(rng.u64(..40)));
    conditions.loss(loss).duplicate(0.1 * rng.f64()).reorder(0.1 * rng.f64())
}

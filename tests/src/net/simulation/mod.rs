//! A server and up to 16 clients, put through all that a network and its players can do, from one seed.
//!
//! After each step, `audit` checks the promises. Then the network calms down, and everyone must catch up.

mod audit;

use std::time::Duration;

pub use audit::Coverage;
use audit::{Audit, ClientAudit};
use clutch::Session;
use clutch_net::sim::{Conditions, LinkId, Network};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Server, ServerConfig};
use fastrand::Rng;

use super::game::{self, Decree, Fire, Minutes, Say, Sound, Steer, WEAPONS};
use super::referee::Referee;
use super::rig::ms;

const STEP: Duration = ms(8);
const LONGEST_GRACE_MS: u64 = 8000;
/// How long the commands that have piled up may take to run, once the network is calm.
const DRAIN: Duration = Duration::from_secs(40);

/// Something done wrong on purpose, to see that the audit notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The server drops commands that it should accept.
    LoseCommands,
    RepeatCommands,
    /// The news of some updates never reaches the game.
    LoseEvents,
    /// A session joins, and never leaves.
    LeakSession,
    /// The server's world changes outside a tick.
    ChangeServer,
    /// A client's world changes, with nobody expecting it.
    ChangeClient,
}

struct Peer {
    client: Client,
    audit: ClientAudit,
    link: LinkId,
    conditions: Conditions,
    /// Its clock shows `start` plus the true time multiplied by `rate`.
    start: Duration,
    rate: f64,
    frame: Duration,
    next_update: Duration,
    cut_until: Option<Duration>,
}

struct Simulation {
    rng: Rng,
    now: Duration,
    network: Network,
    server: Server,
    server_paused_until: Duration,
    operator: Option<Session>,
    peers: Vec<Peer>,
    most_peers: usize,
    audit: Audit,
    fault: Option<Fault>,
}

/// Runs one seed for `duration` of trouble. It panics if a promise is broken.
pub fn run(seed: u64, duration: Duration, fault: Option<Fault>) -> Coverage {
    let mut simulation = Simulation::new(seed, fault);
    while simulation.now < duration {
        simulation.make_trouble();
        simulation.play();
        simulation.step();
    }
    simulation.calm_down();
    simulation.finish()
}

impl Simulation {
    fn new(seed: u64, fault: Option<Fault>) -> Self {
        let (mut rng, network, mut world) = (Rng::with_seed(seed), Network::new(seed), game::new_game());
        let audit = Audit::new(Referee::new(game::new_game(), &mut world));
        let config = ServerConfig::default()
            .tick_rate([20, 30, 60, 60][rng.u32(..4) as usize])
            .grace(ms(rng.u64(2000..LONGEST_GRACE_MS)))
            .history(ms(rng.u64(300..4000)))
            .waiting_limit(rng.u32(4..64))
            .repair_limit(u32::MAX);
        let mut server = Server::new(world, network.listen(), config).expect("the settings are valid");
        game::accept_commands(&mut server);
        if fault == Some(Fault::LoseCommands) {
            server.accept_if::<Fire>(|fire| fire.weapon < WEAPONS - 1);
        }
        if fault == Some(Fault::LeakSession) {
            std::mem::forget(server.inbox().connect());
        }
        let most_peers = if rng.u32(..4) == 0 { rng.u32(5..=16) } else { rng.u32(1..=4) } as usize;
        let (now, peers) = (Duration::ZERO, Vec::new());
        Self {
            rng,
            now,
            network,
            server,
            server_paused_until: now,
            operator: None,
            peers,
            most_peers,
            audit,
            fault,
        }
    }

    /// Whether something that happens about once in `seconds` happens in this step.
    fn once_in(&mut self, seconds: f64) -> bool {
        self.rng.f64() * seconds < STEP.as_secs_f64()
    }

    fn any_conditions(&mut self) -> Conditions {
        let rng = &mut self.rng;
        let mut sometimes = |most: f64| if rng.bool() { rng.f64() * most } else { 0.0 };
        Conditions::default()
            .delay(ms(sometimes(150.0) as u64))
            .jitter(ms(sometimes(40.0) as u64))
            .loss(sometimes(0.4))
            .duplicate(sometimes(0.3))
            .reorder(sometimes(0.3))
    }

    /// A time from now: mostly soon, and sometimes past the history or the grace.
    fn any_later(&mut self) -> Duration {
        let most = if self.rng.u32(..3) == 0 { 12_000 } else { 1000 };
        self.now + ms(self.rng.u64(..most))
    }

    fn add_peer(&mut self) {
        let conditions = self.any_conditions();
        let (rng, link) = (&mut self.rng, self.network.connect(conditions));
        let config = ClientConfig::default()
            .window(rng.u32(1..40))
            .event_slack(rng.u32(..12))
            .timeout(ms(rng.u64(2000..6000)));
        let config = if rng.u32(..6) == 0 { config.spectate() } else { config };
        let (id, mut client) =
            (link.id(), Client::new(game::new_setup(), link, config).expect("the settings are valid"));
        client.watch::<Sound>();
        self.peers.push(Peer {
            client,
            audit: ClientAudit::default(),
            link: id,
            conditions,
            start: ms(rng.u64(..1 << 40)),
            rate: 0.98 + rng.f64() * 0.04,
            frame: STEP * rng.u32(1..=5),
            next_update: self.now,
            cut_until: None,
        });
    }

    fn reconnect(&mut self, at: usize) {
        let (peer, link) = (&mut self.peers[at], &self.network);
        let link = link.connect(peer.conditions);
        (peer.link, peer.cut_until) = (link.id(), None);
        peer.client.reconnect(link);
        self.audit.coverage.reconnects += 1;
    }

    fn make_trouble(&mut self) {
        if self.peers.len() < self.most_peers && self.once_in(1.0 / self.most_peers as f64) {
            self.add_peer();
        }
        if self.once_in(20.0) {
            self.server_paused_until = self.now + ms(self.rng.u64(..2500));
        }
        if self.once_in(3.0) {
            self.operator =
                self.operator.take().is_none().then(|| self.server.inbox().connect().expect("there is room"));
        }
        if self.fault == Some(Fault::ChangeServer) && self.once_in(1.0) {
            self.server.world_mut().insert_resource(Minutes(self.rng.u64(..)));
        }
        for at in (0..self.peers.len()).rev() {
            self.trouble_peer(at);
        }
    }

    fn trouble_peer(&mut self, at: usize) {
        if self.once_in(6.0) {
            self.peers[at].conditions = self.any_conditions();
        }
        if self.once_in(15.0) {
            self.peers[at].cut_until = Some(self.any_later());
        }
        if self.once_in(20.0) {
            self.peers[at].next_update = self.any_later();
        }
        if self.once_in(15.0) && self.peers[at].client.verified().is_some() {
            self.peers[at].client.world_mut().insert_resource(Minutes(self.rng.u64(..)));
            self.peers[at].audit.was_changed |= self.fault != Some(Fault::ChangeClient);
        }
        if let Some(session) = self.peers[at].client.session().filter(|_| self.once_in(60.0)) {
            self.audit.coverage.kicks += u64::from(self.server.kick(session));
        }
        if self.once_in(60.0) {
            self.peers[at].client.close();
        }
        let (is_closed, may_return) = match self.peers[at].client.state() {
            ClientState::Closed(reason) => (true, reason.is_network_failure()),
            _ => (false, false),
        };
        if self.once_in(if may_return { 0.5 } else { 25.0 }) {
            self.reconnect(at);
        } else if self.once_in(if is_closed && !may_return { 0.5 } else { 60.0 }) {
            // It vanishes without a goodbye.
            self.audit.retire(&self.peers.swap_remove(at).client);
        }
    }

    fn play(&mut self) {
        if self.once_in(0.5)
            && let Some(operator) = &mut self.operator
        {
            // The inbox refuses more than a tick's worth while the server is paused.
            let _ = operator.send(Decree { fails: false });
        }
        for at in 0..self.peers.len() {
            let (steers, sends) = (self.once_in(0.3), self.once_in(0.3));
            let (rng, Peer { client, audit, .. }) = (&mut self.rng, &mut self.peers[at]);
            if steers {
                audit.steer(client, Some(Steer(rng.i8(-3..=3))).filter(|_| rng.u32(..4) > 0));
            }
            for _ in 0..if sends { [1, 1, 1, 7][rng.u32(..4) as usize] } else { 0 } {
                match rng.u32(..8) {
                    0 => audit.send(client, Say::Text("a".repeat(rng.u32(..3000) as usize)), true),
                    1 => audit.send(
                        client,
                        Say::All(vec![Say::Number(rng.u32(..)); rng.u32(..3) as usize]),
                        true,
                    ),
                    2 => audit.send(client, Decree { fails: true }, false),
                    3 if self.fault == Some(Fault::RepeatCommands) => _ = client.send(Fire { weapon: 0 }),
                    _ => {
                        let weapon = rng.u8(..=WEAPONS);
                        audit.send(client, Fire { weapon }, weapon < WEAPONS);
                    }
                }
            }
        }
    }

    fn step(&mut self) {
        self.now += STEP;
        for peer in &mut self.peers {
            peer.cut_until.take_if(|until| *until <= self.now);
            self.network.set_conditions(
                peer.link,
                peer.cut_until.map_or(peer.conditions, |_| peer.conditions.loss(1.0)),
            );
        }
        self.network.advance(self.now);
        if self.server_paused_until <= self.now {
            self.server.update(self.now).expect("no tick fails");
            let clients =
                self.peers.iter_mut().filter_map(|peer| Some((peer.client.session()?, &mut peer.audit)));
            self.audit.check_server(&mut self.server, clients.collect());
        }
        for peer in self.peers.iter_mut().filter(|peer| peer.next_update <= self.now) {
            peer.next_update = self.now + peer.frame;
            peer.client.update(peer.start + self.now.mul_f64(peer.rate)).expect("no tick fails");
            if self.fault != Some(Fault::LoseEvents) || self.rng.u32(..4) > 0 {
                self.audit.check_client(&mut peer.client, &mut peer.audit);
            }
        }
    }

    fn run_for(&mut self, duration: Duration) {
        let end = self.now + duration;
        while self.now < end {
            self.step();
        }
    }

    /// Mends the network. Every client whose session has not ended must then catch up.
    fn calm_down(&mut self) {
        (self.server_paused_until, self.operator) = (self.now, None);
        for peer in &mut self.peers {
            (peer.conditions, peer.cut_until, peer.next_update) =
                (Conditions::default().delay(ms(10)), None, self.now);
        }
        self.run_for(ms(1500));
        for at in 0..self.peers.len() {
            if matches!(self.peers[at].client.state(), ClientState::Closed(reason) if reason.is_network_failure())
            {
                self.reconnect(at);
            }
        }
        let deadline = self.now + DRAIN;
        self.run_for(ms(1500));
        while self.now < deadline && self.peers.iter().any(|peer| peer.audit.is_waiting(&peer.client)) {
            self.step();
        }
        self.run_for(ms(1000));
        for Peer { client, audit, .. } in &self.peers {
            match client.state() {
                ClientState::Closed(
                    CloseReason::Left | CloseReason::Kicked(_) | CloseReason::SessionEnded,
                ) => {}
                _ => self.audit.check_caught_up(client, audit),
            }
        }
    }

    /// Everyone leaves.
    fn finish(mut self) -> Coverage {
        self.peers.iter_mut().for_each(|peer| peer.client.close());
        self.run_for(ms(100));
        for peer in std::mem::take(&mut self.peers) {
            peer.audit.check_settled();
            self.audit.retire(&peer.client);
        }
        // Those who vanished have their grace.
        self.run_for(ms(LONGEST_GRACE_MS + 200));
        self.audit.finish(&self.server)
    }
}

//! The QUIC transport, on loopback and in real time. The protocol's own tests are in `tests/net` of the workspace.

use std::net::UdpSocket;
use std::thread::sleep;
use std::time::{Duration, Instant};

use clutch::prelude::*;
use clutch_net::quic::{self, Conditions, Fingerprint, Identity, Relay, Trust};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Server, ServerConfig};
use serde::{Deserialize, Serialize};

#[derive(Input, Clone, Serialize, Deserialize)]
struct Add(Vec<u64>);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Numbers(Vec<u64>);

#[system]
fn add(added: CommandBatch<Add>, mut numbers: ResMut<Numbers>) {
    added.iter().for_each(|add| numbers.0.extend(&add.value.0));
}

fn new_setup() -> World {
    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, add)).unwrap();
    world
}

struct Match {
    server: Option<Server>,
    address: String,
    pin: Fingerprint,
    clients: Vec<Client>,
    start: Instant,
}

impl Match {
    fn new(identity: &Identity, numbers: Vec<u64>) -> Self {
        let (listener, mut world) = (quic::listen("127.0.0.1:0", identity).unwrap(), new_setup());
        world.insert_resource(Numbers(numbers));
        let address = listener.address().to_string();
        let mut server = Server::new(world, listener, ServerConfig::default()).unwrap();
        server.accept::<Add>();
        Self {
            server: Some(server),
            address,
            pin: identity.fingerprint(),
            clients: Vec::new(),
            start: Instant::now(),
        }
    }

    fn empty() -> Self {
        Self::new(&Identity::generate().unwrap(), Vec::new())
    }

    fn server(&self) -> &Server {
        self.server.as_ref().unwrap()
    }

    fn connect(&mut self, address: &str, trust: Trust) {
        self.clients.push(
            Client::new(new_setup(), quic::connect(address, trust).unwrap(), ClientConfig::default())
                .unwrap(),
        );
    }

    fn join(&mut self, address: &str) {
        self.connect(address, Trust::Pinned(self.pin));
        self.run_until(|this| this.clients.last().unwrap().state() == ClientState::Playing);
    }

    #[track_caller]
    fn run_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "{:#?}", self.clients);
            let now = self.start.elapsed();
            self.server.iter_mut().for_each(|server| server.update(now).unwrap());
            self.clients.iter_mut().for_each(|client| client.update(now).unwrap());
            sleep(Duration::from_millis(2));
        }
    }

    #[track_caller]
    fn catch_up(&mut self, client: usize) {
        let tick = self.server().world().current_tick();
        self.run_until(|this| this.clients[client].verified().unwrap().0 > tick);
    }
}

fn lossy() -> Conditions {
    Conditions::default().delay(Duration::from_millis(50)).loss(0.05)
}

#[test]
fn commands_cross_a_lossy_link_and_a_goodbye_outlives_its_client() {
    let mut game = Match::empty();
    let relay = Relay::start(&game.address, lossy()).unwrap();
    game.join(&relay.address().to_string());
    (0..20).for_each(|count| _ = game.clients[0].send(Add(vec![count; 100 * count as usize])).unwrap());
    game.run_until(|game| game.server().world().resource::<Numbers>().unwrap().0.len() == 19_000);
    assert!(game.server().world().resource::<Numbers>().unwrap().0.is_sorted());
    game.catch_up(0);
    assert!(game.clients[0].stats().round_trip >= Duration::from_millis(95));

    relay.set_conditions(lossy().loss(0.0));
    game.clients.remove(0).close();
    game.run_until(|game| game.server().sessions().len() == 0);
}

#[test]
fn a_goodbye_waits_for_the_handshake_of_a_reconnect() {
    let mut game = Match::empty();
    game.join(&game.address.clone());
    game.clients[0].reconnect(quic::connect(&game.address, Trust::Pinned(game.pin)).unwrap());
    game.clients[0].close();
    game.run_until(|game| game.server().sessions().len() == 0);
}

#[test]
fn a_server_that_is_dropped_says_so_after_its_last_tick() {
    let mut game = Match::empty();
    game.join(&game.address.clone());
    let end = (game.server().world().current_tick(), game.server().checksum());
    game.server = None;
    game.run_until(|game| game.clients[0].state() != ClientState::Playing);
    assert_eq!(
        (game.clients[0].state(), game.clients[0].verified()),
        (ClientState::Closed(CloseReason::ShutDown), Some(end))
    );
}

#[test]
fn a_server_that_is_not_trusted_is_refused() {
    let mut game = Match::empty();
    for (trust, complaint) in [
        (Trust::Pinned(Identity::generate().unwrap().fingerprint()), "not the pinned one"),
        (Trust::Roots, "UnknownIssuer"),
    ] {
        game.connect(&game.address.clone(), trust);
        game.run_until(|game| game.clients[0].state() != ClientState::Connecting);
        let state = game.clients.remove(0).state();
        assert!(
            matches!(&state, ClientState::Closed(CloseReason::Untrusted(why)) if why.contains(complaint)),
            "{state:?}"
        );
        assert_eq!(game.server().stats().bytes_received, 0);
    }
}

#[test]
fn a_certificate_from_files_is_pinned_and_is_no_use_without_its_key() {
    let [own, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["game.test".to_owned()]).unwrap());
    let (chain, key) = (own.cert.pem(), own.signing_key.serialize_pem());
    let mut game = Match::new(&Identity::from_pem(chain.as_bytes(), key.as_bytes()).unwrap(), Vec::new());
    let typed = game.pin.to_string().to_uppercase().as_bytes().chunks(2).collect::<Vec<_>>().join(&b':');
    assert_eq!(format!(" {}\n", str::from_utf8(&typed).unwrap()).parse::<Fingerprint>().unwrap(), game.pin);
    game.join(&game.address.replace("127.0.0.1", "localhost"));

    let stolen = Identity::from_pem(chain.as_bytes(), other.signing_key.serialize_pem().as_bytes()).unwrap();
    assert!(quic::listen("127.0.0.1:0", &stolen).is_err());
    assert!(
        Identity::from_pem(key.as_bytes(), chain.as_bytes())
            .unwrap_err()
            .to_string()
            .contains("no certificate")
    );
}

#[test]
fn bad_addresses_and_pins_are_refused_with_the_fix() {
    let game = Match::empty();
    assert!("abc".parse::<Fingerprint>().unwrap_err().to_string().contains("64 hex digits"));
    assert!(quic::connect("127.0.0.1", Trust::Roots).unwrap_err().to_string().contains("127.0.0.1:7777"));
    let taken = quic::listen(&game.address, &Identity::generate().unwrap()).unwrap_err();
    assert!(taken.to_string().contains(&game.address), "{taken}");
}

#[test]
fn the_server_goes_on_through_stray_packets_and_a_peer_whose_port_has_closed() {
    let mut game = Match::empty();
    let relay = Relay::start(&game.address, Conditions::default()).unwrap();
    game.join(&game.address.clone());
    game.join(&relay.address().to_string());
    // From now on, each packet that the server sends there is answered with "port unreachable".
    drop(relay);
    let (stranger, mut rng) = (UdpSocket::bind("127.0.0.1:0").unwrap(), fastrand::Rng::with_seed(1));
    for _ in 0..20 {
        let garbage = Vec::from_iter((0..rng.usize(..1400)).map(|_| rng.u8(..)));
        stranger.send_to(&garbage, &game.address).unwrap();
        game.catch_up(0);
    }
    game.clients[1].reconnect(quic::connect(&game.address, Trust::Pinned(game.pin)).unwrap());
    game.catch_up(1);
    assert_eq!((game.server().sessions().len(), game.server().stats().connections), (2, 2));
}

#[test]
fn a_join_of_megabytes_arrives_on_a_lossy_link() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut game = Match::new(&Identity::generate().unwrap(), (0..300_000).map(|_| rng.u64(..)).collect());
    let relay = Relay::start(&game.address, lossy()).unwrap();
    game.join(&relay.address().to_string());
    assert!(game.clients[0].stats().bytes_received > 2_400_000);
}

#[test]
fn the_loopback_identity_is_the_same_each_time_and_serves_nowhere_else() {
    let identity = Identity::loopback().unwrap();
    assert_eq!(identity.fingerprint(), Identity::loopback().unwrap().fingerprint());
    assert!(quic::listen("127.0.0.1:0", &identity).is_ok());
    assert!(quic::listen("0.0.0.0:0", &identity).unwrap_err().to_string().contains("protects nothing"));
}

//! Saves on their way to clients, desyncs, and the tape.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use clutch::prelude::*;
use clutch_net::sim::{Link, Network};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Server, ServerConfig, Transport};
use clutch_tests::net::game::{self, Fire, Position, Say, Steer};
use clutch_tests::net::rig::{Rig, distant, ms};
use serde::{Deserialize, Serialize};

fn nudge(rig: &mut Rig, peer: usize) -> Entity {
    let ship = game::pilot(rig.server.world(), rig.session(peer)).unwrap();
    rig.client(peer).world_mut().get_mut::<Position>(ship).unwrap().x += 1000;
    ship
}

#[test]
fn a_desync_is_repaired_and_its_report_names_the_entity_and_the_field() {
    let mut rig = Rig::new(ServerConfig::default());
    let (me, other) = (rig.join(distant()), rig.join(distant().loss(0.05)));
    rig.client(me).hold(Steer(1));
    rig.run(30);
    let (ship, tick, received) =
        (nudge(&mut rig, me), rig.client(me).world().current_tick(), rig.server.stats().saves);
    for _ in 0..60 {
        rig.client(me).send(Fire { weapon: 0 }).unwrap();
        rig.step();
        assert_eq!(rig.client(me).state(), ClientState::Playing);
    }
    let (since, diff) = rig.client(me).take_desync().unwrap();
    let report = diff.to_string();
    assert!(
        since == tick + 1 && report.contains(&ship.to_string()) && report.contains("Position.x"),
        "{since}: {report}"
    );
    assert!(rig.client(me).take_desync().is_none());
    rig.run(30);
    rig.catch_up(me);
    assert_eq!(rig.referee.commands::<Fire>().len(), 60);
    assert_eq!([me, other].map(|peer| rig.client(peer).stats().desyncs), [1, 0]);
    assert_eq!((rig.server.stats().desyncs, rig.server.stats().saves), (1, received + 1));
}

#[test]
fn a_client_that_keeps_differing_is_closed() {
    let mut rig = Rig::new(ServerConfig::default());
    let (me, other) = (rig.join(distant()), rig.join(distant()));
    rig.run_until(600, |rig| {
        nudge(rig, me);
        rig.server.stats().desyncs > 5
    });
    rig.run(30);
    assert_eq!(rig.client(me).state(), ClientState::Closed(CloseReason::KeepsDiffering));
    assert!(rig.server.sessions().eq([rig.session(other)]));
}

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Terrain(Vec<u64>);

/// A game whose save has 2.8 MB.
fn large_game() -> World {
    let (mut world, mut rng) = (game::new_game(), fastrand::Rng::with_seed(1));
    world.insert_resource(Terrain((0..350_000).map(|_| rng.u64(..)).collect()));
    world
}

/// A link whose stream is read at 4 KiB a frame.
struct Narrow(Link, bool);

impl Transport for Narrow {
    fn send_datagram(&mut self, bytes: &[u8]) {
        self.0.send_datagram(bytes);
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        self.0.receive_datagram()
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.0.write(bytes)
    }

    /// An update reads until it gets nothing.
    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        let count = if self.1 { 0 } else { self.0.read(into, limit.min(4096))? };
        self.1 = count > 0;
        Ok(count)
    }

    fn close(&mut self, last: &[u8]) {
        self.0.close(last);
    }
}

#[test]
fn one_save_is_enough_on_a_link_that_holds_more_than_the_history() {
    let mut rig = Rig::with_game(large_game, ServerConfig::default().history(ms(1000)));
    let link = Narrow(rig.network.connect(distant().loss(0.3)), false);
    let mut client = Client::new(game::new_setup(), link, ClientConfig::default()).unwrap();
    let mut bot = rig.server.inbox().connect().unwrap();
    for frame in 0..1100 {
        if frame % 50 == 0 {
            bot.send(Say::Text("too long for a datagram ".repeat(50))).unwrap();
        }
        rig.step();
        client.update(rig.now()).unwrap();
    }
    assert_eq!((client.state(), rig.server.stats().saves), (ClientState::Playing, 1));
}

#[test]
fn a_client_that_sits_on_a_save_makes_way_and_one_that_is_loading_hears_of_the_end() {
    let mut rig = Rig::with_game(large_game, ServerConfig::default().save_memory_limit(1 << 20));
    let stuck = rig.connect(distant(), ClientConfig::default());
    rig.peers[stuck].is_suspended = true;
    rig.run(10);
    let next = rig.connect(distant(), ClientConfig::default());
    let frames = rig.run_until(400, |rig| rig.client(next).stats().bytes_received > 500_000);
    assert!(frames > 280 && rig.server.stats().connections == 1);
    rig.server.close().unwrap();
    rig.run(30);
    assert_eq!(rig.client(next).state(), ClientState::Closed(CloseReason::ShutDown));
}

#[test]
fn a_state_that_cannot_be_summed_is_not_verified() {
    #[derive(Component, Clone)]
    struct Opaque;

    #[system]
    fn spoil(tick: Tick, commands: Commands) {
        commands.spawn_batch((tick.get() == 60).then_some(Opaque));
    }
    let (network, new_world) = (Network::new(0), || {
        let mut world = World::new();
        world.add_schedule(Schedule::new(Update, spoil)).map(|()| world).unwrap()
    });
    let mut server = Server::new(new_world(), network.listen(), ServerConfig::default()).unwrap();
    let mut client = Client::new(new_world(), network.connect(distant()), ClientConfig::default()).unwrap();
    let mut outcomes = [Ok(()), Ok(())];
    for now in (0..120).map(|frame| ms(17 * frame)) {
        network.advance(now);
        outcomes = [server.update(now), client.update(now)];
    }
    assert!(outcomes.into_iter().all(|outcome| outcome.unwrap_err().to_string().contains("Opaque")));
    assert_eq!(client.verified().unwrap().0, 60);
}

#[test]
fn a_join_of_megabytes_arrives_on_a_lossy_link_and_others_do_not_notice() {
    // The download takes longer than the server keeps its frames.
    let mut rig = Rig::with_game(large_game, ServerConfig::default().history(ms(600)));
    let first = rig.join(distant());
    let late = rig.connect(distant().loss(0.2), ClientConfig::default());
    let frames = rig.run_until(1200, |rig| {
        rig.client(first).send(Fire { weapon: 0 }).unwrap();
        assert!(rig.server.world().current_tick() - rig.client(first).verified().unwrap().0 <= 4);
        rig.client(late).state() == ClientState::Playing
    });
    assert!(frames > 60 && rig.client(late).stats().bytes_received > 2_800_000);
    assert_eq!(rig.client(first).stats().late_inputs, 0);
}

#[test]
fn a_world_that_cannot_be_sent_says_which_type() {
    #[derive(Resource, Clone, Serialize)]
    struct WriteOnly(u8);

    let new_game = || {
        let mut world = game::new_game();
        world.insert_resource(WriteOnly(1));
        world
    };
    let mut rig = Rig::with_game(new_game, ServerConfig::default());
    rig.connect(distant(), ClientConfig::default());
    rig.run_until(40, |rig| rig.server.closed().any(|(_, reason)| reason.to_string().contains("WriteOnly")));
    let ClientState::Closed(CloseReason::BadState(why)) = rig.client(0).state() else {
        panic!("it has joined")
    };
    assert!(why.contains("WriteOnly"), "{why}");
    assert_eq!((rig.server.sessions().len(), rig.server.stats().connections), (0, 0));
}

/// A file that takes so many bytes, and then fails.
#[derive(Clone)]
struct Disk(Arc<Mutex<Vec<u8>>>, usize);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut file = self.0.lock().unwrap();
        if file.len() + bytes.len() > self.1 {
            Err(io::Error::other("the disk is full"))
        } else {
            file.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn the_tape_is_flushed_as_it_goes_and_finished_on_drop() {
    let (mut rig, disk) = (Rig::new(ServerConfig::default()), Disk(Arc::default(), usize::MAX));
    rig.server.record(io::BufWriter::new(disk.clone())).unwrap();
    rig.join(distant());
    rig.client(0).hold(Steer(1));
    rig.client(0).send(Fire { weapon: 1 }).unwrap();
    rig.run(30);
    let (ticks, checksum) = (rig.server.world().current_tick(), rig.server.checksum());
    let read = || Tape::read(&disk.0.lock().unwrap()[..]).unwrap();
    assert_eq!((read().ticks(), read().is_finished()), (0..ticks, false));
    drop(rig);
    let mut world = game::new_setup();
    world.register_all();
    read().verify(&mut world).unwrap();
    assert_eq!((world.checksum().unwrap(), read().is_finished()), (checksum, true));
}

#[test]
fn a_full_disk_is_reported_and_stops_no_tick() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.server.record(Disk(Arc::default(), 2000)).unwrap();
    rig.join(distant());
    rig.run(200);
    assert!(rig.server.world().current_tick() + 2 >= rig.frame.into());
    assert!(
        rig.errors[0].1.to_string().contains("the disk is full") && rig.errors.len() <= 2,
        "{:?}",
        rig.errors
    );
    rig.catch_up(0);
}

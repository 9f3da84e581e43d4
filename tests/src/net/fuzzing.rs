//! The fuzz targets for the decoders of the server, the client and the replica.
//!
//! An input is a script for the other end: each step is a kind, two bytes of length and a payload.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use clutch_net::sim::{Conditions, Link, Network};
use clutch_net::{Client, ClientConfig, ClientState, Listener, Replica, Server, ServerConfig, Transport};

use super::game::{self, Fire, Say, Sound, Steer};
use super::raw::{self, Raw, to_client};
use super::replication::picture::Picture;
use super::replication::realm::{self, Spot};
use super::rig::Rig;

const MESSAGE: u8 = 0;
const DATAGRAM: u8 = 1;
const BARE_BYTES: u8 = 2;
const SAVE: u8 = 3;
/// Any other kind lets a frame pass.
const FRAME: u8 = 4;

fn steps(mut script: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    std::iter::from_fn(move || {
        let (&[kind, low, high], rest) = script.split_first_chunk()?;
        let payload;
        (payload, script) = rest.split_at(rest.len().min(u16::from_le_bytes([low, high]).into()));
        Some((kind, payload))
    })
}

/// Does one step, and says whether it was to let a frame pass.
fn perform(raw: &mut Raw, kind: u8, payload: &[u8]) -> bool {
    match kind {
        MESSAGE => raw.send(payload),
        DATAGRAM => raw.link.send_datagram(payload),
        BARE_BYTES => _ = raw.link.write(payload),
        SAVE => {
            // One stored block of deflate, so that the fuzzer's bytes reach what lies behind the compression.
            let (tick, save) = payload.split_first().unwrap_or((&0, &[]));
            let len = save.len() as u16;
            let deflated = [&[1][..], &len.to_le_bytes(), &(!len).to_le_bytes(), save].concat();
            raw.send(&raw::bytes(&(to_client::SAVE, u64::from(*tick), deflated.len())));
            raw.send(&raw::bytes(&(to_client::CHUNK, deflated)));
        }
        _ => return true,
    }
    false
}

/// Plays a client by the script. Whatever it does, an honest one beside it must play on.
pub fn server(script: &[u8]) {
    let mut rig = Rig::new(ServerConfig::default());
    rig.server.replicate::<game::Position>();
    rig.server.replicate_event::<Sound>();
    rig.server.spectator_view().show_all();
    let mut raw = Raw::new(rig.network.connect(Conditions::default()));
    let honest = rig.connect(Conditions::default(), ClientConfig::default());
    for (kind, payload) in steps(script).take(200) {
        if perform(&mut raw, kind, payload) {
            rig.step();
        }
    }
    rig.run(6);
    rig.catch_up(honest);
    assert_eq!((rig.client(honest).state(), rig.client(honest).stats().desyncs), (ClientState::Playing, 0));
    assert!(rig.errors.is_empty(), "{:?}", rig.errors);
}

/// Plays a server by the script. The client must come through, and leave a world that works.
pub fn client(script: &[u8]) {
    let network = Network::new(0);
    let (mut listener, link) = (network.listen(), network.connect(Conditions::default()));
    let mut raw = Raw::new(listener.accept().expect("the link has no delay"));
    let config = ClientConfig::default().window(8).save_limit(1 << 20);
    let (mut client, mut frame) =
        (Client::new(game::new_setup(), link, config).expect("the settings are valid"), 0);
    client.watch::<Sound>();
    for (kind, payload) in steps(script).take(200).chain([(FRAME, &[][..]); 3]) {
        if perform(&mut raw, kind, payload) {
            frame += 1;
            play(&mut client, frame);
            // The world may lack what its systems need.
            let _ = client.update(Duration::from_secs(frame.into()) / 60);
        }
    }
    client.close();
    client.reconnect(network.connect(Conditions::default()));
    let _ = client.update(Duration::ZERO);
    client.world_mut().checksum().expect("it has a checksum");
}

/// Plays a server whose log has the given updates, each after two bytes of length. The replica must come through
/// with a world that can be read, and be right once it has reconnected to an honest server.
pub fn replica(mut updates: &[u8]) {
    let network = Network::new(0);
    let (mut listener, link) = (network.listen(), network.connect(Conditions::default()));
    let mut raw = Raw::new(listener.accept().expect("the link has no delay"));
    let config = ClientConfig::default().spectate().replica_limit(16 << 20);
    let mut replica = Replica::new(realm::new_mirror(), link, config).expect("the settings are valid");
    replica.track::<Spot>();
    raw.send(&raw::welcome());
    let (mut number, mut now) = (0_u64, Duration::ZERO);
    while let Some((&len, rest)) = updates.split_first_chunk().filter(|_| number < 100) {
        let record;
        (record, updates) = rest.split_at(rest.len().min(u16::from_le_bytes(len).into()));
        raw.send(&raw::bytes(&(to_client::RECORDS, number, raw::bytes(&record))));
        (number, now) = (number + 1, now + Duration::from_millis(16));
        replica.update(now).expect("it has no hooks");
        replica.world().query::<clutch::Entity>().for_each(|entity| _ = replica.between::<Spot>(entity));
    }
    Picture::of(replica.world());

    let mut server =
        Server::new(realm::new_game(1, 40, 3), network.listen(), ServerConfig::default().replicas_only())
            .expect("the settings are valid");
    realm::replicate(&mut server);
    server.spectator_view().show_all();
    replica.reconnect(network.connect(Conditions::default()));
    for _ in 0..4 {
        now += Duration::from_millis(17);
        server.update(now).and_then(|()| replica.update(now)).expect("nothing fails");
    }
    assert_eq!(replica.state(), ClientState::Playing);
    assert_eq!(Picture::of(replica.world()), Picture::of(server.world()));
}

/// The updates of an honest server, for [`replica`].
pub fn replica_sample(seed: u64) -> Vec<u8> {
    let network = Network::new(0);
    let config =
        ServerConfig::default().replicas_only().budget(if seed.is_multiple_of(2) { 3000 } else { u32::MAX });
    let mut server =
        Server::new(realm::new_game(seed, 12, 99), network.listen(), config).expect("the settings are valid");
    realm::replicate(&mut server);
    let mut raw = Raw::new(network.connect(Conditions::default()));
    raw.send(&raw::replica_hello());
    raw.send(&[raw::to_server::LOADED]);
    for frame in 0..10 + seed % 16 {
        server
            .update_with(Duration::from_secs(frame) / 60, |_, _, view| _ = view.show_all())
            .expect("no tick fails");
    }
    // Nothing has been acknowledged, so closing puts every record on the stream.
    drop(server);
    raw.receive();
    let mut sample = Vec::new();
    for message in raw.messages.iter().filter_map(|message| message.strip_prefix(&[to_client::RECORDS])) {
        let (_, mut records): (u64, &[u8]) = postcard::from_bytes(message).expect("they are records");
        while let Ok((record, rest)) = postcard::take_from_bytes::<&[u8]>(records) {
            sample.extend([&(record.len() as u16).to_le_bytes(), record].concat());
            records = rest;
        }
    }
    sample
}

fn play(client: &mut Client, frame: u32) {
    client.hold(Steer((frame / 6) as i8));
    if frame.is_multiple_of(5) {
        let _ = (
            client.send(Fire { weapon: 1 }),
            client.send(Say::All(vec![Say::Number(frame), Say::Text("hi".into())])),
        );
    }
}

/// What has gone up a link, and what has come down, as two scripts.
#[derive(Clone, Default)]
struct Scripts(Arc<Mutex<[Vec<u8>; 2]>>);

impl Scripts {
    fn add(&self, side: usize, kind: u8, payload: &[u8]) {
        let step = [&[kind][..], &(payload.len() as u16).to_le_bytes(), payload].concat();
        self.0.lock().expect("nothing has panicked")[side].extend(step);
    }
}

struct Tap(Link, Scripts);

impl Transport for Tap {
    fn send_datagram(&mut self, bytes: &[u8]) {
        self.1.add(0, DATAGRAM, bytes);
        self.0.send_datagram(bytes);
    }

    fn receive_datagram(&mut self) -> Option<Vec<u8>> {
        self.0.receive_datagram().inspect(|bytes| self.1.add(1, DATAGRAM, bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        self.1.add(0, MESSAGE, &bytes[4..]);
        self.0.write(bytes)
    }

    fn read(&mut self, into: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        let start = into.len();
        let count = self.0.read(into, limit)?;
        if count > 0 {
            self.1.add(1, BARE_BYTES, &into[start..]);
        }
        Ok(count)
    }

    fn close(&mut self, last: &[u8]) {
        self.0.close(last);
    }
}

/// The two sides of an honest session, as scripts for [`server`] and [`client`].
pub fn samples(seed: u64) -> [Vec<u8>; 2] {
    let (mut rig, scripts) = (Rig::new(ServerConfig::default()), Scripts::default());
    let tap = Tap(rig.network.connect(Conditions::default()), scripts.clone());
    let mut client = Client::new(game::new_setup(), tap, ClientConfig::default().window(8))
        .expect("the settings are valid");
    scripts.add(0, FRAME, &[]);
    for frame in 1..10 + seed as u32 % 16 {
        rig.step();
        play(&mut client, frame);
        client.update(rig.now()).expect("no tick fails");
        (0..2).for_each(|side| scripts.add(side, FRAME, &[]));
    }
    let [up, mut down] = scripts.0.lock().expect("nothing has panicked").clone();
    if seed.is_multiple_of(4) {
        // A context with no seats and no formats, and then a world, uncompressed.
        let (scripts, mut save) = (Scripts::default(), vec![0; 4]);
        game::new_game().save(&mut save).expect("it can be saved");
        scripts.add(1, MESSAGE, &raw::welcome());
        scripts.add(1, SAVE, &save);
        down = std::mem::take(&mut scripts.0.lock().expect("nothing has panicked")[1]);
    }
    [up, down]
}

//! The pause that a handover causes.

use std::time::{Duration, Instant};

use clutch::World;
use clutch_net::quic::{self, Identity, Trust};
use clutch_net::{Client, ClientConfig, ClientState, Server, ServerConfig};

use crate::harness::Sample;

/// Up to which moment the pause is measured. It begins with the call of `hand_over`.
#[derive(Clone, Copy)]
pub enum Until {
    Written,
    Resumed,
    /// A client that predicts has reconnected over QUIC, and has loaded the world again.
    Playing,
}

/// The milliseconds, and the entities that have moved. The file stays in memory.
pub fn pause(new_world: fn() -> World, new_setup: fn() -> World, until: Until) -> Sample {
    let identity = Identity::loopback().unwrap();
    let [old, new] = [(); 2].map(|()| quic::listen("127.0.0.1:0", &identity).unwrap());
    let connect = |address: &str| quic::connect(address, Trust::Pinned(identity.fingerprint())).unwrap();
    let (address, link) = (new.address().to_string(), connect(&old.address().to_string()));
    let mut servers = vec![Server::new(new_world(), old, ServerConfig::default()).unwrap()];
    let mut client = Client::new(new_setup(), link, ClientConfig::default()).unwrap();
    let epoch = Instant::now();
    let run_until = |servers: &mut [Server], client: &mut Client, is_done: fn(ClientState) -> bool| {
        while !is_done(client.state()) {
            assert!(epoch.elapsed() < Duration::from_secs(60), "{client:?}");
            servers.iter_mut().for_each(|server| server.update(epoch.elapsed()).unwrap());
            client.update(epoch.elapsed()).unwrap();
            std::thread::sleep(Duration::from_millis(1));
        }
    };
    run_until(&mut servers, &mut client, |state| state == ClientState::Playing);

    let (setup, session, mut file, start) = (new_setup(), client.session(), Vec::new(), Instant::now());
    servers[0].hand_over(&mut file).unwrap();
    let written = start.elapsed();
    servers.push(Server::resume(setup, &file[..], new, ServerConfig::default()).unwrap());
    let resumed = start.elapsed();
    servers[0].redirect(&address);
    run_until(&mut servers, &mut client, |state| matches!(state, ClientState::Closed(_)));
    client.reconnect(connect(&address));
    run_until(&mut servers, &mut client, |state| state == ClientState::Playing);
    assert!(servers[1].sessions().eq(session));
    let pause = match until {
        Until::Written => written,
        Until::Resumed => resumed,
        Until::Playing => start.elapsed(),
    };
    (pause.as_secs_f64() * 1e3, client.world().len() as u64)
}

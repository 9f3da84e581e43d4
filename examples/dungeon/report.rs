//! What the program prints.

use std::net::SocketAddr;

use clutch::prelude::*;
use clutch_net::quic::Fingerprint;
use clutch_net::{Client, ClientState, Server};

use crate::cli::Outcome;
use crate::game::{Phase, Quest};

pub fn ending(world: &mut World, what: &str) -> Outcome {
    let (quest, phase) = (world.resource::<Quest>()?, *world.resource::<Phase>()?);
    let verdict = match (phase, quest.won) {
        (_, true) => "won",
        (Phase::Ending, false) => "lost",
        _ => "stopped",
    };
    println!("{verdict} on floor {}, with {} monsters slain", quest.floor, quest.slain);
    println!("{what} at tick {}, checksum {:016x}", world.current_tick(), world.checksum()?);
    Ok(())
}

pub fn invitation(address: SocketAddr, pin: Fingerprint) {
    let program = std::env::args().next().unwrap_or_else(|| "dungeon".into());
    let reachable = if address.ip().is_unspecified() {
        format!("THIS-HOST:{}", address.port())
    } else {
        address.to_string()
    };
    println!("listening on {address}; to play, run\n  {program} join {reachable} --pin {pin}");
}

/// Prints what has changed since the server had the sessions in `known`.
pub fn comings_and_goings(server: &Server, known: &mut Vec<SessionId>) {
    for (session, reason) in server.closed() {
        println!(
            "{} was disconnected: {reason}",
            session.map_or("a visitor".into(), |session| session.to_string())
        );
    }
    if !server.sessions().eq(known.iter().copied()) {
        *known = server.sessions().collect();
        println!("{} in the party from tick {}: {known:?}", known.len(), server.world().current_tick());
    }
}

/// The corner of the screen.
pub fn status(client: &Client) -> String {
    let stats = client.stats();
    match client.state() {
        ClientState::Playing => {
            format!("round trip {} ms, {} rollbacks", stats.round_trip.as_millis(), stats.rollbacks)
        }
        _ => "connecting".into(),
    }
}

pub fn verified(client: &Client) {
    if let Some((tick, checksum)) = client.verified() {
        let (who, stats) =
            (client.session().map_or("a spectator".into(), |session| session.to_string()), client.stats());
        println!("{who} had {} rollbacks and {} desyncs", stats.rollbacks, stats.desyncs);
        println!("verified at tick {tick}, checksum {checksum:016x}");
    }
}

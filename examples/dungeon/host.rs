//! What the server is and does, however it is started and stopped.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use clutch::{Entity, SessionId};
use clutch_inspector::Inspector;
use clutch_net::quic::{self, Identity};
use clutch_net::{Server, ServerConfig};

use crate::cli::{Outcome, Serving, about};
use crate::game::{Act, Hero, Phase, TICKS_PER_SECOND, Vitality};
use crate::report;

/// Opens the port, and prints the command that joins it.
pub fn listen(options: &Serving) -> Outcome<quic::Listener> {
    let identity = match options.chain.as_ref().zip(options.key.as_ref()) {
        Some((chain, key)) => {
            Identity::from_pem(&fs::read(chain).map_err(about(chain))?, &fs::read(key).map_err(about(key))?)?
        }
        // The players' pin must hold on the next server too.
        None if options.may_move() => Identity::loopback()?,
        None => Identity::generate()?,
    };
    let listener = quic::listen(&options.address, &identity).map_err(|error| {
        let needs_files = options.may_move() && options.chain.is_none();
        format!("{error}{}", if needs_files { "; between machines, give --chain and --key" } else { "" })
    })?;
    report::invitation(listener.address(), identity.fingerprint());
    Ok(listener)
}

pub fn config() -> ServerConfig {
    ServerConfig::default().tick_rate(TICKS_PER_SECOND as u32).client_limit(16)
}

pub struct Host {
    pub server: Server,
    start: Instant,
    inspector: Option<Inspector>,
    /// As they were last printed.
    sessions: Vec<SessionId>,
}

impl Host {
    /// Takes a new server or a resumed one. A handover holds none of what is set here.
    pub fn new(mut server: Server, options: &Serving) -> Outcome<Self> {
        server.accept::<Act>();
        // A replica, such as a page of scores, is shown the party.
        server.replicate::<Hero>();
        server.replicate::<Vitality>();
        server.replicate_resource::<Phase>();
        options.game.new_tape()?.map(|file| server.record(file)).transpose()?;
        let inspector = options.game.inspect.serve_to_look()?;
        Ok(Self { server, start: Instant::now(), inspector, sessions: Vec::new() })
    }

    /// One turn of the server's loop.
    pub fn update(&mut self) -> Outcome {
        self.server.update_with(self.start.elapsed(), |world, _, view| {
            view.set(world.query::<(Entity, &Hero)>().iter().map(|(hero, _)| hero));
        })?;
        self.inspector.iter_mut().for_each(|inspector| inspector.poll(self.server.world_mut()));
        report::comings_and_goings(&self.server, &mut self.sessions);
        sleep(Duration::from_micros(2500));
        Ok(())
    }

    pub fn close(mut self, what: &str) -> Outcome {
        self.server.close()?;
        report::ending(self.server.world_mut(), what)
    }
}

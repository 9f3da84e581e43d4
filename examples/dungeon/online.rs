//! The dungeon on the network.

use std::thread::sleep;
use std::time::{Duration, Instant};

use clutch_net::quic::{self, Identity, Relay, Trust};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Server, ServerConfig, Status};

use crate::cli::{Joining, Outcome, Serving};
use crate::game::{self, Act, Notice, TICKS_PER_SECOND, bots};
use crate::terminal::{Key, Screen};
use crate::{drawing, report};

const FRAME: Duration = Duration::from_millis(10);

pub fn serve(options: &Serving) -> Outcome {
    let identity = Identity::generate()?;
    let listener = quic::listen(&options.address, &identity)?;
    let address = listener.address();
    let config = ServerConfig::default().tick_rate(TICKS_PER_SECOND as u32).client_limit(16);
    let mut server = Server::new(options.game.new_world()?, listener, config)?;
    server.accept::<Act>();
    options.game.new_tape()?.map(|file| server.record(file)).transpose()?;
    report::invitation(address, identity.fingerprint());

    let (start, mut sessions) = (Instant::now(), Vec::new());
    while options.ticks.is_none_or(|ticks| server.world().current_tick() < ticks) {
        server.update(start.elapsed())?;
        report::comings_and_goings(&server, &mut sessions);
        sleep(FRAME / 4);
    }
    server.close()?;
    report::ending(server.world_mut(), "stopped")
}

/// A client that comes back when the network fails.
struct Visitor<'a> {
    client: Client,
    options: &'a Joining,
    /// It adds the delay and the loss that were asked for.
    relay: Option<Relay>,
    tries_left: u32,
}

impl<'a> Visitor<'a> {
    fn new(options: &'a Joining, config: ClientConfig) -> Outcome<Self> {
        let relay =
            options.conditions().map(|conditions| Relay::start(&options.address, conditions)).transpose()?;
        let link = connect(options, relay.as_ref())?;
        let client = Client::new(game::new_setup()?, link, config.timeout(Duration::from_secs(3)))?;
        Ok(Self { client, options, relay, tries_left: 0 })
    }

    /// Says whether the game goes on.
    fn update(&mut self, now: Duration) -> Outcome<bool> {
        self.client.update(now)?;
        match self.client.state() {
            ClientState::Playing => self.tries_left = 10,
            ClientState::Closed(CloseReason::ShutDown) => return Ok(false),
            ClientState::Closed(reason) if reason.is_network_failure() && self.tries_left > 0 => {
                self.tries_left -= 1;
                self.client.reconnect(connect(self.options, self.relay.as_ref())?);
            }
            ClientState::Closed(reason) => return Err(format!("{}: {reason}", self.options.address).into()),
            _ => {}
        }
        Ok(true)
    }
}

fn connect(options: &Joining, relay: Option<&Relay>) -> Outcome<quic::Link> {
    let address = relay.map_or(options.address.clone(), |relay| relay.address().to_string());
    Ok(quic::connect(&address, Trust::Pinned(options.pin))?)
}

/// Plays, or watches, in the terminal.
pub fn visit(options: &Joining, config: ClientConfig) -> Outcome {
    let mut visitor = Visitor::new(options, config)?;
    visitor.client.watch::<Notice>();
    let (mut screen, start) = (Screen::open(visitor.client.world_mut())?, Instant::now());
    while visitor.update(start.elapsed())? {
        let client = &mut visitor.client;
        for notice in
            Vec::from_iter(client.events::<Notice>().filter(|news| news.status == Status::Predicted).cloned())
        {
            drawing::note(client.world_mut(), notice.value)?;
        }
        let (me, status) = (client.session(), report::status(client));
        screen.draw(client.world_mut(), me, &status)?;
        match screen.key(Instant::now() + FRAME)? {
            Some(Key::Quit) => break,
            Some(Key::Act(act)) if client.state() == ClientState::Playing => _ = client.send(act)?,
            _ => {}
        }
    }
    visitor.client.close();
    drop(screen);
    report::verified(&visitor.client);
    Ok(())
}

/// Has bots play until the server stops.
pub fn run_bots(count: u32, options: &Joining) -> Outcome {
    let mut visitors: Vec<_> =
        (0..count).map(|_| Visitor::new(options, ClientConfig::default())).collect::<Outcome<_>>()?;
    let start = Instant::now();
    while !visitors.is_empty() {
        for at in (0..visitors.len()).rev() {
            let tick = visitors[at].client.world().current_tick();
            if !visitors[at].update(start.elapsed())? {
                report::verified(&visitors.remove(at).client);
                continue;
            }
            let client = &mut visitors[at].client;
            if let Some(me) = client.session().filter(|_| client.world().current_tick() > tick) {
                bots::decide(client.world(), me).map(|act| client.send(act)).transpose()?;
            }
        }
        sleep(FRAME);
    }
    Ok(())
}

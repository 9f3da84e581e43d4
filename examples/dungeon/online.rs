//! The clients: people who play or watch, and bots.

use std::thread::sleep;
use std::time::{Duration, Instant};

use clutch_net::quic::{self, Relay, Trust};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Status};

use crate::cli::{Joining, Outcome};
use crate::game::{self, Notice, bots};
use crate::terminal::{Key, Screen};
use crate::{drawing, report};

const FRAME: Duration = Duration::from_millis(10);

/// A client that comes back when the network fails, and follows a game that moves.
struct Visitor<'a> {
    client: Client,
    route: Route<'a>,
    tries_left: u32,
    /// Since it last played. Servers that point at each other must not keep it going round for ever.
    redirects: u32,
}

impl<'a> Visitor<'a> {
    fn new(options: &'a Joining, config: ClientConfig) -> Outcome<Self> {
        let route = Route::new(options.address.clone(), options)?;
        let client =
            Client::new(game::new_setup()?, route.connect()?, config.timeout(Duration::from_secs(3)))?;
        Ok(Self { client, route, tries_left: 0, redirects: 0 })
    }

    /// Says whether the game goes on.
    fn update(&mut self, now: Duration) -> Outcome<bool> {
        self.client.update(now)?;
        match self.client.state() {
            ClientState::Playing => (self.tries_left, self.redirects) = (10, 0),
            ClientState::Closed(CloseReason::ShutDown) => return Ok(false),
            ClientState::Closed(CloseReason::Redirected(address)) if self.redirects < 10 => {
                self.redirects += 1;
                self.route = Route::new(address, self.route.options)?;
                self.client.reconnect(self.route.connect()?);
            }
            ClientState::Closed(reason) if reason.is_network_failure() && self.tries_left > 0 => {
                self.tries_left -= 1;
                self.client.reconnect(self.route.connect()?);
            }
            ClientState::Closed(reason) => return Err(format!("{}: {reason}", self.route.address).into()),
            _ => {}
        }
        Ok(true)
    }
}

/// The way to the server that has the game now.
struct Route<'a> {
    address: String,
    options: &'a Joining,
    /// It adds the delay and the loss that were asked for.
    relay: Option<Relay>,
}

impl<'a> Route<'a> {
    fn new(address: String, options: &'a Joining) -> Outcome<Self> {
        let relay = options.conditions().map(|conditions| Relay::start(&address, conditions)).transpose()?;
        Ok(Self { address, options, relay })
    }

    fn connect(&self) -> Outcome<quic::Link> {
        let address = self.relay.as_ref().map_or(self.address.clone(), |relay| relay.address().to_string());
        Ok(quic::connect(&address, Trust::Pinned(self.options.pin))?)
    }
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

//! The clients: a person at a terminal, or a crowd of bots. Each is a replica, which holds only its surroundings.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use clutch::prelude::*;
use clutch_net::quic::{self, Fingerprint, Identity, Trust};
use clutch_net::{ClientConfig, ClientState, CloseReason, Replica};

use crate::drawing::{Key, Screen};
use crate::simulation::{Blast, Pilot, Position, Steer, Team};
use crate::{DEFAULT_ADDRESS, Outcome};

const FRAME: Duration = Duration::from_millis(30);
/// How often a bot looks around, and decides.
const TURN: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Joining {
    #[arg(long, default_value = DEFAULT_ADDRESS)]
    address: SocketAddr,
    /// What the server has printed, unless it listens on loopback alone
    #[arg(long)]
    pin: Option<Fingerprint>,
}

impl Joining {
    fn trust(&self) -> Outcome<Trust> {
        Ok(Trust::Pinned(match self.pin {
            Some(pin) => pin,
            None if self.address.ip().is_loopback() => Identity::loopback()?.fingerprint(),
            None => {
                return Err(format!(
                    "{} is another machine; give the --pin that it has printed",
                    self.address
                )
                .into());
            }
        }))
    }

    fn join(&self, trust: Trust) -> Outcome<Replica> {
        let link = quic::connect(&self.address.to_string(), trust)?;
        Ok(Replica::new(World::new(), link, ClientConfig::default())?)
    }

    /// Updates a replica, and gives its own unit once it has one.
    fn update(&self, replica: &mut Replica, now: Duration) -> Outcome<Option<Entity>> {
        replica.update(now)?;
        match replica.state() {
            ClientState::Closed(CloseReason::NoAnswer) => {
                Err(format!("{} does not answer; is `arena serve` running?", self.address).into())
            }
            ClientState::Closed(reason) => Err(format!("{}: {reason}", self.address).into()),
            _ => {
                let pilots = replica.world().query::<(Entity, &Pilot)>();
                Ok(pilots.iter().find(|(_, pilot)| Some(pilot.0) == replica.session()).map(|(unit, _)| unit))
            }
        }
    }
}

pub fn play(options: &Joining) -> Outcome {
    let mut replica = options.join(options.trust()?)?;
    let (mut screen, start) = (Screen::open()?, Instant::now());
    replica.hold(Steer([0, 0]));
    loop {
        if let Some(unit) = options.update(&mut replica, start.elapsed())? {
            screen.draw_surroundings(replica.world(), unit)?;
        }
        match screen.key(FRAME)? {
            Some(Key::Quit) => break,
            Some(Key::Blast) => _ = replica.send(Blast)?,
            Some(Key::Towards(direction)) => replica.hold(Steer(direction)),
            None => {}
        }
    }
    replica.close();
    Ok(())
}

/// What the bots have seen, over all their turns.
#[derive(Default)]
struct Sightings {
    turns: usize,
    units: usize,
    farthest: f32,
}

/// They take their turns one after another, spread evenly over the time of one turn.
pub fn bots(options: &Joining, count: u32, seconds: u32) -> Outcome {
    let (trust, start, mut rng) = (options.trust()?, Instant::now(), fastrand::Rng::with_seed(count.into()));
    let (mut bots, mut failures, mut seen) = (Vec::new(), Vec::new(), Sightings::default());
    let (gap, end) = (TURN / count.max(1), Duration::from_secs(seconds.into()));
    let (mut due, mut places) = (Duration::ZERO, (0..count as usize).cycle());
    while let Some(at) = places.next().filter(|_| start.elapsed() < end && failures.len() < count as usize) {
        // If the machine cannot keep up, the turns just come less often.
        due = (due + gap).max(start.elapsed().saturating_sub(TURN));
        std::thread::sleep(due.saturating_sub(start.elapsed()));
        // Arriving all at once would take the server's whole time for handshakes.
        if at == bots.len() && start.elapsed() >= Duration::from_millis(2) * at as u32 {
            bots.push(Some(options.join(trust)?));
        }
        if let Some(Some(bot)) = bots.get_mut(at)
            && let Err(failure) = take_turn(bot, options, start.elapsed(), &mut rng, &mut seen)
        {
            failures.push(failure);
            bots[at] = None;
        }
    }
    bots.iter_mut().flatten().for_each(Replica::close);
    println!("{} of {count} bots played to the end", bots.iter().flatten().count());
    println!(
        "each saw {} units on average, and none beyond {:.0}",
        seen.units / seen.turns.max(1),
        seen.farthest
    );
    failures.into_iter().next().map_or(Ok(()), Err)
}

fn take_turn(
    bot: &mut Replica,
    options: &Joining,
    now: Duration,
    rng: &mut fastrand::Rng,
    seen: &mut Sightings,
) -> Outcome {
    let Some(unit) = options.update(bot, now)? else { return Ok(()) };
    let (world, mut is_beset) = (bot.world(), false);
    let (Position([x, y]), Team(team)) = (*world.get(unit)?, *world.get(unit)?);
    for (Position([other_x, other_y]), other_team) in world.query::<(&Position, &Team)>() {
        let distance = ((other_x - x) * (other_x - x) + (other_y - y) * (other_y - y)).sqrt();
        is_beset |= other_team.0 != team && distance < 3.0;
        // Past the budget, some are where they were a while ago.
        seen.farthest = seen.farthest.max(if bot.is_current() { distance } else { 0.0 });
    }
    (seen.turns, seen.units) = (seen.turns + 1, seen.units + world.len());
    match is_beset {
        true => _ = bot.send(Blast)?,
        false => bot.hold(Steer([rng.i8(-1..=1), rng.i8(-1..=1)])),
    }
    Ok(())
}

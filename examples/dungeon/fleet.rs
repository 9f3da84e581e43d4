//! A server in an Agones fleet. `deploy` has its image and its manifests.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::{Duration, Instant};

use clutch::World;
use clutch_net::agones::{Agones, Config, State};

use crate::cli::{Game, MOST_FLOORS, Outcome, Serving};
use crate::game::{self, Phase};
use crate::host::{self, Host};

type Annotations = BTreeMap<String, String>;

pub fn serve(options: &Serving) -> Outcome {
    let folder = options.fleet.agones.as_ref().ok_or("a fleet needs a folder; give --agones")?;
    let config = Config::new(folder).grace_period(Duration::from_secs(options.fleet.grace_period));
    let listener = host::listen(options)?;
    let mut agones = Agones::connect(config.log(|line| println!("{line}")))?;
    let new_game = |annotations: &_| new_game(annotations, &options.game);
    let Some(server) = agones.wait_for_match(listener, host::config(), game::new_setup, new_game)? else {
        println!("stopped while idle");
        return Ok(());
    };
    let name = agones.annotations().get("dungeon/name").map_or("a game", String::as_str);
    println!("serving {name} from tick {}", server.world().current_tick());

    let (mut host, mut last_played) = (Host::new(server, options)?, Instant::now());
    loop {
        host.update()?;
        let server = &mut host.server;
        if server.sessions().any(|session| server.is_present(session)) {
            last_played = Instant::now();
        }
        let is_over = *server.world().resource::<Phase>()? == Phase::Ending;
        let is_deserted = last_played.elapsed().as_secs() >= options.fleet.deserted;
        match agones.update(server)? {
            State::Playing if is_over => return host.close("ended"),
            State::Playing if is_deserted => return host.close("deserted"),
            State::Moved => return host.close("handed over"),
            _ => {}
        }
    }
}

/// The game that the allocation asks for. The command line has the defaults.
fn new_game(annotations: &Annotations, defaults: &Game) -> Result<World, clutch::Error> {
    let seed = number(annotations, "dungeon/seed", 0..=u64::MAX)?.unwrap_or(defaults.seed);
    let floors = number(annotations, "dungeon/floors", 1..=MOST_FLOORS)?.unwrap_or(defaults.floors);
    game::new_game(seed, floors)
}

fn number<T: FromStr + PartialOrd + Display>(
    annotations: &Annotations,
    key: &str,
    range: RangeInclusive<T>,
) -> Result<Option<T>, clutch::Error> {
    let Some(text) = annotations.get(key) else { return Ok(None) };
    text.parse().ok().filter(|number| range.contains(number)).map(Some).ok_or_else(|| {
        let (least, most) = range.into_inner();
        clutch::Error::other(format!(
            "the annotation {key} is {text:?}; give a number from {least} to {most}"
        ))
    })
}

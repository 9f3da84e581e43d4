//! Plays the scenario, for comparing processes and platforms.

use std::{env, fs};

use clutch_tests::{dungeon, joining, scenario, siege};

const USAGE: &str =
    "usage: scenario (play | siege | dungeon) SAVE_TO [LOAD_FROM] | host WRITE_TO | follow READ_FROM";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let report = match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [game @ ("play" | "siege" | "dungeon"), save_to, load_from @ ..] => {
            let start = load_from.first().map(fs::read).transpose()?;
            let play = match *game {
                "play" => scenario::play,
                "siege" => siege::play,
                _ => dungeon::play,
            };
            let (report, save) = play(start.as_deref())?;
            fs::write(save_to, save)?;
            report
        }
        // With `-`, the two can be joined by a pipe.
        ["host", "-"] => {
            eprint!("{}", joining::host(std::io::stdout())?);
            return Ok(());
        }
        ["follow", "-"] => joining::follow(std::io::stdin())?,
        ["host", path] => joining::host(fs::File::create(path)?)?,
        ["follow", path] => joining::follow(fs::File::open(path)?)?,
        _ => return Err(USAGE.into()),
    };
    print!("{report}");
    Ok(())
}

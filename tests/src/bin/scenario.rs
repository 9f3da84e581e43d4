//! Plays the scenario, for comparing processes and platforms.

use std::{env, fs};

use clutch_tests::{joining, scenario, siege};

const USAGE: &str = "usage: scenario (play | siege) SAVE_TO [LOAD_FROM] | host WRITE_TO | follow READ_FROM";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let report = match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [game @ ("play" | "siege"), save_to, load_from @ ..] => {
            let start = load_from.first().map(fs::read).transpose()?;
            let (report, save) =
                if *game == "play" { scenario::play } else { siege::play }(start.as_deref())?;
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

//! `scenario SAVE_TO [LOAD_FROM]`: plays the scenario, prints its digests, and saves its end.

use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let save_to = env::args().nth(1).ok_or("usage: scenario SAVE_TO [LOAD_FROM]")?;
    let start = env::args().nth(2).map(fs::read).transpose()?;
    let (report, save) = clutch_tests::scenario::play(start.as_deref())?;
    print!("{report}");
    Ok(fs::write(save_to, save)?)
}

//! Reading a tape and serving the inspector, for the arena and the dungeon alike.

use std::fs::File;
use std::path::{Path, PathBuf};

use clutch::{Error, Tape, World};
use clutch_inspector::{Inspector, Timeline};

const ANY_PORT: &str = "127.0.0.1:0";

#[derive(clap::Args)]
pub struct Live {
    /// Serve the inspector's page, and print its address
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, default_missing_value = ANY_PORT)]
    inspect: Option<String>,
}

impl Live {
    pub fn serve(&self) -> Result<Option<Inspector>, Error> {
        self.inspect.as_deref().map(serve).transpose()
    }

    /// A pause would hold up every player, and an edit would desync them.
    pub fn serve_to_look(&self) -> Result<Option<Inspector>, Error> {
        let mut inspector = self.serve()?;
        inspector.as_mut().map(Inspector::only_look);
        Ok(inspector)
    }
}

#[derive(clap::Args)]
pub struct Recorded {
    file: PathBuf,
    /// Where to serve the page
    #[arg(long, default_value = ANY_PORT)]
    address: String,
}

impl Recorded {
    /// Runs until Ctrl-C.
    pub fn serve(&self, new_setup: fn() -> Result<World, Error>) -> Result<(), Error> {
        let timeline = Timeline::new(read_tape(&self.file)?, new_setup)?;
        let mut inspector = Inspector::serve(&self.address)?;
        inspector.open(timeline)?;
        println!("inspect at {}", inspector.url());
        loop {
            std::thread::park();
        }
    }
}

/// An error names the file.
pub fn read_tape(path: &Path) -> Result<Tape, Error> {
    let tape = File::open(path).map_err(Error::from).and_then(Tape::read);
    tape.map_err(|error| Error::other(format!("{}: {error}", path.display())))
}

fn serve(address: &str) -> Result<Inspector, Error> {
    Inspector::serve(address).inspect(|inspector| println!("inspect at {}", inspector.url()))
}

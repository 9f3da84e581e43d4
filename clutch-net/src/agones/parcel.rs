//! The file in which a match travels. Its name says how far it has come:
//!
//! ```text
//! 1767225645_dungeon-x7k2p_writing
//! 1767225645_dungeon-x7k2p_offered
//! 1767225645_dungeon-x7k2p_claimed_203.0.113.7+7031
//! 1767225645_dungeon-x7k2p_resumed_203.0.113.7+7031
//! ```
//!
//! These are the time at which its sender gives up, the sender, the stage, and the successor's address. Every
//! step is a rename, and of two servers that rename one file only one succeeds. So a match has one successor,
//! and that one cannot start once the sender has taken the match back.
//!
//! The file holds the allocation's annotations as one line of JSON, and then the server's handover.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use clutch::Error;

use super::rest::Annotations;
use crate::server::Server;

/// How long a file outlasts its sender's deadline before others remove it. The nodes' clocks may differ.
const LITTER_AFTER: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stage {
    Writing,
    Offered,
    Claimed(String),
    Resumed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Parcel {
    folder: PathBuf,
    /// In seconds since 1970.
    deadline: u64,
    pub(super) sender: String,
    pub(super) stage: Stage,
}

fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

/// Whether a name or an address can be part of a file's name, and be read back from it.
pub(super) fn fits_a_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-.:[]".contains(letter))
}

impl Parcel {
    /// Names one that is yet to be written.
    pub(super) fn new(folder: &Path, sender: &str, lifetime: Duration) -> Self {
        let deadline = (now() + lifetime).as_secs() + 1;
        Self { folder: folder.into(), deadline, sender: sender.into(), stage: Stage::Writing }
    }

    /// Those in the folder, the most urgent first. Other files are left out.
    pub(super) fn list(folder: &Path) -> io::Result<Vec<Self>> {
        let mut parcels = Vec::new();
        for entry in fs::read_dir(folder).map_err(|error| explain("list", folder, &error))? {
            parcels.extend(entry?.file_name().to_str().and_then(|name| Self::parse(folder, name)));
        }
        parcels.sort_by_key(|parcel| parcel.deadline);
        Ok(parcels)
    }

    fn parse(folder: &Path, name: &str) -> Option<Self> {
        let name = name.replace('+', ":");
        let parts = Vec::from_iter(name.split('_'));
        let [deadline, sender, stage @ ..] = &parts[..] else { return None };
        let stage = match *stage {
            ["writing"] => Stage::Writing,
            ["offered"] => Stage::Offered,
            ["claimed", address] => Stage::Claimed(address.into()),
            ["resumed", address] => Stage::Resumed(address.into()),
            _ => return None,
        };
        Some(Self {
            folder: folder.into(),
            deadline: deadline.parse().ok()?,
            sender: (*sender).into(),
            stage,
        })
    }

    fn path(&self) -> PathBuf {
        let stage = match &self.stage {
            Stage::Writing => "writing".into(),
            Stage::Offered => "offered".into(),
            Stage::Claimed(address) => format!("claimed_{address}"),
            Stage::Resumed(address) => format!("resumed_{address}"),
        };
        // Some shared file systems allow no colon in a name.
        self.folder.join(format!("{}_{}_{stage}", self.deadline, self.sender).replace(':', "+"))
    }

    /// Whether the two are one file, at whatever stages.
    pub(super) fn is(&self, other: &Self) -> bool {
        (self.deadline, &self.sender) == (other.deadline, &other.sender)
    }

    pub(super) fn is_on_offer(&self) -> bool {
        self.stage == Stage::Offered && now().as_secs() < self.deadline
    }

    /// Whether its sender must have died without removing it.
    pub(super) fn is_litter(&self) -> bool {
        now().saturating_sub(LITTER_AFTER).as_secs() > self.deadline
    }

    /// Renames it. That gives `false` if another server has renamed or removed it first.
    pub(super) fn advance(&mut self, stage: Stage) -> io::Result<bool> {
        let next = Self { stage, ..self.clone() };
        match fs::rename(self.path(), next.path()) {
            Ok(()) => {}
            // NFS sends a rename again if the answer is lost, and then reports the second one's failure.
            Err(_) if next.path().exists() => {}
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            Err(error) => return Err(explain("rename", &self.path(), &error)),
        }
        *self = next;
        Ok(true)
    }

    /// That gives `false` if another server has renamed or removed it first.
    pub(super) fn remove(&self) -> io::Result<bool> {
        match fs::remove_file(self.path()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            result => result.map(|()| true).map_err(|error| explain("remove", &self.path(), &error)),
        }
    }

    /// Makes the file, empty, and readable by this user alone.
    pub(super) fn create(&self) -> io::Result<File> {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(self.path());
        file.map_err(|error| explain("write in", &self.folder, &error))
    }

    /// Has the server hand its match over. If that fails the match goes on, and this can be tried again.
    pub(super) fn write(&self, annotations: &Annotations, server: &mut Server) -> Result<(), Error> {
        self.remove().map_err(Error::other)?;
        let mut file = BufWriter::new(Synced(self.create().map_err(Error::other)?));
        serde_json::to_writer(&mut file, annotations).map_err(Error::other)?;
        file.write_all(b"\n")?;
        server.hand_over(file)
    }

    /// Gives the annotations, and the handover.
    pub(super) fn open(&self) -> io::Result<(Annotations, impl Read + use<>)> {
        let file = File::open(self.path()).map_err(|error| explain("read", &self.path(), &error))?;
        let (mut file, mut line) = (BufReader::new(file), String::new());
        file.read_line(&mut line)?;
        Ok((serde_json::from_str(&line)?, file))
    }
}

fn explain(verb: &str, path: &Path, error: &io::Error) -> io::Error {
    let fix = "the fleet needs a shared volume there, which its user may write to";
    io::Error::new(error.kind(), format!("cannot {verb} {}: {error}; {fix}", path.display()))
}

/// A file whose `flush` reaches the disk. A network volume may not report that it is full any sooner, and the
/// ticks must not stop for a handover that was lost.
struct Synced(File);

impl Write for Synced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.sync_all()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_servers_that_rename_a_parcel_only_the_first_succeeds() {
        let folder = std::env::temp_dir().join(format!("clutch-parcel-{}", std::process::id()));
        fs::create_dir(&folder).unwrap();
        let listed = || Parcel::list(&folder).unwrap().remove(0);
        let mut sent = Parcel::new(&folder, "a.b-c", Duration::from_secs(60));
        sent.create().unwrap();
        assert!(!listed().is_on_offer() && sent.advance(Stage::Offered).unwrap() && listed().is_on_offer());

        let (mut first, mut second) = (listed(), listed());
        assert!(first.advance(Stage::Claimed("[::1]:1".into())).unwrap());
        assert!(!second.advance(Stage::Claimed("[::1]:2".into())).unwrap());
        assert_eq!(listed(), first);

        // The sender takes it back, and the first server finds that out when it is about to start.
        assert!(listed().advance(Stage::Offered).unwrap());
        assert!(!first.advance(Stage::Resumed("[::1]:1".into())).unwrap());
        assert!(!first.remove().unwrap() && sent.remove().unwrap());
        fs::remove_dir(folder).unwrap();
    }
}

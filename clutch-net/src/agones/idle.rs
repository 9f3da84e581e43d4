//! Waiting for a match: a new one from an allocation, or a running one from another server.

use std::io::Read;
use std::thread::sleep;
use std::time::Instant;

use clutch::Error;

use super::parcel::{Parcel, Stage, fits_a_name};
use super::pod::{POLL_INTERVAL, Pod};
use super::rest::{Annotations, Call};
use crate::server::Server;

pub(super) enum Match {
    New(Annotations),
    Resumed(Annotations, Box<Server>),
}

/// Makes a server from a handover.
type Resume<'a> = &'a mut dyn FnMut(&mut dyn Read) -> Result<Server, Error>;

/// Gives `None` on SIGTERM.
pub(super) fn wait(pod: &Pod, resume: Resume<'_>) -> Option<Match> {
    let (mut idle, mut complaint) =
        (Idle { pod, resume, is_ready: false, refused: Vec::new() }, String::new());
    while !pod.is_terminated() {
        pod.courier.beat();
        match idle.look() {
            Ok(Some(found)) => {
                // Also for a new match, since an earlier call of ours may yet overwrite its allocation.
                pod.courier.request(Call::Allocate);
                return Some(found);
            }
            Ok(None) => complaint.clear(),
            Err(error) => pod.config.complain(error, &mut complaint),
        }
        sleep(POLL_INTERVAL);
    }
    None
}

struct Idle<'a> {
    pod: &'a Pod,
    resume: Resume<'a>,
    /// Whether Ready is the latest state that was asked for.
    is_ready: bool,
    /// Matches that this server could not resume, and leaves to others.
    refused: Vec<Parcel>,
}

impl Idle<'_> {
    fn look(&mut self) -> Result<Option<Match>, Error> {
        let record = self.pod.rest.game_server().map_err(Error::other)?;
        if record.was_allocated() {
            return Ok(Some(Match::New(record.into_annotations())));
        }
        if !std::mem::replace(&mut self.is_ready, true) {
            self.pod.courier.request(Call::Ready);
            return Ok(None);
        }
        let address = record.address().filter(|address| record.state() == "Ready" && fits_a_name(address));
        let Some(address) = address else { return Ok(None) };
        let Some(mut parcel) = self.claim(&address).map_err(Error::other)? else { return Ok(None) };

        let found = self.take_over(&mut parcel, address);
        if !matches!(found, Ok(Some(_))) {
            parcel.advance(Stage::Offered).map_err(Error::other)?;
        }
        found
    }

    fn claim(&mut self, address: &str) -> std::io::Result<Option<Parcel>> {
        self.refused.retain(|parcel| !parcel.is_litter());
        for mut parcel in Parcel::list(&self.pod.config.folder)? {
            if parcel.is_litter() {
                // One that cannot be removed must not keep this server from the others.
                let _ = parcel.remove();
            } else if parcel.is_on_offer()
                && !self.refused.iter().any(|refused| refused.is(&parcel))
                && parcel.advance(Stage::Claimed(address.into()))?
            {
                return Ok(Some(parcel));
            }
        }
        Ok(None)
    }

    fn take_over(&mut self, parcel: &mut Parcel, address: String) -> Result<Option<Match>, Error> {
        if !self.reserve() {
            self.pod.config.say(format_args!("leaving the match of {} to another server", parcel.sender));
            return Ok(None);
        }
        let resumed = parcel.open().map_err(Error::other).and_then(|(annotations, mut handover)| {
            Ok(Match::Resumed(annotations, Box::new((self.resume)(&mut handover)?)))
        });
        let resumed = resumed.map_err(|error| {
            self.refused.push(parcel.clone());
            Error::other(format!("cannot resume the match of {}: {error}", parcel.sender))
        })?;
        // No tick has run yet, so if the sender has taken the match back, this copy just goes away.
        if self.pod.is_terminated() || !parcel.advance(Stage::Resumed(address)).map_err(Error::other)? {
            return Ok(None);
        }
        self.pod.config.say(format_args!("resumed the match of {}", parcel.sender));
        Ok(Some(resumed))
    }

    /// Takes this server off the market, and says whether that happened before any matchmaker got it.
    ///
    /// To allocate itself at once would not do. That succeeds on a server that has just been allocated, and two
    /// matches would then be sent to one process.
    fn reserve(&mut self) -> bool {
        let (pod, start) = (self.pod, Instant::now());
        self.is_ready = false;
        pod.courier.request(Call::Reserve);
        while start.elapsed() < pod.config.claim_time() && !pod.is_terminated() {
            pod.courier.beat();
            match pod.rest.game_server() {
                Ok(record) if record.was_allocated() => return false,
                Ok(record) if record.state() == "Reserved" => return true,
                _ => sleep(POLL_INTERVAL / 4),
            }
        }
        false
    }
}

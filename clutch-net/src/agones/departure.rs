//! Giving a match away, after SIGTERM.

use std::time::{Duration, Instant};

use clutch::Error;

use super::config::Config;
use super::parcel::{Parcel, Stage};
use super::rest::Annotations;
use crate::server::Server;

const LOOK_INTERVAL: Duration = Duration::from_millis(25);
/// A write holds the ticks up, so one that fails is not tried as often.
const WRITE_INTERVAL: Duration = Duration::from_millis(500);

pub(super) struct Departure {
    /// As it was last seen.
    parcel: Parcel,
    step: Step,
    /// When the present step gives up, or the redirecting ends.
    deadline: Instant,
    next_try: Instant,
    complaint: String,
}

#[derive(Clone, Copy)]
enum Step {
    Writing,
    /// The time is when the parcel was first seen at its present stage.
    Offering(Instant),
    Redirecting,
    Abandoned,
}

impl Departure {
    pub(super) fn new(name: &str, config: &Config) -> Self {
        Self {
            parcel: Parcel::new(&config.folder, name, config.offer_time()),
            step: Step::Writing,
            deadline: Instant::now() + config.offer_time(),
            next_try: Instant::now(),
            complaint: String::new(),
        }
    }

    /// Takes the next step, if one is due. It gives `true` once the match has moved and nothing is left to do.
    pub(super) fn update(
        &mut self,
        server: &mut Server,
        annotations: &Annotations,
        config: &Config,
    ) -> Result<bool, Error> {
        let now = Instant::now();
        let outcome = match self.step {
            Step::Redirecting => return Ok(now >= self.deadline),
            Step::Abandoned => return Err(self.failure(config)),
            _ if now < self.next_try => return Ok(false),
            Step::Writing => self.write(server, annotations, config),
            Step::Offering(since) => self.look(since, server, config),
        };
        if let Err(error) = outcome {
            config.complain(error, &mut self.complaint);
        }
        let (interval, limit) = match self.step {
            Step::Writing => (WRITE_INTERVAL, self.deadline),
            // `look` withdraws the offer at the deadline. This is for a volume that does not let it.
            Step::Offering(_) => (LOOK_INTERVAL, self.deadline + config.redirect_time()),
            Step::Redirecting | Step::Abandoned => return Ok(false),
        };
        self.next_try = Instant::now() + interval;
        if now >= limit {
            self.step = Step::Abandoned;
        }
        Ok(false)
    }

    fn write(
        &mut self,
        server: &mut Server,
        annotations: &Annotations,
        config: &Config,
    ) -> Result<(), Error> {
        self.parcel.write(annotations, server)?;
        config.say(format_args!("offering the match at tick {}", server.world().current_tick()));
        self.step = Step::Offering(Instant::now());
        self.complaint.clear();
        self.look(Instant::now(), server, config)
    }

    /// Answers what other servers have done to the parcel. A rename or a removal that loses a race changes
    /// nothing, and the next look finds out why.
    fn look(&mut self, since: Instant, server: &mut Server, config: &Config) -> Result<(), Error> {
        let parcels = Parcel::list(&config.folder).map_err(Error::other)?;
        // A listing may miss a file that is being renamed.
        let Some(seen) = parcels.into_iter().find(|parcel| parcel.is(&self.parcel)) else { return Ok(()) };
        let now = Instant::now();
        let since = if seen == self.parcel { since } else { now };
        (self.parcel, self.step) = (seen, Step::Offering(since));

        match self.parcel.stage.clone() {
            Stage::Resumed(address) => {
                config.say(format_args!("the match has moved to {address}"));
                server.redirect(&address);
                (self.step, self.deadline) = (Step::Redirecting, now + config.redirect_time());
                self.parcel.remove().map_err(Error::other)?;
            }
            _ if now >= self.deadline => {
                if self.parcel.remove().map_err(Error::other)? {
                    self.step = Step::Abandoned;
                }
            }
            Stage::Writing => _ = self.parcel.advance(Stage::Offered).map_err(Error::other)?,
            Stage::Claimed(address) if now >= since + config.claim_time() => {
                if self.parcel.advance(Stage::Offered).map_err(Error::other)? {
                    config
                        .say(format_args!("{address} has not resumed the match in time; offering it again"));
                }
            }
            Stage::Offered | Stage::Claimed(_) => {}
        }
        Ok(())
    }

    fn failure(&self, config: &Config) -> Error {
        let cause = match self.complaint.as_str() {
            "" => "keep Ready servers of this build in the fleet, or lengthen the grace period",
            complaint => complaint,
        };
        Error::other(format!("no server took the match over within {:?}; {cause}", config.offer_time()))
    }
}

impl Drop for Departure {
    fn drop(&mut self) {
        // The file holds secrets. If it cannot be removed now, an idle server removes it once it is litter.
        let _ = self.parcel.remove();
    }
}

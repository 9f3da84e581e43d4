//! How bad a link is made to be.

use std::time::Duration;

use fastrand::Rng;

/// What a link does to each packet, in each direction. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use = "each method returns the changed conditions"]
pub struct Conditions {
    delay: Duration,
    jitter: Duration,
    loss: f64,
    duplicate: f64,
    reorder: f64,
}

impl Conditions {
    /// How long a packet takes one way. The round trip is twice that.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// The most that a packet takes beyond the delay, at random.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The chance that a packet is lost, from 0 to 1. At 1 the link is cut.
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: chance, ..self }
    }

    /// The chance that a packet arrives twice, from 0 to 1.
    pub fn duplicate(self, chance: f64) -> Self {
        Self { duplicate: chance, ..self }
    }

    /// The chance that a packet is held back for up to 50 ms, so that others overtake it, from 0 to 1.
    pub fn reorder(self, chance: f64) -> Self {
        Self { reorder: chance, ..self }
    }

    /// The longest that a packet and its answer take, unless one is lost or held back.
    pub(crate) fn round_trip(&self) -> Duration {
        self.delay.saturating_add(self.jitter).saturating_mul(2)
    }

    /// Decides a packet's fate: how long each copy that arrives takes.
    pub(crate) fn roll(&self, rng: &mut Rng) -> impl Iterator<Item = Duration> + use<> {
        let arrives = rng.f64() >= self.loss;
        let is_repeated = arrives && rng.f64() < self.duplicate;
        let mut travel = || {
            let held_back = Duration::from_millis(if rng.f64() < self.reorder { 50 } else { 0 });
            self.delay.saturating_add(self.jitter.saturating_add(held_back).mul_f64(rng.f64()))
        };
        [arrives.then(&mut travel), is_repeated.then(travel)].into_iter().flatten()
    }
}

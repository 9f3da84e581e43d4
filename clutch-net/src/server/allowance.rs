//! A token bucket.

use std::time::Duration;

/// Something that is earned at a steady rate, and can be saved up to a limit. It starts full.
pub(super) struct Allowance {
    left: f64,
    limit: f64,
    per_second: f64,
}

impl Allowance {
    pub(super) fn new(limit: f64, per_second: f64) -> Self {
        Self { left: limit, limit, per_second }
    }

    pub(super) fn earn(&mut self, elapsed: Duration) {
        self.left = (self.left + elapsed.as_secs_f64() * self.per_second).min(self.limit);
    }

    pub(super) fn covers(&self, amount: usize) -> bool {
        self.left >= amount as f64
    }

    /// Spends `amount`, and says whether there was that much.
    pub(super) fn spend(&mut self, amount: usize) -> bool {
        let is_covered = self.covers(amount);
        if is_covered {
            self.left -= amount as f64;
        }
        is_covered
    }
}

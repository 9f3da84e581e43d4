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

    /// What is left, rounded up. It is 0 while a debt is being repaid.
    pub(super) fn balance(&self) -> usize {
        self.left.ceil() as usize
    }

    pub(super) fn is_half_full(&self) -> bool {
        2.0 * self.left >= self.limit
    }

    /// Spends `amount`, even if that leaves a debt.
    pub(super) fn charge(&mut self, amount: usize) {
        self.left -= amount as f64;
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

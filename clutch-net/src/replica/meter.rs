//! Counting a replica's memory, so that no server can make it take more than its limit.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::close_reason::CloseReason;

struct Shared {
    used: AtomicUsize,
    limit: usize,
    /// How far the limit may be passed for the moment.
    slack: AtomicUsize,
}

/// Some bytes that count against the limit, until this is dropped.
pub(super) struct Charge {
    shared: Arc<Shared>,
    bytes: usize,
}

impl Charge {
    /// An empty one, from which all others are made.
    pub(super) fn with_limit(limit: usize) -> Self {
        Self { shared: Arc::new(Shared { used: 0.into(), limit, slack: 0.into() }), bytes: 0 }
    }

    /// Runs `replace`, which makes a successor of everything that is charged before it drops the old. It has room
    /// for both, and for its own work. What it leaves must be within the limit.
    pub(super) fn while_replacing<T>(
        &self,
        replace: impl FnOnce() -> Result<T, CloseReason>,
    ) -> Result<T, CloseReason> {
        let Shared { used, limit, slack } = &*self.shared;
        slack.store(used.load(Relaxed).min(*limit).saturating_mul(2), Relaxed);
        let result = replace();
        slack.store(0, Relaxed);
        result.and_then(|made| self.another(0).map(|_| made))
    }

    pub(super) fn limit(&self) -> usize {
        self.shared.limit
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// An empty charge against the same limit.
    pub(super) fn empty(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), bytes: 0 }
    }

    /// Another charge against the same limit.
    pub(super) fn another(&self, bytes: usize) -> Result<Self, CloseReason> {
        let mut charge = self.empty();
        charge.add(bytes).map(|()| charge)
    }

    /// Makes it so many bytes, which another charge has been allowed and is about to give up.
    pub(super) fn set(&mut self, bytes: usize) {
        self.shared.used.store(self.shared.used.load(Relaxed) - self.bytes + bytes, Relaxed);
        self.bytes = bytes;
    }

    pub(super) fn add(&mut self, bytes: usize) -> Result<(), CloseReason> {
        let Shared { used, limit, slack } = &*self.shared;
        let most = limit.saturating_add(slack.load(Relaxed));
        let total = used.load(Relaxed).checked_add(bytes).filter(|&total| total <= most).ok_or_else(|| {
            CloseReason::BadState(format!(
                "what the replica is shown takes more than {limit} bytes; see `ClientConfig::replica_limit`"
            ))
        })?;
        // All charges belong to one replica, so no other thread comes between the load and this.
        used.store(total, Relaxed);
        self.bytes += bytes;
        Ok(())
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}

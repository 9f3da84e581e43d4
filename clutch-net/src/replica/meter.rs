//! Counting a replica's memory, so that no server can make it take more than its limit.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::close_reason::CloseReason;

struct Shared {
    used: AtomicUsize,
    limit: usize,
}

/// Some bytes that count against the limit, until this is dropped.
pub(super) struct Charge {
    shared: Arc<Shared>,
    bytes: usize,
}

impl Charge {
    /// An empty one, from which all others are made.
    pub(super) fn with_limit(limit: usize) -> Self {
        Self { shared: Arc::new(Shared { used: AtomicUsize::new(0), limit }), bytes: 0 }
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
        let Shared { used, limit } = &*self.shared;
        let total = used.load(Relaxed).checked_add(bytes).filter(|total| total <= limit).ok_or_else(|| {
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

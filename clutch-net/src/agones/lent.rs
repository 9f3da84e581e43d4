//! A listener that outlives a server which could not be made.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::transport::{Listener, Transport};

/// `Server::resume` takes its listener even if it fails, and the port must stay open for the next match.
pub(super) struct Lent<L>(Arc<Mutex<L>>);

impl<L> Lent<L> {
    pub(super) fn new(listener: L) -> Self {
        Self(Arc::new(Mutex::new(listener)))
    }

    pub(super) fn lend(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<L: Listener> Listener for Lent<L> {
    fn accept(&mut self) -> Option<Box<dyn Transport>> {
        self.0.lock().accept()
    }

    fn secret(&mut self) -> [u8; 16] {
        self.0.lock().secret()
    }

    fn is_simulated(&self) -> bool {
        self.0.lock().is_simulated()
    }
}

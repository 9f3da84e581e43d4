//! Which images a world has equalled, and when.

use std::sync::{Arc, Weak};

use super::kinds::Image;
use crate::store::Stamp;

/// Each image that was captured from this world, with the stamp at which the world last equalled it.
/// The most recent is last. It keeps no image alive, so dropping a snapshot drops its values.
#[derive(Default)]
pub(super) struct History(Vec<(Weak<Image>, Stamp)>);

impl History {
    /// The most recent image that some snapshot still holds.
    pub(super) fn latest(&mut self) -> Option<(Arc<Image>, Stamp)> {
        loop {
            let (image, stamp) = self.0.last()?;
            if let Some(image) = image.upgrade() {
                return Some((image, *stamp));
            }
            self.0.pop();
        }
    }

    /// When the world last equalled an image. Nothing if the image is of another world.
    pub(super) fn stamp_of(&self, image: &Arc<Image>) -> Option<Stamp> {
        Some(self.0[self.position(image)?].1)
    }

    /// Notes that the world equals an image now.
    pub(super) fn push(&mut self, image: &Arc<Image>, now: Stamp) {
        if self.0.len() == self.0.capacity() {
            self.0.retain(|(image, _)| image.strong_count() > 0);
            // Leaving as much room again keeps these sweeps rare.
            self.0.reserve(self.0.len());
        }
        self.0.push((Arc::downgrade(image), now));
    }

    pub(super) fn forget(&mut self, image: &Arc<Image>) {
        if let Some(at) = self.position(image) {
            self.0.remove(at);
        }
    }

    fn position(&self, image: &Arc<Image>) -> Option<usize> {
        self.0.iter().rposition(|(known, _)| std::ptr::eq(known.as_ptr(), Arc::as_ptr(image)))
    }
}

//! What systems remember, at one moment.

use std::sync::Arc;

use crate::state::blocks::{ListImage, Record, Records};
use crate::store::{Manifest, NEVER, Stamp, SystemShape};

#[derive(Clone, Default)]
pub(crate) struct SystemsImage {
    pub(super) manifest: Option<Arc<Manifest>>,
    /// A record for each simulation system that has `Local`s, with a list for each.
    pub(super) locals: Records,
    /// For each reader in the manifest: the stamp of its last run, and the position of each cursor.
    pub(super) progress: ListImage,
    /// The position of each cursor that a transient system has in a log of the simulation. It is not
    /// state, and means something only to the world that the image was captured from.
    pub(super) transient_positions: ListImage,
}

/// One simulation system of an image.
pub(super) struct SystemImage<'a> {
    pub(super) shape: &'a SystemShape,
    pub(super) locals: &'a Record,
    pub(super) last_run: Stamp,
    pub(super) positions: Vec<u64>,
}

impl SystemsImage {
    pub(super) fn shapes(&self) -> &[SystemShape] {
        self.manifest.as_ref().map_or(&[], |manifest| &manifest.systems)
    }

    pub(super) fn systems(&self) -> impl Iterator<Item = SystemImage<'_>> {
        let mut progress = self.progress.items();
        self.shapes().iter().map(move |shape| SystemImage {
            shape,
            locals: self.locals.get(shape.id),
            last_run: shape.is_reader().then(|| progress.next()).flatten().unwrap_or(NEVER),
            positions: progress.by_ref().take(shape.cursors.len()).collect(),
        })
    }
}

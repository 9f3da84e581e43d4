//! Who is at work during a tick that is traced.

use std::panic::Location;
use std::sync::Arc;

use crate::store::Store;

/// A system or an observer, or the commands that one has queued at one line.
#[derive(Clone, Default)]
#[cfg_attr(not(feature = "save"), expect(dead_code, reason = "only `dynamic` traces a tick"))]
pub(crate) struct Actor {
    pub(crate) name: &'static str,
    /// The title of its stage or trigger in the outline, and its place there.
    pub(crate) stage: Arc<str>,
    pub(crate) position: usize,
    pub(crate) location: Option<&'static Location<'static>>,
}

/// A place in [`Tracer::authors`]. The first stands for no system.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Author(u32);

/// Is called after each stretch of work with who has done it, and first with nobody.
pub(crate) type Report = Box<dyn FnMut(&Store, Option<&Actor>) + Send>;

pub(crate) struct Tracer {
    report: Report,
    /// The last is at work, and has interrupted the others.
    pub(super) actors: Vec<Actor>,
    authors: Vec<Actor>,
    /// The title of the stage that is running.
    pub(crate) stage: Arc<str>,
}

impl Tracer {
    #[cfg(feature = "save")]
    pub(crate) fn new(report: Report) -> Self {
        Self { report, actors: Vec::new(), authors: vec![Actor::default()], stage: Arc::default() }
    }

    pub(super) fn report(&mut self, store: &Store) {
        (self.report)(store, self.actors.last());
    }

    /// Names whoever is at work, for the commands that it has queued.
    pub(super) fn new_author(&mut self) -> Author {
        self.authors.push(self.actors.last().cloned().unwrap_or_default());
        Author(self.authors.len() as u32 - 1)
    }

    pub(super) fn commands_of(&self, author: Author, location: &'static Location<'static>) -> Actor {
        Actor { location: Some(location), ..self.authors.get(author.0 as usize).cloned().unwrap_or_default() }
    }
}

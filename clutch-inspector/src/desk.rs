//! Where the web server's thread leaves questions for whoever has the world. Neither ever waits for the other.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};

use clutch::Error;
use parking_lot::Mutex;
use serde_json::{Map, Value};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use crate::answers::Request;

/// The most questions that wait, and the most that are worked on.
pub(crate) const CALL_LIMIT: usize = 64;

pub(crate) struct Desk {
    calls: Mutex<SyncSender<Call>>,
    /// Each page that holds a game paused has a clone.
    pages: Arc<()>,
}

pub(crate) struct Call {
    pub(crate) request: Request,
    pub(crate) reply: Reply,
}

/// The way back to the page: some lines of progress, and then one with the answer or an error.
#[derive(Clone)]
pub(crate) struct Reply(UnboundedSender<Value>);

impl Desk {
    pub(crate) fn new() -> (Self, Receiver<Call>) {
        let (sender, receiver) = mpsc::sync_channel(CALL_LIMIT);
        (Self { calls: Mutex::new(sender), pages: Arc::default() }, receiver)
    }

    /// Sends the questions elsewhere from now on. Whoever has had them so far is disconnected.
    pub(crate) fn hand_over(&self) -> Receiver<Call> {
        let (sender, receiver) = mpsc::sync_channel(CALL_LIMIT);
        *self.calls.lock() = sender;
        receiver
    }

    /// Gives the lines of the reply, unless too many questions wait.
    pub(crate) fn ask(&self, request: Request) -> Option<UnboundedReceiver<Value>> {
        let (sender, lines) = unbounded_channel();
        self.calls.lock().try_send(Call { request, reply: Reply(sender) }).ok().map(|()| lines)
    }

    /// A page counts as open until this is dropped.
    pub(crate) fn stay(&self) -> Arc<()> {
        Arc::clone(&self.pages)
    }

    pub(crate) fn has_page(&self) -> bool {
        Arc::strong_count(&self.pages) > 1
    }
}

impl Reply {
    /// Whether the page has cancelled, or gone.
    pub(crate) fn is_unwanted(&self) -> bool {
        self.0.is_closed()
    }

    pub(crate) fn progress(&self, tick: u64) {
        self.line("progress", tick.into());
    }

    pub(crate) fn finish(&self, outcome: Result<Value, Error>) {
        match outcome {
            Ok(answer) => self.line("answer", answer),
            Err(error) => self.line("error", error.to_string().into()),
        }
    }

    fn line(&self, key: &str, value: Value) {
        // If nobody listens, nobody needs it.
        let _ = self.0.send(Map::from_iter([(key.into(), value)]).into());
    }
}

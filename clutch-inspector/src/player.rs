//! Answering from a tape, on a thread of its own. While nobody asks, it checks the rest of the tape.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use clutch::Error;
use serde_json::{Value, json};

use crate::answers::{Question, Request, Timings, Work, answer_from_history, look};
use crate::desk::{Call, Reply};
use crate::timeline::{Progress, Timeline};

/// The check takes the world elsewhere, so it waits this long for further questions about the same tick.
const LULL: Duration = Duration::from_millis(400);
const PROGRESS_GAP: Duration = Duration::from_millis(100);

struct Player {
    timeline: Timeline,
    /// Why the first tick that is not verified cannot be.
    failure: Option<String>,
}

/// Runs until nobody can ask any more.
pub(crate) fn play(timeline: Timeline, calls: &Receiver<Call>) {
    let (mut player, mut check_from) = (Player { timeline, failure: None }, Instant::now());
    loop {
        let is_checked = player.timeline.is_checked() || player.failure.is_some();
        let wait =
            if is_checked { Duration::MAX } else { check_from.saturating_duration_since(Instant::now()) };
        match calls.recv_timeout(wait) {
            Ok(Call { reply, .. }) if reply.is_unwanted() => {}
            Ok(Call { request, reply }) => {
                player.timeline.progress = Some(progress_to(reply.clone()));
                reply.finish(surviving(|| player.answer(&request, &reply)));
                player.timeline.progress = None;
                if !matches!(request.question, Question::Status) {
                    check_from = Instant::now() + LULL;
                }
            }
            Err(RecvTimeoutError::Timeout) => {
                player.failure =
                    surviving(|| player.timeline.check_on()).err().map(|error| error.to_string());
            }
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// A tape may well be of a game that panics, and the ticks before that are what the user has come for.
fn surviving<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::other(format!("the game panics: {}", message.unwrap_or("see its output"))))
    })
}

fn cancelled() -> Error {
    Error::other("it was cancelled")
}

fn progress_to(reply: Reply) -> Progress {
    let mut last = Instant::now();
    Box::new(move |tick| {
        if last.elapsed() >= PROGRESS_GAP {
            last = Instant::now();
            reply.progress(tick);
        }
        if reply.is_unwanted() { Err(cancelled()) } else { Ok(()) }
    })
}

impl Player {
    fn answer(&mut self, request: &Request, reply: &Reply) -> Result<Value, Error> {
        let (ticks, timeline) = (self.timeline.tape().ticks(), &mut self.timeline);
        let tick = request.tick.unwrap_or(ticks.start);
        match &request.question {
            Question::Status | Question::Stay => Ok(self.status()),
            Question::History(question) => answer_from_history(question, tick, timeline),
            Question::Look(question) => {
                let world = timeline.seek(tick)?;
                let mut scan = match look(question, world)? {
                    Work::Done(answer) => return Ok(answer),
                    Work::Scan(scan) => scan,
                };
                while !reply.is_unwanted() {
                    if let Some(answer) = scan.work(world, Instant::now() + PROGRESS_GAP)? {
                        return Ok(answer);
                    }
                }
                Err(cancelled())
            }
            Question::Timings if tick == ticks.end => Ok(Value::Null),
            Question::Timings => {
                let mut timings = Timings::default();
                timeline.replay(tick, |world| timings.start(world)).map(|()| timings.to_json())
            }
            _ => Err(Error::other("a tape cannot be changed")),
        }
    }

    fn status(&self) -> Value {
        let Timeline { loaded, verified, desync, .. } = &self.timeline;
        let tape = self.timeline.tape();
        json!({
            "kind": "tape",
            "start": tape.ticks().start,
            "end": tape.ticks().end,
            "finished": tape.is_finished(),
            "verified": verified,
            "failure": desync.as_ref().map(ToString::to_string).or_else(|| self.failure.clone()),
            "dropped": loaded.dropped(),
            "same_setup": loaded.same_setup(),
        })
    }
}

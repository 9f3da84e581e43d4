//! Answering between the ticks of a running game, in a bounded share of its time.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use clutch::{Error, World};
use serde_json::{Value, json};

use crate::answers::{Question, Scan, Timings, Work, look};
use crate::desk::{CALL_LIMIT, Call, Desk};
use crate::value::edit;

/// One poll may take this share of the time between two, within these bounds.
const SLICE_SHARE: f64 = 0.75;
const SLICES: [Duration; 2] = [Duration::from_micros(250), Duration::from_millis(25)];
/// What merely keeps the page up to date gets this share of the game's time.
const REFRESH_SHARE: f64 = 0.04;
/// A paused game goes on once no page has been open for this long.
const DESERTED: Duration = Duration::from_secs(5);

/// What the page may do to the game.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Rights {
    Look,
    Pause,
    Edit,
}

#[derive(Clone, Copy, PartialEq)]
enum Motion {
    Running,
    Paused,
    /// Until the world has left this tick.
    Stepping(u64),
}

struct Job {
    call: Call,
    /// What has been done so far, if it takes several slices.
    scan: Option<Box<Scan>>,
}

pub(crate) struct Live {
    calls: Receiver<Call>,
    pub(crate) rights: Rights,
    motion: Motion,
    jobs: VecDeque<Job>,
    timings: Timings,
    last_poll: Instant,
    /// The seconds that refreshes may take, or that they owe.
    credit: f64,
}

impl Live {
    pub(crate) fn new(calls: Receiver<Call>) -> Self {
        let (rights, motion, last_poll) = (Rights::Pause, Motion::Running, Instant::now());
        Self {
            calls,
            rights,
            motion,
            jobs: VecDeque::new(),
            timings: Timings::default(),
            last_poll,
            credit: 0.0,
        }
    }

    pub(crate) fn poll(&mut self, world: &mut World, desk: &Desk) {
        if self.rights == Rights::Look {
            self.motion = Motion::Running;
        } else if matches!(self.motion, Motion::Stepping(tick) if tick != world.current_tick()) {
            self.motion = Motion::Paused;
        }
        self.take_calls();
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.last_poll, now);
        self.credit += gap.as_secs_f64() * REFRESH_SHARE;
        if self.jobs.is_empty() && self.motion != Motion::Paused {
            // Idle time repays a debt, and saves nothing up.
            self.credit = self.credit.min(0.0);
            return;
        }
        let slice = gap.mul_f64(SLICE_SHARE).clamp(SLICES[0], SLICES[1]);
        self.credit = self.credit.min(slice.as_secs_f64());
        self.work(world, now + slice);
        self.stay_paused(world, desk);
        self.last_poll = Instant::now();
    }

    fn take_calls(&mut self) {
        let calls = self.calls.try_iter().take(CALL_LIMIT.saturating_sub(self.jobs.len()));
        self.jobs.extend(calls.map(|call| Job { call, scan: None }));
    }

    fn stay_paused(&mut self, world: &mut World, desk: &Desk) {
        let mut last_seen = Instant::now();
        while self.motion == Motion::Paused {
            if self.jobs.is_empty() {
                match self.calls.recv_timeout(DESERTED / 20) {
                    Ok(call) => self.jobs.push_back(Job { call, scan: None }),
                    Err(RecvTimeoutError::Timeout) if desk.has_page() || last_seen.elapsed() < DESERTED => {}
                    Err(_) => self.motion = Motion::Running,
                }
            }
            self.take_calls();
            if desk.has_page() || !self.jobs.is_empty() {
                last_seen = Instant::now();
            }
            self.work(world, Instant::now() + SLICES[1]);
        }
    }

    /// Gives each job a turn, as far as the time goes. One that is not finished goes to the back.
    fn work(&mut self, world: &mut World, deadline: Instant) {
        for _ in 0..self.jobs.len() {
            let Some(mut job) = self.jobs.pop_front().filter(|job| !job.call.reply.is_unwanted()) else {
                continue;
            };
            let (start, is_metered) =
                (Instant::now(), job.call.request.refresh && self.motion == Motion::Running);
            let outcome = match Duration::try_from_secs_f64(self.credit) {
                _ if !is_metered => self.advance(&mut job, world, deadline),
                Ok(credit) => self.advance(&mut job, world, deadline.min(start + credit)),
                Err(_) => Ok(None),
            };
            match outcome.transpose() {
                Some(outcome) => job.call.reply.finish(outcome),
                None => self.jobs.push_back(job),
            }
            self.credit -= if is_metered { start.elapsed().as_secs_f64() } else { 0.0 };
            if Instant::now() >= deadline {
                break;
            }
        }
    }

    fn advance(
        &mut self,
        job: &mut Job,
        world: &mut World,
        deadline: Instant,
    ) -> Result<Option<Value>, Error> {
        match &mut job.scan {
            Some(scan) => scan.work(world, deadline),
            None => match self.begin(&job.call.request.question, world)? {
                Work::Done(answer) => Ok(Some(answer)),
                Work::Scan(scan) => job.scan.insert(scan).work(world, deadline),
            },
        }
    }

    fn begin(&mut self, question: &Question, world: &mut World) -> Result<Work, Error> {
        match question {
            Question::Look(question) => return look(question, world),
            Question::Timings => {
                let last = self.timings.to_json();
                self.timings.start(world);
                return Ok(Work::Done(last));
            }
            Question::History(_) => {
                return Err(Error::other("that needs a tape; record one, and `Inspector::open` it"));
            }
            Question::Edit { field, text } if self.rights == Rights::Edit => {
                edit(world, &field.resolve(world)?, text)?
            }
            Question::Edit { .. } => {
                return Err(Error::other("edits are off; call `Inspector::allow_edits`"));
            }
            Question::Status | Question::Stay => {}
            _ if self.rights == Rights::Look => {
                return Err(Error::other("this game lets the inspector only look"));
            }
            Question::Pause => self.motion = Motion::Paused,
            Question::Step => self.motion = Motion::Stepping(world.current_tick()),
            Question::Resume => self.motion = Motion::Running,
        }
        Ok(Work::Done(json!({
            "kind": "live",
            "tick": world.current_tick(),
            "entities": world.len(),
            "paused": self.motion != Motion::Running,
            "may_pause": self.rights >= Rights::Pause,
            "may_edit": self.rights == Rights::Edit,
        })))
    }
}

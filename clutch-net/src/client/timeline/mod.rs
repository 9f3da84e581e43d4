//! Predicting ticks, checking the guesses against the server's frames, and rolling back.
//!
//! ```text
//!   ... ticks run with their frames | ticks run on guesses | ...
//!                               confirmed            the world is here
//! ```

mod loading;

use std::collections::VecDeque;
use std::mem::discriminant;

use clutch::{Diff, Error, SessionId, Snapshot, TickInput, World};

use super::events::Events;
use super::tracking::{Moment, Tracking};
use crate::close_reason::{CloseReason, violation};
use crate::protocol::command::Action;
use crate::protocol::frame::{Change, ChangeKind, Frame};
use crate::protocol::save::Context;
use crate::protocol::seats::Seat;
use crate::uplink::Account;

/// The most ticks that one update moves the world on.
const STRIDE: u64 = 256;

/// How the confirmed state stands to the server's. Only while `Following` are frames run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// There is none: the world has had no save yet, or an error has left it half way.
    Absent,
    Following,
    /// The checksum differed, first at this `current_tick()`.
    Diverged(u64),
    /// It is right, but the next frames will never come.
    Stranded,
}

/// A tick that was predicted.
struct Guess {
    before: Snapshot,
    /// The client's own. It guesses that nobody else changes anything.
    changes: Vec<Change>,
    outcome: Outcome,
}

struct Outcome {
    /// It is absent if the state cannot be summed. The server then sends 0.
    checksum: Option<u64>,
    /// It is reported only if the tick is confirmed.
    failure: Option<Error>,
}

pub(super) struct Timeline {
    pub(super) standing: Standing,
    /// The number of the first tick that is not confirmed.
    confirmed: u64,
    /// What the confirmed frames have built up.
    context: Context,
    /// The frame that showed the oldest guess to be wrong. It has left the backlog, and is run next.
    refuting: Option<Frame>,
    guesses: VecDeque<Guess>,
    spare_snapshots: Vec<Snapshot>,
    /// The client's seat after the last guess.
    guessed_seat: Option<Seat>,
    /// Where the world will be when this update ends.
    target: u64,
    input: TickInput,
    pub(super) verified: Option<(u64, u64)>,
    pub(super) desync: Option<(u64, Diff)>,
    pub(super) events: Events,
    pub(super) tracking: Tracking,
    pub(super) account: Account,
}

impl Timeline {
    pub(super) fn new(account: Account) -> Self {
        Self {
            standing: Standing::Absent,
            confirmed: 0,
            context: Context::default(),
            refuting: None,
            guesses: VecDeque::new(),
            spare_snapshots: Vec::new(),
            guessed_seat: None,
            target: 0,
            input: TickInput::new(),
            verified: None,
            desync: None,
            events: Events::new(account.config.event_slack),
            tracking: Tracking::default(),
            account,
        }
    }

    /// The client's seat, once its join is confirmed.
    pub(super) fn seat(&self) -> Option<&Seat> {
        self.context.seats.get(self.account.session?)
    }

    /// The first tick for which there is no frame that can be run.
    pub(super) fn known_end(&self) -> u64 {
        if self.standing == Standing::Following { self.account.backlog.end() } else { self.confirmed }
    }

    /// Drops the frames that wait. A save must come before any more are run.
    pub(super) fn restart(&mut self, tick: u64) {
        self.account.backlog.restart(tick);
        if self.standing != Standing::Absent {
            self.standing = Standing::Stranded;
        }
    }

    /// Checks the guesses, rolls back if one was wrong, and moves the world on towards `target`.
    pub(super) fn advance(&mut self, world: &mut World, target: u64) -> Result<(), CloseReason> {
        if self.standing == Standing::Absent {
            return Ok(());
        }
        self.try_advance(world, target).inspect_err(|_| self.standing = Standing::Absent)
    }

    fn try_advance(&mut self, world: &mut World, target: u64) -> Result<(), CloseReason> {
        let present = world.current_tick();
        assert_eq!(
            present,
            self.confirmed + self.guesses.len() as u64,
            "the client's world was ticked or restored through `world_mut`"
        );
        self.target = target.clamp(present, present + STRIDE);
        self.confirm_guesses(world)?;
        if self.refuting.is_some() {
            self.account.stats.rollbacks += 1;
            self.account.stats.resimulated_ticks += self.guesses.len() as u64;
            self.roll_back(world, |_, _| Ok(()))?;
        }
        self.run_to(world, self.target, true)?;
        self.spare_snapshots.truncate(self.guesses.len() + 4);
        Ok(())
    }

    /// Confirms guesses until one is wrong or has no frame yet. No tick is run.
    fn confirm_guesses(&mut self, world: &World) -> Result<(), CloseReason> {
        while !self.guesses.is_empty()
            && let Some(frame) = self.next_frame(world)?
        {
            let Some(guess) =
                self.guesses.pop_front_if(|guess| is_right(&guess.changes, &frame, self.account.session))
            else {
                self.refuting = Some(frame);
                break;
            };
            self.spare_snapshots.push(guess.before);
            self.context.seats.pass(&frame.changes, &mut self.input)?;
            self.confirm(&frame, guess.outcome)?;
        }
        Ok(())
    }

    fn next_frame(&mut self, world: &World) -> Result<Option<Frame>, CloseReason> {
        if self.refuting.is_some() || self.standing != Standing::Following {
            return Ok(self.refuting.take());
        }
        let read = |bytes: Vec<u8>| Frame::read(&bytes, self.confirmed, &mut self.context.formats, world);
        self.account.backlog.pop().map(read).transpose()
    }

    /// Counts a tick that has been run with its frame's input.
    fn confirm(&mut self, frame: &Frame, outcome: Outcome) -> Result<(), CloseReason> {
        let tick = self.confirmed;
        self.confirmed += 1;
        for change in frame.changes.iter().filter(|change| Some(change.session) == self.account.session) {
            if let ChangeKind::Act { client_tick, action } = &change.kind {
                self.account.stats.late_inputs += u64::from(*client_tick < tick);
                self.account.stats.dropped_commands += u64::from(matches!(action, Action::Skip));
            }
        }
        if Frame::check_of(outcome.checksum.unwrap_or(0)) == frame.check {
            self.verified = outcome.checksum.map(|checksum| (self.confirmed, checksum)).or(self.verified);
            self.events.confirm(tick);
            self.account.errors.note(outcome.failure.map_or(Ok(()), Err));
        } else {
            self.standing = Standing::Diverged(self.confirmed);
            self.account.stats.desyncs += 1;
        }
        self.confirm_commands()
    }

    fn confirm_commands(&mut self) -> Result<(), CloseReason> {
        self.seat().map(|seat| seat.next_seq).map_or(Ok(()), |next_seq| self.account.outbox.confirm(next_seq))
    }

    /// Takes the world back to the confirmed tick, calls `amend`, and runs it up to where it was.
    fn roll_back(
        &mut self,
        world: &mut World,
        amend: impl FnOnce(&mut Self, &mut World) -> Result<(), CloseReason>,
    ) -> Result<(), CloseReason> {
        let present = world.current_tick();
        let start = match self.guesses.pop_front() {
            Some(oldest) => oldest.before,
            None => world.snapshot().map_err(bad_state)?,
        };
        // The oldest is taken first, so each snapshot is refilled at the tick that it had.
        self.spare_snapshots.extend(self.guesses.drain(..).rev().map(|guess| guess.before));
        self.events.roll_back();
        self.tracking.copy(Moment::BeforeCorrection, world);
        let outcome = world.resimulate(&start, |world| {
            Ok(amend(self, world).and_then(|()| self.run_to(world, present, false)))
        });
        self.tracking.copy(Moment::AfterCorrection, world);
        self.spare_snapshots.push(start);
        outcome.map_err(bad_state)?
    }

    /// Runs ticks with their frames while there are any, and then on guesses. `is_new` says that they are run
    /// for the first time.
    fn run_to(&mut self, world: &mut World, end: u64, is_new: bool) -> Result<(), CloseReason> {
        while world.current_tick() < end {
            if world.current_tick() + 1 == self.target {
                self.tracking.copy(Moment::Previous, world);
            }
            match if self.guesses.is_empty() { self.next_frame(world)? } else { None } {
                Some(frame) => {
                    self.context.seats.advance(&frame.changes, &mut self.input)?;
                    let outcome = self.tick(world)?;
                    self.confirm(&frame, outcome)?;
                }
                None => self.predict(world, is_new)?,
            }
        }
        Ok(())
    }

    fn predict(&mut self, world: &mut World, is_new: bool) -> Result<(), CloseReason> {
        let mut before = self.spare_snapshots.pop().unwrap_or_default();
        world.snapshot_into(&mut before).map_err(bad_state)?;
        if self.guesses.is_empty() {
            self.guessed_seat = self.seat().cloned();
        }
        self.input.clear();
        let mut changes = Vec::new();
        if let Some((session, seat)) = self.account.session.zip(self.guessed_seat.as_mut()) {
            let due = self.account.outbox.due(
                seat.next_seq,
                world.current_tick(),
                is_new,
                &mut self.account.errors,
            );
            let acts = due.into_iter().map(|(client_tick, action)| ChangeKind::Act { client_tick, action });
            let kinds = seat.has_lapsed.then_some(ChangeKind::Resume).into_iter().chain(acts);
            changes.extend(kinds.map(|kind| Change { session, kind }));
            changes.iter().for_each(|change| seat.apply(change, &mut self.input));
        }
        for (session, seat) in self.context.seats.iter() {
            let own = self.guessed_seat.as_ref().filter(|_| Some(session) == self.account.session);
            own.unwrap_or(seat).push_holds(session, &mut self.input);
        }
        let outcome = self.tick(world)?;
        self.guesses.push_back(Guess { before, changes, outcome });
        Ok(())
    }

    /// Runs `self.input`.
    fn tick(&mut self, world: &mut World) -> Result<Outcome, CloseReason> {
        let tick = world.current_tick();
        let failure = world.tick(&self.input).err();
        if let Some(refusal) = failure.as_ref().filter(|_| world.current_tick() == tick) {
            return Err(violation(refusal));
        }
        self.events.collect(world, &mut self.account.errors);
        Ok(match world.checksum() {
            Ok(checksum) => Outcome { checksum: Some(checksum), failure },
            Err(error) => Outcome { checksum: None, failure: failure.or(Some(error)) },
        })
    }

    /// Cancels every event that is not settled.
    pub(super) fn cancel_events(&mut self) {
        self.events.roll_back();
        self.events.cancel_before(u64::MAX);
    }
}

/// Whether a tick that was run with the `guessed` changes had the same input as with the frame's.
fn is_right(guessed: &[Change], frame: &Frame, own: Option<SessionId>) -> bool {
    // Another session's command that was dropped, or that no system reads, makes no difference.
    let matters = |change: &&Change| match &change.kind {
        _ if Some(change.session) == own => true,
        ChangeKind::Act { action: Action::Skip, .. } => false,
        ChangeKind::Act { action, .. } => action.command().is_none_or(|command| command.input.is_some()),
        ChangeKind::Local { command, .. } => command.input.is_some(),
        _ => true,
    };
    // The client's commands come in order, so the same kind of action in the same place is the same command.
    let is_same = |guessed: &Change, actual: &Change| match (&guessed.kind, &actual.kind) {
        _ if guessed.session != actual.session => false,
        (ChangeKind::Act { action: a, .. }, ChangeKind::Act { action: b, .. }) => {
            discriminant(a) == discriminant(b)
        }
        (a, b) => discriminant(a) == discriminant(b),
    };
    let mut actual = frame.changes.iter().filter(matters);
    guessed.iter().all(|guessed| actual.next().is_some_and(|actual| is_same(guessed, actual)))
        && actual.next().is_none()
}

fn bad_state(error: Error) -> CloseReason {
    CloseReason::BadState(error.to_string())
}

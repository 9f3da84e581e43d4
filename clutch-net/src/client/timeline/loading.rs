//! Going on from a save: to join, to come back, or to be repaired.

use clutch::{Snapshot, World};

use super::{Standing, Timeline, bad_state};
use crate::client::tracking::Moment;
use crate::close_reason::{CloseReason, violation};
use crate::protocol::frame::Frame;
use crate::protocol::save;

impl Timeline {
    /// Whether a save of `tick` would mend what is wrong.
    pub(in crate::client) fn needs_save(&self, tick: u64) -> bool {
        match self.standing {
            Standing::Absent | Standing::Stranded => true,
            Standing::Diverged(_) => tick >= self.confirmed,
            Standing::Following => false,
        }
    }

    /// Goes on from the server's save of `tick`. The backlog must reach that tick.
    pub(in crate::client) fn load(
        &mut self,
        world: &mut World,
        tick: u64,
        save: &[u8],
        limit: usize,
    ) -> Result<(), CloseReason> {
        self.try_load(world, tick, save, limit).inspect_err(|_| self.standing = Standing::Absent)
    }

    fn try_load(
        &mut self,
        world: &mut World,
        tick: u64,
        save: &[u8],
        limit: usize,
    ) -> Result<(), CloseReason> {
        self.target = world.current_tick();
        self.tracking.forget(Moment::Previous);
        // A save from the past is of another game, such as that of a server that has started again.
        if self.standing == Standing::Absent || tick < self.confirmed {
            self.guesses.clear();
            self.refuting = None;
            self.cancel_events();
            return self.replace_state(world, tick, save, limit);
        }
        self.account.stats.ticks_passed_over += tick - self.confirmed;
        self.roll_back(world, |this, world| {
            let Standing::Diverged(since) = this.standing else {
                return this.replace_state(world, tick, save, limit);
            };
            let own = this.own_state_at(world, tick)?;
            this.replace_state(world, tick, save, limit)?;
            this.desync = Some((since, own.diff(&world.snapshot().map_err(bad_state)?)));
            Ok(())
        })
    }

    /// Runs a world that has diverged on to `tick`, where it can be held against the server's.
    fn own_state_at(&mut self, world: &mut World, tick: u64) -> Result<Snapshot, CloseReason> {
        while self.account.backlog.start() < tick
            && let Some(bytes) = self.account.backlog.pop()
        {
            let frame = Frame::read(&bytes, world.current_tick(), &mut self.context.formats, world)?;
            self.context.seats.advance(&frame.changes, &mut self.input)?;
            // This world is wrong already, so its failures mean nothing.
            let _ = world.tick(&self.input);
        }
        world.snapshot().map_err(bad_state)
    }

    fn replace_state(
        &mut self,
        world: &mut World,
        tick: u64,
        save: &[u8],
        limit: usize,
    ) -> Result<(), CloseReason> {
        self.context = save::load(save, limit, world)?;
        if world.current_tick() != tick || self.account.backlog.start() != tick {
            return Err(violation("the save is of another tick than was announced"));
        }
        (self.standing, self.confirmed) = (Standing::Following, tick);
        self.verified = Some((tick, world.checksum().map_err(bad_state)?));
        self.events.cancel_before(tick);
        self.confirm_commands()
    }
}

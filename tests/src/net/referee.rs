//! An account of what the server ran, kept apart from clutch-net's own.
//!
//! A transient system writes down each tick's input as systems saw it. The referee runs those on a world of its
//! own, and so knows the checksum and the events of every tick.

use clutch::AnyInput;
use clutch::prelude::*;
use clutch_net::Server;

use super::game::{Decree, Fire, Say, Sound, Steer};

#[derive(Resource, Default)]
#[resource(transient)]
struct Seen(Vec<TickInput>);

#[system]
fn write_down(
    sessions: Sessions,
    batches: (CommandBatch<Steer>, CommandBatch<Fire>, CommandBatch<Say>, CommandBatch<Decree>),
    seen: &mut Seen,
) {
    fn copy<T: Input>(batch: CommandBatch<'_, T>, input: &mut TickInput) {
        for command in batch {
            input.push_numbered(
                command.session,
                command.seq,
                command.client_tick,
                &AnyInput::new(command.value.clone()),
            );
        }
    }
    let mut input = TickInput::new();
    sessions.joined().for_each(|session| input.join(session));
    sessions.left().for_each(|session| input.leave(session));
    copy(batches.0, &mut input);
    copy(batches.1, &mut input);
    copy(batches.2, &mut input);
    copy(batches.3, &mut input);
    seen.0.push(input);
}

pub struct RefereedTick {
    pub input: TickInput,
    pub sounds: Vec<Sound>,
    /// The checksum after it.
    pub checksum: u64,
}

pub struct Referee {
    world: World,
    first_checksum: u64,
    /// By the tick's number.
    pub ticks: Vec<RefereedTick>,
}

impl Referee {
    /// Takes one of two equal worlds at tick 0, and prepares the other for the server.
    pub fn new(mut own: World, servers: &mut World) -> Self {
        Self::prepare(servers);
        Self { first_checksum: own.checksum().expect("it has a checksum"), world: own, ticks: Vec::new() }
    }

    /// Has a server's world write down its ticks.
    pub fn prepare(servers: &mut World) {
        servers.insert_resource(Seen::default());
        servers.add_schedule(Schedule::new(PreUpdate, write_down).transient()).expect("a valid schedule");
    }

    /// Runs the ticks that the server has run since the last call.
    pub fn follow(&mut self, server: &mut Server) {
        for input in
            std::mem::take(&mut server.world_mut().resource_mut::<Seen>().expect("it was inserted").0)
        {
            // A tick that fails counts like any other.
            let _ = self.world.tick(&input);
            let (sounds, checksum) =
                (self.world.events().cloned().collect(), self.world.checksum().expect("it has a checksum"));
            self.ticks.push(RefereedTick { input, sounds, checksum });
        }
    }

    /// The checksum at a `current_tick()`.
    pub fn checksum_at(&self, tick: u64) -> Option<u64> {
        match tick.checked_sub(1) {
            Some(last) => self.ticks.get(last as usize).map(|tick| tick.checksum),
            None => Some(self.first_checksum),
        }
    }

    /// Every command of one type that has run, with its tick.
    pub fn commands<T: Input>(&self) -> Vec<(u64, ClientCommand<T>)> {
        let ticks = (0..).zip(&self.ticks);
        ticks
            .flat_map(|(tick, ran)| ran.input.batch().iter().map(move |command| (tick, command.clone())))
            .collect()
    }

    /// The ticks in which a session joined, and those in which it left.
    pub fn comings_and_goings(&self, session: SessionId) -> [Vec<u64>; 2] {
        let ticks_where = |test: &dyn Fn(&TickInput) -> bool| {
            (0..).zip(&self.ticks).filter(|(_, ran)| test(&ran.input)).map(|(tick, _)| tick).collect()
        };
        [
            ticks_where(&|input| input.joins().any(|joined| joined == session)),
            ticks_where(&|input| input.leaves().any(|left| left == session)),
        ]
    }
}

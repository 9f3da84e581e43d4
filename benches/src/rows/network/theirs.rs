//! A match on ggrs, with clutch as its state. Each peer talks to every other, and there is no server.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use clutch::prelude::*;
use ggrs::{
    DesyncDetection, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, SessionBuilder,
    SessionState,
};

use super::game::{Play, Stick, input_of, new_world};
use crate::harness::time;

/// A round trip of 100 ms.
const DELAY_FRAMES: u64 = 3;

struct Config;

impl ggrs::Config for Config {
    type Input = Stick;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = usize;
}

#[derive(Default)]
struct Wires {
    frame: u64,
    /// For each peer: when each message arrives, and from whom.
    queues: Vec<VecDeque<(u64, usize, Message)>>,
    /// What the first peer has received, and what it has sent.
    bytes: [u64; 2],
}

struct Socket(usize, Rc<RefCell<Wires>>);

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, &to: &usize) {
        let (wires, size) = (&mut *self.1.borrow_mut(), bincode::serialized_size(message).unwrap());
        wires.bytes[0] += if to == 0 { size } else { 0 };
        wires.bytes[1] += if self.0 == 0 { size } else { 0 };
        wires.queues[to].push_back((wires.frame + DELAY_FRAMES, self.0, message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let Wires { frame, queues, .. } = &mut *self.1.borrow_mut();
        let arrived = std::iter::from_fn(|| queues[self.0].pop_front_if(|(arrival, ..)| arrival <= frame));
        arrived.map(|(_, from, message)| (from, message)).collect()
    }
}

pub struct Match {
    peers: Vec<(P2PSession<Config>, World)>,
    wires: Rc<RefCell<Wires>>,
    play: Play,
    input: TickInput,
}

impl Match {
    pub fn new(players: usize, units: usize, play: Play) -> Self {
        let wires =
            Rc::new(RefCell::new(Wires { queues: vec![VecDeque::new(); players], ..Wires::default() }));
        let peer = |me| {
            // clutch-net compares every tick's checksum. ggrs would send a message for each,
            // so here it compares one a second.
            let builder = SessionBuilder::new().with_num_players(players).unwrap();
            let builder = builder.with_desync_detection_mode(DesyncDetection::On { interval: 60 });
            let builder = (0..players).fold(builder, |builder, player| {
                builder
                    .add_player(
                        if player == me { PlayerType::Local } else { PlayerType::Remote(player) },
                        player,
                    )
                    .unwrap()
            });
            (builder.start_p2p_session(Socket(me, wires.clone())).unwrap(), new_world(units))
        };
        let mut this = Self { peers: (0..players).map(peer).collect(), wires, play, input: TickInput::new() };
        while this.peers.iter().any(|(session, _)| session.current_state() != SessionState::Running) {
            this.wires.borrow_mut().frame += 1;
            this.peers.iter_mut().for_each(|(session, _)| session.poll_remote_clients());
        }
        (0..60).for_each(|_| _ = this.step());
        this
    }

    pub fn tick(&self) -> u64 {
        self.peers[0].1.current_tick()
    }

    pub fn bytes(&self) -> [u64; 2] {
        self.wires.borrow().bytes
    }

    /// Runs one frame, and gives the first peer's nanoseconds.
    pub fn step(&mut self) -> f64 {
        self.wires.borrow_mut().frame += 1;
        let (frame, mut took) = (self.wires.borrow().frame, 0.0);
        for (player, (session, world)) in self.peers.iter_mut().enumerate().rev() {
            session.add_local_input(player, self.play.stick(player, frame)).unwrap();
            took = time(1, || {
                session
                    .advance_frame()
                    .unwrap()
                    .into_iter()
                    .for_each(|request| fulfil(request, world, &mut self.input));
            });
        }
        took
    }
}

fn fulfil(request: GgrsRequest<Config>, world: &mut World, input: &mut TickInput) {
    match request {
        GgrsRequest::SaveGameState { cell, frame } => {
            let mut snapshot =
                cell.data().map(|mut old| std::mem::take(old.as_mut_dangerous())).unwrap_or_default();
            world.snapshot_into(&mut snapshot).unwrap();
            cell.save(frame, Some(snapshot), Some(world.checksum().unwrap().into()));
        }
        GgrsRequest::LoadGameState { cell, .. } => world.restore(&cell.data().unwrap()).unwrap(),
        GgrsRequest::AdvanceFrame { inputs } => {
            input_of(inputs.into_iter().map(|(stick, _)| stick), input, world.current_tick() == 0);
            world.tick(input).unwrap();
        }
    }
}

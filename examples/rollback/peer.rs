//! One peer: a clutch world that does what a ggrs session asks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::net::SocketAddr;

use clutch::prelude::*;
use ggrs::{
    DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, P2PSession, PlayerType, SessionBuilder, SessionState,
};

use crate::Outcome;
use crate::game::{Buttons, Sound};
use crate::network::BadLink;

struct Config;

impl ggrs::Config for Config {
    type Input = Buttons;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = SocketAddr;
}

/// Plays each sound as soon as it is predicted, and not again when its tick is run again.
#[derive(Default)]
pub struct Speaker {
    /// The sounds of the ticks that can still be rolled back.
    heard: BTreeSet<(u64, Sound)>,
    played: u32,
    repeats: u32,
}

impl Speaker {
    fn hear(&mut self, tick: u64, sound: Sound) {
        *(if self.heard.insert((tick, sound)) { &mut self.played } else { &mut self.repeats }) += 1;
    }
}

impl fmt::Display for Speaker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} sounds played, {} repeats held back", self.played, self.repeats)
    }
}

pub struct Peer {
    player: usize,
    session: P2PSession<Config>,
    world: World,
    recorder: Recorder<Vec<u8>>,
    /// The input of each unconfirmed tick as last run, and the checksum after it.
    predicted: BTreeMap<u64, (TickInput, u64)>,
    /// The checksum after each number of confirmed ticks. A real game would keep only the latest.
    pub confirmed: Vec<u64>,
    pub speaker: Speaker,
    /// How many more frames to sit out, so that the other peer catches up.
    frames_to_wait: u32,
    pub rollbacks: u32,
    /// How many ticks the rollbacks have undone.
    pub undone: u64,
    /// How many frames it has sat out.
    pub waited: u32,
}

impl Peer {
    pub fn new(player: usize, link: BadLink, other: SocketAddr, mut world: World) -> Outcome<Self> {
        let session = SessionBuilder::new()
            .with_desync_detection_mode(DesyncDetection::On { interval: 10 })
            .with_disconnect_timeout(std::time::Duration::from_secs(20))
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(other), 1 - player)?
            .start_p2p_session(link)?;
        let (recorder, confirmed) = (Recorder::new(Vec::new(), &mut world)?, vec![world.checksum()?]);
        Ok(Self {
            player,
            session,
            world,
            recorder,
            predicted: BTreeMap::new(),
            confirmed,
            speaker: Speaker::default(),
            frames_to_wait: 0,
            rollbacks: 0,
            undone: 0,
            waited: 0,
        })
    }

    /// One frame of the game loop.
    pub fn step(&mut self) -> Outcome {
        if self.session.current_state() != SessionState::Running {
            self.session.poll_remote_clients();
        } else if self.frames_to_wait > 0 {
            // The world stands still, but packets must keep flowing.
            self.session.poll_remote_clients();
            self.frames_to_wait -= 1;
            self.waited += 1;
        } else {
            self.advance()?;
        }
        for event in self.session.events() {
            match event {
                // No two clocks agree. Without these waits, the faster peer would stay as far ahead as
                // it may predict, and do all the rolling back.
                GgrsEvent::WaitRecommendation { skip_frames } => self.frames_to_wait = skip_frames,
                GgrsEvent::DesyncDetected { frame, .. } => {
                    return Err(format!("peer {} found a desync by frame {frame}", self.player).into());
                }
                GgrsEvent::Disconnected { .. } => return Err("the other peer has gone".into()),
                _ => {}
            }
        }
        Ok(())
    }

    fn advance(&mut self) -> Outcome {
        self.session.add_local_input(self.player, self.buttons())?;
        let requests = match self.session.advance_frame() {
            Err(GgrsError::PredictionThreshold) => return Ok(()),
            requests => requests?,
        };
        requests.into_iter().try_for_each(|request| self.fulfil(request))?;
        // Only now: until a pending rollback has run, a confirmed frame holds a predicted state.
        self.confirm()
    }

    /// The number of the frame that it will run next.
    pub fn frame(&self) -> i32 {
        self.session.current_frame()
    }

    /// Stands in for a gamepad: it changes every few frames.
    fn buttons(&self) -> Buttons {
        let mut rng =
            fastrand::Rng::with_seed(self.session.current_frame() as u64 / 5 * 2 + self.player as u64);
        Buttons { step: rng.i8(-1..=1), throw: rng.bool() }
    }

    fn fulfil(&mut self, request: GgrsRequest<Config>) -> Outcome {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                // The cell's old snapshot is about to be replaced, so its memory can be reused.
                let mut snapshot =
                    cell.data().map(|mut old| std::mem::take(old.as_mut_dangerous())).unwrap_or_default();
                self.world.snapshot_into(&mut snapshot)?;
                cell.save(frame, Some(snapshot), Some(self.world.checksum()?.into()));
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                let from = self.world.current_tick();
                self.world.restore(&*cell.data().ok_or("ggrs asked for a state that was never saved")?)?;
                self.rollbacks += 1;
                self.undone += from - self.world.current_tick();
            }
            GgrsRequest::AdvanceFrame { inputs } => {
                let (tick, mut input) = (self.world.current_tick(), TickInput::new());
                for (slot, (buttons, _)) in (0..).zip(inputs) {
                    input.join(SessionId::new(slot));
                    input.push(SessionId::new(slot), buttons);
                }
                self.world.tick(&input)?;
                self.world.events::<Sound>().for_each(|&sound| self.speaker.hear(tick, sound));
                self.predicted.insert(tick, (input, self.world.checksum()?));
            }
        }
        Ok(())
    }

    /// Records the ticks that no rollback can reach any more.
    fn confirm(&mut self) -> Outcome {
        let open = u64::try_from(self.session.confirmed_frame() + 1)?;
        for (_, (input, checksum)) in self.predicted.extract_if(..open, |_, _| true) {
            self.recorder.append(&input, checksum)?;
            self.confirmed.push(checksum);
        }
        self.speaker.heard.retain(|&(tick, _)| tick >= open);
        Ok(())
    }

    /// The tape of the confirmed ticks.
    pub fn finish(self) -> Outcome<Vec<u8>> {
        Ok(self.recorder.finish()?)
    }
}

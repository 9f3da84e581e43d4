//! The promises that the simulation checks.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fmt::Debug;

use clutch::AnyInput;
use clutch::prelude::*;
use clutch_net::{Client, ClientState, CloseReason, EventId, Server, Status};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::net::game::{Fire, Say, Sound, Steer};
use crate::net::referee::Referee;

/// What a run went through, to show that it was not idle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coverage {
    pub ticks: u64,
    pub sessions: u64,
    pub commands: u64,
    pub rollbacks: u64,
    pub confirmed: u64,
    pub cancelled: u64,
    pub repairs: u64,
    pub reconnects: u64,
    pub kicks: u64,
    pub expired: u64,
    /// A sum of the final checksums and of the traffic. One seed gives one.
    pub digest: u64,
}

/// What one client has done and been told.
#[derive(Default)]
pub(super) struct ClientAudit {
    /// Its one-off commands that must still run, each with its `seq`.
    expected: VecDeque<(u64, String)>,
    holding: Option<Steer>,
    last_held_seq: u64,
    pending: BTreeMap<EventId, Sound>,
    last_id: Option<EventId>,
    /// The tick of the last confirmed event, and how many of that tick's have been confirmed.
    confirmed: Option<(u64, usize)>,
    verified: u64,
    /// Its tick and its alpha.
    drawn: (u64, f32),
    /// Whether its world was changed on purpose.
    pub(super) was_changed: bool,
}

impl ClientAudit {
    pub(super) fn send<T>(&mut self, client: &mut Client, command: T, is_accepted: bool)
    where
        T: Input + Debug + Serialize + DeserializeOwned,
    {
        let text = format!("{command:?}");
        self.expected.extend(client.send(command).ok().filter(|_| is_accepted).map(|seq| (seq, text)));
    }

    pub(super) fn steer(&mut self, client: &mut Client, steer: Option<Steer>) {
        self.holding = steer;
        match steer {
            Some(steer) => client.hold(steer),
            None => client.release::<Steer>(),
        }
    }

    /// Whether it plays, and has commands that have not run.
    pub(super) fn is_waiting(&self, client: &Client) -> bool {
        client.state() == ClientState::Playing && client.session().is_some() && !self.expected.is_empty()
    }

    fn check_command(&mut self, command: &ClientCommand<AnyInput>) {
        let text = match (command.value.downcast_ref::<Fire>(), command.value.downcast_ref::<Say>()) {
            (Some(fire), _) => format!("{fire:?}"),
            (_, Some(say)) => format!("{say:?}"),
            _ => {
                assert!(
                    command.value.downcast_ref::<Steer>().is_some(),
                    "a command ran that is not accepted"
                );
                assert!(command.seq >= self.last_held_seq, "an older held command came back");
                return self.last_held_seq = command.seq;
            }
        };
        assert_eq!(
            Some((command.seq, text)),
            self.expected.pop_front(),
            "a command did not run once and in order: {command:?}"
        );
    }

    pub(super) fn check_settled(&self) {
        assert!(self.pending.is_empty(), "an event was not settled once: {:?}", self.pending);
    }
}

pub(super) struct Audit {
    referee: Referee,
    audited_ticks: usize,
    present: BTreeSet<SessionId>,
    seen: BTreeSet<SessionId>,
    /// The ticks of the server's saves.
    saves: BTreeSet<u64>,
    saves_counted: u64,
    pub(super) coverage: Coverage,
}

impl Audit {
    pub(super) fn new(referee: Referee) -> Self {
        let (present, seen, saves) = Default::default();
        Self {
            referee,
            audited_ticks: 0,
            present,
            seen,
            saves,
            saves_counted: 0,
            coverage: Coverage::default(),
        }
    }

    pub(super) fn check_server(
        &mut self,
        server: &mut Server,
        mut clients: BTreeMap<SessionId, &mut ClientAudit>,
    ) {
        self.referee.follow(server);
        let tick = server.world().current_tick();
        assert_eq!(
            self.referee.checksum_at(tick),
            Some(server.checksum()),
            "a checksum does not follow from the input"
        );
        if std::mem::replace(&mut self.saves_counted, server.stats().saves) < server.stats().saves {
            self.saves.insert(tick);
        }
        for (session, reason) in server.closed() {
            check_reason(reason);
            self.coverage.expired += u64::from(session.is_some() && *reason == CloseReason::TimedOut);
        }
        for (tick, ran) in self.referee.ticks.iter().enumerate().skip(self.audited_ticks) {
            for session in ran.input.joins() {
                assert!(self.seen.insert(session) && self.present.insert(session), "{session} joined twice");
            }
            for session in ran.input.leaves() {
                assert!(self.present.remove(&session), "{session} left without having joined");
            }
            for command in ran.input.commands() {
                let fired = ran.input.batch::<Fire>().for_session(command.session);
                assert!(fired.len() <= 2 && fired.iter().is_sorted_by_key(|fire| fire.seq), "{fired:?}");
                let is_last_tick = !self.present.contains(&command.session);
                assert!(command.client_tick <= Some(tick as u64) || is_last_tick, "a command ran early");
                if let Some(client) = clients.get_mut(&command.session) {
                    client.check_command(&command);
                    self.coverage.commands += u64::from(command.value.per_tick().is_some());
                }
            }
        }
        self.audited_ticks = self.referee.ticks.len();
        assert!(server.sessions().eq(self.present.iter().copied()));
    }

    pub(super) fn check_client(&mut self, client: &mut Client, audit: &mut ClientAudit) {
        if let ClientState::Closed(reason) = client.state() {
            check_reason(&reason);
        }
        if let Some((tick, checksum)) = client.verified() {
            assert_eq!(
                self.referee.checksum_at(tick),
                Some(checksum),
                "a verified checksum is not the server's"
            );
            assert!(std::mem::replace(&mut audit.verified, tick) <= tick, "the verified tick went back");
        }
        assert!(audit.was_changed || client.stats().desyncs == 0, "a client desynced by itself");
        if let Some((_, diff)) = client.take_desync() {
            assert!(diff.to_string().contains("Minutes"), "{diff}");
            self.coverage.repairs += 1;
        }
        let drawn = (client.world().current_tick(), client.alpha());
        assert!(
            drawn.1 < 1.0 && std::mem::replace(&mut audit.drawn, drawn) <= drawn,
            "the drawn time went back"
        );
        for event in client.events::<Sound>() {
            if event.status == Status::Predicted {
                assert!(audit.last_id.replace(event.id) < Some(event.id), "an event was predicted twice");
                audit.pending.insert(event.id, event.value.clone());
                continue;
            }
            assert_eq!(
                audit.pending.remove(&event.id).as_ref(),
                Some(&event.value),
                "an event was not settled once"
            );
            match event.status {
                Status::Confirmed => self.check_confirmed(event.tick, &event.value, audit),
                _ => self.coverage.cancelled += 1,
            }
        }
    }

    /// The confirmed events are the server's, in its order, but for those of ticks that a save passed over.
    fn check_confirmed(&mut self, tick: u64, sound: &Sound, audit: &mut ClientAudit) {
        let sounds = |tick: u64| &self.referee.ticks[tick as usize].sounds;
        let (last, count) = audit.confirmed.unwrap_or((tick, 0));
        let at = if last == tick { count } else { 0 };
        assert!(
            last <= tick && sounds(tick).get(at) == Some(sound),
            "an event was not settled once, as the server's"
        );
        assert!(
            last == tick || count == sounds(last).len(),
            "an event was not settled once: its tick's others were"
        );
        if let Some(missed) = (last + 1..tick).rfind(|&tick| !sounds(tick).is_empty()) {
            assert!(
                self.saves.range(missed + 1..=tick).next().is_some(),
                "an event was not settled once: no save passed it"
            );
        }
        audit.confirmed = Some((tick, at + 1));
        self.coverage.confirmed += 1;
    }

    pub(super) fn check_caught_up(&self, client: &Client, audit: &ClientAudit) {
        let behind = self.referee.ticks.len() as u64 - audit.verified;
        assert!(client.state() == ClientState::Playing && behind < 15, "{client:?} is {behind} ticks behind");
        if let Some((session, last)) = client.session().zip(self.referee.ticks.last()) {
            assert!(audit.expected.is_empty(), "a command did not run once: {:?}", audit.expected.front());
            assert_eq!(last.input.batch::<Steer>().latest(session).map(|steer| steer.value), audit.holding);
        }
    }

    /// Counts a client that is about to be dropped.
    pub(super) fn retire(&mut self, client: &Client) {
        self.coverage.rollbacks += client.stats().rollbacks;
        self.coverage.digest =
            self.coverage.digest.wrapping_mul(31).wrapping_add(client.stats().bytes_received);
    }

    pub(super) fn finish(self, server: &Server) -> Coverage {
        assert!(self.present.is_empty(), "a join had no leave: {:?}", self.present);
        let (ticks, sessions) = (self.referee.ticks.len() as u64, self.seen.len() as u64);
        Coverage { ticks, sessions, digest: self.coverage.digest ^ server.checksum(), ..self.coverage }
    }
}

/// Honest peers never break the protocol, whatever the network does.
fn check_reason(reason: &CloseReason) {
    use CloseReason::{Displaced, Kicked, Left, Lost, NoAnswer, SessionEnded, TimedOut};
    assert!(
        matches!(reason, Displaced | Kicked(_) | Left | Lost(_) | NoAnswer | SessionEnded | TimedOut),
        "{reason}"
    );
}

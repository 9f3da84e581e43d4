//! Moving a match to another server.

use std::io::{self, Write};
use std::time::Duration;

use clutch::prelude::*;
use clutch_net::{ClientState, CloseReason, Server, ServerConfig};
use clutch_tests::net::game::{self, Fire, Steer};
use clutch_tests::net::rig::{Rig, distant};

fn handed_over(rig: &mut Rig) -> Vec<u8> {
    let mut file = Vec::new();
    rig.server.hand_over(&mut file).unwrap();
    file
}

#[test]
fn sessions_stay_and_each_command_runs_once_whenever_the_match_moves() {
    for frames_before in [0, 5] {
        let mut rig = Rig::new(ServerConfig::default());
        let (early, late) = (rig.join(distant().loss(0.1)), rig.join(distant()));
        let sessions = [early, late].map(|peer| rig.session(peer));
        let bot = rig.server.inbox().connect().unwrap();
        let mut sent = Vec::new();
        // More than a tick takes, so some wait on the server, some are under way and some are not yet sent.
        let mut play = |rig: &mut Rig, frames| {
            for _ in 0..frames {
                sent.extend((0..3).map(|_| rig.client(early).send(Fire { weapon: 1 }).unwrap()));
                rig.step();
            }
        };
        play(&mut rig, 1 + frames_before);
        let (file, tick) = (handed_over(&mut rig), rig.server.world().current_tick());
        rig.cut(late);
        play(&mut rig, 10);
        assert_eq!(rig.server.world().current_tick(), tick);
        rig.server.redirect("there:1");
        play(&mut rig, 40);
        let redirected = ClientState::Closed(CloseReason::Redirected("there:1".into()));
        assert_eq!(rig.client(early).state(), redirected);

        // One that was away hears of the move when it comes back.
        rig.reconnect(late, distant());
        rig.run_until(60, |rig| rig.client(late).state() == redirected);

        rig.resume(&file, ServerConfig::default());
        [early, late].into_iter().for_each(|peer| rig.reconnect(peer, distant()));
        rig.run(240);
        [early, late].into_iter().for_each(|peer| rig.catch_up(peer));
        assert_eq!([early, late].map(|peer| rig.session(peer)), sessions);
        assert!(rig.server.sessions().eq(sessions));
        assert_eq!(rig.referee.comings_and_goings(bot.id())[1], [tick]);
        assert_eq!(rig.referee.comings_and_goings(sessions[0]).map(|ticks| ticks.len()), [1, 0]);
        assert_eq!(Vec::from_iter(rig.referee.commands::<Fire>().iter().map(|(_, fire)| fire.seq)), sent);
        assert!(rig.errors.is_empty() && rig.server.stats().desyncs == 0);

        let newcomer = rig.join(distant());
        assert!(!sessions.contains(&rig.session(newcomer)) && rig.session(newcomer) != bot.id());
    }
}

#[test]
fn held_input_goes_on_and_the_grace_starts_again() {
    let config = ServerConfig::default().grace(Duration::from_secs(2));
    let mut rig = Rig::new(config.clone());
    let (holder, absent) = (rig.join(distant()), rig.join(distant()));
    [holder, absent].into_iter().for_each(|peer| rig.client(peer).hold(Steer(1)));
    rig.run(20);
    rig.cut(absent);
    rig.run(90);
    let (file, tick) = (handed_over(&mut rig), rig.server.world().current_tick());
    rig.resume(&file, config);
    rig.reconnect(holder, distant());
    rig.run(180);

    let steered = |peer| {
        let commands = rig.referee.commands::<Steer>().into_iter();
        commands.filter(|(at, steer)| *at >= tick && steer.session == rig.session(peer)).count()
    };
    assert_eq!((steered(holder), steered(absent)), (179, 0));
    assert_eq!(rig.referee.comings_and_goings(rig.session(absent))[1], [tick + 119]);
}

struct Full(usize);

impl Write for Full {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::StorageFull.into())
    }
}

#[test]
fn a_write_that_fails_loses_nothing() {
    let mut rig = Rig::new(ServerConfig::default());
    let peer = rig.join(distant());
    for room in [0, 40, usize::MAX] {
        rig.client(peer).send(Fire { weapon: 0 }).unwrap();
        let tick = rig.server.world().current_tick();
        assert!(rig.server.hand_over(Full(room)).unwrap_err().to_string().contains("no storage space"));
        rig.run(2);
        assert_eq!(rig.server.world().current_tick(), tick + 2);
    }
    let file = handed_over(&mut rig);
    rig.resume(&file, ServerConfig::default());
    rig.reconnect(peer, distant());
    rig.run(60);
    assert!(rig.referee.commands::<Fire>().iter().map(|(_, fire)| fire.seq).eq(0..3));
}

#[test]
fn a_file_that_is_damaged_or_from_another_set_up_is_refused_by_name() {
    #[system]
    fn cheat() {}

    let mut rig = Rig::new(ServerConfig::default());
    rig.join(distant());
    let file = handed_over(&mut rig);
    let refusal = |setup: World, file: &[u8]| {
        Server::resume(setup, file, rig.network.listen(), ServerConfig::default()).unwrap_err().to_string()
    };
    for at in 0..file.len() {
        assert!(refusal(World::new(), &file[..at]).contains("handover file is truncated"));
        let mut damaged = file.clone();
        damaged[at] ^= 4;
        assert!(refusal(game::new_setup(), &damaged).contains("handover file"), "byte {at}");
    }
    let mut other = game::new_setup();
    other.add_schedule(Schedule::new(Update, cheat)).unwrap();
    assert!(refusal(other, &file).contains("cheat"));

    let mut save = Vec::new();
    game::new_game().save(&mut save).unwrap();
    assert!(refusal(game::new_setup(), &save).contains("not a handover file"));
}

//! Coming, going and coming back.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use clutch::prelude::*;
use clutch_net::sim::Network;
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Role, Server, ServerConfig};
use clutch_tests::net::game::{self, Fire, Steer};
use clutch_tests::net::rig::{Rig, distant};

const GRACE: Duration = Duration::from_secs(3);

fn two_players() -> Rig {
    let mut rig = Rig::new(ServerConfig::default().grace(GRACE));
    rig.join(distant());
    rig.join(distant());
    rig
}

#[track_caller]
fn assert_closed(rig: &mut Rig, peer: usize, reason: CloseReason) {
    rig.run(30);
    assert_eq!(rig.client(peer).state(), ClientState::Closed(reason));
}

#[test]
fn a_session_joins_once_its_client_has_the_state() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.connect(distant(), ClientConfig::default());
    rig.peers[0].is_suspended = true;
    rig.run(60);
    assert_eq!((rig.server.stats().connections, rig.server.sessions().len()), (1, 0));
    assert_eq!((rig.client(0).state(), rig.client(0).session()), (ClientState::Connecting, None));
    rig.peers[0].is_suspended = false;
    rig.run_until(30, |rig| rig.client(0).state() == ClientState::Playing);
    let session = rig.session(0);
    assert!(rig.server.sessions().eq([session]) && game::pilot(rig.client(0).world(), session).is_some());
}

#[test]
fn a_client_that_vanishes_leaves_once_when_its_grace_ends() {
    for is_dropped in [true, false] {
        let mut rig = two_players();
        let (session, tick) = (rig.session(1), rig.server.world().current_tick());
        if is_dropped {
            rig.peers.truncate(1)
        } else {
            rig.cut(1)
        }
        rig.run(300);
        let [joins, leaves] = rig.referee.comings_and_goings(session);
        assert!(
            joins.len() == 1 && leaves.len() == 1 && (178..=186).contains(&(leaves[0] - tick)),
            "{leaves:?}"
        );
        rig.catch_up(0);
        assert_eq!((rig.server.stats().connections, rig.client(0).world().sessions().len()), (1, 1));
    }
}

#[test]
fn closing_and_kicking_skip_the_grace_for_good() {
    let mut rig = two_players();
    let kicked = rig.session(1);
    rig.client(0).send(Fire { weapon: 0 }).unwrap();
    rig.client(0).close();
    assert!(rig.server.kick_because(kicked, "too loud") && !rig.server.kick(kicked));
    assert!(rig.server.closed().eq([(Some(kicked), &CloseReason::Kicked("too loud".into()))]));
    rig.run(5);
    assert_eq!((rig.server.sessions().len(), rig.referee.commands::<Fire>().len()), (0, 1));
    for (peer, reason) in [(0, CloseReason::Left), (1, CloseReason::Kicked("too loud".into()))] {
        assert_closed(&mut rig, peer, reason);
        rig.reconnect(peer, distant());
        assert_closed(&mut rig, peer, CloseReason::SessionEnded);
    }
}

#[test]
fn a_client_that_is_cut_off_is_closed_and_comes_back_with_its_commands() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.join(distant());
    let session = rig.session(0);
    rig.client(0).send(Fire { weapon: 0 }).unwrap();
    rig.step();
    rig.cut(0);
    (1..3).for_each(|weapon| _ = rig.client(0).send(Fire { weapon }).unwrap());
    rig.run(90);
    assert!(rig.client(0).is_stalled() && !rig.server.is_present(session));
    rig.run(510);
    assert_closed(&mut rig, 0, CloseReason::TimedOut);
    rig.client(0).hold(Steer(2));
    rig.client(0).send(Fire { weapon: 3 }).unwrap();
    rig.reconnect(0, distant());
    rig.run(60);
    assert_eq!((rig.client(0).state(), rig.session(0)), (ClientState::Playing, session));
    assert!(
        !rig.client(0).is_stalled()
            && rig.server.is_present(session)
            && rig.client(0).stats().ticks_passed_over > 600
    );
    assert!(rig.referee.commands::<Fire>().iter().map(|(_, fire)| fire.value.weapon).eq(0..4));
    assert_eq!(rig.referee.commands::<Steer>().last().unwrap().1.value, Steer(2));
    assert_eq!(rig.referee.comings_and_goings(session).map(|ticks| ticks.len()), [1, 0]);
}

#[test]
fn a_reconnect_displaces_a_connection_that_has_not_timed_out() {
    let mut rig = two_players();
    let session = rig.session(0);
    rig.cut(0);
    rig.reconnect(0, distant());
    rig.run_until(30, |rig| rig.server.closed().eq([(Some(session), &CloseReason::Displaced)]));
    rig.run(300);
    assert_eq!((rig.client(0).state(), rig.session(0)), (ClientState::Playing, session));
    assert_eq!((rig.server.sessions().len(), rig.server.stats().connections), (2, 2));
}

#[test]
fn a_reconnect_at_any_moment_of_a_join_gives_one_session() {
    for frames in 0..24 {
        let mut rig = Rig::new(ServerConfig::default());
        rig.connect(distant(), ClientConfig::default());
        rig.client(0).send(Fire { weapon: 0 }).unwrap();
        rig.run(frames);
        rig.reconnect(0, distant());
        rig.run(50);
        assert!(rig.server.sessions().eq([rig.session(0)]), "after {frames} frames");
        assert_eq!(rig.referee.commands::<Fire>().len(), 1);
    }
}

#[test]
fn a_reconnect_past_the_grace_closes_the_client() {
    let mut rig = two_players();
    rig.cut(0);
    rig.run(200);
    rig.reconnect(0, distant());
    assert_closed(&mut rig, 0, CloseReason::SessionEnded);
}

#[test]
fn admission_sees_each_request_before_any_state_is_sent() {
    let (mut rig, seen) = (Rig::new(ServerConfig::default()), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&seen);
    rig.server.admit(move |request| {
        log.lock().unwrap().push((request.role(), request.session()));
        (request.token() == b"friend" || request.refuse("friends only")) && request.session().is_none()
    });
    let stranger = rig.connect(distant(), ClientConfig::default().token(b"foe").spectate());
    assert_closed(&mut rig, stranger, CloseReason::Refused("friends only".into()));
    assert!(rig.client(stranger).stats().bytes_received < 30 && rig.server.stats().saves == 0);

    let friend = rig.connect(distant(), ClientConfig::default().token("friend"));
    rig.run(40);
    assert_eq!(rig.server.token(rig.session(friend)), Some(&b"friend"[..]));
    rig.reconnect(friend, distant());
    assert_closed(&mut rig, friend, CloseReason::Refused(String::new()));
    let expected = [(Role::Spectator, None), (Role::Player, None), (Role::Player, Some(rig.session(friend)))];
    assert_eq!(*seen.lock().unwrap(), expected);
}

#[test]
fn another_setup_is_refused_with_the_difference() {
    #[system]
    fn cheat() {}

    let (mut rig, mut world) = (Rig::new(ServerConfig::default()), game::new_setup());
    world.add_schedule(Schedule::new(Update, cheat)).unwrap();
    rig.connect_with(world, distant(), ClientConfig::default());
    rig.run(30);
    let ClientState::Closed(reason @ CloseReason::OtherSetup(_)) = rig.client(0).state() else {
        panic!("it was let in")
    };
    assert!(reason.to_string().contains("only the client has: system `cheat`"), "{reason}");
}

#[test]
fn a_full_server_refuses_newcomers_and_keeps_the_seats_of_those_who_are_away() {
    let mut rig = Rig::new(ServerConfig::default().client_limit(2));
    rig.join(distant());
    rig.join(distant());
    rig.reconnect(0, distant().loss(1.0));
    let third = rig.connect(distant(), ClientConfig::default());
    assert_closed(&mut rig, third, CloseReason::Full);
    rig.reconnect(0, distant());
    rig.catch_up(0);
}

#[test]
fn a_server_that_closes_sends_its_last_ticks() {
    let mut rig = two_players();
    let spectator = rig.connect(distant().loss(0.3), ClientConfig::default().spectate());
    rig.run(120);
    rig.server.close().unwrap();
    let end = Some((rig.server.world().current_tick(), rig.server.checksum()));
    rig.run(60);
    for peer in [0, 1, spectator] {
        assert_eq!(
            (rig.client(peer).state(), rig.client(peer).verified()),
            (ClientState::Closed(CloseReason::ShutDown), end)
        );
    }
}

#[test]
fn the_sessions_of_a_loaded_world_leave_and_their_ids_are_not_used_again() {
    let (network, mut world, mut input) = (Network::new(0), game::new_game(), TickInput::new());
    input.join(SessionId::new(0));
    world.tick(&input).unwrap();
    let mut server = Server::new(world, network.listen(), ServerConfig::default()).unwrap();
    let mut client =
        Client::new(game::new_setup(), network.connect(distant()), ClientConfig::default()).unwrap();
    for now in (0..60).map(|frame| Duration::from_secs(frame) / 60) {
        network.advance(now);
        server.update(now).and(client.update(now)).unwrap();
    }
    assert!(server.sessions().eq(client.session()) && client.session() > Some(SessionId::new(0)));
    assert_eq!(client.stats().desyncs, 0);
}

#[test]
fn a_reconnect_that_was_given_up_does_not_displace_a_later_one() {
    let mut rig = two_players();
    rig.reconnect(0, distant().delay(Duration::from_millis(400)));
    rig.run(6);
    rig.reconnect(0, distant());
    rig.run(90);
    rig.catch_up(0);
    assert_eq!((rig.client(0).state(), rig.server.stats().connections), (ClientState::Playing, 2));
}

#[test]
fn a_spectator_takes_its_own_place_on_a_full_server() {
    let mut rig = Rig::new(ServerConfig::default().client_limit(1));
    rig.connect(distant(), ClientConfig::default().spectate());
    rig.run(40);
    rig.cut(0);
    rig.reconnect(0, distant());
    rig.catch_up(0);
}

#[test]
fn a_spectator_follows_a_server_that_has_started_again() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.connect(distant(), ClientConfig::default().spectate());
    rig.run(600);
    let (mut client, mut again) = (rig.peers.remove(0).client, Rig::new(ServerConfig::default()));
    client.reconnect(again.network.connect(distant()));
    for _ in 0..60 {
        again.step();
        client.update(again.now()).unwrap();
    }
    let (tick, checksum) = client.verified().unwrap();
    assert_eq!((client.world().current_tick(), again.referee.checksum_at(tick)), (tick, Some(checksum)));
    assert!(tick > 50);
}

#[test]
fn a_server_that_never_answers_is_told_from_one_that_was_lost() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.connect(distant().loss(1.0), ClientConfig::default().timeout(GRACE));
    rig.run(180);
    assert_closed(&mut rig, 0, CloseReason::NoAnswer);
}

//! The pace of the server, and how far ahead a client runs.

use std::time::Duration;

use clutch::prelude::*;
use clutch_net::sim::{Conditions, Network};
use clutch_net::{Client, ClientConfig, ClientState, Server, ServerConfig};
use clutch_tests::net::game::{self, Fire, Steer};
use clutch_tests::net::rig::{Rig, distant, ms};

fn lead(rig: &mut Rig) -> i64 {
    rig.client(0).world().current_tick() as i64 - rig.server.world().current_tick() as i64
}

#[test]
fn the_server_starts_at_its_first_update_and_makes_up_for_a_second_at_most() {
    let config = ServerConfig::default().tick_rate(20);
    let mut server = Server::new(World::new(), Network::new(0).listen(), config).unwrap();
    for (now, ticks) in [(5000, 0), (5049, 0), (5050, 1), (5500, 10), (4000, 10), (15_500, 30), (15_550, 31)]
    {
        server.update(ms(now)).unwrap();
        assert_eq!(server.world().current_tick(), ticks, "at {now} ms");
    }
    assert_eq!(server.stats().skipped_ticks, 180);
}

#[test]
fn updates_at_the_tick_rate_run_one_tick_each() {
    let mut server = Server::new(World::new(), Network::new(0).listen(), ServerConfig::default()).unwrap();
    for frame in 0..200 {
        server.update(Duration::from_secs(frame) / 60).unwrap();
        assert_eq!(server.world().current_tick(), frame);
    }
}

#[test]
fn impossible_settings_are_refused_by_name() {
    let network = Network::new(0);
    let error =
        Server::new(World::new(), network.listen(), ServerConfig::default().tick_rate(0)).unwrap_err();
    assert!(error.to_string().contains("`ServerConfig::tick_rate` is 0"), "{error}");
    for (config, name) in [
        (ClientConfig::default().window(0), "window"),
        (ClientConfig::default().timeout(Duration::ZERO), "timeout"),
        (ClientConfig::default().token([0; 9000]), "token"),
    ] {
        let error = Client::new(World::new(), network.connect(distant()), config).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn the_lead_follows_the_delay_both_ways() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.join(Conditions::default());
    for delay in [0, 50, 200, 20] {
        rig.set_conditions(0, Conditions::default().delay(ms(delay)));
        rig.run(360);
        let (late, one_way) = (rig.client(0).stats().late_inputs, delay as i64 * 60 / 1000);
        for _ in 0..30 {
            rig.client(0).send(Fire { weapon: 0 }).unwrap();
            let tick = rig.client(0).world().current_tick();
            rig.step();
            assert_eq!(rig.client(0).world().current_tick(), tick + 1);
        }
        assert!((one_way + 1..=one_way + 4).contains(&lead(&mut rig)), "{} at {delay} ms", lead(&mut rig));
        rig.run(40);
        let stats = rig.client(0).stats();
        assert_eq!(stats.late_inputs, late);
        assert!((ms(2 * delay)..=ms(2 * delay + 35)).contains(&stats.round_trip), "{stats:?}");
    }
}

#[test]
fn few_commands_are_late_under_jitter_and_loss() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.join(distant().jitter(ms(30)).loss(0.05));
    rig.run(120);
    for _ in 0..500 {
        rig.client(0).send(Fire { weapon: 0 }).unwrap();
        rig.step();
    }
    assert!(rig.client(0).stats().late_inputs <= 10, "{:?}", rig.client(0).stats());
}

#[test]
fn a_client_stalls_at_its_window_and_goes_on_by_itself() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.connect(distant(), ClientConfig::default().window(12));
    rig.run(60);
    rig.cut(0);
    rig.run(120);
    let client = rig.client(0);
    assert_eq!(client.world().current_tick(), client.verified().unwrap().0 + 12);
    rig.set_conditions(0, distant());
    rig.catch_up(0);
    assert_eq!((rig.client(0).state(), rig.server.stats().saves), (ClientState::Playing, 1));
    assert!(lead(&mut rig) > 0);
}

#[test]
fn a_spectator_runs_smoothly_behind_the_server_and_never_guesses() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.connect(distant().jitter(ms(30)), ClientConfig::default().spectate());
    let player = rig.join(distant());
    rig.run(120);
    let mut uneven = 0;
    for frame in 0..120 {
        rig.client(player).hold(Steer(frame % 3));
        let tick = rig.client(0).world().current_tick();
        rig.step();
        uneven += u32::from(rig.client(0).world().current_tick() != tick + 1);
        assert_eq!(rig.client(0).verified().unwrap().0, rig.client(0).world().current_tick());
    }
    assert!(uneven <= 4 && (-8..0).contains(&lead(&mut rig)), "{uneven} frames, {} ticks", lead(&mut rig));
    assert_eq!(
        (rig.client(0).session(), rig.client(0).stats().rollbacks, rig.server.sessions().len()),
        (None, 0, 1)
    );
}

#[test]
fn a_client_that_was_suspended_for_a_minute_is_repaired() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.join(distant());
    rig.client(0).send(Fire { weapon: 0 }).unwrap();
    rig.peers[0].is_suspended = true;
    rig.run(3600);
    rig.peers[0].is_suspended = false;
    rig.catch_up(0);
    rig.run(60);
    assert_eq!((rig.client(0).state(), rig.server.stats().saves), (ClientState::Playing, 2));
    assert_eq!((rig.referee.commands::<Fire>().len(), rig.client(0).stats().desyncs), (1, 0));
    assert!((4..=7).contains(&lead(&mut rig)));
}

#[test]
fn counters_are_right_past_16_bits_and_years_into_a_clock() {
    let network = Network::new(0);
    let mut world = game::new_game();
    (0..65_400).for_each(|_| world.tick(&TickInput::new()).unwrap());
    let mut server = Server::new(world, network.listen(), ServerConfig::default()).unwrap();
    game::accept_commands(&mut server);
    let mut client =
        Client::new(game::new_setup(), network.connect(distant()), ClientConfig::default()).unwrap();
    for frame in 0..300 {
        let now = Duration::from_secs(frame) / 60;
        network.advance(now);
        server.update(now + Duration::from_secs(1 << 31)).unwrap();
        client.update(now + ms(u32::MAX.into()) - ms(2000)).unwrap();
        if frame > 60 {
            client.hold(Steer(frame as i8));
        }
    }
    assert!(client.verified().unwrap().0 > 65_690);
    assert_eq!((client.stats().late_inputs, client.stats().desyncs), (0, 0));
}

//! Held and one-off commands, from the client's call to the server's tick.

use clutch::prelude::*;
use clutch_net::{ClientConfig, ClientState, SendRefusal, ServerConfig};
use clutch_tests::net::game::{self, Decree, Fire, Position, Say, Steer, WEAPONS};
use clutch_tests::net::rig::{Rig, distant};
use serde::{Deserialize, Serialize};

fn two_players() -> Rig {
    let mut rig = Rig::new(ServerConfig::default());
    rig.join(distant());
    rig.join(distant());
    rig
}

fn x(world: &World, session: SessionId) -> i32 {
    world.get::<Position>(game::pilot(world, session).unwrap()).unwrap().x
}

#[test]
fn a_command_shows_at_once_and_runs_in_the_tick_that_was_predicted() {
    let mut rig = two_players();
    let (me, tick, before) = (rig.session(0), rig.client(0).world().current_tick(), rig.client(0).stats());
    rig.client(0).hold(Steer(2));
    let seq = rig.client(0).send(Fire { weapon: 1 }).unwrap();
    rig.step();
    assert_eq!((x(rig.client(0).world(), me), x(rig.server.world(), me)), (2, 0));
    rig.run(30);
    let [(ran, fire)] = &rig.referee.commands::<Fire>()[..] else { panic!("it did not run once") };
    assert_eq!((*ran, fire.session, fire.seq, fire.client_tick), (tick, me, seq, Some(tick)));
    let after = rig.client(0).stats();
    assert_eq!((after.rollbacks, after.late_inputs), (before.rollbacks, 0));
}

#[test]
fn only_held_input_repeats_and_only_a_change_costs_a_rollback() {
    let mut rig = two_players();
    let before = rig.client(1).stats().rollbacks;
    rig.client(0).send(Fire { weapon: 3 }).unwrap();
    for _ in 0..60 {
        rig.client(0).hold(Steer(1));
        rig.step();
    }
    assert_eq!(rig.client(1).stats().rollbacks, before + 1);
    assert_eq!(rig.referee.commands::<Fire>().len(), 1);
    let steering = rig.referee.commands::<Steer>();
    assert!(steering.len() > 50 && steering.iter().all(|(_, steer)| *steer == steering[0].1));

    rig.client(0).release::<Steer>();
    rig.run(30);
    assert_eq!(rig.referee.commands::<Steer>().len(), 60);
    assert_eq!(rig.client(1).stats().rollbacks, before + 2);
}

#[test]
fn commands_past_per_tick_wait_in_order_and_are_predicted_so() {
    let mut rig = two_players();
    let (tick, before) = (rig.client(0).world().current_tick(), rig.client(0).stats().rollbacks);
    (0..5).for_each(|_| _ = rig.client(0).send(Fire { weapon: 0 }).unwrap());
    rig.client(0).send(Say::Number(1)).unwrap();
    rig.run(30);
    let ran = rig.referee.commands::<Fire>().into_iter().map(|(ran, fire)| (ran - tick, fire.seq));
    assert_eq!(Vec::from_iter(ran), [(0, 0), (0, 1), (1, 2), (1, 3), (2, 4)]);
    assert_eq!(rig.referee.commands::<Say>()[0].0, tick + 2);
    assert_eq!(rig.client(0).stats().rollbacks, before);
}

#[test]
fn a_late_command_runs_once_in_a_later_tick() {
    let mut rig = two_players();
    rig.cut(0);
    rig.client(0).send(Fire { weapon: 1 }).unwrap();
    rig.run(20);
    rig.set_conditions(0, distant());
    rig.run(60);
    let [(ran, fire)] = &rig.referee.commands::<Fire>()[..] else { panic!("it did not run once") };
    assert!(Some(*ran) > fire.client_tick);
    assert_eq!((rig.client(0).stats().late_inputs, rig.server.stats().late_inputs), (1, 1));
}

#[test]
fn what_is_not_accepted_is_dropped_and_counted() {
    let mut rig = two_players();
    let spectator = rig.connect(distant(), ClientConfig::default().spectate());
    rig.server.accept_if::<Steer>(|steer| steer.0 < 5);
    rig.client(0).hold(Steer(1));
    rig.run(40);
    let others_rollbacks = rig.client(1).stats().rollbacks;
    rig.client(0).hold(Steer(100));
    rig.client(0).send(Fire { weapon: WEAPONS }).unwrap();
    rig.client(0).send(Decree { fails: true }).unwrap();
    rig.client(spectator).send(Fire { weapon: 0 }).unwrap();
    rig.run(40);
    assert!(rig.referee.commands::<Fire>().is_empty() && rig.referee.commands::<Decree>().is_empty());
    assert_eq!(rig.referee.commands::<Steer>().last().unwrap().1.value, Steer(1));
    assert_eq!((rig.server.stats().dropped_commands, rig.client(0).stats().dropped_commands), (3, 3));
    assert_eq!(rig.client(spectator).stats().dropped_commands, 1);
    assert_eq!(rig.client(1).stats().rollbacks, others_rollbacks);
    // The tick that failed was only ever a guess.
    assert!(rig.errors.is_empty(), "{:?}", rig.errors);
}

#[test]
fn held_input_lapses_in_a_silence_and_resumes() {
    let mut rig = two_players();
    rig.client(0).hold(Steer(1));
    rig.run(30);
    rig.cut(0);
    rig.run(60);
    let (me, steps) = (rig.session(0), rig.referee.commands::<Steer>().len());
    rig.run(60);
    assert_eq!(rig.referee.commands::<Steer>().len(), steps);
    assert_eq!(x(rig.client(1).world(), me), steps as i32);

    rig.set_conditions(0, distant());
    rig.run(60);
    let steering = rig.referee.commands::<Steer>();
    assert!(steering.len() > steps + 50 && steering.last().unwrap().1 == steering[0].1);
    rig.catch_up(0);
}

#[test]
fn a_failed_tick_counts_and_each_side_reports_it_once() {
    let mut rig = two_players();
    let mut operator = rig.server.inbox().connect().unwrap();
    operator.send(Decree { fails: true }).unwrap();
    rig.run(30);
    assert_eq!(Vec::from_iter(rig.errors.iter().map(|(who, _)| *who)), [None, Some(0), Some(1)]);
    assert!(rig.errors.iter().all(|(_, error)| error.to_string().contains("as decreed")));
    assert!(rig.client(0).world().sessions().any(|session| session == operator.id()));
    rig.catch_up(0);
    assert_eq!(rig.client(0).stats().desyncs, 0);
}

#[test]
fn large_commands_and_more_shapes_than_the_table_holds_arrive() {
    let mut rig = two_players();
    rig.set_conditions(0, distant().loss(0.2));
    let nested = |depth| (0..depth).fold(Say::Number(depth), |inner, _| Say::All(vec![inner]));
    let said = Vec::from_iter((0..400).map(|count| match count % 40 {
        0 => Say::Text("a".repeat(60_000)),
        _ => Say::All(vec![nested(count % 21), Say::All(vec![nested(count % 19), Say::Text(String::new())])]),
    }));
    said.iter().for_each(|say| _ = rig.client(0).send(say.clone()).unwrap());
    rig.run_until(900, |rig| {
        rig.referee.ticks.iter().map(|tick| tick.input.batch::<Say>().len()).sum::<usize>() == 400
    });
    assert!(rig.referee.commands::<Say>().iter().map(|(_, say)| &say.value).eq(&said));
    let late = rig.join(distant());
    rig.client(0).send(said[7].clone()).unwrap();
    rig.run(60);
    assert!([0, 1, late].iter().all(|&peer| rig.client(peer).stats().desyncs == 0));
}

#[test]
fn a_command_that_cannot_go_is_refused_with_the_cause() {
    #[derive(Input, Clone, Serialize, Deserialize)]
    struct OneWay(#[serde(skip_serializing)] (), u8);

    let mut rig = Rig::new(ServerConfig::default().command_size_limit(1000));
    let peer = rig.connect(distant(), ClientConfig::default().queue_limit(3));
    // Before the welcome, the client does not know the limit.
    rig.client(peer).send(Say::Text("a".repeat(1000))).unwrap();
    rig.client(peer).send(Say::Number(1)).unwrap();
    rig.run(60);
    assert!(rig.errors[0].1.to_string().contains("the limit is 1000"), "{:?}", rig.errors);
    assert_eq!(rig.referee.commands::<Say>()[0].1.seq, 1);

    let client = rig.client(peer);
    assert!(matches!(
        client.send(Say::Text("a".repeat(1000))),
        Err(SendRefusal::TooLarge { limit: 1000, .. })
    ));
    assert!(client.send(OneWay((), 2)).unwrap_err().to_string().contains("OneWay"));
    (0..3).for_each(|_| _ = client.send(Say::Number(0)).unwrap());
    assert!(matches!(client.send(Say::Number(0)), Err(SendRefusal::QueueFull)));
    assert_eq!(client.state(), ClientState::Playing);
    client.close();
    assert!(matches!(client.send(Say::Number(0)), Err(SendRefusal::Closed)));
}

#[test]
fn what_serde_drops_is_dropped_everywhere() {
    #[derive(Input, Clone, Serialize, Deserialize)]
    struct Tip(#[serde(skip)] u64, u64);

    #[system]
    fn take_tips(tips: CommandBatch<Tip>, minutes: &mut game::Minutes) {
        minutes.0 += tips.iter().map(|tip| tip.value.0 + tip.value.1).sum::<u64>();
    }
    let with_tips =
        |mut world: World| world.add_schedule(Schedule::new(Update, take_tips)).map(|()| world).unwrap();
    let mut rig = Rig::with_game(|| with_tips(game::new_game()), ServerConfig::default());
    rig.server.accept::<Tip>();
    let peer = rig.connect_with(with_tips(game::new_setup()), distant(), ClientConfig::default());
    rig.client(peer).send(Tip(100, 0)).unwrap();
    rig.server.inbox().connect().unwrap().send(Tip(100, 0)).unwrap();
    rig.run(60);
    assert_eq!(
        (rig.server.world().resource::<game::Minutes>().unwrap().0, rig.client(peer).stats().desyncs),
        (0, 0)
    );
}

//! Events through rollbacks.

use clutch_net::Status::{self, Cancelled, Confirmed, Predicted};
use clutch_net::{ClientConfig, ServerConfig};
use clutch_tests::net::game::{Fire, Sound, Steer, WEAPONS};
use clutch_tests::net::rig::{Rig, distant};

/// The news of shots, each with its id as the number of the first news that had it.
fn shots(rig: &Rig, peer: usize) -> Vec<(usize, Status)> {
    let shots =
        Vec::from_iter(rig.peers[peer].sounds.iter().filter(|news| matches!(news.value, Sound::Shot { .. })));
    shots
        .iter()
        .map(|news| (shots.iter().position(|first| first.id == news.id).unwrap(), news.status))
        .collect()
}

#[test]
fn a_shot_is_heard_once_by_all_and_at_once_by_its_sender() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.connect(distant(), ClientConfig::default().spectate());
    let (me, other) = (rig.join(distant()), rig.join(distant()));
    rig.client(me).send(Fire { weapon: 0 }).unwrap();
    rig.step();
    assert_eq!(shots(&rig, me), [(0, Predicted)]);
    // Each of these rolls the shot back.
    for frame in 0..30 {
        rig.client(other).hold(Steer(frame));
        rig.step();
    }
    assert!(rig.client(me).stats().rollbacks > 10);
    (0..3).for_each(|peer| assert_eq!(shots(&rig, peer), [(0, Predicted), (0, Confirmed)]));
}

#[test]
fn an_event_that_a_rollback_moves_is_the_same_event_within_the_slack() {
    for (slack, expected) in
        [(20, &[(0, Predicted), (0, Confirmed)][..]), (0, &[(0, Predicted), (0, Cancelled), (2, Predicted)])]
    {
        let mut rig = Rig::new(ServerConfig::default());
        rig.connect(distant(), ClientConfig::default().event_slack(slack));
        rig.run(90);
        rig.cut(0);
        rig.client(0).send(Fire { weapon: 0 }).unwrap();
        rig.run(5);
        rig.set_conditions(0, distant());
        rig.run(90);
        assert!(shots(&rig, 0).starts_with(expected), "{:?}", shots(&rig, 0));
        let confirmed = rig.peers[0].sounds.iter().filter(|news| news.status == Confirmed);
        let confirmed =
            confirmed.filter(|news| matches!(news.value, Sound::Shot { .. })).map(|news| news.tick);
        assert_eq!(Vec::from_iter(confirmed), [rig.referee.commands::<Fire>()[0].0]);
    }
}

#[test]
fn an_event_that_did_not_happen_is_cancelled() {
    let mut rig = Rig::new(ServerConfig::default());
    rig.join(distant());
    rig.client(0).send(Fire { weapon: WEAPONS }).unwrap();
    rig.run(40);
    assert_eq!(shots(&rig, 0), [(0, Predicted), (0, Cancelled)]);
}

#[test]
fn equal_events_in_one_tick_are_each_settled() {
    let mut rig = Rig::new(ServerConfig::default());
    let (me, other) = (rig.join(distant()), rig.join(distant()));
    (0..2).for_each(|_| _ = rig.client(me).send(Fire { weapon: 1 }).unwrap());
    for frame in 0..40 {
        rig.client(other).hold(Steer(frame % 2));
        rig.step();
    }
    let hit = Sound::Hit { victim: rig.session(me) };
    let news = rig.peers[me].sounds.iter().filter(|news| news.value == hit).map(|news| news.status);
    assert_eq!(Vec::from_iter(news), [Predicted, Predicted, Confirmed, Confirmed]);
}

#[test]
fn closing_and_saves_cancel_what_is_pending() {
    for reconnects in [false, true] {
        let mut rig = Rig::new(ServerConfig::default());
        rig.join(distant());
        rig.client(0).send(Fire { weapon: 0 }).unwrap();
        rig.step();
        if reconnects {
            rig.peers[0].is_suspended = true;
            rig.run(30);
            rig.peers[0].is_suspended = false;
            rig.reconnect(0, distant());
        } else {
            rig.client(0).close();
        }
        rig.run(60);
        assert_eq!(shots(&rig, 0), [(0, Predicted), (0, Cancelled)]);
        assert_eq!(rig.referee.commands::<Fire>().len(), 1);
    }
}

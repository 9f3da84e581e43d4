//! What a replica is shown, and what it is not.

use clutch::prelude::*;
use clutch_net::sim::Conditions;
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Replica, ServerConfig};
use clutch_tests::net::replication::realm::{self, Bag, Likes, Mood, Secret, Spot, Weather, Words};
use clutch_tests::net::replication::rig::Rig;

#[derive(Component)]
#[component(transient)]
struct Icon;

fn new_rig() -> Rig {
    Rig::new(World::new(), ServerConfig::default(), realm::replicate)
}

#[track_caller]
fn assert_sees(rig: &mut Rig, expected: &[Entity]) {
    rig.step();
    assert_eq!(rig.seen(), expected);
    assert!(rig.replica.is_current() && rig.replica.tick() == rig.server.world().current_tick());
    let (session, all) =
        (rig.replica.session().unwrap(), Vec::from_iter(rig.world().query::<Entity>().iter()));
    let mut contained = Vec::new();
    let now = rig.now() + std::time::Duration::from_secs(1) / 60;
    rig.server
        .update_with(now, |world, aimed, view| {
            assert_eq!(aimed, session);
            contained.extend(all.iter().copied().filter(|&entity| view.contains(world, entity)));
        })
        .unwrap();
    contained.sort_unstable();
    assert_eq!(contained, expected);
    rig.step();
}

#[test]
fn a_view_starts_empty_and_a_scope_is_followed_as_it_changes() {
    let mut rig = new_rig();
    let [room, hall, hero] = [(); 3].map(|()| rig.world().spawn(Spot([0.0; 2])));
    let sword = rig.world().spawn_child(hero, Bag(vec![1])).unwrap();
    assert_sees(&mut rig, &[]);
    rig.view().show_scope(room);
    assert_sees(&mut rig, &[room]);
    rig.world().link(hero, room).unwrap();
    assert_sees(&mut rig, &[room, hero, sword]);
    let gem = rig.world().spawn_child(sword, Mood::Calm).unwrap();
    assert_sees(&mut rig, &[room, hero, sword, gem]);
    assert!(rig.replica.world().ancestors(gem).eq([sword, hero, room]));
    rig.world().link(hero, hall).unwrap();
    assert_sees(&mut rig, &[room]);
}

#[test]
fn hiding_wins_until_that_same_entity_is_shown() {
    let mut rig = new_rig();
    let room = rig.world().spawn(());
    let chest = rig.world().spawn_child(room, ()).unwrap();
    let coin = rig.world().spawn_child(chest, ()).unwrap();
    rig.view().show_all().hide(chest);
    assert_sees(&mut rig, &[room, coin]);
    assert_eq!(rig.replica.world().parent(coin), None);
    rig.view().show_scope(room).set([room, chest, coin]).show_all();
    assert_sees(&mut rig, &[room, coin]);
    rig.view().hide_scope(chest).show(coin);
    assert_sees(&mut rig, &[room]);
    rig.view().show(chest);
    assert_sees(&mut rig, &[room, chest, coin]);
    rig.view().set([coin]);
    assert_sees(&mut rig, &[coin]);
    rig.view().hide(room).clear().show_all();
    assert_sees(&mut rig, &[room, chest, coin]);
}

#[test]
fn an_entity_that_leaves_and_comes_back_has_nothing_stale_and_takes_nothing_along() {
    let mut rig = new_rig();
    let [unit, friend] = [(); 2].map(|()| rig.world().spawn((Spot([1.0; 2]), Bag(vec![1, 2]))));
    let child = rig.world().spawn_child(unit, ()).unwrap();
    rig.world().relate(friend, realm::Serves(1), unit).unwrap();
    rig.world().relate(unit, Likes(1), friend).unwrap();
    rig.view().show_all();
    assert_sees(&mut rig, &[unit, friend, child]);

    rig.view().hide(unit);
    assert_sees(&mut rig, &[friend, child]);
    assert!(rig.replica.world().relations::<realm::Serves>().is_empty());
    rig.world().remove::<Bag>(unit).and(rig.world().insert(unit, Spot([2.0; 2]))).unwrap();
    rig.world().unrelate::<Likes>(unit, friend).unwrap();
    rig.view().show(unit);
    assert_sees(&mut rig, &[unit, friend, child]);
    let world = rig.replica.world();
    assert_eq!((world.get::<Spot>(unit), world.get::<Bag>(unit).ok()), (Ok(&Spot([2.0; 2])), None));
    assert_eq!(
        (world.parent(child), world.relations::<realm::Serves>().target(friend)),
        (Some(unit), Some(unit))
    );
    assert!(world.relations::<Likes>().is_empty());
}

#[test]
fn a_reconnect_keeps_the_view_and_the_sprites_and_leaves_nothing_stale() {
    let mut rig = new_rig();
    let [stays, dies, leaves] = [(); 3].map(|()| rig.world().spawn((Spot([1.0; 2]), Mood::Calm)));
    rig.world().relate(stays, Likes(1), stays).unwrap();
    rig.world().insert_resource(Weather(None));
    rig.view().set([stays, dies, leaves]);
    rig.step();
    let session = rig.replica.session();
    [stays, dies].into_iter().for_each(|entity| rig.replica.world_mut().insert(entity, Icon).unwrap());

    rig.set_conditions(Conditions::default().loss(1.0));
    rig.world().despawn(dies).and(rig.world().remove::<Mood>(stays)).unwrap();
    rig.world().unrelate::<Likes>(stays, stays).unwrap();
    rig.world().remove_resource::<Weather>();
    let heir = rig.world().spawn(Bag(vec![]));
    rig.view().hide(leaves).show(heir);
    rig.run(30);
    rig.reconnect();
    rig.run(3);
    assert_sees(&mut rig, &[stays, heir]);
    let world = rig.replica.world();
    assert_eq!((heir.index(), rig.replica.session()), (dies.index(), session));
    assert!(world.query::<(Entity, &Icon)>().iter().map(|(entity, _)| entity).eq([stays]));
    assert!(world.get::<Mood>(stays).is_err() && world.resource::<Weather>().is_err());
    assert!(world.relations::<Likes>().is_empty());
}

#[test]
fn the_bytes_hold_nothing_of_what_is_hidden_even_while_another_replica_sees_it() {
    let mut rig = new_rig();
    let config = ClientConfig::default().spectate();
    let mut spectator =
        Replica::new(World::new(), rig.network.connect(Conditions::default()), config).unwrap();
    let hidden = rig.world().spawn((Secret(*b"password"), Mood::Saying(Words::Text("traitor".into()))));
    let shown = rig.world().spawn((Secret(*b"harmless"), Mood::Calm));
    rig.world().link(shown, hidden).unwrap();
    rig.server.spectator_view().show_all();
    for frame in 0..10 {
        if frame == 5 {
            rig.view().show(shown);
        }
        rig.step();
        spectator.update(rig.now()).unwrap();
    }
    assert_eq!((spectator.world().len(), spectator.session(), rig.seen()), (2, None, vec![shown]));
    let was_sent = |text: &str| rig.wiretap.has_carried(text.as_bytes());
    assert!(was_sent("harmless") && was_sent("Calm"));
    assert!(!was_sent("password") && !was_sent("traitor") && !was_sent("Saying"));
}

#[test]
fn a_view_that_is_aimed_during_the_update_keeps_that_very_tick_secret() {
    #[system]
    fn deal(mut secrets: Query<&mut Secret>, tick: Tick) {
        secrets.for_each(|secret| secret.0 = if tick.get() < 20 { *b"faceless" } else { *b"ACE-HIGH" });
    }

    let mut world = World::new();
    let card = world.spawn(Secret([0; 8]));
    world.add_schedule(Schedule::new(Update, deal)).unwrap();
    let mut rig = Rig::new(world, ServerConfig::default(), realm::replicate);
    for frame in 5..40 {
        let now = std::time::Duration::from_secs(frame) / 60;
        rig.network.advance(now);
        let is_secret = |world: &World| world.get::<Secret>(card).unwrap().0[0] == b'A';
        rig.server
            .update_with(now, |world, _, view| _ = view.set((!is_secret(world)).then_some(card)))
            .unwrap();
        rig.replica.update(now).unwrap();
    }
    assert!(
        rig.wiretap.has_carried(b"faceless") && !rig.wiretap.has_carried(b"ACE") && rig.seen().is_empty()
    );
}

#[test]
fn a_server_for_replicas_only_refuses_clients_and_needs_no_clone() {
    #[derive(Component, serde::Serialize)]
    struct Unique;

    let mut world = World::new();
    world.spawn(Unique);
    let mut rig = Rig::new(world, ServerConfig::default().replicas_only(), |_| {});
    for config in [ClientConfig::default(), ClientConfig::default().spectate()] {
        let mut client =
            Client::new(realm::new_setup(), rig.network.connect(Conditions::default()), config).unwrap();
        rig.run_until(5, |rig| client.update(rig.now()).is_ok() && client.state() != ClientState::Connecting);
        assert_eq!(client.state(), ClientState::Closed(CloseReason::ReplicasOnly));
    }
}

#[test]
fn admission_can_tell_a_replica_from_a_client() {
    let mut rig = Rig::new(World::new(), ServerConfig::default(), |server| {
        server.admit(|request| request.is_replica())
    });
    let mut client =
        Client::new(World::new(), rig.network.connect(Conditions::default()), ClientConfig::default())
            .unwrap();
    rig.run_until(5, |rig| client.update(rig.now()).is_ok() && client.state() != ClientState::Connecting);
    assert_eq!(client.state(), ClientState::Closed(CloseReason::Refused(String::new())));
}

#[test]
fn what_leaves_a_scope_in_the_update_that_drops_the_scope_is_judged_anew() {
    let mut rig = new_rig();
    let hand = rig.world().spawn(());
    let card = rig.world().spawn_child(hand, ()).unwrap();
    rig.view().show_scope(hand);
    assert_sees(&mut rig, &[hand, card]);
    rig.world().unlink(card).unwrap();
    rig.view().set([]);
    assert_sees(&mut rig, &[]);

    rig.world().link(card, hand).unwrap();
    rig.view().show(card).hide_scope(hand);
    assert_sees(&mut rig, &[]);
    rig.world().unlink(card).unwrap();
    rig.view().unhide(hand);
    assert_sees(&mut rig, &[card]);
}

#[test]
fn unshowing_ends_only_what_was_said_of_that_entity() {
    let mut rig = new_rig();
    let room = rig.world().spawn(());
    let [hero, trap, coin] = [(); 3].map(|()| rig.world().spawn_child(room, ()).unwrap());
    rig.view().show_scope(room).show(hero).show(coin).hide(trap).unshow(coin);
    assert_sees(&mut rig, &[room, hero, coin]);
    rig.view().unshow(room);
    assert_sees(&mut rig, &[hero]);
    rig.view().unshow(hero).unshow(trap).show_scope(room);
    assert_sees(&mut rig, &[room, hero, coin]);
}

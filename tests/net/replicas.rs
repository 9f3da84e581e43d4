//! What a replica's world is like, and what its updates cost.

use std::collections::BTreeMap;
use std::time::Duration;

use clutch::prelude::*;
use clutch_net::sim::{Conditions, Network};
use clutch_net::{ClientConfig, ClientState, CloseReason, Replica, Server, ServerConfig};
use clutch_tests::net::replication::realm::{self, Bag, Bell, Ledger, Likes, Order, Private, Spot};
use clutch_tests::net::replication::rig::Rig;
use clutch_tests::net::rig::{distant, ms};
use serde::{Deserialize, Serialize};

/// It rings two bells in each tick, and moves every spot by 1.
fn restless_world() -> World {
    #[system]
    fn ring_and_move(tick: Tick, mut bells: EventWriter<Bell>, mut spots: Query<&mut Spot>) {
        (0..2).for_each(|nth| bells.send(Bell(2 * tick.get() + nth)));
        spots.for_each(|spot| spot.0[0] += 1.0);
    }

    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, ring_and_move)).unwrap();
    world
}

#[test]
fn what_is_written_and_not_changed_costs_nothing_and_a_change_costs_its_own_bytes() {
    #[system]
    fn touch(mut all: Query<(&mut Spot, &mut Bag)>) {
        all.for_each(|(spot, bag)| _ = std::hint::black_box((spot.0[0] += 0.0, &mut bag.0)));
    }

    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, touch)).unwrap();
    world.spawn_batch((0..300).map(|_| (Spot([1.0; 2]), Bag(vec![]))));
    let chest = world.spawn(Bag((0..5000).collect()));
    let mut rig = Rig::new(world, ServerConfig::default(), realm::replicate);
    rig.run(20);
    let empty = rig.run(30);
    rig.view().show_all();
    assert!(rig.run(1) > 10_000);
    assert!(rig.run(30) <= empty + 8 && empty < 30 * 12, "{empty}");

    let edits: [fn(&mut Vec<u16>); 3] = [|bag| bag[2500] = 1, |bag| bag.push(9), |bag| _ = bag.remove(7)];
    for edit in edits {
        edit(&mut rig.world().get_mut::<Bag>(chest).unwrap().0);
        assert!(rig.run(1) < 40);
        assert_eq!(rig.replica.world().get::<Bag>(chest), rig.server.world().get::<Bag>(chest));
    }
}

#[test]
fn one_update_makes_up_for_a_long_silence() {
    let mut world = restless_world();
    let spots = world.spawn_batch((0..200).map(|_| (Spot([0.0; 2]), Bag((0..100).collect()))));
    let mut rig = Rig::new(world, ServerConfig::default().ack_window(ms(100)), Server::replicate::<Spot>);
    rig.server.replicate::<Bag>();
    rig.view().show_all();
    rig.run(10);
    let each = rig.run(10) / 10;
    rig.set_conditions(Conditions::default().loss(1.0));
    rig.run(240);
    rig.set_conditions(Conditions::default());
    assert!(rig.run(6) < 16 * each);
    assert_eq!(rig.replica.world().get::<Spot>(spots[7]), rig.server.world().get::<Spot>(spots[7]));
}

#[test]
fn events_come_once_and_in_order_through_loss_and_reconnects_for_as_long_as_they_are_kept() {
    let config = ServerConfig::default().history(Duration::from_secs(2)).ticks_per_update(3);
    let mut rig = Rig::new(restless_world(), config, realm::replicate);
    let mut bells = Vec::from_iter(rig.replica.world().events::<Bell>().map(|bell| bell.0));
    let mut listen = |rig: &mut Rig, frames| {
        for _ in 0..frames {
            rig.step();
            bells.extend(rig.replica.world().events::<Bell>().map(|bell| bell.0));
        }
        (bells.last().unwrap() + 1 - bells[0] - bells.len() as u64, bells.is_sorted_by(|a, b| a < b))
    };
    rig.set_conditions(distant().loss(0.3));
    listen(&mut rig, 60);
    for (cut, is_within_history) in [(60, true), (200, false)] {
        rig.set_conditions(Conditions::default().loss(1.0));
        listen(&mut rig, cut);
        rig.reconnect();
        let (missed, is_in_order) = listen(&mut rig, 10);
        assert!(is_in_order && (missed == 0) == is_within_history);
        assert_eq!(missed, 2 * rig.replica.stats().ticks_passed_over);
    }

    // The last ticks are not a whole update, but their events still come.
    rig.run_until(3, |rig| rig.server.world().current_tick() % 3 == 2);
    rig.server.close().unwrap();
    rig.step();
    assert_eq!(rig.replica.world().events::<Bell>().last(), rig.server.world().events().last());
    assert_eq!(rig.replica.state(), ClientState::Closed(CloseReason::ShutDown));
    rig.step();
    assert_eq!(rig.replica.world().events::<Bell>().len(), 0);
}

#[test]
fn commands_run_once_and_applied_seq_goes_with_the_world_that_shows_them() {
    #[derive(Input, Clone, Serialize, Deserialize)]
    struct Unwanted;

    let mut rig = Rig::new(realm::new_game(0, 0, 0), ServerConfig::default(), realm::replicate);
    rig.set_conditions(distant().loss(0.2));
    let session = rig.replica.session().unwrap();
    assert_eq!(rig.replica.applied_seq(), None);
    for frame in 0..120 {
        (0..frame % 3 * u32::from(frame < 60)).for_each(|_| _ = rig.replica.send(Order).unwrap());
        rig.step();
        let shown = rig.replica.world().resource::<Ledger>().unwrap().0.get(&session);
        assert_eq!(rig.replica.applied_seq(), shown.map(|count| count - 1));
    }
    assert_eq!((rig.replica.applied_seq(), rig.replica.send(Unwanted).unwrap()), (Some(59), 60));
    rig.run_until(120, |rig| rig.replica.applied_seq() == Some(60));
    assert_eq!((rig.replica.stats().dropped_commands, rig.server.stats().late_inputs), (1, 0));
    assert!((ms(90)..ms(150)).contains(&rig.replica.stats().round_trip));
    rig.replica.close();
    rig.run_until(120, |rig| rig.server.sessions().len() == 0);
}

#[derive(Resource, Default)]
#[resource(transient)]
struct Diary(Vec<&'static str>);

#[derive(Component)]
#[component(transient)]
struct Glow;

#[test]
fn hooks_observers_and_filters_hear_of_changes_and_change_only_transient_data() {
    #[system]
    fn watch(changed: Query<(), Changed<Spot>>, mut removed: Removed<Spot>, diary: &mut Diary) {
        diary.0.extend(changed.iter().map(|()| "changed").chain(removed.read().map(|_| "removed")));
    }

    #[system]
    fn on_relate(edge: OnRelate<Likes>, diary: &mut Diary, commands: Commands) {
        diary.0.push("related");
        commands.despawn(edge.source());
    }

    #[system]
    fn on_remove(_gone: OnRemove<Spot>, diary: &mut Diary) {
        diary.0.push("removing");
    }

    #[system]
    fn rule_of_the_server(_new: OnAdd<Spot>, mut spots: Query<&mut Spot>) {
        spots.for_each(|spot| spot.0 = [9.0; 2]);
    }

    let mut world = World::new();
    world.spawn("its own");
    world.insert_resource(Diary::default());
    world.add_schedule(Schedule::new("draw", watch).transient()).unwrap();
    world.add_observer((on_relate, on_remove, rule_of_the_server)).unwrap();
    world.on_add::<Spot>(|scope, entity| {
        assert!(scope.queue().insert(entity, Glow) && !scope.queue().insert(entity, Bag(vec![])));
        assert_eq!(scope.queue().spawn("more"), Entity::PLACEHOLDER);
    });
    let (config, defaults) = (ServerConfig::default(), ClientConfig::default());
    let mut rig = Rig::with_replica(World::new(), config, realm::replicate, world, defaults);
    let news = |rig: &mut Rig| {
        rig.step();
        rig.replica.world_mut().run_stage("draw").unwrap();
        std::mem::take(&mut rig.replica.world_mut().resource_mut::<Diary>().unwrap().0)
    };

    let [a, b] = [(); 2].map(|()| rig.world().spawn(Spot([1.0; 2])));
    rig.world().relate(a, Likes(1), b).unwrap();
    rig.view().show_all();
    assert_eq!(news(&mut rig), ["related", "changed", "changed"]);
    let world = rig.replica.world();
    assert_eq!((world.len(), world.query::<(&Glow, &Spot)>().count()), (2, 2));
    assert!(world.get::<Spot>(a) == Ok(&Spot([1.0; 2])) && world.get::<Private>(a).is_err());

    rig.world().query_mut::<&mut Spot>().for_each(|spot| spot.0[1] = 1.0);
    rig.world().get_mut::<Spot>(b).unwrap().0[0] = 2.0;
    assert_eq!(news(&mut rig), ["changed"]);
    rig.reconnect();
    rig.run(3);
    assert!(news(&mut rig).is_empty() && rig.replica.state() == ClientState::Playing);
    rig.view().hide(a);
    assert_eq!(news(&mut rig), ["removing", "removed"]);
}

#[test]
fn whatever_a_save_can_hold_is_replicated() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Route {
        Direct { host: std::net::Ipv4Addr },
        Lost,
    }

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Awkward {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        nested: Option<Option<u128>>,
        route: Route,
        units: Vec<()>,
    }

    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Flat {
        first: bool,
        #[serde(flatten)]
        rest: BTreeMap<String, i8>,
    }

    let mut rig = Rig::new(World::new(), ServerConfig::default(), Server::replicate::<Awkward>);
    rig.server.replicate::<Flat>();
    let entity = rig.world().spawn(());
    rig.view().show(entity);
    for number in 0..12_u8 {
        let awkward = Awkward {
            nested: [None, Some(None), Some(Some(u128::MAX - u128::from(number)))][usize::from(number % 3)],
            route: if number % 4 < 2 {
                Route::Direct { host: [10, 0, 0, number].into() }
            } else {
                Route::Lost
            },
            units: vec![(); 100 * usize::from(number % 5)],
        };
        let flat =
            Flat { first: number < 5, rest: (0..number % 4).map(|key| (key.to_string(), -1)).collect() };
        rig.world().insert(entity, (awkward.clone(), flat.clone())).unwrap();
        rig.step();
        assert_eq!(
            (rig.replica.world().get(entity), rig.replica.world().get(entity)),
            (Ok(&awkward), Ok(&flat))
        );
    }
}

#[test]
fn a_type_with_more_shapes_than_either_side_remembers_stays_right() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Options([Option<()>; 11]);

    let options = |bits: u32| Options(std::array::from_fn(|bit| (bits >> bit & 1 == 1).then_some(())));
    let mut rig = Rig::new(World::new(), ServerConfig::default(), Server::replicate::<Options>);
    let entities = rig.world().spawn_batch((0..1100).map(options));
    rig.view().show_all();
    rig.step();
    rig.world().query_mut::<&mut Options>().for_each(|options| options.0.rotate_left(1));
    rig.step();
    assert!(
        entities
            .iter()
            .all(|&entity| rig.replica.world().get::<Options>(entity) == rig.server.world().get(entity))
    );
}

#[test]
fn a_value_that_cannot_be_read_is_the_servers_error_and_a_type_that_is_missing_closes_the_replica() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(try_from = "Vec<u8>")]
    struct Short(Vec<u8>);

    impl TryFrom<Vec<u8>> for Short {
        type Error = &'static str;

        fn try_from(bytes: Vec<u8>) -> Result<Self, Self::Error> {
            if bytes.len() < 3 { Ok(Self(bytes)) } else { Err("too long") }
        }
    }

    #[derive(Component, Clone, Serialize, Deserialize)]
    #[component(clone, serde)]
    struct Generic<T>(T);

    let mut rig = Rig::new(World::new(), ServerConfig::default(), Server::replicate::<Short>);
    rig.server.replicate::<Generic<u8>>();
    let entity = rig.world().spawn(Short(vec![1]));
    rig.view().show_all();
    rig.step();
    rig.world().insert(entity, Short(vec![1; 5])).unwrap();
    let error = rig.step_server().unwrap_err().to_string();
    assert!(error.contains("Short") && error.contains("too long"), "{error}");
    rig.step();
    assert_eq!(rig.replica.world().get(entity), Ok(&Short(vec![1])));

    rig.world().spawn(Generic(1_u8));
    rig.run(2);
    let ClientState::Closed(reason) = rig.replica.state() else { panic!("{:?}", rig.replica) };
    assert!(reason.to_string().contains("no component named \"Generic"), "{reason}");
    assert_eq!(rig.seen(), [entity]);
}

#[test]
fn a_type_that_is_replicated_late_is_sent_in_full() {
    let mut rig = Rig::new(realm::new_game(5, 20, 30), ServerConfig::default(), |_| {});
    rig.view().show_all();
    rig.run(40);
    realm::replicate(&mut rig.server);
    rig.step();
    let picture = clutch_tests::net::replication::picture::Picture::of;
    assert_eq!(picture(rig.replica.world()), picture(rig.server.world()));
    assert!(!rig.replica.world().relations::<Likes>().is_empty());
}

#[test]
fn drawing_is_smooth_and_the_stated_delay_behind_though_updates_are_few_and_uneven() {
    let mut world = restless_world();
    let (mover, still) = (world.spawn(Spot([0.0; 2])), world.spawn(Bag(vec![1])));
    let (config, delayed) =
        (ServerConfig::default().ticks_per_update(3), ClientConfig::default().drawing_delay(ms(200)));
    let mut rig = Rig::with_replica(world, config, realm::replicate, World::new(), delayed);
    rig.set_conditions(distant().jitter(ms(20)).loss(0.05));
    rig.view().show_all();
    rig.run(180);
    assert_eq!(rig.replica.between::<Spot>(mover), None);
    rig.replica.track::<Spot>();
    rig.replica.track::<Bag>();
    rig.run(30);
    let mut drawn = Vec::new();
    for _ in 0..120 {
        rig.step();
        let (before, after, fraction) = rig.replica.between::<Spot>(mover).unwrap();
        drawn.push(before.0[0] + (after.0[0] - before.0[0]) * fraction);
        // 12 ticks of delay, and 3 to 6 on the way.
        let behind = rig.server.world().get::<Spot>(mover).unwrap().0[0] - drawn[drawn.len() - 1];
        assert!((0.0..1.0).contains(&fraction) && (15.0..20.0).contains(&behind), "{behind}");
    }
    assert!(drawn.array_windows().all(|[a, b]| (0.85..1.15).contains(&(b - a))), "{drawn:?}");
    assert_eq!(rig.replica.between::<Bag>(still), Some((&Bag(vec![1]), &Bag(vec![1]), 0.0)));
}

#[test]
fn a_replica_that_is_nearly_full_can_reconnect() {
    let config = ClientConfig::default().replica_limit(1 << 20);
    let mut rig =
        Rig::with_replica(World::new(), ServerConfig::default(), realm::replicate, World::new(), config);
    rig.view().show_all();
    for _ in 0..38 {
        rig.world().spawn_batch((0..100).map(|_| Spot([0.0; 2])));
        rig.step();
    }
    rig.reconnect();
    rig.run(10);
    assert_eq!((rig.replica.state(), rig.replica.world().len()), (ClientState::Playing, 3800));
}

#[test]
fn events_are_kept_for_a_session_whose_link_failed_before_its_first_update() {
    let (network, mut frames) = (Network::new(1), (0..).map(|frame| Duration::from_secs(frame) / 60));
    let mut server = Server::new(restless_world(), network.listen(), ServerConfig::default()).unwrap();
    server.replicate_event::<Bell>();
    let link = || network.connect(Conditions::default());
    let mut replica = Replica::new(World::new(), link(), ClientConfig::default()).unwrap();
    let mut step = |server: &mut Server| {
        let now = frames.next().unwrap();
        network.advance(now);
        server.update(now).map(|()| now).unwrap()
    };
    while let now = step(&mut server)
        && server.sessions().len() == 0
    {
        replica.update(now).unwrap();
    }
    let joined = server.world().current_tick();
    (0..30).for_each(|_| _ = step(&mut server));
    replica.reconnect(link());
    let mut bells = Vec::new();
    for _ in 0..10 {
        replica.update(step(&mut server)).unwrap();
        bells.extend(replica.world().events::<Bell>().map(|bell| bell.0));
    }
    assert!(bells[0] <= 2 * joined && bells.iter().copied().eq(bells[0]..2 * replica.tick()), "{bells:?}");
}

#[test]
fn drawing_goes_on_through_a_reconnect() {
    let mut rig = Rig::new(restless_world(), ServerConfig::default(), realm::replicate);
    let mover = rig.world().spawn(Spot([0.0; 2]));
    rig.view().show(mover);
    rig.replica.track::<Spot>();
    rig.run(60);
    let drawn = |rig: &Rig| {
        let (before, after, fraction) = rig.replica.between::<Spot>(mover).unwrap();
        before.0[0] + (after.0[0] - before.0[0]) * fraction
    };
    rig.reconnect();
    for frame in 0..30 {
        let before = drawn(&rig);
        rig.step();
        assert!((0.0..3.0).contains(&(drawn(&rig) - before)), "from {before} to {} in {frame}", drawn(&rig));
    }
}

#[test]
fn a_despawn_by_the_game_is_named_as_the_cause() {
    let mut rig = Rig::new(restless_world(), ServerConfig::default(), realm::replicate);
    let mover = rig.world().spawn(Spot([0.0; 2]));
    rig.view().show(mover);
    rig.run(2);
    rig.replica.world_mut().despawn(mover).unwrap();
    rig.run(2);
    let state = rig.replica.state();
    assert!(
        matches!(&state, ClientState::Closed(CloseReason::BadState(why)) if why.contains("world_mut")),
        "{state:?}"
    );
}

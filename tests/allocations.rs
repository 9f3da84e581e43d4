//! What allocates, and how much. It is a binary of its own because it replaces the allocator.

use clutch::prelude::*;
use clutch_net::{ClientConfig, ClientState, ServerConfig};
use clutch_tests::counting::{Counting, measure};
use clutch_tests::files::shape::{CBOR, SEQ, TUPLE, UNIT};
use clutch_tests::files::{input_with_value, number_bytes, seal_input, seal_save, sized};
use clutch_tests::net::replication::realm::{self, Bag, Mood, Secret, Spot};
use clutch_tests::net::replication::rig::Rig;
use serde::{Deserialize, Serialize};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position([f32; 3]);

#[derive(Component, Clone, Serialize, Deserialize)]
struct Velocity([f32; 3]);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(sparse, tracked)]
struct Shot(u32);

#[derive(Event, Input, Clone, Serialize, Deserialize)]
struct Fire(u32);

#[derive(Input, Clone, Serialize, Deserialize)]
#[input(latest_per_session)]
struct Steer(f32);

#[system]
fn fire(
    commands: Commands,
    fire: CommandBatch<Fire>,
    steer: CommandBatch<Steer>,
    mut events: EventWriter<Fire>,
) {
    for command in fire {
        let heading = steer.latest(command.session).map_or(0.0, |steer| steer.value.0);
        let shot =
            commands.spawn((Position([heading; 3]), Shot(fire.for_session(command.session).len() as u32)));
        commands.insert(shot, Velocity([1.0; 3]));
        events.send(command.value.clone());
    }
}

#[system]
fn land(
    commands: Commands,
    mut new: Query<Entity, Added<Shot>>,
    mut events: EventReader<Fire>,
    mut gone: Removed<Shot>,
) {
    assert_eq!(events.read().count(), new.count());
    gone.read().for_each(drop);
    new.par_for_each_with(&commands, |entity, commands| _ = commands.despawn(entity));
}

#[test]
fn a_warm_server_with_rollback_allocates_nothing() {
    let (mut world, inbox, mut input, mut snapshot) =
        (World::new(), Inbox::new(), TickInput::new(), Snapshot::default());
    world.set_parallel(false);
    world.add_schedule(Schedule::new(Update, (fire, land))).unwrap();
    world.spawn_batch(vec![(Position([0.0; 3]), Velocity([0.0; 3])); 1000]);
    let mut sessions: Vec<_> = (0..50).map(|_| inbox.connect().unwrap()).collect();
    let mut frame = || {
        for session in &mut sessions {
            (0..5).for_each(|number| {
                _ = (session.send(Fire(number)).unwrap(), session.send(Steer(1.0)).unwrap())
            });
        }
        inbox.drain(&mut input);
        world.snapshot_into(&mut snapshot).unwrap();
        world.tick(&input).and_then(|()| world.restore(&snapshot)).and_then(|()| world.tick(&input)).unwrap();
        world.checksum().unwrap();
    };
    assert!(measure(|| (0..4).for_each(|_| frame())).1.calls > 0);
    assert_eq!(measure(|| (0..20).for_each(|_| frame())).1.calls, 0);
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_million_entities_of_24_bytes_take_at_most_40_each_even_if_a_few_are_linked() {
    let (_world, usage) = measure(|| {
        let mut world = World::new();
        world.spawn_batch((0..1_000_000).map(|_| (Position([0.0; 3]), Velocity([0.0; 3]))));
        let parent = world.query::<Entity>().iter().last().unwrap();
        world.link(parent, Entity::from_bits(1 << 32).unwrap()).unwrap();
        world
    });
    assert!(usage.held <= 40_000_000, "{usage:?}");
}

#[test]
fn a_large_batch_leaves_no_spare_room() {
    const COUNT: usize = 2_200_000;
    let mut world = World::new();
    let held = measure(|| drop(world.spawn_batch((0..COUNT).map(|_| Position([0.0; 3]))))).1.held;
    assert!(held < 27 * COUNT as isize, "{held} bytes");
}

#[test]
fn a_sparse_component_on_a_high_slot_takes_little_memory() {
    let mut world = World::new();
    let last = world.spawn_batch(vec![(); 1_000_000])[999_999];
    let held = measure(|| world.insert(last, Shot(1)).unwrap()).1.held;
    assert!(held < 32_000, "{held} bytes");
}

#[test]
fn an_empty_world_and_an_empty_inbox_are_cheap() {
    assert!(measure(|| (World::new(), Inbox::new())).1.held < 4096);
}

#[test]
fn shrinking_leaves_only_the_slots_of_a_spike() {
    let (_world, usage) = measure(|| {
        let mut world = World::new();
        world.spawn(Position([0.0; 3]));
        world
            .root_scope()
            .queue()
            .spawn_batch((0..100_000).map(|_| (Position([0.0; 3]), Velocity([0.0; 3]), Shot(0))));
        world.apply().unwrap();
        world.despawn_all::<With<Velocity>>();
        (0..2).for_each(|_| world.tick(&TickInput::new()).unwrap());
        world.shrink_to_fit();
        world
    });
    assert!(usage.held < 100_000 * 15, "{usage:?}");
}

#[test]
fn recording_takes_constant_memory() {
    let mut world = World::new();
    let mut recorder = Recorder::new(std::io::sink(), &mut world).unwrap();
    let mut record =
        |ticks| measure(|| (0..ticks).for_each(|_| recorder.tick(&mut world, &TickInput::new()).unwrap())).1;
    record(1100);
    assert_eq!(record(3000).held, 0);
}

#[test]
fn a_save_that_claims_to_be_huge_allocates_little() {
    let huge_list = seal_save(1, b"\xa1\x64free\x9b\x00\x00\x00\x10\x00\x00\x00\x00");
    let huge_body = [&huge_list[..19], &(1_u64 << 40).to_be_bytes()].concat();
    for file in [huge_list, huge_body] {
        let (outcome, usage) = measure(|| World::new().load(&file[..]));
        assert!(outcome.is_err() && usage.peak < 2 << 20, "{usage:?}");
    }
}

#[test]
fn an_input_allocates_for_what_it_holds_and_not_for_what_it_claims() {
    #[derive(Input, Clone, Serialize, Deserialize)]
    struct Tree(Vec<Tree>);
    let mut world = World::new();
    world.register_input::<Tree>();
    let huge = number_bytes(1 << 40);
    let inputs = [
        [&[1], &number_bytes(1 << 27)[..]].concat(),
        seal_input(&huge),
        seal_input(&[&[0, 0], &huge[..]].concat()),
        seal_input(&[b"\0\0\x04Tree\0", &huge[..]].concat()),
        input_with_value("Tree", &[], &[SEQ, SEQ, SEQ, UNIT], &b"\xff\xff\xff\x7f".repeat(100)),
        input_with_value("Tree", &[], &[CBOR], &sized(&b"\x9a\x7f\xff\xff\xff".repeat(100))),
        input_with_value("Tree", &[], &[&[TUPLE], &huge[..]].concat(), &[]),
    ];
    for input in inputs {
        let (outcome, usage) = measure(|| world.decode_input(&input));
        assert!(outcome.is_err() && usage.peak < 4096, "{usage:?}");
    }
}

/// What a replica with this limit holds once `play` is over.
fn held_by_replica(limit: usize, play: impl FnOnce(&mut Rig)) -> usize {
    let config =
        ClientConfig::default().replica_limit(limit).drawing_delay(std::time::Duration::from_secs(1));
    let mut rig =
        Rig::with_replica(World::new(), ServerConfig::default(), realm::replicate, World::new(), config);
    rig.view().show_all();
    play(&mut rig);
    assert_eq!(rig.replica.state(), ClientState::Playing);
    measure(|| drop(rig.replica)).1.held.unsigned_abs()
}

#[test]
fn a_replica_gives_back_the_tables_that_its_entities_have_left() {
    #[derive(Component, Serialize, Deserialize)]
    struct Wide(Option<[[u64; 16]; 8]>);

    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Mark;

    let held = held_by_replica(2 << 20, |rig| {
        rig.server.replicate::<Wide>();
        rig.server.replicate::<Mark>();
        rig.world().spawn_batch((0..400).map(|_| Wide(None)));
        for set in 0..16 {
            let world = rig.world();
            world.remove_all::<(), Spot>();
            world.remove_all::<(), Mood>();
            world.remove_all::<(), Secret>();
            world.remove_all::<(), Mark>();
            (set & 1 > 0).then(|| world.insert_all::<(), _>(Spot([0.0; 2])));
            (set & 2 > 0).then(|| world.insert_all::<(), _>(Mood::Calm));
            (set & 4 > 0).then(|| world.insert_all::<(), _>(Secret([0; 8])));
            (set & 8 > 0).then(|| world.insert_all::<(), _>(Mark));
            rig.step();
        }
    });
    assert!(held < 4 << 20, "{held}");
}

#[test]
fn a_replica_keeps_only_so_much_for_drawing() {
    let held = held_by_replica(1 << 19, |rig| {
        rig.replica.track::<Bag>();
        let bag = rig.world().spawn(Bag(vec![0; 20_000]));
        for item in 0..60 {
            rig.world().get_mut::<Bag>(bag).unwrap().0[5] = item;
            rig.step();
        }
    });
    assert!(held < 1 << 19, "{held}");
}

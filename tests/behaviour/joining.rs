//! Set-ups, and joining a game that is under way.

use std::process::{Command, Stdio};

use clutch::Setup;

use crate::*;

#[system]
fn add(score: &mut Score) {
    score.0 += 1;
}

#[system]
fn double(score: &mut Score) {
    score.0 = score.0.wrapping_mul(2);
}

#[system]
fn always() -> bool {
    true
}

#[system]
fn count<C: Component>(_: Query<&C>) {}

#[derive(Stage)]
#[stage(after = Update)]
struct Physics;

#[derive(Stage)]
#[stage(after = Update)]
struct Damage;

fn set_up(change: impl FnOnce(&mut World)) -> World {
    let mut world = World::new();
    change(&mut world);
    world
}

#[test]
fn a_set_up_reads_as_documented() {
    let mut world = world_with([
        Schedule::new("menu", add),
        Schedule::new(Physics, (add, count::<A>).run_if(always)),
        Schedule::new(Init, double),
    ]);
    world.on_add::<A>(|_, _| ());
    world.on_add::<A>(|_, _| ());
    world.on_remove::<Health>(|_, _| ());
    world.rename::<B>("Bee");
    let expected = [
        "stage Init",
        "system `double` in Init",
        "stage Update",
        "stage Physics (after Update)",
        "system `always` in Physics",
        "system `add` in Physics, if `always` (1 before)",
        "system `count<A>` in Physics, if `always` (2 before)",
        "stage menu",
        "system `add` in menu",
        "`on_add` hooks on `A`: 2",
        "`on_remove` hooks on `Health`: 1",
        "`B` renamed to `Bee`",
        "an event backlog of 65536",
    ];
    let (setup, mut hash) = (world.setup(), Hash64::new());
    assert_eq!(setup.to_string(), expected.join("\n"));
    expected.iter().for_each(|line| hash.str(line));
    assert_eq!(setup.digest(), hash.finish());
    assert_eq!(serde_json::from_str::<Setup>(&serde_json::to_string(&setup).unwrap()).unwrap(), setup);
}

#[test]
fn each_difference_of_set_up_is_named_and_stops_an_exact_load() {
    let update = |systems: Systems| world_with([Schedule::new(Update, systems)]);
    let pairs = [
        (update((add, double).into_systems()), update(add.into_systems()), "`double`"),
        (update((add, double).into_systems()), update((double, add).into_systems()), "order differs"),
        (
            update((add, double).run_if(always)),
            update((add.run_if(always), double).into_systems()),
            "if `always`",
        ),
        (update(count::<A>.into_systems()), update(count::<B>.into_systems()), "`count<B>`"),
        (update(add.into_systems()), world_with([Schedule::new(PostUpdate, add)]), "PostUpdate"),
        (
            world_with([Schedule::new(Physics, add), Schedule::new(Damage, double)]),
            world_with([Schedule::new(Damage, double), Schedule::new(Physics, add)]),
            "stage Damage",
        ),
        (World::new(), set_up(|world| world.on_add::<A>(|_, _| ())), "`on_add` hooks on `A`"),
        (
            set_up(|world| world.on_add::<A>(|_, _| ())),
            set_up(|world| world.on_remove::<A>(|_, _| ())),
            "`on_remove`",
        ),
        (World::new(), set_up(|world| world.rename::<A>("Other")), "`Other`"),
        (World::new(), set_up(|world| world.set_event_backlog(7)), "backlog of 7"),
    ];
    for (mut a, mut b, cause) in pairs {
        assert!(a.setup() != b.setup() && a.setup().digest() != b.setup().digest());
        assert_says(a.setup().difference(&b.setup()).unwrap(), &[cause]);
        assert_eq!(a.setup().difference(&a.setup()), None);

        let (save, entity) = (saved(&mut a), b.spawn(()));
        assert_refused(b.load_exact(&save[..]), &[cause, "same set-up"]);
        assert!(b.contains(entity));
        assert_eq!(b.load(&save[..]).unwrap().same_setup(), Some(false));
        assert_eq!(a.load(&save[..]).unwrap().same_setup(), Some(true));
    }
}

#[test]
fn what_cannot_change_the_future_is_not_part_of_the_set_up() {
    #[system]
    fn draw(_: Query<&Sprite>) {}
    let server =
        world_with([Schedule::new(Physics, (add, double)), Schedule::new("a", add), Schedule::new("b", add)]);
    let mut client = world_with([
        Schedule::new(Damage, draw).transient(),
        Schedule::new("b", add),
        Schedule::new(Physics, add),
        Schedule::new(Physics, draw).transient(),
        Schedule::new("a", add),
        Schedule::new(Physics, double),
    ]);
    client.on_add::<Sprite>(|_, _| ());
    client.rename::<Sprite>("Picture");
    client.register_all();
    client.set_parallel(false);
    client.spawn(A(0));
    assert_eq!(server.setup().difference(&client.setup()), None);
}

#[test]
fn a_restore_refuses_systems_in_another_order_but_not_other_hooks() {
    let stages = || [Schedule::new(Physics, add), Schedule::new(Damage, double)];
    let (mut world, [physics, damage]) = (world_with(stages()), stages());
    let (snapshot, mut reordered) = (world.snapshot().unwrap(), world_with([damage, physics]));
    assert_refused(reordered.restore(&snapshot), &["`add` in Physics", "`double` in Damage"]);
    assert_says(snapshot.diff(&reordered.snapshot().unwrap()), &["order of the systems"]);
    world.on_add::<A>(|_, _| ());
    world.set_event_backlog(3);
    world.restore(&snapshot).unwrap();

    let snapshot = world_with([Schedule::new(Update, (count::<A>, count::<B>))]).snapshot().unwrap();
    assert_refused(
        world_with([Schedule::new(Update, (count::<B>, count::<A>))]).restore(&snapshot),
        &["count<A>"],
    );
}

// These names are unique in this program, which those at its top are not.
numbers! {
    Component Loot;
    #[component(sparse, tracked)] Component Blessed;
    Resource Climate;
    Event Thunder;
    Input Shout;
}

#[test]
fn register_all_lets_a_world_load_every_kind_of_type() {
    let mut world = World::new();
    let [entity, other] = [(); 2].map(|()| world.spawn((Loot(1), Blessed(2), String::from("chest"))));
    world.despawn(other).unwrap();
    world.insert_resource(Climate(3));
    world.send(Thunder(4));
    let (save, mut joiner) = (saved(&mut world), World::new());
    assert_eq!(World::new().load(&save[..]).unwrap().dropped().len(), 5);

    let before = joiner.checksum().unwrap();
    joiner.register_all();
    assert_eq!(joiner.checksum().unwrap(), before);
    assert!(joiner.load(&save[..]).unwrap().exact());
    assert!(joiner.get(entity) == Ok(&Blessed(2)) && joiner.events::<Thunder>().eq(&[Thunder(4)]));
    assert_eq!(saved(&mut joiner), save);
}

#[test]
fn register_all_lets_a_world_check_every_command() {
    #[derive(Input, Clone, Serialize)]
    #[input(name = "Whisper")]
    struct Text(String);
    let (mut sender, mut input, mut bytes) = (World::new(), TickInput::new(), Vec::new());
    sender.rename::<Text>("Shout");
    input.push(SessionId::new(0), Text("not a number".into()));
    sender.encode_input(&input, &mut bytes).unwrap();
    assert!(World::new().decode_input(&bytes).is_ok());
    assert_refused(set_up(World::register_all).decode_input(&bytes), &["Shout"]);
}

#[test]
fn a_shared_name_matters_only_to_a_file_that_needs_it_in_a_world_that_has_met_neither_type() {
    numbers! {
        #[component(name = "Twin")] Component Castor;
        #[component(name = "Twin")] Component Pollux;
    }
    let mut world = World::new();
    world.spawn(Loot(0));
    World::new().load_exact(&saved(&mut world)[..]).unwrap();
    let entity = world.spawn(Castor(1));
    let save = saved(&mut world);
    assert_refused(World::new().load_exact(&save[..]), &["Castor", "Pollux", "Twin"]);
    let mut joiner = set_up(World::register_component::<Pollux>);
    joiner.load_exact(&save[..]).unwrap();
    assert_eq!(joiner.get(entity), Ok(&Pollux(1)));
}

#[test]
fn an_exact_load_names_what_would_be_dropped_or_changed_and_touches_nothing() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(serde)]
    struct Crate<T>(T);
    fn halved<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
        u32::deserialize(deserializer).map(|number| number / 2)
    }
    #[derive(Resource, Serialize, Deserialize)]
    struct Halving(#[serde(deserialize_with = "halved")] u32);

    let mut joiner = World::new();
    let (entity, before) = (joiner.spawn((A(1), Sprite(1))), joiner.checksum().unwrap());
    let cases = [
        (set_up(|world| _ = world.spawn(Crate(1_u8))), ["component `Crate`", "register"]),
        (set_up(|world| world.insert_resource(Halving(8))), ["resource `Halving`", "Deserialize"]),
    ];
    for (mut world, words) in cases {
        world.spawn(Loot(0));
        let save = saved(&mut world);
        assert_refused(joiner.load_exact(&save[..]), &words);
        assert_refused(joiner.load_exact(&save[..save.len() - 1]), &["truncated"]);
        assert_eq!((joiner.checksum().unwrap(), joiner.get(entity)), (before, Ok(&Sprite(1))));
    }
}

#[test]
fn a_version_1_save_loads_exactly_into_the_same_systems() {
    let save = &include_bytes!("../fixtures/save-v1.cbor")[..];
    let mut world = clutch_tests::scenario::new_world().unwrap();
    assert_eq!(world.load(save).unwrap().same_setup(), None);
    world.load_exact(save).unwrap();
    world.add_schedule(Schedule::new(Update, add)).unwrap();
    assert_refused(world.load_exact(save), &["only this world has: system `add` in Update"]);
}

#[test]
#[cfg_attr(miri, ignore = "it starts processes")]
fn one_process_joins_another_and_follows_it_by_its_inputs() {
    let scenario = || Command::new(env!("CARGO_BIN_EXE_scenario"));
    let mut host =
        scenario().args(["host", "-"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let follower = scenario().args(["follow", "-"]).stdin(host.stdout.take().unwrap()).output().unwrap();
    let [said, heard] = [host.wait_with_output().unwrap().stderr, follower.stdout].map(String::from_utf8);
    assert_says(said.as_ref().unwrap(), &["tick 140"]);
    assert_eq!(said, heard, "{}", String::from_utf8_lossy(&follower.stderr));
}

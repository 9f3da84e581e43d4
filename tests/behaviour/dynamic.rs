//! What netcode and tools are given: the cursor over writes, lone values and mirrors.

use std::collections::BTreeSet;

use clutch::dynamic::{Contents, DataKind, DataType, Mirror, Value, ValueEncoder, ValueShape, WriteCursor};
use clutch::prelude::*;
use clutch_tests::for_each_seed;
use clutch_tests::net::replication::realm::{
    self, Bag, Friends, Likes, Mood, Private, Serves, Spot, Weather,
};
use serde::Serialize;
use serde::de::DeserializeOwned;

fn value<T: Serialize + DeserializeOwned>(ty: DataType, value: T) -> Value {
    let mut encoder = ValueEncoder::new();
    let (shape, bytes) = encoder.encode(&value, None).unwrap();
    ty.decode(&ValueShape::from_bytes(shape.as_bytes()).unwrap(), bytes).unwrap()
}

fn component<C: Component + Serialize + DeserializeOwned>(component: C) -> Value {
    value(DataType::component::<C>(), component)
}

/// Each fact about a world, as its subjects and a text.
fn facts(world: &World) -> BTreeSet<(&'static str, [Entity; 2], String)> {
    let mut facts = BTreeSet::from([(
        "weather",
        [Entity::PLACEHOLDER; 2],
        format!("{:?}", world.resource::<Weather>().ok()),
    )]);
    for (entity, spot, bag, has_mood) in world.query::<(Entity, Option<&Spot>, Option<&Bag>, Has<Mood>)>() {
        facts.insert(("entity", [entity; 2], format!("{:?}", [spot.is_some(), bag.is_some(), has_mood])));
        facts.extend(spot.map(|spot| ("spot", [entity; 2], format!("{spot:?}"))));
        facts.extend(bag.map(|bag| ("bag", [entity; 2], format!("{bag:?}"))));
        facts.insert(("link", [entity; 2], format!("{:?}", world.parent(entity))));
    }
    facts.extend(
        world.relations::<Likes>().iter().map(|(a, likes, b)| ("likes", [a, b], format!("{likes:?}"))),
    );
    facts.extend(
        world.relations::<Friends>().iter().map(|(a, value, b)| ("friends", [a, b], format!("{value:?}"))),
    );
    facts
}

#[test]
fn a_cursor_names_at_least_what_has_changed_through_restores_and_loads() {
    for_each_seed(4, |seed| {
        let (mut world, mut rng) = (realm::new_game(seed, 25, u64::MAX), fastrand::Rng::with_seed(seed));
        let (mut cursor, mut known) = (WriteCursor::new(), facts(&World::new()));
        let (mut snapshot, mut save) = (world.snapshot().unwrap(), Vec::new());
        world.save(&mut save).unwrap();
        for _ in 0..120 {
            match rng.u8(..16) {
                0 => world.snapshot_into(&mut snapshot).unwrap(),
                3 => {
                    save.clear();
                    world.save(&mut save).unwrap();
                }
                4 => assert!(world.load(&save[..]).unwrap().exact()),
                1 => world.restore(&snapshot).unwrap(),
                2 => world.shrink_to_fit(),
                ticks => (0..ticks % 3).for_each(|_| world.tick(&TickInput::new()).unwrap()),
            }
            let checksum = world.checksum().unwrap();
            let (now, written) = (facts(&world), cursor.advance(&mut world));
            for (kind, [a, b], _) in now.symmetric_difference(&known) {
                let has = |fact| now.iter().any(|(other, ends, _)| (*other, *ends) == (fact, [*a, *b]));
                let is_named = match *kind {
                    "weather" => written.resource(DataType::resource::<Weather>()),
                    "likes" => written.edges(DataType::relation::<Likes>()).any(|edge| edge == (*a, *b)),
                    "friends" => written.edges(DataType::relation::<Friends>()).any(|edge| edge == (*a, *b)),
                    "spot" if has("spot") => {
                        written.components(DataType::component::<Spot>()).any(|e| e == *a)
                    }
                    "bag" if has("bag") => written.components(DataType::component::<Bag>()).any(|e| e == *a),
                    "link" if written.links().any(|entity| entity == *a) => true,
                    "link" if written.world().parent(*a).is_some() => false,
                    _ => written.entities().any(|entity| entity == *a),
                };
                assert!(is_named, "{kind} of {a} and {b}");
            }
            let idle = cursor.advance(&mut world);
            assert_eq!(
                idle.entities()
                    .chain(idle.links())
                    .chain(idle.components(DataType::component::<Spot>()))
                    .count(),
                0
            );
            assert_eq!(world.checksum().unwrap(), checksum);
            known = now;
        }
    });
}

#[test]
fn a_values_encoding_does_not_depend_on_those_before_it() {
    let prey = Entity::PLACEHOLDER;
    let moods = [
        Mood::Hunting { prey, since: None },
        Mood::Calm,
        Mood::Hunting { prey, since: Some(3) },
        Mood::Torn(Mood::Calm.into(), Mood::Calm.into()),
        Mood::Saying(realm::Words::Number(1)),
        Mood::Saying(realm::Words::Text("one".into())),
    ];
    let (mut used, mut likely) = (ValueEncoder::new(), None);
    for mood in moods.iter().flat_map(|first| moods.iter().flat_map(move |second| [first, first, second])) {
        let encoded = used.encode(mood, likely.as_ref()).unwrap();
        assert_eq!(encoded, ValueEncoder::new().encode(mood, None).unwrap());
        likely = likely.xor(Some(encoded.0.clone()));
    }
}

#[test]
fn a_mirror_takes_any_handle_and_refuses_what_does_not_fit() {
    let [a, b, wide] = [7 | 1 << 32, 300 | 9 << 32, 2 | u64::from(u32::MAX) << 32]
        .map(|bits| Entity::from_bits(bits).unwrap());
    let (mut world, serves) = (World::new(), DataType::relation::<Serves>());
    let mut mirror = Mirror::of(&mut world);
    [a, b, wide].into_iter().for_each(|entity| mirror.spawn(entity, [component(Spot([1.0; 2]))]).unwrap());
    mirror
        .edit(a, [component(Bag(vec![1])), component(Mood::Calm)], &[DataType::component::<Spot>()])
        .unwrap();
    mirror.relate(a, value(serves, Serves(1)), b).unwrap();

    let refusals = [
        mirror.spawn(a, []),
        mirror.spawn(Entity::PLACEHOLDER, []),
        mirror.edit(b, [component(Mood::Calm)], &[DataType::component::<Mood>()]),
        mirror.edit(b, [value(serves, Serves(1))], &[]),
        mirror.edit(Entity::from_bits(7 | 2 << 32).unwrap(), [], &[]),
        mirror.relate(b, value(serves, Serves(1)), a),
        mirror.relate(a, value(serves, Serves(1)), wide),
        mirror.remove_resource(serves),
        mirror.send(component(Mood::Calm)),
    ];
    assert!(refusals.iter().all(Result::is_err), "{refusals:?}");
    assert_eq!((world.len(), world.query::<&Spot>().count(), world.query::<&Private>().count()), (3, 2, 0));
    assert_eq!((world.get(a), world.get::<Mood>(b).ok()), (Ok(&Bag(vec![1])), None));

    world.link(wide, b).unwrap();
    Mirror::of(&mut world).despawn(b).unwrap();
    assert!(world.contains(a) && world.contains(wide) && world.relations::<Serves>().is_empty());
    world.despawn_all::<()>();
    Mirror::of(&mut world).spawn(b, []).unwrap();
    assert_eq!((world.len(), world.reserve_entity()), (1, Entity::PLACEHOLDER));
}

#[test]
fn a_mirror_issues_no_handle_and_has_no_state_of_its_own() {
    let mut world = World::new();
    let (snapshot, mut save) = (world.snapshot().unwrap(), Vec::new());
    world.save(&mut save).unwrap();
    Mirror::of(&mut world);
    let refusals = [
        world.tick(&TickInput::new()),
        world.restore(&snapshot),
        world.snapshot().map(drop),
        world.checksum().map(drop),
        world.save(Vec::new()),
        world.load(&save[..]).map(drop),
        world.load_exact(&save[..]),
    ];
    assert!(refusals.iter().all(|refusal| matches!(refusal, Err(clutch::Error::State(StateError::Mirror)))));
    let spawns: [fn(&mut World); 3] = [
        |world| _ = world.spawn(Spot([0.0; 2])),
        |world| _ = world.spawn_batch([Mood::Calm]),
        |world| _ = world.spawn_template(&clutch::Template::new()),
    ];
    for spawn in spawns {
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| spawn(&mut world))).unwrap_err();
        assert!(panic.downcast_ref::<&str>().unwrap().contains("a mirror cannot spawn") && world.is_empty());
    }
}

#[test]
fn a_name_means_the_type_that_a_load_would_take() {
    let mut world = World::new();
    let named = |world: &World, kind, name| DataType::named(world, kind, name).unwrap();
    assert_eq!(named(&world, DataKind::Relation, "Serves"), None);
    world.register_all();
    world.rename::<Serves>("Obeys");
    assert_eq!(named(&world, DataKind::Relation, "Obeys"), Some(DataType::relation::<Serves>()));
    assert_eq!(
        (
            named(&world, DataKind::Component, "Obeys"),
            Contents::of(&world).name(DataType::relation::<Serves>())
        ),
        (None, "Obeys")
    );
}

#[test]
fn a_traced_tick_names_each_commands_author_and_ends_as_any_other() {
    #[derive(Event)]
    struct Echo;

    /// Every author queues the same type of command from this one line.
    fn sow(commands: Commands, seed: &str) {
        commands.spawn(seed.to_owned());
    }

    #[system]
    fn farm(commands: Commands) {
        commands.trigger(Echo);
        sow(commands, "farm");
    }

    #[system]
    fn reply(_: On<Echo>, commands: Commands) {
        sow(commands, "reply");
    }

    #[system]
    fn echo(_: On<Echo>, commands: Commands) {
        sow(commands, "echo");
    }

    let [mut traced, mut plain] = [(); 2].map(|()| {
        let mut world = World::new();
        world
            .add_observer((echo, reply))
            .and_then(|()| world.add_schedule(Schedule::new(Update, farm)))
            .unwrap();
        world
    });
    let ((sender, steps), mut sown) = (std::sync::mpsc::channel(), 0);
    clutch::dynamic::trace_next_tick(&mut traced, move |step, contents| {
        if let Some((step, new)) = step.zip(contents.entity_in(sown)) {
            sown += 1;
            let seed = contents.component(new, DataType::component::<String>()).unwrap();
            sender.send((format!("{:?}", step.system()), seed.to_string())).unwrap();
        }
    });
    [&mut traced, &mut plain].into_iter().for_each(|world| world.tick(&TickInput::new()).unwrap());
    let (authors, seeds): (Vec<_>, Vec<_>) = steps.iter().unzip();
    assert!(authors == seeds && seeds == [r#""farm""#, r#""echo""#, r#""reply""#], "{authors:?} {seeds:?}");
    assert_eq!(traced.checksum().unwrap(), plain.checksum().unwrap());
}

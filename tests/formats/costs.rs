//! The sizes of files, and the memory that writing them takes.

use clutch_tests::counting::measure;

use crate::*;

data! {
    #[derive(Component)] struct Position { x: f32, y: f32, z: f32 }
    #[derive(Component)] #[component(tracked)] struct Velocity { x: f32, y: f32, z: f32 }
    #[derive(Input)] struct Steering { throttle: u8 }
}

fn body(number: usize) -> (Position, Velocity) {
    let x = number as f32 * 0.37;
    (Position { x, y: x + 0.1, z: 0.3 }, Velocity { x: 0.1, y: x, z: 0.7 })
}

fn occurrences(file: &[u8], name: &str) -> usize {
    file.windows(name.len()).filter(|&window| window == name.as_bytes()).count()
}

/// Entities whose slots were freed in order or at random, and the same values for postcard.
fn bodies(shuffled: bool) -> (World, Vec<u8>) {
    const COUNT: usize = 100_000;
    let mut world = World::new();
    if shuffled {
        let mut earlier = world.spawn_batch([(); 1].repeat(COUNT));
        fastrand::Rng::with_seed(1).shuffle(&mut earlier);
        earlier.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    }
    let columns: (Vec<_>, Vec<_>) = (0..COUNT).map(body).unzip();
    let entities = world.spawn_batch((0..COUNT).map(body));
    (world, postcard::to_stdvec(&(entities, columns)).unwrap())
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_save_is_no_larger_than_postcard_and_takes_little_more_memory_than_its_size() {
    for shuffled in [false, true] {
        let (mut world, postcard) = bodies(shuffled);
        let size = saved(&mut world).len();
        assert!(size <= postcard.len(), "{size} against {}", postcard.len());
        let (_, usage) = measure(|| world.save(std::io::sink()).unwrap());
        assert!(usage.peak as usize <= size * 6 / 5, "{usage:?} for {size}, shuffled: {shuffled}");
    }
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_spike_that_went_in_order_leaves_a_fifth_of_a_byte_for_each_slot_at_most() {
    for backwards in [false, true] {
        let mut world = World::new();
        world.spawn_batch((0..1000).map(body));
        let (before, mut spike) = (saved(&mut world).len(), world.spawn_batch([(); 1].repeat(500_000)));
        backwards.then(|| spike.reverse());
        spike.into_iter().for_each(|entity| world.despawn(entity).unwrap());
        let file = saved(&mut world);
        assert!(file.len() - before <= 500_000 / 5, "{} bytes", file.len());
        assert!(world.load(&file[..]).unwrap().exact());
    }
}

#[test]
fn a_large_value_of_small_structs_and_enums_is_nearly_as_small_as_in_postcard() {
    data! {
        enum Collider { Ball { radius: f32 }, Cuboid { half_extents: [f32; 2] }, Empty }
        struct Handle { index: u32, generation: u32 }
        struct Body { pose: ([f32; 2], [f32; 2]), sleeping: bool, parent: Option<Handle>, layers: awkward::Layers, colliders: Vec<Collider> }
    }
    let body = |n: u32| Body {
        pose: ([n as f32; 2], [0.5; 2]),
        sleeping: n.is_multiple_of(2),
        parent: n.is_multiple_of(3).then_some(Handle { index: n, generation: 1 }),
        layers: awkward::Layers::all(),
        colliders: [
            Collider::Ball { radius: 1.0 },
            Collider::Cuboid { half_extents: [1.0; 2] },
            Collider::Empty,
        ][..n as usize % 4]
            .into(),
    };
    let bodies = Vec::from_iter((0..1000).map(body));
    let (size, postcard) =
        (saved(&mut holding(std::slice::from_ref(&bodies))).len(), postcard::to_stdvec(&bodies).unwrap());
    assert!(size < postcard.len() + 500, "{size} against {}", postcard.len());
}

#[test]
fn a_save_stores_each_name_once() {
    data! { #[derive(Component, Resource)] struct Engine { throttle: u8 } }
    let mut world = World::new();
    world.spawn(Engine { throttle: 1 });
    world.spawn((Engine { throttle: 1 }, body(0)));
    world.spawn((Engine { throttle: 1 }, Holds(Steering { throttle: 2 })));
    world.insert_resource(Engine { throttle: 3 });
    let file = saved(&mut world);
    assert_eq!([occurrences(&file, "Engine"), occurrences(&file, "throttle")], [1, 1]);
}

#[test]
fn a_tape_stores_the_names_of_its_inputs_and_parts_once() {
    let mut world = World::new();
    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    for tick in 0..100 {
        let mut input = TickInput::new();
        input.join(SessionId::new(0));
        input.push(SessionId::new(0), Steering { throttle: tick });
        // The list of the checksum's parts changes with each tick.
        let passing = (tick % 2 == 0).then(|| world.spawn(body(0)));
        recorder.tick(&mut world, &input).unwrap();
        passing.into_iter().for_each(|entity| world.despawn(entity).unwrap());
    }
    let tape = recorder.finish().unwrap();
    assert_eq!(["Steering", "throttle", "Position"].map(|name| occurrences(&tape, name)), [1; 3]);
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_recorder_forgets_shapes_when_there_are_ever_more_and_its_tape_still_reads() {
    // Each number is spelled by lists and maps within each other, so each has a shape of its own.
    let spelled = |number: u64| {
        let wrap = |inner, bit: u32| {
            if number >> bit & 1 == 0 { serde_json::json!([inner]) } else { serde_json::json!({ "": inner }) }
        };
        Holds((0..14).fold(serde_json::Value::Null, wrap))
    };
    let record = |out: &mut dyn std::io::Write, ticks| {
        let mut recorder = Recorder::new(out, &mut World::new()).unwrap();
        for tick in 0..ticks {
            let mut input = TickInput::new();
            input.push(SessionId::new(0), spelled(tick));
            recorder.append(&input, 0).unwrap();
        }
    };
    let [short, long] = [5000, 15_000].map(|ticks| measure(|| record(&mut std::io::sink(), ticks)).1.peak);
    assert!(long < short * 11 / 10, "{short} and then {long}");

    let mut bytes = Vec::new();
    record(&mut bytes, 5000);
    let input = Tape::read(&bytes[..]).unwrap().input(4999).unwrap();
    assert!(
        input
            .batch::<Holds<serde_json::Value>>()
            .iter()
            .map(|command| command.value.clone())
            .eq([spelled(4999)])
    );
}

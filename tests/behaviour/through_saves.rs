//! The sync test finds what `Clone` keeps and serde drops.

use crate::*;

fn play(distance: usize, new_world: fn() -> World) -> Result<(), clutch::Error> {
    let (mut world, mut plain) = (new_world(), SyncTest::new(distance));
    (0..12)
        .try_for_each(|_| plain.tick(&mut world, &TickInput::new()))
        .expect("rollback alone finds nothing");
    let (mut world, mut test) = (new_world(), SyncTest::new(distance).through_saves(move || Ok(new_world())));
    (0..12).try_for_each(|_| test.tick(&mut world, &TickInput::new()))
}

#[test]
fn a_sound_game_passes_with_changes_from_outside_and_refused_ticks() {
    use clutch_tests::scenario;
    let (mut world, mut test) =
        (scenario::new_world().unwrap(), SyncTest::new(3).through_saves(scenario::new_world));
    for tick in 0..20 {
        (tick == 9).then(|| world.spawn(String::from("from outside")));
        if tick == 14 {
            let mut stranger = TickInput::new();
            stranger.push(SessionId::new(999), Fire(0));
            assert_refused(test.tick(&mut world, &stranger), &["999"]);
        }
        test.tick(&mut world, &scenario::input(tick)).unwrap();
    }
}

#[test]
fn the_free_list_of_a_slab_is_found() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Bullets(slab::Slab<u8>);
    #[system]
    fn churn(bullets: &mut Bullets, tick: Tick) {
        match tick.get() {
            3 => [1, 5, 3].into_iter().for_each(|key| _ = bullets.0.remove(key)),
            8 => _ = bullets.0.insert(9),
            _ => {}
        }
    }
    for distance in [0, 1, 4] {
        let outcome = play(distance, || {
            let mut world = world_with([Schedule::new(Update, churn)]);
            world.insert_resource(Bullets((0..8).map(|key| (key, 0)).collect()));
            world
        });
        assert_refused(outcome, &["tick 8", "resource Bullets", "Bullets` behaves differently"]);
    }
}

/// The skipped field itself never shows in a diff. Only another type does, three ticks on.
#[test]
fn a_skipped_field_is_traced_from_the_type_that_it_affects() {
    #[derive(Component, Event, Clone, Copy, Default, Serialize, Deserialize)]
    struct Fuse {
        #[serde(skip)]
        burnt: u32,
    }
    #[system]
    fn in_component(mut fuses: Query<&mut Fuse>, score: &mut Score) {
        fuses.for_each(|fuse| (fuse.burnt, score.0) = (fuse.burnt + 1, fuse.burnt / 3));
    }
    #[system]
    fn in_local(mut fuse: Local<Fuse>, score: &mut Score) {
        (fuse.burnt, score.0) = (fuse.burnt + 1, fuse.burnt / 3);
    }
    #[system]
    fn read(mut fuses: EventReader<Fuse>, score: &mut Score) {
        score.0 += fuses.read().map(|fuse| fuse.burnt).sum::<u32>();
    }
    #[system]
    fn write(mut fuses: EventWriter<Fuse>) {
        fuses.send(Fuse { burnt: 1 });
    }
    fn running(systems: impl IntoSystems) -> World {
        let mut world = world_with([Schedule::new(Update, systems)]);
        world.insert_resource(Score(0));
        world.spawn(A(0));
        world
    }
    let with_fuse = || {
        let mut world = running(in_component);
        world.spawn(Fuse::default());
        world
    };
    let cases: [(fn() -> World, _); 3] = [
        (with_fuse, "the component"),
        (|| running(in_local), "`in_local`"),
        (|| running((read, write)), "the event"),
    ];
    for (new_world, holder) in cases {
        let message = play(2, new_world).unwrap_err().to_string();
        assert_says(&message, &["resource Score", "Fuse", holder]);
        assert_eq!(message.matches("behaves differently").count(), 1, "{message}");
    }
}

#[test]
fn a_value_that_loads_as_another_is_found_at_once() {
    #[derive(Resource, Clone, Serialize, Deserialize)]
    struct Cache {
        #[serde(skip_deserializing)]
        hits: u32,
    }
    let outcome = play(2, || {
        let mut world = World::new();
        world.insert_resource(Cache { hits: 4 });
        world
    });
    assert_refused(outcome, &["tick 0", "resource Cache.hits: 4 != 0"]);
}

#[test]
fn a_new_world_that_is_set_up_otherwise_is_refused() {
    let (mut world, mut test) = (World::new(), SyncTest::new(2).through_saves(|| Ok(World::new())));
    world.on_add::<A>(|_, _| ());
    assert_refused(test.tick(&mut world, &TickInput::new()), &["only the tested world", "hooks on `A`"]);
    assert_eq!(world.current_tick(), 0);
}

#[test]
fn a_command_that_changes_on_the_wire_is_found() {
    #[derive(Input, Clone, Serialize, Deserialize)]
    struct Bet(#[serde(skip)] u32, u8);
    #[system]
    fn pay(bets: CommandBatch<Bet>, score: &mut Score) {
        score.0 += bets.iter().map(|bet| bet.value.0).sum::<u32>();
    }
    let new_world = || {
        let mut world = world_with([Schedule::new(Update, pay)]);
        world.insert_resource(Score(0));
        Ok(world)
    };
    let mut input = TickInput::new();
    input.join(SessionId::new(0));
    input.push(SessionId::new(0), Bet(5, 0));
    let outcome = SyncTest::new(1).through_saves(new_world).tick(&mut new_world().unwrap(), &input);
    assert_refused(outcome, &["Score", "a client command behaves differently once it is sent"]);
}

#[test]
fn a_set_up_may_leave_commands_waiting() {
    let new_world = || {
        let world = World::new();
        world.root_scope().queue().spawn(String::new());
        Ok(world)
    };
    let mut world = new_world().unwrap();
    world.apply().unwrap();
    SyncTest::new(2).through_saves(new_world).tick(&mut world, &TickInput::new()).unwrap();
    assert_eq!(world.current_tick(), 1);
}

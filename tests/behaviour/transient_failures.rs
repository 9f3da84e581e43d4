//! When transient work fails, the simulation goes on as it does on a machine that draws nothing.

use crate::*;

#[derive(Event)]
#[event(transient)]
struct Puff;

#[system]
fn reap(commands: Commands, doomed: Query<Entity, With<A>>) {
    doomed.iter().for_each(|entity| _ = commands.despawn(entity));
}

#[system]
fn reap_at_once(mut world: ScopeMut) {
    let doomed = Vec::from_iter(world.query::<(Entity, &A)>().iter().map(|(entity, _)| entity));
    doomed.into_iter().for_each(|entity| world.despawn(entity).unwrap());
}

#[system]
fn score(score: &mut Score) {
    score.0 += 1;
}

/// Makes each removal of a `Sprite` fail in one way. The error has the given words.
type Fault = (fn(&mut World), &'static str);

const FAULTS: [Fault; 4] = [
    (|world| world.on_remove::<Sprite>(|scope, _| scope.queue().send(Ping(0))), "`send` could change"),
    (|world| world.on_remove::<Sprite>(|scope, _| _ = scope.queue().spawn(B(0))), "`spawn` could change"),
    (
        |world| world.on_remove::<Sprite>(|scope, _| _ = scope.queue().insert(reserved(scope), Sprite(0))),
        "spawned",
    ),
    (flicker_for_ever, "cascade"),
];

#[derive(Resource)]
#[resource(transient)]
struct Handles {
    bystander: Entity,
    reserved: Entity,
}

fn reserved(scope: Scope) -> Entity {
    scope.resource::<Handles>().unwrap().reserved
}

fn flicker_for_ever(world: &mut World) {
    let Handles { bystander, .. } = *world.resource().unwrap();
    world.on_remove::<Sprite>(move |scope, _| _ = scope.queue().insert(bystander, Sprite(1)));
    world.on_add::<Sprite>(move |scope, entity| {
        _ = (entity == bystander).then(|| scope.queue().remove::<Sprite>(entity))
    });
}

/// A world with one doomed entity, which has a `Sprite` if there is a fault.
fn game(systems: impl IntoSystems, fault: Option<Fault>) -> (World, Entity) {
    let mut world = world_with([Schedule::new(Update, systems), Schedule::new(PostUpdate, score)]);
    world.insert_resource(Score(0));
    let (doomed, bystander, reserved) = (world.spawn(A(0)), world.spawn(()), world.reserve_entity());
    world.insert_resource(Handles { bystander, reserved });
    if let Some((install, _)) = fault {
        world.insert(doomed, Sprite(0)).unwrap();
        install(&mut world);
    }
    (world, doomed)
}

/// Checks that `run` reports each fault, and still ends as it does with no sprite.
#[track_caller]
fn assert_goes_on(
    systems: impl IntoSystems + Copy,
    run: impl Fn(&mut World, Entity) -> Result<(), clutch::Error>,
) {
    let (mut headless, doomed) = game(systems, None);
    run(&mut headless, doomed).unwrap();
    assert_ne!(headless.resource().ok(), Some(&Score(0)));
    for fault in FAULTS {
        let (mut drawing, doomed) = game(systems, Some(fault));
        assert_refused(run(&mut drawing, doomed), &[fault.1]);
        assert_eq!(drawing.checksum().unwrap(), headless.checksum().unwrap(), "{}", fault.1);
    }
}

#[test]
fn a_hook_that_fails_during_a_system_stops_nothing() {
    assert_goes_on((reap, score), |world, _| world.tick(&TickInput::new()));
    assert_goes_on((reap_at_once, score), |world, _| world.tick(&TickInput::new()));
    assert_goes_on((reap, score), |world, _| world.run_stage(Update));
    assert_goes_on((reap, score), |world, _| world.run_all());
    assert_goes_on((), |world, _| world.run_system((reap, score)));
}

#[test]
fn a_hook_that_fails_before_a_run_does_not_keep_it_from_beginning() {
    type Run = fn(&mut World) -> Result<(), clutch::Error>;
    let runs: [Run; 5] = [
        |world| world.tick(&TickInput::new()),
        |world| world.run_stage(Update),
        |world| world.run_all(),
        |world| world.run_system(score),
        |world| SyncTest::new(2).tick(world, &TickInput::new()),
    ];
    for run in runs {
        assert_goes_on(score, |world, doomed| {
            world.despawn(doomed)?;
            run(world)
        });
    }
}

#[test]
fn a_tick_in_which_a_hook_failed_replays_without_the_hook() {
    let (mut drawing, _) = game((reap, score), Some(FAULTS[0]));
    let mut recorder = Recorder::new(Vec::new(), &mut drawing).unwrap();
    assert!(recorder.tick(&mut drawing, &TickInput::new()).is_err());
    let tape = Tape::read(&recorder.finish().unwrap()[..]).unwrap();
    assert_eq!(tape.len(), 1);
    tape.verify(&mut game((reap, score), None).0).unwrap();
}

#[test]
fn a_failure_of_the_simulation_still_stops_the_stage_and_is_the_one_reported() {
    #[system]
    fn tangle(commands: Commands, all: Query<Entity>) {
        all.iter().take(1).for_each(|entity| _ = commands.link(entity, entity));
    }
    let (mut world, _) = game((reap, tangle, score), Some(FAULTS[0]));
    assert_refused(world.tick(&TickInput::new()), &["`tangle`"]);
    assert_eq!(world.resource().ok(), Some(&Score(0)));
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn transient_commands_do_not_count_against_a_cascade_of_the_simulation() {
    let [headless, drawing] = [false, true].map(|draws| {
        let (mut world, _) = game(score, None);
        // Each link of the chain spawns the next, 600 rounds deep.
        world.on_add::<B>(|scope, entity| {
            let left = scope.get::<B>(entity).unwrap().0;
            (left > 0).then(|| scope.queue().spawn((B(left - 1), Sprite(0))));
        });
        if draws {
            world.on_add::<Sprite>(|scope, _| (0..2000).for_each(|_| scope.queue().send(Puff)));
        }
        world.spawn(B(600));
        (world.tick(&TickInput::new()).is_ok(), world.len(), world.checksum().unwrap())
    });
    assert_eq!((headless.0, drawing.0), (true, false));
    assert_eq!((headless.1, headless.2), (drawing.1, drawing.2));
}

#[test]
fn a_transient_system_that_fails_in_any_way_ends_only_its_own_schedule() {
    #[system]
    fn returns_an_error() -> Result<(), &'static str> {
        Err("no screen")
    }
    #[system]
    fn lacks_a_resource(_: Res<Handles>) {}
    #[system]
    fn is_refused(commands: Commands) {
        commands.send(Ping(0));
    }
    #[system]
    fn say(log: &mut Log) {
        log.add("drawn");
    }
    for failing in
        [returns_an_error.into_systems(), lacks_a_resource.into_systems(), is_refused.into_systems()]
    {
        let mut world = world_with([
            Schedule::new(Update, (failing, say)).transient(),
            Schedule::new(Update, score),
            Schedule::new(Update, say).transient(),
        ]);
        world.insert_resource(Score(0));
        assert!(world.tick(&TickInput::new()).is_err());
        assert_eq!((take_log(&mut world), world.resource().ok()), ("drawn".into(), Some(&Score(1))));
    }
}

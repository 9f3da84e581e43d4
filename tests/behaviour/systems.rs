//! Parameters, stages, conditions, failures and transient schedules.

use crate::*;

#[system]
fn say<const N: u32>(log: &mut Log) {
    log.add(N);
}

#[system]
fn fail(commands: Commands, score: &mut Score) -> Result<(), std::num::ParseIntError> {
    commands.spawn(A(0));
    score.0 += 1;
    "x".parse::<u8>().map(drop)
}

#[test]
fn stages_run_in_order_with_those_attached_depth_first() {
    macro_rules! stages {
        ($($name:ident $side:ident $anchor:ident),*) => { $(#[derive(Stage)] #[stage($side = $anchor)] struct $name;)* };
    }
    stages!(Early before Update, Late after Update, Later after Update, Inner before Late, Hollow after Init, Deep after Hollow);
    let mut world = world_with([
        Schedule::new(Later, say::<0>).transient(),
        Schedule::new(Late, say::<6>),
        Schedule::new(Later, say::<7>),
        Schedule::new(Inner, say::<5>),
        Schedule::new(Update, (say::<3>, ((), say::<4>))),
        Schedule::new(Early, say::<2>),
        Schedule::new(Deep, say::<1>),
        Schedule::new(PostDeinit, say::<8>),
        Schedule::new("render", say::<9>),
    ]);
    world.run_all().unwrap();
    assert_eq!(take_log(&mut world), "1 2 3 4 5 6 0 7 8");
    tick(&mut world);
    assert_eq!(take_log(&mut world), "2 3 4 5 6 0 7");
    [world.run_stage(Late), world.run_stage(String::from("render")), world.run_stage(Deinit)]
        .into_iter()
        .for_each(Result::unwrap);
    assert_eq!(take_log(&mut world), "5 6 9");
    assert_refused(world.run_stage("rendre"), &["rendre"]);
}

#[test]
fn a_cycle_of_stages_is_named() {
    #[derive(Stage)]
    #[stage(after = Egg)]
    struct Hen;
    #[derive(Stage)]
    #[stage(before = Hen)]
    struct Egg;
    let mut world = World::new();
    assert_refused(world.add_schedule(Schedule::new(Hen, say::<0>)), &["Hen -> Egg -> Hen"]);
    assert_refused(world.run_stage(Egg), &["cycle"]);
}

#[test]
fn a_condition_runs_once_just_before_its_systems() {
    #[system]
    fn alternate(mut on: Local<bool>) -> bool {
        *on = !*on;
        *on
    }
    let mut world = world_with([Schedule::new(
        Update,
        ((say::<1>, say::<2>.run_if(alternate), say::<3>).run_if(alternate), say::<4>),
    )]);
    (0..5).for_each(|_| tick(&mut world));
    assert_eq!(take_log(&mut world), "1 2 3 4 4 1 3 4 4 1 2 3 4");
}

#[test]
fn a_failing_system_stops_the_tick_keeps_its_writes_and_drops_its_commands() {
    let mut world =
        world_with([Schedule::new(Update, (say::<1>, fail, say::<2>)), Schedule::new(PostUpdate, say::<3>)]);
    let missing = world.run_stage(Update).unwrap_err();
    assert!(matches!(missing, clutch::Error::ResourceNotFound { .. }));
    assert_says(missing, &["`fail`", "Score"]);
    world.insert_resource(Score(0));
    let error = world.tick(&TickInput::new()).unwrap_err();
    assert!(std::error::Error::source(&error).unwrap().is::<std::num::ParseIntError>());
    assert_says(error, &["`fail`", "tick 0", "invalid digit"]);
    assert_eq!((take_log(&mut world), world.current_tick(), world.len()), ("1 1".into(), 1, 0));
    assert_eq!(
        (world.remove_resource(), world.spawn(()).generation()),
        (Some(Score(1)), 2),
        "the handle was released"
    );
}

#[test]
fn every_parameter_reaches_its_data() {
    type Reading<'a> = (Query<'a, &'a A>, Res<'a, Score>);
    #[derive(SystemParam)]
    struct Group<'a> {
        runs: Local<'a, u32>,
        set: ParamSet<'a, (Query<'a, &'a mut A>, Reading<'a>, ResMut<'a, Score>)>,
    }
    #[derive(Resource, Debug)]
    struct Absent;
    #[system(name = "renamed")]
    fn all(mut group: Group, absent: Option<ResMut<Absent>>, tick: Tick, mut log: ResMut<Log>) {
        *group.runs += 1;
        group.set.p0().for_each(|a| a.0 += 10);
        group.set.p2().0 += 100;
        let (query, score) = group.set.p1();
        log.add((*group.runs, query.single().unwrap().0, score.0, absent, tick.get()));
    }
    let mut world = world_with([Schedule::new(Update, all)]);
    world.spawn(A(0));
    world.insert_resource(Score(0));
    (0..2).for_each(|_| tick(&mut world));
    world.run_system(all).unwrap();
    assert_eq!(take_log(&mut world), "(1, 10, 100, None, 0) (2, 20, 200, None, 1) (1, 30, 300, None, 2)");
    assert_says(world.outline(), &["renamed"]);
    world.snapshot().expect("a `Local` in a derived group is probed");
}

#[test]
fn a_transient_schedule_cannot_change_the_state_and_the_simulation_cannot_see_it() {
    #[system]
    fn write(_: Query<&mut A>) {}
    #[system]
    fn exclusive(_: ScopeMut) {}
    #[system]
    fn peek(_: Query<Entity, Without<Sprite>>) {}
    #[system]
    fn sneak(query: Query<&A>) {
        let _ = query.filtered::<With<Sprite>>();
    }
    #[system]
    fn draw(commands: Commands, query: Query<Entity>, mut frames: Local<std::cell::Cell<u32>>) {
        *frames.get_mut() += 1;
        query.iter().for_each(|entity| {
            assert!(commands.insert(entity, Sprite(frames.get())) && !commands.despawn(entity))
        });
        commands.spawn(A(0));
    }
    let mut world = world_with([
        Schedule::new(Update, (draw, say::<1>)).transient(),
        Schedule::new(Update, say::<2>),
        Schedule::new("sneak", sneak),
    ]);
    assert_refused(
        world.add_schedule(Schedule::new(Update, write).transient()),
        &["`write`", "::A`", "transient"],
    );
    assert_refused(world.add_schedule(Schedule::new(Update, exclusive).transient()), &["`exclusive`"]);
    assert_refused(world.add_schedule(Schedule::new(Update, peek)), &["`peek`", "Sprite"]);
    assert_says(panic_of(|| world.run_stage("sneak")), &["Sprite", "transient"]);

    let (entity, before) = (world.spawn(A(0)), world.checksum().unwrap());
    assert_refused(world.run_stage(Update), &["`draw`", "`despawn`", "`spawn`", "transient"]);
    assert_eq!(
        (take_log(&mut world), world.get(entity)),
        ("2".into(), Ok(&Sprite(1))),
        "the simulation went on"
    );
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn the_outline_says_who_waits_for_whom_and_why() {
    #[system]
    fn steer(_: Query<(&mut A, &B)>) {}
    #[system]
    fn heal(_: Query<&mut Health>) {}
    #[system]
    fn shoot(_: Commands, _: Query<&A>) {}
    let world = world_with([Schedule::new(Update, (steer, heal, shoot, heal))]);
    let expected = "Update\n  steer\n    reads B\n    writes A\n  heal\n    writes Health\n  shoot\n    reads A\n    \
                    holds back later systems: it queues commands\n    waits for steer: both use A, and one writes it\n  \
                    heal\n    writes Health\n    waits for shoot: it queues commands\n";
    assert_eq!(world.outline().to_string(), expected);
    assert_says(
        world.outline().to_dot(),
        &["digraph", "s0_0 -> s0_2 [label=\"both use A, and one writes it\"]"],
    );
}

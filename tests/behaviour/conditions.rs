//! `#[arg]` parameters, the stock conditions, `Single` and tracked resources.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use clutch::conditions::*;

use crate::*;

numbers! {
    #[resource(tracked)] Resource Level;
    #[resource(tracked, transient)] Resource Zoom;
}

#[system]
fn note(tick: Tick, log: &mut Log) {
    log.add(tick.get());
}

/// The ticks in which `condition` holds, out of six. `prepare` runs before each.
fn holds_in(condition: impl IntoCondition, prepare: impl Fn(&mut World, u64)) -> String {
    let mut world = world_with([Schedule::new(Update, note.run_if(condition))]);
    for number in 0..6 {
        prepare(&mut world, number);
        tick(&mut world);
    }
    take_log(&mut world)
}

fn ping_at(ticks: &[u64]) -> impl Fn(&mut World, u64) {
    |world, tick| ticks.iter().filter(|&&at| at == tick).for_each(|_| world.send(Ping(0)))
}

#[test]
fn each_run_gets_a_fresh_clone_of_its_arguments() {
    #[system]
    fn greet(
        #[arg] mut names: Vec<String>,
        #[cfg(false)]
        #[arg]
        gone: u8,
        #[arg] (a, b): (u8, u8),
        log: &mut Log,
    ) {
        log.add((names.pop(), a + b));
    }
    #[system]
    fn hear(#[arg] factor: u32, ping: On<Ping>, log: &mut Log) {
        log.add(factor * ping.0);
    }
    let mut world = world_with([Schedule::new(Update, greet(vec!["ann".into()], (1, 2)))]);
    world.add_observer((hear(2), hear(3))).unwrap();
    (0..2).for_each(|_| tick(&mut world));
    world.trigger(Ping(5));
    assert_eq!(take_log(&mut world), "(Some(ann), 3) (Some(ann), 3) 10 15");
}

#[test]
fn arguments_and_logic_are_part_of_the_set_up() {
    #[system]
    fn with<T: Clone + Serialize + Send + Sync + 'static>(#[arg] _value: T) {}
    let setup = |systems: Systems| world_with([Schedule::new(Update, systems)]).setup();
    let set = |last| with(HashSet::<u32>::from_iter((0..50).chain([last]))).into_systems();
    assert_eq!(setup(set(50)), setup(set(50)));
    let setups = [
        set(50),
        set(51),
        with(30_u32).into_systems(),
        with(31_u32).into_systems(),
        with("x".repeat(300) + "a").into_systems(),
        with("x".repeat(300) + "b").into_systems(),
        note.run_if(every(2)),
        note.run_if(not(every(2))),
        note.run_if(every(2).and(every(3))),
        note.run_if(every(2).or(every(3))),
        note.run_if(every(2).or(not(every(3)))),
        note.run_if(not(every(2).or(every(3)))),
        note.run_if(every(3)).run_if(every(2)),
    ]
    .map(setup);
    assert_eq!(HashSet::<_>::from_iter(&setups).len(), setups.len());
    assert_says(setups[2].difference(&setups[3]).unwrap(), &["with<u32>(30)", "with<u32>(31)"]);
}

#[test]
fn a_bad_argument_is_refused_and_adds_nothing() {
    #[system]
    fn open(#[arg] _since: SystemTime) {}
    let too_early = SystemTime::UNIX_EPOCH - Duration::from_secs(1);
    let mut world = world_with([]);
    assert_refused(
        world.add_schedule(Schedule::new(Update, (note, open(too_early)))),
        &["open", "argument 1", "UNIX_EPOCH"],
    );
    assert_refused(
        world.add_schedule(Schedule::new(Update, note.run_if(every(0)))),
        &["every(0)", "every(1)"],
    );
    assert_eq!(world.setup(), World::new().setup());
}

#[test]
fn the_stock_conditions_hold_when_they_say() {
    assert_eq!(holds_in(every(2), |_, _| {}), "0 2 4");
    let toggle = |world: &mut World, tick| match tick {
        2 => (world.insert_resource(Score(0)), world.spawn(Sparse(0))).0,
        4 => (world.despawn_all::<()>(), world.remove_resource::<Score>()).0,
        _ => {}
    };
    assert_eq!(holds_in(resource_exists::<Score>(), toggle), "2 3");
    assert_eq!(holds_in(any_with::<Sparse>(), toggle), "2 3");
    let change = |world: &mut World, tick| match tick {
        1 | 5 => world.insert_resource(Level(0)),
        3 => world.resource_mut::<Level>().unwrap().0 = 1,
        _ => {}
    };
    assert_eq!(holds_in(resource_changed::<Level>(), change), "1 3 5");
}

#[test]
fn on_event_consumes_for_itself_alone() {
    #[system]
    fn read(mut pings: EventReader<Ping>, log: &mut Log) {
        log.add(pings.read().count());
    }
    assert_eq!(holds_in(on_event::<Ping>(), ping_at(&[1, 1, 4])), "1 4");
    let mut world = world_with([Schedule::new(Update, read.run_if(on_event::<Ping>()))]);
    (0..3).for_each(|_| world.send(Ping(0)));
    (0..3).for_each(|_| tick(&mut world));
    assert_eq!(take_log(&mut world), "3");
}

#[test]
fn both_sides_always_run_and_nested_conditions_do_not() {
    assert_eq!(holds_in(every(2).and(on_event::<Ping>()), ping_at(&[1, 4])), "4");
    assert_eq!(holds_in(every(2).or(on_event::<Ping>()), ping_at(&[2, 5])), "0 2 4 5");
    assert_eq!(holds_in(not(every(2).and(every(3)).or(not(every(5)).and(every(4)))), |_, _| {}), "1 2 3 5");
    let mut world =
        world_with([Schedule::new(Update, note.run_if(not(on_event::<Ping>())).run_if(every(2)))]);
    for number in 0..6 {
        ping_at(&[1])(&mut world, number);
        tick(&mut world);
    }
    assert_eq!(take_log(&mut world), "0 4");
    assert_says(world.outline(), &["runs if not on_event<Ping>", "runs if every(2)"]);
}

#[test]
fn an_observer_takes_combined_conditions() {
    #[system]
    fn hear(_: On<Ping>, tick: Tick, log: &mut Log) {
        log.add(tick.get());
    }
    let mut world = world_with([]);
    world
        .add_observer((hear, hear.run_if(every(2).or(every(3)))).run_if(not(every(4)).and(every(1))))
        .unwrap();
    for _ in 0..5 {
        world.trigger(Ping(0));
        tick(&mut world);
    }
    assert_eq!(take_log(&mut world), "1 2 2 3 3");
}

#[test]
fn a_single_sits_out_with_no_match_and_misses_nothing_meanwhile() {
    #[system]
    fn heal(
        mut a: Single<&mut A, With<Sparse>>,
        hurt: Query<&Health, Changed<Health>>,
        mut pings: EventReader<Ping>,
        log: &mut Log,
    ) {
        a.0 += 1;
        log.add((a.0, hurt.count(), pings.read().count()));
    }
    let mut world = world_with([Schedule::new(Update, heal), Schedule::new(Update, note)]);
    world.spawn((A(0), Health(1)));
    world.send(Ping(0));
    tick(&mut world);
    world.spawn((A(5), Sparse(0)));
    (0..2).for_each(|_| tick(&mut world));
    assert_eq!(take_log(&mut world), "0 (6, 1, 1) 1 (7, 0, 0) 2");
    world.spawn((A(0), Sparse(0)));
    assert_refused(world.tick(&TickInput::new()), &["heal", "found several"]);
    assert_eq!(take_log(&mut world), "");
}

#[test]
fn a_single_works_in_a_group_a_set_and_a_condition() {
    #[derive(SystemParam)]
    struct Boss<'a> {
        health: Single<'a, &'a Health, Changed<Health>>,
    }
    #[system]
    fn is_low(boss: Boss) -> bool {
        boss.health.0 < 5
    }
    #[system]
    fn drain(mut set: ParamSet<(Query<&mut Health>, Single<Mut<Health>>)>) {
        set.p0().for_each(|health| health.0 -= 1);
        set.p1().0 -= 1;
    }
    let prepare = |world: &mut World, tick| match tick {
        1 => _ = world.spawn(Health(8)),
        0 | 2 | 4 => world.run_system(drain).unwrap(),
        _ => {}
    };
    assert_eq!(holds_in(is_low, prepare), "4");
}

#[system]
fn watch(mut level: ResMut<Level>, log: &mut Log) {
    log.add(level.is_changed());
    level.0 += 1;
}

#[system]
fn follow(level: Res<Level>, log: &mut Log) {
    log.add(level.is_changed());
}

#[test]
fn a_system_sees_each_change_of_a_resource_once_and_not_its_own() {
    #[system]
    fn look(level: ResMut<Level>) {
        assert!(level.0 < 9);
    }
    let mut world = world_with([Schedule::new("watch", watch), Schedule::new(Update, (look, follow))]);
    world.insert_resource(Level(0));
    (0..2).for_each(|_| world.run_stage("watch").unwrap());
    (0..2).for_each(|_| tick(&mut world));
    world.run_stage("watch").unwrap();
    tick(&mut world);
    assert_eq!(take_log(&mut world), "true false true false false true");
}

#[test]
fn an_unseen_change_of_a_resource_is_state() {
    let new_world = || world_with([Schedule::new("follow", follow)]);
    let mut world = new_world();
    world.insert_resource(Level(0));
    let unseen = (world.snapshot().unwrap(), saved(&mut world), world.checksum().unwrap());
    world.run_stage("follow").unwrap();
    let seen = (world.snapshot().unwrap(), saved(&mut world), world.checksum().unwrap());
    assert_ne!(unseen.2, seen.2);
    assert_says(unseen.0.diff(&seen.0), &["resource Level is still changed for system `follow`"]);
    for ((snapshot, save, checksum), expected) in [(unseen, "true"), (seen, "false")] {
        let (mut loaded, mut from_snapshot) = (new_world(), Vec::new());
        loaded.load_exact(&save[..]).unwrap();
        world.restore(&snapshot).unwrap();
        snapshot.save(&mut from_snapshot).unwrap();
        assert_eq!(from_snapshot, save);
        for world in [&mut world, &mut loaded] {
            assert_eq!(world.checksum().unwrap(), checksum);
            take_log(world);
            world.run_stage("follow").unwrap();
            assert_eq!(take_log(world), expected);
        }
    }
}

#[test]
fn the_simulation_cannot_watch_a_transient_resource() {
    let schedule = || Schedule::new(Update, note.run_if(resource_changed::<Zoom>()));
    assert_refused(World::new().add_schedule(schedule()), &["Zoom", "not rolled back"]);
    world_with([schedule().transient(), Schedule::new(Update, note.run_if(resource_exists::<Zoom>()))]);
}

//! `Added`, `Changed` and `Removed`.

use crate::*;

#[system]
fn watch(
    added: Query<Entity, Added<Health>>,
    changed: Query<Entity, Changed<Health>>,
    mut removed: Removed<Health>,
    log: &mut Log,
) {
    log.add([added.iter().collect::<Vec<_>>(), changed.iter().collect(), removed.read().collect()]);
}

fn seen(world: &mut World) -> String {
    world.run_stage("watch").unwrap();
    take_log(world)
}

#[test]
fn each_change_is_seen_once_by_simulation_and_transient_systems() {
    for schedule in [Schedule::new("watch", watch), Schedule::new("watch", watch).transient()] {
        let mut world = world_with([schedule]);
        let [a, b] = [0, 1].map(|number| world.spawn(Health(number)));
        assert_eq!(seen(&mut world), "[[0v1, 1v1], [0v1, 1v1], []]");
        world.insert(a, A(0)).unwrap();
        world.query_mut::<Mut<Health>>().for_each(|health| assert!(health.0 < 2));
        assert!(world.query_mut::<&mut Health>().single_mut().is_err());
        assert_eq!(seen(&mut world), "[[], [], []]", "moving and looking are not writing");
        world.get_mut::<Health>(b).unwrap();
        world.despawn(a).unwrap();
        (0..100).for_each(|_| tick(&mut world));
        assert_eq!(seen(&mut world), "[[], [1v1], [0v1]]");
        assert_eq!(seen(&mut world), "[[], [], []]");
    }
}

#[test]
fn a_reader_sees_a_writer_whether_it_runs_before_or_after_but_not_itself() {
    #[system]
    fn hurt(mut all: Query<&mut Health>, tick: Tick) {
        all.iter_mut().take(usize::from(tick.get() == 1)).for_each(|health| health.0 += 1);
    }
    #[system]
    fn count(changed: Query<(), Changed<Health>>, log: &mut Log) {
        log.add(changed.count());
    }
    #[system]
    fn echo(mut changed: Query<&mut Health, Changed<Health>>, log: &mut Log) {
        log.add(changed.iter_mut().count());
    }
    let mut world = world_with([Schedule::new(Update, (count, hurt, count)), Schedule::new("echo", echo)]);
    world.spawn_batch([Health(0); 5]);
    (0..4).for_each(|_| tick(&mut world));
    (0..2).for_each(|_| world.run_stage("echo").unwrap());
    assert_eq!(take_log(&mut world), "5 5 0 1 1 0 0 0 5 0");
}

#[test]
fn scattered_changes_are_found_among_many_rows() {
    let mut world = world_with([Schedule::new("watch", watch)]);
    let entities = world.spawn_batch((0..many(20_000)).map(Health));
    seen(&mut world);
    for round in 0..3 {
        let rows = [0, 63, 64, 65, 4095, 4096, 12_000, 19_997]
            .into_iter()
            .filter_map(|row| entities.get(row + round));
        let touched: Vec<_> = rows.inspect(|&&entity| _ = world.get_mut::<Health>(entity)).collect();
        assert_eq!(seen(&mut world), format!("[[], {touched:?}, []]"));
    }
}

#[test]
fn a_restore_is_no_change_to_the_simulation_and_a_whole_one_to_transient_systems() {
    let mut world = world_with([Schedule::new("watch", watch), Schedule::new("watch", watch).transient()]);
    let kept = world.spawn(Health(0));
    seen(&mut world);
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Health>(kept).unwrap().0 = 1;
    world.spawn(Health(2));
    seen(&mut world);
    world.restore(&snapshot).unwrap();
    assert_eq!(seen(&mut world), "[[], [], []] [[0v1], [0v1], [1v1]]");
    assert_eq!(seen(&mut world), "[[], [], []] [[], [], []]");
}

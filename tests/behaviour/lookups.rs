//! Finding entities by value.

use clutch::Template;

use crate::*;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[component(indexed)]
struct Cell(u32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(requires(Cell = Cell(7)))]
struct Placed;

#[track_caller]
fn assert_right(world: &mut World) {
    let mut expected =
        Vec::from_iter(world.query::<(&Cell, Entity)>().iter().map(|(&cell, entity)| (cell, entity)));
    expected.sort();
    assert!(world.lookup::<Cell>().range(..).eq(expected.iter().map(|holder| holder.1)));
    for (cell, entity) in expected {
        assert!(world.lookup::<Cell>().get(&cell).any(|found| found == entity), "{cell:?}");
    }
}

#[test]
fn an_index_is_right_after_every_way_of_writing() {
    let mut world = World::new();
    assert_right(&mut world);
    let first = world.spawn_batch((0..600).map(|number| Cell(number / 2)))[0];
    let (snapshot, save) = (world.snapshot().unwrap(), saved(&mut world));
    let ways: [&dyn Fn(&mut World); 14] = [
        &|world| _ = world.spawn_batch((0..300).map(|number| (Cell(number), A(0)))),
        &|world| {
            _ = world.spawn_template(&Template::new().with(Cell(3)).child(Template::new().with(Cell(4))))
        },
        &|world| _ = world.spawn(Placed),
        &|world| world.get_mut::<Cell>(first).unwrap().0 = 999,
        &|world| world.query_mut::<&mut Cell>().par_for_each(|cell| cell.0 += 1),
        &|world| world.query_mut::<&mut Cell>().chunks_mut().for_each(|cells| cells.reverse()),
        &|world| world.insert_all::<With<A>, _>(Cell(5)),
        &|world| world.insert_all::<With<A>, _>(B(0)),
        &|world| world.remove_all::<With<A>, Cell>(),
        &|world| world.restore(&snapshot).unwrap(),
        &|world| world.despawn(first).unwrap(),
        &|world| world.despawn_all::<With<Cell>>(),
        &|world| world.shrink_to_fit(),
        &|world| world.load_exact(&save[..]).unwrap(),
    ];
    for way in ways {
        way(&mut world);
        assert_right(&mut world);
    }
}

#[test]
fn an_index_is_not_state() {
    let worlds = [false, true].map(|looks| {
        let mut world = World::new();
        world.spawn(Cell(1));
        assert!(!looks || world.lookup::<Cell>().first(&Cell(1)).is_some());
        (world.checksum().unwrap(), saved(&mut world))
    });
    assert_eq!(worlds[0], worlds[1]);
}

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn a_range_goes_by_value_and_then_by_slot() {
    let mut world = World::new();
    let [a, b, c, _] = [2, 1, 2, 3].map(|number| world.spawn(Cell(number)));
    world.insert(a, A(0)).unwrap();
    let cells = world.lookup::<Cell>();
    assert!(cells.range(Cell(1)..Cell(3)).eq([b, a, c]));
    assert_eq!((cells.first(&Cell(2)), cells.first(&Cell(9))), (Some(a), None));
    assert_eq!(cells.range(Cell(3)..Cell(1)).count(), 0);
}

#[test]
fn a_system_finds_what_an_earlier_one_wrote_at_any_thread_count() {
    #[system]
    fn step(mut cells: Query<&mut Cell>) {
        std::thread::sleep(std::time::Duration::from_micros(200));
        cells.for_each(|cell| cell.0 += 1);
    }
    #[system]
    fn find<const N: u32>(cells: Lookup<Cell>, tick: Tick) {
        std::thread::sleep(std::time::Duration::from_micros(200));
        assert_eq!(cells.get(&Cell(2 * tick.get() as u32 + N)).count(), 300);
    }
    for threads in [1, 4] {
        let mut world =
            world_with([Schedule::new(Update, (find::<0>, step, find::<1>, find::<1>, step, find::<2>))]);
        world.spawn_batch([Cell(0); 300]);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..40).for_each(|_| tick(&mut world)));
    }
}

#[test]
fn a_param_set_finds_what_it_has_just_written() {
    #[system]
    fn shuffle(mut cells: ParamSet<(Lookup<Cell>, Query<&mut Cell>)>, log: &mut Log) {
        for number in 0..3 {
            let entity = cells.p0().first(&Cell(number)).unwrap();
            cells.p1().get_mut(entity).unwrap().0 += 1;
            log.add(cells.p0().get(&Cell(number + 1)).count());
        }
    }
    let mut world = world_with([Schedule::new(Update, shuffle)]);
    world.spawn_batch([Cell(0), Cell(2)]);
    tick(&mut world);
    assert_eq!(take_log(&mut world), "1 2 1");
}

#[test]
fn an_observer_finds_the_entity_that_it_is_told_of() {
    #[system]
    fn crowded(new: OnInsert<Cell>, places: Query<&Cell>, cells: Lookup<Cell>, log: &mut Log) {
        log.add(cells.get(places.get(new.entity()).unwrap()).count());
    }
    let mut world = world_with([]);
    world.add_observer(crowded).unwrap();
    [1, 2, 1].into_iter().for_each(|number| _ = world.spawn(Cell(number)));
    assert_eq!(take_log(&mut world), "1 1 2");
}

#[test]
fn a_system_that_writes_a_component_has_one_lookup_of_it_at_most() {
    #[system]
    fn twice(_: ParamSet<(Query<&mut Cell>, (Lookup<Cell>, ParamSet<(Lookup<Cell>,)>))>) {}
    #[system]
    fn only_reads(_: Lookup<Cell>, _: Lookup<Cell>) {}
    let mut world = world_with([Schedule::new(Update, only_reads)]);
    assert_refused(world.add_schedule(Schedule::new(Update, twice)), &["Cell", "more than one `Lookup`"]);
}

#[test]
fn an_index_goes_by_the_order_of_its_type_where_equality_disagrees() {
    #[derive(Component, Clone, PartialEq)]
    #[component(indexed)]
    struct Depth(f32);
    impl Eq for Depth {}
    impl Ord for Depth {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            self.0.total_cmp(&other.0)
        }
    }
    impl PartialOrd for Depth {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    let mut world = World::new();
    let entity = world.spawn(Depth(0.0));
    assert_eq!(world.lookup::<Depth>().first(&Depth(0.0)), Some(entity));
    world.get_mut::<Depth>(entity).unwrap().0 = -0.0;
    assert_eq!(world.lookup::<Depth>().first(&Depth(0.0)), None);
}

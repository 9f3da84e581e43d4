//! Systems that run at once, when an event is triggered or a component comes or goes.

use clutch_tests::token::{catch_fault, fault_point, set_fuse};

use crate::*;

fn observed_by(observers: impl IntoSystems) -> World {
    let mut world = world_with([]);
    world.insert_resource(Score(0));
    world.add_observer(observers).unwrap();
    world
}

fn score(world: &World) -> u32 {
    world.resource::<Score>().unwrap().0
}

#[system]
fn add(ping: On<Ping>, score: &mut Score) {
    score.0 += ping.0;
}

#[system]
fn double(_: On<Ping>, score: &mut Score) {
    score.0 *= 2;
}

/// A world that logs each moment in the life of a `C`, with its value then.
fn logging<C: Component + Debug>() -> World {
    macro_rules! observers {
        ($($name:ident $trigger:ident),*) => {($({
            #[system]
            fn $name<C: Component + Debug>(on: $trigger<C>, values: Query<&C>, log: &mut Log) {
                log.add(format_args!("{}:{:?}", stringify!($name), values.get(on.entity()).unwrap()));
            }
            $name::<C>
        }),*)};
    }
    let mut world = world_with([]);
    let observers = observers!(remove OnRemove, discard OnDiscard, insert OnInsert, add OnAdd);
    world.add_transient_observer(observers).unwrap();
    world
}

#[test]
fn each_moment_of_a_component_is_observed_with_its_value() {
    fn check<C: Component + Debug>(make: fn(u32) -> C) {
        let (mut world, name) = (logging::<C>(), format!("{:?}", make(0)).replace("(0)", ""));
        let mut expect = |change: &dyn Fn(&mut World), log: &str| {
            change(&mut world);
            assert_eq!(take_log(&mut world), log.replace('C', &name));
        };
        let first = |world: &World| world.query::<Entity>().iter().next().unwrap();
        expect(&|world| _ = world.spawn(make(1)), "add:C(1) insert:C(1)");
        expect(&|world| world.insert(first(world), (make(2), B(0))).unwrap(), "discard:C(1) insert:C(2)");
        expect(&|world| world.insert(first(world), B(1)).unwrap(), "");
        expect(&|world| _ = world.remove::<C>(first(world)).unwrap(), "discard:C(2) remove:C(2)");
        expect(&|world| _ = world.remove::<C>(first(world)).unwrap(), "");
        expect(&|world| world.insert(first(world), make(3)).unwrap(), "add:C(3) insert:C(3)");
        expect(&|world| world.despawn(first(world)).unwrap(), "discard:C(3) remove:C(3)");
        expect(&|world| _ = world.spawn_batch([4, 5].map(make)), "add:C(4) insert:C(4) add:C(5) insert:C(5)");
    }
    check(A);
    check(Sparse);
    check(Sprite);
}

#[test]
fn none_fires_on_a_restore_or_a_load() {
    let mut world = logging::<A>();
    let entity = world.spawn(A(1));
    let (snapshot, save) = (world.snapshot().unwrap(), saved(&mut world));
    world.despawn(entity).unwrap();
    take_log(&mut world);
    world.restore(&snapshot).unwrap();
    world.load_exact(&save[..]).unwrap();
    assert_eq!(take_log(&mut world), "");
}

#[test]
fn they_run_in_the_order_added_by_every_way_in() {
    #[system]
    fn from_workers(commands: Commands, mut rows: Query<&A>) {
        rows.par_for_each_with(&commands, |a, commands| commands.trigger(Ping(a.0)));
    }
    let mut world = observed_by((add, double));
    let room = world.spawn(A(4));
    world.trigger(Ping(1));
    assert_eq!(score(&world), 2);
    world.scope_mut(room).unwrap().trigger(Ping(2));
    assert_eq!(score(&world), 8);
    world.scope(room).unwrap().queue().trigger(Ping(3));
    assert_eq!(score(&world), 8);
    world.run_system(from_workers).unwrap();
    assert_eq!(score(&world), 52);
}

#[test]
fn readers_do_not_see_a_trigger_nor_observers_a_send() {
    let mut world = observed_by(add);
    world.send(Ping(1));
    world.trigger(Ping(2));
    assert_eq!((score(&world), Vec::from_iter(world.events::<Ping>())), (2, vec![&Ping(1)]));
}

#[test]
fn hooks_come_first_and_a_despawn_waits_for_the_later_observers() {
    #[system]
    fn reap(added: OnAdd<A>, commands: Commands) {
        commands.send(Ping(2));
        commands.despawn(added.entity());
    }
    #[system]
    fn look(added: OnAdd<A>, values: Query<&A>, commands: Commands) {
        commands.send(Ping(values.get(added.entity()).unwrap().0));
    }
    let mut world = observed_by((reap, look));
    world.on_add::<A>(|scope, _| scope.queue().send(Ping(1)));
    world.spawn(A(3));
    world.apply().unwrap();
    assert!(world.events::<Ping>().eq(&[1, 2, 3].map(Ping)) && world.is_empty());
}

#[test]
fn an_error_joins_the_queue_and_the_others_still_run() {
    #[system]
    fn fail(_: On<Ping>) -> Result<(), &'static str> {
        Err("no ammunition")
    }
    let mut world = observed_by((fail, add));
    world.trigger(Ping(1));
    assert_eq!(score(&world), 1);
    assert_refused(world.apply(), &["fail", "no ammunition"]);
    world.remove_resource::<Score>();
    world.trigger(Ping(1));
    assert_refused(world.apply(), &["no ammunition"]);
}

#[test]
fn a_condition_is_asked_each_time() {
    #[system]
    fn low(score: Res<Score>) -> bool {
        score.0 < 3
    }
    let mut world = observed_by(add.run_if(low));
    (0..5).for_each(|_| world.trigger(Ping(2)));
    assert_eq!(score(&world), 4);
}

#[test]
fn observers_that_set_each_other_off_without_end_are_cut_off() {
    #[system]
    fn echo(ping: On<Ping>, commands: Commands) {
        commands.trigger(*ping);
    }
    let mut world = observed_by(echo);
    world.trigger(Ping(0));
    assert_refused(world.apply(), &["observers.rs"]);
    world.apply().unwrap();
}

#[system]
fn count(_: OnAdd<A>, mut seen: Local<u32>, score: &mut Score) {
    *seen += 1;
    score.0 += *seen;
}

#[test]
fn their_locals_are_state_and_they_are_part_of_the_set_up() {
    #[system]
    fn spawn(commands: Commands) {
        commands.spawn(A(0));
    }
    let new_world = || {
        let mut world = observed_by(count);
        world.add_schedule(Schedule::new(Update, spawn)).map(|()| world)
    };
    let (mut world, mut test) = (new_world().unwrap(), SyncTest::new(2).through_saves(new_world));
    (0..6).for_each(|_| test.tick(&mut world, &TickInput::new()).unwrap());
    assert_eq!(score(&world), 21);

    let difference = observed_by((add, double)).setup().difference(&observed_by((double, add)).setup());
    assert_says(difference.unwrap(), &["add", "double", "On<Ping>"]);
    assert_eq!(logging::<A>().setup(), world_with([]).setup());
    assert_says(world.outline(), &["OnAdd<A>", "count", "writes Score"]);
}

#[test]
fn misplaced_systems_are_refused_and_nothing_is_added() {
    #[system]
    fn plain() {}
    #[system]
    fn of_a_sprite(_: OnAdd<Sprite>, _: &mut Score) {}
    let mut world = observed_by(());
    assert_refused(world.add_observer((add, plain)), &["plain", "no trigger"]);
    assert_refused(world.add_schedule(Schedule::new(Update, add)), &["On<Ping>", "add_observer"]);
    assert_refused(world.add_observer(of_a_sprite), &["transient observer", "Score"]);
    assert_refused(world.add_transient_observer(add), &["transient observer", "Score"]);
    world.trigger(Ping(1));
    assert_eq!(score(&world), 0);
}

#[test]
fn transient_code_triggers_only_transient_events() {
    #[system]
    fn draw(commands: Commands) {
        commands.trigger(Ping(1));
    }
    let mut world = observed_by(add);
    world.add_schedule(Schedule::new(Update, draw).transient()).unwrap();
    assert_refused(world.tick(&TickInput::new()), &["trigger", "transient"]);
    assert_eq!(score(&world), 0);
}

#[test]
fn they_still_run_after_one_has_panicked() {
    #[system]
    fn fragile(_: On<Ping>, commands: Commands) {
        commands.spawn(A(0));
        fault_point();
    }
    let mut world = observed_by((fragile, add));
    set_fuse(Some(0));
    assert!(catch_fault(|| world.trigger(Ping(1))).is_none());
    world.trigger(Ping(2));
    world.apply().unwrap();
    assert_eq!((score(&world), world.len()), (2, 1));
}

#[test]
fn a_queued_closure_gets_the_scope_that_an_observer_cannot() {
    #[system]
    fn equip(added: OnAdd<A>, commands: Commands) {
        let entity = added.entity();
        commands.run(move |mut scope| Ok(scope.insert(entity, B(scope.len() as u32))?));
    }
    let mut world = observed_by(equip);
    let entity = world.spawn(A(0));
    world.apply().unwrap();
    assert_eq!(world.get(entity), Ok(&B(1)));
}

//! The seven rules of the queue, in their order, and command buffers.

use clutch_tests::token::{self, Token};

use crate::*;

/// A world with a room that holds a chair, and a tree outside.
fn house() -> (World, [Entity; 3]) {
    let mut world = World::new();
    let (room, tree) = (world.spawn(A(0)), world.spawn(A(0)));
    let chair = world.scope_mut(room).unwrap().spawn(A(0));
    (world, [room, chair, tree])
}

#[test]
fn commands_run_in_the_order_queued_across_scopes() {
    let (mut world, [room, ..]) = house();
    let queues = [world.root_scope().queue(), world.scope(room).unwrap().queue()];
    (0..6).for_each(|number| queues[number as usize / 2 % 2].send(Ping(number)));
    world.apply().unwrap();
    assert!(world.events::<Ping>().map(|ping| ping.0).eq(0..6));
}

#[test]
fn a_command_touches_nothing_outside_its_scope() {
    struct Reach(Entity);
    impl Command for Reach {
        fn apply(self, mut scope: ScopeMut<'_>) -> Result<(), clutch::Error> {
            assert!(
                !scope.insert_resource(Score(1))
                    && !scope.queue().despawn(self.0)
                    && scope.scope(self.0).is_err()
            );
            Ok(scope.despawn(self.0)?)
        }
    }
    let (mut world, [room, chair, tree]) = house();
    let commands = world.scope(room).unwrap().queue();
    let cushion = commands.scope(chair).unwrap().spawn(());
    commands.unlink(cushion);
    commands.push(Reach(tree));
    assert_refused(world.apply(), &["1v1", "outside this scope"]);
    assert!(world.contains(tree) && world.children(room).eq([chair, cushion]));
}

#[test]
fn a_queue_takes_only_what_its_scope_owns() {
    let (mut world, [room, chair, tree]) = house();
    let dead = world.spawn(());
    world.despawn(dead).unwrap();
    let commands = world.scope(room).unwrap().queue();
    for entity in [tree, dead] {
        let taken = [
            commands.despawn(entity),
            commands.insert(entity, B(0)),
            commands.remove::<A>(entity),
            commands.link(chair, entity),
        ];
        assert!(taken == [false; 4] && commands.scope(entity).is_err());
    }
    assert!(!commands.unlink(room) && !commands.insert_resource(Score(0)));
    assert!(world.checksum().is_ok(), "nothing was queued");
    let commands = world.scope(room).unwrap().queue();
    assert!(commands.insert(commands.spawn(()), B(0)) && commands.despawn(room));
    assert_eq!((world.apply().unwrap().skipped(), world.len()), (0, 1));
}

#[test]
fn a_command_whose_target_or_scope_has_gone_is_skipped() {
    let (mut world, [room, chair, tree]) = house();
    let leg = world.scope_mut(chair).unwrap().spawn(());
    let (root, inside) = (world.root_scope().queue(), world.scope(room).unwrap().queue());
    root.link(chair, tree);
    inside.despawn(chair);
    inside.scope(chair).unwrap().insert(leg, B(0));
    inside.scope(chair).unwrap().scope(leg).unwrap().insert(leg, B(0));
    root.despawn(room);
    let orphan = inside.spawn(());
    root.link(tree, room);
    root.despawn(world.reserve_entity());
    assert_eq!(world.apply().unwrap().skipped(), 6);
    assert!(world.contains(chair) && world.get::<B>(leg).is_err() && !world.contains(orphan));
    assert!(!world.release(orphan), "it was released already");
}

#[test]
fn one_system_may_despawn_what_another_inserts_on() {
    #[system]
    fn both(commands: Commands, query: Query<Entity, With<A>>) {
        query.iter().for_each(|entity| assert!(commands.despawn(entity) && commands.insert(entity, B(0))));
    }
    #[system]
    fn late(commands: Commands) {
        assert!(!commands.insert(Entity::from_bits(1 << 32).unwrap(), B(0)));
    }
    let (mut world, _) = house();
    world.run_system((both, late)).unwrap();
    assert!(world.is_empty());
}

#[test]
fn any_other_refusal_fails_with_its_line_and_the_rest_still_runs() {
    struct Sulk;
    impl Command for Sulk {
        fn apply(self, _: ScopeMut<'_>) -> Result<(), clutch::Error> {
            Err(clutch::Error::other("no"))
        }
    }
    let (mut world, [room, chair, tree]) = house();
    let (commands, line) = (world.root_scope().queue(), line!());
    commands.link(room, chair);
    commands.push(Link::new(tree, tree));
    commands.insert(world.reserve_entity(), B(0));
    commands.push(Spawn::new(tree, B(0)));
    commands.push(Sulk);
    commands.insert(tree, Sparse(0));
    let error = world.apply().unwrap_err();
    assert_eq!(error.failures().len(), 5);
    for ((line, failure), cause) in
        (line + 1..).zip(error.failures()).zip(["cycle", "itself", "not spawned", "not reserved", "no"])
    {
        assert_says(failure, &[cause, &format!("commands.rs:{line}:")]);
    }
    assert!(
        world.get::<Sparse>(tree).is_ok() && world.get::<B>(tree).is_err() && world.parent(room).is_none()
    );
}

#[test]
fn a_cascade_that_does_not_end_is_cut_off() {
    for (fan_out, cause) in
        [(1, "depth 1024"), (2, "cascade")].into_iter().take(if cfg!(miri) { 1 } else { 2 })
    {
        let mut world = World::new();
        world.on_add::<A>(move |scope, _| (0..fan_out).for_each(|_| _ = scope.queue().spawn(A(0))));
        world.spawn(A(0));
        assert_refused(world.apply(), &[cause, "commands.rs:"]);
        assert_eq!(world.query::<&A>().count(), world.len());
        assert!(
            world.spawn(()).generation() == 2 && world.checksum().is_ok(),
            "the rest were dropped and released"
        );
    }
}

#[test]
fn a_stage_first_applies_what_is_waiting_and_a_failed_command_stops_it() {
    #[system]
    fn tangle(commands: Commands, all: Query<Entity>, log: &mut Log) {
        log.add(all.count());
        all.iter().for_each(|entity| _ = commands.link(entity, entity));
        commands.spawn(());
    }
    let mut world = world_with([Schedule::new(Update, (tangle, tangle))]);
    world.root_scope().queue().spawn(());
    assert_refused(world.run_stage(Update), &["`tangle`", "itself"]);
    assert_eq!((take_log(&mut world), world.len()), ("1".into(), 2));
}

#[test]
fn each_payload_is_applied_or_dropped_once() {
    #[derive(Component, Default)]
    struct Held(#[expect(dead_code)] Token);
    let (mut world, [room, _, tree]) = house();
    let commands = world.scope(room).unwrap().queue();
    commands.insert(tree, Held::default());
    commands.despawn(room);
    commands.spawn(Held::default());
    world.root_scope().queue().insert(tree, Held::default());
    assert_eq!(token::alive(), 2);
    world.apply().unwrap();
    assert_eq!(token::alive(), 1);
    world.root_scope().queue().spawn(Held::default());
    CommandBuffer::new().commands(&world).spawn(Held::default());
    drop(world);
    assert_eq!(token::alive(), 0);
}

#[test]
fn a_buffer_refuses_another_world_and_one_restored_since() {
    let (mut world, mut other, mut buffer) = (World::new(), World::new(), CommandBuffer::new());
    let entity = buffer.commands(&world).spawn(A(1));
    assert_refused(buffer.apply(&mut other), &["another world", "commands.rs:"]);
    buffer.commands(&other).spawn(A(2));
    assert_refused(buffer.apply(&mut world), &["1 command failed", "another world"]);
    assert_eq!((world.get(entity), world.len(), other.spawn(()).index()), (Ok(&A(1)), 1, 0));

    let snapshot = world.snapshot().unwrap();
    buffer.commands(&world).despawn(entity);
    world.restore(&snapshot).unwrap();
    assert_refused(buffer.apply(&mut world), &["restored"]);
    assert!(world.contains(entity) && buffer.is_empty());

    let unborn = buffer.commands(&other).spawn(());
    buffer.discard(&mut other);
    assert!(!other.release(unborn));
}

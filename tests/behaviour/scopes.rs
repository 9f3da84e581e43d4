//! The hierarchy, and the views that are confined to part of it.

use crate::*;

#[test]
fn a_scope_sees_and_changes_only_what_it_contains() {
    let mut world = World::new();
    let (house, outside) = (world.spawn(A(0)), world.spawn(A(9)));
    let room = world.scope_mut(house).unwrap().spawn(A(1));
    world.insert_resource(Score(1));
    let mut scope = world.scope_mut(room).unwrap();
    let [desk, lamp] = scope.spawn_batch([A(2), A(3)])[..] else { unreachable!() };
    scope.link(lamp, desk).unwrap();
    assert!(scope.query::<&A>().iter().eq(&[A(1), A(2), A(3)]));
    assert_eq!((scope.len(), scope.parent(room), scope.parent(lamp)), (3, None, Some(desk)));
    scope.unlink(lamp).unwrap();
    assert!(scope.children(room).eq([desk, lamp]));

    assert_refused(scope.get_mut::<A>(outside), &["outside this scope"]);
    assert_refused(scope.query::<&A>().get(house), &["outside this scope"]);
    assert_refused(scope.query::<&A>().within(house), &["outside this scope"]);
    assert_refused(scope.link(desk, outside), &["outside this scope"]);
    assert_refused(scope.despawn(room), &["its own scope"]);
    assert_refused(scope.unlink(room), &["its own scope"]);
    assert_refused(Despawn::new(room).apply(scope.reborrow()), &["its own scope"]);
    assert_refused(scope.resource_mut::<Score>(), &["Score", "root scope"]);
    assert!(!scope.insert_resource(Score(2)) && scope.remove_resource::<Score>().is_none());
    assert_eq!(scope.resource().ok(), Some(&Score(1)));
}

#[test]
fn a_system_reads_the_hierarchy_beside_other_parameters() {
    #[system]
    fn relatives(hierarchy: Hierarchy, mut all: Query<(Entity, &mut A)>, log: &mut Log) {
        all.for_each(|(entity, _)| {
            log.add((hierarchy.parent(entity), Vec::from_iter(hierarchy.children(entity))))
        });
        assert_eq!(hierarchy.children(Entity::from_bits(9 << 32).unwrap()).count(), 0);
    }
    let mut world = world_with([]);
    let parent = world.spawn(A(0));
    world.scope_mut(parent).unwrap().spawn(A(1));
    world.run_system(relatives).unwrap();
    assert_eq!(take_log(&mut world), "(None, [1v1]) (Some(0v1), [])");
}

#[test]
fn a_link_to_itself_or_a_descendant_is_an_error() {
    let mut world = World::new();
    let chain = world.spawn_batch([(); 3]);
    chain.windows(2).for_each(|pair| world.link(pair[1], pair[0]).unwrap());
    let before = world.checksum().unwrap();
    assert_refused(world.link(chain[0], chain[0]), &["0v1", "itself"]);
    assert_refused(world.link(chain[0], chain[2]), &["0v1", "2v1", "cycle"]);
    assert_eq!(world.checksum().unwrap(), before);
}

/// Anything quadratic would take hours here, and any recursion would overflow the stack.
#[test]
fn a_million_deep_or_wide_is_built_and_despawned_on_a_small_stack() {
    const COUNT: usize = many(1_000_000) as usize;
    let builders: [fn(&mut World) -> Entity; 4] = [
        |world| {
            (0..COUNT).fold([world.spawn(()); 2], |[root, last], _| {
                [root, world.scope_mut(last).unwrap().spawn(())]
            })[0]
        },
        |world| {
            (0..COUNT).fold(world.spawn(()), |root, _| {
                let above = world.spawn(());
                world.link(root, above).map(|()| above).unwrap()
            })
        },
        |world| {
            let root = world.spawn(());
            world
                .spawn_batch((0..COUNT).map(|_| ()))
                .into_iter()
                .for_each(|child| world.link(child, root).unwrap());
            root
        },
        |world| {
            let root = world.spawn(());
            (0..COUNT).fold(world.scope(root).unwrap().queue(), |commands, _| {
                commands.scope(commands.spawn(())).unwrap()
            });
            world.apply().map(|_| root).unwrap()
        },
    ];
    let run = move || {
        for build in builders {
            let mut world = World::new();
            let root = build(&mut world);
            assert_eq!(world.scope(root).unwrap().len(), COUNT + 1);
            world.despawn(root).unwrap();
            assert!(world.is_empty());
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn hooks_see_whole_entities_and_run_by_type_name_then_as_added() {
    let (mut world, (send, calls)) = (World::new(), std::sync::mpsc::channel());
    let note = |what: &'static str| {
        let send = send.clone();
        move |scope: Scope<'_>, entity| {
            send.send(format!("{what}{}", scope.get::<A>(entity).unwrap().0)).unwrap()
        }
    };
    world.on_add::<Sparse>(note("s"));
    world.on_add::<B>(note("b"));
    world.on_add::<A>(note("a"));
    world.on_add::<B>(note("B"));
    world.on_remove::<A>(note("-"));
    let parent = world.spawn((Sparse(0), B(0), A(1)));
    world.insert(parent, (A(2), B(0))).unwrap();
    world.scope_mut(parent).unwrap().spawn_batch([A(3), A(4)]);
    let snapshot = world.snapshot().unwrap();
    world.despawn(parent).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(Vec::from_iter(calls.try_iter()).join(" "), "a1 b1 B1 s1 a3 a4 -3 -4 -2");
}

#[test]
fn the_hook_of_a_transient_component_cannot_steer_the_simulation() {
    let mut world = World::new();
    world.on_add::<Sprite>(|scope, entity| _ = scope.queue().despawn(entity));
    let entity = world.spawn(Sprite(0));
    assert_refused(world.apply(), &["transient"]);
    assert!(world.contains(entity));
}

#[test]
fn a_child_is_spawned_only_under_a_parent_that_the_scope_still_has() {
    let mut world = World::new();
    let [room, outside] = [(); 2].map(|()| world.spawn(()));
    let table = world.spawn_child(room, ()).unwrap();
    assert_refused(world.spawn_child(Entity::PLACEHOLDER, ()), &["not alive"]);
    let commands = world.scope(room).unwrap().queue();
    assert_eq!(commands.spawn_child(outside, ()), Entity::PLACEHOLDER);
    let cup = commands.spawn_child(commands.spawn_child(table, ()), ());
    commands.despawn(table);
    let late = commands.spawn_child(table, ());
    assert_eq!(world.apply().unwrap().skipped(), 1);
    assert_eq!((world.len(), world.contains(cup), world.release(late)), (2, false, false));
}

#[test]
fn ancestors_end_at_the_top_of_the_scope() {
    let mut world = World::new();
    let house = world.spawn(());
    let room = world.spawn_child(house, ()).unwrap();
    let table = world.spawn_child(room, ()).unwrap();
    let scope = world.scope(room).unwrap();
    assert!(world.ancestors(table).eq([room, house]) && scope.ancestors(table).eq([room]));
    assert_eq!(scope.ancestors(room).chain(scope.descendants(house)).count(), 0);
}

//! Relations. The reference model covers their options; these are the stated orders, the errors and the sizes.

use clutch::Template;

use crate::*;

numbers! {
    Relation Likes;
    #[relation(exclusive)] Relation Hunts;
    #[relation(symmetric)] Relation Allied;
    #[relation(acyclic, cascade)] Relation Needs;
    #[relation(cascade)] Relation Clings;
}

fn entities<const N: usize>(world: &mut World) -> [Entity; N] {
    std::array::from_fn(|number| world.spawn(A(number as u32)))
}

#[system]
fn log_despawn(gone: OnRemove<A>, numbers: Query<&A>, log: &mut Log) {
    log.add(numbers.get(gone.entity()).unwrap().0);
}

#[test]
fn a_despawn_leaves_no_edge_between_two_that_are_related_both_ways() {
    let mut world = World::new();
    let [a, b] = entities(&mut world);
    for (source, target) in [(a, b), (b, a), (a, a)] {
        world.relate(source, Likes(0), target).unwrap();
        world.relate(source, Allied(0), target).unwrap();
    }
    world.despawn(a).unwrap();
    let heir = world.spawn(A(2));
    assert_eq!(heir.index(), a.index());
    assert!(world.relations::<Likes>().is_empty() && world.relations::<Allied>().is_empty());
    assert_eq!(
        world.relations::<Likes>().sources(b).chain(world.relations::<Likes>().targets(heir)).count(),
        0
    );
}

#[test]
fn link_order_is_what_it_was_after_a_rollback_and_a_load() {
    let mut world = World::new();
    let [hub, a, b, c] = entities(&mut world);
    [b, c, a, c].into_iter().for_each(|source| world.relate(source, Likes(1), hub).unwrap());
    let sources = |world: &World| Vec::from_iter(world.relations::<Likes>().sources(hub));
    let (snapshot, save, checksum) =
        (world.snapshot().unwrap(), saved(&mut world), world.checksum().unwrap());

    world.unrelate::<Likes>(b, hub).and_then(|_| world.relate(b, Likes(1), hub)).unwrap();
    assert_eq!(sources(&world), [c, a, b]);
    assert_ne!(world.checksum().unwrap(), checksum);
    assert_says(
        snapshot.diff(&world.snapshot().unwrap()),
        &["link order of the Likes sources", "before 2v1"],
    );

    world.restore(&snapshot).unwrap();
    let mut loaded = World::new();
    loaded.register_component::<A>();
    loaded.register_relation::<Likes>();
    loaded.load_exact(&save[..]).unwrap();
    assert_eq!([sources(&world), sources(&loaded)], [[b, c, a]; 2]);
}

#[test]
fn a_diff_names_the_edge_and_its_values() {
    let mut world = World::new();
    let [a, b, c] = entities(&mut world);
    world.relate(a, Likes(11), b).unwrap();
    let before = world.snapshot().unwrap();
    world.relations_mut::<Likes>().get_mut(a, b).unwrap().0 = 22;
    world.relate(c, Hunts(33), a).unwrap();
    let diff = before.diff(&world.snapshot().unwrap());
    assert_eq!(diff.len(), 2, "{diff}");
    assert_says(diff, &["Likes", "0v1", "1v1", "11", "22", "Hunts", "2v1"]);
}

#[test]
fn a_refusal_names_both_entities_and_changes_nothing() {
    let mut world = World::new();
    let [room, inside, outside, dead] = entities(&mut world);
    world.link(inside, room).and_then(|()| world.despawn(dead)).unwrap();
    world.relate(inside, Hunts(0), room).and_then(|()| world.relate(inside, Needs(0), room)).unwrap();
    let foreign = entities::<9>(&mut World::new())[8];
    let before = world.checksum().unwrap();

    assert_refused(world.relate(inside, Hunts(1), dead), &["Hunts", "1v1 to 3v1", "3v1 is not alive"]);
    assert_refused(world.unrelate::<Hunts>(foreign, room), &["8v1 to 0v1", "another world"]);
    let refusal = world.scope_mut(room).unwrap().relate(inside, Hunts(1), outside).unwrap_err();
    assert_eq!(refusal.ends(), (inside, outside));
    assert_eq!(refusal.unreachable(), Some(EntityAccessError::OutsideScope(outside)));
    assert!(world.relate(room, Needs(0), inside).is_err_and(|refusal| refusal.is_cycle()));
    assert!(world.root_scope().queue().relate(room, Needs(0), inside));
    assert_refused(world.apply(), &["Needs", "0v1 to 1v1", "cycle", file!()]);
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn a_cascade_follows_the_subtree_breadth_first_by_relation_name() {
    let mut world = world_with([]);
    world.add_observer(log_despawn).unwrap();
    let all = entities::<8>(&mut world);
    world.link(all[1], all[0]).and_then(|()| world.link(all[7], all[4])).unwrap();
    for (source, target) in [(2, 0), (3, 1)] {
        world.relate(all[source], Needs(0), all[target]).unwrap();
    }
    for (source, target) in [(5, 3), (4, 0), (6, 0), (0, 5)] {
        world.relate(all[source], Clings(0), all[target]).unwrap();
    }
    world.despawn(all[0]).unwrap();
    assert_eq!(take_log(&mut world), "1 0 3 7 4 6 2 5");
}

#[test]
fn what_a_cascade_reaches_outside_its_scope_is_queued() {
    let mut world = World::new();
    let [room, target, outside] = entities(&mut world);
    world.link(target, room).unwrap();
    [outside, room].into_iter().for_each(|source| world.relate(source, Clings(0), target).unwrap());
    world.scope_mut(room).unwrap().despawn(target).unwrap();
    assert!(world.len() == 2 && world.relations::<Clings>().is_empty());
    world.apply().unwrap();
    assert!(world.is_empty());
}

#[test]
fn observers_see_a_replacement_as_a_removal_and_then_a_new_edge() {
    #[system]
    fn made(edge: OnRelate<Hunts>, hunts: Relations<Hunts>, log: &mut Log) {
        log.add((
            if edge.is_new() { "+" } else { "=" },
            edge.target().index(),
            hunts.get(edge.source(), edge.target()).unwrap().0,
        ));
    }
    #[system]
    fn lost(edge: OnUnrelate<Hunts>, hunts: Relations<Hunts>, log: &mut Log) {
        log.add(("-", edge.target().index(), hunts.get(edge.source(), edge.target()).unwrap().0));
    }
    let mut world = world_with([]);
    world.add_observer((made, lost)).unwrap();
    let [wolf, hare, deer] = entities(&mut world);
    for (number, prey) in [(10, hare), (11, hare), (12, deer)] {
        world.relate(wolf, Hunts(number), prey).unwrap();
    }
    world.despawn_all::<With<A>>();
    assert_eq!(take_log(&mut world), "(+, 1, 10) (=, 1, 11) (-, 1, 11) (+, 2, 12) (-, 2, 12)");
}

#[test]
fn a_template_copies_the_edges_within_it_and_maps_their_handles() {
    #[derive(Relation, Clone, Serialize, Deserialize)]
    struct Through(Entity);
    let mut world = World::new();
    let [top, left, right, outside] = entities(&mut world);
    world.link(left, top).and_then(|()| world.link(right, top)).unwrap();
    world.relate(left, Through(top), right).and_then(|()| world.relate(left, Likes(0), outside)).unwrap();
    let template = Template::new().child(world.template_of(top).unwrap());

    let mut other = World::new();
    entities::<5>(&mut other);
    let wrapper = other.spawn_template(&template);
    let [top, left, right] = Vec::from_iter(other.descendants(wrapper))[..] else {
        panic!("three were copied")
    };
    assert_eq!(other.relations::<Through>().get(left, right).map(|edge| edge.0), Some(top));
    assert!(other.relations::<Likes>().is_empty());
}

#[test]
fn a_save_reports_a_relation_that_the_world_does_not_know() {
    let mut world = World::new();
    let [a, b] = entities(&mut world);
    world.relate(a, Likes(1), b).unwrap();
    let mut other = World::new();
    other.register_component::<A>();
    let loaded = other.load(&saved(&mut world)[..]).unwrap();
    assert!(!loaded.exact() && other.len() == 2);
    assert_eq!(loaded.dropped(), ["relation `Likes`"]);
}

#[test]
fn a_system_writes_values_in_place_and_a_rollback_undoes_it() {
    #[system]
    fn warm(mut allies: RelationsMut<Allied>, all: Query<Entity>) {
        for entity in &all {
            allies.targets(entity).for_each(|ally| allies.get_mut(entity, ally).unwrap().0 += 1);
        }
        allies.for_each(|(_, ally, _)| ally.0 += 100);
    }
    let mut world = world_with([Schedule::new(Update, warm)]);
    let [a, b] = entities(&mut world);
    world.relate(b, Allied(0), a).unwrap();
    let mut test = SyncTest::new(2);
    (0..4).for_each(|_| test.tick(&mut world, &TickInput::new()).unwrap());
    assert_eq!(Vec::from_iter(world.relations::<Allied>().iter()), [(a, &Allied(408), b)]);
}

#[test]
fn a_transient_system_cannot_change_an_edge() {
    #[system]
    fn write(_: RelationsMut<Likes>) {}
    #[system]
    fn queue(all: Query<Entity>, commands: Commands) {
        all.iter().for_each(|entity| _ = commands.relate(entity, Likes(0), entity));
    }
    let mut world = world_with([Schedule::new("draw", queue).transient()]);
    world.spawn(());
    assert_refused(
        world.add_schedule(Schedule::new("draw", write).transient()),
        &["Likes", "take `Relations`"],
    );
    assert_refused(world.run_stage("draw"), &["`relate`", "transient"]);
    assert!(world.relations::<Likes>().is_empty());
}

#[test]
fn an_observer_that_panics_leaves_no_value_waiting_to_be_dropped() {
    #[derive(Relation)]
    struct Holds(#[expect(dead_code, reason = "it is there to be counted")] std::sync::Arc<()>);
    #[system]
    fn second_panics(edge: OnUnrelate<Holds>) {
        assert_eq!(edge.target().index(), 1);
    }
    let (mut world, count) = (World::new(), std::sync::Arc::new(()));
    world.add_observer(second_panics).unwrap();
    let [a, b, c] = entities(&mut world);
    [b, c].into_iter().for_each(|target| world.relate(a, Holds(count.clone()), target).unwrap());
    panic_of(|| world.despawn(a));
    assert_eq!((world.relations::<Holds>().len(), std::sync::Arc::strong_count(&count)), (1, 2));
}

#[test]
fn a_hasher_covers_the_values_of_edges_once_it_is_told_to() {
    let mut hasher = WorldHasher::new();
    let digests = |hasher: &WorldHasher| {
        [1, 2].map(|number| {
            let mut world = World::new();
            let [a, b] = entities(&mut world);
            world.relate(a, Likes(number), b).unwrap();
            hasher.hash(&world)
        })
    };
    let (without, with) = (digests(&hasher), digests(hasher.register_hashed_relation::<Likes>()));
    assert!(without[0] == without[1] && with[0] != with[1]);
}

/// These would not end if they took quadratic time, and would overflow the stack if they recursed.
#[test]
fn a_cascade_can_be_very_deep() {
    let mut world = World::new();
    let chain = world.spawn_batch(vec![(); many(1_000_000) as usize]);
    chain.windows(2).for_each(|pair| world.relate(pair[1], Needs(0), pair[0]).unwrap());
    assert!(world.relate(chain[0], Needs(0), chain[chain.len() - 1]).is_err());
    world.despawn(chain[0]).unwrap();
    assert!(world.is_empty());
}

#[test]
fn one_entity_can_have_very_many_edges() {
    let mut world = World::new();
    let (hub, sources) = (world.spawn(()), world.spawn_batch(vec![(); many(1_000_000) as usize]));
    sources.iter().for_each(|&source| world.relate(source, Hunts(0), hub).unwrap());
    sources.iter().rev().step_by(2).for_each(|&source| _ = world.unrelate::<Hunts>(source, hub).unwrap());
    assert!(world.relations::<Hunts>().sources(hub).eq(sources.iter().copied().step_by(2)));
    world.despawn(hub).unwrap();
    assert!(world.relations::<Hunts>().is_empty());
}

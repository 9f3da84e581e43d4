//! Templates, and copies of subtrees.

use std::collections::HashMap;

use clutch::Template;
use clutch_tests::token::{self, Token, catch_fault, set_fuse};

use crate::*;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Aims(Entity);

fn leaf(number: u32) -> Template {
    Template::new().with(A(number))
}

/// The `A` of each entity of a tree, with its depth.
fn shape(world: &World, root: Entity) -> Vec<(usize, u32)> {
    let depth = |entity| world.ancestors(entity).count() - world.ancestors(root).count();
    world
        .scope(root)
        .unwrap()
        .query::<(Entity, &A)>()
        .iter()
        .map(|(entity, a)| (depth(entity), a.0))
        .collect()
}

#[test]
fn the_later_value_wins_and_children_keep_their_order_by_every_way_in() {
    #[system]
    fn breed(#[arg] number: u32, mut parents: Query<Entity, With<B>>, commands: Commands) {
        let template = leaf(number).child(leaf(2));
        parents.par_for_each_with(&commands, |parent, commands| {
            commands.scope(parent).unwrap().spawn_template(&template)
        });
    }
    let big = leaf(1).child(leaf(2).child(leaf(3))).child(leaf(4));
    let template =
        Template::new().with((A(9), Sparse(9))).child(big).with(A(0)).with(Sparse(1)).child(leaf(5));
    let mut world = World::new();
    let room = world.spawn(B(0));
    let tops = [
        world.spawn_template(&template),
        world.scope_mut(room).unwrap().spawn_template(&template),
        world.scope(room).unwrap().queue().spawn_template(&template),
    ];
    world.run_system(breed(7)).unwrap();
    for top in tops {
        assert_eq!(shape(&world, top), [(0, 0), (1, 1), (2, 2), (3, 3), (2, 4), (1, 5)]);
        assert_eq!(world.get(top), Ok(&Sparse(1)));
    }
    let children = Vec::from_iter(world.children(room));
    assert_eq!((&children[..2], shape(&world, children[2])), (&tops[1..], vec![(0, 7), (1, 2)]));
}

#[test]
fn inner_handles_point_into_each_copy_however_serde_holds_them() {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Order {
        Follow { leader: Entity },
    }
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Name(String),
        Handle(Entity),
    }
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[component(sparse)]
    struct Mind {
        #[serde(flatten)]
        order: Order,
        grudges: HashMap<Entity, Option<Either>>,
        as_number: u64,
    }
    let mut world = World::new();
    let (outside, top) = (world.spawn(()), world.spawn(()));
    let child = world.spawn_child(top, (Aims(top), Sprite(1))).unwrap();
    let mind = |leader, other| Mind {
        order: Order::Follow { leader },
        grudges: [(leader, None), (outside, Some(Either::Handle(other)))].into(),
        as_number: child.to_bits(),
    };
    world.insert(top, (mind(child, top), Aims(outside))).unwrap();
    let copy = world.template_of(top).unwrap();

    let pair = Template::new().child(copy.clone()).child(copy.with(A(1)).child(leaf(2)));
    let mut other = World::new();
    other.spawn_batch([(); 3]).into_iter().skip(1).for_each(|entity| other.despawn(entity).unwrap());
    for world in [&mut world, &mut other] {
        let queued = world.root_scope().queue().spawn_template(&pair);
        let direct = world.spawn_template(&pair);
        world.apply().unwrap();
        for top in world.children(queued).chain(world.children(direct)) {
            let child = world.children(top).next().unwrap();
            assert_eq!((world.get(top), world.get(top)), (Ok(&mind(child, top)), Ok(&Aims(outside))));
            assert_eq!((world.get(child), world.get::<Sprite>(child).ok()), (Ok(&Aims(top)), None));
        }
    }
}

#[test]
fn a_component_is_rebuilt_only_if_it_holds_an_inner_handle() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Cached(Entity, #[serde(skip)] u32);
    #[derive(Component, Clone, Serialize)]
    struct Seed(u64, Entity);
    let mut world = World::new();
    let [outside, top] = [(); 2].map(|()| world.spawn(()));
    for (target, kept) in [(outside, 7), (top, 0)] {
        world.insert(top, (Cached(target, 7), Seed(top.to_bits(), outside))).unwrap();
        let copy = world.spawn_template(&world.template_of(top).unwrap());
        assert_eq!(
            (world.get::<Cached>(copy).unwrap().1, world.get::<Seed>(copy).unwrap().0),
            (kept, top.to_bits())
        );
    }
}

#[test]
fn what_cannot_be_copied_is_named() {
    #[derive(Component, Serialize)]
    struct Unique;
    #[derive(Component, Clone)]
    struct Opaque;
    #[derive(Component, Clone, Serialize)]
    struct OneWay(Entity);
    #[derive(Component, Clone, Serialize, Deserialize)]
    #[serde(from = "u64")]
    struct Sly(Entity);
    impl From<u64> for Sly {
        fn from(bits: u64) -> Self {
            Self(Entity::from_bits(bits).unwrap())
        }
    }
    fn copy<C: Component>(make: fn(Entity) -> C) -> Result<Template, clutch::Error> {
        let mut world = World::new();
        let top = world.spawn(());
        world.spawn_child(top, make(top))?;
        world.template_of(top)
    }
    assert_refused(copy(|_| Unique), &["Unique", "1v1", "`Clone`"]);
    assert_refused(copy(|_| Opaque), &["Opaque", "`Serialize`"]);
    assert_refused(copy(OneWay), &["OneWay", "rebuilt", "`Deserialize`"]);
    assert_refused(copy(Sly), &["Sly", "does not read the handle"]);
    let mut world = World::new();
    let [room, tree] = [(); 2].map(|()| world.spawn(()));
    assert_refused(world.template_of(Entity::PLACEHOLDER), &["not alive"]);
    assert_refused(world.scope(room).unwrap().template_of(tree), &["outside this scope"]);
}

#[test]
fn requirements_are_added_and_observers_see_the_whole_tree() {
    #[derive(Component, Clone)]
    #[component(requires(A = A(7), Health = Health(8), Sprite))]
    struct Unit;
    #[system]
    fn greet(added: OnAdd<A>, values: Query<&A>, hierarchy: Hierarchy, log: &mut Log) {
        log.add((values.get(added.entity()).unwrap().0, hierarchy.descendants(added.entity()).count()));
    }
    let mut world = world_with([]);
    world.add_observer(greet).unwrap();
    let top = world.spawn_template(&leaf(1).with(Unit).child(Template::new().with(Unit)));
    assert_eq!(take_log(&mut world), "(1, 1) (7, 0)");
    assert_eq!(world.scope(top).unwrap().query::<(&Health, &Sprite)>().count(), 2);
}

#[test]
fn a_clone_that_panics_spawns_nothing_and_leaks_nothing() {
    #[derive(Component, Clone, Default, Serialize)]
    struct Bomb(Token);
    let bomb = || Template::new().with(Bomb::default());
    let (template, mut world) = (bomb().child(bomb()).child(bomb()), World::new());
    let before = world.checksum().unwrap();
    for fault in 0..3 {
        set_fuse(Some(fault));
        assert!(catch_fault(|| world.spawn_template(&template)).is_none());
        assert_eq!((token::alive(), world.checksum().unwrap()), (3, before));
    }
}

#[test]
fn a_deep_chain_takes_no_stack() {
    let depth = many(100_000);
    let chain = (1..depth).fold(leaf(0), |chain, number| leaf(number).child(chain));
    let mut world = World::new();
    let top = world.spawn_template(&chain);
    let copy = world.spawn_template(&world.template_of(top).unwrap());
    let last = world.descendants(copy).last().unwrap();
    assert_eq!((world.get(last), world.ancestors(last).count()), (Ok(&A(0)), depth as usize - 1));
}

#[test]
fn a_type_that_a_restore_knows_as_a_bare_local_is_still_rebuilt() {
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    struct Targets(Vec<Entity>);
    #[system]
    fn keep<T: Clone + Default + Send + Sync + 'static>(_: Local<T>) {}
    let mut world = world_with([Schedule::new(Update, keep::<Targets>)]);
    let snapshot = world.snapshot().unwrap();
    tick(&mut world);
    world.restore(&snapshot).unwrap();
    let top = world.spawn(());
    world.insert(top, Targets(vec![top])).unwrap();
    let copy = world.spawn_template(&world.template_of(top).unwrap());
    assert_eq!(world.get::<Targets>(copy).unwrap().0, [copy]);
}

//! Saving, loading and migrating.

use crate::*;

#[test]
fn a_loaded_world_issues_the_handles_that_the_saved_one_would() {
    let (mut world, mut later) = (World::new(), World::new());
    world.spawn_batch([(); 6]).into_iter().step_by(2).for_each(|entity| world.despawn(entity).unwrap());
    let reserved = world.reserve_entity();
    later.on_add::<A>(|_, _| unreachable!());
    later.spawn(B(0));
    assert!(later.load(&saved(&mut world)[..]).unwrap().exact());
    assert_eq!(later.spawn_batch([(); 4]), world.spawn_batch([(); 4]));
    assert!(later.release(reserved) && later.query::<&B>().is_empty());
}

mod before {
    use crate::*;

    #[derive(Component, Serialize)]
    pub struct Unit {
        pub hp: u32,
    }
    #[derive(Component, Resource, Event, Serialize)]
    pub struct Retired;
    #[derive(Component, Serialize)]
    #[component(sparse)]
    pub struct A(pub u32);
    #[derive(Component, Serialize)]
    pub struct Sparse(pub u32);

    #[system]
    pub fn count(mut runs: Local<u32>) {
        *runs += 1;
    }
    #[system]
    pub fn gone() {}
}

#[test]
fn a_save_from_before_a_field_a_system_and_a_type_were_added_loads() {
    #[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
    #[component(tracked)]
    struct Unit {
        #[serde(alias = "hp")]
        health: u32,
        #[serde(default)]
        mana: u32,
    }
    #[system]
    fn count(mut runs: Local<u32>, log: &mut Log) {
        *runs += 1;
        log.add(*runs);
    }
    #[system]
    fn fresh(runs: Local<u32>, new: Query<(&A, &Sparse, Option<&B>), Added<Unit>>, log: &mut Log) {
        log.add((*runs, new.single().unwrap()));
    }
    let mut old = world_with([Schedule::new(Update, (before::count, before::gone))]);
    let entity = old.spawn((before::Unit { hp: 7 }, before::Retired, before::A(1), before::Sparse(2)));
    old.insert_resource(before::Retired);
    tick(&mut old);
    old.send(before::Retired);

    let mut new = world_with([Schedule::new(Update, (fresh, count))]);
    let loaded = new.load(&saved(&mut old)[..]).unwrap();
    assert_eq!(
        loaded.dropped(),
        ["component `Retired`", "event `Retired`", "resource `Retired`", "system `gone` in Update"]
    );
    assert!(!loaded.exact());
    tick(&mut new);
    assert_eq!(
        (take_log(&mut new), new.get(entity)),
        ("(0, (A(1), Sparse(2), None)) 2".into(), Ok(&Unit { health: 7, mana: 0 }))
    );
}

#[test]
fn a_type_that_cannot_read_its_values_fails_the_load_and_changes_nothing() {
    #[derive(Component, Serialize, Deserialize)]
    #[component(name = "A")]
    struct Text(String);
    let (mut world, mut other) = (World::new(), World::new());
    world.spawn((A(1), "name"));
    other.spawn(Text("mine".into()));
    let (save, before) = (saved(&mut world), other.checksum().unwrap());
    assert_refused(other.load(&save[..]), &["Text"]);
    assert_refused(world.load(&save[..]), &["&str", "`Deserialize`"]);
    other.register_component::<A>();
    assert_refused(other.load(&save[..]), &["share the stable name"]);
    assert_eq!(other.checksum().unwrap(), before);
}

#[test]
fn awkward_values_come_back_exactly() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Either {
        Number(i64),
        Text(String),
    }
    #[derive(Resource, Serialize, Deserialize)]
    struct Awkward(
        i128,
        u128,
        [f32; 3],
        Option<()>,
        char,
        Vec<Either>,
        std::ops::Range<usize>,
        Option<Option<u8>>,
    );
    for nested in [Some(Some(1)), Some(None), None] {
        let mut world = World::new();
        let either = vec![Either::Number(-1), Either::Text("x".repeat(70_000))];
        world.insert_resource(Awkward(
            i128::MIN,
            u128::MAX,
            [-0.0, f32::NAN, 1e-42],
            Some(()),
            '\u{10ffff}',
            either,
            1..2,
            nested,
        ));
        let save = saved(&mut world);
        assert!(world.load(&save[..]).unwrap().exact());
    }
}

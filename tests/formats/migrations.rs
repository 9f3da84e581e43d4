//! Loading values as a type that has changed since they were saved.

use crate::awkward::Layers;
use crate::*;

fn migrate<Old: Data, New: Data>(old: &[Old]) -> Result<Vec<New>, clutch::Error> {
    load_as(&saved(&mut holding(old))).map(|(values, _)| values)
}

#[test]
fn fields_can_be_added_dropped_reordered_and_renamed() {
    data! {
        struct Old { hp: u8, gone: Vec<(Option<String>, Layers, u128)>, speed: f32, layers: Layers, level: u8 }
        struct New { level: Option<u64>, layers: Layers, #[serde(default)] mana: u8, speed: f64, #[serde(alias = "hp")] health: i32 }
    }
    let gone = vec![(Some("x".into()), Layers::AIR, u128::MAX), (None, Layers::all(), 0)];
    let old = [1, 2].map(|hp| Old { hp, gone: gone.clone(), speed: 0.5, layers: Layers::AIR, level: 9 });
    let new = [1, 2].map(|health| New { level: Some(9), layers: Layers::AIR, mana: 0, speed: 0.5, health });
    assert_eq!(migrate::<_, New>(&old).unwrap(), new);
}

#[test]
fn variants_go_by_name() {
    data! {
        enum Old { Idle, Walk(u8), Fly { height: u8 } }
        enum New { Swim, Fly { #[serde(default)] speed: u8, height: u8 }, #[serde(alias = "Walk")] Go(u8), Idle }
        enum Fewer { Idle }
    }
    let old = [Old::Idle, Old::Walk(1), Old::Fly { height: 2 }];
    assert_eq!(migrate::<_, New>(&old).unwrap(), [New::Idle, New::Go(1), New::Fly { speed: 0, height: 2 }]);
    assert_refused(migrate::<_, Fewer>(&old), &["Fewer", "unknown variant `Walk`"]);
}

#[test]
fn a_marker_can_be_given_fields_and_a_number_a_newtype() {
    data! { struct Marker; struct Grown { #[serde(default)] level: u8 } struct Wrapped(u32); }
    assert_eq!(migrate::<_, Grown>(&[Marker]).unwrap(), [Grown { level: 0 }]);
    assert_eq!(migrate::<_, Wrapped>(&[7_u8]).unwrap(), [Wrapped(7)]);
}

#[test]
fn a_change_that_serde_cannot_bridge_is_an_error_and_never_shifts_the_next_value() {
    fn or_default<'de, D: serde::Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
        Ok(serde::Deserialize::deserialize(from).unwrap_or_default())
    }
    data! { struct Old { a: (u8, u8) } struct Needs { b: u8 } struct Hides { #[serde(deserialize_with = "or_default")] a: u8 } }
    assert_refused(migrate::<_, Needs>(&[Old { a: (1, 2) }]), &["missing field `b`"]);
    assert_refused(migrate::<_, Hides>(&[Old { a: (1, 2) }, Old { a: (3, 4) }]), &["more parts"]);
    assert_refused(migrate::<_, (u8, u8)>(&[(1_u8, 2_u8, 3_u8); 2]), &["more parts"]);
    assert_refused(migrate::<_, u8>(&[300_u32]), &["300"]);
}

#[test]
fn components_move_between_tables_and_sparse_sets() {
    data! {
        #[derive(Component)] #[component(name = "A")] struct TableA(u32);
        #[derive(Component)] #[component(name = "A", sparse)] struct SparseA(u32);
        #[derive(Component)] #[component(name = "B")] struct TableB(u32);
        #[derive(Component)] #[component(name = "B", sparse)] struct SparseB(u32);
    }
    let (mut old, mut new) = (World::new(), World::new());
    let entities = old.spawn_batch((0..600_u32).map(Holds));
    for (&entity, n) in entities.iter().zip(0..) {
        (n % 2 == 0).then(|| old.insert(entity, TableA(n)).unwrap());
        (n % 3 == 0).then(|| old.insert(entity, SparseB(n)).unwrap());
    }
    new.register_component::<Holds<u32>>();
    new.register_component::<SparseA>();
    new.register_component::<TableB>();
    assert!(new.load(&saved(&mut old)[..]).unwrap().dropped().is_empty());
    for (&entity, n) in entities.iter().zip(0_u32..) {
        let found = (new.get(entity).ok(), new.get(entity).ok(), new.get(entity).ok());
        assert_eq!(
            found,
            (Some(&Holds(n)), (n % 2 == 0).then_some(&SparseA(n)), (n % 3 == 0).then_some(&TableB(n)))
        );
    }
}

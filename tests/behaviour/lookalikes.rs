//! Values that differ, though their fields give the same bytes when no names are written.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::comparing::*;
use crate::*;

fn is_zero(number: &i8) -> bool {
    *number == 0
}

data! {
    /// A skipped field is the byte `0xff`, and so is -1.
    #[derive(Component, Resource, Event, Input, Default)]
    struct Turn {
        #[serde(default, skip_serializing_if = "is_zero")]
        by: i8,
    }

    #[derive(Component)]
    #[serde(untagged)]
    enum Effect {
        Heal { heal: u32 },
        Hurt { hurt: u32 },
    }

    /// Its derives cannot see what is in `T`.
    #[derive(Resource, Event, Default)]
    #[resource(clone, serde)]
    #[event(clone, serde)]
    struct Nested<T>(T);

    #[derive(Component, Resource, Event)]
    #[component(by_name, clone, serde)]
    #[resource(by_name, clone, serde)]
    #[event(by_name, clone, serde)]
    struct Named<T>(T);
}

const TURNS: [Turn; 2] = [Turn { by: 0 }, Turn { by: -1 }];
const EFFECTS: [Effect; 2] = [Effect::Heal { heal: 5 }, Effect::Hurt { hurt: 5 }];

/// The diff always tells the two apart, and the checksum does with `by_name`.
#[track_caller]
fn needs_by_name<T: Data>(values: [T; 2]) {
    assert_eq!(told_apart(values.clone().map(Holds)), Apart { by_checksum: false, by_diff: true });
    assert_eq!(told_apart(values.map(Named)), DIFFERENT);
}

#[test]
fn the_derive_sees_a_skipped_field_and_an_untagged_enum() {
    assert_eq!(told_apart(TURNS), DIFFERENT);
    assert_eq!(told_apart(EFFECTS), DIFFERENT);
    assert_eq!(told_apart([Turn { by: -1 }, Turn { by: -1 }]), ALIKE);
}

#[test]
fn the_derive_sees_them_however_they_are_written() {
    macro_rules! from_fragments {
        ($option:meta, $test:literal) => {
            data! {
                #[derive(Component)] #[serde($option)] enum Number { Whole(u32), Real(f32) }
                #[derive(Component)] struct Lean { #[serde(skip_serializing_if = $test)] by: i8 }
            }
        };
    }
    from_fragments!(untagged, "is_zero");
    fn this_is_none(number: &i8) -> bool {
        *number == 0
    }
    data! {
        #[derive(Component)]
        enum LastVariants { Tagged, #[serde(untagged)] Signed(i8), #[serde(rename = "u", untagged)] Unsigned(u8) }

        #[derive(Component)]
        #[serde(bound(serialize = "", deserialize = ""))]
        #[cfg_attr(test, serde(crate = "serde", untagged, deny_unknown_fields,))]
        enum AmongOthers { Nothing, Empty {} }

        #[derive(Component)]
        enum InVariant { Turn { #[serde(default)] #[serde(alias = "b", skip_serializing_if = r"self::is_zero")] by: i8 } }

        #[derive(Component)]
        struct InTuple(#[serde(skip_serializing_if = "is_zero")] i8, #[serde(skip_serializing_if = "is_zero")] i8, bool);

        #[derive(Component)]
        struct SimilarName { #[serde(skip_serializing_if = "this_is_none")] by: i8 }

        #[derive(Component)] #[component(sparse)]
        struct Beside { #[serde(skip_serializing_if = "is_zero")] by: i8 }
    }
    assert_eq!(told_apart([Number::Whole(0), Number::Real(0.0)]), DIFFERENT);
    assert_eq!(told_apart([0, -1].map(|by| Lean { by })), DIFFERENT);
    assert_eq!(told_apart([LastVariants::Signed(-1), LastVariants::Unsigned(255)]), DIFFERENT);
    assert_eq!(told_apart([AmongOthers::Nothing, AmongOthers::Empty {}]), DIFFERENT);
    assert_eq!(told_apart([0, -1].map(|by| InVariant::Turn { by })), DIFFERENT);
    assert_eq!(told_apart([InTuple(1, 0, true), InTuple(1, 1, true)]), DIFFERENT);
    assert_eq!(told_apart([0, -1].map(|by| SimilarName { by })), DIFFERENT);
    assert_eq!(told_apart([0, -1].map(|by| Beside { by })), DIFFERENT);
}

#[test]
fn a_type_that_is_not_ambiguous_keeps_its_plain_encoding() {
    data! {
        #[derive(Component)] #[component(name = "Holds")] #[serde(rename = "untagged")]
        struct Plain {
            #[serde(skip_serializing_if = "Option::is_none")] a: Option<u8>,
            #[serde(skip_serializing_if = "Vec::<u8>::is_empty")] b: Vec<u8>,
            #[serde(default, skip_serializing_if = "<[_]> :: is_empty")] c: Vec<u8>,
            #[serde(rename = "skip_serializing_if")] untagged: u8,
        }
    }
    let plain = Plain { a: None, b: vec![], c: vec![], untagged: 7 };
    assert_eq!(checksum_with(plain), checksum_with(Holds([0xff_u8, 0xff, 0xff, 7])));
}

#[test]
fn the_diff_and_by_name_tell_them_apart_at_any_depth() {
    data! {
        struct Flat { #[serde(flatten)] rest: BTreeMap<String, serde_json::Value> }
        #[serde(tag = "kind")] enum Tagged { Turn(Turn) }
    }
    needs_by_name(TURNS);
    needs_by_name(EFFECTS.map(|effect| vec![Some(Box::new((1, effect)))]));
    needs_by_name(EFFECTS.map(|effect| std::collections::HashMap::from([(1, effect)])));
    needs_by_name([serde_json::json!(0), serde_json::json!(0.0)]);
    needs_by_name([serde_json::json!([]), serde_json::json!("")]);
    needs_by_name([serde_json::json!([null, false]), serde_json::json!([false, null])]);
    needs_by_name(
        [serde_json::json!(u64::MAX), serde_json::json!(-1)]
            .map(|value| Flat { rest: [("a".into(), value)].into() }),
    );
    assert_eq!(told_apart(TURNS.map(|turn| Named(Tagged::Turn(turn)))), DIFFERENT);
}

#[test]
fn by_name_folds_the_bytes_that_the_manual_gives() {
    data! {
        #[derive(Component)] #[component(name = "Holds", by_name)]
        enum Shape { Dot { at: Option<u8> } }
    }
    let variant = (21_u8, 0_u32, 3_u64, *b"Dot");
    let fields = (23_u8, (28_u8, 2_u64, *b"at"), [18_u8, 1, 2, 9], 29_u8);
    assert_eq!(checksum_with(Shape::Dot { at: Some(9) }), checksum_with(Holds((variant, fields))));
}

#[test]
fn resources_events_and_locals_are_folded_by_name_too() {
    #[derive(Resource)]
    #[resource(transient)]
    struct Next(Turn);
    #[system]
    fn keep(mut kept: Local<Turn>, next: Res<Next>, _: EventReader<Turn>) {
        *kept = next.0.clone();
    }
    let places: [fn(&mut World, Turn); 4] = [
        |world, turn| world.insert_resource(turn),
        |world, turn| world.insert_resource(Named(turn)),
        |world, turn| world.send(turn),
        |world, turn| {
            world.insert_resource(Next(turn));
            tick(world);
        },
    ];
    for put in places {
        let worlds = TURNS.map(|turn| {
            let mut world = world_with([Schedule::new(Update, keep)]);
            put(&mut world, turn);
            world
        });
        assert_eq!(worlds_told_apart(worlds), DIFFERENT);
    }
}

/// Stands for a cause of desyncs: it gives each of the two turns by turns, and is not rolled back.
#[derive(Resource, Default)]
#[resource(transient)]
struct Unsound(AtomicBool);

impl Unsound {
    fn turn(&self) -> Turn {
        TURNS[usize::from(self.0.fetch_xor(true, SeqCst))].clone()
    }
}

fn desync_of(systems: impl IntoSystems) -> String {
    let mut world = world_with([Schedule::new(Update, systems)]);
    world.insert_resource(Unsound::default());
    world.insert_resource(Nested(Turn::default()));
    world.spawn((Turn::default(), Holds(vec![Turn::default()])));
    match SyncTest::new(1).tick(&mut world, &TickInput::new()) {
        Err(clutch::Error::Desync(desync)) => desync.to_string(),
        other => panic!("an unsound tick gave {other:?}"),
    }
}

#[test]
fn sync_test_names_the_option_where_the_checksum_is_blind() {
    #[system]
    fn component(mut units: Query<&mut Holds<Vec<Turn>>>, unsound: Res<Unsound>) {
        units.for_each(|turns| turns.0[0] = unsound.turn());
    }
    #[system]
    fn resource(mut nested: ResMut<Nested<Turn>>, unsound: Res<Unsound>) {
        nested.0 = unsound.turn();
    }
    #[system]
    fn event(commands: Commands, _: EventReader<Nested<Turn>>, unsound: Res<Unsound>) {
        commands.send(Nested(unsound.turn()));
    }
    #[system]
    fn local(mut kept: Local<Option<Turn>>, unsound: Res<Unsound>) {
        *kept = Some(unsound.turn());
    }
    assert_says(desync_of(component), &["Holds.0[0].by: absent != -1", "`component`", "`by_name`"]);
    assert_says(desync_of(resource), &["resource Nested.0.by", "`by_name`"]);
    assert_says(desync_of(event), &["event Nested.0.by", "`by_name`"]);
    assert_says(desync_of(local), &["Local 0.by", "`by_name`"]);
}

#[test]
fn sync_test_does_not_name_the_option_where_it_is_set() {
    #[system]
    fn unsound(mut units: Query<&mut Turn>, unsound: Res<Unsound>) {
        units.for_each(|turn| *turn = unsound.turn());
    }
    let message = desync_of(unsound);
    assert!(message.contains("Turn.by: absent != -1") && !message.contains("by_name"), "{message}");
}

#[test]
fn sync_test_keeps_a_change_from_outside_that_the_checksum_misses() {
    let (mut world, mut sync_test) = (World::new(), SyncTest::new(3));
    for turn in TURNS {
        world.insert_resource(Nested(turn.clone()));
        sync_test.tick(&mut world, &TickInput::new()).unwrap();
        assert_eq!(world.resource::<Nested<Turn>>().unwrap().0, turn);
    }
}

#[test]
fn an_input_takes_the_option_for_the_locals_that_keep_it() {
    data! { #[derive(Input, Default)] #[input(by_name)] struct Order(Turn); }
    #[system]
    fn keep(mut last: Local<Order>, orders: CommandBatch<Order>) {
        *last = orders.latest(SessionId::new(0)).unwrap().value.clone();
    }
    let worlds = TURNS.map(|turn| {
        let (mut world, mut input) = (world_with([Schedule::new(Update, keep)]), TickInput::new());
        input.join(SessionId::new(0));
        input.push(SessionId::new(0), Order(turn));
        world.tick(&input).unwrap();
        world
    });
    assert_eq!(worlds_told_apart(worlds), DIFFERENT);
}

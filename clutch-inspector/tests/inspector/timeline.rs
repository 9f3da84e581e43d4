//! Seeking, blaming and scanning.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use clutch::prelude::*;
use clutch_inspector::Timeline;
use serde_json::{Value, json};

use crate::game::{self, CURSE_LINE, Clock, Cursed, Health, Kit, Owes};

fn timeline(ticks: u64) -> (Timeline, Entity) {
    (Timeline::new(game::record(ticks, None).unwrap(), game::new_setup).unwrap(), game::new_game().unwrap().1)
}

#[test]
fn any_order_of_seeks_gives_the_recorded_states() {
    let seed = std::env::var("CLUTCH_SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("seed {seed}");
    let ((mut timeline, goblin), mut rng) = (timeline(3000), fastrand::Rng::with_seed(seed));
    for _ in 0..200 {
        let tick = if rng.bool() { rng.u64(0..=3000) } else { rng.u64(0..100) };
        let world = timeline.seek(tick).unwrap();
        assert_eq!((world.current_tick(), world.resource::<Clock>().unwrap().0), (tick, tick));
        assert_eq!(world.get::<Cursed>(goblin).is_ok(), (31..=90).contains(&tick));
    }
    assert!(timeline.seek(3001).unwrap_err().to_string().contains("from 0 to 3000"));
    let snapshots: usize =
        format!("{timeline:?}").split(['s', ':', ',', ' ']).rev().find_map(|word| word.parse().ok()).unwrap();
    assert!((32..=128).contains(&snapshots), "{timeline:?}");
}

#[test]
fn a_step_back_near_the_last_seek_replays_at_most_eight_ticks() {
    #[derive(Resource)]
    #[resource(transient)]
    struct Replayed(Arc<AtomicU64>);

    #[system]
    fn count(replayed: &Replayed) {
        replayed.0.fetch_add(1, Relaxed);
    }

    let replayed = Arc::<AtomicU64>::default();
    let new_setup = || {
        let mut world = game::new_setup()?;
        world.insert_resource(Replayed(Arc::clone(&replayed)));
        world.add_schedule(Schedule::new(PostUpdate, count).transient()).map(|()| world)
    };
    let mut timeline = Timeline::new(game::record(4000, None).unwrap(), new_setup).unwrap();
    for jump in [4000, 1985, 3001, 65] {
        timeline.seek(jump).unwrap();
        for tick in (jump - 24..jump).rev() {
            replayed.store(0, Relaxed);
            timeline.seek(tick).unwrap();
            assert!((1..=8).contains(&replayed.load(Relaxed)), "{replayed:?} for {tick}");
        }
    }
}

#[test]
fn blame_names_the_system_the_observer_or_the_command_that_changed_the_value() {
    let (mut timeline, goblin) = timeline(200);
    let mut blame = |path, tick| {
        let write = timeline.blame(goblin, path, tick).unwrap()?;
        Some((write.tick, write.system, write.location.is_some(), write.before, write.after))
    };
    assert_eq!(blame("Health.0", 10), None);
    assert_eq!(blame("Health.0", 11), Some((10, "poison", false, json!(50), json!(49))));
    assert_eq!(blame("Health", 35), Some((20, "bitten", false, json!(49), json!(44))));
    assert_eq!(blame("Health.0", 90), Some((35, "mend", true, json!(44), json!(77))));
    assert_eq!(blame("Health.0", 200), Some((90, "plot", true, json!(77), Value::Null)));
    assert_eq!(blame("Name", 90), None);

    let curse = timeline.blame(goblin, "game.Cursed", 60).unwrap().unwrap();
    let line = curse.location.unwrap();
    assert!((curse.tick, line.line()) == (30, CURSE_LINE) && line.file().ends_with("game.rs"), "{curse:?}");
    let debtor = timeline.seek(0).unwrap().relations::<Owes>().sources(goblin).next().unwrap();
    let pardon = timeline.blame_relation(debtor, goblin, "Owes.0", 200).unwrap().unwrap();
    assert_eq!((pardon.tick, pardon.before, pardon.after), (90, json!(3), Value::Null));
    let dusk = timeline.blame_resource("Light", 200).unwrap().unwrap();
    assert_eq!((dusk.tick, dusk.system, dusk.after), (60, "plot", json!("Night")));
}

#[test]
fn paths_are_as_a_diff_prints_them_and_values_as_json_has_them() {
    let (mut timeline, goblin) = timeline(100);
    let mut blame =
        |path, tick| timeline.blame(goblin, path, tick).unwrap().map(|write| (write.before, write.after));
    assert_eq!(blame("Kit.speed", 60), Some((json!(0.1_f32), json!("-inf"))));
    assert_eq!(blame("Kit.title", 80), Some((Value::Null, json!("Chief"))));
    assert_eq!(blame("Kit.seed", 60), Some((json!(7), json!("18446744073709551615"))));
    assert_eq!(blame("Kit.moods[0]", 60), Some((json!("Calm"), json!({ "Fleeing": 2 }))));
    assert_eq!(
        (blame("Kit.moods[1]", 60), blame("Kit.moods[9]", 60), blame("Kit.bag[\"gem\"]", 60)),
        (None, None, None)
    );

    let (mut world, _) = game::new_game().unwrap();
    let kit = Kit { debt: 0, ..world.get::<Kit>(goblin).unwrap().clone() };
    let mut expected = serde_json::to_value(kit).unwrap();
    expected["debt"] = i128::MIN.to_string().into();
    assert_eq!(blame("Kit", 41).unwrap().0, expected);

    let start = world.snapshot().unwrap();
    (0..60).for_each(|_| world.tick(&TickInput::new()).unwrap());
    let diff = format!("{:.99}", start.diff(&world.snapshot().unwrap()));
    let paths = Vec::from_iter(
        diff.lines().filter_map(|line| Some(line.strip_prefix("entity 0v1, ")?.split_once(": ")?.0)),
    );
    assert!(paths.len() >= 5, "{diff}");
    for path in paths {
        assert!(timeline.blame(goblin, path, 60).unwrap().is_some(), "{path}");
    }
}

#[test]
fn a_wrong_path_is_an_error_that_says_what_there_is() {
    let (mut timeline, goblin) = timeline(20);
    for (path, expected) in [
        ("Helth.0", "Health, Hoard, Kit"),
        ("Health.1", "such a value is { .0 = 49 }"),
        ("Kit.sped", "there is no `Kit.sped`"),
        ("Kit.moods[0", "no step of a path"),
        ("Clock", "blame_resource"),
        ("Hoard.0.1", "there is no `Hoard.0.1`"),
    ] {
        let owner = if path.starts_with("Hoard") {
            timeline.seek(0).unwrap().children(goblin).next().unwrap()
        } else {
            goblin
        };
        let error = timeline.blame(owner, path, 15).unwrap_err().to_string();
        assert!(error.contains(expected), "{path}: {error}");
    }
    assert!(timeline.blame(goblin, "Health", 21).is_err());
}

#[test]
fn first_tick_finds_what_holds_for_one_tick_only() {
    let (mut timeline, goblin) = timeline(100);
    timeline.seek(80).unwrap();
    assert_eq!(timeline.first_tick(|world| world.len() > 3).unwrap(), Some(71));
    assert_eq!(timeline.first_tick(|world| world.contains(goblin)).unwrap(), Some(0));
    for tick in [33, 100] {
        assert_eq!(
            timeline.first_tick(|world| world.resource::<Clock>().unwrap().0 == tick).unwrap(),
            Some(tick)
        );
    }
    assert_eq!(timeline.first_tick(|world| world.query::<&Health>().count() > 2).unwrap(), None);
}

#[test]
fn a_tape_is_shown_only_as_far_as_it_verifies() {
    let mut timeline = Timeline::new(game::record(100, Some(45)).unwrap(), game::new_setup).unwrap();
    for tick in [80, 46] {
        let error = timeline.seek(tick).unwrap_err();
        assert!(matches!(&error, clutch::Error::Desync(desync) if desync.tick() == 45), "{error}");
        assert!(error.to_string().contains("Clock"));
        assert_eq!(timeline.seek(45).unwrap().resource::<Clock>().unwrap().0, 45);
    }
    assert!(timeline.first_tick(|_| false).is_err());
}

#[test]
fn a_wrong_setup_is_named_as_the_cause_of_a_desync() {
    let mut timeline = Timeline::new(game::record(20, None).unwrap(), || Ok(World::new())).unwrap();
    let error = timeline.seek(20).unwrap_err().to_string();
    assert!(error.contains("set-up") || error.contains("no place for"), "{error}");
}

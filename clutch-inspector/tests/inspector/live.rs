//! Looking at a running game, pausing it and editing it.

use clutch::prelude::*;
use clutch_inspector::Inspector;
use serde_json::{Value, json};

use crate::browser::{Browser, visit};
use crate::game::{self, Clock, Health, Kit, Mood, Owes};

fn serve() -> Inspector {
    Inspector::serve("127.0.0.1:0").unwrap()
}

fn tick(world: &mut World) {
    world.tick(&TickInput::new()).unwrap();
}

fn edit(browser: &Browser, owner: &str, path: &str, text: &str) -> Result<Value, String> {
    browser.ask(json!({ "edit": { "field": { "owner": owner, "path": path }, "text": text } }))
}

#[test]
fn a_search_goes_by_components_values_relations_and_handles() {
    visit(
        &mut serve(),
        &mut game::new_game().unwrap().0,
        |_| {},
        |browser| {
            for (search, expected) in [
                ("", "0v1 1v1 2v1"),
                ("Health !Kit", "2v1"),
                ("Health<30", "2v1"),
                ("Health.0 >= 20.5", "0v1"),
                ("!Health == 50", "1v1 2v1"),
                ("Name ~ gOB", "0v1"),
                ("Name = \"Gob\" Kit.speed = 0.1 Kit.bag[\"gem\"] > 8 Kit.luck = None", "0v1"),
                ("Kit.moods = Hunting Kit.pet = 1v1 Kit.ranks = true", "0v1"),
                ("Kit.moods[4]", ""),
                ("Sprite", "1v1"),
                ("Kit.seed = 0s7", "0v1"),
                ("Owes = 0v1 Owes.0 = 3", "2v1"),
                ("1v1", "1v1"),
                ("1v2", ""),
            ] {
                assert_eq!(browser.find(search).unwrap(), expected, "{search}");
            }
            for (search, expected) in [
                ("Helth", "names no component"),
                ("Health <", "is missing"),
                ("Name = \"a", "not closed"),
                ("Kit.x = 1", "no `Kit.x`"),
            ] {
                assert!(browser.find(search).unwrap_err().contains(expected), "{search}");
            }
        },
    );
}

#[test]
fn a_large_world_is_listed_in_pages_and_searched_over_several_polls() {
    let mut world = World::new();
    world.spawn_batch((0..100_000).map(|number| Health(u8::from(number == 99_998))));
    visit(&mut serve(), &mut world, tick, |browser| {
        let page =
            browser.ask(json!({ "look": { "list": { "search": "", "from": 50, "roots": true } } })).unwrap();
        assert_eq!((&page["rows"][0]["entity"], &page["next"]), (&json!("50v1"), &json!(100)));
        let now = || browser.ask(json!("status")).unwrap()["tick"].as_u64().unwrap();
        let before = now();
        assert_eq!(browser.find("Health > 0").unwrap(), "99998v1");
        assert!(now() > before + 3);

        let plot = browser
            .ask(json!({ "look": { "plot": { "search": "", "axes": ["Health", "Health.0"] } } }))
            .unwrap();
        let slots = plot["points"]
            .as_array()
            .unwrap()
            .iter()
            .map(|point| point[0].as_str().unwrap().trim_end_matches("v1").parse().unwrap());
        let tenths = std::collections::BTreeSet::from_iter(slots.map(|slot: u32| slot / 10_000));
        assert_eq!((plot["points"].as_array().unwrap().len(), tenths.len()), (2000, 10));
    });
}

#[test]
fn looking_never_changes_a_checksum() {
    let ((mut seen, _), (mut unseen, _)) = (game::new_game().unwrap(), game::new_game().unwrap());
    let turn = |world: &mut World| {
        tick(world);
        tick(&mut unseen);
        assert_eq!(world.checksum().unwrap(), unseen.checksum().unwrap());
    };
    visit(&mut serve(), &mut seen, turn, |browser| {
        while browser.ask(json!("status")).unwrap()["tick"].as_u64() < Some(100) {
            for look in [
                json!("types"),
                json!("globals"),
                json!("systems"),
                json!("tables"),
                json!({ "entity": { "entity": "0v1" } }),
            ] {
                browser.ask(json!("timings")).and(browser.ask(json!({ "look": look }))).unwrap();
            }
            browser.find("!Health").unwrap();
        }
        assert!((0..100).any(|_| browser.ask(json!("timings")).unwrap()["Update"]["2"].is_number()));
    });
}

#[test]
fn a_paused_game_moves_by_steps_and_goes_on_when_the_page_has_gone() {
    let mut world = World::new();
    let mut paused_at = 0;
    visit(&mut serve(), &mut world, tick, |browser| {
        let ask = |question| browser.ask(json!(question)).unwrap()["tick"].as_u64().unwrap();
        let first = ask("pause");
        assert_eq!(
            [ask("status"), ask("step"), ask("status"), ask("status"), ask("resume")],
            [0, 0, 1, 1, 1].map(|ticks| first + ticks)
        );
        paused_at = ask("pause");
    });
    assert!(world.current_tick() > paused_at);
}

#[test]
fn the_page_may_do_only_what_the_game_allows() {
    let ((mut world, _), mut inspector) = (game::new_game().unwrap(), serve());
    visit(
        &mut inspector,
        &mut world,
        |_| {},
        |browser| {
            assert!(edit(browser, "0v1", "Health.0", "1").unwrap_err().contains("allow_edits"));
        },
    );
    visit(
        inspector.allow_edits().only_look(),
        &mut world,
        |_| {},
        |browser| {
            assert!(edit(browser, "0v1", "Health.0", "1").is_err());
            assert!(
                ["pause", "step"]
                    .iter()
                    .all(|question| browser.ask(json!(question)).unwrap_err().contains("only look"))
            );
        },
    );
}

#[test]
fn an_edit_changes_just_its_field() {
    let (mut world, goblin) = game::new_game().unwrap();
    let mut kit = world.get::<Kit>(goblin).unwrap().clone();
    visit(
        serve().allow_edits(),
        &mut world,
        |_| {},
        |browser| {
            for (owner, path, text) in [
                ("0v1", "Kit.speed", "2.5"),
                ("0v1", "Kit.moods[0]", "Bored"),
                ("0v1", "Kit.moods[1].0", "8"),
                ("0v1", "Kit.moods[2].1", "9"),
                ("0v1", "Kit.moods[3].prey", "0v1"),
                ("0v1", "Kit.pet", "None"),
                ("0v1", "Kit.luck", "-3"),
                ("0v1", "Kit.letter", "x"),
                ("0v1", "Kit.motto", "123"),
                ("0v1", "Kit.bag[\"gem\"]", "0"),
                ("0v1", "Kit.ranks[0].1.0", "false"),
                ("", "Clock.0", "18446744073709551615"),
                ("2v1>0v1", "Owes.0", "4"),
            ] {
                edit(browser, owner, path, text).expect(path);
            }
        },
    );
    (kit.speed, kit.pet, kit.luck, kit.letter) = (2.5, None, Some(-3), 'x');
    kit.moods = vec![Mood::Bored, Mood::Fleeing(8), Mood::Torn(1, 9), Mood::Hunting { prey: goblin }];
    kit.bag.insert("gem".into(), 0);
    kit.motto = Some("123".into());
    kit.ranks.insert(1, (false, 0.5));
    assert_eq!((world.get::<Kit>(goblin).unwrap(), world.resource::<Clock>().unwrap().0), (&kit, u64::MAX));
    let debts = world.relations::<Owes>();
    assert_eq!(debts.sources(goblin).map(|debtor| debts.get(debtor, goblin).unwrap().0).sum::<u8>(), 4);
}

#[test]
fn an_edit_that_does_not_fit_is_refused_with_the_reason_and_changes_nothing() {
    let (mut world, _) = game::new_game().unwrap();
    let before = world.checksum().unwrap();
    visit(
        serve().allow_edits(),
        &mut world,
        |_| {},
        |browser| {
            for (owner, path, text, reason) in [
                ("0v1", "Health.0", "256", "u8"),
                ("0v1", "Health.0", "-1", "u8"),
                ("0v1", "Health.0", "1.5", "whole number"),
                ("0v1", "Kit.speed", "1e99", "f32"),
                ("0v1", "Kit.letter", "xy", "char"),
                ("0v1", "Kit.moods[0]", "Angry", "Bored"),
                ("0v1", "Kit.pet", "7", "handle"),
                ("0v1", "Kit.seen[4]", "5", "whole set"),
                ("0v1", "Kit.luck", "1e300", "every float"),
                ("0v1", "Kit.ranks[0].1.0", "perhaps", "boolean"),
                ("0v1", "Kit.moods[7]", "Calm", "no longer there"),
                ("0v2", "Health.0", "1", "no longer there"),
                ("1v1", "Sprite", "1", "Serialize"),
            ] {
                let error = edit(browser, owner, path, text).expect_err(path);
                assert!(error.contains(reason), "{path} = {text}: {error}");
            }
        },
    );
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn keys_that_print_alike_are_not_taken_for_each_other() {
    let (mut world, goblin) = game::new_game().unwrap();
    world.get_mut::<Kit>(goblin).unwrap().bag =
        [1, 2].map(|last| (format!("{}{last}", "a".repeat(300)), last)).into();
    visit(
        serve().allow_edits(),
        &mut world,
        |_| {},
        |browser| {
            let piece =
                json!({ "look": { "value": { "field": { "owner": "0v1", "path": "Kit.bag" }, "from": 0 } } });
            let lines = browser.ask(piece).unwrap();
            let error = edit(browser, "0v1", lines[2]["path"].as_str().unwrap(), "9").unwrap_err();
            assert!(error.contains("several entries"), "{error}");
        },
    );
}

//! What the page asks of a tape.

use clutch::prelude::*;
use clutch_inspector::{Inspector, Timeline};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::game;

fn open(timeline: Timeline) -> (Browser, Inspector) {
    let mut inspector = Inspector::serve("127.0.0.1:0").unwrap();
    inspector.allow_edits().open(timeline).unwrap();
    (Browser::of(&inspector), inspector)
}

/// The status, once the tape is known to fail.
fn failure(browser: &Browser) -> Value {
    let statuses = (0..3000).map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        browser.ask(json!("status")).unwrap()
    });
    { statuses }.find(|status| status["failure"].is_string()).unwrap()
}

#[test]
fn a_tape_gives_lives_series_diffs_and_first_matches_up_to_where_it_fails() {
    let (browser, _inspector) =
        open(Timeline::new(game::record(3000, Some(2500)).unwrap(), game::new_setup).unwrap());
    let history = |tick, question| browser.ask_at(tick, json!({ "history": question })).unwrap();
    let health = json!({ "owner": "0v1", "path": "Health.0" });
    assert_eq!(failure(&browser)["verified"], 2500);

    let life = history(0, json!({ "life": { "entity": "0v1" } }));
    let moments = life["moments"]
        .as_array()
        .unwrap()
        .iter()
        .map(|moment| format!("{} {}", moment["tick"], moment["gains"]));
    assert_eq!(Vec::from_iter(moments), [r#"0 ["Health","Kit","Name"]"#, r#"31 ["game.Cursed"]"#, "91 []"]);

    let series = history(0, json!({ "series": { "field": health } }));
    let mut values = Vec::from_iter(series.as_array().unwrap().iter().map(|sample| sample[1].as_f64()));
    assert!(values.len() <= 2000);
    values.dedup();
    assert_eq!(values, [Some(50.0), Some(49.0), Some(44.0), Some(77.0), None]);

    let diff = history(21, json!({ "diff": { "other": 20 } }));
    assert!(diff["lines"].as_array().unwrap().contains(&json!("entity 0v1, Health.0: 49 != 44")), "{diff}");
    assert_eq!(
        history(0, json!({ "first": { "search": "game.Cursed" } })),
        json!({ "tick": 31, "entity": "0v1" })
    );
    assert_eq!(history(0, json!({ "first": { "search": "Health = 1" } })), Value::Null);
    assert_eq!(history(30, json!({ "blame": { "field": health } }))["system"], "bitten");
    assert!(browser.ask(json!({ "edit": { "field": health, "text": "1" } })).unwrap_err().contains("tape"));
}

#[test]
fn a_game_that_panics_can_be_seen_up_to_there() {
    #[system]
    fn trip(tick: Tick) {
        assert!(tick.get() != 12, "a loose stone");
    }

    let new_setup = || {
        let mut world = game::new_setup()?;
        world.add_schedule(Schedule::new(PostUpdate, trip).transient()).map(|()| world)
    };
    let (browser, _inspector) = open(Timeline::new(game::record(20, None).unwrap(), new_setup).unwrap());
    let status = failure(&browser);
    assert!(
        status["verified"] == 12 && status["failure"].as_str().unwrap().contains("a loose stone"),
        "{status}"
    );
    let health = json!({ "look": { "number": { "field": { "owner": "0v1", "path": "Health" } } } });
    assert!(browser.ask_at(15, health.clone()).is_err());
    assert_eq!(browser.ask_at(12, health), Ok(json!([12, 49.0])));
}

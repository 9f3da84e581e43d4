//! States, `OnEnter`, `OnExit` and `in_state`.

use clutch::conditions::in_state;

use crate::*;

#[derive(States, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Phase {
    Lobby,
    Play,
    End,
}

#[derive(States, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[states(name = "sky")]
enum Weather {
    Dry,
    Wet,
}

#[system]
fn say(#[arg] word: String, log: &mut Log) {
    log.add(word);
}

#[system]
fn set<S: States>(#[arg] value: S, state: &mut S) {
    *state = value;
}

fn log_values<S: States + Debug>(world: &mut World, values: &[S]) {
    for &value in values {
        let say = |mark| say(format!("{mark}{value:?}")).run_if(in_state(value));
        let schedules = [
            Schedule::new(OnEnter(value), say("+")),
            Schedule::new(OnExit(value), say("-")),
            Schedule::new(PreUpdate, say("")),
        ];
        schedules.into_iter().for_each(|schedule| world.add_schedule(schedule).unwrap());
    }
}

fn new_world() -> World {
    let mut world = world_with([]);
    log_values(&mut world, &[Phase::Lobby, Phase::Play, Phase::End]);
    world.add_state(Phase::Lobby);
    world
}

fn next(world: &mut World) -> String {
    tick(world);
    take_log(world)
}

#[test]
fn a_change_runs_once_as_the_next_tick_begins() {
    let mut world = new_world();
    world.run_all().unwrap();
    world.insert_resource(Phase::End);
    assert_eq!(
        [next(&mut world), next(&mut world), next(&mut world)],
        ["+Lobby Lobby", "-Lobby +End End", "End"]
    );
    [Phase::Play, Phase::End].into_iter().for_each(|phase| world.insert_resource(phase));
    assert_eq!(next(&mut world), "End");
    world.remove_resource::<Phase>();
    assert_eq!(next(&mut world), "End");
    world.add_state(Phase::Play);
    assert_eq!(next(&mut world), "-End +Play Play");
}

#[test]
fn states_go_in_the_order_added_and_what_their_stages_write_waits_a_tick() {
    let mut world = world_with([Schedule::new(OnEnter(Weather::Dry), (set(Phase::Play), set(Weather::Wet)))]);
    world.add_state(Weather::Dry);
    world.add_state(Phase::Lobby);
    log_values(&mut world, &[Phase::Lobby, Phase::Play, Phase::End]);
    log_values(&mut world, &[Weather::Dry, Weather::Wet]);
    world.add_schedule(Schedule::new(OnExit(Weather::Dry), set(Phase::End))).unwrap();
    assert_eq!(next(&mut world), "+Dry +Lobby Lobby Dry");
    assert_eq!(next(&mut world), "-Dry +Wet -Lobby +Play Play Wet");
    assert_eq!(next(&mut world), "-Play +End End Wet");
    assert_says(world.setup(), &["stage OnEnter(sky::Dry)", "state `sky`\nstate `Phase`"]);
}

#[test]
fn their_stages_see_the_input_and_can_have_others_attached() {
    #[derive(Stage)]
    #[stage(after = OnEnter(Phase::Lobby))]
    struct Seating;
    #[system]
    fn seat(sessions: Sessions, fire: CommandBatch<Fire>, log: &mut Log) {
        log.add((sessions.joined().len(), fire.len()));
    }
    let (mut world, mut input) = (new_world(), TickInput::new());
    world.add_schedule(Schedule::new(Seating, seat)).unwrap();
    input.join(SessionId::new(0));
    input.push(SessionId::new(0), Fire(1));
    world.tick(&input).unwrap();
    assert_eq!(take_log(&mut world), "+Lobby (1, 1) Lobby");
}

#[test]
fn a_pending_change_survives_snapshots_and_saves_which_run_no_stage() {
    let (mut world, mut checksums) = (new_world(), Vec::new());
    world.insert_resource(Phase::Play);
    for expected in ["+Lobby Lobby", "-Lobby +Play Play", "Play"] {
        let (snapshot, mut loaded) = (world.snapshot().unwrap(), new_world());
        loaded.load_exact(&saved(&mut world)[..]).unwrap();
        assert_eq!(next(&mut world), expected);
        world.restore(&snapshot).unwrap();
        assert_eq!([next(&mut world), next(&mut loaded)], [expected; 2]);
        checksums.push((world.checksum().unwrap(), loaded.checksum().unwrap()));
    }
    assert!(checksums.iter().all(|(a, b)| a == b));

    let mut late = new_world();
    (0..2).for_each(|_| tick(&mut late));
    late.insert_resource(Phase::Play);
    tick(&mut late);
    let mut later = new_world();
    (0..3).for_each(|_| tick(&mut later));
    later.insert_resource(Phase::Play);
    assert_ne!(late.checksum().unwrap(), later.checksum().unwrap());
    assert_says(
        late.snapshot().unwrap().diff(&later.snapshot().unwrap()),
        &["`Phase` in the states", "Play != Lobby"],
    );
}

#[test]
fn a_renamed_state_loads_the_saves_of_its_old_name() {
    #[derive(States, Clone, Copy, PartialEq, Serialize, Deserialize)]
    enum Stage {
        #[serde(alias = "Lobby")]
        Waiting,
    }
    let (mut old, mut new) = (world_with([]), world_with([]));
    old.add_state(Phase::Lobby);
    tick(&mut old);
    new.rename::<Stage>("Phase");
    new.add_state(Stage::Waiting);
    new.add_schedule(Schedule::new(OnEnter(Stage::Waiting), say("entered".into()))).unwrap();
    assert!(new.load(&saved(&mut old)[..]).unwrap().exact());
    assert_eq!(next(&mut new), "");
    assert_says(new.outline(), &["OnEnter(Phase::Waiting)"]);
}

#[test]
fn a_state_that_is_not_started_enters_nothing() {
    let mut world = world_with([]);
    log_values(&mut world, &[Phase::Lobby]);
    assert_eq!(next(&mut world), "");
    assert_says(world.outline(), &["OnEnter(Phase::Lobby), which no tick runs", "add_state"]);

    let mut loaded = new_world();
    assert!(loaded.load(&saved(&mut world)[..]).unwrap().dropped().is_empty());
    assert_eq!(next(&mut loaded), "");
    loaded.add_state(Phase::Play);
    assert_eq!(next(&mut loaded), "+Play Play");
}

#[test]
fn a_failed_exit_is_run_again_and_a_failed_entry_is_not() {
    #[system]
    fn fail_once(mut failed: Local<bool>) -> Result<(), String> {
        if std::mem::replace(&mut *failed, true) { Ok(()) } else { Err("not yet".into()) }
    }
    let mut world = new_world();
    world.add_schedule(Schedule::new(OnExit(Phase::Lobby), fail_once)).unwrap();
    world.add_schedule(Schedule::new(OnEnter(Phase::Play), fail_once)).unwrap();
    world.insert_resource(Phase::Play);
    let failed = [(); 4].map(|()| world.tick(&TickInput::new()).is_err());
    assert_eq!((failed, world.current_tick()), ([false, true, true, false], 4));
    assert_eq!(take_log(&mut world), "+Lobby Lobby -Lobby -Lobby +Play Play");
}

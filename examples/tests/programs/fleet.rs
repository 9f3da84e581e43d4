//! Runs the dungeon's servers as the pods of a fleet, each beside a stand-in for its sidecar.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant, UNIX_EPOCH};

use clutch::World;
use clutch_net::agones::{Agones, Config};
use clutch_net::quic::{self, Fingerprint, Identity};
use clutch_net::{Server, ServerConfig, sim};

use crate::game::{self, Phase, Quest};
use crate::party::Party;
use crate::process::{Folder, Process, wait_until};
use crate::sidecar::Sidecar;
use crate::{between, example};

/// A volume for handovers, and a folder for tapes.
struct Fleet {
    volume: Folder,
    tapes: Folder,
}

struct Pod {
    process: Process,
    sidecar: Sidecar,
    address: String,
    pin: Fingerprint,
}

impl Fleet {
    fn new(name: &str) -> Self {
        Self { volume: Folder::new(&format!("{name}-volume")), tapes: Folder::new(&format!("{name}-tapes")) }
    }

    fn dungeon(&self, name: &str, options: &str) -> Command {
        let mut command =
            example("dungeon", &format!("serve --address 127.0.0.1:0 --record {name} {options}"));
        command.arg("--agones").arg(&self.volume.0).current_dir(&self.tapes.0);
        command
    }

    /// Runs `another_game`, below.
    fn other_build(&self) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["fleet::another_game", "--exact", "--ignored", "--nocapture"])
            .env("VOLUME", &self.volume.0);
        command
    }

    fn ready(&self, name: &str, options: &str) -> Pod {
        Pod::start(name, self.dungeon(name, options)).until_ready()
    }

    /// A server with a game under way.
    fn playing(&self, name: &str, options: &str) -> (Pod, Party) {
        let pod = self.ready(name, options);
        pod.sidecar.record().allocate(&[("dungeon/name", "the test's game"), ("dungeon/floors", "7")]);
        let party = Party::join(2, &pod.address, pod.pin);
        (pod, party)
    }

    fn has_file(&self, stage: &str) -> bool {
        self.volume.files().iter().any(|name| name.contains(stage))
    }
}

impl Pod {
    /// Its sidecar does not answer yet.
    fn start(name: &str, mut command: Command) -> Self {
        let sidecar = Sidecar::bind(name);
        command.env("AGONES_SDK_HTTP_PORT", sidecar.port.to_string());
        // If the proxy were used, the stand-in would get requests that the API does not define.
        command
            .env("ALL_PROXY", format!("http://127.0.0.1:{}", sidecar.port))
            .env_remove("NO_PROXY")
            .env_remove("no_proxy");
        let mut process = Process::start(command);
        let (address, pin) = process.invitation();
        sidecar.record().game_port = between(&address, ":", "\n").parse().unwrap();
        Self { process, sidecar, address, pin }
    }

    fn until_ready(mut self) -> Self {
        self.sidecar.open();
        self.wait_for_state("Ready");
        self
    }

    #[track_caller]
    fn wait_for_state(&self, state: &str) {
        wait_until(|| self.sidecar.record().state == state);
    }

    /// Waits for the process to exit, which it must not do before Agones has been told.
    #[track_caller]
    fn finish(&mut self) -> Result<String, String> {
        let outcome = self.process.finish();
        self.wait_for_state("Shutdown");
        outcome
    }
}

/// A server of some other game, whose loop hangs when it has run for two seconds.
#[test]
#[ignore = "other tests run it as a process"]
fn another_game() {
    let Some(volume) = std::env::var_os("VOLUME") else { return };
    let identity = Identity::loopback().unwrap();
    let listener = quic::listen("127.0.0.1:0", &identity).unwrap();
    println!("listening on {}; --pin {}", listener.address(), identity.fingerprint());
    let mut agones = Agones::connect(Config::new(volume)).unwrap();
    assert_eq!(agones.port(), listener.address().port());

    let (new_setup, new_game) = (|| Ok(World::new()), |_: &_| Ok(World::new()));
    let server = agones.wait_for_match(listener, ServerConfig::default(), new_setup, new_game).unwrap();
    let (mut server, start) = (server.unwrap(), Instant::now());
    let again =
        agones.wait_for_match(sim::Network::new(1).listen(), ServerConfig::default(), new_setup, new_game);
    assert!(again.unwrap_err().to_string().contains("has had its match"));
    while start.elapsed() < Duration::from_secs(2) {
        server.update(start.elapsed()).unwrap();
        agones.update(&mut server).unwrap();
        sleep(Duration::from_millis(5));
    }
    println!("hanging");
    sleep(Duration::from_secs(60));
}

#[test]
fn a_server_is_ready_is_healthy_follows_its_allocation_and_finishes_when_deserted() {
    let fleet = Fleet::new("life");
    let mut pod = fleet.ready("a", "--deserted 1");
    wait_until(|| pod.sidecar.record().pings >= 2);
    assert!(!pod.process.has_said("serving"));

    pod.sidecar.record().allocate(&[("dungeon/seed", "99"), ("dungeon/floors", "2")]);
    assert!(pod.finish().unwrap().contains("deserted at tick"));
    assert_eq!(pod.sidecar.record().calls, ["/ready", "/allocate", "/shutdown"]);

    let (tape, mut world) = (fs::File::open(fleet.tapes.0.join("a")).unwrap(), game::new_setup().unwrap());
    clutch::Tape::read(tape).unwrap().seek(&mut world, 0).unwrap();
    assert_eq!(
        (world.resource::<game::Dice>().unwrap().0, world.resource::<Quest>().unwrap().floors),
        (99, 2)
    );
}

#[test]
fn a_server_finishes_when_the_quest_has_ended() {
    // To play a whole quest would take minutes, so one that has ended is put on offer.
    let (fleet, mut world) = (Fleet::new("ending"), game::new_game(1, 1).unwrap());
    *world.resource_mut::<Phase>().unwrap() = Phase::Ending;
    let mut server = Server::new(world, sim::Network::new(1).listen(), ServerConfig::default()).unwrap();
    let mut offer = b"{}\n".to_vec();
    server.hand_over(&mut offer).unwrap();
    let deadline = UNIX_EPOCH.elapsed().unwrap().as_secs() + 60;
    fs::write(fleet.volume.0.join(format!("{deadline}_test_offered")), offer).unwrap();

    let mut pod = Pod::start("a", fleet.dungeon("a", ""));
    pod.sidecar.open();
    assert!(pod.finish().unwrap().contains("\nended at tick"));
}

#[test]
fn a_server_that_cannot_serve_says_why() {
    let fleet = Fleet::new("errors");
    let mut alone = fleet.dungeon("a", "");
    alone.env_remove("AGONES_SDK_HTTP_PORT");
    assert!(
        Process::start(alone).finish().unwrap_err().contains("AGONES_SDK_HTTP_PORT does not hold a port")
    );

    let mut pod = fleet.ready("b", "");
    pod.sidecar.record().allocate(&[("dungeon/floors", "0")]);
    assert!(pod.finish().unwrap_err().contains("dungeon/floors is \"0\"; give a number from 1 to 20"));

    fs::remove_dir(&fleet.volume.0).unwrap();
    let mut pod = Pod::start("c", fleet.dungeon("c", ""));
    pod.sidecar.open();
    assert!(pod.process.finish().unwrap_err().contains("needs a shared volume"));
    assert!(pod.sidecar.record().calls.is_empty());
}

#[test]
fn a_late_sidecar_and_garbage_answers_are_waited_out() {
    let fleet = Fleet::new("garbage");
    let mut pod = Pod::start("a", fleet.dungeon("a", ""));
    wait_until(|| pod.process.has_said("waiting for it"));
    let (huge, wrong_type) = (" ".repeat(3 << 20), r#"{"object_meta":{"name":"a"},"status":{"state":7}}"#);
    let garbage =
        [(200, ""), (200, "<html>"), (200, "{}"), (200, wrong_type), (200, &huge), (302, ""), (503, "")];
    let garbage = garbage.map(|(status, body)| (status, body.to_owned()));
    pod.sidecar.record().garbage = garbage.to_vec();
    let mut pod = pod.until_ready();

    pod.sidecar.record().garbage = garbage.to_vec();
    wait_until(|| pod.sidecar.record().garbage.is_empty());
    assert!(!pod.process.has_said("serving"));

    // A call that fails is made again.
    pod.sidecar.record().garbage = vec![(500, String::new()); 5];
    pod.process.terminate();
    assert!(pod.finish().unwrap().contains("stopped while idle"));
    assert_eq!(
        (&pod.sidecar.record().calls[..], fleet.volume.files()),
        (&["/ready", "/shutdown"].map(String::from)[..], vec![])
    );
}

#[test]
fn the_ticks_do_not_wait_for_a_sidecar_that_has_fallen_silent() {
    let fleet = Fleet::new("silent");
    let (mut pod, mut party) = fleet.playing("a", "");
    pod.sidecar.record().is_silent = true;
    let (mut latest, mut longest) = ((0, Instant::now()), Duration::ZERO);
    party.play_until(|party| {
        longest = longest.max(latest.1.elapsed());
        if party.verified() != latest.0 {
            latest = (party.verified(), Instant::now());
        }
        pod.process.has_said("/health: ")
    });
    // A call gives up after two seconds.
    assert!(longest < Duration::from_millis(1500), "{longest:?}");

    let pings = pod.sidecar.record().pings;
    pod.sidecar.record().is_silent = false;
    party.play_until(|_| pod.sidecar.record().pings > pings);
}

#[test]
fn health_pings_stop_when_the_loop_hangs() {
    let fleet = Fleet::new("hang");
    let mut pod = Pod::start("a", fleet.other_build()).until_ready();
    pod.sidecar.record().allocate(&[]);
    wait_until(|| pod.process.has_said("hanging"));
    let pings = pod.sidecar.record().pings;
    sleep(Duration::from_millis(3500));
    // One more may have been due for the loop's last turn.
    assert!(pings >= 2 && pod.sidecar.record().pings <= pings + 1);
}

#[test]
fn a_match_moves_on_each_sigterm_and_is_lost_when_no_server_is_left() {
    let fleet = Fleet::new("moves");
    let (mut a, mut party) = fleet.playing("a", "--grace-period 18");
    let mut b = fleet.ready("b", "--grace-period 18");
    a.process.terminate();
    party.play_on(&b.address);
    assert_eq!(b.sidecar.record().calls, ["/ready", "/reserve", "/allocate"]);
    assert!(b.process.has_said("serving the test's game") && fleet.volume.files().is_empty());

    // This time the fleet has no idle server until the match is on offer.
    b.process.terminate();
    party.play_until(|_| fleet.has_file("offered"));
    let offer = fs::metadata(fleet.volume.0.join(&fleet.volume.files()[0])).unwrap();
    assert_eq!(offer.permissions().mode() & 0o777, 0o600);
    let mut c = Pod::start("c", fleet.dungeon("c", "--grace-period 1"));
    c.sidecar.open();
    party.play_on(&c.address);
    assert!(c.process.has_said("serving the test's game") && c.sidecar.record().state == "Allocated");
    assert_eq!(party.world().resource::<Quest>().unwrap().floors, 7);

    party.settle();
    c.process.terminate();
    party.play_out();
    assert!(a.finish().unwrap().contains("handed over at") && b.finish().unwrap().contains("handed over at"));
    assert!(c.finish().unwrap_err().contains("no server took the match over"));
    assert!(fleet.volume.files().is_empty());
    party.audit(&["a", "b", "c"].map(|name| fleet.tapes.0.join(name)));
}

#[test]
fn a_match_outlasts_a_volume_that_fails_and_servers_that_refuse_it_or_die() {
    let fleet = Fleet::new("mishaps");
    let (mut a, mut party) = fleet.playing("a", "--grace-period 18");
    fs::remove_dir(&fleet.volume.0).unwrap();
    a.process.terminate();
    party.play_until(|_| a.process.has_said("cannot write in"));
    party.verify_ahead(5);
    fs::create_dir(&fleet.volume.0).unwrap();

    let mut other = Pod::start("other", fleet.other_build());
    other.sidecar.open();
    party.play_until(|_| other.process.has_said("cannot resume the match of a"));

    let mut doomed = Pod::start("doomed", fleet.dungeon("doomed", ""));
    (doomed.sidecar.record().state, doomed.sidecar.record().is_stuck) = ("Ready", true);
    doomed.sidecar.open();
    party.play_until(|_| fleet.has_file(&format!("claimed_{}", doomed.address.replace(':', "+"))));
    drop(doomed.process);

    let mut b = Pod::start("b", fleet.dungeon("b", "--grace-period 2"));
    b.sidecar.open();
    party.play_on(&b.address);
    assert!(a.finish().unwrap().contains("has not resumed the match in time"));
    assert_eq!(other.sidecar.record().calls, ["/ready", "/reserve", "/ready"]);

    party.settle();
    b.process.terminate();
    party.play_out();
    b.finish().unwrap_err();
    party.audit(&["a", "b"].map(|name| fleet.tapes.0.join(name)));
}

#[test]
fn a_server_that_a_matchmaker_gets_first_leaves_the_match_to_another() {
    let fleet = Fleet::new("contest");
    let (a, mut party) = fleet.playing("a", "");
    let mut contested = fleet.ready("contested", "");
    contested.sidecar.record().is_contested = true;
    a.process.terminate();
    party.play_until(|_| contested.process.has_said("serving the matchmaker's game from tick 0"));
    contested.wait_for_state("Allocated");

    let mut b = Pod::start("b", fleet.dungeon("b", ""));
    b.sidecar.open();
    party.play_on(&b.address);
}

#[test]
fn a_server_that_is_too_slow_does_not_run_a_match_that_was_taken_back() {
    let fleet = Fleet::new("slow");
    let (mut a, mut party) = fleet.playing("a", "--grace-period 12");
    let mut slow = fleet.ready("slow", "--grace-period 120");
    slow.sidecar.record().is_stuck = true;
    a.process.terminate();
    party.play_until(|_| a.process.has_said("offering it again"));
    let mut b = Pod::start("b", fleet.dungeon("b", ""));
    b.sidecar.open();
    party.play_on(&b.address);

    slow.sidecar.record().is_stuck = false;
    wait_until(|| slow.sidecar.record().calls == ["/ready", "/reserve", "/ready"]);
    assert!(!slow.process.has_said("serving"));
}

#[test]
fn stale_offers_are_not_resumed_and_old_ones_are_removed() {
    let fleet = Fleet::new("stale");
    let just_over = format!("{}_b_offered", UNIX_EPOCH.elapsed().unwrap().as_secs() - 2);
    for name in ["1000_a_offered", "1000_c_claimed_127.0.0.1+1", &just_over, "lost+found"] {
        fs::write(fleet.volume.0.join(name), "").unwrap();
    }
    let pod = fleet.ready("a", "");
    wait_until(|| fleet.volume.files() == [&just_over, "lost+found"]);
    sleep(Duration::from_millis(300));
    assert_eq!(pod.sidecar.record().calls, ["/ready"]);
}

//! Runs the examples as a user would.
#![allow(clippy::disallowed_methods, reason = "it is not simulation")]

#[cfg(feature = "agones")]
mod fleet;
#[allow(dead_code, reason = "some of it is only for drawing")]
#[path = "../../dungeon/game/mod.rs"]
mod game;
mod moving;
mod party;
mod process;
#[cfg(feature = "agones")]
mod sidecar;

use std::io::{BufRead, BufReader, Lines};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

use clutch::World;
use clutch_net::quic::{self, Conditions, Identity, Relay, Trust};
use clutch_net::{Client, ClientConfig, ClientState, CloseReason, Transport};
use process::wait_until;

fn example(name: &str, arguments: &str) -> Command {
    // `cargo test` builds them too, unless it is asked for one test target alone.
    static BUILD: Once = Once::new();
    BUILD.call_once(|| {
        let mut cargo = Command::new(env!("CARGO"));
        // These describe this package, and would make the build scripts that watch them run again.
        for (name, _) in std::env::vars_os() {
            if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|start| name.to_string_lossy().starts_with(start))
            {
                cargo.env_remove(name);
            }
        }
        cargo.args(["build", "-q", "--examples"]).args((!cfg!(debug_assertions)).then_some("--release"));
        cargo.args(cfg!(feature = "agones").then_some("--features=clutch-examples/agones"));
        assert!(cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).status().unwrap().success());
    });
    let mut command = Command::new(
        std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(name),
    );
    command.args(arguments.split_whitespace()).current_dir(env!("CARGO_TARGET_TMPDIR"));
    command
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn error(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

/// The text between two markers.
#[track_caller]
fn between<'a>(text: &'a str, before: &str, after: &str) -> &'a str {
    text.split_once(before)
        .unwrap_or_else(|| panic!("no {before:?} in {text}"))
        .1
        .split(after)
        .next()
        .unwrap()
}

/// The tick and the checksum in a report.
fn state(report: &str) -> &str {
    between(report, " at tick ", "\n")
}

#[test]
fn the_short_examples_print_what_they_say() {
    for (name, source) in [
        ("rooms", include_str!("../../rooms.rs")),
        ("reactions", include_str!("../../reactions.rs")),
        ("stages", include_str!("../../stages.rs")),
    ] {
        assert_eq!(
            output(&mut example(name, "")),
            between(source, "```text\n", "//! ```").replace("//! ", "")
        );
    }
}

#[test]
fn the_arena_ends_alike_on_any_threads_and_instructions() {
    let battle = |options: &str, threads: &str| {
        output(
            example("arena", &format!("--units 4000 --ticks 70 {options}")).env("RAYON_NUM_THREADS", threads),
        )
    };
    let expected = battle("--single-thread --no-vector-dispatch", "1");
    assert!(between(&expected, "units, ", " deaths").parse::<u32>().unwrap() > 10);
    for (options, threads) in
        [("", "1"), ("", "2"), ("--no-vector-dispatch", "3"), ("", "8"), ("--sync-test", "2")]
    {
        assert_eq!(state(&battle(options, threads)), state(&expected), "{options} on {threads} threads");
    }
    assert_ne!(state(&battle("--seed 2", "2")), state(&expected));
}

#[test]
fn bots_win_the_dungeon_under_the_sync_test_and_their_tape_replays() {
    let tape = format!("dungeon-{}.tape", std::process::id());
    let game = |options: &str| output(&mut example("dungeon", &format!("--headless --floors 1 {options}")));
    let played = game(&format!("--sync-test --record {tape}"));
    assert!(played.starts_with("won"), "{played}");
    assert_eq!(state(&game("")), state(&played));
    assert_ne!(state(&game("--seed 2")), state(&played));
    assert_eq!(state(&output(&mut example("dungeon", &format!("replay {tape}")))), state(&played));
    assert!(error(&mut example("dungeon", &format!("--record {tape}"))).contains("exists"));
    std::fs::remove_file(Path::new(env!("CARGO_TARGET_TMPDIR")).join(tape)).unwrap();
}

/// A process that does not outlive its test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

struct Server {
    _process: Running,
    lines: Lines<BufReader<ChildStdout>>,
    address: String,
}

impl Server {
    fn start(options: &str) -> Self {
        Self::start_example("arena", &format!("--ticks 1800 {options}"))
    }

    fn start_example(name: &str, options: &str) -> Self {
        let mut child = example(name, &format!("serve --address 127.0.0.1:0 {options}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut server = Self {
            lines: BufReader::new(child.stdout.take().unwrap()).lines(),
            _process: Running(child),
            address: String::new(),
        };
        server.address = between(&server.wait_for("listening"), "on ", ";").into();
        server
    }

    fn wait_for(&mut self, start: &str) -> String {
        self.lines
            .by_ref()
            .map(Result::unwrap)
            .find(|line| line.starts_with(start))
            .expect("the server stopped first")
    }

    fn bots(&self, count: u32) -> Running {
        Running(
            example("arena", &format!("bots {count} --address {}", self.address))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }
}

#[test]
fn four_bots_play_the_dungeon_over_quic_through_loss_a_late_join_and_a_cut() {
    let tape = format!("online-{}.tape", std::process::id());
    let mut server = Server::start_example("dungeon", &format!("--ticks 500 --record {tape}"));
    let pin = between(&server.wait_for("  "), "--pin ", "\n").to_owned();
    let bot = |way: &str| {
        Running(
            example("dungeon", &format!("bots 1 {way} --pin {pin}")).stdout(Stdio::piped()).spawn().unwrap(),
        )
    };
    let (lossy, direct) =
        (Conditions::default().delay(Duration::from_millis(50)).loss(0.05), server.address.clone());
    let (relay, by_flags) = (Relay::start(&direct, lossy).unwrap(), format!("{direct} --delay 50 --loss 5"));

    let mut bots = vec![bot(&by_flags), bot(&by_flags), bot(&relay.address().to_string())];
    server.wait_for("3 in the party");
    std::thread::sleep(Duration::from_secs(2));
    // Longer than a bot waits before it reconnects.
    relay.set_conditions(lossy.loss(1.0));
    std::thread::sleep(Duration::from_secs(4));
    relay.set_conditions(lossy);
    bots.push(bot(&by_flags));
    let wrong_pin = error(&mut example("dungeon", &format!("bots 1 {direct} --pin {}", "0".repeat(64))));
    assert!(wrong_pin.contains("not the pinned one"), "{wrong_pin}");

    let log = server.lines.by_ref().map(|line| line.unwrap() + "\n").collect::<String>();
    assert!(log.contains("4 in the party") && log.matches("in the party").count() == 1, "{log}");
    assert!(log.matches("was disconnected").count() == 1 && !log.contains("with 0 monsters"), "{log}");
    for mut bot in bots {
        let report = std::io::read_to_string(bot.0.stdout.take().unwrap()).unwrap();
        assert!(
            bot.0.wait().unwrap().success()
                && report.contains(" 0 desyncs")
                && !report.contains(" 0 rollbacks"),
            "{report}"
        );
        assert_eq!(state(&report), state(&log));
    }
    assert_eq!(state(&output(&mut example("dungeon", &format!("replay {tape}")))), state(&log));
    std::fs::remove_file(Path::new(env!("CARGO_TARGET_TMPDIR")).join(tape)).unwrap();
}

#[test]
fn a_killed_server_resumes_from_its_tape() {
    let tape = format!("killed-{}.tape", std::process::id());
    let mut server = Server::start(&format!("--units 500 --record {tape}"));
    let _bots = server.bots(20);
    server.wait_for("20 players");
    let flushed = server.wait_for("20 players");
    drop(server);

    // More ticks may have reached the file after the last flush that it reported.
    let at_flush = output(&mut example(
        "arena",
        &format!("replay {tape} --seek {}", between(&flushed, "at tick ", ",")),
    ));
    assert_eq!(state(&at_flush), state(&flushed));
    let at_end = output(&mut example("arena", &format!("replay {tape}")));
    let resumed =
        output(&mut example("arena", &format!("serve --address 127.0.0.1:0 --resume {tape} --ticks 30")));
    assert!(
        at_end.contains("unfinished") && state(&resumed) == state(&at_end) && resumed.contains("\n0 players"),
        "{resumed}"
    );
    assert!(
        error(&mut example("arena", &format!("serve --address 127.0.0.1:0 --record {tape}")))
            .contains("exists")
    );
    std::fs::remove_file(Path::new(env!("CARGO_TARGET_TMPDIR")).join(tape)).unwrap();
}

#[test]
fn a_version_1_tape_of_the_arena_replays_and_resumes() {
    let tape = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/arena-v1.tape");
    assert_eq!(state(&output(example("arena", "replay").arg(tape))), "60, checksum 4bc35e3c239f257e");
    let resumed = output(example("arena", "serve --address 127.0.0.1:0 --ticks 10 --resume").arg(tape));
    assert!(resumed.contains("stopped at tick 70, checksum f48950703dd74f13"), "{resumed}");
}

#[test]
fn each_bot_sees_only_its_surroundings_and_those_that_flood_stall_or_send_garbage_are_dropped() {
    let mut server = Server::start("--units 2000 --rate 20");
    let trust = Trust::Pinned(Identity::loopback().unwrap().fingerprint());
    let connect = || quic::connect(&server.address, trust).unwrap();
    let (mut garbage, mut flood, mut stall) = (connect(), connect(), connect());
    let mut predicting = Client::new(World::new(), connect(), ClientConfig::default()).unwrap();
    // A replica's hello, and then its answer to the welcome.
    let hello = b"\x0d\0\0\0clutch\x01\0\x02\0\0\0\0\x01\0\0\0\x01";
    wait_until(|| garbage.write(b"GET / HTTP/1.1\r\n") > 0);
    [&mut flood, &mut stall].into_iter().for_each(|link| wait_until(|| link.write(hello) > 0));
    let (start, mut answers) = (Instant::now(), [Vec::new(), Vec::new()]);
    wait_until(|| {
        flood.write(&b"\x03\0\0\0\0\0\0".repeat(2000));
        predicting.update(start.elapsed()).unwrap();
        let ended = [&mut garbage, &mut flood].into_iter().zip(&mut answers);
        ended.filter_map(|(link, answer)| link.read(answer, 1 << 20).err()).count() == 2
            && predicting.state() == ClientState::Closed(CloseReason::ReplicasOnly)
    });
    let answers = answers.map(|answer| String::from_utf8_lossy(&answer).into_owned());
    assert!(answers[0].contains("the limit is") && answers[1].contains("floods"), "{answers:?}");

    let report = output(&mut example("arena", &format!("bots 3 --seconds 2 --address {}", server.address)));
    let seen: u32 = between(&report, "each saw ", " units").parse().unwrap();
    assert!(report.starts_with("3 of 3") && (20..600).contains(&seen), "{report}");
    assert!(report.contains("none beyond 20\n"), "{report}");
    ["4 players", "0 players"].into_iter().for_each(|line| _ = server.wait_for(line));
    assert!(error(&mut example("arena", "bots 1 --address 0.0.0.0:1")).contains("give the --pin"));
}

#[test]
fn two_ggrs_peers_roll_back_hundreds_of_times_and_agree() {
    let report = output(&mut example("rollback", ""));
    let peers: Vec<_> = report.lines().take(2).collect();
    assert_eq!(between(peers[0], "checksum", "\n"), between(peers[1], "checksum", "\n"));
    assert!(
        peers.iter().all(|peer| between(peer, ": ", " rollbacks").parse::<u32>().unwrap() >= 200),
        "{report}"
    );
    assert!(
        report.contains("after 2000 frames")
            && report.contains("replays exactly")
            && !report.contains(" 0 repeats")
    );
}

#[test]
fn the_ggrs_peer_with_the_faster_clock_waits_for_the_other() {
    for (drift, faster) in [(20, 0), (-20, 1)] {
        // ggrs compares the clocks five times a second, so the frames must not rush by.
        let options = format!("--drift {drift} --frames 1000 --pause 4000 --delay 2 --loss 0");
        let report = output(&mut example("rollback", &options));
        let waited =
            |peer| between(report.lines().nth(peer).unwrap(), "waited ", " ").parse::<u32>().unwrap();
        // It gains 20 frames in all. If it never waited, it would lead by about 4.
        assert!(waited(faster) >= waited(1 - faster) + 10, "{report}");
        assert!(between(&report, "led by ", " ").parse::<f64>().unwrap().abs() < 3.3, "{report}");
    }
}

#[test]
fn a_fault_planted_in_one_peer_is_reported() {
    assert!(error(&mut example("rollback", "--fault 95")).contains("found a desync by frame 1"));
}

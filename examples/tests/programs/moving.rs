//! Moves a running dungeon from one server process to another, over QUIC.

use std::fs;

use crate::party::Party;
use crate::process::{Folder, Process, wait_until};
use crate::{example, state};

fn serve(folder: &Folder, options: &str) -> Process {
    let mut command = example("dungeon", &format!("serve --address 127.0.0.1:0 {options}"));
    command.current_dir(&folder.0);
    Process::start(command)
}

#[test]
fn a_dungeon_moves_between_two_processes_and_each_command_runs_once() {
    let folder = Folder::new("moving");
    let made = rcgen::generate_simple_self_signed(["dungeon".to_owned()]).unwrap();
    fs::write(folder.0.join("chain.pem"), made.cert.pem()).unwrap();
    fs::write(folder.0.join("key.pem"), made.signing_key.serialize_pem()).unwrap();
    let both = "--chain chain.pem --key key.pem";

    let mut new = serve(&folder, &format!("{both} --resume match --record new.tape"));
    let (there, _) = new.invitation();
    let mut old = serve(&folder, &format!("{both} --hand-over match --redirect {there} --record old.tape"));
    let (here, pin) = old.invitation();

    let mut party = Party::join(3, &here, pin);
    old.terminate();
    party.play_on(&there);
    party.settle();
    new.terminate();
    party.play_out();

    assert_eq!(state(&old.finish().unwrap()), state(&new.finish().unwrap()));
    assert_eq!(folder.files(), ["chain.pem", "key.pem", "new.tape", "old.tape"]);
    party.audit(&["old.tape", "new.tape"].map(|name| folder.0.join(name)));
}

#[test]
fn bots_follow_a_dungeon_whose_handover_could_not_be_written_at_first() {
    let folder = Folder::new("following");
    let mut new = serve(&folder, "--resume late/match --ticks 50");
    let (there, _) = new.invitation();
    let mut old = serve(&folder, &format!("--hand-over late/match --redirect {there} --ticks 1"));
    let (here, pin) = old.invitation();
    wait_until(|| old.has_said("cannot hand over"));

    // The game has gone on, or nobody could join it.
    let mut bots = Process::start(example("dungeon", &format!("bots 2 {here} --pin {pin} --delay 5")));
    wait_until(|| old.has_said("2 in the party"));
    fs::create_dir(folder.0.join("late")).unwrap();
    old.finish().unwrap();

    let (log, report) = (new.finish().unwrap(), bots.finish().unwrap());
    let last = state(log.lines().last().unwrap());
    assert_eq!(report.matches(&format!("0 desyncs\nverified at tick {last}")).count(), 2, "{report}{log}");
    assert_eq!(log.matches("in the party").count(), 1, "{log}");
}

#[test]
fn a_file_that_is_no_handover_is_refused_and_kept() {
    let folder = Folder::new("refusing");
    fs::write(folder.0.join("notes"), "not a game").unwrap();
    let error = serve(&folder, "--resume notes").finish().unwrap_err();
    assert!(error.contains("notes: this is not a handover file"), "{error}");
    assert_eq!(folder.files(), ["notes"]);
}

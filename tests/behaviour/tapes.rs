//! Recording and replaying.

use std::io::{self, Read, Write};

use clutch_tests::files::{tape_of, tape_records};

use crate::*;

#[system]
fn score<const CHEAT_AT: u64>(
    fire: CommandBatch<Fire>,
    score: &mut Score,
    tick: Tick,
) -> Result<(), &'static str> {
    score.0 += fire.iter().map(|command| command.value.0).sum::<u32>() + u32::from(tick.get() == CHEAT_AT);
    if tick.get() == 4 { Err("a failure that replays") } else { Ok(()) }
}

fn game<const CHEAT_AT: u64>() -> World {
    let mut world = world_with([Schedule::new(Update, score::<CHEAT_AT>)]);
    world.insert_resource(Score(0));
    world
}

fn input(tick: u64) -> TickInput {
    let mut input = TickInput::new();
    input.join(SessionId::new(1));
    input.push(SessionId::new(1), Fire(tick as u32));
    input
}

/// Ticks 2 to 12, with keyframes.
pub fn record<W: Write>(writer: W) -> Result<W, clutch::Error> {
    let mut world = game::<99>();
    (0..2).for_each(|_| tick(&mut world));
    let mut recorder = Recorder::new(writer, &mut world)?;
    recorder.set_keyframe_interval(4);
    for tick in 2..12 {
        assert_eq!(
            recorder.tick(&mut world, &input(tick)).is_err() || tick == 4,
            tick == 4 || recorder.flush().is_err()
        );
    }
    recorder.finish()
}

#[test]
fn a_tape_verifies_seeks_and_gives_its_input() {
    let (tape, mut world) = (Tape::read(&record(Vec::new()).unwrap()[..]).unwrap(), game::<99>());
    assert_eq!((tape.len(), tape.ticks(), tape.is_finished()), (10, 2..12, true));
    tape.verify(&mut world).unwrap();
    for tick in [7, 2, 12, 6] {
        tape.seek(&mut world, tick).unwrap();
        assert_eq!(
            (world.current_tick(), world.resource().ok()),
            (tick, Some(&Score((2..tick as u32).sum())))
        );
    }
    let mut input = tape.input(6).unwrap();
    world.tick(&input).unwrap();
    assert_eq!(world.checksum().unwrap(), tape.checksum(6).unwrap());
    input.push(SessionId::new(1), Fire(0));
    assert!(
        input
            .batch::<Fire>()
            .iter()
            .map(|command| (command.seq, command.value))
            .eq([(0, Fire(6)), (1, Fire(0))])
    );
    [1, 13].into_iter().for_each(|tick| assert_refused(tape.seek(&mut world, tick), &["2..12"]));
    assert_refused(tape.input(12), &["2..12"]);
}

#[test]
fn verifying_stops_just_after_the_first_tick_that_differs() {
    let (tape, mut world) = (Tape::read(&record(Vec::new()).unwrap()[..]).unwrap(), game::<7>());
    assert_refused(tape.verify(&mut world), &["tick 7", "resource `Score`"]);
    assert_eq!(world.current_tick(), 8);
    assert_refused(tape.seek(&mut world, 9), &["tick 7"]);
    assert_refused(tape.verify(&mut World::new()), &["tick 2", "no place for", "system `score`"]);
}

#[test]
fn confirmed_ticks_can_be_appended() {
    let mut world = game::<99>();
    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    for tick in 0..3 {
        world.tick(&input(tick)).unwrap();
        recorder.append(&input(tick), world.checksum().unwrap()).unwrap();
    }
    tick(&mut world);
    assert_refused(recorder.tick(&mut world, &input(4)), &["tick 3", "tick 4"]);
    let tape = Tape::read(&recorder.finish().unwrap()[..]).unwrap();
    tape.verify(&mut game::<99>()).unwrap();
    assert_refused(tape.verify(&mut game::<1>()), &["tick 1"]);
}

#[test]
fn a_command_that_cannot_be_recorded_stops_the_tick_before_it_runs() {
    #[derive(Input, Clone)]
    struct Opaque;
    let (mut world, mut input) = (game::<99>(), input(0));
    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    input.push(SessionId::new(1), Opaque);
    assert_refused(recorder.tick(&mut world, &input), &["Opaque", "`Serialize`"]);
    assert_eq!(world.current_tick(), 0);
}

#[test]
fn a_tape_cut_anywhere_plays_up_to_its_last_whole_tick() {
    let (bytes, mut lengths) = (record(Vec::new()).unwrap(), Vec::new());
    for cut in 0..bytes.len() {
        match Tape::read(&bytes[..cut]) {
            Err(error) => assert!(lengths.is_empty() && error.to_string().contains("truncated"), "{error}"),
            Ok(tape) if lengths.last() != Some(&tape.len()) => {
                tape.verify(&mut game::<99>()).unwrap();
                lengths.push(tape.len());
            }
            Ok(tape) => assert!(!tape.is_finished()),
        }
    }
    assert!(lengths.into_iter().eq(0..=10));
}

/// How many ticks a tape holds and whether it is finished, or why it is refused.
fn outline(reader: impl Read) -> Result<(usize, bool), String> {
    Tape::read(reader).map(|tape| (tape.len(), tape.is_finished())).map_err(|error| error.to_string())
}

/// Gives an error of its kind at each read.
struct Failing(io::ErrorKind);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.into())
    }
}

#[test]
fn a_tape_that_turns_to_zeros_anywhere_was_cut_short_there() {
    let bytes = record(Vec::new()).unwrap();
    for cut in (1..=bytes.len()).step_by(if cfg!(miri) { 97 } else { 1 }) {
        for zeros in [1, 13, bytes.len() - cut, 20_000] {
            // Zeros that the tape had there anyway are as good as data.
            let kept = cut + bytes[cut..].iter().take(zeros).take_while(|&&byte| byte == 0).count();
            let padded = bytes[..cut].chain(io::repeat(0).take(zeros as u64));
            assert_eq!(outline(padded), outline(&bytes[..kept]), "{zeros} zeros at {cut}");
        }
    }
    let tape = Tape::read(bytes[..bytes.len() - 60].chain(&[0; 4096][..])).unwrap();
    tape.verify(&mut game::<99>()).unwrap();
}

#[test]
fn a_tape_whose_reader_ends_early_was_cut_short_there() {
    let bytes = record(Vec::new()).unwrap();
    for cut in (0..=bytes.len()).step_by(if cfg!(miri) { 97 } else { 1 }) {
        let early = bytes[..cut].chain(Failing(io::ErrorKind::UnexpectedEof));
        assert_eq!(outline(early), outline(&bytes[..cut]), "at {cut}");
        assert_refused(
            outline(bytes[..cut].chain(Failing(io::ErrorKind::InvalidData))),
            &["input or output"],
        );
    }
}

#[test]
fn zeros_excuse_no_damage_before_them_and_no_data_after_them() {
    let bytes = record(Vec::new()).unwrap();
    for at in (16..bytes.len() - 8).step_by(if cfg!(miri) { 97 } else { 1 }) {
        let mut damaged = [&bytes[..], &[0; 100]].concat();
        damaged[at] ^= 1 << (at % 8);
        assert_refused(outline(&damaged[..]), &["corrupt"]);
        assert_refused(outline(&[&bytes[..at], &[0; 20_000], &[1]].concat()[..]), &["corrupt"]);
    }
    assert_refused(outline(io::repeat(0)), &["not a clutch tape"]);
}

#[test]
fn records_of_unknown_kinds_are_skipped() {
    let bytes = record(Vec::new()).unwrap();
    let padded = tape_of(tape_records(&bytes).into_iter().flat_map(|record| [(200, &b"later"[..]), record]));
    Tape::read(&padded[..]).unwrap().verify(&mut game::<99>()).unwrap();
}

#[test]
fn a_failing_writer_never_leaves_a_tape_that_claims_to_be_whole() {
    /// Fails once, after `room` bytes, and then works again.
    struct Flaky<'a>(&'a mut Vec<u8>, Option<usize>);
    impl Write for Flaky<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            if self.1.take_if(|room| *room == self.0.len()).is_some() {
                return Err(io::Error::other("disk full"));
            }
            self.0.write(&bytes[..bytes.len().min(self.1.map_or(usize::MAX, |room| room - self.0.len()))])
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    for room in (0..record(Vec::new()).unwrap().len()).step_by(37) {
        let mut written = Vec::new();
        assert!(record(Flaky(&mut written, Some(room))).is_err());
        assert!(
            Tape::read(&written[..])
                .map_or(true, |tape| !tape.is_finished() && tape.verify(&mut game::<99>()).is_ok())
        );
    }
    assert_refused(World::new().save(Flaky(&mut Vec::new(), Some(9))), &["disk full"]);
}

#[test]
fn a_replay_that_differs_says_if_the_set_up_does() {
    let tape = Tape::read(&record(Vec::new()).unwrap()[..]).unwrap();
    assert_refused(tape.verify(&mut game::<5>()), &["tick 5", "another set-up"]);
    assert_refused(tape.seek(&mut game::<7>(), 9), &["tick 7", "the keyframe of tick 6"]);
}

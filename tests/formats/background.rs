//! Recording on a thread of its own.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use serde::{Deserialize, Serializer};

use crate::*;

/// A file, which holds only what has been flushed. It fails once it is asked to take more than `room`.
#[derive(Default)]
struct Disk {
    buffered: Vec<u8>,
    flushed: Arc<Mutex<Vec<u8>>>,
    room: Option<usize>,
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(room) = &mut self.room {
            *room = room.checked_sub(bytes.len()).ok_or_else(|| io::Error::other("disk full"))?;
        }
        self.buffered.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.flushed.lock().unwrap().append(&mut self.buffered);
        Ok(())
    }
}

fn read(file: &Mutex<Vec<u8>>) -> Tape {
    Tape::read(&file.lock().unwrap()[..]).unwrap()
}

fn run<W: Write + Send + 'static>(
    recorder: &mut BackgroundRecorder<W>,
    world: &mut World,
    ticks: u64,
) -> Result<(), clutch::Error> {
    (0..ticks).try_for_each(|_| recorder.tick(world, &TickInput::new()))
}

#[test]
fn it_writes_the_bytes_that_a_recorder_does() {
    /// Its set-up has no hash map, whose order would differ between two worlds.
    #[system]
    fn grow(commands: Commands, tick: Tick) -> Result<(), &'static str> {
        commands.spawn(Holds(tick.get()));
        if tick.get() % 7 == 6 { Err("a failure that is recorded") } else { Ok(()) }
    }
    let [mut a, mut b] = [(); 2].map(|()| {
        let mut world = World::new();
        world.add_schedule(Schedule::new(Update, grow)).unwrap();
        world
    });
    let mut plain = Recorder::new(Vec::new(), &mut a).unwrap();
    let mut background = BackgroundRecorder::new(Vec::new(), &mut b).unwrap();
    for tick in 0..60 {
        let input = awkward::input(tick);
        plain.set_keyframe_interval(tick / 10);
        background.set_keyframe_interval(tick / 10);
        assert_eq!(plain.tick(&mut a, &input).is_ok(), background.tick(&mut b, &input).is_ok());
    }
    plain.keyframe(&mut a).and(background.keyframe(&mut b)).unwrap();
    plain.append(&awkward::input(60), 7).and(background.append(&awkward::input(60), 7)).unwrap();
    assert_refused(background.tick(&mut b, &TickInput::new()), &["tick 61", "tick 60"]);
    assert!(plain.finish().unwrap() == background.finish().unwrap());
}

#[test]
fn ticks_go_on_while_a_keyframe_is_encoded_and_a_crash_loses_only_those() {
    static GATE: Mutex<()> = Mutex::new(());
    static CALLERS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

    #[derive(Resource, Clone, Deserialize)]
    struct Slow;
    impl Serialize for Slow {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            CALLERS.lock().unwrap().push(thread::current().id());
            if thread::current().name() == Some("clutch recorder") {
                drop(GATE.lock());
            }
            serializer.serialize_unit()
        }
    }

    let (mut world, disk) = (World::new(), Disk::default());
    let file = Arc::clone(&disk.flushed);
    world.insert_resource(Slow);
    let mut recorder = BackgroundRecorder::new(disk, &mut world).unwrap();
    recorder.set_keyframe_interval(10);
    CALLERS.lock().unwrap().clear();

    let closed = GATE.lock();
    run(&mut recorder, &mut world, 19).unwrap();
    while CALLERS.lock().unwrap().is_empty() {
        thread::yield_now();
    }
    assert_eq!((recorder.flushed(), read(&file).ticks()), (10, 0..10));
    drop(closed);

    recorder.flush().unwrap();
    assert_eq!((recorder.flushed(), read(&file).ticks()), (19, 0..19));
    run(&mut recorder, &mut world, 5).unwrap();
    drop(recorder);
    assert_eq!((read(&file).ticks(), read(&file).is_finished()), (0..24, false));
    assert!(!CALLERS.lock().unwrap().contains(&thread::current().id()));
}

#[test]
fn a_failing_writer_is_reported_once_and_breaks_off_the_tape() {
    let (mut world, disk) = (World::new(), Disk { room: Some(2000), ..Disk::default() });
    let file = Arc::clone(&disk.flushed);
    let mut recorder = BackgroundRecorder::new(disk, &mut world).unwrap();
    run(&mut recorder, &mut world, 3).and_then(|()| recorder.flush()).unwrap();
    assert_refused(run(&mut recorder, &mut world, 100).and_then(|()| recorder.flush()), &["disk full"]);

    let tick = world.current_tick();
    assert_refused(run(&mut recorder, &mut world, 1), &["start a new tape"]);
    assert_eq!((world.current_tick(), recorder.flushed()), (tick, read(&file).ticks().end));
    assert_refused(recorder.finish(), &["start a new tape"]);
    assert!(!read(&file).is_finished());
    read(&file).verify(&mut World::new()).unwrap();
}

#[test]
fn a_keyframe_that_would_not_load_is_reported_and_left_out() {
    data! { #[derive(Resource)] struct Lopsided(#[serde(skip_deserializing)] u8, u8); }
    #[system]
    fn spoil(commands: Commands) {
        commands.insert_resource(Lopsided(1, 2));
    }
    let new_world = || {
        let mut world = World::new();
        world.add_schedule(Schedule::new(Update, spoil)).unwrap();
        world
    };
    let mut world = new_world();
    let mut recorder = BackgroundRecorder::new(Vec::new(), &mut world).unwrap();
    run(&mut recorder, &mut world, 2).unwrap();
    recorder.keyframe(&mut world).unwrap();
    assert_refused(recorder.flush(), &["Lopsided", "could not be read back"]);
    run(&mut recorder, &mut world, 2).unwrap();
    Tape::read(&recorder.finish().unwrap()[..]).unwrap().seek(&mut new_world(), 4).unwrap();
}

#[test]
fn state_that_cannot_be_copied_is_refused_at_the_start() {
    #[derive(Resource, Serialize)]
    struct Unique;
    let mut world = World::new();
    world.insert_resource(Unique);
    assert_refused(BackgroundRecorder::new(Vec::new(), &mut world), &["Unique", "`Clone`"]);
}

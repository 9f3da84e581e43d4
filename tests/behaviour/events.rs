//! Each reader sees each event once.

use clutch_tests::for_each_seed;
use clutch_tests::token::{self, Token};

use crate::*;

#[system]
fn write(mut pings: EventWriter<Ping>, tick: Tick) {
    pings.send(Ping(tick.get() as u32));
}

#[system]
fn read(mut pings: EventReader<Ping>, log: &mut Log) {
    log.add((pings.missed(), Vec::from_iter(pings.read().map(|ping| ping.0))));
}

#[test]
fn a_reader_that_runs_less_often_than_the_writer_sees_each_event_once() {
    #[system]
    fn every_third(tick: Tick) -> bool {
        tick.get() % 3 == 2
    }
    let mut world = world_with([Schedule::new(Update, (read.run_if(every_third), write))]);
    world.send(Ping(99));
    (0..9).for_each(|_| tick(&mut world));
    assert_eq!(take_log(&mut world), "(0, [99, 0, 1]) (0, [2, 3, 4]) (0, [5, 6, 7])");
    assert!(world.events::<Ping>().eq(&[Ping(8)]));
}

#[test]
fn past_the_backlog_a_reader_is_told_how_many_it_lost() {
    let mut world = world_with([Schedule::new(Update, write), Schedule::new("read", read)]);
    world.set_event_backlog(2);
    (0..10).for_each(|_| tick(&mut world));
    world.run_stage("read").unwrap();
    (0..5).for_each(|number| world.send(Ping(number)));
    world.run_stage("read").unwrap();
    assert_eq!(take_log(&mut world), "(7, [7, 8, 9]) (0, [0, 1, 2, 3, 4])", "the latest burst is kept whole");
}

#[test]
fn events_that_nobody_reads_do_not_pile_up() {
    #[derive(Event)]
    struct Noise(#[expect(dead_code)] Token);
    #[system]
    fn shout(mut noise: EventWriter<Noise>) {
        noise.send(Noise(Token::default()));
    }
    let mut world = world_with([Schedule::new(Update, shout)]);
    (0..50).for_each(|_| tick(&mut world));
    assert_eq!(token::alive(), 1);
    world.set_event_backlog(5);
    (0..50).for_each(|_| world.run_stage(Update).unwrap());
    assert_eq!(token::alive(), 7);
}

#[test]
fn a_transient_reader_misses_nothing_when_branches_are_switched() {
    let mut world = world_with([Schedule::new("read", read).transient()]);
    let start = world.snapshot().unwrap();
    world.send(Ping(1));
    let branch = world.snapshot().unwrap();
    world.restore(&start).unwrap();
    world.send(Ping(2));
    world.run_stage("read").unwrap();
    world.restore(&branch).unwrap();
    world.run_stage("read").unwrap();
    assert_eq!(take_log(&mut world), "(0, [2]) (0, [1])");
}

/// The same six events, in one burst or in two. The backlog keeps only the latest burst whole.
#[test]
fn worlds_whose_backlogs_will_drop_different_events_differ() {
    let [mut a, mut b] = [[6, 0], [3, 3]].map(|[first, second]| {
        let mut world = world_with([Schedule::new("read", read)]);
        world.set_event_backlog(2);
        (0..first).for_each(|_| world.send(Ping(0)));
        tick(&mut world);
        (0..second).for_each(|_| world.send(Ping(0)));
        world
    });
    assert_ne!(a.checksum().unwrap(), b.checksum().unwrap());
    assert_says(a.snapshot().unwrap().diff(&b.snapshot().unwrap()), &["Ping", "drops next: 4 != 1"]);
    let logs = [&mut a, &mut b].map(|world| {
        world.run_stage("read").unwrap();
        take_log(world)
    });
    assert_ne!(logs[0], logs[1]);
}

/// One world keeps its digests through sends, reads and restores, and a new one works them out afresh.
#[test]
fn the_checksum_of_a_backlog_does_not_depend_on_earlier_checksums() {
    #[derive(Event, Clone, Serialize)]
    struct Chat(String);
    #[system]
    fn listen(mut chat: EventReader<Chat>, mut pings: EventReader<Ping>) {
        chat.read().for_each(drop);
        pings.read().for_each(drop);
    }
    for_each_seed(8, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let new_world = || {
            let mut world = world_with([Schedule::new("read", listen)]);
            world.set_event_backlog([3, 300, 900, 1 << 20][seed as usize % 4]);
            world
        };
        let mut world = new_world();
        let mut ring = [(); 4].map(|()| world.snapshot().unwrap());
        for _ in 0..300 {
            match rng.u32(..100) {
                0 => world.run_stage("read").unwrap(),
                1..6 => world.restore(&ring[rng.usize(..4)]).unwrap(),
                6..30 => world.snapshot_into(&mut ring[rng.usize(..4)]).unwrap(),
                30..60 => tick(&mut world),
                60..80 => (0..rng.u32(..80)).for_each(|_| world.send(Ping(rng.u32(..)))),
                _ => (0..rng.u32(..80)).for_each(|_| world.send(Chat(rng.u8(..).to_string()))),
            }
            if rng.bool() {
                let mut afresh = new_world();
                afresh.restore(&world.snapshot().unwrap()).unwrap();
                assert_eq!(world.checksum().unwrap(), afresh.checksum().unwrap());
            }
        }
    });
}

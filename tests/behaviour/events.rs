//! Each reader sees each event once.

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

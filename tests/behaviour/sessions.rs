//! Client commands, from an inbox or by hand.

use std::collections::BTreeMap;

use clutch_tests::for_each_seed;

use crate::*;

#[system]
fn attend(sessions: Sessions, fire: CommandBatch<Fire>, log: &mut Log) {
    log.add((
        [sessions.joined().collect::<Vec<_>>(), sessions.iter().collect(), sessions.left().collect()],
        fire.len(),
    ));
}

fn commands<T: Copy>(batch: CommandBatch<T>) -> Vec<(u32, u64, T)> {
    batch.iter().map(|command| (command.session.slot(), command.seq, command.value)).collect()
}

#[test]
fn a_batch_goes_by_session_then_arrival_and_a_full_session_crowds_out_nobody() {
    let (inbox, mut input) = (Inbox::new(), TickInput::new());
    let [mut a, mut b] = [(); 2].map(|()| inbox.connect().unwrap());
    (0..3).for_each(|number| assert_eq!(b.send(Fire(number)).unwrap(), u64::from(number)));
    let refused = b.send(Fire(9)).unwrap_err();
    assert_says(&refused, &["Fire", "1s0", "3"]);
    assert_eq!(refused.into_inner(), Fire(9));
    (0..100).for_each(|number| _ = b.send(Steer(number)).unwrap());
    a.send_at(7, Fire(5)).unwrap();
    inbox.drain(&mut input);
    assert_eq!(commands(input.batch()), [(0, 0, Fire(5)), (1, 0, Fire(0)), (1, 1, Fire(1)), (1, 2, Fire(2))]);
    assert_eq!(commands(input.clone().batch()), [(1, 102, Steer(99))]);
    assert_eq!(input.batch::<Fire>().latest(a.id()).unwrap().client_tick, Some(7));
    assert!(input.batch::<Fire>().for_session(a.id()).for_session(b.id()).is_empty());

    inbox.set_command_limit(1);
    assert!(b.send(Fire(0)).is_ok() && b.send(Fire(0)).is_err() && b.send(Steer(0)).is_ok());
    inbox.drain(&mut input);
    assert_eq!(commands(input.batch()), [(1, 103, Fire(0))]);
}

#[test]
fn joins_and_leaves_frame_the_commands_and_a_reused_slot_is_a_new_session() {
    let (mut world, inbox, mut input) =
        (world_with([Schedule::new(Update, attend)]), Inbox::new(), TickInput::new());
    inbox.set_session_limit(1);
    let old = inbox.connect_with(Fire(1)).unwrap().id();
    assert_refused(inbox.connect(), &["full", "set_session_limit"]);
    inbox.drain(&mut input);
    world.tick(&input).unwrap();
    let new = inbox.connect_with(Fire(2)).unwrap();
    inbox.drain(&mut input);
    world.tick(&input).unwrap();
    assert!(input.batch::<Fire>().latest(old).is_none() && new.id().slot() == old.slot());
    world.run_stage(Update).unwrap();
    assert_eq!(
        take_log(&mut world),
        "([[0s0], [0s0], [0s0]], 1) ([[0s1], [0s1], []], 1) ([[], [0s1], []], 0)"
    );

    let save = saved(&mut world);
    world.load_exact(&save[..]).unwrap();
    let resumed = Inbox::resume(&world);
    let _session = resumed.connect().unwrap();
    resumed.drain(&mut input);
    world.tick(&input).unwrap();
    assert_eq!(take_log(&mut world), "([[0s2], [0s1, 0s2], [0s1]], 0)");
}

#[test]
fn by_hand_repeats_do_nothing_and_a_stranger_is_refused_before_any_change() {
    let (mut world, mut input, [a, b]) =
        (world_with([Schedule::new(Update, attend)]), TickInput::new(), [4, u32::MAX].map(SessionId::new));
    [a, a].into_iter().for_each(|session| input.join(session));
    input.leave(b);
    (0..2).for_each(|_| world.tick(&input).unwrap());
    assert_eq!(take_log(&mut world), "([[4s0], [4s0], []], 0) ([[], [4s0], []], 0)");
    let before = world.checksum().unwrap();
    input.push(b, Fire(0));
    assert_refused(world.tick(&input), &["4294967295s0", "Fire", "join"]);
    assert_eq!(world.checksum().unwrap(), before);
}

#[test]
fn pushes_in_any_order_come_out_sorted_numbered_and_coalesced() {
    let mut input = TickInput::new();
    for_each_seed(100, |seed| {
        let (mut rng, mut counts, mut fired, mut steered) =
            (fastrand::Rng::with_seed(seed), [0; 6], Vec::new(), BTreeMap::new());
        input.clear();
        for number in 0..rng.u32(..30) {
            let slot = rng.u32(..6);
            let seq = counts[slot as usize];
            counts[slot as usize] += 1;
            if rng.bool() {
                input.push(SessionId::new(slot), Fire(number));
                fired.push((slot, seq, Fire(number)));
            } else {
                input.push(SessionId::new(slot), Steer(number));
                steered.insert(slot, (slot, seq, Steer(number)));
            }
        }
        fired.sort_by_key(|command| command.0);
        assert_eq!(
            (commands(input.batch()), commands(input.batch())),
            (fired.clone(), Vec::from_iter(steered.into_values()))
        );
        assert_eq!(
            Vec::from_iter((0..7).flat_map(|slot| commands(input.batch().for_session(SessionId::new(slot))))),
            fired
        );
    });
}

#[test]
fn sixty_five_thousand_sessions_fit_by_default() {
    let (mut world, inbox, mut input) = (World::new(), Inbox::new(), TickInput::new());
    let sessions: Vec<_> =
        (0..many(65_000)).map(|number| inbox.connect_with(Fire(number)).unwrap()).collect();
    inbox.drain(&mut input);
    world.tick(&input).unwrap();
    assert!(sessions.iter().all(|session| input.batch::<Fire>().latest(session.id()).unwrap().value.0 == session.id().slot()));
}

#[test]
fn with_eight_threads_sending_every_accepted_command_arrives_once_in_order() {
    #[derive(Resource, Default)]
    struct Received(BTreeMap<SessionId, Vec<(u64, u32)>>);
    #[system]
    fn receive(batch: CommandBatch<Fire>, received: &mut Received) {
        batch.iter().for_each(|command| {
            received.0.entry(command.session).or_default().push((command.seq, command.value.0))
        });
    }
    let (mut world, inbox, mut input) =
        (world_with([Schedule::new(Update, receive)]), Inbox::new(), TickInput::new());
    world.insert_resource(Received::default());
    // With these, the senders' slots lie on both sides of the 64th.
    let _idle: Vec<_> = (0..60).map(|_| inbox.connect().unwrap()).collect();
    let client = |inbox: Inbox| {
        let visit = |_| {
            let mut session = inbox.connect().unwrap();
            let attempts = (0..many(1000)).inspect(|_| std::thread::yield_now());
            let accepted: Vec<_> =
                attempts.filter_map(|number| Some((session.send(Fire(number)).ok()?, number))).collect();
            (session.id(), accepted)
        };
        (0..5).map(visit).collect::<Vec<_>>()
    };
    let threads: Vec<_> = std::iter::repeat_n(inbox.clone(), 8)
        .map(|inbox| std::thread::spawn(move || client(inbox)))
        .collect();
    let mut running = true;
    while running {
        running = threads.iter().any(|thread| !thread.is_finished());
        inbox.drain(&mut input);
        world.tick(&input).unwrap();
    }
    let sent: BTreeMap<_, _> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
    assert!(sent.len() == 40 && sent == world.resource::<Received>().unwrap().0);
}

#[test]
fn an_inbox_that_keeps_sessions_has_only_the_others_leave_and_issues_no_id_again() {
    let (inbox, mut world, mut input) = (Inbox::new(), World::new(), TickInput::new());
    let old = Vec::from_iter((0..4).map(|_| inbox.connect().unwrap()));
    inbox.drain(&mut input);
    world.tick(&input).unwrap();
    let (ids, pending) = (Vec::from_iter(old.iter().map(Session::id)), inbox.connect().unwrap());

    let (inbox, mut kept) = Inbox::resume_keeping(&world, &[pending.id(), ids[2]]).unwrap();
    let new = Vec::from_iter((0..5).map(|_| inbox.connect().unwrap()));
    inbox.drain(&mut input);
    assert!(input.leaves().eq([ids[0], ids[1], ids[3]]) && input.joins().count() == 6);
    world.tick(&input).unwrap();
    assert!(world.sessions().len() == 7 && new.iter().all(|new| !ids.contains(&new.id())));
    kept.pop();
    inbox.drain(&mut input);
    assert!(input.leaves().eq([ids[2]]));

    for impossible in [&[ids[1], SessionId::with_generation(1, 5)][..], &[SessionId::new(u32::MAX)]] {
        assert!(Inbox::resume_keeping(&world, impossible).is_err());
    }
}

//! The bodies of the fuzz targets, kept here so that ordinary tests run them too.
//!
//! The file targets mend every checksum, so that the fuzzer's bytes reach what lies behind them.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

use crate::files::{input_body, save_body, seal_input, seal_save, tape_of_version, tape_records};
use crate::model::{Dice, Driver, Op, new_world};
use crate::{net, token};

#[derive(Input, Clone, Serialize, Deserialize)]
struct Order(Option<String>, Vec<i16>);

type Target = fn(&[u8]);

/// The name and the body of each.
pub const TARGETS: [(&str, Target); 7] = [
    ("load", load),
    ("tape", tape),
    ("operations", operations),
    ("input", input),
    ("net_server", net::fuzzing::server),
    ("net_client", net::fuzzing::client),
    ("net_replica", net::fuzzing::replica),
];

/// Loads `body` as a save of each version. A refusal must change nothing, and a success must give a
/// working world.
pub fn load(body: &[u8]) {
    let mut world = new_world();
    world.spawn(String::from("before"));
    let before = world.checksum().expect("it has a checksum");
    let files = [body, &seal_save(1, body), &seal_save(2, body)];
    files.into_iter().for_each(load_exact);
    if files.into_iter().all(|file| world.load(file).is_err()) {
        return assert_eq!(world.checksum().expect("it has a checksum"), before);
    }
    let (snapshot, checksum) =
        (world.snapshot().expect("it can be copied"), world.checksum().expect("it has a checksum"));
    let entities: Vec<_> = world.query::<Entity>().iter().collect();
    assert!(
        entities.len() == world.len()
            && entities.iter().all(|&entity| world.scope(entity).is_ok_and(|scope| !scope.is_empty()))
    );
    world.tick(&TickInput::new()).and_then(|()| world.run_stage("observe")).expect("it runs");
    let spawned = world.spawn_batch([(); 3]);
    entities.into_iter().chain(spawned).for_each(|entity| _ = world.despawn(entity));
    world.apply().expect("the hooks' commands are skipped");
    world.restore(&snapshot).expect("it can be restored");
    assert_eq!(world.checksum().expect("it has a checksum"), checksum);
    let mut save = Vec::new();
    world.save(&mut save).expect("it can be saved");
    assert!(world.load(&save[..]).expect("its own save loads").exact());
}

/// A refusal must change nothing, and a success must be an exact load.
fn load_exact(file: &[u8]) {
    let mut world = new_world();
    let before = world.checksum().expect("it has a checksum");
    match world.load_exact(file) {
        Ok(()) => assert!(world.load(file).expect("it has just loaded").exact()),
        Err(_) => assert_eq!(world.checksum().expect("it has a checksum"), before),
    }
}

fn tape_world() -> World {
    #[system]
    fn obey(orders: CommandBatch<Order>, commands: Commands) {
        commands.spawn_batch(orders.iter().filter_map(|order| orders.latest(order.session)?.value.0.clone()));
    }
    let mut world = new_world();
    world.register_component::<String>();
    world.add_schedule(Schedule::new(PreUpdate, obey)).expect("a valid schedule");
    world
}

/// The records of the tape target's input: each a kind, two bytes of length and a payload.
pub(crate) fn split_records(mut bytes: &[u8]) -> Vec<(u8, &[u8])> {
    let mut records = Vec::new();
    while let Some((&[kind, low, high], rest)) = bytes.split_first_chunk() {
        let payload;
        (payload, bytes) = rest.split_at(rest.len().min(u16::from_le_bytes([low, high]).into()));
        records.push((kind, payload));
    }
    records
}

pub(crate) fn join_records<'a>(records: impl IntoIterator<Item = (u8, &'a [u8])>) -> Vec<u8> {
    let record =
        |(kind, payload): (u8, &[u8])| [&[kind][..], &(payload.len() as u16).to_le_bytes(), payload].concat();
    records.into_iter().flat_map(record).collect()
}

/// Reads and plays a tape of each version, of the records in `bytes`.
pub fn tape(bytes: &[u8]) {
    let _ = Tape::read(bytes);
    [1, 2].into_iter().for_each(|version| play(version, bytes));
}

fn play(version: u32, bytes: &[u8]) {
    let seal =
        |(kind, payload)| (kind, if kind == 1 { seal_save(version, payload) } else { payload.to_vec() });
    let records: Vec<_> = split_records(bytes).into_iter().map(seal).collect();
    let Ok(tape) = Tape::read(
        &tape_of_version(version, records.iter().map(|(kind, payload)| (*kind, &payload[..])))[..],
    ) else {
        return;
    };
    let mut world = tape_world();
    if tape.verify(&mut world).and_then(|()| tape.seek(&mut world, tape.ticks().end)).is_ok() {
        assert_eq!(world.current_tick(), tape.ticks().end);
    }
    for tick in tape.ticks() {
        let input = tape.input(tick).expect("it was checked when it was read");
        assert_eq!(input.batch::<Order>().iter().count(), input.clone().batch::<Order>().len());
        let _ = world.tick(&input);
    }
}

/// A command that nests without end, and of which a session keeps only the latest.
#[derive(Input, Clone, Serialize, Deserialize)]
#[input(latest_per_session)]
enum Plan {
    Wait,
    Go { to: (f32, u128) },
    All(Vec<Plan>),
    Mark(Mark, Option<Option<()>>, BTreeMap<i8, char>),
}

/// serde reads this through its buffer, which takes values of any shape.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Mark {
    Nothing,
    Host {
        host: Ipv4Addr,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        more: Vec<Mark>,
    },
}

/// Decodes `body` as an input. What is accepted must encode to the same bytes, run, and be recorded.
pub fn input(body: &[u8]) {
    let (mut world, sealed) = (tape_world(), seal_input(body));
    world.register_input::<Plan>();
    let _ = world.decode_input(body);
    let Ok(mut input) = world.decode_input(&sealed) else { return };
    let mut again = Vec::new();
    world.encode_input(&input, &mut again).expect("what was decoded can be encoded");
    assert_eq!(again, sealed);

    let orders = input.batch::<Order>();
    assert!(orders.iter().is_sorted_by_key(|order| order.session) && orders.iter().count() == orders.len());
    let senders = orders.iter().map(|order| order.session);
    let senders = Vec::from_iter(senders.chain(input.batch::<Plan>().iter().map(|plan| plan.session)));
    senders.into_iter().chain([SessionId::new(0)]).for_each(|session| input.join(session));
    input.push(SessionId::new(0), Plan::Wait);
    let mut recorder = Recorder::new(Vec::new(), &mut world).expect("it can be saved");
    match recorder.tick(&mut world, &input) {
        Ok(()) | Err(clutch::Error::NotJoined { .. }) => {}
        Err(error) => panic!("a decoded input should run: {error}"),
    }
    let tape = Tape::read(&recorder.finish().expect("it is whole")[..]).expect("it was just written");
    tape.verify(&mut tape_world()).expect("it replays");
}

fn input_sample(seed: u64) -> Result<Vec<u8>, clutch::Error> {
    let (inbox, mut input, mut bytes) = (Inbox::new(), TickInput::new(), Vec::new());
    let host = |more| Mark::Host { host: Ipv4Addr::LOCALHOST, more };
    let mark = Plan::Mark(host(vec![Mark::Nothing, host(Vec::new())]), Some(None), [(-1, 'é')].into());
    for number in 0..=seed % 4 {
        let mut session = inbox.connect()?;
        session.send_at(seed << (number * 9), Order(Some("go".into()), vec![-1, 2]))?;
        session.send(Plan::All(vec![Plan::Wait, Plan::Go { to: (0.5, seed.into()) }, mark.clone()]))?;
        session.send(Order(None, Vec::new()))?;
    }
    inbox.drain(&mut input);
    World::new().encode_input(&input, &mut bytes)?;
    Ok(input_body(&bytes).to_vec())
}

/// Runs the operations that `choices` picks against the model.
pub fn operations(choices: &[u8]) {
    let (mut driver, mut dice) = (Driver::default(), Dice::Bytes(choices));
    while !dice.is_spent() {
        driver.step(Op::draw(&mut dice, &driver.model, 6));
        driver.compare();
        driver.compare_drops(0);
    }
    driver.compare_hashes();
    drop(driver);
    assert_eq!(token::alive(), 0);
}

/// A well-formed input for each of [`TARGETS`], for a fuzzer to start from.
pub fn samples(seed: u64) -> Result<[Vec<u8>; 7], clutch::Error> {
    let (mut driver, mut dice, mut save) = (Driver::default(), Dice::seeded(seed), Vec::new());
    (0..10 + seed % 8 * 10).for_each(|_| driver.step(Op::draw(&mut dice, &driver.model, 4)));
    driver.apply();
    driver.world.save(&mut save)?;

    let (mut world, mut input) = (tape_world(), TickInput::new());
    let _ = world.load(&save[..])?;
    let mut recorder = Recorder::new(Vec::new(), &mut world)?;
    for slot in 0..3 {
        input.join(SessionId::new(slot));
        input.push(SessionId::new(slot), Order(Some("go".into()), vec![-1, 2]));
        recorder.tick(&mut world, &input)?;
    }
    let tape = recorder.finish()?;
    // Version 1 can no longer be written, so its samples are fixtures.
    let (save, tape) = match seed % 8 {
        7 => (
            &include_bytes!("../fixtures/small-save-v1.cbor")[..],
            &include_bytes!("../fixtures/arena-v1.tape")[..],
        ),
        _ => (&save[..], &tape[..]),
    };
    let records = tape_records(tape)
        .into_iter()
        .take(if seed % 8 == 7 { 4 } else { usize::MAX })
        .map(|(kind, payload)| (kind, if kind == 1 { save_body(payload) } else { payload }));
    let choices = (0..300).map(|_| dice.below(256) as u8).collect();
    let [to_server, to_client] = net::fuzzing::samples(seed);
    Ok([
        save_body(save).to_vec(),
        join_records(records),
        choices,
        input_sample(seed)?,
        to_server,
        to_client,
        net::fuzzing::replica_sample(seed),
    ])
}

//! A tick's input as bytes: what is kept, what is refused, and what strangers' bytes can do.

use clutch::{AnyInput, EncodedCommand};
use clutch_tests::files::shape::*;
use clutch_tests::files::{input_body, input_with_value, number_bytes, seal_input};
use clutch_tests::for_each_seed;

use crate::*;

#[derive(Input, Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Chat {
    Say { text: String },
    Quote(Vec<Chat>),
}

#[system]
fn obey(fire: CommandBatch<Fire>, steer: CommandBatch<Steer>, _: CommandBatch<Chat>, score: &mut Score) {
    let numbers =
        fire.iter().map(|fire| fire.value.0 ^ fire.seq as u32).chain(steer.iter().map(|steer| steer.value.0));
    numbers.for_each(|number| score.0 = score.0.wrapping_mul(31).wrapping_add(number));
}

fn game() -> World {
    let mut world = world_with([Schedule::new(Update, obey)]);
    world.insert_resource(Score(0));
    world
}

fn encoded(world: &World, input: &TickInput) -> Vec<u8> {
    let mut bytes = Vec::new();
    world.encode_input(input, &mut bytes).unwrap();
    bytes
}

/// All that can be seen of an input.
fn contents(input: &TickInput) -> String {
    let sessions = [Vec::from_iter(input.joins()), Vec::from_iter(input.leaves())];
    format!(
        "{sessions:?} {:?} {:?} {:?}",
        input.batch::<Fire>(),
        input.batch::<Steer>(),
        input.batch::<Chat>()
    )
}

/// The input of the fixture. It has a reused slot, joins out of order, and client ticks that step both ways.
fn sample() -> TickInput {
    let (inbox, mut input) = (Inbox::new(), TickInput::new());
    drop(inbox.connect());
    inbox.drain(&mut input);
    let [mut first, mut second] = [(); 2].map(|()| inbox.connect().unwrap());
    first.send_at(1000, Fire(1)).and_then(|_| first.send_at(998, Fire(300))).unwrap();
    first.send(Steer(2)).and_then(|_| first.send(Steer(3))).unwrap();
    second.send(Chat::Quote(vec![Chat::Say { text: "héllo".into() }])).unwrap();
    second.send_at(u64::MAX, Fire(4)).unwrap();
    drop(second);
    inbox.drain(&mut input);
    [u32::MAX, 200].into_iter().for_each(|slot| input.join(SessionId::new(slot)));
    input.push(SessionId::new(u32::MAX), Fire(5));
    input
}

#[test]
fn a_version_1_input_keeps_its_meaning() {
    let decoded = game().decode_input(include_bytes!("../fixtures/input-v1.bin")).unwrap();
    assert_eq!(contents(&decoded), contents(&sample()));
}

#[test]
fn the_bytes_are_as_documented() {
    let mut input = TickInput::new();
    assert_eq!(encoded(&game(), &input).len(), 8);
    input.join(SessionId::new(2));
    input.push(SessionId::new(2), Fire(7));
    let bytes = encoded(&game(), &input);
    assert_eq!(bytes, seal_input(b"\x01\x02\0\0\x04Fire\x02\0\x05\x01\x01\x02\0\0\x01\x07"));
    let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
    assert!(include_str!("../../docs/formats.md").replace(' ', "").contains(&hex), "{hex}");
}

#[test]
fn a_world_follows_another_by_encoded_input_alone() {
    for_each_seed(8, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut leader, mut follower) = (game(), game());
        let (inbox, mut input, mut sessions) = (Inbox::new(), TickInput::new(), Vec::new());
        for _ in 0..30 {
            sessions.retain(|_| rng.u8(..8) > 0);
            sessions.extend((0..rng.u8(..3)).map(|_| inbox.connect().unwrap()));
            for session in &mut sessions {
                for _ in 0..rng.u8(..4) {
                    match rng.u8(..3) {
                        0 => session.send_at(rng.u64(..) >> rng.u8(..64), Fire(rng.u32(..))).unwrap(),
                        1 => session.send(Steer(rng.u32(..99))).unwrap(),
                        _ => session.send(Chat::Say { text: rng.char(..).into() }).unwrap(),
                    };
                }
            }
            inbox.drain(&mut input);
            let bytes = encoded(&leader, &input);
            let decoded = follower.decode_input(&bytes).unwrap();
            assert_eq!((contents(&decoded), encoded(&follower, &decoded)), (contents(&input), bytes));
            leader.tick(&input).and_then(|()| follower.tick(&decoded)).unwrap();
            assert_eq!(follower.checksum().unwrap(), leader.checksum().unwrap());
        }
    });
}

#[test]
fn encoding_appends() {
    let mut packet = b"head".to_vec();
    game().encode_input(&sample(), &mut packet).unwrap();
    assert_eq!(packet, [b"head", &encoded(&game(), &sample())[..]].concat());
}

#[test]
fn a_decoded_input_can_be_cloned_added_to_recorded_and_cleared() {
    let (mut world, mut original) = (game(), sample());
    let mut decoded = world.decode_input(&encoded(&world, &original)).unwrap().clone();
    let sender = original.joins().next().unwrap();
    for input in [&mut original, &mut decoded] {
        input.push(sender, Fire(9));
        input.push(sender, Steer(9));
    }
    assert_eq!(contents(&decoded), contents(&original));

    let mut recorder = Recorder::new(Vec::new(), &mut world).unwrap();
    recorder.tick(&mut world, &decoded).unwrap();
    let tape = Tape::read(&recorder.finish().unwrap()[..]).unwrap();
    tape.verify(&mut game()).unwrap();
    assert_eq!(encoded(&world, &tape.input(0).unwrap()), encoded(&world, &original));

    decoded.clear();
    assert_eq!(encoded(&world, &decoded), encoded(&world, &TickInput::new()));
}

#[test]
fn a_world_that_knows_no_types_passes_an_input_on_unchanged() {
    let (relay, bytes) = (World::new(), encoded(&game(), &sample()));
    let decoded = relay.decode_input(&bytes).unwrap();
    assert_eq!((encoded(&relay, &decoded), contents(&decoded)), (bytes, contents(&sample())));

    let misfit = relay.decode_input(&input_with_value("Fire", &[], &[STR], b"\x01x")).unwrap();
    let mut joined = misfit.clone();
    joined.join(SessionId::new(0));
    assert_refused(game().tick(&joined), &["Fire"]);
    assert_refused(game().encode_input(&misfit, &mut Vec::new()), &["Fire"]);
    joined.push(SessionId::new(0), Fire(1));
    assert_refused(relay.encode_input(&joined, &mut Vec::new()), &["share the stable name"]);
}

#[test]
fn types_go_by_the_names_that_the_world_gives_them() {
    #[derive(Input, Clone, Debug, PartialEq, Serialize, Deserialize)]
    #[input(serde)]
    struct Set<T>(T);
    let (mut world, mut input, player) = (World::new(), TickInput::new(), SessionId::new(0));
    world.register_input::<Set<u8>>();
    world.register_input::<Set<u16>>();
    input.push(player, Set(1_u8));
    assert_refused(world.encode_input(&input, &mut Vec::new()), &["share the stable name"]);
    assert_refused(
        world.decode_input(&input_with_value("Set", &[], &[U8], &[1])),
        &["share the stable name"],
    );

    world.rename::<Set<u16>>("Wide");
    input.push(player, Set(2_u16));
    let mut decoded = world.decode_input(&encoded(&world, &input)).unwrap();
    decoded.push(player, Set(3_u16));
    assert!(decoded.batch::<Set<u16>>().iter().map(|command| command.value.0).eq([2, 3]));
    assert!(decoded.batch::<Set<u8>>().iter().map(|command| command.value.0).eq([1]));
}

#[test]
fn a_value_that_would_not_load_is_refused_by_name_before_anything_is_written() {
    #[derive(Input, Clone)]
    struct Opaque;
    #[derive(Input, Clone, Serialize, Deserialize)]
    struct Lopsided(#[serde(skip_deserializing)] u8, u8);

    fn assert_not_written(value: impl Input, words: &[&str]) {
        let (mut world, mut input, mut out) = (game(), sample(), vec![7]);
        input.push(SessionId::new(200), value);
        assert_refused(world.encode_input(&input, &mut out), words);
        assert_refused(Recorder::new(Vec::new(), &mut world).unwrap().tick(&mut world, &input), words);
        assert_eq!((out, world.current_tick()), (vec![7], 0));
    }
    assert_not_written(Opaque, &["Opaque", "`Serialize`"]);
    assert_not_written(Lopsided(1, 2), &["Lopsided", "could not be read back"]);
    let deep = (0..300).fold(Chat::Quote(Vec::new()), |inner, _| Chat::Quote(vec![inner]));
    assert_not_written(deep, &["Chat", "nested too deeply"]);
}

#[test]
fn every_cut_and_every_damaged_bit_is_refused() {
    let (world, bytes) = (game(), encoded(&game(), &sample()));
    for at in 0..bytes.len() {
        assert_refused(world.decode_input(&bytes[..at]), &["truncated"]);
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[at] ^= 1 << bit;
            assert!(world.decode_input(&damaged).is_err(), "bit {bit} of byte {at}");
        }
    }
}

#[test]
fn hostile_bytes_are_refused_with_the_cause() {
    let good = encoded(&game(), &sample());
    let fire = |commands: &[u8]| seal_input(&[b"\0\0\x04Fire\x02\0\x05", commands].concat());
    let cases = [
        ([&[2], &good[1..]].concat(), "version 2"),
        ([&[7], &good[..]].concat(), "not a clutch input"),
        (vec![0; 16], "not a clutch input"),
        ([&good[..], &good].concat(), "after the end"),
        ([&[1], &number_bytes((1 << 28) + 1)[..]].concat(), "too large"),
        (seal_input(&input_body(&good)[..20]), "past its end"),
        (seal_input(&number_bytes(u64::MAX)), "past its end"),
        (seal_input(&[0xff; 11]), "64 bits"),
        (seal_input(b"\x80\0\0"), "padded"),
        (seal_input(&[&[1], &number_bytes(1 << 32)[..], &[0, 0]].concat()), "32 bits"),
        (seal_input(b"\0\0\x01\xff\x01\x01\0\0\0"), "UTF-8"),
        (seal_input(b"\0\0\x01a\0\x01\x01\0\0\0\0\x01a\0\x01\x01\0\0\0\0"), "types are out of order"),
        (fire(b"\0"), "empty"),
        (fire(b"\x01\0\0\x01\x07"), "no session"),
        (fire(b"\x01\x05\0\0\0\x01\x07"), "unknown flags"),
        (fire(b"\x02\x01\0\x01\0\x01\0\0\0\x02\x07\x07"), "sessions of a batch"),
        (input_with_value("Fire", &[], &[STR], b"\x01x"), "Fire"),
        (input_with_value("Fire", &[], &[U32], b"\x07\x07"), "followed by bytes"),
        (input_with_value("Fire", &[], &[U32], b""), "past its end"),
        (input_with_value("Chat", &[], &[SEQ; 50_000], b""), "nested too deeply"),
    ];
    let world = game();
    cases.into_iter().for_each(|(bytes, cause)| assert_refused(world.decode_input(&bytes), &[cause]));
}

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn a_crowd_that_joins_in_reverse_is_decoded_and_run() {
    let (mut world, mut input) = (game(), TickInput::new());
    (0..200_000).rev().for_each(|slot| input.join(SessionId::new(slot)));
    (0..200_000).for_each(|slot| input.push(SessionId::new(slot), Steer(1)));
    let decoded = world.decode_input(&encoded(&world, &input)).unwrap();
    assert!(decoded.joins().eq(input.joins()));
    world.tick(&decoded).unwrap();
}

#[test]
fn commands_can_be_listed_numbered_and_sent_without_their_types() {
    let (world, mut copy) = (game(), TickInput::new());
    let listed = |input: &TickInput| {
        let encode = |command: &AnyInput| world.encode_command(command).unwrap();
        Vec::from_iter(input.commands().map(|it| (it.session, it.seq, it.client_tick, encode(&it.value))))
    };
    let commands = listed(&sample());
    assert!(commands.len() > 2 && commands.is_sorted_by_key(|command| (command.0, command.1)));
    assert_eq!(listed(&world.decode_input(&encoded(&world, &sample())).unwrap()), commands);

    for (session, seq, client_tick, EncodedCommand { name, shape, value, .. }) in &commands {
        let command = world.decode_command(name, shape, value).unwrap().unwrap();
        copy.push_numbered(*session, *seq, *client_tick, &command);
        assert!(World::new().decode_command(name, shape, value).unwrap().is_none());
    }
    assert_eq!(listed(&copy), commands);

    let session = SessionId::with_generation(9, 2);
    copy.push_numbered(session, 41, None, &AnyInput::new(Steer(1)));
    copy.push(session, Steer(2));
    assert_eq!(copy.batch::<Steer>().latest(session).unwrap().seq, 42);
}

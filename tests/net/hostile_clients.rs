//! Clients that break the protocol. Each is closed with a reason, and an honest one plays on.

use std::time::Duration;

use clutch_net::sim::Conditions;
use clutch_net::{ClientState, CloseReason, ServerConfig};
use clutch_tests::files::shape::SEQ;
use clutch_tests::net::game::{self, Fire, Say, Steer};
use clutch_tests::net::raw::{self, HOLD, Misdeed, Raw, SEND, to_client, to_server};
use clutch_tests::net::rig::{Rig, distant};

fn with_honest_player(config: ServerConfig) -> Rig {
    let mut rig = Rig::new(config);
    rig.join(distant());
    rig
}

fn connect(rig: &Rig) -> Raw {
    Raw::new(rig.network.connect(Conditions::default()))
}

/// Joins as a player.
fn join(rig: &mut Rig) -> Raw {
    let mut raw = connect(rig);
    raw.send(&raw::hello(&game::new_setup(), None));
    rig.run(2);
    raw.send(&[to_server::LOADED]);
    rig.run(2);
    assert!(raw.find(to_client::JOINED).is_some());
    raw
}

fn send_records(raw: &mut Raw, first: u64, records: &[u8]) {
    raw.send(&raw::bytes(&(to_server::RECORDS, first, records)));
}

#[track_caller]
fn assert_only_it_is_closed(rig: &mut Rig, raw: &mut Raw, complaint: &str) {
    rig.run(3);
    let reason = raw.close_reason().expect("it was not closed").to_string();
    assert!(reason.contains(complaint), "{reason}");
    rig.catch_up(0);
    assert!(rig.server.sessions().eq([rig.session(0)]) && rig.errors.is_empty());
    assert_eq!((rig.client(0).state(), rig.server.stats().connections), (ClientState::Playing, 1));
}

#[test]
fn a_client_written_from_the_protocol_page_plays() {
    let mut rig = with_honest_player(ServerConfig::default());
    let mut raw = join(&mut rig);
    let tick = rig.server.world().current_tick() + 5;
    let records = [
        raw::record(tick, SEND, &raw::encode(Fire { weapon: 2 })),
        raw::record(tick, HOLD, &raw::encode(Steer(1))),
    ];
    // The second comes first, and the first comes twice.
    raw.link.send_datagram(&raw::client_datagram(0, 1, &records[1]));
    send_records(&mut raw, 0, &records[0]);
    raw.link.send_datagram(&raw::client_datagram(0, 0, &records[0]));
    rig.run(10);
    assert!(
        rig.referee
            .commands::<Fire>()
            .iter()
            .map(|(ran, fire)| (*ran, fire.seq, fire.value.weapon))
            .eq([(tick, 0, 2)])
    );
    assert_eq!(rig.referee.commands::<Steer>()[0].0, tick);
    assert_eq!(raw.find(to_client::WELCOME).unwrap()[..8], raw::welcome()[1..9]);
}

#[test]
fn a_bad_first_message_is_refused() {
    let mut rig = with_honest_player(ServerConfig::default());
    let hello = raw::hello(&game::new_setup(), None);
    let framed = |message: &[u8]| [&(message.len() as u32).to_le_bytes(), message].concat();
    for (bytes, complaint) in [
        (b"GET / HTTP/1.1\r\n".to_vec(), "the limit is"),
        (framed(b"hello there"), "not a clutch-net client"),
        (framed(&raw::bytes(&(*b"clutch", 99_u32, "anything"))), "the client version 99"),
        (framed(&hello[..hello.len() - 1]), "malformed"),
        (framed(&[&hello[..], &[0]].concat()), "after its end"),
    ] {
        let mut raw = connect(&rig);
        raw.link.write(&bytes);
        assert_only_it_is_closed(&mut rig, &mut raw, complaint);
    }
}

#[test]
fn each_misdeed_of_a_player_closes_it_alone() {
    let fire = |tick| raw::record(tick, SEND, &raw::encode(Fire { weapon: 0 }));
    let mut deep = raw::encode(Say::All(vec![Say::Number(0)]));
    deep.shape = [&[0][..], &[SEQ; 50_000]].concat();
    let nested = raw::encode((0..40).fold(Say::Number(0), |inner, _| Say::All(vec![inner])));
    let mut cut_short = raw::encode(Say::Text("hello".into()));
    cut_short.value.pop();
    let large = raw::encode(Say::Text("a".repeat(66_000)));

    let misdeeds: [(Misdeed, &str); 17] = [
        (&|raw| raw.send(&[200]), "malformed"),
        (&|raw| raw.send(&raw::bytes(&(to_server::GOODBYE, Some("a\n\x1b[2Jb")))), "gave up: a  [2Jb"),
        (&|raw| send_records(raw, 0, &raw::record(0, SEND, &nested)), "the limit is 64 levels"),
        (&|raw| raw.send(&[to_server::LOADED]), "not sent"),
        (&|raw| _ = raw.link.write(&u32::MAX.to_le_bytes()), "the limit is"),
        (&|raw| raw.link.send_datagram(&[255; 40]), "malformed"),
        (&|raw| raw.link.send_datagram(&[0; 2000]), "the limit is"),
        (&|raw| raw.link.send_datagram(&raw::client_datagram(1 << 40, 0, &[])), "never sent"),
        (&|raw| raw.link.send_datagram(&raw::client_datagram(0, u64::MAX, &fire(0))), "was due"),
        (&|raw| send_records(raw, 1, &fire(0)), "was due"),
        (&|raw| send_records(raw, 0, &fire(u64::MAX)), "ticks ahead"),
        (&|raw| send_records(raw, 0, &fire(1000).repeat(1025)), "more commands wait"),
        (&|raw| send_records(raw, 0, &raw::record(0, SEND, &large)), "the limit is 65536"),
        (&|raw| send_records(raw, 0, &raw::record(0, SEND, &deep)), "nested too deeply"),
        (&|raw| send_records(raw, 0, &raw::record(0, SEND, &cut_short)), "Say"),
        (&|raw| send_records(raw, 0, &raw::record(0, HOLD, &raw::encode(Fire { weapon: 0 }))), "was held"),
        (&|raw| send_records(raw, 0, &raw::bytes(&raw::bytes(&(0_u64, SEND, 0_u8, 5_u8, "")))), "never sent"),
    ];
    let mut rig = with_honest_player(ServerConfig::default());
    for (misdeed, complaint) in misdeeds {
        let mut raw = join(&mut rig);
        misdeed(&mut raw);
        assert_only_it_is_closed(&mut rig, &mut raw, complaint);
    }
}

#[test]
fn a_flood_of_packets_or_of_requests_for_repair_is_cut_off() {
    let mut rig = with_honest_player(ServerConfig::default());
    let mut raw = join(&mut rig);
    for _ in 0..10 {
        (0..1000).for_each(|_| raw.link.send_datagram(&raw::client_datagram(0, 0, &[])));
        rig.step();
    }
    assert_only_it_is_closed(&mut rig, &mut raw, "floods");

    let (mut raw, saves) = (join(&mut rig), rig.server.stats().saves);
    (0..100).for_each(|_| raw.send(&[to_server::REPAIR]));
    assert_only_it_is_closed(&mut rig, &mut raw, "keeps differing");
    assert_eq!(rig.server.stats().saves, saves);
}

#[test]
fn a_client_that_never_reads_is_closed_though_it_keeps_talking() {
    let config = ServerConfig::default().grace(Duration::from_secs(1)).history(Duration::from_secs(1));
    let mut rig = with_honest_player(config);
    let (mut raw, before) =
        (join(&mut rig), rig.server.stats().bytes_sent - rig.client(0).stats().bytes_received);
    rig.run_until(1000, |rig| {
        raw.link.send_datagram(&raw::client_datagram(0, 0, &[]));
        // Frames too large for a datagram go by the stream, which it lets fill up.
        rig.client(0).send(Say::Text("a".repeat(4000))).unwrap();
        rig.server.closed().any(|(_, reason)| *reason == CloseReason::TimedOut)
    });
    rig.run(70);
    let sent_to_it = rig.server.stats().bytes_sent - rig.client(0).stats().bytes_received - before;
    assert!(sent_to_it < 1_300_000 && rig.client(0).stats().bytes_received > 2_000_000, "{sent_to_it}");
    assert!(rig.server.sessions().eq([rig.session(0)]));
}

#[test]
fn connections_that_never_finish_make_room_and_time_out() {
    let second = Duration::from_secs(1);
    let mut rig = with_honest_player(
        ServerConfig::default().client_limit(4).hello_timeout(second).join_timeout(2 * second),
    );
    let mut mute = Vec::from_iter((0..12).map(|_| connect(&rig)));
    let mut loading = connect(&rig);
    loading.send(&raw::hello(&game::new_setup(), None));
    let honest = rig.join(distant());
    let reasons = Vec::from_iter(mute.iter_mut().map(Raw::close_reason));
    assert!(
        reasons[..8].iter().all(|reason| *reason == Some(CloseReason::Full)) && reasons[11].is_none(),
        "{reasons:?}"
    );
    for _ in 0..120 {
        loading.link.send_datagram(&raw::client_datagram(0, 0, &[]));
        rig.step();
    }
    assert_eq!(
        [mute[11].close_reason(), loading.close_reason()],
        [Some(CloseReason::TimedOut), Some(CloseReason::TimedOut)]
    );
    assert!(rig.server.sessions().eq([rig.session(0), rig.session(honest)]));
}

#[test]
fn a_session_is_given_only_for_its_secret() {
    let mut rig = with_honest_player(ServerConfig::default());
    let mut owner = join(&mut rig);
    let secret: [u8; 16] = owner.find(to_client::WELCOME).unwrap()[8..24].try_into().unwrap();
    let resume = |rig: &mut Rig, secret| {
        let mut raw = connect(rig);
        raw.send(&raw::hello(&game::new_setup(), Some((secret, true))));
        rig.run(2);
        raw
    };
    let mut wrong = secret;
    wrong[15] ^= 1;
    let mut thief = resume(&mut rig, wrong);
    assert_eq!((thief.close_reason(), thief.messages.len()), (Some(CloseReason::SessionEnded), 1));
    assert_eq!(owner.close_reason(), None);

    let mut again = resume(&mut rig, secret);
    assert_eq!(again.find(to_client::JOINED), owner.find(to_client::JOINED));
    assert_eq!(owner.close_reason(), Some(CloseReason::Displaced));
}

#[test]
fn many_large_commands_for_one_tick_are_spread_out_in_turn() {
    let mut rig = with_honest_player(ServerConfig::default());
    let mut crowd = Vec::from_iter((0..12).map(|_| join(&mut rig)));
    let tick = rig.server.world().current_tick() + 5;
    let record = raw::record(tick, SEND, &raw::encode(Say::Text("a".repeat(65_000))));
    crowd.iter_mut().for_each(|raw| (0..4).for_each(|seq| send_records(raw, seq, &record)));
    let mut operator = rig.server.inbox().connect().unwrap();
    operator.send(Say::Text("a".repeat(3 << 20))).unwrap();
    rig.run(10);
    let counts =
        rig.referee.ticks.iter().map(|ran| ran.input.batch::<Say>().len()).filter(|&count| count > 0);
    assert_eq!(Vec::from_iter(counts), [17, 17, 14]);
    assert!(rig.errors[0].1.to_string().contains("a `Say` was dropped"), "{:?}", rig.errors);
    rig.catch_up(0);
}

//! Servers that break the protocol. The client closes with a reason, in bounded time and memory.

use std::time::Duration;

use clutch::{SessionId, TickInput};
use clutch_net::sim::{Conditions, Network};
use clutch_net::{Client, ClientConfig, ClientState, Listener};
use clutch_tests::net::game;
use clutch_tests::net::raw::{self, Misdeed, Raw, to_client};
use miniz_oxide::deflate::compress_to_vec;

fn send_save(raw: &mut Raw, tick: u64, inflated: &[u8]) {
    let deflated = compress_to_vec(inflated, 1);
    raw.send(&raw::bytes(&(to_client::SAVE, tick, deflated.len())));
    raw.send(&raw::bytes(&(to_client::CHUNK, deflated)));
}

/// A save of a new game, after a context with no seats and no formats.
fn new_game() -> Vec<u8> {
    let mut save = vec![0; 3];
    game::new_game().save(&mut save).unwrap();
    save
}

fn send_frames(raw: &mut Raw, first: u64, frame: &[u8], count: usize) {
    raw.send(&raw::bytes(&(to_client::RECORDS, first, raw::bytes(&frame).repeat(count))));
}

/// Why a client is closed by a server that welcomes it, and then does `misdeed`.
fn complaint_about(misdeed: Misdeed) -> String {
    let network = Network::new(0);
    let (mut listener, link) = (network.listen(), network.connect(Conditions::default()));
    let config = ClientConfig::default().spectate().save_limit(1 << 20).backlog_limit(1 << 20);
    let (mut client, mut raw) =
        (Client::new(game::new_setup(), link, config).unwrap(), Raw::new(listener.accept().unwrap()));
    raw.send(&raw::welcome());
    misdeed(&mut raw);
    for second in 0..200 {
        raw.link.send_datagram(&[0; 4]);
        client.update(Duration::from_secs(second)).unwrap();
    }
    match client.state() {
        ClientState::Closed(reason) => reason.to_string(),
        state => format!("{state:?}"),
    }
}

#[test]
fn each_misdeed_closes_the_client_with_its_reason() {
    let misdeeds: [(Misdeed, &str); 12] = [
        (&|raw| send_save(raw, 0, &new_game()), "Playing"),
        (&|_| {}, "timed out"),
        (&|raw| raw.send(&[200]), "malformed"),
        (&|raw| raw.send(&raw::welcome()), "out of turn"),
        (&|raw| _ = raw.link.write(&u32::MAX.to_le_bytes()), "the limit is"),
        (&|raw| raw.link.send_datagram(&raw::bytes(&(9_u64, false, 0_u64, false))), "never sent"),
        (&|raw| raw.send(&raw::bytes(&(to_client::SAVE, 0_u64, u64::MAX))), "save_limit"),
        (&|raw| raw.send(&raw::bytes(&(to_client::CHUNK, "unasked"))), "longer than was announced"),
        (&|raw| send_save(raw, 0, &vec![0; 16 << 20]), "save_limit"),
        (&|raw| send_save(raw, 0, &[0; 100]), "could not be copied"),
        (&|raw| send_save(raw, 5, &new_game()), "another tick"),
        (&|raw| send_save(raw, u64::MAX, &new_game()), "is of tick"),
    ];
    for (misdeed, expected) in misdeeds {
        let complaint = complaint_about(misdeed);
        assert!(complaint.contains(expected), "{complaint}, and not {expected}");
    }
}

#[test]
fn impossible_and_endless_frames_close_the_client() {
    // The check, and then session 3s0 lapses.
    let stranger = [0, 0, 0, 0, 3, 0, 2];
    for (first, frame, count, expected) in [
        (0, &stranger[..], 1, "has not joined"),
        (0, &[0; 3], 1, "malformed"),
        (7, &[0; 4], 1, "was due"),
        (0, &[0; 4], 50_000, "backlog_limit"),
    ] {
        let complaint = complaint_about(&|raw| {
            send_save(raw, 0, &new_game());
            send_frames(raw, first, frame, count);
        });
        assert!(complaint.contains(expected), "{complaint}, and not {expected}");
    }
}

#[test]
fn a_command_of_its_own_that_it_never_sent_closes_the_client() {
    let network = Network::new(0);
    let (mut listener, link) = (network.listen(), network.connect(Conditions::default()));
    let mut client = Client::new(game::new_setup(), link, ClientConfig::default()).unwrap();
    let (mut raw, mut world, mut input) =
        (Raw::new(listener.accept().unwrap()), game::new_game(), TickInput::new());
    let mut frame = |change: &[u8], input: &TickInput| {
        world.tick(input).unwrap();
        [&(world.checksum().unwrap() as u32).to_le_bytes(), change].concat()
    };
    raw.send(&raw::welcome());
    send_save(&mut raw, 0, &new_game());
    raw.send(&raw::bytes(&(to_client::JOINED, 0_u64)));
    input.join(SessionId::new(0));
    send_frames(&mut raw, 0, &frame(&[0, 0, 0], &input), 1);
    client.update(Duration::ZERO).unwrap();
    // An echo of its first datagram sets its clock, so that it predicts.
    raw.link.send_datagram(&raw::bytes(&(0_u64, false, 0_u64, Some((0_u64, 5_u64, 0_u32)))));
    client.update(Duration::from_millis(17)).unwrap();
    assert!(client.world().current_tick() > 2);

    let unknown = raw::bytes(&([0_u8, 0, 4, 0, raw::SEND, 1], "Unknown", "", ""));
    send_frames(&mut raw, 1, &frame(&unknown, &TickInput::new()), 1);
    client.update(Duration::from_millis(34)).unwrap();
    assert!(matches!(client.state(), ClientState::Closed(why) if why.to_string().contains("other commands")));
}

//! Servers that break the protocol. The replica closes with a reason, in bounded time and memory.

use std::time::Duration;

use clutch::World;
use clutch_net::sim::{Conditions, Network};
use clutch_net::{ClientConfig, ClientState, Listener, Replica};
use clutch_tests::net::raw::item::{
    COMPONENT, RELATION, change, despawn, edge, link, name_type, spawn, whole,
};
use clutch_tests::net::raw::{self, Raw, to_client};

const STRING: &[u8] = &[0, 16];

/// Why a replica is closed by a server whose log has these records, and how many entities it is left with.
fn complaint_about(records: impl Iterator<Item = Vec<u8>>) -> (String, usize) {
    let network = Network::new(0);
    let (mut listener, link) = (network.listen(), network.connect(Conditions::default()));
    let config = ClientConfig::default().spectate().replica_limit(1 << 20).backlog_limit(1 << 20);
    let (mut replica, mut raw) =
        (Replica::new(World::new(), link, config).unwrap(), Raw::new(listener.accept().unwrap()));
    raw.send(&raw::welcome());
    for (number, record) in (0..2000_u64).zip(records) {
        raw.send(&raw::bytes(&(to_client::RECORDS, number, record)));
        replica.update(Duration::from_millis(number)).unwrap();
        if let ClientState::Closed(reason) = replica.state() {
            return (reason.to_string(), replica.world().len());
        }
    }
    panic!("{replica:?} has put up with it");
}

#[test]
fn what_no_world_can_hold_is_refused() {
    let bare = |gap| spawn(gap, 1, &[0]);
    let one = |op: Vec<u8>| [vec![1], op].concat();
    let (text, serves) = (name_type(COMPONENT, "String"), name_type(RELATION, "Serves"));
    let twice = [&text[..], &text, &spawn(5, 1, &[2, 5, 0, 2, 0, 16, 13, 1, 1, 0, 1, 0])].concat();
    let cases: [(&[Vec<u8>], &str); 17] = [
        (&[vec![0xff; 20]], "malformed"),
        (&[vec![63 << 2 | 3, 1]], "unknown item"),
        (&[spawn(9, 0, &[0])], "impossible handle"),
        (&[spawn(9, 1 << 32, &[0])], "impossible handle"),
        (&[bare(1 << 40)], "impossible slot"),
        (&[bare(u32::MAX.into())], "replica_limit"),
        (&[bare(1)], "its slot is taken"),
        (&[change(7, &[0])], "holds no entity"),
        (&[despawn(7)], "holds no entity"),
        (&[link(0, 0)], "itself"),
        (&[link(0, 1), link(1, 2), link(2, 0)], "cycle"),
        (&[link(0, 1), link(0, 2)], "two parents"),
        (&[serves.clone(), edge(0, 1), edge(1, 0)], "cycle"),
        (&[serves, edge(0, 1), edge(0, 2)], "exclusive"),
        (&[text.clone(), change(0, &[1, 2, 1, 7])], "never sent"),
        (&[text.clone(), change(0, &one(whole(0, STRING, &[1, 0xff])))], "UTF-8"),
        (&[twice], "named twice"),
    ];
    for (items, expected) in cases {
        let updates = [bare(0).repeat(3), items.concat()].map(|items| raw::update(&items));
        let (complaint, entities) = complaint_about(updates.into_iter());
        assert!(
            complaint.contains(expected) && entities == 3,
            "{expected}: {complaint}, with {entities} entities"
        );
    }
}

#[test]
fn an_update_that_cannot_be_decoded_changes_nothing() {
    let items = [despawn(0), spawn(5, 1, &[0]), spawn(0, 1, &[9])].concat();
    assert_eq!(complaint_about([spawn(0, 1, &[0]), items].iter().map(|items| raw::update(items))).1, 1);
}

#[test]
fn nothing_may_grow_without_end() {
    let text = || name_type(COMPONENT, "String");
    let first = |items: Vec<u8>| std::iter::once(raw::update(&items));
    let entities =
        (0..).map(|batch| raw::update(&[spawn(100 * batch, 1, &[0]), spawn(0, 1, &[0]).repeat(99)].concat()));
    let (complaint, held) = complaint_about(entities);
    assert!(complaint.contains("replica_limit") && (4000..7000).contains(&held), "{complaint} {held}");

    let value = |slot, len: usize| {
        spawn(slot, 1, &[vec![1], whole(0, STRING, &raw::bytes(&"x".repeat(len)))].concat())
    };
    let values = first(text()).chain((0..).map(|slot| raw::update(&value(slot, 10_000))));
    // Each of these tiny items has a large value decoded again.
    let again = [change(0, &[1, 3, 0]), change(u32::MAX.into(), &[1, 3, 0]).repeat(100)].concat();
    let rereading = first([text(), value(0, 100_000)].concat()).chain(first(again));
    let shape = [&[0, 23][..], &raw::bytes(&10_000_u32), &[1; 10_000]].concat();
    let shapes = first([text(), spawn(0, 1, &[vec![1], whole(0, &shape, &[])].concat())].concat());
    let names = std::iter::repeat(raw::update(&name_type(COMPONENT, &"x".repeat(10_000))));
    let parts = std::iter::repeat(raw::bytes(&[1; 10_000][..].to_vec()));
    let endless: [(Box<dyn Iterator<Item = Vec<u8>>>, _); 5] = [
        (Box::new(values), "replica_limit"),
        (Box::new(rereading), "replica_limit"),
        (Box::new(shapes), "replica_limit"),
        (Box::new(names), "replica_limit"),
        (Box::new(parts), "backlog_limit"),
    ];
    for (records, expected) in endless {
        let (complaint, _) = complaint_about(records);
        assert!(complaint.contains(expected), "{complaint}");
    }
}

//! A whole game, built from plugins.

use clutch_tests::siege;

use crate::*;

const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

#[test]
#[cfg_attr(miri, ignore = "too slow")]
fn plugins_make_one_game_in_any_order_and_at_any_thread_count() {
    let mut outcomes = Vec::new();
    for (order, threads) in ORDERS.into_iter().flat_map(|order| [(order, 1), (order, 8)]) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        outcomes.push(pool.install(|| {
            let mut world = siege::new_world(order).unwrap();
            let mut test = SyncTest::new(2).through_saves(move || siege::new_world(order));
            (0..45).for_each(|_| test.tick(&mut world, &TickInput::new()).unwrap());
            (world.setup(), world.checksum().unwrap())
        }));
    }
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:#?}");
    let setup = outcomes[0].0.to_string();
    assert!(["`reinforce`", "`march(0.4)`", "`shoot`"].map(|name| setup.find(name).unwrap()).is_sorted());
}

#[test]
fn a_snapshot_goes_to_a_world_whose_plugins_were_added_in_another_order() {
    let [mut first, mut second] = [ORDERS[0], ORDERS[5]].map(|order| siege::new_world(order).unwrap());
    (0..12).for_each(|_| tick(&mut first));
    second.restore(&first.snapshot().unwrap()).unwrap();
    (0..12).for_each(|_| [&mut first, &mut second].into_iter().for_each(tick));
    let diff = first.snapshot().unwrap().diff(&second.snapshot().unwrap());
    assert!(diff.is_empty(), "{diff}");
    assert_eq!(first.checksum().unwrap(), second.checksum().unwrap());
}

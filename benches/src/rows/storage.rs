//! Spawning, iterating, moving and despawning, on every library.

use crate::components::Sizes::{self, Odd, Usual};
use crate::harness::{AVX2, Contender, Row, contender, contenders, time, time_warm};
use crate::libraries::*;

// No count is round, so that nothing can be fitted to one.
const ROWS: usize = 10_357;
const LOOKED_UP: usize = 101_149;
const MANY: usize = 1_013_077;

/// `$call` with `$each` as clutch, as any floor before the semicolon, and as the peers after it.
macro_rules! on {
    (all, $($call:tt)*) => { on!([Clutch, Plain; Bevy, Hecs, Sparsey, Shipyard, Legion, Flecs], $($call)*) };
    (libraries, $($call:tt)*) => { on!([Clutch; Bevy, Hecs, Sparsey, Shipyard, Legion, Flecs], $($call)*) };
    (tables, $($call:tt)*) => { on!([Clutch; Bevy, Hecs, Legion, Flecs], $($call)*) };
    ([$($own:ident),*; $($peer:ident),*], $each:ident => $call:expr) => {
        contenders![$({ type $each = $own; $call }),*; $({ type $each = $peer; $call }),*]
    };
}

pub fn rows() -> Vec<Row> {
    [spawning(), reading(), changing(), in_bulk()].into_iter().flatten().collect()
}

fn spawning() -> Vec<Row> {
    let batch = |name, sizes| {
        let by_columns = contenders![
            ;
            spawn("hecs from columns", Hecs::spawn_columns, sizes),
            spawn("legion from columns", Legion::spawn_columns, sizes)
        ];
        let floor = (sizes == Usual).then(|| spawn("plain", Plain::spawn_batch, sizes));
        let by_rows = on!(libraries, L => spawn(L::NAME, L::spawn_batch, sizes));
        Row::new(name, 0.30, by_rows.into_iter().chain(by_columns).chain(floor))
            .note("Those from columns, and flecs, fill whole columns first. That is timed too.")
    };
    vec![
        batch("`spawn_batch`, 10k x 4 components", Usual),
        batch("`spawn_batch`, odd sizes", Odd),
        Row::new("`spawn`, one at a time", 0.45, on!(all, L => spawn(L::NAME, L::spawn_each, Usual))),
        Row::new("`spawn`, odd sizes", 0.45, on!(libraries, L => spawn(L::NAME, L::spawn_each, Odd))),
        Row::new(
            "queue 10k spawns and apply",
            0.50,
            on!(tables, L => spawn(L::NAME, L::queue_spawns, Usual)),
        ),
        Row::new("`despawn`, 10k, shuffled", 0.80, on!(all, L => despawn::<L>(Usual))),
        Row::new("`despawn`, odd sizes", 0.80, on!(libraries, L => despawn::<L>(Odd))),
        Row::new("build a 10k-node tree", 0.35, on!([Clutch; Bevy, Flecs], L => tree::<L>(false))),
        Row::new("despawn that tree", 0.35, on!([Clutch; Bevy, Flecs], L => tree::<L>(true))),
    ]
}

fn reading() -> Vec<Row> {
    let for_each = |tables, rows| on!(all, L => iterate(L::for_each, tables, rows));
    let for_loop = on!([Clutch, Plain; Bevy, Hecs, Sparsey, Legion], L => iterate(L::for_loop, 1, ROWS));
    vec![
        Row::new("`for_each`, `pos += vel`, 10k", if AVX2 { 1.00 } else { 0.50 }, for_each(1, ROWS)),
        Row::new("the same in a `for` loop", 1.05, for_loop),
        Row::new("`for_each`, 1M", 1.00, for_each(1, MANY)),
        Row::new("26 tables x 20 rows", 1.00, for_each(26, 20)),
        Row::new("1,024 tables x 10 rows", 1.50, for_each(1024, 10)),
        Row::new("`Query::get`, 100k, shuffled", 1.00, on!(all, L => get(L::get))),
        Row::new("`World::get`, the same", 1.00, on!(all, L => get(L::world_get))),
    ]
}

fn changing() -> Vec<Row> {
    let table = |sizes| on!(tables, L => change(L::add, L::remove, sizes));
    let sparse =
        on!([Clutch, Plain; Bevy, Sparsey, Shipyard], L => change(L::add_sparse, L::remove_sparse, Usual));
    let queued = on!(tables, L => change(L::queue_add, L::queue_remove, Usual));
    let both = on!([Clutch; Bevy], L => change(L::queue_add_sparse, L::queue_remove_sparse, Usual));
    vec![
        Row::new("add + remove, table", 0.40, table(Usual)),
        Row::new("add + remove, table, odd sizes", 0.40, table(Odd)),
        Row::new("add + remove, sparse", 1.00, sparse),
        Row::new("queue insert + remove, table", 0.45, queued),
        Row::new("queue insert + remove, sparse", 0.30, both),
    ]
}

fn in_bulk() -> Vec<Row> {
    let row = |name, step| Row::new(name, 0.15, on!(libraries, L => bulk::<L>(step)));
    vec![
        row("`insert_all`, half of 40k", 0).note("sparsey and shipyard have no tables, and move no rows."),
        row("`remove_all`, half of 40k", 1).note("flecs and shipyard clear the type, with no filter."),
        row("`despawn_all`, half of 40k", 2),
    ]
}

fn pairs<L: Library>(library: &mut L, tables: usize, rows: usize) -> Vec<L::Id> {
    (0..tables * rows).map(|number| library.spawn_tagged(number, number / rows)).collect()
}

fn fours<L: Library>(library: &mut L, sizes: Sizes, count: usize) -> Vec<L::Id> {
    (0..count).map(|number| library.spawn_four(sizes, number)).collect()
}

fn spawn<L: Library>(name: &'static str, spawn: fn(&mut L, Sizes, usize), sizes: Sizes) -> Contender {
    contender(name, move || {
        move || {
            // The first world leaves the allocator as the second will need it.
            spawn(&mut L::new(), sizes, ROWS);
            let mut library = L::new();
            (time(ROWS, || spawn(&mut library, sizes, ROWS)), library.checksum())
        }
    })
}

fn iterate<L: Library>(pass: fn(&mut L), tables: usize, rows: usize) -> Contender {
    contender(L::NAME, move || {
        let mut library = L::for_iteration();
        pairs(&mut library, tables, rows);
        let untouched = library.checksum();
        move || (time_warm(tables * rows, || pass(&mut library)), library.checksum().wrapping_sub(untouched))
    })
}

fn get<L: Library>(get: fn(&mut L, &[L::Id]) -> u64) -> Contender {
    contender(L::NAME, move || {
        let (mut library, mut sum) = (L::new(), 0);
        let mut ids = pairs(&mut library, 1, LOOKED_UP);
        fastrand::Rng::with_seed(1).shuffle(&mut ids);
        move || (time_warm(ids.len(), || sum = get(&mut library, &ids)), sum)
    })
}

type Change<L> = fn(&mut L, &[<L as Library>::Id]);

/// Each half goes in a new order.
fn change<L: Library>(add: Change<L>, remove: Change<L>, sizes: Sizes) -> Contender {
    contender(L::NAME, move || {
        let (mut library, mut rng) = (L::new(), fastrand::Rng::with_seed(1));
        let mut ids = fours(&mut library, sizes, ROWS);
        move || {
            let mut half = |change: Change<L>, extras| {
                rng.shuffle(&mut ids);
                let taken = time(ROWS, || change(&mut library, &ids));
                assert_eq!(library.extras(), extras, "{} has the wrong number of components", L::NAME);
                taken
            };
            let [_, warm] = [(); 2].map(|()| half(add, ROWS) + half(remove, 0));
            (warm, library.checksum())
        }
    })
}

/// A tenth as many stay.
fn despawn<L: Library>(sizes: Sizes) -> Contender {
    contender(L::NAME, move || {
        let mut rng = fastrand::Rng::with_seed(1);
        move || {
            let mut library = L::new();
            let mut ids = fours(&mut library, sizes, ROWS + ROWS / 10);
            rng.shuffle(&mut ids);
            let untouched = library.checksum();
            (time(ROWS, || library.despawn(&ids[..ROWS])), untouched - library.checksum())
        }
    })
}

/// Times one of three steps, in a world of four tables of which two match.
fn bulk<L: Library>(step: usize) -> Contender {
    contender(L::NAME, move || {
        move || {
            let mut library = L::new();
            let all = fours(&mut library, Usual, 4 * ROWS);
            all.iter().enumerate().for_each(|(number, &id)| library.tag(id, number / ROWS));
            let mut ids = Vec::from_iter(all.chunks(ROWS).skip(1).step_by(2).flatten().copied());
            let untouched = library.checksum();
            let [insert, remove, despawn]: [(Change<L>, _); 3] =
                [(L::insert_all, ids.len()), (L::remove_all, 0), (L::despawn_all, 0)];
            let [_, _, times @ ..] = [insert, remove, insert, remove, despawn].map(|(change, extras)| {
                // A loop is fastest from the last row back, since no other row then fills the gap.
                ids.reverse();
                let taken = time(ids.len(), || change(&mut library, &ids));
                assert_eq!(library.extras(), extras, "{} has the wrong number of components", L::NAME);
                taken
            });
            (times[step], untouched - library.checksum())
        }
    })
}

/// Each node has four children.
fn tree<L: Tree>(despawning: bool) -> Contender {
    contender(L::NAME, move || {
        move || {
            let (mut library, mut nodes) = (L::new(), Vec::with_capacity(ROWS));
            nodes.push(library.spawn_pair(0));
            let building = time(ROWS, || {
                (1..ROWS).for_each(|number| nodes.push(library.spawn_child(number, nodes[(number - 1) / 4])))
            });
            let built = library.checksum();
            let removing = time(ROWS, || library.despawn(&nodes[..1]));
            assert_eq!(library.checksum(), 0, "{} left part of the tree", L::NAME);
            (if despawning { removing } else { building }, built)
        }
    })
}

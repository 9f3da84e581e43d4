//! Spawning, iterating, moving and despawning, on every library.

use crate::harness::{Contender, Row, contender, contenders, time, time_warm};
use crate::libraries::*;

const ROWS: usize = 10_000;

/// `$workload::<L>(..)` for clutch, for any floor before the semicolon, and for the peers after it.
macro_rules! on {
    (all: $($call:tt)*) => { on!([Clutch, Plain; Bevy, Hecs, Sparsey, Shipyard, Legion, Flecs]: $($call)*) };
    ([$($own:ident),*; $($peer:ident),*]: $workload:ident $arguments:tt) => {
        contenders![$($workload::<$own> $arguments),*; $($workload::<$peer> $arguments),*]
    };
    ([$($own:ident),*; $($peer:ident),*]: $workload:ident, $method:ident) => {
        contenders![$($workload($own::$method)),*; $($workload($peer::$method)),*]
    };
}

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("`spawn_batch`, 10k x 4 components", 0.30, on!(all: spawn, spawn_batch)),
        Row::new("`spawn`, one at a time", 0.45, on!(all: spawn, spawn_each)),
        Row::new("`for_each`, `pos += vel`, 10k", 0.50, on!(all: iterate(1, ROWS, false))),
        Row::new(
            "the same in a `for` loop",
            1.05,
            on!([Clutch, Plain; Bevy, Hecs, Sparsey, Legion]: iterate(1, ROWS, true)),
        ),
        Row::new("`for_each`, 1M", 1.00, on!(all: iterate(1, 1_000_000, false))),
        Row::new("26 tables x 20 rows", 1.00, on!(all: iterate(26, 20, false))),
        Row::new("1,024 tables x 10 rows", 1.50, on!(all: iterate(1024, 10, false))),
        Row::new("`Query::get`, 100k, shuffled", 1.05, on!(all: get())),
        Row::new("add + remove, table", 0.40, on!([Clutch; Bevy, Hecs, Legion, Flecs]: change, add_remove)),
        Row::new(
            "add + remove, sparse",
            1.00,
            on!([Clutch; Bevy, Sparsey, Shipyard]: change, add_remove_sparse)
                .into_iter()
                .chain([change(Plain::add_remove)]),
        ),
        Row::new("`despawn`, 10k", 0.80, on!(all: despawn())),
        Row::new(
            "queue 10k spawns and apply",
            0.50,
            on!([Clutch; Bevy, Hecs, Legion, Flecs]: spawn, queue_spawns),
        ),
        Row::new(
            "queue insert + remove, table",
            0.45,
            on!([Clutch; Bevy, Hecs, Legion, Flecs]: change, queue_add_remove),
        ),
        Row::new("queue insert + remove, sparse", 0.30, on!([Clutch; Bevy]: change, queue_add_remove_sparse)),
        Row::new("build a 10k-node tree", 0.35, on!([Clutch; Bevy, Flecs]: tree(false))),
        Row::new("despawn that tree", 0.35, on!([Clutch; Bevy, Flecs]: tree(true))),
        Row::new(
            "`insert_all`, half of 40k",
            0.15,
            on!([Clutch; Bevy, Hecs, Sparsey, Shipyard, Flecs]: bulk(0)),
        ),
        Row::new(
            "`remove_all`, half of 40k",
            0.15,
            on!([Clutch; Bevy, Hecs, Sparsey, Shipyard, Flecs]: bulk(1)),
        ),
        Row::new(
            "`despawn_all`, half of 40k",
            0.15,
            on!([Clutch; Bevy, Hecs, Sparsey, Shipyard, Flecs]: bulk(2)),
        ),
    ]
}

fn populate<L: Library>(library: &mut L, tables: usize, rows: usize) -> Vec<L::Id> {
    (0..tables * rows).map(|number| library.spawn_tagged(number, number / rows)).collect()
}

fn spawn<L: Library>(spawn: fn(&mut L, usize)) -> Contender {
    contender(L::NAME, move || {
        move || {
            // The first world leaves the allocator as the second will need it.
            spawn(&mut L::new(), ROWS);
            let mut library = L::new();
            (time(ROWS, || spawn(&mut library, ROWS)), library.checksum())
        }
    })
}

fn iterate<L: Library>(tables: usize, rows: usize, in_a_loop: bool) -> Contender {
    contender(L::NAME, move || {
        let mut library = L::for_iteration();
        populate(&mut library, tables, rows);
        let pass = if in_a_loop { L::for_loop } else { L::for_each };
        move || (time_warm(tables * rows, || pass(&mut library)), library.checksum())
    })
}

fn get<L: Library>() -> Contender {
    contender(L::NAME, || {
        let (mut library, mut sum) = (L::new(), 0);
        let mut ids = populate(&mut library, 1, 100_000);
        fastrand::Rng::with_seed(1).shuffle(&mut ids);
        move || (time_warm(ids.len(), || sum = library.get(&ids)), sum)
    })
}

fn change<L: Library>(change: fn(&mut L, &[L::Id])) -> Contender {
    contender(L::NAME, move || {
        let mut library = L::new();
        let ids = populate(&mut library, 1, ROWS);
        move || {
            change(&mut library, &ids);
            (time(ROWS, || change(&mut library, &ids)), library.checksum())
        }
    })
}

fn despawn<L: Library>() -> Contender {
    contender(L::NAME, || {
        || {
            let mut library = L::new();
            let ids = populate(&mut library, 1, ROWS + 1);
            (time(ROWS, || library.despawn(&ids[..ROWS])), library.checksum())
        }
    })
}

/// Times one of three steps, in a world of four tables of which two match.
fn bulk<L: Bulk>(step: usize) -> Contender {
    contender(L::NAME, move || {
        move || {
            let mut library = L::new();
            let ids = populate(&mut library, 4, ROWS);
            let ids = ids.chunks(ROWS).skip(1).step_by(2).flatten().copied().collect::<Vec<_>>();
            library.insert_all(&ids);
            library.remove_all(&ids);
            let mut result = 0;
            let times = [L::insert_all, L::remove_all, L::despawn_all].map(|change| {
                let taken = time(ids.len(), || change(&mut library, &ids));
                result = result * 3 + library.extras() as u64;
                taken
            });
            (times[step], result + library.checksum())
        }
    })
}

/// Each node has four children.
fn tree<L: Tree>(despawning: bool) -> Contender {
    contender(L::NAME, move || {
        move || {
            let (mut library, mut nodes) = (L::new(), Vec::with_capacity(ROWS));
            nodes.push(library.spawn_tagged(0, 0));
            let building = time(ROWS, || {
                (1..ROWS).for_each(|number| nodes.push(library.spawn_child(number, nodes[(number - 1) / 4])))
            });
            let built = library.checksum();
            let removing = time(ROWS, || library.despawn(&nodes[..1]));
            (if despawning { removing } else { building }, built + library.checksum())
        }
    })
}

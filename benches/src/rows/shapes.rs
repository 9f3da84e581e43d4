//! `for_each` on other component sizes and larger closures, so that its gains are not those of one
//! benchmark. The target is only never to lose.

use crate::components::*;
use crate::harness::{Row, contender, contenders, time_warm};

const ROWS: usize = 10_000;

/// A row that runs one closure body over one query, on clutch and on hecs.
macro_rules! shape {
    ($name:literal, $query:ty, |$item:pat_param| $body:expr) => {{
        let rows = || (0..ROWS).map(four).map(|(a, b, c, d)| (a, b, c, d, Health(1), Extra(2)));
        let sum = |(matrix, position, health): (&Matrix, &Position, &Health)| {
            bits(position) + u64::from(matrix.0[5].to_bits() ^ health.0)
        };
        let clutch = contender("clutch", move || {
            let mut world = clutch::World::new();
            world.spawn_batch(rows());
            move || {
                (
                    time_warm(ROWS, || world.query_mut::<$query>().for_each(|$item| $body)),
                    world.query::<(&Matrix, &Position, &Health)>().iter().map(sum).sum(),
                )
            }
        });
        #[cfg(feature = "peers")]
        let hecs = contender("hecs", move || {
            let mut world = hecs::World::new();
            world.spawn_batch(rows());
            move || {
                let time =
                    time_warm(ROWS, || world.query_mut::<$query>().into_iter().for_each(|$item| $body));
                (time, world.query_mut::<(&Matrix, &Position, &Health)>().into_iter().map(sum).sum())
            }
        });
        Row::new($name, 1.00, contenders![clutch; hecs])
    }};
}

#[inline(always)]
fn steer(position: &mut [f32; 3], velocity: &[f32; 3]) {
    let length =
        (position[0] * position[0] + position[1] * position[1] + position[2] * position[2] + 1.0).sqrt();
    *position = [
        position[0] / length + velocity[0],
        position[1] / length + velocity[1],
        position[2] / length + velocity[2],
    ];
}

pub fn rows() -> Vec<Row> {
    vec![
        shape!("`for_each`, 4-byte integers", (&mut Health, &Extra), |(health, extra)| health.0 =
            health.0.wrapping_mul(extra.0) ^ 5),
        shape!("`for_each`, 64-byte matrices", (&mut Matrix, &Velocity), |(matrix, velocity)| matrix
            .0
            .iter_mut()
            .for_each(|cell| *cell += velocity.0[0])),
        shape!("`for_each`, a root and three divisions", (&mut Position, &Velocity), |(
            position,
            velocity,
        )| steer(
            &mut position.0,
            &velocity.0
        )),
        shape!("`for_each`, a closure six times that size", (&mut Position, &Velocity), |(
            position,
            velocity,
        )| {
            macro_rules! six_times {
                ($step:expr) => {
                    [$step, $step, $step, $step, $step, $step]
                };
            }
            six_times!(steer(&mut position.0, &velocity.0));
        }),
    ]
}

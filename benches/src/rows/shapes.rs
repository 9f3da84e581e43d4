//! `for_each` on other component sizes and larger closures, so that its gains are not those of one
//! benchmark. The target is only never to lose.

use crate::components::*;
use crate::harness::{Row, Sample, contender, contenders, time_warm};

const ROWS: usize = 9_871;

/// A row that runs one closure over the pairs that `$make` gives, on each library that keeps them side
/// by side. `$bits` reads the component that is written.
macro_rules! shape {
    ($name:literal, $make:expr, $bits:expr, |$a:ident: $A:ty, $b:ident: $B:ty| $body:expr) => {{
        let pairs = || (0..ROWS).map($make);
        let untouched: u64 = pairs().map(|pair| $bits(&pair.0)).sum();
        let contenders = contenders![
            contender("clutch", move || {
                let mut world = clutch::World::new();
                world.spawn_batch(pairs());
                sampler(world, untouched,
                    |world| world.query_mut::<(&mut $A, &$B)>().for_each(|($a, $b)| $body),
                    |world| world.query::<&$A>().iter().map($bits).sum())
            });
            contender("hecs", move || {
                let mut world = hecs::World::new();
                world.spawn_batch(pairs());
                sampler(world, untouched,
                    |world| world.query_mut::<(&mut $A, &$B)>().into_iter().for_each(|($a, $b)| $body),
                    |world| world.query_mut::<&$A>().into_iter().map($bits).sum())
            }),
            contender("bevy", move || {
                let mut world = bevy_ecs::world::World::new();
                world.spawn_batch(pairs());
                let mut query = world.query::<(&mut $A, &$B)>();
                sampler(world, untouched,
                    move |world| for (mut written, read) in query.contiguous_iter_mut(world).unwrap() {
                        written.iter_mut().zip(read).for_each(|($a, $b)| $body);
                    },
                    |world| world.query::<&$A>().iter(world).map($bits).sum())
            }),
            contender("sparsey", move || {
                let mut world = sparsey::World::builder().add_group::<($A, $B)>().build();
                world.extend(pairs());
                sampler(world, untouched,
                    |world| world.for_each::<(&mut $A, &$B)>(|($a, $b)| $body),
                    |world| world.query_all::<&$A>().iter().map($bits).sum())
            }),
            contender("legion", move || {
                let (mut world, mut query) = (legion::World::default(), legion::Query::<(&mut $A, &$B)>::new());
                world.extend(pairs());
                sampler(world, untouched,
                    move |world| query.for_each_mut(world, |($a, $b)| $body),
                    |world| legion::Query::<&$A>::new().iter(world).map($bits).sum())
            })
        ];
        Row::new($name, 1.00, contenders)
    }};
}

fn sampler<W>(
    mut world: W,
    untouched: u64,
    mut pass: impl FnMut(&mut W),
    sum: fn(&mut W) -> u64,
) -> impl FnMut() -> Sample {
    move || (time_warm(ROWS, || pass(&mut world)), sum(&mut world).wrapping_sub(untouched))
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
        shape!(
            "`for_each`, 4-byte integers",
            |number| (Health(number as u32), Extra(0x9e37_79b1)),
            |health: &Health| u64::from(health.0),
            |health: Health, extra: Extra| health.0 = health.0.wrapping_mul(extra.0) ^ 5
        ),
        shape!(
            "`for_each`, 64-byte matrices",
            |number| (usual(number).0, usual(number).3),
            |matrix: &Matrix| u64::from(matrix.0[5].to_bits()),
            |matrix: Matrix, velocity: Velocity| matrix.0.iter_mut().for_each(|cell| *cell += velocity.0[0])
        ),
        shape!(
            "`for_each`, a root and three divisions",
            pair,
            bits,
            |position: Position, velocity: Velocity| { steer(&mut position.0, &velocity.0) }
        ),
        shape!(
            "`for_each`, a closure six times that size",
            pair,
            bits,
            |position: Position, velocity: Velocity| {
                macro_rules! six_times {
                    ($step:expr) => {
                        [$step, $step, $step, $step, $step, $step]
                    };
                }
                six_times!(steer(&mut position.0, &velocity.0));
            }
        ),
    ]
}

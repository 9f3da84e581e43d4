//! The components of the workloads, the same types for every library.

use serde::{Deserialize, Serialize};

macro_rules! components {
    ($($name:ident$(($field:ty))?),*) => {$(
        #[derive(Clone, Copy, Default, Serialize, Deserialize, clutch::Component)]
        #[cfg_attr(
            feature = "peers",
            derive(bevy_ecs::component::Component, shipyard::Component, flecs_ecs::macros::Component)
        )]
        pub struct $name$((pub $field))?;
    )*};
}

components!(
    Position([f32; 3]),
    Velocity([f32; 3]),
    Rotation([f32; 3]),
    Matrix([f32; 16]),
    Health(u32),
    Extra(u32),
    Flags([u8; 3]),
    Stats([u16; 11]),
    Bones([u64; 5])
);
components!(T0, T1, T2, T3, T4, T5, T6, T7, T8, T9, T10, T11, T12, T13, T14, T15);

/// Evaluates `$body` with `$tag` as each tag whose bit is set in `$mask`, so that each mask has a
/// table of its own.
macro_rules! for_each_tag {
    ($mask:expr, $tag:ident => $body:expr) => {
        for_each_tag!($mask, $tag => $body;
            T0 0 T1 1 T2 2 T3 3 T4 4 T5 5 T6 6 T7 7 T8 8 T9 9 T10 10 T11 11 T12 12 T13 13 T14 14 T15 15)
    };
    ($mask:expr, $tag:ident => $body:expr; $($name:ident $bit:literal)*) => {$(
        if $mask & 1 << $bit != 0 {
            use $crate::components::$name as $tag;
            $body;
        }
    )*};
}

pub(crate) use for_each_tag;

/// Which four components an entity has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sizes {
    /// 64, 12, 12 and 12 bytes.
    Usual,
    /// 3, 12, 22 and 40 bytes.
    Odd,
}

/// Evaluates `$body` with `$four` as the function that makes components of these sizes.
macro_rules! with_sizes {
    ($sizes:expr, $four:ident => $body:expr) => {
        match $sizes {
            Sizes::Usual => {
                let $four = usual;
                $body
            }
            Sizes::Odd => {
                let $four = odd;
                $body
            }
        }
    };
}

pub(crate) use with_sizes;

#[inline]
pub fn pair(number: usize) -> (Position, Velocity) {
    (Position([number as f32, 1.0, 2.0]), Velocity([1.0, 0.5, 0.25]))
}

#[inline]
pub fn usual(number: usize) -> (Matrix, Position, Rotation, Velocity) {
    let (position, velocity) = pair(number);
    (Matrix([1.0; 16]), position, Rotation([0.0; 3]), velocity)
}

#[inline]
pub fn odd(number: usize) -> (Flags, Position, Stats, Bones) {
    (Flags([number as u8; 3]), pair(number).0, Stats([7; 11]), Bones([number as u64; 5]))
}

#[inline(always)]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    (0..3).for_each(|axis| position.0[axis] += velocity.0[axis]);
}

/// One position's share of a checksum that ignores order.
#[inline(always)]
pub fn bits(position: &Position) -> u64 {
    position.0.iter().map(|axis| u64::from(axis.to_bits())).sum()
}

//! The game's 40 component types: a serial, 30 of plain numbers, 4 that own heap memory, and 5 tags.

use std::hash::{BuildHasher, Hash, Hasher};

use serde::Serialize;

/// What the rules need of a component.
pub trait Part: Clone + Send + Sync + 'static {
    fn new(seed: u32) -> Self;
    fn read(&self) -> u32;
    fn write(&mut self, value: u32);
    /// The whole value, in a form that can be hashed.
    fn bits(&self) -> impl Hash;
}

/// Scrambles two numbers into one.
#[inline]
pub fn mix(a: u32, b: u32) -> u32 {
    let mixed = (a ^ b.wrapping_mul(0x85eb_ca6b)).wrapping_mul(0x9e37_79b1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35);
    mixed ^ mixed >> 16
}

macro_rules! component {
    ($item:item) => {
        #[derive(Clone, Serialize, serde::Deserialize, clutch::Component)]
        #[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component))]
        $item
    };
}

component! {
    /// Names one life of one entity, whatever its handle. It is also bevy's rollback id.
    #[derive(Copy, PartialEq, Eq, Hash)]
    pub struct Serial { pub place: u32, pub born: u32 }
}

impl Serial {
    /// This entity's term in a sum that ignores order.
    #[inline]
    pub fn digest(self, value: impl Hash) -> u64 {
        foldhash::fast::FixedState::default().hash_one((self, value))
    }
}

macro_rules! numbers {
    ($($name:ident [$number:ty; $count:literal]),*) => {$(
        component!(#[derive(Copy)] pub struct $name(pub [$number; $count]););

        impl Part for $name {
            fn new(seed: u32) -> Self {
                Self(std::array::from_fn(|at| (seed.rotate_right(at as u32) % 1000) as $number))
            }
            fn read(&self) -> u32 { self.0[0] as u32 }
            fn write(&mut self, value: u32) { self.0[0] = (value & 1023) as $number }
            fn bits(&self) -> impl Hash { Bytes(self.0.map(<$number>::to_le_bytes)) }
        }
    )*};
}

/// Hashes all its numbers in one call.
struct Bytes<const SIZE: usize, const COUNT: usize>([[u8; SIZE]; COUNT]);

impl<const SIZE: usize, const COUNT: usize> Hash for Bytes<SIZE, COUNT> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.0.as_flattened());
    }
}

numbers! {
    Position [f32; 3], Velocity [f32; 3], Bounds [f32; 6], Transform [f32; 16], Light [f32; 4], Aim [f32; 2],
    Engine [f32; 12], Smoke [f32; 7], Fuel [f32; 1], Growth [f32; 1], Mesh [u64; 1], Banner [u64; 2],
    Health [u32; 2], Price [u32; 1], Weapon [u32; 5], Brain [u32; 8], Orders [u32; 10], Shield [u32; 3],
    Damage [u32; 1], Cooldown [u32; 1], Poison [u32; 2], Region [u16; 2], Flicker [u16; 1], Fuse [u16; 1],
    Morale [u16; 3], Burning [u16; 1], Charge [u16; 5], Team [u8; 1], Lock [u8; 3], Stagger [u8; 1]
}

macro_rules! lists {
    ($($name:ident($list:ty) of $length:literal, $item:expr;)*) => {$(
        component!(pub struct $name($list););

        impl Part for $name {
            fn new(seed: u32) -> Self {
                Self((0..=seed % (2 * $length)).map(|at| mix(seed, at)).map($item).collect())
            }
            fn read(&self) -> u32 { self.0.len() as u32 }
            fn write(&mut self, value: u32) { *self = Self::new(value) }
            fn bits(&self) -> impl Hash { &self.0 }
        }
    )*};
}

fn letter(number: u32) -> char {
    char::from(b'a' + (number % 26) as u8)
}

// The lengths are averages.
lists! {
    Name(String) of 12, letter;
    Dialogue(String) of 40, letter;
    Inventory(Vec<u32>) of 8, |item| item % 500;
    Path(Vec<[u16; 2]>) of 10, |step| [step as u16, (step >> 16) as u16];
}

macro_rules! tags {
    ($($name:ident),*) => {$(
        component!(#[derive(Copy)] pub struct $name;);

        impl Part for $name {
            fn new(_: u32) -> Self { Self }
            fn read(&self) -> u32 { 1 }
            fn write(&mut self, _: u32) {}
            fn bits(&self) -> impl Hash {}
        }
    )*};
}

tags!(Solid, Visible, Elite, Calm, Blessed);

/// An array of `$function::<Part> $arguments`, for each type but `Serial`.
macro_rules! for_each_part {
    ($function:ident $arguments:tt) => {
        for_each_part!($function $arguments:
            Position Velocity Bounds Transform Light Aim Engine Smoke Fuel Growth Mesh Banner Health Price
            Weapon Brain Orders Shield Damage Cooldown Poison Region Flicker Fuse Morale Burning Charge Team
            Lock Stagger Name Dialogue Inventory Path Solid Visible Elite Calm Blessed)
    };
    ($function:ident $arguments:tt: $($part:ident)*) => { [$($function::<$part> $arguments),*] };
}

pub(super) use for_each_part;

//! The game's 100 systems, and what each does to one entity.

use super::parts::*;

/// The systems in their order, each converted by `$convert`. Each side defines the functions.
macro_rules! systems {
    ($convert:ident) => {
        systems!($convert:
            // 8 timers.
            count_down<Flicker> count_down<Cooldown> count_down<Fuse> count_down<Fuel> count_down<Burning>
            count_down<Charge> count_down<Poison> count_down<Stagger>
            // 3 look at the leader.
            follow<Aim, Position> follow<Orders, Banner> follow<Orders, Morale>
            // 5 move things.
            affect<Velocity, Brain> affect<Velocity, Engine> drag advance bounce
            // 28 write the first component of the few entities that have both.
            affect<Light, Flicker> affect<Weapon, Cooldown> affect<Engine, Fuel> affect<Damage, Fuse>
            affect<Smoke, Burning> affect<Shield, Charge> affect<Stagger, Poison> affect<Morale, Banner>
            affect<Health, Burning> affect<Health, Poison> affect<Health, Blessed> affect<Growth, Burning>
            affect<Growth, Poison> affect<Growth, Blessed> affect<Brain, Orders> affect<Brain, Stagger>
            affect<Brain, Morale> affect<Weapon, Aim> affect<Weapon, Elite> affect<Cooldown, Stagger>
            affect<Fuel, Burning> affect<Fuse, Burning> affect<Damage, Elite> affect<Light, Charge>
            affect<Lock, Burning> affect<Price, Blessed> affect<Morale, Poison> affect<Aim, Smoke>
            // 10 look at many, and write a few.
            revise<Name> revise<Dialogue> revise<Inventory> revise<Path> revise<Growth> revise<Health>
            revise<Lock> revise<Price> revise<Transform> revise<Banner>
            // 45 only read, and add to the score.
            tally<Light, Position> tally<Light, Region> tally<Light, Visible> tally<Light, Team>
            tally<Weapon, Position> tally<Weapon, Team> tally<Weapon, Health> tally<Cooldown, Orders>
            tally<Engine, Velocity> tally<Engine, Region> tally<Fuel, Team> tally<Fuel, Aim>
            tally<Damage, Position> tally<Damage, Team> tally<Fuse, Visible> tally<Fuse, Aim>
            tally<Brain, Health> tally<Brain, Team> tally<Path, Position> tally<Path, Orders>
            tally<Inventory, Lock> tally<Inventory, Team> tally<Lock, Region> tally<Price, Banner>
            tally<Name, Elite> tally<Name, Blessed> tally<Banner, Position> tally<Banner, Solid>
            tally<Morale, Health> tally<Morale, Calm> tally<Dialogue, Brain> tally<Orders, Position>
            tally<Orders, Velocity> tally<Smoke, Position> tally<Smoke, Visible> tally<Burning, Bounds>
            tally<Burning, Mesh> tally<Burning, Transform> tally<Shield, Health> tally<Shield, Bounds>
            tally<Charge, Team> tally<Poison, Region> tally<Poison, Mesh> tally<Stagger, Velocity>
            tally<Transform, Aim>
            respawn
        )
    };
    ($convert:ident: $($system:ident $(<$($part:ident),*>)?)*) => {{
        let systems: [_; 100] = [$($system$(::<$($part),*>)?.$convert()),*];
        systems
    }};
}

pub(super) use systems;

#[inline]
pub fn count_down(timer: &mut impl Part) {
    timer.write(timer.read().checked_sub(1).unwrap_or(120));
}

#[inline]
pub fn affect(part: &mut impl Part, cause: &impl Part) {
    part.write(tally(part, cause));
}

#[inline]
pub fn tally(a: &impl Part, b: &impl Part) -> u32 {
    a.read().wrapping_mul(3).wrapping_add(b.read())
}

#[inline]
pub fn drag(velocity: &mut Velocity) {
    velocity.0 = velocity.0.map(|axis| axis * 0.99);
}

#[inline]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    (0..3).for_each(|axis| position.0[axis] += velocity.0[axis] / 60.0);
}

/// The velocity with which it turns back, if it has left the map.
#[inline]
pub fn bounce(position: &Position, velocity: &Velocity) -> Option<Velocity> {
    (position.0[1].abs() > 1000.0 && position.0[1] * velocity.0[1] > 0.0)
        .then(|| Velocity(velocity.0.map(|axis| -axis)))
}

/// A new value for one entity in 500.
#[inline]
pub fn revision(serial: Serial, part: &impl Part, tick: u32) -> Option<u32> {
    let roll = mix(serial.place, tick << 10 ^ part.read());
    roll.is_multiple_of(500).then_some(roll / 500)
}

/// For one entity in 100, the one that takes its place and its edges.
#[inline]
pub fn heir(serial: Serial, tick: u32) -> Option<Serial> {
    mix(serial.place, !tick).is_multiple_of(100).then_some(Serial { born: tick + 1, ..serial })
}

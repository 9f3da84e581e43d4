//! A game to test and to measure with: boxes and balls in a pit, which players kick about.

use clutch::prelude::*;
use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::state::{Physics, step};

const COLUMNS: u32 = 40;

/// Ties an entity to its body.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Body(RigidBodyHandle);

/// What a player does to the body at one place in query order.
#[derive(Input, Clone, Serialize, Deserialize)]
pub enum Kick {
    Up(usize),
    /// Destroys it, and drops a new one on a rope, so that rapier's slots are used again.
    Away(usize),
}

#[system]
fn kick(
    kicks: CommandBatch<Kick>,
    bodies: Query<(Entity, &Body)>,
    mut physics: ResMut<Physics>,
    commands: Commands,
) {
    for command in kicks.iter() {
        let (Kick::Up(place) | Kick::Away(place)) = command.value;
        let Some((entity, &Body(body))) = bodies.iter().nth(place) else { continue };
        // An earlier command of this tick may have destroyed it.
        if !physics.bodies.contains(body) {
            continue;
        }
        if let Kick::Up(_) = command.value {
            physics.bodies[body].apply_impulse(Vector::new(1.0, 8.0), true);
        } else {
            remove(&mut physics, body);
            commands.despawn(entity);
            let [first, second] = [0.0, 1.5].map(|x| add(&mut physics, Vector::new(x, 12.0), x == 0.0));
            physics.impulse_joints.insert(first.0, second.0, RopeJointBuilder::new(2.0), true);
            commands.spawn(first);
            commands.spawn(second);
        }
    }
}

fn add(physics: &mut Physics, at: Vector, round: bool) -> Body {
    let body = physics.bodies.insert(RigidBodyBuilder::dynamic().translation(at));
    let shape = if round { ColliderBuilder::ball(0.5) } else { ColliderBuilder::cuboid(0.5, 0.5) };
    physics.colliders.insert_with_parent(shape, body, &mut physics.bodies);
    Body(body)
}

fn remove(physics: &mut Physics, body: RigidBodyHandle) {
    let Physics { islands, bodies, colliders, impulse_joints, multibody_joints, soft_bodies, .. } = physics;
    bodies.remove(body, islands, colliders, impulse_joints, multibody_joints, soft_bodies, true);
}

/// The set-up, with no state. A save or a tape can be loaded into it.
pub fn new_world() -> Result<World, clutch::Error> {
    let mut world = World::new();
    world.add_schedule(Schedule::new(Update, (kick, step)))?;
    Ok(world)
}

/// A world in which `count` bodies are about to fall into the pit.
pub fn pile_of(count: u32) -> Result<World, clutch::Error> {
    let mut physics = Physics { gravity: Vector::new(0.0, -9.81), ..Physics::default() };
    for (x, y, half_width, half_height) in
        [(0.0, -1.0, 26.0, 1.0), (-25.0, 0.0, 1.0, 400.0), (25.0, 0.0, 1.0, 400.0)]
    {
        physics
            .colliders
            .insert(ColliderBuilder::cuboid(half_width, half_height).translation(Vector::new(x, y)));
    }
    let mut world = new_world()?;
    for number in 0..count {
        let (column, row) = ((number % COLUMNS) as f32, number / COLUMNS);
        // Every other row is shifted, so that the pile tumbles.
        let at = Vector::new(column * 1.1 - 22.0 + (row % 2) as f32 * 0.3, row as f32 * 1.1 + 0.6);
        world.spawn(add(&mut physics, at, number % 3 == 0));
    }
    world.insert_resource(physics);
    Ok(world)
}

//! What rapier keeps from one step to the next, and the system that steps it.

use clutch::prelude::*;
use rapier2d::prelude::*;
use serde::{Deserialize, Serialize};

/// All that decides rapier's future. The contacts and the islands are part of that.
#[derive(Resource, Clone, Default, Serialize, Deserialize)]
pub struct Physics {
    pub gravity: Vector,
    pub parameters: IntegrationParameters,
    pub islands: IslandManager,
    pub broad_phase: BroadPhaseBvh,
    pub narrow_phase: NarrowPhase,
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
    pub impulse_joints: ImpulseJointSet,
    pub multibody_joints: MultibodyJointSet,
    pub soft_bodies: SoftBodySet,
}

/// Rapier's working memory, which is neither `Clone` nor `Serialize`.
#[derive(Resource, Default)]
#[resource(transient)]
pub struct Pipeline(PhysicsPipeline);

#[system]
pub fn step(mut physics: ResMut<Physics>, mut pipeline: ResMut<Pipeline>) {
    let physics = &mut *physics;
    pipeline.0.step(
        physics.gravity,
        &physics.parameters,
        &mut physics.islands,
        &mut physics.broad_phase,
        &mut physics.narrow_phase,
        &mut physics.bodies,
        &mut physics.colliders,
        &mut physics.impulse_joints,
        &mut physics.multibody_joints,
        &mut physics.soft_bodies,
        // A solver that was kept would remember colliders from before a rollback.
        &mut CCDSolver::new(),
        &(),
        &(),
    );
}

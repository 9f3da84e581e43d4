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
    #[serde(skip)]
    pub workspace: Workspace,
}

/// Rapier's working memory. It caches things about the world that it last stepped, so it must not
/// outlive a rollback. Its clone is empty, and so every restore begins with a new one, as a load does.
#[derive(Default)]
pub struct Workspace {
    pipeline: PhysicsPipeline,
    ccd_solver: CCDSolver,
}

impl Clone for Workspace {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[system]
pub fn step(physics: &mut Physics) {
    physics.workspace.pipeline.step(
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
        &mut physics.workspace.ccd_solver,
        &(),
        &(),
    );
}

//! A duel on a line: two fighters step and throw knives. It knows nothing of rollback.

use clutch::prelude::*;
use serde::{Deserialize, Serialize};

/// What a player holds down in one frame. It is both ggrs's input and clutch's.
#[derive(Input, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[input(latest_per_session)]
pub struct Buttons {
    pub step: i8,
    pub throw: bool,
}

#[derive(Event, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sound {
    Throw(SessionId),
    Hurt(SessionId),
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Fighter {
    player: SessionId,
    at: i32,
    wounds: u32,
    next_throw: u64,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Knife {
    thrower: SessionId,
    at: i32,
    speed: i32,
}

/// A setting that differs between peers, which is a classic cause of desyncs.
#[derive(Resource)]
#[resource(transient)]
struct FaultAt(Option<u64>);

#[system]
fn enter(sessions: Sessions, commands: Commands) {
    for player in sessions.joined() {
        commands.spawn(Fighter { player, at: player.slot() as i32 * 60 - 30, wounds: 0, next_throw: 0 });
    }
}

#[system]
fn act(
    buttons: CommandBatch<Buttons>,
    mut fighters: Query<&mut Fighter>,
    commands: Commands,
    tick: Tick,
    fault: Res<FaultAt>,
) {
    for fighter in &mut fighters {
        let held = buttons.latest(fighter.player).map(|command| command.value).unwrap_or_default();
        fighter.at = (fighter.at + i32::from(held.step)).clamp(-50, 50);
        fighter.wounds += u32::from(fault.0 == Some(tick.get()));
        if held.throw && tick.get() >= fighter.next_throw {
            fighter.next_throw = tick.get() + 10;
            commands.spawn(Knife {
                thrower: fighter.player,
                at: fighter.at,
                speed: if fighter.at < 0 { 3 } else { -3 },
            });
            commands.send(Sound::Throw(fighter.player));
        }
    }
}

#[system]
fn fly(mut knives: Query<(Entity, &mut Knife)>, mut fighters: Query<&mut Fighter>, commands: Commands) {
    for (entity, knife) in &mut knives {
        knife.at += knife.speed;
        if let Some(victim) = fighters
            .iter_mut()
            .find(|fighter| fighter.player != knife.thrower && fighter.at.abs_diff(knife.at) < 2)
        {
            victim.wounds += 1;
            commands.send(Sound::Hurt(victim.player));
            commands.despawn(entity);
        } else if knife.at.abs() > 60 {
            commands.despawn(entity);
        }
    }
}

pub fn new_world(fault_at: Option<u64>) -> Result<World, clutch::Error> {
    let mut world = World::new();
    world.insert_resource(FaultAt(fault_at));
    world.register_event::<Sound>();
    world.add_schedule(Schedule::new(Update, (enter, act, fly)))?;
    Ok(world)
}
